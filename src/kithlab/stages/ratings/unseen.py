"""Lists of unseen items from a rating predictor."""

from collections.abc import Callable

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.hashing import salted
from kithlab.config.algorithm import Combiner
from kithlab.network.fusion.pool import Pool
from kithlab.network.graph import Graph
from kithlab.network.listing import Candidates, Listing, Request
from kithlab.network.ranking import rank
from kithlab.network.scores import Dense
from kithlab.ratings.factorization import BiasedMf
from kithlab.ratings.matrix import Ratings
from kithlab.stages.job import Job
from kithlab.stages.ratings.files import RatingsData
from kithlab.stages.ratings.fuse import lesson
from kithlab.stages.scoresheet import chosen_setting, winner

Predict = Callable[[IntArray, IntArray], FloatArray]

_ALL_PAIRS_UP_TO = 10_000_000
_SHORTLIST_SCANS_UP_TO = 200_000_000


class BestPredictor:
    """The ratings study's winner, with its setting in the first fold or, for the final fit, its usual one."""

    def __init__(self, job: Job, fold: int | None) -> None:
        self.job, self.data, self.fold = job, RatingsData(job), fold
        self.label = winner(job)
        self.setting = chosen_setting(job, self.label, fold)
        self.members: list[str] = job.settings["members"].get(self.label, [])

    def fit(self, train: Ratings, validating: bool = False) -> Predict:
        job, threads = self.job, self.job.threads
        if not self.members:
            model = self.setting.fit(train, threads)
            return lambda users, items: model.predict(users, items, threads).values
        models = [chosen_setting(job, label, self.fold).fit(train, threads) for label in self.members]
        known, taught_users, *columns, _ = lesson(job, self.data, self.members, 1)
        # The validation ratings both teach the stack and judge its lists, so each half of the users
        # gets a stack that learned from the other half.
        half = (salted(train.hashes["user"], "halves") % 2 * validating).astype(np.int8)
        lessons = [half[taught_users] != side for side in (0, 1)] if validating else [slice(None)]
        stacks = [
            self.setting.learn(known, taught_users[rows], *(each[rows] for each in columns), threads)
            for rows in lessons
        ]

        def predict(users: IntArray, items: IntArray) -> FloatArray:
            base = np.column_stack([model.predict(users, items, threads).values for model in models])
            values = np.empty(len(users))
            for side, stack in enumerate(stacks):
                own = half[users] == side
                values[own] = stack.predict(train, users[own], items[own], base[own], threads).values
            return values

        return predict

    def shortlist(self, graph: Graph, top: int) -> int | None:
        """How many items a user it reranks, where predicting every pair would take too long."""
        affordable = len(graph.sources) * graph.targets <= _ALL_PAIRS_UP_TO and not isinstance(self.setting, Combiner)
        return None if affordable else 2 * top

    def lists(self, train: Ratings, graph: Graph, top: int, predict: Predict, length: int | None) -> Listing:
        threads, candidates, low = self.job.threads, Candidates.of(graph), train.scale.low
        codes = graph.nodes - self.data.first_item * (np.arange(graph.size) < graph.targets)

        def every_pair(sources: IntArray, targets: int) -> tuple[IntArray, IntArray]:
            return np.repeat(sources, targets), np.tile(np.arange(targets, dtype=np.int32), len(sources))

        if length:
            model = BiasedMf().fit(train, threads)
            # Items are numbered from the most rated down.
            scanned = min(graph.targets, max(_SHORTLIST_SCANS_UP_TO // len(graph.sources), 10 * length))

            def rows(sources: IntArray) -> FloatArray:
                source, target = every_pair(sources, scanned)
                predicted: FloatArray = model.predict(codes[source], codes[target], 1).values
                return predicted.reshape(-1, scanned) - low + 1

            pool = Pool.of([rank(Dense(rows), candidates, Request(length), threads)], graph, False, top)
        else:
            source, target = every_pair(graph.sources, graph.targets)
            unseen = candidates.allows(source, target)
            pool = Pool(graph, False, top, source[unseen], target[unseen])
        # A score of 0 or less is not listed, and a rating may be either.
        shift = 1 - low if low <= 0 else 0
        listing = pool.listing(predict(codes[pool.source], codes[pool.target]) + shift, threads)
        return Listing(listing.source, listing.target, listing.score - np.float32(shift))
