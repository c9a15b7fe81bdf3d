"""Each user's Vietoris-Rips barcodes, of the points (item number, rating).

Ripser runs only on the stretches of points where a hole is possible. Three exact short cuts find them:

- An edge with a third point closer to both its ends is the longest side of a triangle, so it neither joins
  two parts nor opens a hole. The other edges form the relative neighbourhood graph.
- That graph's minimum spanning tree is dimension 0, and only its remaining edges can open a loop.
- With distinct integer item numbers and ratings that span h, the complex is that of a proper interval graph
  from the radius ⌈(h² + 1) / 2⌉ on. No hole lives longer, or spans a wider gap.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix, csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.compiled import in_threads, kernel
from kithlab.base.pairs import pair_keys
from kithlab.ratings.matrix import Ratings
from kithlab.ratings.rows import Rows, spans

# The smallest void is an octahedron.
_VOID_POINTS = 6


class Barcodes(NamedTuple):
    """The finite bars of all users, sorted by owner, dimension, birth and death."""

    owner: IntArray
    dimension: IntArray
    birth: FloatArray
    death: FloatArray
    max_dimension: int
    """The highest dimension that was searched, whether or not it has a bar."""


def item_numbers(train: Ratings) -> IntArray:
    """The id, where the rated items' ids are distinct integers; else its place among them in sorted order."""
    import pyarrow.compute as pc

    seen = train.seen("item")
    ids = train.ids["item"].take(seen)
    numbers = np.zeros(train.rows["item"].size, np.int64)
    # Up to 18 digits, differences fit in 64 bits.
    if pc.all(pc.match_substring_regex(ids, r"^[+-]?0*[0-9]{1,18}$")).as_py():
        numbers[seen] = [int(text) for text in ids.to_pylist()]
        if len(np.unique(numbers[seen])) == len(seen):
            return numbers
    numbers[seen[pc.sort_indices(ids).to_numpy()]] = np.arange(len(seen))
    return numbers


def user_points(train: Ratings, user: int) -> FloatArray:
    """One user's points as rows of (item number, rating), from left to right."""
    rows = train.rows["user"]
    own = slice(rows.starts[user], rows.starts[user + 1])
    points = np.column_stack([item_numbers(train)[rows.columns[own]], rows.values[own]])
    return points[np.argsort(points[:, 0])]


def barcodes(train: Ratings, max_dimension: int = 1, threads: int = 1) -> Barcodes:
    """The barcodes of all users, in dimensions 0 to `max_dimension`."""
    return train.derived(("barcodes", max_dimension), lambda: _compute(train, max_dimension, threads))


def _compute(train: Ratings, max_dimension: int, threads: int) -> Barcodes:
    rows, numbers = train.rows["user"], item_numbers(train)
    owners, ranks = rows.owners, np.argsort(np.argsort(numbers))
    order = np.argsort(pair_keys(owners, ranks[rows.columns]))
    x, y = numbers[rows.columns[order]], rows.values[order]
    heights = np.zeros(rows.size)
    seen = train.seen("user")
    heights[seen] = np.maximum.reduceat(y, rows.starts[seen]) - np.minimum.reduceat(y, rows.starts[seen])

    trees = in_threads(lambda span: _trees(rows, x, y, heights, span), spans(rows.counts, threads), threads)
    tree_points, lengths, loop_points = map(np.concatenate, zip(*trees, strict=True))
    parts = [np.column_stack([owners[tree_points], np.zeros((len(lengths), 2)), lengths])]

    if max_dimension:
        reach = _last_radius(heights)[owners[1:]]
        cuts = np.flatnonzero(np.r_[True, (owners[1:] != owners[:-1]) | (np.diff(x) > reach), True])
        suspects = np.searchsorted(cuts, loop_points, side="right") - 1
        if max_dimension > 1:
            suspects = np.append(suspects, np.flatnonzero(np.diff(cuts) >= _VOID_POINTS))
        for stretch in np.unique(suspects):
            start, stop = cuts[stretch : stretch + 2]
            for dimension, bars in enumerate(_holes(x[start:stop], y[start:stop], max_dimension), 1):
                parts.append(np.column_stack([np.full((len(bars), 2), (owners[start], dimension)), bars]))

    # The tree's bars come by rising length, so only the few holes need sorting by birth and death.
    holes = np.concatenate([np.empty((0, 4)), *parts[1:]])
    table = np.concatenate([parts[0], holes[np.lexsort(holes.T[::-1])]])
    owner, dimension, birth, death = table[np.argsort(table[:, 0], kind="stable")].T
    return Barcodes(owner.astype(np.int32), dimension.astype(np.int8), birth.copy(), death.copy(), max_dimension)


