"""Full lists from a fitted method, in a graph's numbers: its own pairs first, and then those of its fallbacks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.pairs import pair_keys
from kithlab.network.fusion.pool import Fused, Pool
from kithlab.network.graph import Graph
from kithlab.network.listing import Listing, Request
from kithlab.network.newcomer import Newcomer
from kithlab.network.ranking import Lists, best_of
from kithlab.network.scores import ByTarget
from kithlab.serving.voices import Voice, allowed_only

_FILLER = "popular; the model has no more to offer"
_NEW_FILLER = "new; the model has no more to offer"
_COMBINED = -1


@dataclass(frozen=True)
class Advice:
    listing: Listing
    voices: IntArray
    """Whose each pair is."""
    pool: Pool | None = None
    newcomer: Newcomer | None = None


@dataclass
class Lister:
    graph: Graph
    voices: Sequence[Voice]
    """One scorer, or a combiner's members."""
    spares: Sequence[Voice]
    """Where those have no more to offer. The last lists everything, by popularity."""
    fused: Fused | None = None
    lead: int = 0
    """The member that goes on where the combiner's pool ends."""
    depth: int = 0
    """How much of each member's list makes a source's pool."""
    whole: tuple[Pool, FloatArray] | None = None
    """For one list of the whole network, the one pool and the combiner's scores for it."""

    def lists(self, request: Request, threads: int, overall: bool = False, newcomer: Newcomer | None = None) -> Advice:
        def lists_of(voice: Voice) -> Lists:
            return voice.lists_for(newcomer) if newcomer else voice.overall if overall else voice.ranker

        assert request.sources is not None
        every, pool = [*self.voices, *self.spares], None
        chain = [self.lead, *range(len(self.voices), len(every))]
        if self.fused and not (self.whole and newcomer):
            pool, scores = self.whole or self._pool(list(map(lists_of, self.voices)), request.sources, threads)
            pairs = Listing(pool.source, pool.target, scores)
            if self.whole:
                pairs = pairs.take(np.isin(pool.source, request.sources)) if overall else self._rows(request.sources)
            listing = best_of(allowed_only(pairs, request.allowed), self.graph.hashes, overall, request.top)
            advice = Advice(listing, np.full(len(listing), _COMBINED), pool, newcomer)
        else:
            listing = lists_of(self.voices[chain.pop(0)])(request, threads)
            advice = Advice(listing, np.full(len(listing), self.lead), None, newcomer)
        for spare in chain:
            if len(advice.listing) < request.top * (1 if overall else len(request.sources)):
                advice = _filled(advice, spare, lists_of(every[spare]), request, overall, threads)
        return advice

    def _pool(self, members: Sequence[Lists], sources: IntArray, threads: int) -> tuple[Pool, FloatArray]:
        assert self.fused
        pool = Pool.of(members, self.graph, Request(self.depth, sources), False, self.depth, threads)
        return pool, self.fused(pool, threads)

    def _rows(self, sources: IntArray) -> Listing:
        pairs = self._whole_by_source
        ends = zip(*(np.searchsorted(pairs.source, sources, side) for side in ("left", "right")), strict=True)
        return pairs.take(np.concatenate([np.empty(0, int), *(np.arange(*each) for each in ends)]))

    @cached_property
    def _whole_by_source(self) -> Listing:
        """An undirected pair is in the rows of both its ends."""
        assert self.whole
        pool, scores = self.whole
        if self.graph.directed:
            return Listing(pool.source, pool.target, scores)
        pairs = Listing(np.append(pool.source, pool.target), np.append(pool.target, pool.source), np.tile(scores, 2))
        return pairs.take(np.argsort(pairs.source, kind="stable"))

    def scores(self, source: IntArray, target: IntArray, threads: int) -> FloatArray:
        """Of distinct pairs, sorted by source and then target."""
        members = [voice.at(source, target, threads) for voice in self.voices]
        if not self.fused:
            return members[0]
        pool, scores = self.whole or self._pool([each.ranker for each in self.voices], np.unique(source), threads)
        return pool.beside(source, target, np.array(members, np.float32)).anywhere(self.fused, scores, threads)

    def reasons(self, advice: Advice, names: list[str], threads: int) -> list[str]:
        listing, voices, reasons = advice.listing, advice.voices.copy(), np.full(len(advice.voices), _FILLER, object)
        reasons[self.graph.new[listing.target]] = _NEW_FILLER
        if advice.pool is not None and (combined := voices == _COMBINED).any():
            places = advice.pool.places(listing.source[combined], listing.target[combined])
            places, back = np.unique(places, return_inverse=True)
            voices[combined] = self._lifters(advice.pool, places, threads)[back]
        for number, voice in enumerate([*self.voices, *self.spares]):
            filler = number >= len(self.voices) and isinstance(voice.scores, ByTarget)
            if not filler and (own := voices == number).any():
                reasons[own] = voice.reasons(listing.source[own], listing.target[own], names, advice.newcomer)
        return list(reasons)

    def _lifters(self, pool: Pool, places: IntArray, threads: int) -> IntArray:
        """Of the members that list a pair, the one without whose score it falls lowest, or else that lists it first."""
        assert self.fused
        if len(pool.lists) == 1:
            return np.zeros(len(places), int)
        ranks = np.full((len(pool.lists), len(places)), np.inf, np.float32)
        without = ranks.copy()
        for member, listed in enumerate(pool.lists):
            everywhere = np.full(len(pool), np.inf, np.float32)
            everywhere[listed] = Listing(pool.source[listed], listed, listed).ranks(pool.overall)  # type: ignore[arg-type]
            ranks[member] = everywhere[places]
            if len(own := places[ranks[member] < np.inf]):
                scores = pool.scores[:, own]
                scores[member] = 0
                others = pool.beside(pool.source[own], pool.target[own], scores)
                without[member, ranks[member] < np.inf] = self.fused(others, threads)
        return np.asarray(np.where(without == without.min(axis=0), ranks, np.inf).argmin(axis=0))


def _filled(advice: Advice, voice: int, lists: Lists, request: Request, overall: bool, threads: int) -> Advice:
    """Short lists go on with another voice's pairs, at score 0."""
    own, sources = advice.listing, np.asarray(request.sources)
    lengths = 0 if overall else np.searchsorted(own.source, sources, "right") - np.searchsorted(own.source, sources)
    more = lists(replace(request, sources=sources if overall else sources[lengths < request.top]), threads)
    source, target = np.append(own.source, more.source), np.append(own.target, more.target)
    kept = np.sort(np.unique(pair_keys(source, target), return_index=True)[1])
    kept = kept if overall else kept[np.argsort(source[kept], kind="stable")]
    both = Listing(source, target, np.append(own.score, 0 * more.score) + 0)
    kept = kept[both.take(kept).ranks(overall) <= request.top]
    return replace(advice, listing=both.take(kept), voices=np.append(advice.voices, np.full(len(more), voice))[kept])
