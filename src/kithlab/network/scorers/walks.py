"""Scorers that look further than two steps."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from kithlab.base.arrays import Array, FloatArray, IntArray, Sparse
from kithlab.base.compiled import in_threads, kernel
from kithlab.config.algorithm import Facts, Grid
from kithlab.network.graph import Graph, inverse, scaled
from kithlab.network.listing import Candidates, Request
from kithlab.network.loop.arguments import Csr
from kithlab.network.loop.packing import doubles, pattern, valued
from kithlab.network.newcomer import Newcomer
from kithlab.network.ranking import rank
from kithlab.network.scorers.base import WeightedScorer, nearest
from kithlab.network.scores import Dense, Product, RowsOf, Scores
from kithlab.network.spreading import LANES, lane_table, multiply, single

# Nanoseconds for one pass over all sources.
_AFFORDABLE = 1e10
# The share of walks that power iteration stops early.
_REMAINDER = 0.005
_LOOSEST, _KEEP, _TABULATED = 1e-4, 200, 6000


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
        one_or_two = RowsOf(self.links(graph.history, self.orientation), graph.identity + self.beta * links)
        return Product(one_or_two, links, symmetric=not graph.directed)

    def fold_in(self, scores: Any, newcomer: Newcomer) -> Product:
        return Product(newcomer.links @ scores.left.right, scores.right)

    def work(self, facts: Facts) -> float:
        # A step reaches a node of degree paths / (2 links), on average; no row crosses a link twice.
        return 10 * facts.paths + 2 * min(facts.paths**2 / (2 * facts.links), 2 * facts.links * facts.sources)


class RootedPageRank(WeightedScorer):
    """The chance of being at v on a walk that returns to u with probability `restart` at each step.

    By power iteration, for every pair. On large data, or given `tolerance` or `keep`, by local pushes (Andersen,
    Chung and Lang, 2006): each u keeps its `keep` best candidates, and on an unweighted, undirected network a
    score is low by at most tolerance · |Γ(v)|.
    """

    orientation: Literal["out", "und"] = "und"
    restart: float = Field(default=0.3, ge=0.01, lt=1)
    tolerance: float | None = Field(default=None, ge=1e-12)
    keep: int | None = Field(default=None, ge=1)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        # One overall list needs few pairs from each of very many nodes.
        return {"keep": [40]} if facts.task == "links" and facts.sources > 125_000 else {}

    @property
    def _steps(self) -> int:
        return math.ceil(math.log(_REMAINDER) / math.log(1 - self.restart))

    def _iteration_work(self, nodes: int, links: int) -> float:
        return self._steps * nodes * (links / 25 + nodes / 3)

    def _iterates(self, nodes: int, links: int) -> bool:
        return not (self.tolerance or self.keep) and self._iteration_work(nodes, links) <= _AFFORDABLE

    def _tolerance(self, nodes: int) -> float:
        affordable = 2 * nodes / self.restart / _AFFORDABLE
        return self.tolerance or (_LOOSEST if self.keep else min(affordable, _LOOSEST))

    def visits(self, graph: Graph) -> Dense | Product:
        links = self.links(graph, self.orientation)
        strengths = links.sum(axis=1)
        steps = scaled(links, inverse(strengths))
        if not self._iterates(len(np.flatnonzero(graph.degree("und"))), len(graph.links)):
            pushes = partial(_push, valued(steps), self.restart, self._tolerance(graph.size))
            return Product(partial(_rows_of, pushes, graph.size), graph.identity)
        rows = partial(_iterated_rows, single(steps.T * (1 - self.restart)), self.restart, self._steps)
        return Dense(rows, balance=None if graph.directed else strengths)

    def fit(self, graph: Graph, threads: int) -> Scores:
        visits = self.visits(graph)
        return visits if isinstance(visits, Dense) else self._best(visits, graph, threads)

    def _best(self, scores: Product, graph: Graph, threads: int) -> Product:
        best = rank(scores, Candidates.of(graph), Request(self.keep or _KEEP), threads)
        return Product(scores.right, best.matrix(graph.size))

    def trail(self, scores: Any, graph: Graph) -> Product:
        """The walks of two steps, which are the likeliest."""
        links = self.links(graph, self.orientation)
        return Product(links, scaled(links, inverse(links.sum(axis=1))))

    def reason(self, graph: Graph, count: int) -> str:
        return f"walks reach it {super().reason(graph, count)}" if count else "walks of several steps reach it"

    def _whole(self, facts: Facts) -> bool:
        return self._iterates(facts.sources, facts.links)

    def cut_short(self, facts: Facts) -> bool:
        return not (self._whole(facts) or (self.stated("tolerance", facts) and self.stated("keep", facts)))

    def work(self, facts: Facts) -> float:
        if self._iterates(facts.sources, facts.links):
            return self._iteration_work(facts.sources, facts.links) + 5 * facts.sources**2
        pushes = min(2 / self._tolerance(facts.sources), 100 * facts.links)
        return 10 * facts.paths + facts.sources * pushes / self.restart

    def memory(self, facts: Facts) -> float:
        if self._whole(facts):
            return 100 * facts.links + 1000 * facts.sources
        return (80 if facts.task == "links" else 50) * facts.sources * min(self.keep or _KEEP, facts.targets)


class Salsa(RootedPageRank):
    """Twitter's who-to-follow: a walk back and forth between u's circle and whom they follow.

    The circle is u and its `circle` best nodes by rooted PageRank (Gupta et al., 2013).
    """

    circle: int = Field(default=50, ge=1)
    iterations: int = Field(default=5, ge=1)

    def fit(self, graph: Graph, threads: int) -> Scores:
        circles = pattern(nearest(self.visits(graph), graph, self.circle, threads) + graph.identity)
        links = self.links(graph, "out")
        strengths = doubles(inverse(links.sum(axis=1)))
        walks = partial(_salsa, valued(links), strengths, circles, self.restart, self.iterations)
        rows = partial(_rows_of, walks, graph.size)
        linked = graph.sources[graph.degree("und") > 0]
        if not self._tabulates(len(linked)):
            return self._best(Product(rows, graph.identity), graph, threads)
        # No row gives its column, which an undirected pair needs too, so all are held.
        table = np.zeros((len(linked) + 1,) * 2, np.float32)

        def fill(roots: IntArray) -> None:
            table[roots, :-1] = rows(roots)[:, : len(linked)].toarray()

        in_threads(fill, np.array_split(linked, 32), threads)
        return Dense(partial(_table_rows, table, False), partial(_table_rows, table, True))

    def trail(self, scores: Any, graph: Graph) -> Product:
        links = self.links(graph, "out")
        return Product(self.links(graph, self.orientation), scaled(links, inverse(links.sum(axis=1))))

    def _iterates(self, nodes: int, links: int) -> bool:
        # Circles from exact PageRank cost more, and made worse lists on three networks of four.
        return False

    def _tolerance(self, nodes: int) -> float:
        return self.tolerance or _LOOSEST

    def _tabulates(self, nodes: int) -> bool:
        return not (self.tolerance or self.keep) and nodes <= _TABULATED

    def _whole(self, facts: Facts) -> bool:
        return self._tabulates(facts.sources)

    def cut_short(self, facts: Facts) -> bool:
        return not (self._whole(facts) or self.stated("keep", facts))

    def work(self, facts: Facts) -> float:
        return super().work(facts) + 3 * self.iterations * self.circle * facts.links * 4

    def memory(self, facts: Facts) -> float:
        return super().memory(facts) + 4 * facts.sources**2 * self._whole(facts)


def _table_rows(table: FloatArray, transposed: bool, nodes: IntArray) -> FloatArray:
    """Nodes without links come last, and share the table's last row of zeros."""
    return (table.T if transposed else table)[np.minimum(nodes, len(table) - 1), :-1]


