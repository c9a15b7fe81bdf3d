"""Scorers built on each node's nearest neighbours."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Self

import numpy as np
from pydantic import Field

from kithlab.base.arrays import Sparse
from kithlab.config.algorithm import Facts, Grid
from kithlab.network.graph import Graph, Orientation, inverse, scaled
from kithlab.network.listing import Candidates, Request
from kithlab.network.newcomer import Newcomer
from kithlab.network.ranking import rank
from kithlab.network.scorers.base import WeightedScorer, listed
from kithlab.network.scores import Product, Scores


class NeighborScorer(WeightedScorer):
    """Finds neighbours once, for the largest k; a smaller k takes the front of each list."""

    bipartite = True

    k: int = Field(default=100, ge=1)
    power: float = Field(default=1, gt=0, le=8)
    """Of each neighbour's similarity. Above 1, the nearest count most."""

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        if facts.large:
            return {"k": [30]}
        return {"k": [20, 100] if facts.task == "links" else [10, 20, 40, 80, 120, 200, 300]}

    def similarity(self, graph: Graph) -> Product:
        raise NotImplementedError

    def from_neighbors(self, graph: Graph, neighbors: Sparse) -> Product:
        raise NotImplementedError

    def fit(self, graph: Graph, threads: int) -> Scores:
        return next(self.fit_sweep([self], graph, threads))[1]

    @classmethod
    def fit_sweep(cls, settings: Sequence[Self], graph: Graph, threads: int) -> Iterator[tuple[Self, Scores]]:
        def search(setting: Self) -> str:
            return setting.but(k=1, power=1).params

        for _, alike in groupby(sorted(settings, key=search), key=search):
            widest, *narrower = sorted(alike, key=lambda setting: -setting.k)
            nearest = rank(widest.similarity(graph), Candidates.anyone(graph), Request(widest.k), threads)
            for setting in widest, *narrower:
                nearest = nearest if setting is widest else nearest.take(nearest.ranks() <= setting.k)
                neighbors = nearest.matrix(graph.size)
                neighbors.data **= setting.power
                yield setting, setting.from_neighbors(graph, neighbors)

    def paths(self, facts: Facts) -> float:
        """Those that the neighbour search follows: between items, they go through the users."""
        return facts.source_paths

    def work(self, facts: Facts) -> float:
        return 3 * self.paths(facts) + 10 * self.k * facts.links

    def memory(self, facts: Facts) -> float:
        return 40 * min(max(facts.sources, facts.targets) * self.k, self.paths(facts))


def cosine(vectors: Sparse, transposed: Sparse) -> Product:
    of_rows, of_columns = (inverse(np.sqrt(each.power(2).sum(axis=1))) for each in (vectors, transposed.T))
    return Product(vectors, scaled(transposed, columns=of_columns), row_scale=of_rows)


class UserKnn(NeighborScorer):
    """Whom the k users most like u follow: Σ sim(u, w) A[w, v], by the cosine of out-neighbourhoods."""

    beta: float = Field(default=0, ge=0, le=1)
    """In the cosine, a link to v is divided by |Γin(v)|^beta."""

    def similarity(self, graph: Graph) -> Product:
        own, theirs = self.links(graph.history, "out"), self.links(graph, "in")
        rarity = inverse(graph.degree("in")) ** self.beta
        return cosine(scaled(own, columns=rarity), scaled(theirs, rarity)) if self.beta else cosine(own, theirs)

    def from_neighbors(self, graph: Graph, neighbors: Sparse) -> Product:
        return Product(neighbors, self.links(graph, "out"))

    def fold_in(self, scores: Product, newcomer: Newcomer) -> Product:
        return Product(newcomer.peers(self.k).power(self.power), scores.right)

    def reason(self, graph: Graph, count: int) -> str:
        # One customer is never named to another.
        if graph.items is not None:
            return "a similar user had it" if count == 1 else f"{count} similar users had it"
        return f"through {listed(count, 'similar person', 'similar people')}"

    def paths(self, facts: Facts) -> float:
        return facts.target_paths


class ItemKnn(NeighborScorer):
    """How many of the k most like v are followed by u: Σ sim(v, w) A[u, w], by in-neighbourhoods."""

    def similarity(self, graph: Graph) -> Product:
        return cosine(self.links(graph, "in"), self.links(graph, "out"))

    def from_neighbors(self, graph: Graph, neighbors: Sparse) -> Product:
        return Product(self.links(graph.history, "out"), neighbors.T.tocsr())

    def fold_in(self, scores: Product, newcomer: Newcomer) -> Product:
        return Product(newcomer.links, scores.right)


class Rp3Beta(NeighborScorer):
    """A walk u → w → follower of w → v, divided by |Γin(v)|^beta (Paudel et al., 2016).

    Each step's probability is raised to `alpha`, and each w keeps its k likeliest v.
    """

    alpha: float = Field(default=1, ge=0, le=2)
    beta: float = Field(default=0.3, ge=0, le=2)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        if facts.large:
            return {"k": [30]}
        return {"beta": [0, 0.5]} if facts.task == "links" else {"alpha": [0.5, 1], "beta": [0, 0.25, 0.5]}

    def steps(self, graph: Graph, orientation: Orientation) -> Sparse:
        chances = scaled(self.links(graph, orientation), inverse(graph.degree(orientation, self.weighted)))
        chances.data **= self.alpha
        return chances

    def similarity(self, graph: Graph) -> Product:
        penalty = inverse(graph.degree("in", self.weighted)) ** self.beta
        return Product(self.steps(graph, "in"), scaled(self.steps(graph, "out"), columns=penalty))

    def from_neighbors(self, graph: Graph, neighbors: Sparse) -> Product:
        return Product(self.steps(graph.history, "out"), neighbors)

    def fold_in(self, scores: Product, newcomer: Newcomer) -> Product:
        return Product(newcomer.links / len(newcomer.history) ** self.alpha, scores.right)
