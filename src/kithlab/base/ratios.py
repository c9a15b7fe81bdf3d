"""Most metrics are a ratio of two sums, so that any group of users or ratings can be scored or left out."""

import numpy as np

from kithlab.base.arrays import FloatArray


def ratio(numerator: FloatArray, denominator: FloatArray, root: bool = False) -> FloatArray:
    """0 / 0 is 0."""
    value: FloatArray = numerator / np.where(denominator > 0, denominator, 1)
    return np.sqrt(np.maximum(value, 0)) if root else value
