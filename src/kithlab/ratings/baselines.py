"""Predictors that add up a level, a term for the user and a term for the item."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.compiled import kernel
from kithlab.config.algorithm import Facts, Grid
from kithlab.ratings.matrix import OTHER, SIDES, Ratings, Side
from kithlab.ratings.predictor import Model, Prediction, Predictor
from kithlab.ratings.rows import Rows

_MOST_ROUNDS = 1000


@dataclass(frozen=True)
class MeanModel(Model):
    train: Ratings
    side: Side | None
    """Whose mean comes first; None for the global mean."""

    def predict(self, users: IntArray, items: IntArray, threads: int = 1) -> Prediction:
        train, side = self.train, self.side
        codes = dict(zip(SIDES, train.checked(users, items), strict=True))
        if side is None:
            return Prediction.on(train.scale, np.full(len(users), train.mean))
        seen = train.rows[side].counts[codes[side]] > 0
        own, other = (train.means(whose)[codes[whose]] for whose in (side, OTHER[side]))
        return Prediction.on(train.scale, np.where(seen, own, other), seen)


class _Mean(Predictor):
    side: ClassVar[Side | None]

    def fit(self, train: Ratings, threads: int = 1) -> MeanModel:
        return MeanModel(train, self.side)

    def work(self, facts: Facts) -> float:
        return 20 * facts.links

    def memory(self, facts: Facts) -> float:
        return 16 * (facts.sources + facts.targets)


class GlobalMean(_Mean):
    """The mean of all training ratings."""

    side = None


class UserMean(_Mean):
    """The user's mean rating.

    For an unseen user, the item's mean, else the global mean.
    """

    side = "user"


class ItemMean(_Mean):
    """The item's mean rating.

    For an unseen item, the user's mean, else the global mean.
    """

    side = "item"


@dataclass(frozen=True)
class BiasModel(Model):
    train: Ratings
    biases: dict[Side, FloatArray]

    def predict(self, users: IntArray, items: IntArray, threads: int = 1) -> Prediction:
        users, items = self.train.checked(users, items)
        values = self.train.mean + self.biases["user"][users] + self.biases["item"][items]
        return Prediction.on(self.train.scale, values, self.train.knows(users, items))


class Bias(Predictor):
    """The global mean plus a bias for the user and one for the item.

    The biases minimise Σ (r − μ − b(u) − b(i))² + `regularization` (Σ b(u)² + Σ b(i)²).
    """

    regularization: float = Field(default=5.0, gt=0)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        return {"regularization": [5] if facts.large else [2, 5, 10]}

    def fit(self, train: Ratings, threads: int = 1) -> BiasModel:
        return BiasModel(train, train.derived(("biases", self.regularization), lambda: self._solve(train)))

    def _solve(self, train: Ratings) -> dict[Side, FloatArray]:
        biases: dict[Side, FloatArray] = {side: np.zeros(train.rows[side].size) for side in SIDES}
        users, items = train.seen("user"), train.seen("item")
        for _ in range(_MOST_ROUNDS):
            # Moving a constant from the items to the users changes only the penalty. Alternation is
            # slowest along that line, so jump to its lowest point.
            shift = (biases["item"][items].sum() - biases["user"][users].sum()) / (len(users) + len(items))
            biases["item"][items] -= shift
            change = max(
                _refit(train.rows[side], train.mean, biases[OTHER[side]], self.regularization, biases[side])
                for side in SIDES
            )
            if change <= 1e-9 * (train.scale.high - train.scale.low):
                break
        return biases

    def work(self, facts: Facts) -> float:
        return 100 * facts.links

    def memory(self, facts: Facts) -> float:
        return 32 * (facts.sources + facts.targets)


@kernel(allocates=False)
def _refit(rows: Rows, mean: float, others: FloatArray, penalty: float, biases: FloatArray) -> float:
    """Set one side's biases to their best, given the other's. Returns the largest change."""
    change = 0.0
    for row in range(len(biases)):
        start, stop = rows.starts[row], rows.starts[row + 1]
        total = 0.0
        for entry in range(start, stop):
            total += rows.values[entry] - mean - others[rows.columns[entry]]
        bias = total / (stop - start + penalty)
        change = max(change, abs(bias - biases[row]))
        biases[row] = bias
    return change
