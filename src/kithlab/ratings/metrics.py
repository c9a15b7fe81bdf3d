"""The rating metrics, each a ratio of two sums."""

import numpy as np

from kithlab.base.arrays import BoolArray, FloatArray
from kithlab.base.ratios import ratio
from kithlab.ratings.predictor import Prediction


def above(values: FloatArray, threshold: float) -> BoolArray:
    """A mean that is exactly on a threshold can be computed a hair to either side of it."""
    return values > threshold + 1e-12 * float(np.abs(values).max(initial=abs(threshold)))


def terms(
    truth: FloatArray, prediction: Prediction, like: float, recommend: float
) -> dict[str, tuple[FloatArray, FloatArray]]:
    """Each metric's numerator and denominator, rating by rating."""
    error = prediction.values - truth
    liked = above(truth, like).astype(np.float64)
    recommended = 1.0 - above(-prediction.values, -recommend)
    hits, ones = liked * recommended, np.ones(len(truth))
    return {
        "mae": (np.abs(error), ones),
        "rmse": (error**2, ones),
        "accuracy": ((liked == recommended).astype(np.float64), ones),
        "precision": (hits, recommended),
        "recall": (hits, liked),
        "f1": (2 * hits, liked + recommended),
        "coverage": (prediction.covered.astype(np.float64), ones),
    }


def measure(truth: FloatArray, prediction: Prediction, like: float, recommend: float) -> dict[str, float]:
    """Every metric over all the ratings."""
    return {
        metric: float(ratio(numerators.sum(), denominators.sum(), root=metric == "rmse"))
        for metric, (numerators, denominators) in terms(truth, prediction, like, recommend).items()
    }
