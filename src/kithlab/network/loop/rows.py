"""The row loop: accumulate, mask, look up, count for AUC and keep the top, one source at a time.

Sums are float64 and scores are rounded to float32, so that scores that are equal on paper tie
whatever order their terms were added in. Indices are unsigned, which spares numba's check for
negative ones.
"""

from typing import Any, NamedTuple

import numpy as np

from kithlab.arrays import Array, Index
from kithlab.compiled import kernel
from kithlab.network.loop.lanes import add_lanes, any_reaches
from kithlab.network.loop.selection import Output, Selection, flush, key_score, offer
from kithlab.network.loop.tally import Tally, count_score


class Csr(NamedTuple):
    starts: Array
    columns: Array
    values: Array
    """Empty where every entry is 1."""


class Factors(NamedTuple):
    """Row i of a chunk is dense[i], or else left[left_rows[i]] · diag(weights[:, lane]) · right."""

    dense: Array
    left: Csr
    left_rows: Array
    right: Csr
    weights: Array


class Correction(NamedTuple):
    """From a sum x to a score: x · row_scales, or in a Jaccard lane x / (row_sizes + column_sizes − x)."""

    row_scales: Array
    jaccard: Array
    row_sizes: Array
    column_sizes: Array


class Scope(NamedTuple):
    """Which pairs are candidates, and which of them to report by name."""

    hashes: Array
    targets: int
    unordered: bool
    """Only targets below the source."""
    excluded: Csr
    asked: Csr
    overall: bool
    """One list for all rows together."""


class Workspace(NamedTuple):
    sums: Array
    """All 0 between rows."""
    touched: Array
    terms: Array
    bars: Array
    """Per lane, the least sum that could enter the list: a constant, then a slope in column_sizes."""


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
    sums, touched, terms = work.sums, work.touched, work.terms
    first, last = left.starts[row], left.starts[row + 1]
    paths: Index = 0
    for entry in range(first, last):
        paths += np.int64(right.starts[left.columns[entry] + 1] - right.starts[left.columns[entry]])
    # With this many paths, a sweep over all targets costs less than noting which were reached.
    sweep = 2 * paths > limit
    count = np.uint64(0)
    for entry in range(first, last):
        middle = left.columns[entry]
        for lane in range(width):
            terms[lane] = factors.weights[middle, lane] * (left.values[entry] if len(left.values) else 1.0)
        start, stop = np.uint64(right.starts[middle]), np.uint64(right.starts[middle + 1])
        if cut:
            low = start
            while low < stop:
                probe = (low + stop) >> np.uint64(1)
                low, stop = (probe + np.uint64(1), stop) if right.columns[probe] < limit else (low, probe)
        if sweep and len(right.values):
            for step in range(start, stop):
                add_lanes(lanes, sums, right.columns[step] * width, terms, right.values[step])
        elif sweep:
            for step in range(start, stop):
                add_lanes(lanes, sums, right.columns[step] * width, terms, 1.0)
        else:
            for step in range(start, stop):
                target = right.columns[step]
                touched[count] = target
                count += np.uint64(sums[np.uint64(target * width)] == 0)
                add_lanes(lanes, sums, target * width, terms, right.values[step] if len(right.values) else 1.0)
    return -1 if sweep else int(np.int64(count))


@kernel(allocates=False, forceinline=True)
def _score(total: float, correction: Correction, lane: int, source: Index, target: Index) -> float:
    if correction.jaccard[lane] and total > 0:
        return float(total / (correction.row_sizes[source] + correction.column_sizes[target] - total))
    return float(total * correction.row_scales[source, lane])


@kernel(allocates=False, forceinline=True)
def _set_bar(
    bars: Array, selection: Selection, correction: Correction, lane: int, source: Index, lowest: float
) -> None:
    """Turn the list's floor into a bound on the raw sum, so that most candidates cost one comparison."""
    bar, slope = lowest, 0.0
    if selection.top == 0:
        bar = np.inf
    elif selection.floors[lane]:
        floor: Any = np.float64(key_score(selection.floors[lane]))
        floor -= abs(floor) * 1e-6
        if correction.jaccard[lane]:
            slope = floor / (1 + floor)
            bar = slope * correction.row_sizes[source]
        else:
            bar = floor / correction.row_scales[source, lane]
    bars[lane], bars[len(selection.counts) + lane] = max(bar, lowest), slope


@kernel(allocates=False, forceinline=True)
def _next_contender(lanes: Any, work: Workspace, sizes: Array, place: Any, stop: Any, sweep: bool) -> Any:
    """Skip the candidates that reach no lane's bar."""
    width, one = len(lanes), np.uint64(1)
    if len(sizes):
        while place < stop:
            target = place if sweep else np.uint64(work.touched[place])
            if any_reaches(lanes, work.sums, np.int64(target) * width, work.bars, sizes[target]):
                break
            place += one
    elif sweep:
        while place < stop and not any_reaches(lanes, work.sums, np.int64(place) * width, work.bars, None):
            place += one
    else:
        while place < stop and not any_reaches(lanes, work.sums, work.touched[place] * width, work.bars, None):
            place += one
    return place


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
            for lane in range(width):
                answers[lane, entry] = _score(sums[target * width + lane], correction, lane, source, target)

        if len(tally.bins):
            for place in range(stop):
                target = np.int64(place if sweep else work.touched[place])
                total = sums[np.uint64(target * width)]
                if total >= lowest:
                    count_score(tally, _score(total, correction, 0, source, target))

        for lane in range(width):
            _set_bar(work.bars, selection, correction, lane, source, lowest)
        cursor = np.uint64(0)
        while True:
            cursor = _next_contender(lanes, work, correction.column_sizes, cursor, stop, sweep)
            if cursor == stop:
                break
            target = np.int64(cursor if sweep else work.touched[cursor])
            for lane in range(width):
                total = sums[np.uint64(target * width + lane)]
                if total >= work.bars[lane] and total != 0:
                    score = _score(total, correction, lane, source, target)
                    if offer(selection, lane, score, scope.hashes, source, target):
                        _set_bar(work.bars, selection, correction, lane, source, lowest)
            cursor += np.uint64(1)
        if not scope.overall:
            flush(selection, output)

        if sweep:
            for place in range(np.uint64(limit * width)):
                sums[place] = 0
        else:
            for place in range(stop):
                for lane in range(width):
                    sums[np.uint64(work.touched[place] * width + lane)] = 0
        _mask(lanes, sums, scope.excluded, source, 0.0)


@kernel(allocates=False)
def score_sorted_rows(
    sources: Array,
    slopes: Array,
    offsets: Array,
    order: Array,
    values: Array,
    scope: Scope,
    sums: Array,
    selection: Selection,
    output: Output,
) -> None:
    """Rows slopes[u] · values[v] + offsets[u]. All share one order, so each stops at the list's floor."""
    for source in sources:
        _mask((0,), sums, scope.excluded, np.int64(source), -np.inf)
        for target in order:
            score = np.float32(slopes[source] * values[target] + offsets[source])
            if score == 0 or (selection.floors[0] and score < key_score(selection.floors[0])):
                break
            if sums[target] == 0 and (target < source or not scope.unordered):
                offer(selection, 0, np.float64(score), scope.hashes, np.int64(source), np.int64(target))
        if not scope.overall:
            flush(selection, output)
        _mask((0,), sums, scope.excluded, np.int64(source), 0.0)
