"""Item and user nearest neighbours, from one piece of code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.compiled import kernel
from kithlab.config.algorithm import Facts, Grid
from kithlab.ratings import similarity as similarities
from kithlab.ratings.barcodes import barcodes
from kithlab.ratings.baselines import Bias, MeanModel
from kithlab.ratings.matrix import OTHER, Ratings, Side
from kithlab.ratings.measures import MEASURES
from kithlab.ratings.neighbors import Similarity, neighbor_means
from kithlab.ratings.overlap import barcode_similarity
from kithlab.ratings.predictor import Model, Prediction, Predictor
from kithlab.ratings.rows import Rows
from kithlab.ratings.similarity import Input

SimilarityName: TypeAlias = Literal[*MEASURES, "jaccard", "barcode", "random", "constant"]  # type: ignore[valid-type]
Centering = Literal["centered", "weighted", "baseline"]

_CENTERED: dict[str, Centering] = {"centered_cosine": "centered", "pearson_baseline": "baseline"}
_WITH_JACCARD = ("ntj", "triangle_jaccard", "jaccard")
_WITHOUT_VECTORS = ("jaccard", "barcode", "random", "constant")


class Knn(Predictor):
    """What the two directions share."""

    side: ClassVar[Side]

    similarity: SimilarityName = "cosine"
    input: Input = "ratings"
    predictor: Centering = "centered"
    k: int = Field(default=20, ge=1)
    shrinkage: float | None = Field(default=None, ge=0)
    """Left out: 100 for `pearson_baseline`, else 0."""
    max_dimension: int = Field(default=1, ge=0, le=2)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.similarity == "barcode" and self.side == "item":
            raise ValueError("barcodes describe users: use user_knn with similarity 'barcode'")
        if self.similarity in _CENTERED and self.input == "channels":
            raise ValueError(f"{self.similarity} centres ratings, not counts: use input 'ratings' or 'corated'")
        if self.similarity != "barcode" and self.max_dimension != 1:
            raise ValueError(f"max_dimension belongs to similarity 'barcode', not {self.similarity!r}")
        return self

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        if facts.large:
            return {"similarity": ["pearson_baseline"], "predictor": ["baseline"], "k": [20, 40]}
        return {"similarity": ["pearson", "pearson_baseline"], "predictor": ["baseline"], "k": [10, 20, 40, 80]}

    def fit(self, train: Ratings, threads: int = 1) -> "KnnModel":
        centres = _Centres.of(train, self.side, self.predictor)
        return KnnModel(train, self.side, self.k, self._similarity(train, threads), centres, centres.raters(train))

    @classmethod
    def sweep(
        cls, settings: Sequence[Self], train: Ratings, users: IntArray, items: IntArray, threads: int = 1
    ) -> Iterator[tuple[Self, Prediction]]:
        groups: dict[str, list[Self]] = {}
        for setting in settings:
            groups.setdefault(setting.model_dump_json(exclude={"k"}), []).append(setting)
        for group in groups.values():
            model = group[0].fit(train, threads)
            yield from zip(group, model.predict_each([s.k for s in group], users, items, threads), strict=True)

    @property
    def _shrinkage(self) -> float:
        if self.shrinkage is None:
            return 100.0 if self.similarity == "pearson_baseline" else 0.0
        return self.shrinkage

    @property
    def _counts_coraters(self) -> bool:
        return self.similarity in _WITH_JACCARD or self._shrinkage > 0

    @property
    def _vectors(self) -> Input | None:
        """The input that the similarity really reads."""
        if self.similarity in _WITHOUT_VECTORS:
            return None
        return "channels" if self.similarity == "bhattacharyya" else self.input

    def _similarity(self, train: Ratings, threads: int) -> Similarity:
        name, side = self.similarity, self.side
        if name == "barcode":
            plain = barcode_similarity(barcodes(train, self.max_dimension, threads), train.rows[side].size)
        elif self._vectors is None:
            plain = similarities.control(train, side, random=name == "random")
        elif self._vectors == "channels":
            plain = similarities.on_channels(train, side, name)
        else:
            centres = _Centres.of(train, side, _CENTERED.get(name, "weighted"))
            on_vectors = similarities.on_ratings if self.input == "ratings" else similarities.on_corated
            plain = on_vectors(centres.rows(train), centres.raters(train), name)
        if not self._counts_coraters:
            return plain
        return similarities.discounted(plain, train, side, jaccard=name in _WITH_JACCARD, shrinkage=self._shrinkage)

    def work(self, facts: Facts) -> float:
        paths = facts.source_paths if self.side == "item" else facts.target_paths
        size = facts.targets if self.side == "item" else facts.sources
        per_path = 0.5 + {"ratings": 0.6, "corated": 2}.get(self._vectors or "", 0) + 0.5 * self._counts_coraters
        per_cell = 15 if self._vectors == "channels" else 5.0
        if self.similarity == "barcode":
            per_cell = 5 * facts.links / max(size, 1)
        return per_path * paths + per_cell * min(size**2, paths / 4) + 200 * facts.links

    def memory(self, facts: Facts) -> float:
        size = facts.targets if self.side == "item" else facts.sources
        return (160 if self.similarity == "barcode" else 60) * facts.links + 1000 * size


class ItemKnn(Knn):
    """A rating from the user's own ratings of the k most similar items.

    c(u, i) + Σ s(i, j) (r(u, j) − c(u, j)) / Σ s(i, j), over the k items j that u rated with the highest
    s(i, j) > 0. The centre c is the item's mean (`centered`), 0 (`weighted`) or the bias model (`baseline`).
    """

    side = "item"


class UserKnn(Knn):
    """A rating from the ratings that the k most similar users gave the item.

    c(u, i) + Σ s(u, v) (r(v, i) − c(v, i)) / Σ s(u, v), over the k users v who rated i with the highest
    s(u, v) > 0. The centre c is the user's mean (`centered`), 0 (`weighted`) or the bias model (`baseline`).
    """

    side = "user"


@dataclass(frozen=True)
class _Centres:
    """What ratings are measured from: a term for the row plus one for the rater."""

    side: Side
    of_row: FloatArray
    of_rater: FloatArray

    @classmethod
    def of(cls, train: Ratings, side: Side, centering: Centering) -> Self:
        if centering == "baseline":
            biases = Bias().fit(train).biases
            return cls(side, train.mean + biases[side], biases[OTHER[side]])
        of_row = train.means(side) if centering == "centered" else np.zeros(train.rows[side].size)
        return cls(side, of_row, np.zeros(train.rows[OTHER[side]].size))

    def rows(self, train: Ratings) -> Rows:
        return _less(train.rows[self.side], self.of_row, self.of_rater)

    def raters(self, train: Ratings) -> Rows:
        return _less(train.rows[OTHER[self.side]], self.of_rater, self.of_row)


def _less(rows: Rows, of_owner: FloatArray, of_column: FloatArray) -> Rows:
    rest = Rows(rows.starts, rows.columns, np.empty(len(rows.values)))
    _subtract(rows, of_owner, of_column, rest.values)
    return rest


@kernel(allocates=False)
def _subtract(rows: Rows, of_owner: FloatArray, of_column: FloatArray, rest: FloatArray) -> None:
    for row in range(len(of_owner)):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            difference = rows.values[entry] - (of_owner[row] + of_column[rows.columns[entry]])
            # Equal ratings less their mean must be 0: a cosine would blow rounding error up to ±1.
            rest[entry] = difference if abs(difference) > 1e-12 * abs(rows.values[entry]) else 0.0


@dataclass(frozen=True)
class KnnModel(Model):
    train: Ratings
    side: Side
    k: int
    fill: Similarity
    centres: _Centres
    deviations: Rows

    def predict(self, users: IntArray, items: IntArray, threads: int = 1) -> Prediction:
        return next(self.predict_each([self.k], users, items, threads))

    def predict_each(
        self, ks: Sequence[int], users: IntArray, items: IntArray, threads: int = 1
    ) -> Iterator[Prediction]:
        """The predictions for several values of k, from one pass."""
        train, side = self.train, self.side
        users, items = train.checked(users, items)
        rows, raters = pairs = (items, users) if side == "item" else (users, items)
        centres = self.centres.of_row[rows] + self.centres.of_rater[raters]
        fallback = MeanModel(train, side).predict(users, items).values
        for means in neighbor_means(
            self.fill, train.rows[side], self.deviations, train.hashes[side], pairs, ks, threads
        ):
            covered = ~np.isnan(means)
            yield Prediction.on(train.scale, np.where(covered, centres + means, fallback), covered)
