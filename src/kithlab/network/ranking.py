"""Running the row loop over chunks of sources, on threads, and merging what comes back."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from kithlab.base.arrays import FloatArray, HashArray, IntArray, Sparse
from kithlab.base.compiled import in_threads
from kithlab.base.hashing import tie_hash
from kithlab.base.pairs import order_by, pair_keys
from kithlab.errors import KithlabError
from kithlab.network.graph import entry_rows
from kithlab.network.listing import Candidates, Listing, Request
from kithlab.network.loop import packing
from kithlab.network.loop.arguments import new_workspace
from kithlab.network.loop.rows import score_rows, score_sorted_rows
from kithlab.network.loop.selection import SORTS_UP_TO, Output, Selection, flush, new_output, new_selection, score_keys
from kithlab.network.loop.tally import Tally, bins_of, new_tally
from kithlab.network.scores import ByTarget, Dense, Product, Scores

Label = TypeVar("Label")

# Four sums fill a vector register. More were slower than another traversal.
_LANES = 4
_CHUNK_CELLS = 2_000_000


def rank(scores: Scores, candidates: Candidates, request: Request, threads: int = 1) -> Listing:
    return rank_together([scores], candidates, request, threads)[0]


def rank_each(
    models: Iterable[tuple[Label, Scores]], candidates: Candidates, request: Request, threads: int = 1
) -> Iterator[tuple[Label, Listing]]:
    """Rank a stream of models; consecutive ones that follow the same paths share a traversal."""
    labels: list[Label] = []
    waiting: list[Scores] = []

    def drain() -> Iterator[tuple[Label, Listing]]:
        if waiting:
            yield from zip(labels, rank_together(waiting, candidates, request, threads), strict=True)
        labels.clear()
        waiting.clear()

    # On a small graph, compiling a wider loop takes longer than all that it could save.
    lanes = _LANES if candidates.excluded.nnz > 50_000 and request.thresholds is None else 1
    for label, scores in models:
        if waiting and not packing.same_paths(waiting[0], scores):
            yield from drain()
        labels.append(label)
        waiting.append(scores)
        # Averaging with the transpose gives each model factors of its own.
        shares = isinstance(scores, Product) and (scores.symmetric or not candidates.unordered)
        if len(waiting) == lanes or not shares:
            del scores
            yield from drain()
    yield from drain()


def rank_together(models: Sequence[Scores], candidates: Candidates, request: Request, threads: int) -> list[Listing]:
    """One traversal for one model, or for several Products with the same paths."""
    if not isinstance(models[0], Scores):
        raise KithlabError(f"a scorer's fit must return a Product, Dense or ByTarget, not a {type(models[0]).__name__}")
    assert len(models) == 1 or (request.thresholds is None and packing.same_paths(*models[:2]))
    if candidates.unordered:
        models = [scores.mean_with_transpose() for scores in models]
    run = _Run(models, candidates, request)
    chunks = in_threads(run.score_chunk, run.chunks(threads), threads)
    if candidates.overall:
        chunks = [run.finish(selection) for selection, _ in run.states]
    bins = run.bins()
    listings = []
    for lane in range(len(models)):
        parts = [chunk[lane] for chunk in chunks]
        listing = merge(parts, candidates, request.top)
        if not np.isfinite(listing.score).all():
            raise KithlabError("scores exceed float32's range (3e38); scale the weights down")
        listings.append(replace(listing, answers=run.answers[lane], bins=bins, thresholds=request.thresholds))
    return listings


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
    return _in_order(whole, candidates, top) if candidates.overall else whole


def best_first(listing: Listing, hashes: HashArray) -> IntArray:
    """The order of the kernel's keys."""
    ties = tie_hash(hashes[listing.source], hashes[listing.target]).astype(np.int64)
    return order_by(pair_keys(score_keys(listing.score), ties), listing.source, listing.target)[::-1]


def _in_order(listing: Listing, candidates: Candidates, top: int) -> Listing:
    """Sort as the kernel does, and cut to `top`."""
    order = best_first(listing, candidates.hashes)
    listing = listing.take(order if candidates.overall else order[np.argsort(listing.source[order], kind="stable")])
    return listing.take(listing.ranks(candidates.overall) <= top)


