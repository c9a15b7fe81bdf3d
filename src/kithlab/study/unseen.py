"""Lists of unseen items from a rating predictor."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.network.fusion.pool import Pool
from kithlab.network.graph import Graph
from kithlab.network.scorers.base import Scorer
from kithlab.network.scores import Dense
from kithlab.ratings.factorization import BiasedMf
from kithlab.ratings.matrix import Ratings, Side
from kithlab.study.exams import HeldOutRatings
from kithlab.study.task import AnyTask, Model

_ALL_PAIRS_UP_TO = 10_000_000
_SHORTLIST_SCANS_UP_TO = 200_000_000


@dataclass(frozen=True, eq=False)
class Rated:
    """A fitted predictor, asked through the task that it won, about the nodes of a graph of the same ratings."""

    model: Model
    task: AnyTask
    train: Ratings
    codes: IntArray
    items: int

    def at(self, source: IntArray, target: IntArray, threads: int) -> FloatArray:
        asked = HeldOutRatings(self.train, self.codes[source], self.codes[target], np.empty(0))
        ratings = self.model.table(replace(self.task, threads=threads), asked).raw
        # A score of 0 is not listed.
        return np.where(ratings == 0, 1e-30, ratings)

    def __call__(self, pool: Pool, threads: int) -> FloatArray:
        return self.at(pool.source, pool.target, threads)


def _rows(rated: Rated, users: IntArray) -> FloatArray:
    every_pair = np.repeat(users, rated.items), np.tile(np.arange(rated.items), len(users))
    return rated.at(*every_pair, 1).reshape(-1, rated.items)


class BestPredictor(Scorer):
    """The study's best rating predictor, ranking by predicted rating before it is clipped to the scale."""

    algorithm: str
    shortlist: int | None = None
    """How many items a user it reranks, where predicting every pair would take too long."""

    @staticmethod
    def shortlist_for(combines: bool, graph: Graph, top: int) -> int | None:
        return 2 * top if combines or len(graph.sources) * graph.targets > _ALL_PAIRS_UP_TO else None

    def lister(self, predictor: Model, task: AnyTask, train: Ratings, graph: Graph) -> Model:
        sides: dict[Side, slice] = {"item": slice(graph.targets), "user": slice(graph.targets, None)}
        codes = np.concatenate([pc.index_in(graph.ids[nodes], train.ids[side]) for side, nodes in sides.items()])
        rated = Rated(predictor, task, train, codes, graph.targets)
        if not self.shortlist:
            return Model([Dense(partial(_rows, rated))])
        # Items are numbered from the most rated down.
        scanned = min(graph.targets, max(_SHORTLIST_SCANS_UP_TO // len(graph.sources), 10 * self.shortlist))
        vectors = BiasedMf().fit(train, task.threads).vectors
        users, items = vectors["user"].take(codes, axis=0, mode="clip"), vectors["item"][codes[:scanned]]
        # A user's own bias changes no order, and the items' are lifted clear of 0.
        users[:, 0], items[:, 0] = 1, items[:, 0] + 10
        return Model([Dense.of_factors(users, items)], rated, self.shortlist)
