"""Graph filters: functions of P = NᵀN, where N is the links over the roots of both ends' degrees."""

from functools import partial

import numpy as np
from pydantic import Field

from kithlab.base.arrays import Array, FloatArray, IntArray, Sparse
from kithlab.base.compiled import kernel
from kithlab.config.algorithm import Facts
from kithlab.network.embedding import Embedded, embedding_memory, embedding_work, singular
from kithlab.network.graph import Graph, entry_rows, inverse, scaled
from kithlab.network.loop.arguments import Csr
from kithlab.network.scorers.base import FadingScorer, nearest
from kithlab.network.scores import Dense, Product, RowsOf
from kithlab.network.sequences import faded
from kithlab.network.spreading import LANES, lane_table, multiply, single


class Filter(FadingScorer):
    """A D^−beta h(P) D^beta, where D holds the targets' degrees."""

    beta: float = Field(default=0.3, ge=0, le=1)

    def normalised(self, graph: Graph) -> tuple[Sparse, FloatArray]:
        """N between the sources and the targets that have links; and D^beta."""
        sent, received = graph.degree("out"), graph.degree("in")
        links = scaled(graph.adjacency("out"), inverse(sent) ** 0.5, inverse(received) ** 0.5)
        return links[np.flatnonzero(sent)][:, : graph.linked], np.maximum(received, 1) ** self.beta


class GraphFilter(Filter):
    """Several steps back and forth along the links: h(P) = I − (I − P)^steps. Each row of it keeps its k best."""

    steps: int = Field(default=2, ge=1, le=32)
    k: int = Field(default=400, ge=1)

    def fit(self, graph: Graph, threads: int) -> Product:
        links, weights = self.normalised(graph)
        first = RowsOf(links.T.tocsr(), links)
        rows = Dense(
            partial(_filter_rows, first, single(links), single(links.T), self.steps, weights.astype(np.float32))
        )
        table = nearest(rows, graph, self.k, threads, sources=links.shape[1])
        table.data = table.data.clip(0)
        table.eliminate_zeros()
        return Product(faded(graph, self.fade), table, weights=1 / weights)

    def work(self, facts: Facts) -> float:
        return (
            facts.targets * ((self.steps - 1) * facts.links / 8 + 2 * facts.targets)
            + 10 * facts.source_paths
            + 3 * self.k * facts.links
        )

    def memory(self, facts: Facts) -> float:
        return 40 * self.k * facts.targets


def _filter_rows(first: RowsOf, forth: Csr, back: Csr, steps: int, weights: FloatArray, roots: IntArray) -> FloatArray:
    """Away from the root itself, h(P) is −(I − P)^steps. Only the first step is sparse."""
    size, once = len(back.starts) - 1, first(roots)
    block, between = np.empty((len(roots), size), np.float32), lane_table(len(forth.starts) - 1)
    rest, passed, lanes = lane_table(size), lane_table(size), entry_rows(once) % LANES
    for start in range(0, len(roots), LANES):
        some, rest[:] = roots[start : start + LANES], 0
        own = slice(once.indptr[start], once.indptr[start + len(some)])
        rest[once.indices[own], lanes[own]] = once.data[own]
        rest[some, np.arange(len(some))] -= 1
        for _ in range(steps - 1):
            multiply(forth, rest, between)
            multiply(back, between, passed)
            rest -= passed
        _lanes_to_rows(rest, weights, block[start : start + LANES])
    return block


@kernel(allocates=False)
def _lanes_to_rows(table: Array, weights: Array, rows: Array) -> None:
    # In stretches that stay in the cache while each lane is read from them.
    for start in range(0, len(table), 256):
        for lane in range(len(rows)):
            for node in range(np.uint64(start), np.uint64(min(start + 256, len(table)))):
                rows[lane, node] = table[node, lane] * weights[node]


class LowPass(Filter):
    """The smooth part of u's links: h(P) = V Vᵀ, for N's leading right singular vectors (Shen et al., 2021)."""

    factors: int = Field(default=256, ge=1)

    def fit(self, graph: Graph, threads: int) -> Dense:
        links, weights = self.normalised(graph)
        vectors, weights = singular(links, self.factors, graph.seed)[2], weights[: links.shape[1], None]
        return Embedded.scores(faded(graph, self.fade), vectors / weights, vectors * weights)

    def work(self, facts: Facts) -> float:
        return embedding_work(self.factors, facts.links, facts)

    def memory(self, facts: Facts) -> float:
        return embedding_memory(self.factors, facts)
