"""Learning from validation labels how to combine the other algorithms' predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.hashing import pair_hash, salted
from kithlab.base.threads import one_blas_thread
from kithlab.base.trees import Trees
from kithlab.config.algorithm import Combiner, Facts
from kithlab.ratings.baselines import Bias, both_seen
from kithlab.ratings.blend import Blend
from kithlab.ratings.channels import channel_vectors
from kithlab.ratings.matrix import SIDES, Ratings, Side
from kithlab.ratings.predictor import Prediction
from kithlab.ratings.spectral import implicit_coordinates

_FEWEST_LABELS = 1000
_MOST_LABELS = 300_000
_FOLDS = 3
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


@dataclass(frozen=True)
class Stack:
    blend: Blend
    boosters: tuple[Trees, ...]
    """LightGBM models of the blend's error, in widths of the scale; none where they did not help."""
    coordinates: dict[Side, FloatArray]
    """Kept from the learning data, since another decomposition would point its axes elsewhere."""

    def predict(
        self, train: Ratings, users: IntArray, items: IntArray, base: FloatArray, threads: int = 1
    ) -> Prediction:
        """`base` holds the same algorithms' predictions as in learning, now fitted on `train`."""
        users, items, base = _checked(train, users, items, base)
        if base.shape[1] != len(self.blend.weights):
            raise ValueError("the stack was learned from another number of algorithms")
        values = self.blend(base)
        for start in range(0, len(values) if self.boosters else 0, _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            features = _features(train, self.coordinates, users[part], items[part], base[part], values[part])
            corrections = [booster(features, threads) for booster in self.boosters]
            values[part] += _width(train) * sum(corrections) / len(corrections)
        return Prediction.on(train.scale, values, both_seen(train, users, items))


class Stacked(Combiner):
    """A blend of the other algorithms' predictions, corrected by boosted trees.

    Σ w(a) r̂(a) + g(features), with w ≥ 0 and Σ w = 1. LightGBM fits g to the blend's errors, from the
    predictions and the user's and the item's bias, count, spread, channel shares and implicit factors.
    It keeps only as many trees as help on labels that they were not fitted on, which may be none.
    """

    members_field = "predictors"

    predictors: tuple[str, ...] | None = Field(default=None, min_length=1)
    """Labels of the algorithms to combine; left out, all of them."""
    trees: int = Field(default=70, ge=0)
    """The most trees to grow; 0 leaves the linear blend."""

    def learn(
        self,
        train: Ratings,
        users: IntArray,
        items: IntArray,
        base: FloatArray,
        truth: FloatArray,
        threads: int = 1,
    ) -> Stack:
        """`base` has a row for each labelled pair and a column for each algorithm, fitted on `train`."""
        users, items, base = _checked(train, users, items, base)
        truth = np.asarray(truth, np.float64)
        if truth.shape != users.shape or not np.isfinite(truth).all():
            raise ValueError("there must be one finite label for each pair")
        # In the order of their hashes, the labels are shuffled, and the same however they came.
        order = np.argsort(_drawn(train, users, items, "stack"))[:_MOST_LABELS]
        users, items, base, truth = users[order], items[order], base[order], truth[order]
        with one_blas_thread():
            blend = Blend.fit(base, truth)
        if len(truth) < _FEWEST_LABELS or not self.trees:
            return Stack(blend, (), {})

        coordinates = {side: each[:, :_COORDINATES] for side, each in implicit_coordinates(train).items()}
        blended = blend(base)
        features = _features(train, coordinates, users, items, base, blended)
        boosters = self._boost(features, (truth - blended) / _width(train), train.seed, threads)
        return Stack(blend, boosters, coordinates)

    def cross_validated(
        self,
        train: Ratings,
        users: IntArray,
        items: IntArray,
        base: FloatArray,
        truth: FloatArray,
        threads: int = 1,
    ) -> Prediction:
        """Each labelled pair as predicted by a stack that never saw its label."""
        users, items, base = _checked(train, users, items, base)
        truth = np.asarray(truth, np.float64)
        folds = _drawn(train, users, items, "stack folds") % np.uint64(_FOLDS)
        values = np.empty(len(users))
        for fold in range(_FOLDS):
            held, rest = folds == fold, folds != fold
            stack = self.learn(train, users[rest], items[rest], base[rest], truth[rest], threads)
            values[held] = stack.predict(train, users[held], items[held], base[held], threads).values
        return Prediction.on(train.scale, values, both_seen(train, users, items))

    def _boost(self, features: FloatArray, errors: FloatArray, seed: int, threads: int) -> tuple[Trees, ...]:
        """A booster for each half of the labels, both stopped where they do best on the other half."""
        import lightgbm

        settings = _BOOSTING | {"seed": seed % 2**31, "num_threads": threads}
        halves = np.array_split(np.arange(len(errors)), 2)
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
        return tuple(map(Trees, result["cvbooster"].boosters))

    def work(self, facts: Facts) -> float:
        return (700 + 20 * self.trees) * facts.links + 500 * self.trees * min(facts.links / 10, _MOST_LABELS)

    def memory(self, facts: Facts) -> float:
        return 60 * facts.links + 2000 * (facts.sources + facts.targets + min(facts.links / 10, _MOST_LABELS))


def _checked(
    train: Ratings, users: IntArray, items: IntArray, base: FloatArray
) -> tuple[IntArray, IntArray, FloatArray]:
    base = np.asarray(base, np.float64)
    if base.ndim != 2 or len(base) != len(users) or not base.shape[1] or not np.isfinite(base).all():
        raise ValueError("there must be a row of finite predictions for each pair")
    return *train.checked(users, items), base


def _width(train: Ratings) -> float:
    return train.scale.high - train.scale.low or 1.0


def _drawn(train: Ratings, users: IntArray, items: IntArray, purpose: str) -> IntArray:
    return salted(pair_hash(train.hashes["user"][users], train.hashes["item"][items]), purpose)


def _profiles(train: Ratings, side: Side) -> FloatArray:
    """Each user's or item's bias, count, spread and channel shares."""

    def compute() -> FloatArray:
        rows = train.rows[side]
        spreads = np.sqrt(rows.means((rows.values - train.means(side)[rows.owners]) ** 2))
        shares = channel_vectors(train, side) / np.maximum(rows.counts, 1)[:, None]
        columns = [Bias().fit(train).biases[side], rows.counts, spreads, shares]
        return np.column_stack(columns).astype(np.float32)

    return train.derived(("profiles", side), compute)


def _features(
    train: Ratings,
    coordinates: dict[Side, FloatArray],
    users: IntArray,
    items: IntArray,
    base: FloatArray,
    blended: FloatArray,
) -> FloatArray:
    columns = [blended[:, None], base - blended[:, None]]
    for side, codes in zip(SIDES, (users, items), strict=True):
        columns += [_profiles(train, side)[codes], coordinates[side][codes]]
    return np.hstack(columns, dtype=np.float32)
