"""Biased matrix factorisation that learns its own regularisation."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.compiled import kernel, one_blas_thread
from kithlab.config.algorithm import Facts, Grid
from kithlab.ratings.baselines import Bias
from kithlab.ratings.matrix import OTHER, SIDES, Ratings, Side
from kithlab.ratings.predictor import Model, Prediction, Predictor
from kithlab.ratings.spectral import COORDINATES, implicit_coordinates, truncated_svd
from kithlab.ratings.variational import Beliefs

# On ratings that fit exactly, the noise must not vanish and leave the systems singular.
_LEAST_NOISE = 1e-3


@dataclass(frozen=True)
class FactorModel(Model):
    train: Ratings
    spread: float
    vectors: dict[Side, FloatArray]
    """Each row's bias and factors, for ratings less their mean and over their `spread`."""

    def predict(self, users: IntArray, items: IntArray, threads: int = 1) -> Prediction:
        users, items = self.train.checked(users, items)
        scores = np.empty(len(users))
        _score(self.vectors["user"], self.vectors["item"], users, items, scores)
        values = self.train.mean + self.spread * scores
        return Prediction.on(self.train.scale, values, self.train.knows(users, items))


class BiasedMf(Predictor):
    """The global mean, two biases and the product of the user's and the item's factors.

    r(u, i) ~ N(μ + b(u) + b(i) + p(u) · q(i), σ²), with (b, p) ~ N(Wᵀ f, Σ) on each side, fitted by variational
    Bayes. σ, W and Σ are learned, so there is no penalty to tune. The features f are the log of the number
    of ratings and, if `implicit`, coordinates in the table of who rated what.
    """

    factors: int = Field(default=15, ge=1, le=200)
    iterations: int = Field(default=20, ge=1)
    implicit: bool = True

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        return {"factors": [23], "iterations": [15]} if facts.large else {"factors": [15]}

    def fit(self, train: Ratings, threads: int = 1) -> FactorModel:
        spread = float(train.rows["user"].values.std()) or 1.0
        with one_blas_thread():
            starts, noise = self._start(train, spread)
            beliefs = {
                side: Beliefs(
                    rows._replace(values=(rows.values - train.mean) / spread),
                    self._features(train, side),
                    starts[side],
                )
                for side, rows in train.rows.items()
            }
            for _ in range(self.iterations):
                for side in SIDES:
                    error = beliefs[side].update(beliefs[OTHER[side]], max(noise, _LEAST_NOISE), threads)
                    beliefs[side].learn_prior()
                noise = error / len(train.values)
            return FactorModel(train, spread, {side: beliefs[side].estimates() for side in SIDES})

    def _start(self, train: Ratings, spread: float) -> tuple[dict[Side, FloatArray], float]:
        """The bias model, the leading directions of its residuals, and a guess at the noise."""
        rows, biases = train.rows["user"], Bias().fit(train).biases
        users, items = rows.owners, rows.columns
        residuals = (rows.values - train.mean - biases["user"][users] - biases["item"][items]) / spread
        damping = (rows.counts[users] * train.rows["item"].counts[items]) ** -0.25
        directions, _ = truncated_svd(train, residuals * damping, self.factors)
        starts = {
            side: np.column_stack([biases[side] / spread, 0.3 * len(train.seen(side)) ** 0.5 * directions[side]])
            for side in SIDES
        }
        # Too low a guess is soon put right. Too high a one shrinks factors to 0, where they stay.
        return starts, 0.6 * float(np.mean(residuals**2))

    def _features(self, train: Ratings, side: Side) -> FloatArray:
        counts, seen = train.rows[side].counts, train.seen(side)
        # A row without ratings is taken for the emptiest seen, which is as far as the data go.
        groups = [np.log1p(np.maximum(counts, counts[seen].min()))[:, None]]
        if self.implicit:
            groups.append(implicit_coordinates(train)[side])
        for place, group in enumerate(groups):
            centred = group - group[seen].mean(axis=0)
            groups[place] = centred / max(float(np.sqrt(np.mean(centred[seen] ** 2))), 1e-6)
        if self.implicit:
            groups[-1][counts == 0] = 0
        return np.column_stack([np.ones(len(counts)), *groups])

    def work(self, facts: Facts) -> float:
        width = self.factors + 2
        per_row = 1000 + 5 * width**2 + 0.5 * width**3
        per_iteration = facts.links * (20 + 0.25 * width**2) + (facts.sources + facts.targets) * per_row
        return self.iterations * per_iteration + 600 * facts.links

    def memory(self, facts: Facts) -> float:
        per_row = 6 * (self.factors + 3) ** 2 + 48 * (COORDINATES + self.factors)
        return 60 * facts.links + (facts.sources + facts.targets) * per_row


@kernel(allocates=False)
def _score(of_user: FloatArray, of_item: FloatArray, users: IntArray, items: IntArray, scores: FloatArray) -> None:
    for pair in range(len(scores)):
        user, item = users[pair], items[pair]
        score = of_user[user, 0] + of_item[item, 0]
        for factor in range(1, of_user.shape[1]):
            score += of_user[user, factor] * of_item[item, factor]
        scores[pair] = score