def _rows_of(fill: Callable[[IntArray, Csr], None], size: int, roots: IntArray) -> Sparse:
    # Room for full rows is only reserved: the pages that no entry reaches cost no memory.
    room = len(roots) * size
    out = Csr(np.zeros(len(roots) + 1, np.uint32), np.empty(room, np.uint32), np.empty(room))
    fill(roots, out)
    end = out.starts[-1]
    parts = (out.values[:end], out.columns[:end].view(np.int32), out.starts.view(np.int32))
    return sparse.csr_array(parts, shape=(len(roots), size))


def _iterated_rows(arrivals: Csr, restart: float, steps: int, roots: IntArray) -> FloatArray:
    size = len(arrivals.starts) - 1
    block = np.empty((len(roots), size), np.float32)
    now, then = lane_table(size), lane_table(size)
    for start in range(0, len(roots), LANES):
        some = roots[start : start + LANES].astype(np.int32)
        _iterate(arrivals, restart, steps, some, now, then, block[start : start + LANES])
    return block


@kernel()
def _iterate(arrivals: Csr, restart: float, steps: int, roots: Array, now: Array, then: Array, out: Array) -> None:
    """A walk in each lane. One that has not restarted after `steps` steps stays where it is."""
    now[:] = 0
    for lane, root in enumerate(roots):
        now[root, lane] = 1
    for _ in range(steps):
        multiply(arrivals, now, then)
        for lane, root in enumerate(roots):
            then[root, lane] += restart
        now, then = then, now
    # What dead ends swallowed would have started again from the root, so it only scales the rest.
    totals = np.zeros(LANES)
    for node in range(len(now)):
        for lane in range(LANES):
            totals[lane] += now[node, lane]
    for node in range(len(now)):
        for lane in range(len(roots)):
            out[lane, node] = now[node, lane] / totals[lane]


@kernel()
def _push(steps: Csr, restart: float, tolerance: float, roots: Array, out: Csr) -> None:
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
    restart: float,
    iterations: int,
    roots: Array,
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
