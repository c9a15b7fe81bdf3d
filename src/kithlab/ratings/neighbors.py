"""From similarities to predictions: for each pair, the k nearest among those that can be asked.

Below, a row is an item and its raters are users; for users, swap the words.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kithlab.base.arrays import FloatArray, HashArray, IntArray
from kithlab.base.compiled import in_threads, kernel
from kithlab.base.hashing import pair_hash
from kithlab.base.lanes import aligned_table
from kithlab.ratings.rows import Rows, spans

mix = kernel(allocates=False)(pair_hash)

# What is 0 on paper can be computed as 1e-17, and must not become the only neighbour.
_ZERO = 1e-12
# A block's similarities stay in the processor's cache.
_BLOCK_CELLS = 1 << 15
# Keys are padded to a multiple of this, so that they are counted in whole vector registers.
_LANES = 32
_TOP_KEY = 2**31 - 2


class Block(NamedTuple):
    """A few rows of the similarity matrix, of which only the wanted cells mean anything."""

    rows: IntArray
    wanted: IntArray
    """For the row in each slot, `counts[slot]` distinct others."""
    counts: IntArray
    similarities: FloatArray
    sums: FloatArray
    """Room for one row's sums over co-raters: of the terms, both size terms, and 1."""
    plain_sums: FloatArray
    """And of the two ratings."""
    tallies: IntArray
    """Room for one row's counts of co-raters."""

    @classmethod
    def empty(cls, slots: int, size: int) -> "Block":
        return cls(
            np.zeros(slots, np.uint32),
            np.zeros((slots, size), np.uint32),
            np.zeros(slots, np.int64),
            np.zeros((slots, size)),
            aligned_table(size, 4),
            aligned_table(size, 2),
            np.zeros(size, np.int32),
        )


Similarity = Callable[[Block], None]
"""Writes the wanted similarities into a block."""


class _Shortlist(NamedTuple):
    """Room for one pair's candidates."""

    keys: IntArray
    places: IntArray
    row_keys: IntArray
    row_floats: FloatArray
    """The same memory as `row_keys`: positive floats are ordered like their bits."""


