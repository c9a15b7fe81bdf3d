"""The pairs that a fusion method chooses from: the union of the rankers' lists."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from kithlab.base.arrays import FloatArray, HashArray, IntArray, Sparse
from kithlab.base.hashing import pair_hash
from kithlab.base.pairs import pair_ends, pair_keys, run_starts
from kithlab.network.graph import Graph
from kithlab.network.listing import Candidates, Listing, Request
from kithlab.network.ranking import best_first, rank
from kithlab.network.scores import Product


@dataclass(frozen=True, eq=False)
class Pool:
    graph: Graph
    overall: bool
    top: int
    source: IntArray
    target: IntArray
    """Sorted by source and then target."""
    lists: tuple[IntArray, ...] = ()
    """For one overall list: each ranker's pairs as places in the pool, best first."""
    scores: tuple[FloatArray, ...] = ()
    """Each ranker's score for every pair."""

    @classmethod
    def of(cls, listings: Iterable[Listing], graph: Graph, overall: bool, top: int) -> Self:
        listed = [pair_keys(listing.source, listing.target) for listing in listings]
        keys, lists, ends = np.concatenate(listed), [], np.cumsum([len(each) for each in listed])
        del listed
        if overall:
            keys, places = np.unique(keys, return_inverse=True)
            lists = np.split(places.astype(np.int32), ends[:-1])
        else:
            # In place: this is the largest array of a large study.
            keys.sort()
            keys = keys[run_starts(keys)]
        return cls(graph, overall, top, *pair_ends(keys), tuple(lists))

    def __len__(self) -> int:
        return len(self.source)

    def with_scores(self, scores: Iterable[FloatArray]) -> Self:
        return replace(self, scores=tuple(scores))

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
