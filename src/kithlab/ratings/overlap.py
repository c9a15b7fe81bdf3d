"""The similarity of two users' barcodes.

With J the length of two bars' intersection over that of their union,
overlap(A, B) = (Σ over a of max_b J(a, b) + Σ over b of max_a J(a, b)) / (|A| + |B|), averaged over dimensions.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.compiled import kernel
from kithlab.ratings.barcodes import Barcodes
from kithlab.ratings.neighbors import Block, Similarity


class _Bars(NamedTuple):
    """Each barcode's distinct bars, in order. Barcode `user × dimensions + dimension` begins at its `starts`."""

    starts: IntArray
    births: FloatArray
    deaths: FloatArray
    inverse_deaths: FloatArray
    repeats: FloatArray
    sizes: IntArray
    dimensions: int

    @classmethod
    def of(cls, barcodes: Barcodes, users: int) -> "_Bars":
        dimensions = barcodes.max_dimension + 1
        codes = barcodes.owner.astype(np.int64) * dimensions + barcodes.dimension
        births, deaths = np.asarray(barcodes.birth, np.float64), np.asarray(barcodes.death, np.float64)
        steps = np.diff(codes)
        fresh = np.ones(len(codes), np.bool_)
        fresh[1:] = (steps != 0) | (np.diff(births) != 0) | (np.diff(deaths) != 0)
        firsts = np.flatnonzero(fresh)
        return cls(
            np.searchsorted(codes[firsts], np.arange(users * dimensions + 1)),
            births[firsts],
            deaths[firsts],
            1 / deaths[firsts],
            np.diff(firsts, append=len(codes)).astype(np.float64),
            np.bincount(codes, minlength=users * dimensions),
            dimensions,
        )


def barcode_similarity(barcodes: Barcodes, users: int) -> Similarity:
    return partial(_fill, _Bars.of(barcodes, users))


@kernel(allocates=False, forceinline=True)
def _merged_matches(bars: _Bars, a: int, b: int) -> float:
    """Both sums in dimension 0, where J is the smaller death over the larger: a bar's best match is beside it."""
    deaths, inverses, repeats = bars.deaths, bars.inverse_deaths, bars.repeats
    i, a_stop = np.uint64(bars.starts[a]), np.uint64(bars.starts[a + 1])
    j, b_stop = np.uint64(bars.starts[b]), np.uint64(bars.starts[b + 1])
    total, a_last, b_last, one = 0.0, 0.0, 0.0, np.uint64(1)
    while i < a_stop and j < b_stop:
        if deaths[i] <= deaths[j]:
            a_last = deaths[i]
            total += repeats[i] * max(b_last * inverses[i], a_last * inverses[j])
            i += one
        else:
            b_last = deaths[j]
            total += repeats[j] * max(a_last * inverses[j], b_last * inverses[i])
            j += one
    for rest in range(i, a_stop):
        total += repeats[rest] * b_last * inverses[rest]
    for rest in range(j, b_stop):
        total += repeats[rest] * a_last * inverses[rest]
    return total


@kernel(allocates=False)
def _best_matches(bars: _Bars, a: int, b: int) -> float:
    """Σ over the bars of a of the best J in b."""
    births, deaths, total = bars.births, bars.deaths, 0.0
    for i in range(bars.starts[a], bars.starts[a + 1]):
        best = 0.0
        for j in range(bars.starts[b], bars.starts[b + 1]):
            shared = min(deaths[i], deaths[j]) - max(births[i], births[j])
            best = max(best, shared / (max(deaths[i], deaths[j]) - min(births[i], births[j])))
        total += bars.repeats[i] * best
    return total


@kernel(allocates=False)
def _fill(bars: _Bars, block: Block) -> None:
    for slot in range(len(block.rows)):
        for other in block.wanted[slot, : block.counts[slot]]:
            total = 0.0
            for dimension in range(bars.dimensions):
                a, b = block.rows[slot] * bars.dimensions + dimension, other * bars.dimensions + dimension
                size = bars.sizes[a] + bars.sizes[b]
                if not (bars.sizes[a] and bars.sizes[b]):
                    total += size == 0
                elif dimension == 0:
                    total += _merged_matches(bars, a, b) / size
                else:
                    total += (_best_matches(bars, a, b) + _best_matches(bars, b, a)) / size
            block.similarities[slot, other] = total / bars.dimensions
