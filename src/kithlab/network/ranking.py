"""Running the row loop over chunks of sources, on threads, and merging what comes back."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import sparse

from kithlab.base.arrays import FloatArray, HashArray, IntArray
from kithlab.base.compiled import in_threads
from kithlab.base.hashing import tie_hash
from kithlab.base.pairs import order_by, pair_keys, run_starts
from kithlab.errors import KithlabError
from kithlab.network.graph import entry_rows
from kithlab.network.listing import Candidates, Listing, Request
from kithlab.network.loop import packing
from kithlab.network.loop.arguments import Asked, Scope, new_workspace
from kithlab.network.loop.rows import score_rows, score_sorted_rows
from kithlab.network.loop.selection import (
    EVERY_TARGET,
    SORTS_UP_TO,
    Output,
    Selection,
    flush,
    new_output,
    new_selection,
    score_keys,
    select,
)
from kithlab.network.loop.tally import Tally, bins_of, new_tally
from kithlab.network.scores import ByTarget, Dense, Product, Scores

Label = TypeVar("Label")
Lists = Callable[[Request, int], Listing]
"""What answers a request on so many threads."""

# Four sums fill a vector register. More were slower than another traversal.
_LANES = 4
_CHUNK_CELLS = 2_000_000
_NO_BINS = np.empty(0, np.int64)


def rank(scores: Scores, candidates: Candidates, request: Request, threads: int = 1) -> Listing:
    return Ranker([scores], candidates)(request, threads)


def rank_each(
    models: Iterable[tuple[Label, Scores]], candidates: Candidates, request: Request, threads: int = 1
) -> Iterator[tuple[Label, Listing]]:
    """Rank a stream of models; consecutive ones that follow the same paths share a traversal."""
    waiting: list[tuple[Label, Scores]] = []

    def drain() -> Iterator[tuple[Label, Listing]]:
        listings = Ranker([scores for _, scores in waiting], candidates).each(request, threads) if waiting else []
        return ((waiting.pop(0)[0], listing) for listing in listings)

    # On a small graph, compiling a wider loop takes longer than all that it could save.
    lanes = _LANES if candidates.excluded.nnz > 50_000 and request.thresholds is None else 1
    for label, scores in models:
        if waiting and not packing.same_paths(waiting[0][1], scores):
            yield from drain()
        waiting.append((label, scores))
        # Averaging with the transpose gives each model factors of its own.
        shares = isinstance(scores, Product) and (scores.symmetric or not candidates.unordered)
        if len(waiting) == lanes or not shares:
            del scores
            yield from drain()
    yield from drain()


def merge(parts: Sequence[Listing], candidates: Candidates, top: int) -> Listing:
    """The listing of all sources from those of consecutive ranges of them, exactly."""
    if len(parts) == 1:
        return parts[0]
    whole = Listing(
        source=np.concatenate([part.source for part in parts]),
        target=np.concatenate([part.target for part in parts]),
        score=np.concatenate([part.score for part in parts]),
        answers=np.sum([part.answers for part in parts], axis=0),
        bins=np.sum([part.bins for part in parts], axis=0),
        thresholds=parts[0].thresholds,
    )
    return _in_order(whole, candidates.hashes, True, top) if candidates.overall else whole


def best_first(listing: Listing, hashes: HashArray) -> IntArray:
    """The order of the kernel's keys."""
    ties = tie_hash(hashes[listing.source], hashes[listing.target]).astype(np.int64)
    return order_by(pair_keys(score_keys(listing.score), ties), listing.source, listing.target)[::-1]


def _in_order(listing: Listing, hashes: HashArray, overall: bool, top: int) -> Listing:
    """Sort as the kernel does, and cut to `top`."""
    order = best_first(listing, hashes)
    listing = listing.take(order if overall else order[np.argsort(listing.source[order], kind="stable")])
    return listing.take(listing.ranks(overall) <= top)


def best_of(pairs: Listing, hashes: HashArray, overall: bool, top: int) -> Listing:
    """The lists of scored pairs, which come by source. Ties fall as they do in the row loop."""
    top, scores = min(top, len(pairs)), np.array(pairs.score, np.float32)
    output = new_output(1 if overall else len(run_starts(pairs.source)), top, 1)
    select(pairs.source, pairs.target, scores, hashes, overall, new_selection(top, 1), output)
    return _unpacked(output, 0, hashes, overall, top)


def _unpacked(output: Output, lane: int, hashes: HashArray, overall: bool, top: int) -> Listing:
    length = output.lengths[lane]
    listing = Listing(output.sources[lane, :length], output.targets[lane, :length], output.scores[lane, :length])
    if not np.isfinite(listing.score).all():
        raise KithlabError("a score is not a number, or exceeds float32's range (3e38); scale the weights down")
    return listing if top <= SORTS_UP_TO else _in_order(listing, hashes, overall, top)


