"""The RankLearn paper's three classifiers. scikit-learn fits them, and what it found is kept as arrays."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from pydantic import Field

from kithlab.base.arrays import BoolArray, FloatArray, IntArray, kept
from kithlab.base.compiled import one_blas_thread
from kithlab.config.algorithm import Facts, Grid
from kithlab.network.fusion.learners import Learner, Predict, Table
from kithlab.network.fusion.pool import PaperFusion, Pool


class Classifier(Learner, PaperFusion):
    def table(self, pool: Pool) -> Table:
        # Distances need a common scale, and the scores' long tails tamed.
        units = _units(pool if pool.origin is None else pool.origin)
        return lambda places: np.arcsinh(np.divide(pool.scores[:, places].T, units, order="C"))


@kept
def _units(pool: Pool) -> list[Any]:
    return [np.abs(scores).mean(dtype=float) if scores.any() else 1 for scores in pool.scores]


class KnnClassifier(Classifier):
    """The share of hits among the k earlier pairs with the most similar scores."""

    k: int = Field(default=50, ge=1)
    max_rows: int = Field(default=4000, ge=100)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        # Every pair of the pool is compared with every row.
        return {"max_rows": [1000], "k": [15]} if facts.links > 500_000 else {}

    def train(self, rows: FloatArray, hits: BoolArray, weights: FloatArray, seed: int) -> Predict:
        # Weighting the two classes would not change the order of the shares.
        return partial(_share_of_nearest, rows, hits, min(self.k, len(rows))) if hits.any() else _no_chance


def _no_chance(rows: FloatArray, threads: int) -> FloatArray:
    return np.zeros(len(rows))


def _share_of_nearest(known: FloatArray, hits: BoolArray, k: int, rows: FloatArray, threads: int) -> FloatArray:
    from sklearn.neighbors import NearestNeighbors
    from threadpoolctl import threadpool_limits

    # Which of two equally near rows is a neighbour would depend on the thread count.
    with one_blas_thread(), threadpool_limits(1, "openmp"):
        nearest = NearestNeighbors(algorithm="brute").fit(known).kneighbors(rows, k, return_distance=False)
    return np.asarray(hits[nearest].mean(axis=1))


@dataclass(frozen=True)
class _Tree:
    features: IntArray
    thresholds: FloatArray
    children: IntArray
    """Left and right; -1 at a leaf."""
    shares: FloatArray

    @classmethod
    def of(cls, classifier: Any) -> Self:
        tree = classifier.tree_
        children, shares = np.stack([tree.children_left, tree.children_right]), tree.value[:, 0] @ classifier.classes_
        return cls(np.maximum(tree.feature, 0), tree.threshold, children, shares)

    def __call__(self, rows: FloatArray, threads: int) -> FloatArray:
        node, places = np.zeros(len(rows), np.intp), np.arange(len(rows))
        while (inner := self.children[0, node] >= 0).any():
            right = rows[places, self.features[node]].astype(np.float32) > self.thresholds[node]
            node = np.where(inner, self.children[right.view(np.int8), node], node)
        return self.shares[node]


class DecisionTree(Classifier):
    """The share of hits in a pair's leaf of a decision tree over the scores."""

    max_depth: int = Field(default=6, ge=1)
    min_samples_leaf: int = Field(default=50, ge=1)

    def train(self, rows: FloatArray, hits: BoolArray, weights: FloatArray, seed: int) -> Predict:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(**self.model_dump(include={"max_depth", "min_samples_leaf"}), random_state=seed)
        return _Tree.of(tree.fit(rows, hits, sample_weight=weights)) if hits.any() else _no_chance


class AdaBoost(Classifier):
    """Boosted decision stumps over the scores."""

    estimators: int = Field(default=50, ge=1)
    max_rows: int = Field(default=10_000, ge=100)

    def train(self, rows: FloatArray, hits: BoolArray, weights: FloatArray, seed: int) -> Predict:
        from sklearn.ensemble import AdaBoostClassifier

        if hits.all() or not hits.any():
            return _no_chance
        # With rare hits a stump votes "miss" on both sides, so the classes start out equally heavy.
        # Hits weigh a hair less, as scikit-learn refuses a first stump that is right exactly half the time.
        balanced = np.where(hits, 0.999 / hits.sum(), 1 / (~hits).sum())
        model = AdaBoostClassifier(n_estimators=self.estimators, random_state=seed).fit(rows, hits, balanced)
        return partial(_vote, list(map(_Tree.of, model.estimators_)), model.estimator_weights_)


def _vote(stumps: list[_Tree], weights: FloatArray, rows: FloatArray, threads: int) -> FloatArray:
    columns, votes = np.ascontiguousarray(rows.T, np.float32), np.zeros(len(rows))
    for stump, say in zip(stumps, weights, strict=False):
        left, right = np.where(stump.shares[stump.children[:, 0]] > 0.5, say, -say)
        votes += np.where(columns[stump.features[0]] > stump.thresholds[0], right, left)
    return np.asarray(1 / (1 + np.exp(-2 * votes / weights.sum())))
