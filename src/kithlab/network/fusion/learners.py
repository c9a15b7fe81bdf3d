"""Fusion by a classifier over a table with one row per pair, and the RankLearn paper's three."""

from collections.abc import Callable
from itertools import combinations
from typing import Any, ClassVar, TypeAlias

import numpy as np
from pydantic import Field

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.base.compiled import in_threads
from kithlab.base.hashing import salted, uniform
from kithlab.base.threads import one_blas_thread
from kithlab.config.algorithm import Facts, Grid
from kithlab.network.fusion.base import Fused, Fusion
from kithlab.network.fusion.pool import Pool

Table: TypeAlias = Callable[[IntArray], FloatArray]
"""The features of some places in a pool."""
Predict: TypeAlias = Callable[[FloatArray], FloatArray]

_GROUPS_OF_SOURCES, _GROUPS_OF_ENDS = 3, 5
_BLOCK = 100_000


class Learner(Fusion):
    trains_side_by_side: ClassVar[bool] = False

    max_rows: int = Field(default=20_000, ge=100)
    """A larger pool is sampled, hits first, and the rows are weighted to stand for all of it."""

    def table(self, pool: Pool) -> Table:
        raise NotImplementedError

    def train(self, rows: FloatArray, hits: BoolArray, weights: FloatArray, seed: int, threads: int) -> Predict:
        raise NotImplementedError

    def hits(self, labels: IntArray) -> BoolArray:
        return labels > 0

    def learn(self, pool: Pool, labels: IntArray, threads: int) -> Fused:
        predict = self._fit(pool, self.table(pool), np.arange(len(pool), dtype=np.int32), labels, threads)
        return lambda later: _in_blocks(predict, self.table(later), np.arange(len(later), dtype=np.int32))

    def cross_validated(self, pool: Pool, labels: IntArray, threads: int) -> FloatArray:
        """One node's links in one period are far from independent, so a model never sees the nodes it is judged on.

        For lists per user those are the sources. In an overall list they are both ends, which takes a model
        for each two groups of nodes.
        """
        count = _GROUPS_OF_ENDS if pool.overall else _GROUPS_OF_SOURCES
        groups = (uniform(salted(pool.graph.hashes, "folds")) * count).astype(np.int8)
        first = groups[pool.source]
        second = groups[pool.target] if pool.overall else first
        if pool.overall:
            # A pair within one group is judged with that group and the next.
            partner = np.where(first == second, (first + 1) % count, second)
            folds = list(combinations(range(count), 2))
        else:
            partner, folds = first, [(group, group) for group in range(count)]
        table, scores = self.table(pool), np.zeros(len(pool), np.float32)

        def score_fold(fold: tuple[int, int]) -> None:
            held = np.isin(np.arange(count), fold)
            judged = np.flatnonzero(held[first] & held[partner])
            predict = self._fit(pool, table, np.flatnonzero(~held[first] & ~held[second]), labels, 1)
            scores[judged] = _in_blocks(predict, table, judged)

        in_threads(score_fold, folds, threads if self.trains_side_by_side else 1)
        return scores

    def _fit(self, pool: Pool, table: Table, places: IntArray, labels: IntArray, threads: int) -> Predict:
        hits = self.hits(labels[places])
        found = int(hits.sum())
        kept_hits = min(found, self.max_rows // 2)
        share_of_misses = min((self.max_rows - kept_hits) / max(len(places) - found, 1), 1)
        chances, kept = np.array([share_of_misses, kept_hits / max(found, 1)]), np.empty(len(places), bool)
        for start in range(0, len(places), _BLOCK):
            block = slice(start, start + _BLOCK)
            kept[block] = uniform(salted(pool.hashes(places[block]), "sample")) < chances[hits[block].astype(np.int8)]
        weights = 1 / chances[hits[kept].astype(np.int8)]
        return self.train(table(places[kept]), hits[kept], weights, pool.graph.seed, threads)


def _in_blocks(predict: Predict, table: Table, places: IntArray) -> FloatArray:
    scores = np.empty(len(places), np.float32)
    for start in range(0, len(places), _BLOCK):
        scores[start : start + _BLOCK] = predict(table(places[start : start + _BLOCK]))
    # A pair that is given no chance still belongs at the end of the list.
    return np.maximum(scores, 1e-30, out=scores)


class Classifier(Learner):
    """One of scikit-learn's, on every ranker's score."""

    def estimator(self, rows: int, seed: int) -> Any:
        raise NotImplementedError

    def table(self, pool: Pool) -> Table:
        # Distances need a common scale, and the scores' long tails tamed.
        units = [np.abs(scores).mean(dtype=float) if scores.any() else 1 for scores in pool.scores]
        return lambda places: np.arcsinh(np.column_stack([scores[places] for scores in pool.scores]) / units)

    def fit_options(self, weights: FloatArray) -> dict[str, Any]:
        return {"sample_weight": weights}

    def train(self, rows: FloatArray, hits: BoolArray, weights: FloatArray, seed: int, threads: int) -> Predict:
        from threadpoolctl import threadpool_limits

        if hits.all() or not hits.any():
            return lambda later: np.full(len(later), float(hits.any()))
        model = self.estimator(len(rows), seed).fit(rows, hits, **self.fit_options(weights))

        def predict(later: FloatArray) -> FloatArray:
            # Which of two equally near rows is a neighbour would depend on the thread count.
            with one_blas_thread(), threadpool_limits(1, "openmp"):
                chances: FloatArray = model.predict_proba(later)[:, 1]
            return chances

        return predict


class KnnClassifier(Classifier):
    """The share of hits among the k validation pairs with the most similar scores."""

    k: int = Field(default=50, ge=1)
    max_rows: int = Field(default=4000, ge=100)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        # Every pair of the pool is compared with every row.
        return {"max_rows": [1000], "k": [15]} if facts.links > 500_000 else {}

    def estimator(self, rows: int, seed: int) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(min(self.k, rows), algorithm="brute")

    def fit_options(self, weights: FloatArray) -> dict[str, Any]:
        # Weighting the two classes would not change the order of the shares.
        return {}


class DecisionTree(Classifier):
    """The share of hits in a pair's leaf of a decision tree over the scores."""

    max_depth: int = Field(default=6, ge=1)
    min_samples_leaf: int = Field(default=50, ge=1)

    def estimator(self, rows: int, seed: int) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(
            max_depth=self.max_depth, min_samples_leaf=self.min_samples_leaf, random_state=seed
        )


class AdaBoost(Classifier):
    """Boosted decision stumps over the scores."""

    estimators: int = Field(default=50, ge=1)
    max_rows: int = Field(default=10_000, ge=100)

    def estimator(self, rows: int, seed: int) -> Any:
        from sklearn.ensemble import AdaBoostClassifier

        return AdaBoostClassifier(n_estimators=self.estimators, random_state=seed)

    def train(self, rows: FloatArray, hits: BoolArray, weights: FloatArray, seed: int, threads: int) -> Predict:
        # With rare hits a stump votes "miss" on both sides, so the classes start out equally heavy.
        # Hits weigh a hair less, as scikit-learn refuses a first stump that is right exactly half the time.
        balanced = np.where(hits, 0.999 / max(hits.sum(), 1), 1 / max((~hits).sum(), 1))
        return super().train(rows, hits, balanced, seed, threads)
