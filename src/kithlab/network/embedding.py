"""Scores of a history's summed vectors against each target's."""

from dataclasses import dataclass

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray, Sparse
from kithlab.base.compiled import one_blas_thread
from kithlab.base.factors import FactorRows
from kithlab.config.algorithm import Facts
from kithlab.network.scores import Dense


def singular(matrix: Sparse, count: int, seed: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The leading singular values, between their left and right vectors as columns (Halko et al., 2011)."""
    from sklearn.utils.extmath import randomized_svd

    with one_blas_thread():
        left, values, right = randomized_svd(
            matrix.astype(np.float32),
            min(count, *matrix.shape),
            n_iter=3,
            power_iteration_normalizer="LU",
            random_state=seed,
        )
    # A vector past the matrix's rank is arbitrary.
    kept = values > 1e-4 * values[0]
    return left[:, kept], values[kept], right[kept].T


def embedding_work(factors: int, entries: float, facts: Facts) -> float:
    """Of decomposing a matrix of so many entries, and of scoring every pair."""
    fitting = factors * (entries + (facts.sources + facts.targets) * factors / 8)
    return fitting + facts.sources * facts.targets * (1.5 + factors / 80)


def embedding_memory(factors: int, facts: Facts) -> float:
    return 24 * factors * (facts.sources + facts.targets)


@dataclass(frozen=True, eq=False)
class Embedded(FactorRows):
    asking: FloatArray
    """What a link to each of the first nodes adds to its source's vector."""

    @classmethod
    def scores(cls, history: Sparse, asking: FloatArray, targets: FloatArray) -> Dense:
        asking, targets = (np.require(each, np.float32, ["C", "W"]) for each in (asking, targets))
        sources = np.asarray(history[:, : len(asking)].astype(np.float32) @ asking)
        return Dense(cls(sources, targets, asking), FactorRows(targets, sources))

    def split(self, nodes: IntArray, values: FloatArray, targets: IntArray) -> FloatArray:
        own = self.asking.take(nodes, 0, mode="clip") * (values * (nodes < len(self.asking)))[:, None]
        return np.asarray(own @ self.right.take(targets, 0, mode="clip").T * (targets < len(self.right)))
