"""score: sweep one scorer, choose its setting, and list its best pairs.

Large data takes three steps: `sweep_range` and `score_range` for each range of users, then `score`
to merge them. The choice needs every range's figures, and the AUC every relevant pair's score.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kithlab.base.arrays import FloatArray
from kithlab.data.tables import write_json
from kithlab.evaluation.selection import search
from kithlab.network.metrics import Roc
from kithlab.network.scorers.base import Scorer
from kithlab.stages.job import Job
from kithlab.stages.network.bench import Bench, MergedBench, Want
from kithlab.stages.network.files import save_listing
from kithlab.stages.network.judging import NetworkSheet, measure
from kithlab.stages.scoresheet import Scoresheet


def score(job: Job) -> None:
    sheet = NetworkSheet(job)
    for bench, want in _wants(job, sheet):
        listing, roc = bench.full(want), None
        if want.thresholds is not None:
            roc = Roc(listing, want.thresholds)
            sheet.record(bench.fold, bench.stage, {want.setting: {"auc": roc.auc()}})
        if want.lists:
            save_listing(job.work, f"lists-{bench.fold}-{bench.stage}", listing)
        if want.lists and bench.stage == "test":
            sheet.judge(bench.fold, listing, bench.holdout, roc)
            sheet.seconds.append(bench.seconds)
    sheet.close()


def sweep_range(job: Job) -> None:
    for fold in job.protocol.folds:
        for stage in job.protocol.stages:
            bench = Bench(job, fold, stage)
            for setting, listing, _ in bench.brief(job.sweep.settings()):
                save_listing(job.work, bench.name("brief", setting), listing)


def score_range(job: Job) -> None:
    for bench, want in _wants(job, Scoresheet(job)):
        name = bench.name("full", want.setting)
        save_listing(job.work, name, bench.full(want))
        write_json(job.work / f"{name}.json", bench.seconds)


class _Trial:
    """Measures settings on one stage, and keeps what a chosen one's AUC will need."""

    def __init__(self, job: Job, fold: int, stage: str) -> None:
        self.bench = (MergedBench if job.group("sweep") else Bench)(job, fold, stage)
        self.thresholds: dict[Scorer, FloatArray] = {}

    def __call__(self, settings: list[Scorer], chosen: bool = False) -> Iterator[tuple[Scorer, dict[str, float]]]:
        bench, protocol = self.bench, self.bench.protocol
        if not settings:
            return
        sure = (chosen or len(bench.job.sweep.settings()) == 1) and not protocol.every_auc
        for setting, listing, roc in bench.foreseen(settings[0]) if sure else bench.brief(settings, protocol.every_auc):
            if bench.stage == "test" and protocol.auc:
                self.thresholds[setting] = np.unique(listing.answers)
            yield setting, measure(listing, bench.holdout, protocol) | ({"auc": roc.auc()} if roc else {})


def _wants(job: Job, sheet: Scoresheet) -> Iterator[tuple[Bench, Want]]:
    """Measure every setting on every stage, and say which need a second look."""
    for fold in job.protocol.folds:
        chosen: list[Any] = []
        for stage in job.protocol.stages:
            trial = _Trial(job, fold, stage)
            if not chosen:
                measured = search(job.sweep, trial)
                chosen = sheet.choose(measured)
            else:
                # The choice goes last, so that its model is still at hand for the full lists.
                found = dict(
                    [*trial([setting for setting in measured if setting != chosen[0]]), *trial(chosen[:1], chosen=True)]
                )
                measured = {setting: found[setting] for setting in measured}
            sheet.record(fold, stage, measured)
            for setting in dict.fromkeys(chosen):
                thresholds = trial.thresholds.get(setting)
                if setting == chosen[0] or (thresholds is not None and not job.protocol.every_auc):
                    yield trial.bench, Want(setting, setting == chosen[0], thresholds)
