"""What a fusion method is, and the pairs that it chooses from: the union of the rankers' lists."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from kithlab.base.arrays import BoolArray, FloatArray, HashArray, IntArray, Sparse
from kithlab.base.hashing import pair_hash
from kithlab.base.pairs import distinct, pair_ends, pair_keys
from kithlab.config.algorithm import Combiner, Facts
from kithlab.network.graph import Graph
from kithlab.network.listing import Candidates, Listing, Request
from kithlab.network.ranking import best_first, rank
from kithlab.network.scores import Product, Scores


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
    scores: Sequence[FloatArray] = ()
    """Each ranker's score for every pair."""

    @classmethod
    def of(cls, listings: Iterable[Listing], graph: Graph, overall: bool, top: int) -> Self:
        listed = [pair_keys(listing.source, listing.target) for listing in listings]
        keys = distinct(np.concatenate(listed))
        lists = [np.searchsorted(keys, each).astype(np.int32) for each in listed]
        return cls(graph, overall, top, *pair_ends(keys), lists)

    def __len__(self) -> int:
        return len(self.source)

    def scored_by(self, models: Iterable[Scores], threads: int) -> Self:
        request = Request(0, np.flatnonzero(np.bincount(self.source)), self.matrix())
        candidates = Candidates.of(self.graph, self.overall)
        return replace(self, scores=[rank(model, candidates, request, threads).answers for model in models])

    def only(self, members: Sequence[int]) -> Self:
        """The pool of some of the rankers."""
        listed = np.zeros(len(self), bool)
        for member in members:
            listed[self.lists[member]] = True
        lists, scores = [self.lists[each] for each in members], [self.scores[each] for each in members]
        return replace(self, lists=lists, scores=scores).take(listed)

    def take(self, kept: BoolArray) -> Self:
        if kept.all():
            return self
        places = np.cumsum(kept, dtype=np.int32) - 1
        lists, scores = [places[each[kept[each]]] for each in self.lists], [each[kept] for each in self.scores]
        return replace(self, source=self.source[kept], target=self.target[kept], lists=lists, scores=scores)

    def hashes(self, places: IntArray | slice = slice(None)) -> HashArray:
        hashes: HashArray = pair_hash(self.graph.hashes[self.source[places]], self.graph.hashes[self.target[places]])
        return hashes

    def borda_points(self) -> FloatArray:
        points = np.zeros(len(self))
        for places in self.lists:
            points[places] += self.top - np.arange(len(places))
        return points

    @cached_property
    def borda_list(self) -> IntArray:
        scored = Listing(self.source, self.target, self.borda_points().astype(np.float32))
        return best_first(scored, self.graph.hashes)[: self.top].astype(np.int32)

    def matrix(self, values: FloatArray | None = None) -> Sparse:
        values = np.ones(len(self), np.int8) if values is None else values
        starts = np.searchsorted(self.source, np.arange(self.graph.size + 1, dtype=np.int32)).astype(np.int32)
        return sparse.csr_array((values, self.target, starts), shape=(self.graph.size,) * 2)

    def listing(self, scores: FloatArray, threads: int = 1, top: int | None = None) -> Listing:
        """The best pairs by these scores, through the row loop, so that ties fall as they do everywhere."""
        listed = self.matrix(np.maximum(scores, 0)).copy()
        listed.eliminate_zeros()
        identity = sparse.eye_array(self.graph.size, format="csr")
        product = Product(identity, listed, symmetric=True)
        return rank(product, Candidates.of(self.graph, self.overall), Request(top or self.top), threads)


Fused: TypeAlias = Callable[[Pool, int], FloatArray]
"""Scores a pool's pairs on some threads, with no labels. A pair that scores 0 or less is not listed."""


def borda_points(pool: Pool, threads: int) -> FloatArray:
    """Also what a method that has nothing to learn from gives."""
    return pool.borda_points()


class Fusion(Combiner):
    """Combines a network study's scorers. A subclass needs only `learn`."""

    members_field = "rankers"

    rankers: tuple[str, ...] | None = None
    """Labels of the study's scorers; by default all but `random`."""


class PaperFusion(Fusion):
    """One of the RankLearn paper's methods."""

    def obstacle(self, facts: Facts) -> str | None:
        return None if facts.task == "links" else "it fuses whole-network lists, so it needs task: links"