class Ranker:
    """One model, or several Products with the same paths, packed for any number of requests from any threads."""

    def __init__(self, models: Sequence[Scores], candidates: Candidates) -> None:
        if not isinstance(models[0], Scores):
            found = type(models[0]).__name__
            raise KithlabError(f"a scorer's fit must return a Product, Dense or ByTarget, not a {found}")
        models = [scores.mean_with_transpose() for scores in models] if candidates.unordered else models
        self.first, self.candidates, self.used = models[0], candidates, len(models)
        self.size, self.width = len(candidates.hashes), 1 if len(models) == 1 else _LANES
        self.scope, self.local = packing.scope(candidates), threading.local()
        if isinstance(self.first, ByTarget):
            self.line = packing.line(self.first, candidates)
        else:
            self.factors_of = packing.factors([*models, *[self.first] * (self.width - self.used)], candidates)
            self.correction = packing.correction(models, self.size)

    def __call__(self, request: Request, threads: int = 1) -> Listing:
        return self.each(request, threads)[0]

    def each(self, request: Request, threads: int = 1) -> list[Listing]:
        """Every model's listing, from one traversal."""
        candidates, first, width, thresholds = self.candidates, self.first, self.width, request.thresholds
        sources = (candidates.sources if request.sources is None else request.sources).astype(np.int32)
        top = min(request.top, candidates.targets * (self.size if candidates.overall else 1))
        asked = Asked(*request.asked, np.zeros((self.used, len(request.asked[0])), np.float32))
        allowed = EVERY_TARGET if request.allowed is None else request.allowed
        scope = self._unmasked if request.unmasked else self.scope
        states: dict[int, tuple[Selection, Tally]] = {}

        def unpack(output: Output) -> list[Listing]:
            return [_unpacked(output, lane, candidates.hashes, candidates.overall, top) for lane in range(self.used)]

        def score_chunk(chunk: IntArray) -> list[Listing]:
            if not hasattr(self.local, "work"):
                self.local.work = new_workspace(self.size, width)
            if (thread := threading.get_ident()) not in states:
                states[thread] = new_selection(top, width, allowed), new_tally(thresholds, self.size)
            (selection, tally), output = states[thread], new_output(len(chunk) * (not candidates.overall), top, width)
            if isinstance(first, ByTarget):
                if top:
                    score_sorted_rows(chunk, *self.line, scope, self.local.work, selection, output)
            elif len(chunk):
                inputs = ((0,) * width, chunk, self.factors_of(chunk), self.correction, scope)
                score_rows(*inputs, self.local.work, selection, tally, asked, output)
            return unpack(output)

        def finish(selection: Selection) -> list[Listing]:
            flush(selection, output := new_output(1, top, width))
            return unpack(output)

        chunks = in_threads(score_chunk, self._chunks(sources, top, threads), threads)
        chunks = [finish(selection) for selection, _ in states.values()] if candidates.overall else chunks
        if isinstance(first, ByTarget) and len(asked.sources):
            own = np.append(sources, -1)[np.searchsorted(sources, asked.sources)] == asked.sources
            asked.answers[0] = first.at(asked.sources, asked.targets) * own
        bins = _NO_BINS if thresholds is None else self._bins(sources, thresholds, [t for _, t in states.values()])
        listings = (merge(parts, candidates, top) for parts in zip(*chunks, strict=True))
        return [
            Listing(each.source, each.target, each.score, answers, bins, thresholds)
            for each, answers in zip(listings, asked.answers, strict=True)
        ]

    @cached_property
    def _unmasked(self) -> Scope:
        return self.scope._replace(excluded=packing.pattern(sparse.csr_array((self.size, self.size))))

    def _chunks(self, sources: IntArray, top: int, threads: int) -> list[IntArray]:
        """The hubs come first, so threads end together. A dense block's size is fixed, as it affects rounding."""
        wide = isinstance(self.first, Dense) or callable(getattr(self.first, "left", None))
        cells = self.candidates.targets if wide else 1 if self.candidates.overall else top * self.width
        pieces = 32 if wide or threads > 1 else 1
        length = min(max(len(sources) // pieces, 256), max(_CHUNK_CELLS // max(cells, 1), 32))
        return [sources[start : start + length] for start in range(0, max(len(sources), 1), length)]

    def _bins(self, sources: IntArray, thresholds: FloatArray, tallies: list[Tally]) -> IntArray:
        if isinstance(self.first, ByTarget):
            return self._bins_by_target(self.first, sources, thresholds)
        bins: IntArray = np.sum([tally.bins for tally in tallies], axis=0)
        unvisited = self.candidates.per_source[sources].sum() - bins.sum()
        bins[bins_of(np.zeros(1, np.float32), thresholds)] += unvisited
        return bins

    def _bins_by_target(self, scores: ByTarget, sources: IntArray, thresholds: FloatArray) -> IntArray:
        """Count by distinct values rather than by pairs, then take out the pairs that are no candidates."""
        if self.candidates.unordered:
            # Ordered pairs are counted and halved, which only works on the whole: the last range does it.
            sources = self.candidates.sources if self.size - 1 in sources[-1:] else sources[:0]
        values, repeats = np.unique(scores.values[: self.candidates.targets], return_counts=True)
        lines, sharers = np.unique(scores.slopes[sources] + 1j * scores.offsets[sources], return_counts=True)
        bins = np.zeros(2 * len(thresholds) + 1, np.int64)
        for line, sharing in zip(lines, sharers, strict=True):
            row = (line.real * values + line.imag).astype(np.float32)
            np.add.at(bins, bins_of(row, thresholds), repeats * sharing)
        barred = self.candidates.excluded[sources]
        selves = sources[sources < self.candidates.targets]
        for source, target in (sources[entry_rows(barred)], barred.indices), (selves, selves):
            bins -= np.bincount(bins_of(np.sort(scores.at(source, target)), thresholds), minlength=len(bins))
        return bins // 2 if self.candidates.unordered else bins
