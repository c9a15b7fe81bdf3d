"""The row loop: accumulate, mask, look up, count for AUC and keep the top, one source at a time.

Sums are float64 and scores are rounded to float32, so that scores that are equal on paper tie
whatever order their terms were added in. Indices are unsigned, which spares numba's check for
negative ones.
"""

from typing import Any

import numpy as np

from kithlab.arrays import Array, Index
from kithlab.compiled import kernel
from kithlab.lanes import add_lanes, read_lanes
from kithlab.network.loop.arguments import Correction, Csr, Factors, Scope, Workspace
from kithlab.network.loop.selection import BATCH, NO_FLOOR, Output, Selection, flush, key_score, offer
from kithlab.network.loop.sifting import score_of, select_row
from kithlab.network.loop.tally import Tally, count_score


@kernel(allocates=False, forceinline=True)
def _mask(lanes: Any, sums: Array, excluded: Csr, source: Index, value: float) -> None:
    width = len(lanes)
    for entry in range(excluded.starts[source], excluded.starts[source + 1]):
        for lane in range(width):
            sums[np.uint64(excluded.columns[entry] * width + lane)] = value
    for lane in range(width):
        sums[source * width + lane] = value


@kernel(allocates=False)
def _accumulate(lanes: Any, factors: Factors, row: Index, limit: Index, cut: bool, work: Workspace) -> int:
    """Add up one row. Returns how many targets `touched` lists, or -1 if all below `limit` need a look."""
    width, left, right = len(lanes), factors.left, factors.right
    sums, touched = work.sums, work.touched
    first, last = left.starts[row], left.starts[row + 1]
    paths: Index = 0
    for entry in range(first, last):
        paths += np.int64(right.starts[left.columns[entry] + 1] - right.starts[left.columns[entry]])
    # With this many paths, a sweep over all targets costs less than noting which were reached.
    sweep = (12 if width == 1 else 2) * paths > limit
    count = np.uint64(0)
    for entry in range(first, last):
        middle = left.columns[entry]
        for lane in range(width):
            work.terms[lane] = factors.weights[middle, lane] * (left.values[entry] if len(left.values) else 1.0)
        terms = read_lanes(work.terms, 0, lanes)
        start, stop = np.uint64(right.starts[middle]), np.uint64(right.starts[middle + 1])
        if cut:
            low = start
            while low < stop:
                probe = (low + stop) >> np.uint64(1)
                low, stop = (probe + np.uint64(1), stop) if right.columns[probe] < limit else (low, probe)
        if sweep and len(right.values):
            for step in range(start, stop):
                add_lanes(sums, right.columns[step], terms, right.values[step])
        elif sweep:
            for step in range(start, stop):
                add_lanes(sums, right.columns[step], terms, 1.0)
        else:
            for step in range(start, stop):
                target = right.columns[step]
                touched[count] = target
                count += np.uint64(sums[np.uint64(target * width)] == 0)
                add_lanes(sums, target, terms, right.values[step] if len(right.values) else 1.0)
    return -1 if sweep else int(np.int64(count))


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
    answers: Array,
    output: Output,
) -> None:
    width, sums, dense = len(lanes), work.sums, len(factors.dense) > 0
    lowest = -1e300 if dense else 1e-300
    for row in range(len(sources)):
        source = np.int64(sources[row])
        limit = source if scope.unordered else scope.targets
        if dense:
            limit, count = min(limit, factors.dense.shape[1]), -1
            for column in range(np.uint64(limit)):
                sums[column] = factors.dense[row, column] + 0.0
        # -inf absorbs every term and never looks untouched, so the traversal needs no test for it.
        _mask(lanes, sums, scope.excluded, source, -np.inf)
        if not dense:
            count = _accumulate(lanes, factors, np.int64(factors.left_rows[row]), limit, scope.unordered, work)
        sweep = count < 0
        stop = np.uint64(limit if sweep else count)

        for entry in range(scope.asked.starts[source], scope.asked.starts[source + 1]):
            target = np.int64(scope.asked.columns[entry])
            for lane in range(len(correction.jaccard)):
                answers[lane, entry] = score_of(sums[target * width + lane], correction, lane, source, target)

        if len(tally.bins):
            for place in range(stop):
                target = np.int64(place if sweep else work.touched[place])
                total = sums[np.uint64(target * width)]
                if total >= lowest:
                    count_score(tally, score_of(total, correction, 0, source, target))

        select_row(lanes, source, np.int64(stop), sweep, lowest, correction, scope.hashes, work, selection)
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
    batch = min(2 * selection.top + 8, BATCH)
    for row in range(len(sources)):
        source = np.int64(sources[row])
        _mask((0,), work.sums, scope.excluded, source, -np.inf)
        for start in range(0, len(order), batch):
            best = np.float32(slopes[source] * values[order[start]] + offsets[source])
            if best == 0 or (selection.floors[0] != NO_FLOOR and best < key_score(selection.floors[0])):
                break
            found = np.uint64(0)
            for target in order[start : start + batch]:
                work.contenders[found], work.scores[found] = target, slopes[source] * values[target] + offsets[source]
                found += np.uint64(work.sums[target] == 0 and (target < source or not scope.unordered))
            offer(selection, 0, scope.hashes, source, work.contenders, work.scores, found)
        if not scope.overall:
            flush(selection, output)
        _mask((0,), work.sums, scope.excluded, source, 0.0)
