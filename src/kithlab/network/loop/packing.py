"""From scores and candidates to the kernel's arguments, in the one set of dtypes that it is compiled for."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from kithlab.base.arrays import Array, FloatArray, IntArray, Sparse
from kithlab.errors import KithlabError
from kithlab.network.listing import Candidates
from kithlab.network.loop.arguments import RUN, Correction, Csr, Factors, Scope
from kithlab.network.scores import ByTarget, Dense, Product, Scores

_NO_VALUES = np.empty(0)
_NO_MATRIX = Csr(np.zeros(1, np.uint32), np.empty(0, np.uint32), _NO_VALUES)


def doubles(values: Array) -> FloatArray:
    return np.require(values, np.float64, ["C", "W"])


def _in_whole_runs(by_target: Array, kind: type) -> Array:
    """A sweep reads on to the end of the last run."""
    return np.append(np.asarray(by_target, kind), np.ones(RUN, kind))


def _unsigned(indices: Array) -> Array:
    return np.require(indices, np.int32, ["C", "W"]).view(np.uint32)


def pattern(matrix: Sparse) -> Csr:
    if matrix.nnz >= 2**31:
        raise KithlabError(f"a matrix of {matrix.nnz:,} entries is past the limit of 2³¹")
    return Csr(_unsigned(matrix.indptr), _unsigned(matrix.indices), _NO_VALUES)


def valued(matrix: Sparse) -> Csr:
    return pattern(matrix)._replace(values=doubles(matrix.data))


def _positive(values: Array) -> tuple[float, float]:
    lowest, highest = values.min(initial=1), values.max(initial=1)
    if not 0 < lowest <= highest < np.inf:
        raise KithlabError("a Product's entries must be positive and finite; use Dense for scores of any sign")
    return lowest, highest


def weighted_pattern(matrix: Sparse) -> Csr:
    packed = pattern(matrix)
    return packed if _positive(matrix.data) == (1, 1) else packed._replace(values=doubles(matrix.data))


def line(scores: ByTarget, candidates: Candidates) -> tuple[Array, Array, Array, Array]:
    """The slopes and offsets, and the targets' order and values."""
    for values in vars(scores).values():
        if np.shape(values) != candidates.hashes.shape or not 0 <= values.min() <= values.max() < np.inf:
            raise KithlabError(
                f"ByTarget needs a finite value, not below 0, for each of the {len(candidates.hashes):,} nodes"
            )
    order = np.argsort(-scores.values[: candidates.targets], kind="stable").astype(np.int32)
    return doubles(scores.slopes), doubles(scores.offsets), order, doubles(scores.values)


def same_paths(first: Scores, second: Scores) -> bool:
    if not (isinstance(first, Product) and isinstance(second, Product)):
        return False
    # Jaccard meets its best targets in another order than the other scores.
    alike = first.symmetric == second.symmetric and not (first.sizes or second.sizes)
    return alike and first.left is second.left and first.right is second.right


def scope(candidates: Candidates) -> Scope:
    hashes, excluded = _in_whole_runs(candidates.hashes, np.uint64), pattern(candidates.excluded)
    return Scope(hashes, int(candidates.targets), candidates.unordered, excluded, candidates.overall)


def _side_by_side(columns: Sequence[FloatArray | None], length: int) -> FloatArray:
    table = np.ones((length, len(columns)))
    for lane, column in enumerate(columns):
        if column is not None:
            _positive(column)
            table[:, lane] = column
    return table


def correction(lanes: Sequence[Scores], size: int) -> Correction:
    scales = _side_by_side([lane.row_scale if isinstance(lane, Product) else None for lane in lanes], size)
    if not (sizes := lanes[0].sizes if isinstance(lanes[0], Product) else None):
        return Correction(scales, _NO_VALUES, _NO_VALUES)
    if (len(sizes[0]), len(sizes[1])) != (size, size):
        raise KithlabError(f"a Product's sizes need a value for each of the {size:,} nodes")
    # No bar may be 0, which a sum that no path reached would meet.
    return Correction(scales, np.maximum(doubles(sizes[0]), 1e-100), _in_whole_runs(sizes[1], np.float64))


def factors(lanes: Sequence[Scores], candidates: Candidates) -> Callable[[IntArray], Factors]:
    """A function from a chunk's sources to its factors. Kernels check no bounds, so shapes are checked here."""
    first, size = lanes[0], len(candidates.hashes)
    if isinstance(first, Dense):
        return lambda sources: _dense_factors(first.rows(sources), sources, size)
    assert isinstance(first, Product)
    right = sparse.csr_array(first.right)
    if right.shape[1] > candidates.targets:
        right = right[:, : candidates.targets]
    if candidates.unordered and not right.has_sorted_indices:
        right = right.sorted_indices()
    weights = _side_by_side([lane.weights for lane in lanes if isinstance(lane, Product)], right.shape[0])
    packed_right = weighted_pattern(right)

    def packed(left: Sparse, count: int) -> Callable[[IntArray], Factors]:
        if left.shape != (count, right.shape[0]):
            raise KithlabError(f"a Product's left is {left.shape}, but {(count, right.shape[0])} is needed")
        matrix, no_block = weighted_pattern(sparse.csr_array(left)), np.empty((0, 0), np.float32)
        longest = np.diff(matrix.starts).max()
        return lambda rows: Factors(no_block, matrix, rows, packed_right, weights, np.empty(longest, np.uint32))

    if callable(first.left):
        return lambda sources: packed(first.left(sources), len(sources))(np.arange(len(sources), dtype=np.int32))
    return packed(first.left, size)


def _dense_factors(block: FloatArray, sources: IntArray, size: int) -> Factors:
    block = np.ascontiguousarray(block, np.float32)
    if block.ndim != 2 or len(block) != len(sources) or block.shape[1] > size:
        raise KithlabError(f"Dense gave a block of shape {block.shape} for {len(sources)} of {size} nodes")
    if not np.isfinite(block.sum()):
        raise KithlabError("Dense gave a score that is not finite")
    return Factors(block, _NO_MATRIX, sources, _NO_MATRIX, np.empty((0, 1)), np.empty(0, np.uint32))
