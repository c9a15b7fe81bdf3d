"""A linear blend of several predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kithlab.base.arrays import FloatArray

# The weights are drawn towards equal shares, as if by this many more labels.
_PRIOR_LABELS = 3.0


@dataclass(frozen=True)
class Blend:
    """Weights that are not negative and sum to 1, so that even a few labels cannot lead far astray."""

    weights: FloatArray

    @classmethod
    def fit(cls, base: FloatArray, truth: FloatArray) -> Self:
        from scipy.optimize import nnls

        errors, count = base - truth[:, None], base.shape[1]
        typical = np.sqrt(np.mean(errors**2)) if errors.any() else 1.0
        # For w on the simplex the blend's error is errors @ w. The least-squares solution with one more
        # equation, Σ w = 1, is the constrained one times a constant.
        size = np.sqrt(len(truth) + _PRIOR_LABELS)
        system = np.vstack([errors / typical, np.sqrt(_PRIOR_LABELS) * np.eye(count), np.full(count, size)])
        weights, _ = nnls(system, np.append(np.zeros(len(system) - 1), size), maxiter=100 * count)
        return cls(weights / weights.sum())

    def __call__(self, base: FloatArray) -> FloatArray:
        # Column by column, since BLAS rounds a row differently by where it stands.
        blended = np.zeros(len(base))
        for weight, column in zip(self.weights, base.T, strict=True):
            blended += weight * column
        return blended
