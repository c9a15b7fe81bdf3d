"""Scores from what came after what."""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field

from kithlab.base.arrays import FloatArray, Sparse
from kithlab.config.algorithm import Facts, Grid
from kithlab.network.embedding import Embedded, embedding_memory, embedding_work, singular
from kithlab.network.graph import Graph, scaled
from kithlab.network.scorers.base import FadingScorer, first_two, nearest
from kithlab.network.scores import Dense, Product, Scores
from kithlab.network.sequences import faded, has_ties, transitions

_NO_ORDER = "the order of events needs a time column"


class Transitions(FadingScorer):
    """What others had next, after what u had lately: Σ fade^(steps back to w) F[w, v].

    F[w, v] sums decay^(d − 1) over each time that v came d ≤ reach after w, and is divided by
    (|Γin(w)| + 3)^0.6 (|Γin(v)| + 3)^beta. Each w keeps its k best v.
    """

    fade: float = Field(default=0.7, ge=0, le=1)
    direction: Literal["forward", "backward", "both"] = "forward"
    steps: int = Field(default=1, ge=1, le=3)
    reach: int = Field(default=10, ge=1, le=100)
    decay: float = Field(default=0.7, gt=0, le=1)
    beta: float = Field(default=0.1, ge=0, le=1)
    k: int = Field(default=200, ge=1)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        return {} if facts.large else {"fade": [0.5, 0.8, 0.95]}

    def obstacle(self, facts: Facts) -> str | None:
        return None if facts.timed else _NO_ORDER

    def table(self, graph: Graph, threads: int) -> Sparse:
        counts, seen = transitions(graph, self.reach, self.decay), graph.degree("in") + 3
        counts = {"forward": counts, "backward": counts.T.tocsr(), "both": counts + counts.T}[self.direction]
        step, table = scaled(counts, seen**-0.6, seen**-self.beta), graph.identity
        for _ in range(self.steps):
            table = nearest(Product(table, step), graph, self.k, threads)
        return table

    def fit(self, graph: Graph, threads: int) -> Scores:
        return next(self.fit_sweep([self], graph, threads))[1]

    @classmethod
    def fit_sweep(cls, settings: Sequence[Self], graph: Graph, threads: int) -> Iterator[tuple[Self, Scores]]:
        tables: dict[str, Sparse] = {}
        for setting in sorted(settings, key=lambda each: each.but(fade=1).params):
            if (key := setting.but(fade=1).params) not in tables:
                tables = {key: setting.table(graph, threads)}
            yield setting, Product(faded(graph, setting.fade), tables[key])

    def reason(self, graph: Graph, count: int) -> str:
        when = {"forward": "after", "backward": "before", "both": "around the time of"}[self.direction]
        when = f"with or {when}" if self.direction != "both" and has_ties(graph) else when
        return f"others had it {when} {first_two(count)}" if count else "others had it next"

    def work(self, facts: Facts) -> float:
        return facts.links * (150 * self.reach + 3 * self.k) + 3 * (self.steps - 1) * self.k * self.memory(facts) / 40

    def memory(self, facts: Facts) -> float:
        return 40 * min(self.reach * facts.links * (1 + (self.direction == "both")), facts.source_paths)


class TransitionFactors(FadingScorer):
    """Smoothed transitions, which also link what nobody had in turn: Σ fade^(steps back to w) cos(x(w), y(v)).

    x and y are the leading singular vectors, times their values, of the transitions plus half their transpose.
    """

    fade: float = Field(default=0.6, ge=0, le=1)
    factors: int = Field(default=256, ge=1)
    reach: int = Field(default=10, ge=1, le=100)
    decay: float = Field(default=0.7, gt=0, le=1)

    def obstacle(self, facts: Facts) -> str | None:
        return None if facts.timed else _NO_ORDER

    def fit(self, graph: Graph, threads: int) -> Dense:
        counts = transitions(graph, self.reach, self.decay)
        counts = (counts + counts.T / 2).tocsr()[: graph.linked, : graph.linked]
        counts = scaled(counts, (counts.sum(axis=1) + 3) ** -0.5, (counts.sum(axis=0) + 3) ** -0.5)
        left, values, right = singular(counts, self.factors, graph.seed)
        return Embedded.scores(faded(graph, self.fade), _directions(left * values), _directions(right * values))

    def reason(self, graph: Graph, count: int) -> str:
        return f"it is the kind that follows {first_two(count) or 'your history'}"

    def work(self, facts: Facts) -> float:
        return facts.links * 150 * self.reach + embedding_work(self.factors, self.reach * facts.links, facts)

    def memory(self, facts: Facts) -> float:
        return 60 * min(self.reach * facts.links, facts.source_paths) + embedding_memory(self.factors, facts)


def _directions(vectors: FloatArray) -> FloatArray:
    """A vector that is all rounding error has none."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors * (lengths > 1e-5) / np.maximum(lengths, 1e-5))
