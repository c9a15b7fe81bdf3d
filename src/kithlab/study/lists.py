"""The tasks whose table is a list: one for each user, or one of pairs for the whole network."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from kithlab.base.arrays import IntArray
from kithlab.config.algorithm import Lesson
from kithlab.config.protocol import APART, end_names
from kithlab.data.dataset import FINAL
from kithlab.evaluation.uncertainty import standard_error
from kithlab.network.fusion.pool import Pool
from kithlab.network.holdout import Holdout
from kithlab.network.listing import Listing, Request, entries
from kithlab.network.metrics import Roc, UserLists, against_lineup, hits_of, pair_metrics
from kithlab.network.ranking import Ranker, merge, rank, rank_each
from kithlab.study.judging import curve, judge_pairs, judge_users
from kithlab.study.task import Columns, Task

_BATCH = 1_000_000


class Lists(Task[Holdout, Listing, Pool]):
    @property
    def top(self) -> int:
        assert self.protocol.top
        return self.protocol.top

    def sources(self, exam: Holdout, whole: bool) -> IntArray:
        """Only the lists that users get to see are worth making for those who are not judged."""
        sources = exam.graph.sources if exam.part is None else exam.part
        everyone = exam.overall or (whole and exam.graph.stage in ("test", FINAL))
        return sources if everyone else np.intersect1d(sources, exam.users)

    def sweep(self, settings: list[Any], exam: Holdout) -> Iterator[tuple[Any, Listing]]:
        models, counts = type(settings[0]).fit_sweep(settings, exam.graph, self.threads), self.protocol.every_auc
        top = self.top if exam.overall else max(self.protocol.cutoffs)
        request = Request(top, self.sources(exam, whole=False), exam.pairs)
        labelled = (((setting, model if counts else None), model) for setting, model in models)
        for (setting, model), listing in rank_each(labelled, exam.candidates, request, self.threads):
            yield setting, self._counted(listing, model, exam) if counts else listing

    def ask(self, model: Any, exam: Holdout) -> Listing:
        request = Request(self.top, self.sources(exam, whole=True), exam.pairs)
        if self.protocol.auc and exam.thresholds is not None:
            return rank(model, exam.candidates, replace(request, thresholds=exam.thresholds), self.threads)
        listing = rank(model, exam.candidates, request, self.threads)
        return self._counted(listing, model, exam) if self.protocol.auc else listing

    def _counted(self, listing: Listing, model: Any, exam: Holdout) -> Listing:
        """The AUC counts the candidates against the relevant pairs' scores, so it takes a second pass."""
        if exam.given_count:
            scores = rank(model, exam.candidates, Request(asked=exam.lineup[:2]), self.threads).answers
            return against_lineup(listing, scores, exam)
        request = Request(0, None, exam.pairs, np.unique(listing.answers))
        counted = rank(model, exam.candidates, request, self.threads)
        return replace(counted, source=listing.source, target=listing.target, score=listing.score)

    def measure(self, table: Listing, exam: Holdout) -> dict[str, float]:
        figures = self._of_lists(table, exam)
        if table.thresholds is not None:
            names, roc = ["auc", *(f"hits@{k}" for k in self.protocol.cutoffs if exam.given_count)], Roc(table)
            figures |= {name: float(roc.terms(name, exam).mean()) for name in names}
            if table.misses is not None and exam.sampled and exam.graph.stage == "test":
                figures["auc_error"] = standard_error(roc.shifts_by_misses(table, "auc", exam))
        for group, part in exam.known_and_new.items() if exam.graph.stage == "test" else ():
            apart = self._of_lists(table, part).items()
            figures |= {f"{group}_{name}": figure for name, figure in apart if name.startswith(APART)}
        return figures

    def _of_lists(self, table: Listing, exam: Holdout) -> dict[str, float]:
        if exam.overall:
            return pair_metrics(hits_of(table, exam), exam.relevant.nnz)
        return UserLists(table, exam, self.protocol.cutoffs).means()

    def judge(self, table: Listing, exam: Holdout) -> Iterator[tuple[str, Columns]]:
        yield from (judge_pairs if exam.overall else judge_users)(table, exam, self.protocol.select[0])
        if table.thresholds is not None:
            yield curve("roc", *Roc(table).curve())
        if exam.given is not None and table.misses is not None:
            (*ends, linked), scores = exam.lineup, np.empty(len(exam.lineup.hits))
            scores[linked], scores[~linked] = table.answers, table.misses
            ids = (exam.graph.ids.take(end).to_pandas() for end in ends)
            yield (
                "pairs",
                dict(zip(end_names(self.protocol.task), ids, strict=True)) | {"linked": linked, "score": scores},
            )
        if self.protocol.any_pair and table.misses is not None and (exam.sampled or exam.given_count):
            # Which negatives were drawn is chance too, so groups of them are units as well.
            shifts = Roc(table).shifts_by_misses(table, self.protocol.select[0], exam)
            yield "shifts", {"unit": np.arange(-len(shifts), 0, dtype=np.int32), "shift": shifts}

    def rows(self, table: Listing, exam: Holdout) -> Iterator[pa.Table]:
        ids, ranks, (first, second) = exam.graph.ids, table.ranks(exam.overall), end_names(self.protocol.task)
        for start in range(0, max(len(table), 1), _BATCH):
            batch = slice(start, start + _BATCH)
            ends = {first: ids.take(table.source[batch]), second: ids.take(table.target[batch])}
            yield pa.table(ends | {"rank": ranks[batch], "score": table.score[batch].astype(np.float64)})

    def pool(self, exam: Holdout, models: Sequence[Any], depth: int | None = None) -> Pool:
        request = Request(
            self.top if exam.overall else depth or self.protocol.depth_for(len(models)), self.sources(exam, True)
        )
        if self.protocol.auc and (self.protocol.any_pair or exam.graph.stage == "test"):
            request = Request(request.top, exam.graph.sources, exam.lineup[:2])
        rankers = [Ranker([model], exam.candidates) for model in models]
        return Pool.of(rankers, exam.graph, request, exam.overall, self.top, self.threads)

    def lesson(self, exam: Holdout, pool: Pool) -> Lesson:
        lineup, pool = pool.lineup, replace(pool, lineup=None)
        if lineup is not None and self.protocol.any_pair:
            pool = pool.beside(*exam.lineup[:2], lineup)
        elif not exam.overall:
            # The test's pool has lists for everyone, and only those who are judged teach, as in the other stages.
            pool = pool.take(np.diff(exam.relevant.indptr)[pool.source] > 0)
        return Lesson(pool, entries(exam.relevant, pool.source, pool.target).astype(np.int8), exam.relevant.nnz)

    def combined(self, fused: Any, pool: Pool, exam: Holdout) -> Listing:
        lineup, pool = pool.lineup, replace(pool, lineup=None)
        listing = pool.listing(scores := fused(pool, self.threads))
        if lineup is None:
            return listing
        return against_lineup(
            listing, pool.beside(*exam.lineup[:2], lineup).anywhere(fused, scores, self.threads), exam
        )

    def part(self, exam: Holdout, algorithm: type, part: int, parts: int, brief: Listing | None = None) -> Holdout:
        graph = exam.graph
        # A source's work is the paths that leave it.
        work = np.cumsum((graph.adjacency("und") @ graph.degree("und"))[graph.sources] + 100)
        start, stop = np.searchsorted(work, work[-1] * np.array([part, part + 1]) / parts)
        thresholds = None if brief is None else np.unique(brief.answers)
        return replace(exam, part=graph.sources[start : stop if part + 1 < parts else None], thresholds=thresholds)

    def merge(self, tables: Sequence[Listing], exam: Holdout, algorithm: type) -> Listing:
        return merge(tables, exam.candidates, self.top)
