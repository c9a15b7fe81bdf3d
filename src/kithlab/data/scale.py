"""The rating scale: its ends, its levels, and what counts as liked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.errors import KithlabError

# Enough for -10 to 10, or 0 to 10 in halves. A scale with more distinct ratings is continuous.
MOST_LEVELS = 21
CONTINUOUS_CHANNELS = 10


def above(values: FloatArray, threshold: float) -> BoolArray:
    """A mean that is exactly on a threshold can be computed a hair to either side of it."""
    return values > threshold + 1e-12 * float(np.abs(values).max(initial=abs(threshold)))


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    levels: tuple[float, ...]
    """The rating that each channel stands for, rising: on a continuous scale, the channel's middle."""
    continuous: bool = False

    def __post_init__(self) -> None:
        # JSON hands back a list.
        object.__setattr__(self, "levels", tuple(map(float, self.levels)))

    @classmethod
    def of(cls, values: FloatArray, bounds: Sequence[float] | None = None, levels: int | None = None) -> Self:
        """The scale of these ratings. `levels` asks for so many channels of equal width."""
        seen = np.unique(np.asarray(values, np.float64))
        if not (len(seen) and np.isfinite(seen).all()):
            raise KithlabError("every rating must be a finite number" if len(seen) else "there are no ratings")
        low, high = map(float, bounds or seen[[0, -1]])
        if len(outside := seen[~((low <= seen) & (seen <= high))]):
            raise KithlabError(f"the rating {outside[0]:g} is outside the scale {low:g} to {high:g}")
        if not levels and len(seen) <= MOST_LEVELS:
            return cls(low, high, tuple(seen))
        count = levels or CONTINUOUS_CHANNELS
        return cls(low, high, tuple(low + (high - low) * (np.arange(count) + 0.5) / count), continuous=True)

    @property
    def like_threshold(self) -> float:
        """A rating above this is liked: 3 on a scale up to 5."""
        return self._way_up(0.6)

    @property
    def recommend_threshold(self) -> float:
        """A prediction of at least this is a recommendation: 3.5 on a scale up to 5."""
        return self._way_up(0.7)

    def _way_up(self, share: float) -> float:
        start = min(self.low, 0)
        # 0.6 × 3 is 1.7999999999999998, and a rating of 1.8 must not be above it.
        return float(f"{start + share * (self.high - start):.12g}")

    def channel(self, values: FloatArray) -> IntArray:
        """The place of each rating's nearest level; midway between two, the upper one."""
        levels = np.array(self.levels)
        borders = (levels[:-1] + levels[1:]) / 2 - 1e-12 * (self.high - self.low)
        return np.searchsorted(borders, values, side="right")
