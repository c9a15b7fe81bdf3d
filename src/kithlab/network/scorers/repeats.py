"""Scores from a pair's own events, where what a user has had can come again."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from kithlab.base.arrays import FloatArray
from kithlab.config.algorithm import Facts
from kithlab.network.graph import Graph, matrix_of
from kithlab.network.newcomer import Newcomer
from kithlab.network.pair_history import event_sums, pair_history
from kithlab.network.scorers.base import Scorer
from kithlab.network.scores import Product


class OwnEvents(Scorer):
    bipartite = True
    adds_up: ClassVar[bool] = False
    """Whether the two directions' values are summed; otherwise the larger counts."""

    orientation: Literal["out", "in", "und"] = "out"
    """Whose events count: u's to v, v's to u, or both."""

    def values(self, graph: Graph) -> FloatArray:
        """For each pair of the `pair_history`."""
        raise NotImplementedError

    def fit(self, graph: Graph, threads: int) -> Product:
        pairs, values = pair_history(graph.history), self.values(graph.history)
        table = matrix_of(pairs.source, pairs.target, values, graph.size)
        if graph.directed and self.orientation != "und":
            return Product(graph.identity, table if self.orientation == "out" else table.T.tocsr())
        return Product(graph.identity, table + table.T if self.adds_up else table.maximum(table.T), symmetric=True)

    def fold_in(self, scores: Product, newcomer: Newcomer) -> Product:
        """A history says only what came later."""
        return Product(newcomer.graph.identity[:1, :1], newcomer.row(np.arange(1.0, len(newcomer.history) + 1)))

    def obstacle(self, facts: Facts) -> str | None:
        if facts.bipartite and self.orientation != "out":
            return "items have no events of their own, so its orientation must be out"
        return None if facts.linked_can_come else "it lists what a user has had, so it needs repeats: true"

    def work(self, facts: Facts) -> float:
        return 300 * facts.links


class MostFrequent(OwnEvents):
    """How many events the pair has had, each counted by its weight and its age if so stated."""

    adds_up = True

    weighted: bool = False
    half_life: float | None = Field(default=None, gt=0)

    def values(self, graph: Graph) -> FloatArray:
        return event_sums(graph, self.weighted, self.half_life)

    def reason(self, graph: Graph, count: int) -> str:
        return ("you have been in touch" if graph.items is None else "you have had it") + (
            " lately" if self.half_life else " before"
        )

    def obstacle(self, facts: Facts) -> str | None:
        return "half_life needs a time column" if self.half_life and not facts.timed else super().obstacle(facts)


class MostRecent(OwnEvents):
    """How late the pair's last event is: the share of all pairs' distinct last times that are no later."""

    def values(self, graph: Graph) -> FloatArray:
        times, places = np.unique(np.asarray(pair_history(graph).last), return_inverse=True)
        return (places + 1) / len(times)

    def reason(self, graph: Graph, count: int) -> str:
        return "among your latest" + " contacts" * (graph.items is None)

    def obstacle(self, facts: Facts) -> str | None:
        return super().obstacle(facts) if facts.timed else "it needs a time column"
