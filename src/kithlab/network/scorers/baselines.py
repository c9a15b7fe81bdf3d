"""Scorers that ignore the paths between two nodes."""

from functools import partial

import numpy as np

from kithlab.base.arrays import FloatArray, HashArray, IntArray
from kithlab.base.compiled import kernel
from kithlab.base.hashing import pair_hash, salted
from kithlab.config.algorithm import Facts
from kithlab.network.graph import Graph
from kithlab.network.scorers.base import Scorer, WeightedScorer
from kithlab.network.scores import ByTarget, Dense

_pair_hash = kernel(allocates=False)(pair_hash)


class Random(Scorer):
    """A control: uniform on (0, 1], from the seed and the two ids."""

    bipartite = True

    def fit(self, graph: Graph, threads: int) -> Dense:
        rows = partial(_uniform_rows, salted(graph.hashes, "random"), graph.targets, graph.directed)
        return Dense(rows, None if graph.directed else rows)

    def reason(self, graph: Graph, count: int) -> str:
        return "drawn at random"

    def work(self, facts: Facts) -> float:
        return 15 * facts.sources * facts.targets


def _uniform_rows(hashes: HashArray, targets: int, directed: bool, sources: IntArray) -> FloatArray:
    block = np.empty((len(sources), targets), np.float32)
    _fill_uniform(hashes[sources], hashes, directed, block)
    return block


@kernel(allocates=False)
def _fill_uniform(sources: HashArray, targets: HashArray, directed: bool, block: FloatArray) -> None:
    for row in range(block.shape[0]):
        for column in range(block.shape[1]):
            first, second = sources[row], targets[column]
            if not directed:
                first, second = max(first, second), min(first, second)
            block[row, column] = (np.int32(_pair_hash(first, second) >> np.uint64(40)) + 1) * 2.0**-24


class Popularity(WeightedScorer):
    """The most followed come first: |Γin(v)|."""

    bipartite = True

    def fit(self, graph: Graph, threads: int) -> ByTarget:
        return ByTarget.of(graph.degree("in", self.weighted, self.half_life))

    def reason(self, graph: Graph, count: int) -> str:
        return "popular lately" if self.half_life else "popular"

    def work(self, facts: Facts) -> float:
        return 100 * facts.links


class PreferentialAttachment(Popularity):
    """The well linked link to each other: |Γout(u)| · |Γin(v)| (Barabási et al., 2002)."""

    def fit(self, graph: Graph, threads: int) -> ByTarget:
        sent = graph.degree("out", self.weighted, self.half_life)
        return ByTarget.of(graph.degree("in", self.weighted, self.half_life), slopes=sent)
