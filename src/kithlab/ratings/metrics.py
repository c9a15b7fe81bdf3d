"""The rating metrics, each a ratio of two sums."""

import numpy as np

from kithlab.arrays import FloatArray
from kithlab.ratings.predictor import Prediction
from kithlab.ratios import ratio


def terms(
    truth: FloatArray, prediction: Prediction, like: float, recommend: float
) -> dict[str, tuple[FloatArray, FloatArray]]:
    """Each metric's numerator and denominator, rating by rating."""
    error = prediction.values - truth
    # A mean that is exactly on a threshold can be computed a hair to either side of it.
    hair = 1e-12 * max(abs(like), abs(recommend))
    liked = (truth > like + hair).astype(np.float64)
    recommended = (prediction.values >= recommend - hair).astype(np.float64)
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
