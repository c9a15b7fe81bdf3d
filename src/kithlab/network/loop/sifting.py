"""From a row's sums to the lists. Each sum is looked at once, and left 0.

A list's floor is turned into bars for the raw sums, so that most candidates cost one comparison. One
that only ties with the floor costs its hash as well.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from kithlab.base.arrays import Array, Index
from kithlab.base.compiled import kernel
from kithlab.base.lanes import at_least, clear_lanes, read_lanes, shift_and_scale
from kithlab.network.loop.arguments import RUN, Correction, Factors, Workspace
from kithlab.network.loop.selection import NO_FLOOR, Selection, compiled_tie_hash, key_score, offer

_RUN = (0,) * RUN
_TO_TIE, _TO_BEAT, _HASH = range(3)


class Sieve(NamedTuple):
    source: Any
    lowest: float
    """A sum below this is no candidate's."""
    correction: Correction
    hashes: Array
    work: Workspace
    selection: Selection


@kernel(allocates=False, forceinline=True)
def score_of(total: float, correction: Correction, lane: Index, source: Index, target: Index) -> float:
    if len(correction.row_sizes):
        return float(total / max(correction.row_sizes[source] + correction.column_sizes[target] - total, 1e-300))
    return float(total * correction.row_scales[source, lane])


@kernel(allocates=False, forceinline=True)
def set_bars(lanes: Any, sieve: Sieve, lane: Index) -> None:
    """For Jaccard a bar is a share of the two nodes' sizes together."""
    floor, scales, jaccard = sieve.selection.floors[lane], sieve.correction.row_scales, len(sieve.correction.row_sizes)
    to_tie = to_beat = 1e-200 if jaccard else sieve.lowest
    if sieve.selection.top == 0 or lane >= scales.shape[1]:
        to_tie = to_beat = np.inf
    elif floor != NO_FLOOR:
        # What rounds to the floor's score lies between these two.
        score = np.float64(key_score(floor))
        low, high = (score + key_score(floor - 2**32)) / 2, (score + key_score(floor + 2**32)) / 2
        if jaccard:
            low, high = low / (1 + low), high / (1 + high)
        else:
            low, high = low / scales[sieve.source, lane], high / scales[sieve.source, lane]
        to_tie, to_beat = max(to_tie, low - abs(low) * 1e-12), max(to_beat, high - abs(high) * 1e-12)
    bars = sieve.work.bars
    for place in range(np.uint64(lane), np.uint64(RUN), np.uint64(len(lanes))):
        bars[_TO_TIE, place] = to_tie
    bars[_TO_BEAT, lane], bars[_HASH, lane] = to_beat, floor & 0xFFFFFFFF


@kernel(allocates=False, forceinline=True)
def _bars(lanes: Any, sieve: Sieve) -> Any:
    bars, step = sieve.work.bars, RUN // len(lanes)
    return read_lanes(bars, 0, lanes), read_lanes(bars, _TO_BEAT * step, lanes), read_lanes(bars, _HASH * step, lanes)


@kernel(allocates=False, forceinline=True)
def _entering(lanes: Any, sieve: Sieve, own: Any, target: Any, bars: Any, size: Any) -> Any:
    """The lanes whose list this target can enter, as bits."""
    sums, (to_tie, to_beat, hashes) = read_lanes(sieve.work.sums, target, lanes), bars
    if size is not None:
        together = size + sieve.correction.column_sizes[target]
        to_tie, to_beat = shift_and_scale(to_tie, -0.0, together), shift_and_scale(to_beat, -0.0, together)
    tying = at_least(sums, to_tie)
    if not tying:
        return tying
    tie = np.float64(np.int64(compiled_tie_hash(own, sieve.hashes[target])))
    return at_least(sums, to_beat) | (tying & at_least(tie, hashes))


@kernel(allocates=False, forceinline=True)
def _enter(lanes: Any, sieve: Sieve, target: Any, entering: Any) -> None:
    while entering:
        lane = trailing_zeros(entering) if len(lanes) > 1 else np.uint64(0)
        entering &= entering - np.uint64(1)
        total = sieve.work.sums[target * np.uint64(len(lanes)) + lane]
        score = np.float32(score_of(total, sieve.correction, lane, sieve.source, target))
        if offer(sieve.selection, lane, sieve.hashes, sieve.source, target, score):
            set_bars(lanes, sieve, lane)


@kernel(allocates=False, forceinline=True)
def sift_targets(lanes: Any, sieve: Sieve, limit: Index, size: Any) -> None:
    """All targets below the limit, a run at a time. `size` is the source's, for Jaccard."""
    work, own, width = sieve.work, sieve.hashes[sieve.source], np.uint64(len(lanes))
    runs, bars = np.uint64((limit * len(lanes) + RUN - 1) // RUN), _bars(lanes, sieve)
    for turn in range(runs):
        run, to_tie = np.uint64(turn), read_lanes(work.bars, _TO_TIE, _RUN)
        if size is not None:
            # Most scores favour the most linked, who come first; Jaccard as often the least.
            run = runs - np.uint64(1) - turn
            to_tie = shift_and_scale(read_lanes(sieve.correction.column_sizes, run, _RUN), size, bars[0][0])
        tying = at_least(read_lanes(work.sums, run, _RUN), to_tie)
        while tying:
            member = trailing_zeros(tying) // width
            tying &= ~(np.uint64(2 ** len(lanes) - 1) << (member * width))
            target = run * (np.uint64(RUN) // width) + member
            entering = _entering(lanes, sieve, own, target, bars, size)
            if entering:
                _enter(lanes, sieve, target, entering)
                bars = _bars(lanes, sieve)
        clear_lanes(work.sums, run, _RUN)


@kernel(allocates=False, forceinline=True)
def sift_paths(lanes: Any, sieve: Sieve, factors: Factors, row: Index, size: Any) -> None:
    """Follow the row's paths again, the short lists first: they hold fewer ties, and raise the bars."""
    work, left, right, own = sieve.work, factors.left, factors.right, sieve.hashes[sieve.source]
    bars, first = _bars(lanes, sieve), np.int64(left.starts[row])
    least = bars[0] if size is None else shift_and_scale(bars[0], -0.0, size)
    for entry in range(np.int64(left.starts[row + 1]) - 1, first - 1, -1):
        start, stop = np.int64(right.starts[left.columns[entry]]), np.int64(factors.stops[entry - first])
        backward = size is not None or (
            len(right.values) > 0 and start < stop and right.values[start] < right.values[stop - 1]
        )
        place, step = np.uint64(stop - 1 if backward else start), np.uint64(-1 if backward else 1)
        for _ in range(stop - start):
            target = np.uint64(right.columns[place])
            if at_least(read_lanes(work.sums, target, lanes), least):
                entering = _entering(lanes, sieve, own, target, bars, size)
                if entering:
                    _enter(lanes, sieve, target, entering)
                    bars = _bars(lanes, sieve)
                    least = bars[0] if size is None else shift_and_scale(bars[0], -0.0, size)
            clear_lanes(work.sums, target, lanes)
            place += step
