"""The three forms in which a fitted scorer states its scores. None of them holds all pairs.

In every form a candidate that scores exactly 0 is not listed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from kithlab.base.arrays import FloatArray, IntArray, Sparse
from kithlab.base.factors import FactorRows
from kithlab.errors import KithlabError
from kithlab.network.graph import inverse, scaled


@dataclass(frozen=True, eq=False)
class RowsOf:
    """Some rows of left · right, a product too large to hold. Either may be sparse."""

    left: Any
    right: Any

    def __call__(self, rows: IntArray) -> Any:
        return self.left[rows] @ self.right


@dataclass(frozen=True, eq=False)
class Product:
    """score[u, v] = row_scale[u] · Σ_w left[u, w] · weights[w] · right[w, v], with every entry positive.

    Products that have the same `left` and `right` objects are scored in one traversal.
    """

    left: Sparse | Callable[[IntArray], Sparse]
    """A matrix, or a function that gives some of its rows."""
    right: Sparse
    weights: FloatArray | None = None
    row_scale: FloatArray | None = None
    sizes: tuple[FloatArray, FloatArray] | None = None
    """Makes the sum x into the Jaccard index x / (sizes[0][u] + sizes[1][v] − x)."""
    symmetric: bool = False

    def mean_with_transpose(self) -> "Product":
        if self.symmetric:
            return self
        if callable(self.left) or self.sizes:
            raise KithlabError("on an undirected network this Product must be symmetric, or two plain matrices")
        left = scaled(sparse.csr_array(self.left), self.row_scale, self.weights)
        both = sparse.hstack([left, self.right.T.tocsr()], format="csr") / 2
        return Product(both, sparse.vstack([self.right, left.T.tocsr()], format="csr"), symmetric=True)


@dataclass(frozen=True, eq=False)
class Dense:
    """Scores of any sign, a block of rows at a time. Targets past a block's last column score 0."""

    rows: Callable[[IntArray], FloatArray]
    columns: Callable[[IntArray], FloatArray] | None = None
    """The same for the transpose; one list of undirected pairs needs it."""
    balance: FloatArray | None = None
    """In place of `columns`, for a reversible walk: balance[u] · score[u, v] = balance[v] · score[v, u]."""

    @classmethod
    def of_factors(cls, sources: FloatArray, targets: FloatArray) -> Self:
        """score[u, v] = sources[u] · targets[v]"""
        sources, targets = (np.require(each, np.float32, ["C", "W"]) for each in (sources, targets))
        if sources.ndim != 2 or sources.shape[1:] != targets.shape[1:]:
            raise KithlabError(f"factors of the shapes {sources.shape} and {targets.shape} have no product")
        return cls(FactorRows(sources, targets), FactorRows(targets, sources))

    def mean_with_transpose(self) -> "Dense":
        columns = self.columns
        if columns is self.rows:
            return self
        if (balance := self.balance) is not None:
            halves = inverse(balance) / 2
            return Dense(lambda rows: self.rows(rows) * (0.5 + np.outer(balance[rows], halves)))
        if columns is None:
            raise KithlabError("on an undirected network, Dense needs `columns` to average a pair's two scores")
        return Dense(lambda rows: (self.rows(rows) + columns(rows)) / 2)


@dataclass(frozen=True, eq=False)
class ByTarget:
    """score[u, v] = slopes[u] · values[v] + offsets[u], none negative: every source ranks targets alike."""

    values: FloatArray
    slopes: FloatArray
    offsets: FloatArray

    @classmethod
    def of(cls, values: FloatArray, slopes: FloatArray | None = None) -> Self:
        return cls(values, np.ones(len(values)) if slopes is None else slopes, np.zeros(len(values)))

    def at(self, source: IntArray, target: IntArray) -> FloatArray:
        return (self.slopes[source] * self.values[target] + self.offsets[source]).astype(np.float32)

    def mean_with_transpose(self) -> "ByTarget":
        if np.array_equal(self.slopes, self.values):
            return self
        if (self.slopes != 1).any():
            raise KithlabError("on an undirected network, ByTarget's slopes must be 1 or equal its values")
        return ByTarget(self.values, self.slopes / 2, self.values / 2)


Scores: TypeAlias = Product | Dense | ByTarget
