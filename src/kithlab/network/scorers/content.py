"""Scores from attributes, which need no event of the item or person that is recommended."""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from kithlab.base.arrays import FloatArray, Sparse, kept
from kithlab.config.algorithm import Facts, Grid
from kithlab.errors import KithlabError
from kithlab.network.graph import Graph, inverse, scaled
from kithlab.network.newcomer import Newcomer
from kithlab.network.scorers.base import FadingScorer, first_two, nearest
from kithlab.network.scores import Product
from kithlab.network.sequences import faded

# How many events a term's lift is drawn to the usual one by, and the lift that even a useless term keeps.
_PRIOR, _LEAST_LIFT = 5, 1.02


def lifts(holders: Sparse, links: Sparse) -> FloatArray:
    """For each term: if a source has one target with it, how many times likelier than by chance another has it too."""
    counts, others = links @ holders, inverse(np.diff(links.indptr) - 1.0)
    events = counts.sum(axis=0)
    counts.data *= counts.data - 1
    chance, shared = np.maximum(events, 1) / max(links.nnz, 1), others @ counts
    usual = np.median((shared * inverse(events) / chance)[events > 0]) if events.any() else 1
    return np.asarray(np.maximum((shared / chance + _PRIOR * usual) / (events + _PRIOR), _LEAST_LIFT))


@kept
def vectors(graph: Graph) -> Sparse:
    """Each node's terms, weighted by √(idf · ln lift) and scaled to length 1. A user's terms have no lift."""
    if graph.terms is None:
        raise KithlabError("content needs a table of attributes")
    holders = (graph.terms > 0).astype(float)
    described = np.diff(holders.indptr) > 0
    of_targets = holders[: graph.targets].sum(axis=0) > 0
    among = np.where(of_targets, described[: graph.targets].sum(), described[graph.targets :].sum())
    rarity = 1 + np.log((1 + among) / (1 + holders.sum(axis=0)))
    lift = np.where(of_targets, np.log(lifts(holders, graph.adjacency("out"))), 1)
    weighted = scaled(graph.terms, columns=np.sqrt(rarity * lift))
    return scaled(weighted, inverse(np.sqrt(weighted.power(2).sum(axis=1))))


class Content(FadingScorer):
    """By the cosine of attributes: categories, tags, numbers and text.

    `by: history` lists what is like u's links: Σ fade^(steps back to w) cos(w, v)^power, over pairs of which one is
    among the other's k nearest. `by: profile` lists the nodes that are like u, and `by: peers` what those with
    u's attributes link to. The last two need no event of u.
    """

    by: Literal["history", "profile", "peers"] = "history"
    power: float = Field(default=3, gt=0, le=8)
    k: int = Field(default=200, ge=1)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        if list(facts.term_paths) == ["sources"]:
            return {"by": ["peers"]}
        return {"fade": [0.7, 1]} if facts.timed and not facts.large else {}

    def obstacle(self, facts: Facts) -> str | None:
        if self.by == "profile" and facts.bipartite:
            return "users and items share no attributes, so `by` must be history or peers"
        side = ("users" if self.by == "peers" else "items") if facts.bipartite else "nodes"
        return (
            super().obstacle(facts) if self._side in facts.term_paths else f"it needs a table of {side} with attributes"
        )

    @property
    def _side(self) -> str:
        return "sources" if self.by == "peers" else "targets"

    def fit(self, graph: Graph, threads: int) -> Product:
        own = vectors(graph)
        if self.by == "profile":
            return Product(own, own.T.tocsr(), symmetric=True)
        if self.by == "peers":
            linked = scaled(own, 1.0 * (graph.degree("out") > 0)).T.tocsr()
            return Product(own, scaled(sparse.csr_array(linked @ graph.adjacency("out")), inverse(linked.sum(axis=1))))
        own = own[: graph.targets]
        own.resize(graph.size, own.shape[1])
        alike = nearest(Product(own, own.T.tocsr()), graph, self.k, threads).sorted_indices()
        return Product(faded(graph, self.fade), alike.maximum(alike.T).power(self.power))

    def fold_in(self, scores: Product, newcomer: Newcomer) -> Product | None:
        return super().fold_in(scores, newcomer) if self.by == "history" else None

    def trail(self, scores: Product, graph: Graph) -> Product | None:
        return scores if self.by == "history" else None

    def reason(self, graph: Graph, count: int) -> str:
        if self.by == "peers":
            return "popular with those who have your attributes"
        return "its attributes are like " + ("those of " + first_two(count) if count else "yours")

    def work(self, facts: Facts) -> float:
        return 2 * facts.term_paths.get(self._side, 0) + 10 * self.k * (facts.links + 10 * facts.targets)

    def memory(self, facts: Facts) -> float:
        return 80 * min(self.k * facts.targets, facts.term_paths.get(self._side, 0))
