"""Keeping the best pairs of a stream.

A pair's key is its float32 score above 32 bits of its hash, so one integer comparison orders by score
and breaks ties. Keys at or above the floor pile up in a buffer; when it is full, a quickselect keeps
the best and raises the floor.
"""

from typing import Any, NamedTuple

import numpy as np

from kithlab.arrays import Array, Index
from kithlab.compiled import kernel
from kithlab.hashing import pair_hash

_pair_hash = kernel(allocates=False)(pair_hash)
_SIGN = np.uint32(0x80000000)
_HALF = np.uint64(32)


class Selection(NamedTuple):
    """One buffer per lane."""

    top: int
    keys: Array
    pairs: Array
    counts: Array
    floors: Array
    stack: Array


def new_selection(top: int, lanes: int) -> Selection:
    room = (lanes, 2 * top + 8)
    counts, floors = np.zeros(lanes, np.int64), np.zeros(lanes, np.uint64)
    return Selection(top, np.empty(room, np.uint64), np.empty(room, np.int64), counts, floors, np.empty(160, np.int64))


@kernel(allocates=False, forceinline=True)
def score_key(score: Any) -> Any:
    """An unsigned integer that orders as the float32 score does."""
    bits = np.float32(score).view(np.uint32)
    return np.uint32(~bits) if bits & _SIGN else np.uint32(bits | _SIGN)


@kernel(allocates=False, forceinline=True)
def key_score(key: Any) -> Any:
    """The score in the upper half of a pair's key."""
    bits = np.uint32(key >> _HALF)
    return np.uint32(bits ^ _SIGN if bits & _SIGN else ~bits).view(np.float32)


@kernel(allocates=False)
def keep_best(keys: Array, pairs: Array, count: int, top: int, in_order: bool, stack: Array) -> int:
    """Move the best `top` to the front, the least of them last, and sort them if `in_order`."""
    top = min(top, count)
    low, high, depth = 0, count, 0
    while True:
        if high - low < 2 or low >= top or (high < top and not in_order):
            if depth == 0:
                return top
            depth -= 2
            low, high = stack[depth], stack[depth + 1]
            continue
        middle, last = np.uint64((low + high) >> 1), np.uint64(high - 1)
        pivot_key, pivot_pair = keys[middle], pairs[middle]
        keys[middle], pairs[middle] = keys[last], pairs[last]
        # Swapping always and advancing by the comparison leaves the processor nothing to mispredict.
        split = np.uint64(low)
        for place in range(np.uint64(low), last):
            key, pair = keys[place], pairs[place]
            keys[place], pairs[place] = keys[split], pairs[split]
            keys[split], pairs[split] = key, pair
            split += np.uint64((key > pivot_key) | ((key == pivot_key) & (pair > pivot_pair)))
        keys[last], pairs[last] = keys[split], pairs[split]
        keys[split], pairs[split] = pivot_key, pivot_pair
        cut = int(np.int64(split))
        # The larger side waits, which bounds the stack by log2(count).
        if cut - low < high - cut:
            stack[depth], stack[depth + 1], high = cut + 1, high, cut
        else:
            stack[depth], stack[depth + 1], low = low, cut, cut + 1
        depth += 2


@kernel(allocates=False, forceinline=True)
def offer(selection: Selection, lane: int, score: float, hashes: Array, source: Index, target: Index) -> bool:
    """Consider one pair. True if the floor rose."""
    key = (np.uint64(score_key(score)) << _HALF) | (_pair_hash(hashes[source], hashes[target]) >> _HALF)
    count = selection.counts[lane]
    selection.keys[lane, count], selection.pairs[lane, count] = key, (np.int64(source) << 32) | target
    count += key >= selection.floors[lane]
    full: bool = count == selection.keys.shape[1]
    if full:
        keys, pairs = selection.keys[lane], selection.pairs[lane]
        count = keep_best(keys, pairs, count, selection.top, count < 0, selection.stack)
        selection.floors[lane] = keys[count - 1]
    selection.counts[lane] = count
    return full


class Output(NamedTuple):
    """Finished lists, end to end, per lane."""

    pairs: Array
    scores: Array
    lengths: Array


@kernel(allocates=False)
def flush(selection: Selection, output: Output) -> None:
    """Append each lane's list to the output, best first, and start afresh."""
    for lane in range(len(selection.counts)):
        keys, pairs, count = selection.keys[lane], selection.pairs[lane], selection.counts[lane]
        count = keep_best(keys, pairs, count, selection.top, count >= 0, selection.stack)
        start = output.lengths[lane]
        for place in range(count):
            output.pairs[lane, start + place] = pairs[place]
            output.scores[lane, start + place] = key_score(keys[place])
        output.lengths[lane] += count
        selection.counts[lane], selection.floors[lane] = 0, 0
