"""Lists of unseen items from a rating predictor."""

from dataclasses import replace
from typing import Any

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.config.algorithm import Algorithm
from kithlab.network.fusion.pool import Pool
from kithlab.network.graph import Graph
from kithlab.network.holdout import Holdout
from kithlab.network.listing import Listing, Request
from kithlab.network.ranking import rank
from kithlab.network.scores import Dense
from kithlab.ratings.factorization import BiasedMf
from kithlab.ratings.matrix import Ratings
from kithlab.study.benches import OneByOne
from kithlab.study.exams import HeldOutRatings
from kithlab.study.lists import Lists
from kithlab.study.task import AnyTask, Recipe

_LEAST_SCORE = 1e-6
_ALL_PAIRS_UP_TO = 10_000_000
_SHORTLIST_SCANS_UP_TO = 200_000_000


class BestPredictor(Algorithm):
    """The study's best rating predictor, ranking by predicted rating before it is clipped to the scale."""

    algorithm: str
    shortlist: int | None = None
    """How many items a user it reranks, where predicting every pair would take too long."""


def shortlist_for(combines: bool, graph: Graph, top: int) -> int | None:
    return 2 * top if combines or len(graph.sources) * graph.targets > _ALL_PAIRS_UP_TO else None


class PredictorBench(OneByOne):
    """Lists from a predictor that is fitted on `ratings`, and asked through the task that it won."""

    task: Lists

    def __init__(self, task: Lists, exam: Holdout, won: AnyTask, recipe: Recipe, ratings: Ratings) -> None:
        super().__init__(task, exam)
        self.won, self.recipe, self.ratings = won, recipe, ratings

    def fit(self, setting: BestPredictor) -> Any:
        return setting.shortlist, self.recipe.fit(self.ratings, self.task.threads)

    def ask(self, model: Any) -> Listing:
        (shortlist, predictor), train, graph = model, self.ratings, self.exam.graph
        codes = graph.nodes - len(train.ids["user"]) * (np.arange(graph.size) < graph.targets)
        pool = self._pool(shortlist, codes)
        asked = HeldOutRatings(train, codes[pool.source], codes[pool.target], np.empty(0))
        # A score of 0 or less is not listed, and a rating may be either.
        shift = 1 - train.scale.low if train.scale.low <= 0 else 0
        listing = self.task.table(pool, np.maximum(predictor.table(self.won, asked).raw + shift, _LEAST_SCORE))
        return replace(listing, score=listing.score - np.float32(shift))

    def _pool(self, shortlist: int | None, codes: IntArray) -> Pool:
        exam, task, train, graph = self.exam, self.task, self.ratings, self.exam.graph
        sources = task.sources(exam, whole=True)
        if not shortlist:
            source, target = _every_pair(sources, graph.targets)
            unseen = exam.candidates.allows(source, target)
            return Pool(graph, False, task.top, source[unseen], target[unseen])
        model = BiasedMf().fit(train, task.threads)
        # Items are numbered from the most rated down.
        scanned = min(graph.targets, max(_SHORTLIST_SCANS_UP_TO // len(graph.sources), 10 * shortlist))

        def rows(users: IntArray) -> FloatArray:
            source, target = _every_pair(users, scanned)
            predicted: FloatArray = model.predict(codes[source], codes[target], 1).raw
            return np.maximum(predicted.reshape(-1, scanned) - train.scale.low + 1, _LEAST_SCORE)

        best = rank(Dense(rows), exam.candidates, Request(shortlist, sources), task.threads)
        return Pool.of([best], graph, False, task.top)


def _every_pair(sources: IntArray, targets: int) -> tuple[IntArray, IntArray]:
    return np.repeat(sources, targets), np.tile(np.arange(targets, dtype=np.int32), len(sources))
