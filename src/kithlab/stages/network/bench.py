"""Where a stage's listings come from: computed here, or merged from jobs that each took a range of users."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.compiled import clock
from kithlab.data.tables import read_json
from kithlab.network.listing import Listing, Request
from kithlab.network.metrics import Roc
from kithlab.network.ranking import merge, rank, rank_each
from kithlab.network.scorers.base import Scorer
from kithlab.network.scores import Scores
from kithlab.stages.job import Job
from kithlab.stages.network.files import list_length, load_holdout, load_listing
from kithlab.store import short_hash


@dataclass(frozen=True)
class Want:
    """A second look at a chosen setting: its full lists, its counts for AUC, or both."""

    setting: Scorer
    lists: bool
    thresholds: FloatArray | None


class Bench:
    """One algorithm on one stage of one fold. The scorer sees the graph and nothing else of the holdout."""

    def __init__(self, job: Job, fold: int, stage: str) -> None:
        self.job, self.fold, self.stage, self.protocol = job, fold, stage, job.protocol
        self.holdout = load_holdout(job.inputs["split"], fold, stage, self.protocol)
        self.top = list_length(job.inputs["split"], self.protocol)
        self.everyone = self._own_range(*job.settings.get("range", (0, 1)))
        self.judged = self.everyone if self.protocol.overall else np.intersect1d(self.everyone, self.holdout.users)
        self.seconds = 0.0, 0.0
        self._lists: Listing | None = None
        self._fitted: tuple[Scorer, Scores, float] | None = None

    def _own_range(self, part: int, parts: int) -> IntArray:
        """Ranges of about equal work, which is the paths that leave them."""
        graph = self.holdout.graph
        if parts == 1:
            return graph.sources
        work = np.cumsum((graph.adjacency("und") @ graph.degree("und"))[graph.sources] + 100)
        start, stop = np.searchsorted(work, work[-1] * np.array([part, part + 1]) / parts)
        return graph.sources[start : stop if part + 1 < parts else None]

    def name(self, kind: str, setting: Scorer) -> str:
        return f"{kind}-{self.fold}-{self.stage}-{short_hash(setting.params)}"

    def fitted(self, setting: Scorer) -> tuple[Scores, float]:
        if self._fitted is None or self._fitted[0] != setting:
            self._fitted, start = None, clock()
            self._fitted = setting, setting.fit(self.holdout.graph, self.job.threads), clock() - start
        return self._fitted[1:]

    def brief(self, settings: list[Scorer], auc: bool = False) -> Iterator[tuple[Scorer, Listing, Roc | None]]:
        """Just enough of each setting to measure it: lists to the cutoff, for the users who are judged."""
        holdout, threads = self.holdout, self.job.threads
        models = type(settings[0]).fit_sweep(settings, holdout.graph, threads)
        top = self.top if holdout.overall else max(self.protocol.cutoffs)
        request = Request(top, self.judged, holdout.relevant)
        labelled = (((setting, scores if auc else None), scores) for setting, scores in models)
        for (setting, scores), listing in rank_each(labelled, holdout.candidates, request, threads):
            if scores is None:
                yield setting, listing, None
            else:
                counting = replace(request, top=0, sources=None, thresholds=np.unique(listing.answers))
                counted = rank(scores, holdout.candidates, counting, threads)
                yield setting, listing, Roc(counted, np.unique(listing.answers))

    def _whole(self, setting: Scorer, top: int, thresholds: FloatArray | None = None) -> Listing:
        (scores, fit_seconds), start = self.fitted(setting), clock()
        # Validation lists only serve to learn from, and users without a relevant link teach nothing.
        request = Request(
            top, self.everyone if self.stage == "test" else self.judged, self.holdout.relevant, thresholds
        )
        listing = rank(scores, self.holdout.candidates, request, self.job.threads)
        self.seconds = fit_seconds, self.seconds[1] + clock() - start
        return listing

    def foreseen(self, setting: Scorer) -> Iterator[tuple[Scorer, Listing, Roc | None]]:
        """In place of `brief`, for a setting that is sure to be chosen: its full lists serve both ends."""
        self._lists = self._whole(setting, self.top)
        yield setting, self._lists, None

    def full(self, want: Want) -> Listing:
        if not want.lists or self._lists is None:
            return self._whole(want.setting, self.top if want.lists else 0, want.thresholds)
        if want.thresholds is None:
            return self._lists
        counted = self._whole(want.setting, 0, want.thresholds)
        return replace(self._lists, answers=counted.answers, bins=counted.bins)


class MergedBench(Bench):
    """Reads what the jobs for each range of users have written, where they have."""

    def _merged(self, folders: list[Path], name: str) -> Listing:
        return merge([load_listing(folder, name) for folder in folders], self.holdout.candidates, self.top)

    def brief(self, settings: list[Scorer], auc: bool = False) -> Iterator[tuple[Scorer, Listing, Roc | None]]:
        for setting in settings:
            yield (
                setting,
                self._merged([*self.job.group("sweep").values()], self.name("brief", setting)),
                None,
            )

    def foreseen(self, setting: Scorer) -> Iterator[tuple[Scorer, Listing, Roc | None]]:
        return self.brief([setting])

    def full(self, want: Want) -> Listing:
        if not (folders := [*self.job.group("range").values()]):
            return super().full(want)
        name = self.name("full", want.setting)
        fit, score = np.transpose([read_json(folder / f"{name}.json") for folder in folders])
        self.seconds = fit.mean(), score.sum()
        return self._merged(folders, name)
