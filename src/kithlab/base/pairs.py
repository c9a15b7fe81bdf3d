"""Pairs of codes as single integers, which sort and compare many times faster than two columns."""

import numpy as np

from kithlab.base.arrays import Array, IntArray


def pair_keys(first: IntArray, second: IntArray) -> IntArray:
    """Ordered by the first and then the second, which must not be negative."""
    return (first.astype(np.int64) << 32) | second


def pair_ends(keys: IntArray) -> tuple[IntArray, IntArray]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def oriented(first: IntArray, second: IntArray, directed: bool) -> tuple[IntArray, IntArray]:
    """A pair without direction has its higher code first."""
    return (first, second) if directed else (np.maximum(first, second), np.minimum(first, second))


def run_starts(keys: IntArray) -> IntArray:
    """Where each run of equal keys starts."""
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])


def distinct(keys: IntArray) -> IntArray:
    """`np.unique`, by sorting: its hash table is several times slower on so many."""
    keys = np.sort(keys)
    return keys[run_starts(keys)]


def order_by(keys: IntArray, *then: Array) -> IntArray:
    """The order that sorts by `keys`, and equal ones by each of `then` in turn. Only those take a slow sort."""
    order = np.argsort(keys)
    rising = keys[order]
    same = rising[1:] == rising[:-1]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    order[tied] = order[tied][np.lexsort([each[order[tied]] for each in (*then[::-1], keys)])]
    return order
