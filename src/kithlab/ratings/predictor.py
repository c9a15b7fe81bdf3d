"""What a rating predictor is: a setting that fits a model, and a model that predicts pairs. Likewise a combiner."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.config.algorithm import Algorithm, Combiner
from kithlab.data.scale import Scale
from kithlab.errors import KithlabError
from kithlab.ratings.matrix import Ratings


@dataclass(frozen=True)
class Prediction:
    values: FloatArray
    covered: BoolArray
    """Where the method needed no fallback."""
    unclipped: FloatArray | None = None

    @property
    def raw(self) -> FloatArray:
        """What to rank by: clipping would tie all that is past the end of the scale."""
        return self.values if self.unclipped is None else self.unclipped

    @classmethod
    def on(cls, scale: Scale, values: FloatArray, covered: BoolArray | bool = True) -> Self:
        """Raw estimates, clipped to the scale."""
        values = np.asarray(values, np.float64)
        if np.isnan(values).any():
            raise KithlabError("a model predicted NaN; it must give a number for every pair, seen or not")
        return cls(np.clip(values, scale.low, scale.high), np.full(len(values), covered, np.bool_), values)


class Model(ABC):
    @abstractmethod
    def predict(self, users: IntArray, items: IntArray, threads: int = 1) -> Prediction:
        """A rating for each pair, whichever other pairs are asked."""


class Predictor(Algorithm):
    """A way to predict ratings. A subclass needs only `fit`."""

    @abstractmethod
    def fit(self, train: Ratings, threads: int = 1) -> Model: ...

    @classmethod
    def sweep(
        cls, settings: Sequence[Self], train: Ratings, users: IntArray, items: IntArray, threads: int = 1
    ) -> Iterator[tuple[Self, Prediction]]:
        """Every setting with its predictions, in whatever order shares the most work."""
        for setting in settings:
            yield setting, predicted(setting.fit(train, threads), train, users, items, threads)


def predicted(model: Model, train: Ratings, users: IntArray, items: IntArray, threads: int) -> Prediction:
    """A user's own model may neither clip nor check."""
    prediction = model.predict(users, items, threads)
    return Prediction.on(train.scale, prediction.raw, prediction.covered)


@dataclass(frozen=True, eq=False)
class Pool:
    """Some pairs, with a column for each member's predictions. The members were fitted on `train`."""

    train: Ratings
    users: IntArray
    items: IntArray
    predictions: FloatArray

    def take(self, rows: IntArray | BoolArray | slice) -> Self:
        return replace(self, users=self.users[rows], items=self.items[rows], predictions=self.predictions[rows])

    def only(self, members: Sequence[int]) -> Self:
        return replace(self, predictions=self.predictions.take(members, axis=1))


class Fusion(Combiner):
    """Combines a ratings study's predictors. A subclass needs only `learn`."""

    members_field = "predictors"

    predictors: tuple[str, ...] | None = Field(default=None, min_length=1)
    """Labels of the algorithms to combine; left out, all of them."""
