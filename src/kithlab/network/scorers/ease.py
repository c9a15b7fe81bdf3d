"""EASE: a linear model from the links that a node has to those that it lacks."""

from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from kithlab.base.arrays import FloatArray, IntArray, Sparse
from kithlab.base.compiled import one_blas_thread
from kithlab.config.algorithm import Facts, Grid
from kithlab.errors import KithlabError
from kithlab.network.graph import Graph
from kithlab.network.scorers.base import Shares, WeightedScorer
from kithlab.network.scores import Dense, RowsOf

_BLOCK = 512


class Ease(WeightedScorer):
    """X B, where B minimises ‖X − X B‖² + regularization ‖B‖² with a zero diagonal (Steck, 2019).

    X is A + I, or A between users and items. B is dense, so it covers the `max_nodes` most linked nodes.
    """

    bipartite = True

    regularization: float = Field(default=200, gt=0)
    orientation: Literal["out", "und"] = "out"
    max_nodes: int = Field(default=6000, ge=2)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        if facts.large:
            return {}
        if facts.task == "links":
            return {"regularization": [50], "max_nodes": [4000]}
        sides: Grid = {"orientation": ["out", "und"]} if facts.directed and not facts.bipartite else {}
        return sides | {"regularization": [100, 500]}

    def _features(self, graph: Graph, linked: int) -> Sparse:
        links = (
            self.links(graph, self.orientation) + graph.identity if graph.items is None else self.links(graph, "out")
        )
        return links[:, : min(self.max_nodes, linked)].astype(np.float32)

    def fit(self, graph: Graph, threads: int) -> Dense:
        weights = self._solve(features := self._features(graph, graph.linked))
        features = self._features(graph.later, graph.linked) if graph.later else features
        return Dense(RowsOf(features, weights), partial(_columns, features, weights))

    def _solve(self, features: Sparse) -> FloatArray:
        """B = I − P / diag(P), with P = (XᵀX + regularization · I)⁻¹, all in one array."""
        from scipy.linalg import lapack

        size, transposed = features.shape[1], features.T.tocsr()
        table: FloatArray = np.empty((size, size), np.float32)
        for start in range(0, size, _BLOCK):
            table[start : start + _BLOCK] = (transposed[start : start + _BLOCK] @ features).toarray()
        table[np.diag_indices(size)] += self.regularization
        with one_blas_thread():
            factor, failed = lapack.spotrf(table.T, overwrite_a=True)
            if failed:
                raise KithlabError(f"ease: regularization {self.regularization} is too small for this data")
            table = lapack.spotri(factor, overwrite_c=True)[0].T
        for start in range(0, size, _BLOCK):
            stop = start + _BLOCK
            table[start:stop, stop:] = table[stop:, start:stop].T
            table[start:stop, start:stop] += np.tril(table[start:stop, start:stop], -1).T
        table /= -table.diagonal().copy()
        np.fill_diagonal(table, 0)
        return table

    def shares(self, scores: Any, graph: Graph) -> Shares:
        weights = scores.rows.right

        def split(nodes: IntArray, values: FloatArray, targets: IntArray) -> FloatArray:
            covered = np.outer(values * (nodes < len(weights)), targets < len(weights))
            return np.asarray(covered * weights[nodes[:, None] % len(weights), targets % len(weights)])

        return Shares(scores.rows.left, split)

    def cut_short(self, facts: Facts) -> bool:
        return self.max_nodes < facts.linked_targets and not self.stated("max_nodes", facts)

    def work(self, facts: Facts) -> float:
        size = min(self.max_nodes, facts.linked_targets)
        return size**3 / 50 + size * (facts.links / 4 + 4 * facts.sources) + 3 * facts.source_paths

    def memory(self, facts: Facts) -> float:
        return 4.5 * min(self.max_nodes, facts.linked_targets) ** 2


def _columns(features: Sparse, weights: FloatArray, targets: IntArray) -> FloatArray:
    size = len(weights)
    block = np.zeros((len(targets), size), np.float32)
    block[targets < size] = (features[:size] @ weights[:, targets[targets < size]]).T
    return block
