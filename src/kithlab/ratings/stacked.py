"""Learning from earlier ratings how to combine the other algorithms' predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from kithlab.base.arrays import FloatArray, HashArray, IntArray
from kithlab.base.compiled import one_blas_thread
from kithlab.base.hashing import pair_hash, salted
from kithlab.base.trees import Trees
from kithlab.config.algorithm import Lesson
from kithlab.ratings.baselines import Bias
from kithlab.ratings.matrix import SIDES, Ratings, Side, channel_vectors
from kithlab.ratings.predictor import Fusion, Pool
from kithlab.ratings.spectral import implicit_coordinates

# The weights are drawn towards equal shares, as if by this many more labels.
_PRIOR_LABELS = 3.0


_FEWEST_LABELS = 1000
_MOST_LABELS = 300_000
_COORDINATES = 6
_PAIRS_AT_ONCE = 1 << 16
# Small, randomised, damped trees: what a good blend leaves over is nearly all noise.
_BOOSTING = {
    "objective": "l2",
    "boost_from_average": False,
    "learning_rate": 0.14,
    "num_leaves": 12,
    "min_data_in_leaf": 40,
    "lambda_l2": 50,
    "extra_trees": True,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


def blend_weights(base: FloatArray, truth: FloatArray) -> FloatArray:
    """They are not negative and sum to 1, so that even a few labels cannot lead far astray."""
    from scipy.optimize import nnls

    errors, count = base - truth[:, None], base.shape[1]
    typical = np.sqrt(np.mean(errors**2)) if errors.any() else 1.0
    # For w on the simplex the blend's error is errors @ w. The least-squares solution with one more
    # equation, Σ w = 1, is the constrained one times a constant.
    size = np.sqrt(len(truth) + _PRIOR_LABELS)
    system = np.vstack([errors / typical, np.sqrt(_PRIOR_LABELS) * np.eye(count), np.full(count, size)])
    weights, _ = nnls(system, np.append(np.zeros(len(system) - 1), size), maxiter=100 * count)
    return np.asarray(weights / weights.sum())


def _blended(pool: Pool, weights: FloatArray) -> FloatArray:
    """Column by column, since BLAS rounds a row differently by where it stands."""
    return sum(map(np.multiply, weights, pool.predictions.T), np.zeros(len(pool.users)))


@dataclass(frozen=True)
class Stack:
    weights: FloatArray
    boosters: tuple[Trees, ...]
    """LightGBM models of the blend's error, in widths of the scale; none where they did not help."""
    coordinates: dict[Side, tuple[HashArray, FloatArray]]
    """By rising hash of the id. Kept from the learning data, since another decomposition has other axes."""

    def __call__(self, pool: Pool, threads: int = 1) -> FloatArray:
        values = _blended(pool, self.weights)
        for start in range(0, len(values) if self.boosters else 0, _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            features = _features(pool.take(part), self.coordinates, values[part])
            corrections = [booster(features, threads) for booster in self.boosters]
            values[part] += _width(pool.train) * sum(corrections) / len(corrections)
        return values


class Stacked(Fusion):
    """A blend of the other algorithms' predictions, corrected by boosted trees.

    Σ w(a) r̂(a) + g(features), with w ≥ 0 and Σ w = 1. LightGBM fits g to the blend's errors, from the
    predictions and the user's and the item's bias, count, spread, channel shares and implicit factors.
    It keeps only as many trees as help on labels that they were not fitted on, which may be none.
    """

    trees: int = Field(default=70, ge=0)
    """The most trees to grow; 0 leaves the linear blend."""

    def learn(self, lessons: Sequence[Lesson], threads: int = 1) -> Callable[[Pool, int], FloatArray]:
        if not lessons:
            return _mean
        # In the order of their hashes, the labels are shuffled, and the same however they came.
        orders = [np.argsort(_drawn(pool))[: _MOST_LABELS // len(lessons)] for pool, _, _ in lessons]
        pools = [lesson.pool.take(order) for lesson, order in zip(lessons, orders, strict=True)]
        truth = np.concatenate([lesson.labels[order] for lesson, order in zip(lessons, orders, strict=True)])
        with one_blas_thread():
            weights = blend_weights(np.concatenate([pool.predictions for pool in pools]), truth)
        if len(truth) < _FEWEST_LABELS or not self.trees:
            return Stack(weights, (), {})

        # The oldest training data holds no lesson's pairs.
        train, blended = pools[0].train, [_blended(pool, weights) for pool in pools]
        rising = {side: np.argsort(hashes) for side, hashes in train.hashes.items()}
        coordinates = {
            side: (train.hashes[side][order], implicit_coordinates(train)[side][order, :_COORDINATES])
            for side, order in rising.items()
        }
        features = np.vstack([_features(pool, coordinates, each) for pool, each in zip(pools, blended, strict=True)])
        errors = (truth - np.concatenate(blended)) / _width(train)
        return Stack(weights, self._boost(features, errors, train.seed, threads), coordinates)

    def _boost(self, features: FloatArray, errors: FloatArray, seed: int, threads: int) -> tuple[Trees, ...]:
        """A booster for each half of the labels, both stopped where they do best on the other half."""
        import lightgbm

        settings = _BOOSTING | {"seed": seed % 2**31, "num_threads": threads}
        halves = [np.arange(start, len(errors), 2) for start in (0, 1)]
        result: dict[str, Any] = lightgbm.cv(
            settings,
            lightgbm.Dataset(features, errors, params=settings),
            self.trees,
            folds=[halves, halves[::-1]],
            callbacks=[lightgbm.early_stopping(15, verbose=False)],
            return_cvbooster=True,
        )
        if min(result["valid l2-mean"]) >= np.mean(errors**2):
            return ()
        return tuple(map(Trees.of, result["cvbooster"].boosters))


def _width(train: Ratings) -> float:
    return train.scale.high - train.scale.low or 1.0


def _mean(pool: Pool, threads: int) -> FloatArray:
    return np.asarray(pool.predictions.mean(axis=1))


def _drawn(pool: Pool) -> IntArray:
    return salted(pair_hash(pool.train.hashes["user"][pool.users], pool.train.hashes["item"][pool.items]), "stack")


def _profiles(train: Ratings, side: Side) -> FloatArray:
    """Each user's or item's bias, count, spread and channel shares."""

    def compute() -> FloatArray:
        rows = train.rows[side]
        spreads = np.sqrt(rows.means((rows.values - train.means(side)[rows.owners]) ** 2))
        shares = channel_vectors(train, side) / np.maximum(rows.counts, 1)[:, None]
        columns = [Bias().fit(train).biases[side], rows.counts, spreads, shares]
        return np.column_stack(columns).astype(np.float32)

    return train.derived(("profiles", side), compute)


def _features(pool: Pool, coordinates: dict[Side, tuple[HashArray, FloatArray]], blended: FloatArray) -> FloatArray:
    columns = [blended[:, None], pool.predictions - blended[:, None]]
    for side, codes in zip(SIDES, (pool.users, pool.items), strict=True):
        (known, places), hashes = coordinates[side], pool.train.hashes[side][codes]
        rows = np.searchsorted(known, hashes) % len(known)
        columns += [_profiles(pool.train, side)[codes], places[rows] * (known[rows] == hashes)[:, None]]
    return np.hstack(columns, dtype=np.float32)
