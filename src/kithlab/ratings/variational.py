"""Alternating least squares with a Gaussian belief about each row in place of a point (variational Bayes).

Ratings are standardised here, so the few constants hold on any scale.
"""

from typing import NamedTuple

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.compiled import in_threads, kernel
from kithlab.ratings.rows import Rows, spans

# The prior's covariance starts from these variances, and keeps them with the weight of a few rows.
_BIAS_VARIANCE, _FACTOR_VARIANCE, _PRIOR_ROWS = 0.15, 0.05, 5
# The leading features, a constant and the log count, are barely penalised.
_PLAIN_FEATURES = 2


class _Room(NamedTuple):
    """One thread's working arrays."""

    sums: FloatArray
    rated: FloatArray
    pull: FloatArray
    pivot_row: FloatArray
    system: FloatArray

    @classmethod
    def of(cls, width: int, cells: int) -> "_Room":
        return cls(np.empty(cells), np.empty(width + 1), np.empty(width), np.empty(width), np.empty((width, width)))


class Beliefs:
    """What is believed of one side's rows θ = (bias, factors), under the prior θ ~ N(Wᵀ features, covariance)."""

    def __init__(self, rows: Rows, features: FloatArray, means: FloatArray) -> None:
        self.rows, self.features, self.means = rows, features, means
        self._seen = np.flatnonzero(rows.counts)
        self._seen_features = features[self._seen]
        self._gram = self._seen_features.T @ self._seen_features

        # E[z zᵀ] for z = (1, bias, factors), each row's upper triangle in one line; `_cells` finds an entry.
        width = means.shape[1]
        first, second = np.triu_indices(width + 1)
        self._cells = np.empty((width + 1, width + 1), np.uint32)
        self._cells[first, second] = self._cells[second, first] = np.arange(len(first))
        z = np.column_stack([np.ones(rows.size), means]).astype(np.float32)
        self._moments = np.ascontiguousarray(z[:, first] * z[:, second])

        self._first_covariance = np.diag([_BIAS_VARIANCE] + [_FACTOR_VARIANCE] * (width - 1))
        self._covariance, self._weights = self._first_covariance, np.zeros((features.shape[1], width))
        self._penalty = 10.0

    def update(self, other: "Beliefs", noise: float, threads: int) -> float:
        """Refit each row given the other side and the noise's variance. Returns the expected squared error."""
        penalty = noise * np.linalg.inv(self._covariance)
        prior_pulls = self._seen_features @ (self._weights @ penalty)
        errors = np.zeros(len(self._seen))

        def work(span: tuple[int, int]) -> None:
            part, room = slice(*span), _Room.of(self.means.shape[1], self._moments.shape[1])
            prior, results = (penalty, prior_pulls[part]), (self.means, self._moments, errors[part])
            _update(self.rows, self._seen[part], other._moments, self._cells, noise, *prior, *results, room)

        in_threads(work, spans(self.rows.counts[self._seen] + 100, threads), threads)
        return float(errors.sum())

    def learn_prior(self) -> None:
        """Regress the rows on their features. The ridge penalty follows MacKay's evidence rule."""
        means = self.means[self._seen]
        count, width = means.shape
        penalties = np.full(len(self._gram), self._penalty)
        penalties[:_PLAIN_FEATURES] = 1
        inverse = np.linalg.inv(self._gram + np.diag(penalties))
        products = self._seen_features.T @ means
        self._weights = inverse @ products

        seconds = self._moments[self._seen].sum(axis=0, dtype=np.float64)[self._cells[1:, 1:]]
        scatter = seconds - self._weights.T @ products
        self._covariance = (scatter + _PRIOR_ROWS * self._first_covariance) / (count + _PRIOR_ROWS)

        penalised = self._weights[_PLAIN_FEATURES:]
        determined = len(penalised) - self._penalty * inverse.diagonal()[_PLAIN_FEATURES:].sum()
        size = np.trace(np.linalg.solve(self._covariance, penalised.T @ penalised)) / width
        self._penalty = (determined + 1e-3) / (size + 1e-4)

    def estimates(self) -> FloatArray:
        """Each row's mean. Those without a rating have the same features, and get the prior's."""
        counts = self.rows.counts
        return np.where(counts[:, None] > 0, self.means, self.features[counts.argmin()] @ self._weights)


@kernel(allocates=False)
def _invert(matrix: FloatArray, pivot_row: FloatArray) -> None:
    """Gauss-Jordan in place; a positive definite matrix needs no pivoting. LAPACK is slower at this size."""
    width = len(pivot_row)
    for a in range(width):
        scale = 1 / matrix[a, a]
        matrix[a, a] = 1.0
        for b in range(width):
            pivot_row[b] = matrix[a, b] * scale
        for c in range(width):
            factor = matrix[c, a]
            matrix[c, a] = 0.0
            for b in range(width):
                matrix[c, b] -= factor * pivot_row[b]
        for b in range(width):
            matrix[a, b] = pivot_row[b]


@kernel(allocates=False)
def _update(
    rows: Rows,
    chosen: IntArray,
    others: FloatArray,
    cells: IntArray,
    noise: float,
    penalty: FloatArray,
    prior_pulls: FloatArray,
    means: FloatArray,
    moments: FloatArray,
    errors: FloatArray,
    room: _Room,
) -> None:
    """Ridge regression of each row's ratings, less the other's bias, on the other's (1, factors).

    Regressor a is at place a + (a > 0) of the other's z, whose place 1 is the bias.
    """
    sums, rated, pull, pivot_row, system = room
    width = len(pull)
    for place in range(len(chosen)):
        row, error = chosen[place], 0.0
        for cell in range(len(sums)):
            sums[cell] = 0.0
        for a in range(width + 1):
            rated[a] = 0.0
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            theirs, value = others[rows.columns[entry]], rows.values[entry]
            for cell in range(len(sums)):
                sums[cell] += theirs[cell]
            for a in range(width + 1):
                rated[a] += value * theirs[a]
            error += value * value
        error += sums[cells[1, 1]] - 2 * rated[1]

        for a in range(width):
            pull[a] = rated[a + (a > 0)] - sums[cells[1, a + (a > 0)]] + prior_pulls[place, a]
            for b in range(width):
                system[a, b] = sums[cells[a + (a > 0), b + (b > 0)]] + penalty[a, b]
        _invert(system, pivot_row)

        for a in range(width):
            mean = 0.0
            for b in range(width):
                mean += system[a, b] * pull[b]
            means[row, a] = moments[row, a + 1] = mean
            error -= 2 * mean * (pull[a] - prior_pulls[place, a])
            for b in range(a + 1):
                second = noise * system[a, b] + mean * means[row, b]
                moments[row, cells[a + 1, b + 1]] = second
                error += (1 + (a != b)) * second * sums[cells[a + (a > 0), b + (b > 0)]]
        errors[place] = error
