"""Similarities between items, or between users, a few rows at a time.

Below, a row is an item and its raters are users; for users, swap the words. On `ratings`, every measure
is a sum over the co-raters plus a total for each row, so no dense column is ever made.
"""

from functools import lru_cache, partial
from typing import Literal, NamedTuple

import numpy as np

from kithlab.base.arrays import FloatArray, HashArray, IntArray
from kithlab.base.compiled import kernel
from kithlab.base.hashing import salted
from kithlab.base.lanes import add_lanes
from kithlab.ratings.matrix import OTHER, Ratings, Side, channel_vectors
from kithlab.ratings.measures import COSINE, EUCLIDEAN, MEASURES, PEARSON, from_sums, size_term, term
from kithlab.ratings.neighbors import Block, Similarity, mix
from kithlab.ratings.rows import Rows

Input = Literal["channels", "ratings", "corated"]

# The terms are looked up for counts below this, and for ratings with at most this many distinct values.
_TABLE_SIDE = 64


class _Totals(NamedTuple):
    """Sums over each whole vector."""

    alone: FloatArray
    """Of the terms against 0."""
    values: FloatArray
    sizes: FloatArray
    positions: float


class _Table(NamedTuple):
    """The shared terms by pair of distinct values, or nothing."""

    terms: FloatArray
    row_codes: IntArray
    rater_codes: IntArray


def control(train: Ratings, side: Side, *, random: bool) -> Similarity:
    return partial(_fill_control, salted(train.hashes[side], "similarity"), random)


def on_channels(train: Ratings, side: Side, name: str) -> Similarity:
    measure = MEASURES[name]
    vectors = np.array(channel_vectors(train, side), np.float64, order="C")
    if name == "bhattacharyya":
        vectors = np.sqrt(vectors)
    size, width = vectors.shape
    dense = Rows(np.arange(size + 1) * width, np.empty(0, np.uint32), vectors.ravel())
    terms = _tabulated(measure, *map(float, range(_TABLE_SIDE)))
    return partial(_fill_channels, measure, vectors, terms, _totals(measure, dense, width))


def on_ratings(rows: Rows, raters: Rows, name: str) -> Similarity:
    measure = MEASURES[name]
    totals = _totals(measure, rows, int(np.count_nonzero(raters.counts)))
    return partial(_fill_ratings, measure, rows, raters, totals, _table(measure, rows, raters))


def on_corated(rows: Rows, raters: Rows, name: str) -> Similarity:
    return partial(_fill_corated, MEASURES[name], rows, raters)


def discounted(inner: Similarity, train: Ratings, side: Side, *, jaccard: bool, shrinkage: float) -> Similarity:
    """`inner` times the Jaccard index of the raters, if asked, and (n − 1) / (n − 1 + shrinkage) for n co-raters."""
    return partial(_fill_discounted, inner, train.rows[side], train.rows[OTHER[side]], jaccard, shrinkage)


def _fill_discounted(
    inner: Similarity, rows: Rows, raters: Rows, jaccard: bool, shrinkage: float, block: Block
) -> None:
    inner(block)
    _discount(rows, raters, jaccard, shrinkage, block)


def _totals(measure: int, rows: Rows, positions: int) -> _Totals:
    totals = _Totals(np.zeros(rows.size), np.zeros(rows.size), np.zeros(rows.size), float(positions))
    _add_totals(measure, rows, totals)
    return totals


def _table(measure: int, rows: Rows, raters: Rows) -> _Table:
    if measure <= EUCLIDEAN or len(distinct := np.unique(rows.values)) > _TABLE_SIDE:
        return _Table(np.empty((0, 0)), np.empty(0, np.uint8), np.empty(0, np.uint8))
    with_zero = _tabulated(measure, *distinct, 0.0)
    terms = with_zero[:-1, :-1] - with_zero[:-1, -1:] - with_zero[-1:, :-1]
    return _Table(terms, *(np.searchsorted(distinct, each.values).astype(np.uint8) for each in (rows, raters)))


@lru_cache(32)
def _tabulated(measure: int, *values: float) -> FloatArray:
    return np.array([[term(measure, a, b) for b in values] for a in values])


@kernel(allocates=False)
def _add_totals(measure: int, rows: Rows, totals: _Totals) -> None:
    for row in range(len(totals.values)):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            totals.alone[row] += term(measure, rows.values[entry], 0.0)
            totals.values[row] += rows.values[entry]
            totals.sizes[row] += size_term(measure, rows.values[entry])


@kernel(allocates=False, forceinline=True)
def _shared_term(measure: int, a: float, b: float) -> float:
    """What a co-rater adds, given that the totals have counted each rating against 0."""
    return term(measure, a, b) - term(measure, a, 0.0) - term(measure, b, 0.0)


@kernel(allocates=False, forceinline=True)
def _from_totals(measure: int, total: float, totals: _Totals, a: int, b: int) -> float:
    values, sizes = totals.values, totals.sizes
    return from_sums(measure, total, totals.positions, values[a], values[b], sizes[a], sizes[b])


@kernel(allocates=False)
def _fill_control(hashes: HashArray, random: bool, block: Block) -> None:
    for slot in range(len(block.rows)):
        own = hashes[block.rows[slot]]
        for other in block.wanted[slot, : block.counts[slot]]:
            drawn = mix(min(own, hashes[other]), max(own, hashes[other])) * 2.0**-64
            block.similarities[slot, other] = drawn if random else 1.0


