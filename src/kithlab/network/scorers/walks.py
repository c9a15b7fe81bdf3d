"""Scorers that look further than two steps."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from kithlab.base.arrays import Array, IntArray, Sparse
from kithlab.base.compiled import kernel
from kithlab.config.algorithm import Facts, Grid
from kithlab.network.graph import Graph, inverse, scaled
from kithlab.network.listing import Candidates, Request
from kithlab.network.loop.arguments import Csr
from kithlab.network.loop.packing import doubles, pattern
from kithlab.network.ranking import rank
from kithlab.network.scorers.base import WeightedScorer
from kithlab.network.scores import Product, RowsOf


class LocalPath(WeightedScorer):
    """Paths of two steps and, counting less, of three: A² + beta · A³ (Zhou, Lü and Zhang, 2009)."""

    orientation: Literal["out", "und"] = "out"
    beta: float = Field(default=0.01, gt=0)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        sides: Grid = {"orientation": ["out", "und"]} if facts.directed else {}
        return sides | {"beta": [0.001, 0.03]} if facts.paths < 1e7 else {}

    def fit(self, graph: Graph, threads: int) -> Product:
        links = self.links(graph, self.orientation)
        one_or_two = sparse.eye_array(graph.size, format="csr") + self.beta * links
        return Product(RowsOf(links, one_or_two), links, symmetric=not graph.directed)

    def work(self, facts: Facts) -> float:
        # A step reaches a node of degree paths / (2 links), on average; no row crosses a link twice.
        return 10 * facts.paths + 2 * min(facts.paths**2 / (2 * facts.links), 2 * facts.links * facts.sources)


class RootedPageRank(WeightedScorer):
    """The chance of being at v on a walk that returns to u with probability `restart` at each step.

    Computed by local pushes (Andersen, Chung and Lang, 2006). On an unweighted, undirected network
    a score is low by at most tolerance · |Γ(v)|. Each u keeps its `keep` best candidates.
    """

    orientation: Literal["out", "und"] = "und"
    restart: float = Field(default=0.3, ge=0.01, lt=1)
    tolerance: float = Field(default=1e-4, ge=1e-12)
    keep: int = Field(default=200, ge=1)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        # One overall list needs few pairs from each of very many nodes.
        return {"keep": [40]} if facts.task == "links" and facts.sources > 125_000 else {}

    def visits(self, graph: Graph) -> Callable[[IntArray], Sparse]:
        links = self.links(graph, self.orientation)
        steps = _valued(scaled(links, inverse(links.sum(axis=1))))
        return lambda roots: _rows_of(
            roots, graph.size, lambda out: _push(steps, roots, self.restart, self.tolerance, out)
        )

    def rows(self, graph: Graph, threads: int) -> Callable[[IntArray], Sparse]:
        return self.visits(graph)

    def fit(self, graph: Graph, threads: int) -> Product:
        identity = sparse.eye_array(graph.size, format="csr")
        best = rank(Product(self.rows(graph, threads), identity), Candidates.of(graph), Request(self.keep), threads)
        return Product(identity, best.matrix(graph.size))

    def work(self, facts: Facts) -> float:
        return 10 * facts.paths + facts.sources * min(2 / self.tolerance, 100 * facts.links) / self.restart

    def memory(self, facts: Facts) -> float:
        return (80 if facts.task == "links" else 50) * facts.sources * min(self.keep, facts.targets)


class Salsa(RootedPageRank):
    """Twitter's who-to-follow: a walk back and forth between u's circle and whom they follow.

    The circle is u and its `circle` best nodes by rooted PageRank (Gupta et al., 2013).
    """

    circle: int = Field(default=50, ge=1)
    iterations: int = Field(default=5, ge=1)

    def rows(self, graph: Graph, threads: int) -> Callable[[IntArray], Sparse]:
        identity = sparse.eye_array(graph.size, format="csr")
        trusted = rank(Product(self.visits(graph), identity), Candidates.anyone(graph), Request(self.circle), threads)
        circles = pattern(trusted.matrix(graph.size) + identity)
        links = self.links(graph, "out")
        follows, strengths = _valued(links), doubles(inverse(links.sum(axis=1)))
        return lambda roots: _rows_of(
            roots,
            graph.size,
            lambda out: _salsa(follows, strengths, circles, roots, self.restart, self.iterations, out),
        )

    def work(self, facts: Facts) -> float:
        return super().work(facts) + 3 * self.iterations * self.circle * facts.links * 4


def _valued(matrix: Sparse) -> Csr:
    return pattern(matrix)._replace(values=doubles(matrix.data))


def _rows_of(roots: IntArray, size: int, fill: Callable[[Csr], None]) -> Sparse:
    # Room for full rows is only reserved: the pages that no entry reaches cost no memory.
    room = len(roots) * size
    out = Csr(np.zeros(len(roots) + 1, np.uint32), np.empty(room, np.uint32), np.empty(room))
    fill(out)
    end = out.starts[-1]
    parts = (out.values[:end], out.columns[:end].view(np.int32), out.starts.view(np.int32))
    return sparse.csr_array(parts, shape=(len(roots), size))


@kernel()
def _push(steps: Csr, roots: Array, restart: float, tolerance: float, out: Csr) -> None:
    size = len(steps.starts) - 1
    settled, pending, queue = np.zeros(size), np.zeros(size), np.zeros(size + 1, np.uint32)
    state = np.zeros(size, np.uint8)  # 0 unseen, 1 seen, 2 queued
    end = 0
    for row in range(len(roots)):
        root, start, head, tail = roots[row], end, 0, 1
        queue[0], pending[root], state[root], out.columns[end] = root, 1.0, 2, root
        end += 1
        first = True
        while head != tail:
            node = queue[head]
            head = head + 1 if head < size else 0
            mass, pending[node], state[node] = pending[node], 0.0, 1
            settled[node] += restart * mass
            # From a dead end the walk goes back to the root.
            dead_end = steps.starts[node] == steps.starts[node + 1]
            for entry in range(np.int64(steps.starts[node]), np.int64(steps.starts[node + 1]) + dead_end):
                other = np.uint32(root) if dead_end else steps.columns[entry]
                pending[other] += (1 - restart) * mass * (1.0 if dead_end else steps.values[entry])
                if state[other] == 0:
                    state[other], out.columns[end] = 1, other
                    end += 1
                degree = max(float(steps.starts[other + 1] - steps.starts[other]), 1.0)
                # The root's neighbours always push, so that even a hub's list reaches two steps out.
                if state[other] == 1 and (first or pending[other] > tolerance * degree):
                    state[other], queue[tail] = 2, other
                    tail = tail + 1 if tail < size else 0
            first = False
        for place in range(start, end):
            node = out.columns[place]
            out.values[place] = settled[node] + restart * pending[node]
            settled[node], pending[node], state[node] = 0.0, 0.0, 0
        out.starts[row + 1] = end


@kernel()
def _salsa(
    follows: Csr,
    inverse_strengths: Array,
    circles: Csr,
    roots: Array,
    restart: float,
    iterations: int,
    out: Csr,
) -> None:
    size = len(inverse_strengths)
    authority, received, hub = np.zeros(size), np.zeros(size), np.zeros(size)
    end = 0
    for row in range(len(roots)):
        root, start = roots[row], end
        circle = circles.columns[circles.starts[root] : circles.starts[root + 1]]
        for member in circle:
            hub[member] = 1 / len(circle)
            for entry in range(follows.starts[member], follows.starts[member + 1]):
                followed = follows.columns[entry]
                if received[followed] == 0:
                    out.columns[end] = followed
                    end += 1
                received[followed] += follows.values[entry]
        for _ in range(iterations):
            for place in range(start, end):
                authority[out.columns[place]] = 0
            for member in circle:
                share = hub[member] * inverse_strengths[member]
                for entry in range(follows.starts[member], follows.starts[member + 1]):
                    authority[follows.columns[entry]] += share * follows.values[entry]
            for place in range(start, end):
                followed = out.columns[place]
                out.values[place] = authority[followed]
                authority[followed] /= received[followed]
            for member in circle:
                back = 0.0
                for entry in range(follows.starts[member], follows.starts[member + 1]):
                    back += authority[follows.columns[entry]] * follows.values[entry]
                hub[member] = (1 - restart) * back + restart * (member == root)
        for place in range(start, end):
            received[out.columns[place]] = 0
        out.starts[row + 1] = end