class _Run:
    """The packed arguments of one traversal, and each thread's buffers."""

    def __init__(self, models: Sequence[Scores], candidates: Candidates, request: Request) -> None:
        self.first, self.candidates, self.request, self.used = models[0], candidates, request, len(models)
        self.width = 1 if len(models) == 1 else _LANES
        self.sources = (candidates.sources if request.sources is None else request.sources).astype(np.int32)
        self.size = len(candidates.hashes)
        self.top = min(request.top, candidates.targets * (self.size if candidates.overall else 1))
        self.scope = packing.scope(candidates, request.asked)
        self.answers = np.zeros((self.used, len(self.scope.asked.columns)), np.float32)
        self.states: list[tuple[Selection, Tally]] = []
        self.local = threading.local()
        if isinstance(self.first, ByTarget):
            packing.check_by_target(self.first, self.size)
            self.order = np.argsort(-self.first.values[: candidates.targets], kind="stable").astype(np.int32)
            self.answer_by_target(self.first)
        else:
            lanes = [*models, *[self.first] * (self.width - len(models))]
            self.factors_of = packing.factors(lanes, candidates)
            self.correction = packing.correction(models, self.size)

    def chunks(self, threads: int) -> list[IntArray]:
        """The hubs come first, so threads end together. A dense block's size is fixed, as it affects rounding."""
        wide = isinstance(self.first, Dense) or callable(getattr(self.first, "left", None))
        cells = self.candidates.targets if wide else 1 if self.candidates.overall else self.top * self.width
        pieces = 32 if wide or threads > 1 else 1
        length = min(max(len(self.sources) // pieces, 256), max(_CHUNK_CELLS // max(cells, 1), 32))
        return [self.sources[start : start + length] for start in range(0, max(len(self.sources), 1), length)]

    def score_chunk(self, sources: IntArray) -> list[Listing]:
        local, width = self.local, self.width
        if not hasattr(local, "work"):
            local.work = new_workspace(self.size, width)
            local.selection, local.tally = new_selection(self.top, width), new_tally(self.request.thresholds)
            self.states.append((local.selection, local.tally))
        output = new_output(0 if self.candidates.overall else len(sources), self.top, width)
        if isinstance(self.first, ByTarget):
            slopes, offsets, values = map(packing.doubles, (self.first.slopes, self.first.offsets, self.first.values))
            if self.top:
                line = (slopes, offsets, self.order, values)
                score_sorted_rows(sources, *line, self.scope, local.work, local.selection, output)
        elif len(sources):
            inputs = ((0,) * width, sources, self.factors_of(sources), self.correction, self.scope)
            score_rows(*inputs, local.work, local.selection, local.tally, self.answers, output)
        return self.unpack(output)

    def finish(self, selection: Selection) -> list[Listing]:
        output = new_output(1, self.top, self.width)
        flush(selection, output)
        return self.unpack(output)

    def unpack(self, output: Output) -> list[Listing]:
        listings = []
        for lane, length in enumerate(output.lengths[: self.used]):
            listing = Listing(
                output.sources[lane, :length], output.targets[lane, :length], output.scores[lane, :length]
            )
            listings.append(listing if self.top <= SORTS_UP_TO else _in_order(listing, self.candidates, self.top))
        return listings

    def own_entries(self, matrix: Sparse) -> tuple[IntArray, IntArray, IntArray]:
        """The places, rows and columns of a matrix's entries in this run's sources."""
        own = np.zeros(self.size, bool)
        own[self.sources] = True
        rows = entry_rows(matrix)
        places = np.flatnonzero(own[rows])
        return places, rows[places], matrix.indices[places]

    def answer_by_target(self, scores: ByTarget) -> None:
        if self.request.asked is not None:
            places, source, target = self.own_entries(self.request.asked)
            self.answers[0, places] = scores.at(source, target)

    def bins(self) -> IntArray:
        thresholds = self.request.thresholds
        if thresholds is None:
            return np.empty(0, np.int64)
        if isinstance(self.first, ByTarget):
            return self.bins_by_target(self.first, thresholds)
        bins: IntArray = np.sum([tally.bins for _, tally in self.states], axis=0)
        unvisited = self.candidates.per_source[self.sources].sum() - bins.sum()
        bins[bins_of(np.zeros(1, np.float32), thresholds)] += unvisited
        return bins

    def bins_by_target(self, scores: ByTarget, thresholds: FloatArray) -> IntArray:
        """Count by distinct values rather than by pairs, then take out the pairs that are no candidates."""
        sources: IntArray = self.sources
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
