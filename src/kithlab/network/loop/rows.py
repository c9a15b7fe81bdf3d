"""The row loop: accumulate, mask, look up, count for AUC and keep the top, one source at a time.

Sums are float64 and scores are rounded to float32, so that scores that are equal on paper tie
whatever order their terms were added in. Indices are unsigned, which spares numba's check for
negative ones.
"""

from typing import Any

import numpy as np

from kithlab.base.arrays import Array, Index
from kithlab.base.compiled import kernel
from kithlab.base.lanes import add_lanes, read_lanes
from kithlab.network.loop.arguments import Asked, Correction, Csr, Factors, Scope, Workspace
from kithlab.network.loop.selection import Output, Selection, flush, offer, score_key
from kithlab.network.loop.sifting import Sieve, score_of, set_bars, sift_paths, sift_targets
from kithlab.network.loop.tally import Tally, count_score


@kernel(allocates=False, forceinline=True)
def _mask(lanes: Any, sums: Array, excluded: Csr, source: Index, value: float) -> None:
    width = len(lanes)
    for entry in range(excluded.starts[source], excluded.starts[source + 1]):
        for lane in range(width):
            sums[np.uint64(excluded.columns[entry] * width + lane)] = value
    for lane in range(width):
        sums[source * width + lane] = value


@kernel(allocates=False, forceinline=True)
def _accumulate(lanes: Any, factors: Factors, row: Index, limit: Index, cut: bool, work: Workspace) -> Index:
    """Add up one row, if `cut` only below `limit`. Returns how many paths that took."""
    left, right, first = factors.left, factors.right, np.uint64(factors.left.starts[row])
    paths: Index = 0
    for entry in range(first, np.uint64(left.starts[row + 1])):
        middle = left.columns[entry]
        for lane in range(len(lanes)):
            work.terms[lane] = factors.weights[middle, lane] * (left.values[entry] if len(left.values) else 1.0)
        terms = read_lanes(work.terms, 0, lanes)
        start, stop = np.uint64(right.starts[middle]), np.uint64(right.starts[middle + 1])
        if cut:
            low = start
            while low < stop:
                probe = (low + stop) >> np.uint64(1)
                low, stop = (probe + np.uint64(1), stop) if right.columns[probe] < limit else (low, probe)
        if len(right.values):
            for step in range(start, stop):
                add_lanes(work.sums, right.columns[step], terms, right.values[step])
        else:
            for step in range(start, stop):
                add_lanes(work.sums, right.columns[step], terms, 1.0)
        factors.stops[entry - first] = stop
        paths += np.int64(stop - start)
    return paths


@kernel(allocates=False, forceinline=True)
def _count(sieve: Sieve, tally: Tally, factors: Factors, row: Index, limit: Index, sweep: bool) -> None:
    """Tally each candidate that a path reaches."""
    work, left, right, stamp = sieve.work, factors.left, factors.right, sieve.source + np.uint64(1)
    if sweep:
        for target in range(np.uint64(limit)):
            if work.sums[target] >= sieve.lowest:
                count_score(tally, score_of(work.sums[target], sieve.correction, 0, sieve.source, target))
        return
    for entry, middle in enumerate(left.columns[left.starts[row] : left.starts[row + 1]]):
        for target in right.columns[right.starts[middle] : factors.stops[entry]]:
            if tally.counted[target] != stamp and work.sums[target] >= sieve.lowest:
                tally.counted[target] = stamp
                count_score(tally, score_of(work.sums[target], sieve.correction, 0, sieve.source, target))


@kernel(allocates=False)
def score_rows(
    lanes: Any,
    sources: Array,
    factors: Factors,
    correction: Correction,
    scope: Scope,
    work: Workspace,
    selection: Selection,
    tally: Tally,
    asked: Asked,
    output: Output,
) -> None:
    width, sums, dense = len(lanes), work.sums, len(factors.dense) > 0
    lowest, entry = -1e300 if dense else 1e-300, np.searchsorted(asked.sources, sources[0])
    for row in range(len(sources)):
        source = np.int64(sources[row])
        limit = source if scope.unordered else scope.targets
        if dense:
            limit = min(limit, factors.dense.shape[1])
            for column in range(np.uint64(limit)):
                sums[column] = factors.dense[row, column] + 0.0
        # -inf absorbs every term and reaches no bar, so the traversal needs no test for it.
        _mask(lanes, sums, scope.excluded, source, -np.inf)
        left_row = np.int64(factors.left_rows[row])
        paths = limit if dense else _accumulate(lanes, factors, left_row, limit, scope.unordered, work)

        while entry < len(asked.sources) and asked.sources[entry] <= source:
            target = np.int64(asked.targets[entry])
            for lane in range(len(asked.answers) if asked.sources[entry] == source else 0):
                asked.answers[lane, entry] = score_of(sums[target * width + lane], correction, lane, source, target)
            entry += 1

        # With this many paths, a sweep over all targets costs less than following them again.
        sweep = bool((3 if width == 1 else 1) * paths >= limit)
        sieve = Sieve(np.uint64(source), lowest, correction, scope.hashes, work, selection)
        if width == 1 and len(tally.bins):
            _count(sieve, tally, factors, left_row, limit, sweep)
        for lane in range(width):
            set_bars(lanes, sieve, np.uint64(lane))
        if width == 1 and len(correction.row_sizes):
            if sweep:
                sift_targets(lanes, sieve, limit, correction.row_sizes[source])
            else:
                sift_paths(lanes, sieve, factors, left_row, correction.row_sizes[source])
        elif sweep:
            sift_targets(lanes, sieve, limit, None)
        else:
            sift_paths(lanes, sieve, factors, left_row, None)
        if not scope.overall:
            flush(selection, output)
        _mask(lanes, sums, scope.excluded, source, 0.0)


@kernel(allocates=False)
def score_sorted_rows(
    sources: Array,
    slopes: Array,
    offsets: Array,
    order: Array,
    values: Array,
    scope: Scope,
    work: Workspace,
    selection: Selection,
    output: Output,
) -> None:
    """Rows slopes[u] · values[v] + offsets[u]. All share one order, so each stops at the list's floor."""
    for row in range(len(sources)):
        source = np.int64(sources[row])
        _mask((0,), work.sums, scope.excluded, source, -np.inf)
        unseen = limit = source if scope.unordered else scope.targets
        for target in order:
            score = np.float32(slopes[source] * values[target] + offsets[source])
            if unseen == 0 or score == 0 or score_key(score) < selection.floors[0] >> 32:
                break
            unseen -= target < limit
            if target < limit and work.sums[target] == 0:
                offer(selection, np.uint64(0), scope.hashes, np.uint64(source), np.uint64(target), score)
        if not scope.overall:
            flush(selection, output)
        _mask((0,), work.sums, scope.excluded, source, 0.0)
