"""What a fusion method is, and the pairs that it chooses from: the union of the rankers' lists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from kithlab.base.arrays import BoolArray, FloatArray, HashArray, IntArray
from kithlab.base.hashing import pair_hash
from kithlab.base.pairs import distinct, oriented, pair_ends, pair_keys, run_starts
from kithlab.config.algorithm import Combiner, Facts
from kithlab.network.graph import Graph
from kithlab.network.listing import Listing, Request
from kithlab.network.ranking import Lists, best_first, best_of

# For one source and up to so many targets, keeping every score is quicker than asking again.
_SHORT_ROW = 30_000


@dataclass(frozen=True, eq=False)
class Pool:
    graph: Graph
    overall: bool
    top: int
    source: IntArray
    target: IntArray
    """Sorted by source and then target."""
    lists: Sequence[IntArray] = ()
    """Each ranker's pairs as places in the pool, in the order of its listing."""
    scores: FloatArray = field(default_factory=lambda: np.empty((0, 0), np.float32))
    """A row for each ranker, with its score for every pair."""
    origin: "Pool | None" = None
    """For pairs that are only asked about: the pool of the rankers' lists, which sets the scale of their scores."""
    lineup: FloatArray | None = None
    """The rankers' scores for the exam's lineup, which no combiner gets to see beside its lists."""

    @classmethod
    def of(
        cls, rankers: Sequence[Lists], graph: Graph, request: Request, overall: bool, top: int, threads: int
    ) -> Self:
        """`request` asks each ranker for its lists, and for the pairs of a lineup."""
        rows, listed, lineup = [], [], pair_keys(*request.asked)
        request = Request(request.top, request.sources)
        if request.sources is not None and len(request.sources) == 1 and graph.targets <= _SHORT_ROW:
            every_target = np.arange(graph.targets, dtype=np.int32)
            request = replace(request, asked=(np.full_like(every_target, request.sources[0]), every_target))
        for listing in (ranker(request, threads) for ranker in rankers):
            listed.append(pair_keys(listing.source, listing.target))
            rows.append(listing.answers)
        keys = distinct(np.concatenate(listed))
        lists = [np.searchsorted(keys, listed.pop(0)).astype(np.int32) for _ in rankers]
        asked = distinct(np.append(keys, lineup)) if len(lineup) else keys
        (source, target), scores = pair_ends(asked), np.empty((len(rankers), len(asked)), np.float32)
        request = Request(0, source[run_starts(source)], (source, target))
        for place, (row, ranker) in enumerate(zip(rows, rankers, strict=True)):
            scores[place] = row[target] if len(row) else ranker(request, threads).answers
        if not len(lineup):
            return cls(graph, overall, top, source, target, lists, scores)
        own, others = (scores.take(np.searchsorted(asked, each), axis=1) for each in (keys, lineup))
        return cls(graph, overall, top, *pair_ends(keys), lists, own, lineup=others)

    def __len__(self) -> int:
        return len(self.source)

    def beside(self, source: IntArray, target: IntArray, scores: FloatArray) -> Self:
        """Other pairs, or other scores, that are in nobody's list."""
        return replace(self, source=source, target=target, lists=[source[:0]] * len(scores), scores=scores, origin=self)

    def places(self, source: IntArray, target: IntArray) -> IntArray:
        """In the pool, or -1."""
        keys = pair_keys(*oriented(source, target, self.graph.directed or not self.overall))
        known = np.append(pair_keys(self.source, self.target), np.iinfo(np.int64).max)
        places = np.searchsorted(known, keys)
        return np.where(known[places] == keys, places, -1)

    def anywhere(self, fused: "Fused", listed: FloatArray, threads: int) -> FloatArray:
        """A combiner's scores for pairs that are only asked about. Those in the origin keep their `listed` ones."""
        assert self.origin is not None
        places = self.origin.places(self.source, self.target)
        return np.where(places < 0, fused(self, threads), np.append(listed, 0)[places]).astype(np.float32)

    def only(self, members: Sequence[int]) -> Self:
        """The pool of some of the rankers."""
        if list(members) == list(range(len(self.lists))):
            return self
        listed = np.zeros(len(self), bool)
        for member in members:
            listed[self.lists[member]] = True
        lists, lineup = [self.lists[each] for each in members], None if self.lineup is None else self.lineup[members]
        return replace(self, lists=lists, scores=self.scores[members], lineup=lineup).take(listed)

    def take(self, kept: BoolArray) -> Self:
        if kept.all():
            return self
        places = np.cumsum(kept, dtype=np.int32) - 1
        lists, scores = [places[each[kept[each]]] for each in self.lists], self.scores.compress(kept, axis=1)
        return replace(self, source=self.source[kept], target=self.target[kept], lists=lists, scores=scores)

    def hashes(self, places: IntArray | slice = slice(None)) -> HashArray:
        hashes: HashArray = pair_hash(self.graph.hashes[self.source[places]], self.graph.hashes[self.target[places]])
        return hashes

    @cached_property
    def borda_list(self) -> IntArray:
        scored = Listing(self.source, self.target, borda_points(self).astype(np.float32))
        return best_first(scored, self.graph.hashes)[: 0 if self.origin is not None else self.top].astype(np.int32)

    def listing(self, scores: FloatArray) -> Listing:
        return best_of(Listing(self.source, self.target, scores), self.graph.hashes, self.overall, self.top)


Fused: TypeAlias = Callable[[Pool, int], FloatArray]
"""Scores a pool's pairs on some threads, with no labels. A pair that scores 0 is not listed."""


def borda_points(pool: Pool, threads: int = 1) -> FloatArray:
    """Also what a method that has nothing to learn from gives."""
    points = np.zeros(len(pool))
    for places in pool.lists:
        points[places] += pool.top - np.arange(len(places))
    return points


class Fusion(Combiner):
    """Combines a network study's scorers. A subclass needs only `learn`."""

    members_field = "rankers"

    rankers: tuple[str, ...] | None = None
    """Labels of the study's scorers; by default all but `random`."""


class PaperFusion(Fusion):
    """One of the RankLearn paper's methods."""

    def obstacle(self, facts: Facts) -> str | None:
        return None if facts.task == "links" else "it fuses whole-network lists, so it needs task: links"
