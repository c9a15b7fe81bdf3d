"""A training graph with the held-out links that judge it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from kithlab.base.arrays import BoolArray, FloatArray, IntArray, Sparse
from kithlab.base.pairs import distinct, oriented, pair_ends, pair_keys
from kithlab.data.dataset import Fold
from kithlab.network.graph import Graph, Links, entry_rows, local_codes, matrix_of
from kithlab.network.listing import Candidates, entries

RECIPROCAL = 2
_SAMPLE = 50_000


class Lineup(NamedTuple):
    """The relevant pairs among negatives, by source and then target."""

    source: IntArray
    target: IntArray
    hits: BoolArray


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
    given: Sparse | None = None
    """The given negatives. Only the test has them."""
    given_count: int = 0
    """How many there are; before the test, a sample stands for them."""

    @classmethod
    def of(cls, fold: Fold, overall: bool, **options: bool) -> tuple[Self, dict[str, int]]:
        """Also counts the new links that no method could find."""
        # A rating of 0 or less is a rating.
        events = replace(fold.held_out, value=None) if fold.seen.scale else fold.held_out
        if events.wanted is not None:
            # A return still undoes its purchase, whatever its type.
            events = events.take(events.wanted if events.value is None else events.wanted | (events.value < 0))
        graph, (held_out, foes) = Graph.seen_in(fold, **options), Links.with_foes(events, fold.seen.directed)
        known = held_out.among(local := local_codes(graph.nodes, len(fold.seen.ids.hashes)))
        source, target = known.source, known.target
        allowed = Candidates.of(graph).allows(source, target)
        repeated = int(np.count_nonzero(entries(graph.had.adjacency("out"), source, target)[~allowed]))
        to_a_foe = int(np.count_nonzero(entries(graph.history.foes, source, target)))
        source, target = source[allowed], target[allowed]
        counts = {
            "held_out": len(held_out) - repeated,
            "relevant": len(source),
            "relevant_with_a_new_node": int(np.count_nonzero(graph.with_a_new_end(source, target))),
            "with_an_unseen_node": len(held_out) - len(known),
            "to_a_follower": int((~allowed).sum()) - repeated - to_a_foe,
            "to_an_earlier_foe": to_a_foe,
            "held_out_foes": len(foes),
            "repeats_of_a_known_link": repeated,
        }
        relevant = _marks(graph, source, target, overall)
        holdout = cls(graph, (relevant + relevant.multiply(relevant.T)).tocsr().sorted_indices(), overall)
        if fold.seen.negatives is None:
            return holdout, counts
        stated = Links.with_foes(fold.seen.negatives, graph.directed)[0]
        if fold.stage != "test":
            return replace(holdout, given_count=len(stated)), counts
        known = stated.among(local)
        usable = known.take(holdout._can_miss(*oriented(known.source, known.target, graph.directed)))
        counts |= {"negatives": len(usable), "negatives_that_are_links_or_no_candidates": len(stated) - len(usable)}
        given = _marks(graph, usable.source, usable.target, overall)
        return replace(holdout, given=given, given_count=len(usable)), counts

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

    @cached_property
    def known_and_new(self) -> dict[str, Self]:
        """If a relevant link has an end that is new: those links, and the others."""
        (source, target), parts = self.pairs, {}
        new = self.graph.with_a_new_end(source, target)
        for group, kept in (("known", ~new), ("new", new)) if new.any() else ():
            if kept.any():
                relevant = matrix_of(source[kept], target[kept], self.relevant.data[kept], self.graph.size)
                parts[group] = replace(self, relevant=relevant)
        return parts

    def _can_miss(self, source: IntArray, target: IntArray) -> BoolArray:
        missing: BoolArray = self.candidates.allows(source, target) & (entries(self.relevant, source, target) == 0)
        return missing

    @property
    def sampled(self) -> bool:
        """Whether the lineup's negatives are drawn by lot, and are not the given ones or all that there are."""
        return self.given is None and len(self.graph.sources) * self.graph.targets > self._draws

    @property
    def _draws(self) -> int:
        return max(_SAMPLE, 4 * int(self.relevant.nnz), self.given_count)

    @cached_property
    def lineup(self) -> Lineup:
        graph, sources = self.graph, self.graph.sources
        if self.given is not None:
            source, target = entry_rows(self.given), self.given.indices
        else:
            every, random = len(sources) * graph.targets, np.random.default_rng([graph.seed, *graph.stage.encode()])
            rows, target = np.divmod(
                random.integers(every, size=self._draws) if self.sampled else np.arange(every), graph.targets
            )
            source, target = oriented(sources[rows], target, not self.candidates.unordered)
            source, target = source[missing := self._can_miss(source, target)], target[missing]
        source, target = pair_ends(distinct(np.append(pair_keys(source, target), pair_keys(*self.pairs))))
        return Lineup(source, target, entries(self.relevant, source, target) > 0)


def _marks(graph: Graph, source: IntArray, target: IntArray, overall: bool) -> Sparse:
    """In a list for each user, a pair without direction is in the rows of both its ends."""
    marks = matrix_of(*oriented(source, target, graph.directed), np.ones(len(source), np.int8), graph.size)
    return marks if graph.directed or overall else marks + marks.T