@kernel(allocates=False)
def _fill_channels(measure: int, vectors: FloatArray, terms: FloatArray, totals: _Totals, block: Block) -> None:
    for slot in range(len(block.rows)):
        row = block.rows[slot]
        for other in block.wanted[slot, : block.counts[slot]]:
            total = 0.0
            if measure <= EUCLIDEAN:
                for channel in range(vectors.shape[1]):
                    total += vectors[row, channel] * vectors[other, channel]
            else:
                for channel in range(vectors.shape[1]):
                    a, b = vectors[row, channel], vectors[other, channel]
                    small = max(a, b) < _TABLE_SIDE
                    total += terms[np.uint64(a), np.uint64(b)] if small else term(measure, a, b)
            block.similarities[slot, other] = _from_totals(measure, total, totals, row, other)


@kernel(allocates=False)
def _fill_ratings(measure: int, rows: Rows, raters: Rows, totals: _Totals, table: _Table, block: Block) -> None:
    for slot in range(len(block.rows)):
        row, sums = block.rows[slot], block.similarities[slot]
        wanted = block.wanted[slot, : block.counts[slot]]
        # The sums of the others start from leftovers, but nothing reads them.
        for other in wanted:
            sums[other] = 0.0
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            start, stop = raters.starts[rows.columns[entry]], raters.starts[rows.columns[entry] + 1]
            a, others, values = rows.values[entry], raters.columns[start:stop], raters.values[start:stop]
            if measure <= EUCLIDEAN:
                for place in range(len(others)):
                    sums[others[place]] += a * values[place]
            elif len(table.terms):
                terms, codes = table.terms[table.row_codes[entry]], table.rater_codes[start:stop]
                for place in range(len(others)):
                    sums[others[place]] += terms[codes[place]]
            else:
                for place in range(len(others)):
                    sums[others[place]] += _shared_term(measure, a, values[place])
        if measure == COSINE and len(wanted) == len(sums):
            # With the measure fixed and no list to follow, the roots are taken in vector registers.
            for other in range(len(sums)):
                sums[other] = _from_totals(COSINE, sums[other], totals, row, other)
            continue
        for other in wanted:
            total = sums[other] + (totals.alone[row] + totals.alone[other])
            sums[other] = _from_totals(measure, total, totals, row, other)


@kernel(allocates=False, forceinline=True)
def _corated_terms(measure: int, a: float, b: float) -> tuple[float, float, float, float]:
    return term(measure, a, b), size_term(measure, b), size_term(measure, a), 1.0


@kernel(allocates=False, forceinline=True)
def _from_corated(measure: int, sums: FloatArray, plain: FloatArray, other: int) -> float:
    total, size_b, size_a, shared = sums[other, 0], sums[other, 1], sums[other, 2], sums[other, 3]
    similarity = from_sums(measure, total, shared, plain[other, 0], plain[other, 1], size_a, size_b)
    return similarity if shared else 0.0


@kernel(allocates=False)
def _fill_corated(measure: int, rows: Rows, raters: Rows, block: Block) -> None:
    sums, plain = block.sums, block.plain_sums
    for slot in range(len(block.rows)):
        row, wanted = block.rows[slot], block.wanted[slot, : block.counts[slot]]
        similarities = block.similarities[slot]
        for other in wanted:
            sums[other, 0] = sums[other, 1] = sums[other, 2] = sums[other, 3] = 0.0
            plain[other, 0] = plain[other, 1] = 0.0
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            start, stop = raters.starts[rows.columns[entry]], raters.starts[rows.columns[entry] + 1]
            a, others, values = rows.values[entry], raters.columns[start:stop], raters.values[start:stop]
            # The common cases have loops of their own, free of tests on the measure.
            if measure == PEARSON:
                for place in range(len(others)):
                    other, b = others[place], values[place]
                    add_lanes(sums, other, _corated_terms(PEARSON, a, b), 1.0)
                    add_lanes(plain, other, (a, b), 1.0)
            elif measure <= EUCLIDEAN:
                for place in range(len(others)):
                    add_lanes(sums, others[place], _corated_terms(COSINE, a, values[place]), 1.0)
            else:
                for place in range(len(others)):
                    add_lanes(sums, others[place], _corated_terms(measure, a, values[place]), 1.0)
        if measure == PEARSON and len(wanted) == len(sums):
            for other in range(len(sums)):
                similarities[other] = _from_corated(PEARSON, sums, plain, other)
            continue
        for other in wanted:
            similarities[other] = _from_corated(measure, sums, plain, other)


@kernel(allocates=False)
def _discount(rows: Rows, raters: Rows, jaccard: bool, shrinkage: float, block: Block) -> None:
    shared = block.tallies
    for slot in range(len(block.rows)):
        row, wanted = block.rows[slot], block.wanted[slot, : block.counts[slot]]
        own = rows.columns[rows.starts[row] : rows.starts[row + 1]]
        for other in wanted:
            shared[other] = 0
        for rater in own:
            for other in raters.columns[raters.starts[rater] : raters.starts[rater + 1]]:
                shared[other] += 1
        for other in wanted:
            both, factor = shared[other], 1.0
            if jaccard:
                factor = both / max(len(own) + rows.starts[other + 1] - rows.starts[other] - both, 1)
            if shrinkage:
                factor *= max(both - 1, 0) / (max(both - 1, 0) + shrinkage)
            block.similarities[slot, other] *= factor