def neighbor_means(
    fill: Similarity,
    rows: Rows,
    raters: Rows,
    hashes: HashArray,
    pairs: tuple[IntArray, IntArray],
    ks: Sequence[int],
    threads: int,
) -> FloatArray:
    """Σ s v / Σ s over the values v in `raters`, for each k and each (row, rater); NaN with no neighbour."""
    asked = Rows.grouped(pairs[0], np.arange(len(pairs[0])), np.empty(len(pairs[0])), rows.size)
    questions = asked._replace(columns=pairs[1][asked.columns])
    needed = np.flatnonzero((asked.counts > 0) & (rows.counts > 0)).astype(np.uint32)
    falling = np.unique(np.array([min(k, rows.size) for k in ks], np.int64))[::-1].copy()
    means = np.full((len(falling), len(pairs[0])), np.nan)
    slots = max(_BLOCK_CELLS // rows.size, 4)

    def work(span: tuple[int, int]) -> None:
        room, row_keys = Block.empty(slots, rows.size), np.zeros(rows.size, np.int32)
        longest = rows.size + _LANES
        shortlist = _Shortlist(
            np.zeros(longest, np.int32), np.zeros(longest, np.uint32), row_keys, row_keys.view(np.float32)
        )
        marks = np.full(rows.size, -1, np.int64)
        for start in range(span[0], span[1], slots):
            block = room._replace(rows=needed[start : min(start + slots, span[1])])
            _list_wanted(questions, raters, marks, block)
            fill(block)
            _average(questions, asked.columns, raters, hashes, falling, block, shortlist, means)

    in_threads(work, spans((rows.counts + asked.counts)[needed], threads), threads)
    return means[[falling.tolist().index(min(k, rows.size)) for k in ks]]


@kernel(allocates=False)
def _list_wanted(questions: Rows, raters: Rows, marks: IntArray, block: Block) -> None:
    """A row needs only what its askers rated. Where that is a lot, listing everything is quicker."""
    size = len(marks)
    for slot in range(len(block.rows)):
        row, wanted = block.rows[slot], block.wanted[slot]
        askers = questions.columns[questions.starts[row] : questions.starts[row + 1]]
        count = 0
        for asker in askers:
            count += raters.starts[asker + 1] - raters.starts[asker]
        if count >= size:
            count = size
            for other in range(size):
                wanted[other] = other
        else:
            count = 0
            for asker in askers:
                for other in raters.columns[raters.starts[asker] : raters.starts[asker + 1]]:
                    wanted[count] = other
                    count += marks[other] != row
                    marks[other] = row
        block.counts[slot] = count


@kernel(allocates=False)
def _cut(keys: IntArray, count: int, k: int) -> tuple[int, int]:
    """A key that the best k of the positive keys reach, and how many do: more than k only in a tie.

    Bisection by counting has no branch to mispredict, which makes it several times as fast as a heap.
    """
    for place in range(_LANES):
        keys[count + place] = 0
    padded = (count + _LANES - 1) // _LANES * _LANES
    highest, positive = np.int32(0), np.int32(0)
    for place in range(padded):
        highest = max(highest, keys[place])
        positive = np.int32(positive + (keys[place] > 0))
    low, high, reached = 1, highest + 1, int(positive)
    while reached > k and high - low > 1:
        # The cut is mostly within a few octaves of the top, so look there first.
        middle = np.int32(max((low + high) >> 1, high - (1 << 24) if low == 1 else 0))
        above = np.int32(0)
        for place in range(padded):
            above = np.int32(above + (keys[place] >= middle))
        enough = above >= k
        low = middle if enough else low  # type: ignore[assignment]
        high = high if enough else middle
        reached = above if enough else reached  # type: ignore[assignment]
    return low, reached


@kernel(allocates=False)
def _average(
    questions: Rows,
    targets: IntArray,
    raters: Rows,
    hashes: HashArray,
    falling: IntArray,
    block: Block,
    shortlist: _Shortlist,
    means: FloatArray,
) -> None:
    """Each k narrows the shortlist of the one before and keeps its order, so no k depends on the others."""
    keys, places, row_keys = shortlist.keys, shortlist.places, shortlist.row_keys
    for slot in range(len(block.rows)):
        row, similarities = block.rows[slot], block.similarities[slot]
        # In single precision, similarities that differ only by rounding error tie.
        for other in block.wanted[slot, : block.counts[slot]]:
            shortlist.row_floats[other] = similarities[other] if similarities[other] > _ZERO else 0.0
        row_keys[row] = 0

        for question in range(questions.starts[row], questions.starts[row + 1]):
            asker = questions.columns[question]
            start, stop = raters.starts[asker], raters.starts[asker + 1]
            others, values, count = raters.columns[start:stop], raters.values[start:stop], stop - start
            for place in range(count):
                keys[place] = row_keys[others[place]]
            for place in range(count):
                places[place] = place

            for which in range(len(falling)):
                low, reached = _cut(keys, count, falling[which])
                # A tie at the cut goes by the hash of both ids and, should hashes tie too, by position.
                by_hash = True
                while reached > falling[which]:
                    for place in range(count):
                        if keys[place] == low:
                            drawn = mix(hashes[row], hashes[others[places[place]]]) >> np.uint64(34)
                            keys[place] = 1 + (np.int64(drawn) if by_hash else place)
                        else:
                            keys[place] = _TOP_KEY if keys[place] > low else 0
                    low, reached = _cut(keys, count, falling[which])
                    by_hash = False

                kept = np.uint64(0)
                for place in range(count):
                    places[kept] = places[place]
                    kept += np.uint64(keys[place] >= low)
                count, total, weight = reached, 0.0, 0.0
                for place in range(count):
                    other = others[places[place]]
                    keys[place] = row_keys[other]
                    total += similarities[other] * values[places[place]]
                    weight += similarities[other]
                if count:
                    means[which, targets[question]] = total / weight
