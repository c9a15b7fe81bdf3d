"""Gradient-boosted trees over the other algorithms' scores."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.base.trees import MOST_LEAVES, Trees
from kithlab.config.algorithm import Facts, Lesson
from kithlab.network.fusion.features import stacking_table
from kithlab.network.fusion.learners import Learner, Predict, Table
from kithlab.network.fusion.pool import Fused, Pool
from kithlab.network.fusion.surroundings import affordable_steps
from kithlab.network.holdout import RECIPROCAL

_FEWEST_HITS, _MANY_HITS = 50, 20_000


class Stacked(Learner):
    """LightGBM over the rankers' scores and the two nodes' degrees, reciprocity, age and recent activity.

    The trees start from a simple blend of the scores and correct it, a tree for every three hits at
    most, so with few labels the result is that blend.
    """

    target: Literal["any", "reciprocal"] = "any"
    trees: int | None = Field(default=None, ge=0)
    """By default 150, and up to 500 with many hits."""
    learning_rate: float = Field(default=0.08, gt=0, le=1)
    leaves: int = Field(default=15, ge=2, le=MOST_LEAVES)
    max_rows: int = Field(default=400_000, ge=100)
    steps: int | None = Field(default=None, ge=0, le=32)
    """The longest walks between the two nodes that it sees. By default none, or for any pair as long as is quick."""

    @property
    def misses_per_hit(self) -> float:
        """The head of a list is decided among its misses, but one random pair is much like another."""
        return 20 if self.steps is None else 5

    def learn(self, lessons: Sequence[Lesson], threads: int) -> Fused:
        if self.steps is None and lessons and lessons[-1].pool.origin is not None:
            return self.but(steps=affordable_steps(lessons[-1].pool.graph)).learn(lessons, threads)
        return super().learn(lessons, threads)

    def obstacle(self, facts: Facts) -> str | None:
        one_way = facts.bipartite or not facts.directed
        return "only a directed network has reciprocal links" if self.target == "reciprocal" and one_way else None

    def table(self, pool: Pool) -> Table:
        return stacking_table(pool, self.steps)

    def hits(self, labels: IntArray) -> BoolArray:
        return labels >= (RECIPROCAL if self.target == "reciprocal" else 1)

    def train(self, rows: FloatArray, hits: BoolArray, weights: FloatArray, seed: int) -> Predict:
        def scale(counts: FloatArray) -> float:
            """What turns the blend into odds, so that models from different folds agree in their scale."""
            return float((counts[hits].sum() + 0.5) / ((counts * _blend(rows))[~hits].sum() + 0.5))

        # Sampling the misses only scales all odds alike, so the trees get the rows unweighted.
        in_sample, in_pool = scale(np.ones(len(rows))), scale(weights)
        trees = (
            min(_usual_trees(hits) if self.trees is None else self.trees, int(hits.sum()) // 3)
            if min(hits.sum(), (~hits).sum()) >= _FEWEST_HITS
            else 0
        )
        correction = self._boost(rows, hits, np.log(in_sample * _blend(rows)), trees, seed) if trees else None
        return partial(_chances, in_pool, correction)

    def _boost(self, rows: FloatArray, hits: BoolArray, start: FloatArray, trees: int, seed: int) -> Trees:
        import lightgbm

        options = {
            "objective": "binary",
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_sum_hessian_in_leaf": 5,
            "lambda_l2": 30,
            "feature_fraction": 0.4,
            # Random thresholds fit less of the noise in few hits, and less of the signal in many.
            "extra_trees": bool(hits.sum() < _MANY_HITS),
            "max_bin": 63,
            "bin_construct_sample_cnt": 10_000,
            "seed": seed,
            "deterministic": True,
            "force_row_wise": True,
            # More threads would add in another order, and grow other trees.
            "num_threads": 1,
            "verbose": -1,
        }
        return Trees.of(lightgbm.train(options, lightgbm.Dataset(rows, hits, init_score=start, params=options), trees))


def _usual_trees(hits: BoolArray) -> int:
    return int(np.clip(hits.sum() // 40, 150, 500))


def _blend(rows: FloatArray) -> FloatArray:
    return np.add(rows[:, 0], 0.01, dtype=np.float64)


def _chances(scale: float, correction: Trees | None, rows: FloatArray, threads: int) -> FloatArray:
    odds: FloatArray = scale * _blend(rows) * (np.exp(correction(rows, threads)) if correction else 1)
    return odds / (1 + odds)
