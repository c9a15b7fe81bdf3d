"""Truncated singular value decompositions, and with them a place for each user and item by who rated what."""

import numpy as np
from scipy.sparse import csr_array

from kithlab.base.arrays import FloatArray
from kithlab.base.compiled import one_blas_thread
from kithlab.base.hashing import pair_hash, salted, uniform
from kithlab.ratings.matrix import Ratings, Side

COORDINATES = 32
_SPARE = 8
_PASSES = 3


def truncated_svd(train: Ratings, entries: FloatArray, rank: int) -> tuple[dict[Side, FloatArray], FloatArray]:
    """The leading singular vectors, a row for every id, and values of the matrix with these entries by user.

    Subspace iteration from hashes of the ids, over rated ids only. Missing ranks are 0.
    """
    rows, users, items = train.rows["user"], train.seen("user"), train.seen("item")
    columns = (np.cumsum(train.rows["item"].counts > 0, dtype=np.int32) - 1)[rows.columns]
    starts = np.append(rows.starts[users], len(entries)).astype(np.int32 if len(entries) < 2**31 else np.int64)
    matrix = csr_array((entries, columns, starts), shape=(len(users), len(items)))
    hashes = salted(train.hashes["item"][items], "svd")
    right = uniform(pair_hash(hashes[:, None], np.arange(rank + _SPARE, dtype=np.uint64))) - 0.5
    with one_blas_thread():
        for _ in range(_PASSES):
            left, _ = _principal_axes(matrix @ right)
            right, singular = _principal_axes(matrix.T @ left)
        left = matrix @ right / singular

    found = min(rank, len(singular))
    vectors: dict[Side, FloatArray] = {side: np.zeros((each.size, rank)) for side, each in train.rows.items()}
    vectors["user"][users, :found], vectors["item"][items, :found] = left[:, :found], right[:, :found]
    return vectors, np.pad(singular[:found], (0, rank - found))


def _principal_axes(tall: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Left singular vectors and values, by way of the small Gram matrix."""
    squares, axes = np.linalg.eigh(tall.T @ tall)
    kept = np.flatnonzero(squares > 1e-10 * squares.max(initial=0))[::-1]
    singular = np.sqrt(squares[kept])
    return tall @ (axes[:, kept] / singular), singular


def implicit_coordinates(train: Ratings) -> dict[Side, FloatArray]:
    """Principal coordinates in the table of who rated what, whatever the ratings were."""

    def compute() -> dict[Side, FloatArray]:
        vectors, singular = truncated_svd(train, np.ones(len(train.values)), COORDINATES)
        # SVD++ divides a profile by the root of its size; a milder power did better on validation data.
        return {
            side: vectors[side] * singular * np.maximum(rows.counts, 1)[:, None] ** -0.35
            for side, rows in train.rows.items()
        }

    return train.derived("implicit coordinates", compute)