def _last_radius(height: FloatArray) -> FloatArray:
    return np.ceil((height**2 + 1) / 2)


def _trees(
    rows: Rows, x: IntArray, y: FloatArray, heights: FloatArray, span: tuple[int, int]
) -> tuple[IntArray, FloatArray, IntArray]:
    """For a range of users: an end and the length of each tree edge, and an end of each edge left over."""
    starts, heights = rows.starts[span[0] : span[1] + 1], heights[span[0] : span[1]]
    # With its ties broken the graph is planar, so it has under three edges a point.
    room = 3 * (starts[-1] - starts[0])
    ends, squares = np.empty((room, 2), np.int64), np.empty(room)
    count = _relative_neighbors(starts, x, y, heights, ends, squares)
    order = np.argsort(squares[:count], kind="stable")
    ends, squares = ends[order], squares[order]
    # An edge weighs its place in that order, which settles the ties and says which edge it is.
    edges = csr_array((np.arange(1.0, count + 1), (ends - starts[0]).T), shape=(starts[-1] - starts[0],) * 2)
    in_tree = np.bincount(minimum_spanning_tree(edges).data.astype(int), minlength=count + 1)[1:] > 0
    return ends[in_tree, 0], np.sqrt(squares[in_tree]), ends[~in_tree, 0]


def _holes(x: IntArray, y: FloatArray, max_dimension: int) -> list[FloatArray]:
    """One stretch's bars in each dimension from 1."""
    from ripser import ripser

    radius = float(_last_radius(np.ptp(y, keepdims=True))[0])
    # Differences are taken in integers: ripser's own, in single precision, lose bars near 1e9.
    x = x - x[0]
    reached = np.searchsorted(x, x + radius, side="right") - np.arange(1, len(x) + 1)
    left = np.repeat(np.arange(len(x)), reached)
    right = left + 1 + np.arange(len(left)) - np.repeat(np.cumsum(reached) - reached, reached)
    distances = np.hypot(x[right] - x[left], y[right] - y[left])
    edges = coo_matrix((distances, (left, right)), shape=(len(x), len(x)))
    diagrams: list[FloatArray] = ripser(edges, max_dimension, thresh=radius, distance_matrix=True)["dgms"]
    return diagrams[1:]


@kernel(allocates=False, forceinline=True)
def _square(x: IntArray, y: FloatArray, p: int, q: int) -> float:
    across, up = float(x[q] - x[p]), float(y[q] - y[p])
    return across * across + up * up


@kernel(allocates=False)
def _relative_neighbors(
    starts: IntArray, x: IntArray, y: FloatArray, heights: FloatArray, ends: IntArray, squares: FloatArray
) -> int:
    """List the edges that are no triangle's longest side. Of equal edges the later listed is the longer."""
    count = 0
    for user in range(len(heights)):
        start, stop, tall = starts[user], starts[user + 1], heights[user] ** 2
        for p in range(start, stop - 1):
            step = float(x[p + 1] - x[p])
            for q in range(p + 1, stop):
                width = float(x[q] - x[p])
                # From here on, the point after p is closer to both ends.
                if min(width * width, 2 * width * step) - step * step > tall:
                    break
                square, blocked = _square(x, y, p, q), False
                r = p + 1
                while not blocked and r < stop and float(x[r] - x[p]) ** 2 <= square:
                    from_p = _square(x, y, p, r)
                    blocked = (from_p < square or (from_p == square and r < q)) and _square(x, y, r, q) < square
                    r += 1
                r = p - 1
                while not blocked and r >= start and float(x[q] - x[r]) ** 2 <= square:
                    longest = max(_square(x, y, r, p), _square(x, y, r, q))
                    # Past 2⁵², equal squares may be unequal lengths.
                    blocked = longest < square or (longest == square and square < 2.0**52)
                    r -= 1
                if not blocked:
                    if count == len(squares):
                        raise OverflowError
                    ends[count, 0], ends[count, 1], squares[count] = p, q, square
                    count += 1
    return count
