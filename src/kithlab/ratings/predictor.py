"""What a rating predictor is: a setting that fits a model, and a model that predicts pairs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.config.algorithm import Algorithm
from kithlab.errors import KithlabError
from kithlab.ratings.matrix import Ratings
from kithlab.ratings.scale import Scale


@dataclass(frozen=True)
class Prediction:
    values: FloatArray
    covered: BoolArray
    """Where the method needed no fallback."""

    @classmethod
    def on(cls, scale: Scale, values: FloatArray, covered: BoolArray | bool = True) -> Self:
        """Raw estimates, clipped to the scale."""
        values = np.asarray(values, np.float64)
        if np.isnan(values).any():
            raise KithlabError("a model predicted NaN; it must give a number for every pair, seen or not")
        return cls(np.clip(values, scale.low, scale.high), np.full(len(values), covered, np.bool_))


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
            # A user's own model may neither clip nor check.
            raw = setting.fit(train, threads).predict(users, items, threads)
            yield setting, Prediction.on(train.scale, raw.values, raw.covered)
