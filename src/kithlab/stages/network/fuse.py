"""fuse: learn a fusion method on the validation stage and apply it to the test stage."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from kithlab.base.arrays import IntArray
from kithlab.base.compiled import clock
from kithlab.evaluation.selection import Measured, search
from kithlab.network.fusion import merging
from kithlab.network.fusion.base import Fused, Fusion
from kithlab.network.fusion.pool import Pool
from kithlab.network.holdout import Holdout
from kithlab.network.listing import entries
from kithlab.network.metrics import pair_metrics
from kithlab.stages.job import Job
from kithlab.stages.network.files import load_holdout
from kithlab.stages.network.judging import NetworkSheet, measure
from kithlab.stages.network.pool import scored_pool

_DRAW_BINS = 40


def labelled_pool(job: Job, members: list[str], scored: bool, fold: int, stage: str) -> tuple[Holdout, Pool, IntArray]:
    holdout = load_holdout(job.inputs["split"], fold, stage, job.protocol)
    pool = scored_pool(job, members, holdout.graph, fold, stage, scored)
    return holdout, pool, entries(holdout.relevant, pool.source, pool.target).astype(np.int8)


def fuse(job: Job) -> None:
    sheet = NetworkSheet(job)
    for fold in job.protocol.folds:
        # Apart, so that only one stage's pool is in memory at a time.
        _apply(job, sheet, fold, *_learn(job, sheet, fold))
    sheet.close()


def _learn(job: Job, sheet: NetworkSheet, fold: int) -> tuple[Fusion, dict[Fusion, tuple[Fused, float]]]:
    """The chosen setting, and each setting's model with the seconds that it took."""
    protocol, threads, members = job.protocol, job.threads, job.settings["members"]
    holdout, pool, labels = labelled_pool(job, members, job.sweep.algorithm.needs_scores, fold, protocol.stages[0])

    def validate(settings: list[Fusion]) -> Iterator[tuple[Fusion, dict[str, float]]]:
        for setting in settings:
            listing = pool.listing(setting.cross_validated(pool, labels, threads), threads)
            yield setting, measure(listing, holdout, protocol)

    measured = search(job.sweep, validate)
    sheet.record(fold, protocol.stages[0], measured)
    chosen, models = sheet.choose(measured)[0], {}
    for setting in measured:
        start = clock()
        # Without a validation stage these would be test labels; such a study only runs methods that ignore them.
        models[setting] = setting.learn(pool, labels if setting.learns else labels[:0], threads), clock() - start

    if isinstance(chosen, merging.RankLearn):
        lists, in_sample = merging.inputs(pool), {}
        for setting in measured:
            draws, merged = merging.learn_draws(lists, labels > 0, setting.window, pool.top)
            in_sample[setting] = pair_metrics(labels[merged] > 0, holdout.relevant.nnz)
            if setting == chosen:
                sheet.add("draws", fold, _shares_of_draws(draws, [*members, "Borda's list"]))
        sheet.add("windows", fold, _against_borda("learning", in_sample, pool, holdout))
    return chosen, models


def _apply(job: Job, sheet: NetworkSheet, fold: int, chosen: Fusion, models: dict[Fusion, tuple[Fused, float]]) -> None:
    test = load_holdout(job.inputs["split"], fold, "test", job.protocol)
    pool = scored_pool(job, job.settings["members"], test.graph, fold, "test", chosen.needs_scores)
    measured = {}
    for setting, (fused, fit_seconds) in models.items():
        start = clock()
        listing = pool.listing(fused(pool), job.threads)
        if setting == chosen:
            sheet.seconds.append((fit_seconds, clock() - start))
            sheet.judge(fold, listing, test)
        measured[setting] = measure(listing, test, job.protocol)
    sheet.record(fold, "test", measured)
    if isinstance(chosen, merging.RankLearn):
        sheet.add("windows", fold, _against_borda("test", measured, pool, test))


def _against_borda(stage: str, measured: Measured, pool: Pool, holdout: Holdout) -> dict[str, list[Any]]:
    hits = entries(holdout.relevant, pool.source[pool.borda_list], pool.target[pool.borda_list]) > 0
    borda = pair_metrics(hits, holdout.relevant.nnz)
    return {
        "window": [setting.window for setting in measured],
        "stage": [stage] * len(measured),
        "best_f1": [metrics["best_f1"] for metrics in measured.values()],
        "borda_best_f1": [borda["best_f1"]] * len(measured),
    }


def _shares_of_draws(draws: IntArray, names: list[str]) -> dict[str, pa.Array]:
    """Along the learned list, in equal stretches: the share of the positions that each list gave."""
    stretches = np.array_split(draws, max(min(_DRAW_BINS, len(draws)), 1))
    shares = [np.bincount(stretch, minlength=len(names)) / max(len(stretch), 1) for stretch in stretches]
    return {
        "position": pa.array(np.repeat(np.cumsum([len(stretch) for stretch in stretches]), len(names))),
        "ranker": pa.array(names * len(stretches)),
        "share": pa.array(np.concatenate(shares)),
    }
