"""Scores of the neighbours that two nodes share: C = Γ(u) ∩ Γ(v)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Self, get_args

import numpy as np
from pydantic import Field

from kithlab.base.arrays import FloatArray
from kithlab.config.algorithm import Facts, Grid
from kithlab.network.graph import REVERSED, Graph, Orientation, entry_rows, inverse, scaled
from kithlab.network.newcomer import Newcomer
from kithlab.network.scorers.base import WeightedScorer, listed
from kithlab.network.scores import Product, Scores


class CommonNeighbors(WeightedScorer):
    """The number of shared neighbours: |C| (Liben-Nowell and Kleinberg, 2007)."""

    size_power: ClassVar[float] = 0
    """Where rows are scaled, they are divided by this power of |Γ(u)|."""

    u: Orientation = "und"
    v: Orientation = "in"

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        if not facts.directed or facts.large:
            return {}
        if facts.task == "links" or facts.paths > 1e8:
            return {"u": ["und", "out"], "v": ["in", "und", "mutual"]}
        return {name: list(get_args(Orientation)) for name in ("u", "v", "w") if name in cls.model_fields}

    def squared_norms(self, graph: Graph) -> tuple[FloatArray, FloatArray]:
        """‖Γ(u)‖² and ‖Γ(v)‖²: the degrees, where links are 0 or 1."""
        if not (self.weighted or self.half_life):
            return graph.history.degree(self.u), graph.degree(self.v)
        return self.links(graph.history, self.u).power(2).sum(axis=1), self.links(graph, self.v).power(2).sum(axis=1)

    def fit(self, graph: Graph, threads: int) -> Product:
        left, right = self.links(graph.history, self.u), self.links(graph, REVERSED[self.v])
        return self.adjust(Product(left, right, symmetric=not graph.directed), graph)

    def adjust(self, shared: Product, graph: Graph) -> Product:
        """How this score departs from the plain count."""
        return shared

    def fold_in(self, scores: Product, newcomer: Newcomer) -> Product:
        size = np.array([float(len(newcomer.history))])
        scale = None if scores.row_scale is None else size**-self.size_power
        return replace(scores, left=newcomer.links, row_scale=scale, sizes=scores.sizes and (size, scores.sizes[1]))

    def reason(self, graph: Graph, count: int) -> str:
        return listed(count, "shared contact")

    @classmethod
    def fit_sweep(cls, settings: Sequence[Self], graph: Graph, threads: int) -> Iterator[tuple[Self, Scores]]:
        # Settings that follow the same paths come together, and so share a traversal.
        in_turn = sorted(settings, key=lambda each: (each.weighted, each.half_life or 0, each.u, each.v))
        return super().fit_sweep(in_turn, graph, threads)


class Jaccard(CommonNeighbors):
    """The share of their neighbours that they share: |C| / |Γ(u) ∪ Γ(v)|.

    With weights it is Tanimoto's a·b / (‖a‖² + ‖b‖² − a·b), which stays within [0, 1].
    """

    def adjust(self, shared: Product, graph: Graph) -> Product:
        return replace(shared, sizes=self.squared_norms(graph))


class Cosine(CommonNeighbors):
    """The cosine of the two neighbourhoods: |C| / √(|Γ(u)| |Γ(v)|)."""

    size_power = 0.5

    def adjust(self, shared: Product, graph: Graph) -> Product:
        of_u, of_v = (inverse(np.sqrt(squares)) for squares in self.squared_norms(graph))
        return replace(shared, row_scale=of_u, right=scaled(shared.right, columns=of_v))


class AdamicAdar(CommonNeighbors):
    """Shared neighbours, the selective ones counting more: Σ 1 / ln |Γ(w)| (Adamic and Adar, 2003)."""

    w: Orientation = "und"

    def adjust(self, shared: Product, graph: Graph) -> Product:
        # A directed neighbourhood can hold a single node, and ln 1 = 0.
        return replace(shared, weights=1 / np.log(np.maximum(graph.degree(self.w, self.weighted), 2)))


class ResourceAllocation(CommonNeighbors):
    """What reaches v of a unit that u spreads: (1 / |Γ(u)|) Σ 1 / |Γ(w)| (Zhou, Lü and Zhang, 2009).

    On an undirected network the first factor is left out.
    """

    size_power = 1

    w: Orientation = "und"

    def adjust(self, shared: Product, graph: Graph) -> Product:
        spread = inverse(graph.history.degree(self.u, self.weighted)) if graph.directed else None
        return replace(shared, weights=1 / np.maximum(graph.degree(self.w, self.weighted), 1), row_scale=spread)


class Bm25(CommonNeighbors):
    """Γ(u) as a query and Γ(v) as a document: Σ idf(w) (k + 1) x / (k (1 − b + b |Γ(v)| / mean) + x)."""

    k: float = Field(default=1.2, gt=0)
    b: float = Field(default=0.5, ge=0, le=1)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        if facts.large:
            return {}
        sides: Grid = {"u": ["und", "out"], "v": ["in", "und"]} if facts.directed else {}
        return sides | {"b": [0.1, 0.5, 0.9]}

    def adjust(self, shared: Product, graph: Graph) -> Product:
        holders = np.diff(shared.right.indptr)
        rarity = np.log1p((graph.size - holders + 0.5) / (holders + 0.5))
        length = graph.degree(self.v, self.weighted, self.half_life)
        damping = self.k * (1 - self.b + self.b * length / (length.mean() or 1))
        right = shared.right.copy()
        right.data *= rarity[entry_rows(right)] * (self.k + 1) / (damping[right.indices] + right.data)
        return Product(shared.left, right)
