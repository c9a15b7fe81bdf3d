"""Keeping the best pairs of a stream.

A pair's key is its float32 score above 32 bits of its hash, so one integer comparison orders by score
and breaks ties. Keys at or above the floor pile up in a buffer, which is thinned when it grows.

Thinning and sorting go by counting the keys above a given one. That takes more comparisons than a heap,
but they are vector comparisons with no branch to mispredict.
"""

from typing import Any, NamedTuple

import numpy as np

from kithlab.base.arrays import Array, Index
from kithlab.base.compiled import kernel
from kithlab.base.hashing import tie_hash

SORTS_UP_TO = 400
"""A longer list comes out in no order, and with some pairs too many."""
NO_FLOOR = -(2**63)
EVERY_TARGET = np.empty(0, np.bool_)
# Keys are padded to a multiple of this, so that they are counted in whole vector registers.
_RUN = 16

compiled_tie_hash = kernel(allocates=False, forceinline=True)(tie_hash)


class Selection(NamedTuple):
    """One buffer per lane."""

    top: int
    keys: Array
    pairs: Array
    counts: Array
    floors: Array
    allowed: Array
    """Which targets may be listed; empty for all."""


class Output(NamedTuple):
    """Finished lists, end to end, per lane."""

    sources: Array
    targets: Array
    scores: Array
    lengths: Array


def new_selection(top: int, lanes: int, allowed: Array = EVERY_TARGET) -> Selection:
    keys, pairs = np.empty((2, lanes, 2 * top + 4 + _RUN), np.int64)
    return Selection(top, keys, pairs, np.zeros(lanes, np.int64), np.full(lanes, NO_FLOOR), allowed)


def new_output(lists: int, top: int, lanes: int) -> Output:
    room = (lanes, lists * (top if top <= SORTS_UP_TO else 2 * top) + 2 * min(top, SORTS_UP_TO) + 8)
    ends = np.empty((2, *room), np.int32)
    return Output(ends[0], ends[1], np.empty(room, np.float32), np.zeros(lanes, np.int64))


def score_keys(scores: Array) -> Array:
    """`score_key` of each."""
    bits = scores.astype(np.float32).view(np.int32).astype(np.int64)
    return np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)


@kernel(allocates=False, forceinline=True)
def score_key(score: Any) -> Any:
    """An integer that orders as the float32 score does."""
    bits = np.int64(np.float32(score).view(np.int32))
    return bits ^ ((bits >> 63) & 0x7FFFFFFF)


@kernel(allocates=False, forceinline=True)
def key_score(key: Any) -> Any:
    """The score in the upper half of a pair's key."""
    return np.int32((key >> 32) ^ ((key >> 63) & 0x7FFFFFFF)).view(np.float32)


@kernel(allocates=False, forceinline=True)
def _count_above(keys: Array, count: Index, key: Index) -> Index:
    above = 0
    for place in range(np.uint64((count + _RUN - 1) // _RUN * _RUN)):
        above += keys[place] > key
    return above


@kernel(allocates=False)
def _thin(keys: Array, pairs: Array, count: Index, top: int) -> tuple[Index, Index]:
    """Try keys at random for one that leaves between top and a quarter more. Returns it, and how many are left."""
    floor, ceiling, left, state = NO_FLOOR, 2**63 - 1, count, np.uint64(count)
    for place in range(_RUN):
        keys[count + place] = NO_FLOOR
    for _ in range(64 * count):
        if left <= top + 1 + top // 4:
            break
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        key = keys[((state >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)]
        if floor < key < ceiling:
            reaching = _count_above(keys, count, key - 1)
            floor, ceiling, left = (key, ceiling, reaching) if reaching >= top else (floor, key, left)
    kept = np.uint64(0)
    for place in range(np.uint64(count)):
        key = keys[place]
        keys[kept], pairs[kept] = key, pairs[place]
        kept += np.uint64(key >= floor)
    for place in range(_RUN):
        keys[left + place] = NO_FLOOR
    return floor, left


@kernel(allocates=False, forceinline=True)
def offer(selection: Selection, lane: Index, hashes: Array, source: Index, target: Index, score: Any) -> bool:
    """Consider one pair. True if the floor rose."""
    key = (score_key(score) << 32) | np.int64(compiled_tie_hash(hashes[source], hashes[target]))
    if key < selection.floors[lane] or score == 0 or (len(selection.allowed) and not selection.allowed[target]):
        return False
    held = np.uint64(selection.counts[lane])
    selection.keys[lane, held], selection.pairs[lane, held] = key, np.int64((source << 32) | target)
    selection.counts[lane] += 1
    if selection.counts[lane] < selection.keys.shape[1] - _RUN:
        return False
    keys, pairs = selection.keys[lane], selection.pairs[lane]
    selection.floors[lane], selection.counts[lane] = _thin(keys, pairs, selection.counts[lane], selection.top)
    return True


@kernel(allocates=False)
def flush(selection: Selection, output: Output) -> None:
    """Append each lane's list to the output, best first, and start afresh."""
    sort = selection.top <= SORTS_UP_TO
    for lane in range(len(selection.counts)):
        keys, pairs, start = selection.keys[lane], selection.pairs[lane], output.lengths[lane]
        sources, targets = output.sources[lane, start:], output.targets[lane, start:]
        scores = output.scores[lane, start:]
        _, count = _thin(keys, pairs, selection.counts[lane], selection.top)
        for place in range(np.uint64(count)):
            targets[place] = -1
        for place in range(np.uint64(count)):
            rank = np.uint64(_count_above(keys, count, keys[place]) if sort else np.int64(place))
            # Two keys can be equal.
            while targets[rank] >= 0:
                rank += np.uint64(1)
            sources[rank], targets[rank], scores[rank] = pairs[place] >> 32, pairs[place], key_score(keys[place])
        output.lengths[lane] += min(count, selection.top) if sort else count
        selection.counts[lane], selection.floors[lane] = 0, NO_FLOOR


@kernel(allocates=False)
def select(
    sources: Array, targets: Array, scores: Array, hashes: Array, overall: bool, selection: Selection, output: Output
) -> None:
    """From pairs that are scored already, in the order of their sources."""
    for place in range(len(sources)):
        offer(selection, np.uint64(0), hashes, np.uint64(sources[place]), np.uint64(targets[place]), scores[place])
        if place + 1 == len(sources) or not (overall or sources[place + 1] == sources[place]):
            flush(selection, output)
