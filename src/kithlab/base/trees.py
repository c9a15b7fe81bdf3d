"""Applying a LightGBM model to many rows.

LightGBM walks each row down each tree, mispredicting a branch at every step. Here every split is
tested on a block of rows at once and strikes out the leaves that it rules out; the first leaf left is
the row's (QuickScorer, Lucchese et al., 2015). Ranking a pool is mostly this.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from kithlab.base.arrays import Array, FloatArray
from kithlab.base.compiled import in_threads, kernel

MOST_LEAVES = 32
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Trees:
    """The raw score of a booster with numerical splits, for finite float32 rows."""

    starts: Array
    """Where each tree's splits begin."""
    features: Array
    thresholds: Array
    survivors: Array
    """As bits, the leaves that are left for a row above the threshold."""
    leaves: Array

    @classmethod
    def of(cls, booster: Any) -> Self:
        roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        leaves, starts = np.zeros((len(roots), MOST_LEAVES)), np.zeros(len(roots) + 1, np.int64)
        splits: list[tuple[int, float, int]] = []

        def visit(node: dict[str, Any], tree: int, first: int) -> int:
            """Number the leaves from the left, and return the next number."""
            if "leaf_value" in node:
                leaves[tree, first] = node["leaf_value"]
                return first + 1
            middle = visit(node["left_child"], tree, first)
            splits.append((node["split_feature"], node["threshold"], 2**MOST_LEAVES - 1 - (2**middle - 2**first)))
            return visit(node["right_child"], tree, middle)

        for tree, root in enumerate(roots):
            visit(root, tree, 0)
            starts[tree + 1] = len(splits)
        features, exact, survivors = np.array(splits).reshape(-1, 3).T
        # Rounded down, a float32 threshold parts float32 values as the exact one does.
        rounded = exact.astype(np.float32)
        thresholds = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        return cls(starts, features.astype(np.int64), thresholds, survivors.astype(np.uint32), leaves)

    def __call__(self, rows: FloatArray, threads: int = 1) -> FloatArray:
        rows, totals = np.require(rows, np.float32, ["C", "W"]), np.zeros(len(rows))
        model = self.starts, self.features, self.thresholds, self.survivors, self.leaves

        def apply(start: int) -> None:
            part = slice(start, start + 64 * _BLOCK)
            scratch = np.zeros((rows.shape[1], _BLOCK), np.float32), np.empty(_BLOCK, np.uint32)
            _add_leaves(*model, rows[part], *scratch, totals[part])

        in_threads(apply, range(0, len(rows), 64 * _BLOCK), threads)
        return totals


@kernel(allocates=False)
def _add_leaves(
    starts: Array,
    features: Array,
    thresholds: Array,
    survivors: Array,
    leaves: Array,
    rows: Array,
    columns: Array,
    possible: Array,
    totals: Array,
) -> None:
    for first in range(0, len(rows), _BLOCK):
        block, sums = rows[first : first + _BLOCK], totals[first : first + _BLOCK]
        for row in range(len(block)):
            for feature in range(rows.shape[1]):
                columns[feature, row] = block[row, feature]
        for tree in range(len(leaves)):
            for row in range(_BLOCK):
                possible[row] = 0xFFFFFFFF
            for split in range(starts[tree], starts[tree + 1]):
                column, threshold, kept = columns[features[split]], thresholds[split], survivors[split]
                for row in range(_BLOCK):
                    possible[row] &= kept if column[row] > threshold else np.uint32(0xFFFFFFFF)
            for row in range(len(block)):
                sums[row] += leaves[tree, trailing_zeros(possible[row])]
