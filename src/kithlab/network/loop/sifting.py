"""From a row's sums to the few candidates that can enter a list."""

from typing import Any

import numpy as np

from kithlab.arrays import Array, Index
from kithlab.compiled import kernel
from kithlab.lanes import any_reaches, move_lanes, read_lanes
from kithlab.network.loop.arguments import Correction, Workspace
from kithlab.network.loop.selection import BATCH, NO_FLOOR, Selection, key_score, offer


@kernel(allocates=False, forceinline=True)
def score_of(total: float, correction: Correction, lane: int, source: Index, target: Index) -> float:
    if correction.jaccard[lane]:
        return float(total / max(correction.row_sizes[source] + correction.column_sizes[target] - total, 1e-300))
    return float(total * correction.row_scales[source, lane])


@kernel(allocates=False, forceinline=True)
def _set_bar(
    bars: Array, selection: Selection, correction: Correction, lane: int, source: Index, lowest: float
) -> None:
    """Turn the list's floor into a bound on the raw sum, so that most candidates cost one comparison."""
    bar, slope = lowest, 0.0
    if selection.top == 0 or lane >= len(correction.jaccard):
        bar = np.inf
    elif selection.floors[lane] != NO_FLOOR:
        floor: Any = np.float64(key_score(selection.floors[lane]))
        floor -= abs(floor) * 1e-6
        if correction.jaccard[lane]:
            slope = floor / (1 + floor)
            bar = slope * correction.row_sizes[source]
        else:
            bar = floor / correction.row_scales[source, lane]
    bars[lane], bars[len(selection.counts) + lane] = max(bar, lowest), slope


@kernel(allocates=False, forceinline=True)
def _sift_one(lanes: Any, work: Workspace, target: Any, found: Any, bars: Any, slopes: Any, size: Any) -> Any:
    """Copying always, and counting only a contender, leaves the processor nothing to mispredict."""
    reached = any_reaches(work.sums, target, bars, slopes, size)
    work.contenders[found] = target
    move_lanes(work.sums, target, work.contender_sums, found, lanes)
    return found + np.uint64(reached)


@kernel(allocates=False, forceinline=True)
def _sift(lanes: Any, work: Workspace, sizes: Array, start: Any, stop: Any, sweep: bool) -> Any:
    """Empty a batch of sums, setting aside those that reach some lane's bar. Returns how many do."""
    bars, slopes, found = read_lanes(work.bars, 0, lanes), read_lanes(work.bars, 1, lanes), np.uint64(0)
    if sweep and len(lanes) == 1:
        # Most runs of eight neighbouring targets hold no contender, which one vector comparison shows.
        bar, eight = bars[0], np.uint64(8)
        wide = (bar, bar, bar, bar, bar, bar, bar, bar)
        for run in range(start // eight, stop // eight):
            if len(sizes):
                worth_a_look = any_reaches(work.sums, run, wide, read_lanes(sizes, run, wide), slopes[0])
            else:
                worth_a_look = any_reaches(work.sums, run, wide, wide, None)
            if worth_a_look:
                for target in range(run * eight, run * eight + eight):
                    found = _sift_one(lanes, work, target, found, bars, slopes, sizes[target] if len(sizes) else 0.0)
            else:
                move_lanes(work.sums, run, work.contender_sums, np.uint64(BATCH // 8 + 1), wide)
        start = stop // eight * eight
    if len(sizes):
        for place in range(start, stop):
            node = place if sweep else np.uint64(work.touched[place])
            found = _sift_one(lanes, work, node, found, bars, slopes, sizes[node])
    else:
        for place in range(start, stop):
            found = _sift_one(
                lanes, work, place if sweep else np.uint64(work.touched[place]), found, bars, slopes, None
            )
    return found


@kernel(allocates=False, forceinline=True)
def _score_contenders(lanes: Any, lane: int, found: Any, source: Index, correction: Correction, work: Workspace) -> Any:
    """Fill `scores` for the contenders that reach this lane's own bar, and return how many do."""
    width, sizes, jaccard = np.uint64(len(lanes)), correction.column_sizes, correction.jaccard[lane]
    targets, totals, scores = work.contenders, work.contender_sums, work.scores
    if width > 1:
        bar, slope, kept = work.bars[lane], work.bars[len(lanes) + lane], np.uint64(0)
        for place in range(found):
            target, total = targets[place], totals[place * width + np.uint64(lane)]
            work.lane_contenders[kept], work.lane_sums[kept] = target, total
            kept += np.uint64(total >= (bar + slope * sizes[target] if jaccard else bar))
        targets, totals, found = work.lane_contenders, work.lane_sums, kept
    if jaccard:
        for place in range(found):
            scores[place] = score_of(totals[place], correction, lane, source, targets[place])
    else:
        # Apart, this common case becomes a vector loop.
        scale = correction.row_scales[source, lane]
        for place in range(found):
            scores[place] = totals[place] * scale
    return found


@kernel(allocates=False)
def select_row(
    lanes: Any,
    source: Index,
    count: Index,
    sweep: bool,
    lowest: float,
    correction: Correction,
    hashes: Array,
    work: Workspace,
    selection: Selection,
) -> None:
    """Offer a row's sums to the lists and leave them all 0. Batches grow as the bars rise."""
    width, targets = len(lanes), work.contenders if len(lanes) == 1 else work.lane_contenders
    sizes = correction.column_sizes
    for lane in range(width):
        _set_bar(work.bars, selection, correction, lane, source, lowest)
    front, back, batch, from_back = 0, count, min((2 * selection.top + 15) // 8 * 8, BATCH), False
    while front < back:
        # Most scores favour the most linked, who come first; Jaccard as often the least. Batches start at a run.
        from_back = len(sizes) > 0 and not from_back
        if from_back:
            start, stop = max((back - batch + 7) // 8 * 8, front), back
            back = start
        else:
            start, stop = front, min(front + batch, back)
            front, batch = stop, min(2 * batch, BATCH)
        found = _sift(lanes, work, sizes, np.uint64(start), np.uint64(stop), sweep)
        for lane in range(len(correction.jaccard) if found else 0):
            offered = _score_contenders(lanes, lane, found, source, correction, work)
            if offered and offer(selection, lane, hashes, source, targets, work.scores, offered):
                _set_bar(work.bars, selection, correction, lane, source, lowest)
