"""Someone who is not in a graph, known only by a history of links into it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from kithlab.base.arrays import FloatArray, IntArray, Sparse
from kithlab.network.graph import Graph, entry_rows
from kithlab.network.sequences import fading

# Peers are sought among so many of each node's followers, so that a request does not slow as the log grows.
_MOST_HOLDERS = 500


@dataclass(frozen=True)
class Newcomer:
    graph: Graph
    history: IntArray
    """Distinct nodes, the oldest first."""

    def _row(self, nodes: IntArray, values: FloatArray) -> Sparse:
        return sparse.csr_array((values, nodes, [0, len(nodes)]), shape=(1, self.graph.size))

    def row(self, values: FloatArray) -> Sparse:
        """A matrix of one row, with a value for each node of the history. Those of 0 are left out."""
        return self._row(self.history[values > 0], values[values > 0])

    @property
    def links(self) -> Sparse:
        return self.row(np.ones(len(self.history)))

    def faded(self, fade: float) -> Sparse:
        return self.row(fading(np.arange(len(self.history))[::-1], fade))

    @cached_property
    def _alike(self) -> tuple[IntArray, FloatArray]:
        holders, links = self.graph.adjacency("in"), self.graph.adjacency("out")
        # A row ends in its least linked nodes, for whom a shared link counts most.
        rows = (
            holders.indices[holders.indptr[node] : holders.indptr[node + 1]][-_MOST_HOLDERS:] for node in self.history
        )
        theirs = links[nodes := np.unique(np.concatenate([*rows]))]
        shared = np.bincount(entry_rows(theirs), np.isin(theirs.indices, self.history), len(nodes))
        cosines = shared / np.sqrt(np.diff(theirs.indptr) * float(len(self.history)))
        order = np.argsort(-cosines, kind="stable")
        return nodes[order], cosines[order]

    def peers(self, count: int) -> Sparse:
        """One row, with the cosines of the nodes whose links are most like the history."""
        return self._row(self._alike[0][:count], self._alike[1][:count])

    @property
    def stand_in(self) -> IntArray:
        """The one node that lends its features and its ties: the nearest peer, or else the least linked."""
        return np.append(self._alike[0][:1], self.graph.size - 1)[:1].astype(np.int32)
