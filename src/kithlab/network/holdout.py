"""A training graph with the held-out links that judge it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray, Sparse
from kithlab.base.pairs import oriented
from kithlab.data.dataset import Fold
from kithlab.network.graph import Graph, Links, entry_rows, local_codes, matrix_of
from kithlab.network.listing import Candidates, entries

RECIPROCAL = 2


@dataclass(frozen=True, eq=False)
class Holdout:
    graph: Graph
    relevant: Sparse
    """The held-out links that are candidates: RECIPROCAL where the reverse is one too, else 1."""
    overall: bool
    part: IntArray | None = None
    """The sources of a job that takes only a range of them."""
    thresholds: FloatArray | None = None
    """For its AUC: the scores of the relevant pairs of all ranges."""

    @classmethod
    def of(cls, fold: Fold, overall: bool, **options: bool) -> tuple[Self, dict[str, int]]:
        """Also counts the new links that no method could find."""
        # A rating of 0 or less is a rating.
        events = replace(fold.held_out, value=None) if fold.seen.scale else fold.held_out
        graph, (held_out, foes) = Graph.seen_in(fold, **options), Links.with_foes(events, fold.seen.directed)
        known = held_out.among(local_codes(graph.nodes, len(fold.seen.ids.hashes)))
        source, target = known.source, known.target
        allowed = Candidates.of(graph).allows(source, target)
        repeated = int(np.count_nonzero(entries(graph.adjacency("out"), source, target)))
        to_a_foe = int(np.count_nonzero(entries(graph.foes, source, target)))
        source, target = source[allowed], target[allowed]
        counts = {
            "held_out": len(held_out) - repeated,
            "relevant": len(source),
            "with_an_unseen_node": len(held_out) - len(known),
            "to_a_follower": int((~allowed).sum()) - repeated - to_a_foe,
            "to_an_earlier_foe": to_a_foe,
            "held_out_foes": len(foes),
            "repeats_of_a_known_link": repeated,
        }
        relevant = matrix_of(*oriented(source, target, graph.directed), np.ones(len(source), np.int8), graph.size)
        if not graph.directed and not overall:
            relevant = relevant + relevant.T
        return cls(graph, (relevant + relevant.multiply(relevant.T)).tocsr().sorted_indices(), overall), counts

    @property
    def train(self) -> Graph:
        return self.graph

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates.of(self.graph, self.overall)

    @cached_property
    def pairs(self) -> tuple[IntArray, IntArray]:
        """The relevant links' ends."""
        return entry_rows(self.relevant), self.relevant.indices

    @cached_property
    def users(self) -> IntArray:
        """The sources that have a relevant link."""
        return np.flatnonzero(np.diff(self.relevant.indptr)).astype(np.int32)
