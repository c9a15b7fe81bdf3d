"""Counting scores against the relevant pairs' scores, which is all that an exact AUC needs.

With t distinct thresholds there are 2t + 1 bins: below the first, equal to it, between it and the
second, and so on.
"""

from typing import NamedTuple

import numpy as np

from kithlab.base.arrays import Array, FloatArray, IntArray
from kithlab.base.compiled import kernel
from kithlab.network.loop.selection import score_key, score_keys


class Tally(NamedTuple):
    keys: Array
    """The thresholds as ordered integers, then a sentinel."""
    starts: Array
    """Where each bucket of keys starts, so that a search takes a step or two rather than twenty."""
    lowest: int
    shift: int
    bins: Array
    counted: Array
    """For each target, the last source (from 1) with which it was counted."""


def bins_of(scores: FloatArray, thresholds: FloatArray) -> IntArray:
    return np.searchsorted(thresholds, scores, "left") + np.searchsorted(thresholds, scores, "right")


def new_tally(thresholds: FloatArray | None, size: int) -> Tally:
    """An empty tally; without thresholds, one that has no bins."""
    if thresholds is None:
        return Tally(np.empty(0, np.int64), np.empty(0, np.uint32), 0, 0, np.empty(0, np.int64), np.empty(0, np.uint32))
    keys = score_keys(thresholds)
    # 0 lies far from every other key and would waste most of the buckets.
    spread = keys[thresholds != 0] if thresholds.any() else keys[:1]
    lowest, span = int(spread[0]), int(spread[-1] - spread[0])
    shift = max(span.bit_length() - min(len(keys).bit_length() + 4, 19), 0)
    starts = np.searchsorted(keys, lowest + (np.arange((span >> shift) + 2) << shift))
    starts[0], starts[-1] = 0, len(keys)
    bins = np.zeros(2 * len(keys) + 1, np.int64)
    return Tally(np.append(keys, 2**32), starts.astype(np.uint32), lowest, shift, bins, np.zeros(size, np.uint32))


@kernel(allocates=False, forceinline=True)
def count_score(tally: Tally, score: float) -> None:
    key = score_key(score)
    bucket = np.uint64(min(max(key - tally.lowest, 0) >> tally.shift, len(tally.starts) - 2))
    one = np.uint64(1)
    low = np.uint64(tally.starts[bucket])
    # Few buckets hold more than two thresholds, and these steps have no branch to mispredict.
    low += np.uint64(tally.keys[low] < key)
    low += np.uint64(tally.keys[low] < key)
    if tally.keys[low] < key:
        high = np.uint64(tally.starts[bucket + one])
        while low < high:
            middle = (low + high) >> one
            low, high = (middle + one, high) if tally.keys[middle] < key else (low, middle)
    tally.bins[low + low + np.uint64(tally.keys[low] == key)] += 1
