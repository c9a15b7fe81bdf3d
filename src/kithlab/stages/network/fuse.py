"""fuse: learn a fusion method on the validation stage and apply it to the test stage."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from kithlab.arrays import IntArray
from kithlab.compiled import clock
from kithlab.evaluation.selection import search
from kithlab.network.fusion import merging
from kithlab.network.fusion.base import Fusion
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
        _fuse_fold(job, sheet, fold)
    sheet.close()


def _fuse_fold(job: Job, sheet: NetworkSheet, fold: int) -> None:
    protocol, threads, members = job.protocol, job.threads, job.settings["members"]
    scored = job.sweep.algorithm.needs_scores
    holdout, pool, labels = labelled_pool(job, members, scored, fold, protocol.stages[0])

    def validate(settings: list[Fusion]) -> Iterator[tuple[Fusion, dict[str, float]]]:
        for setting in settings:
            listing = pool.listing(setting.cross_validated(pool, labels, threads), threads)
            yield setting, measure(listing, holdout, protocol)

    measured = search(job.sweep, validate)
    sheet.record(fold, protocol.stages[0], measured)
    chosen = sheet.choose(measured)[0]

    test = load_holdout(job.inputs["split"], fold, "test", protocol)
    test_pool = scored_pool(job, members, test.graph, fold, "test", scored)
    for setting in measured:
        start = clock()
        # Without a validation stage these would be test labels; such a study only runs methods that ignore them.
        fused = setting.learn(pool, labels if setting.learns else labels[:0], threads)
        learned = clock()
        listing = test_pool.listing(fused(test_pool), threads)
        seconds = learned - start, clock() - learned
        metrics = measure(listing, test, protocol)
        sheet.record(fold, "test", {setting: metrics})
        if setting == chosen:
            sheet.judge(fold, listing, test)
            sheet.seconds.append(seconds)
        if isinstance(setting, merging.RankLearn):
            draws, merged = merging.learn_draws(merging.inputs(pool), labels > 0, setting.window, pool.top)
            in_sample = pair_metrics(labels[merged] > 0, holdout.relevant.nnz)["best_f1"]
            borda = [
                measure(each.listing(merging.borda_points(each)), judge, protocol)["best_f1"]
                for each, judge in ((pool, holdout), (test_pool, test))
            ]
            figures = {"best_f1": [in_sample, metrics["best_f1"]], "borda_best_f1": borda}
            sheet.add("windows", fold, {"window": [setting.window] * 2, "stage": ["learning", "test"]} | figures)
            if setting == chosen:
                sheet.add("draws", fold, _shares_of_draws(draws, [*members, "Borda's list"]))


def _shares_of_draws(draws: IntArray, names: list[str]) -> dict[str, pa.Array]:
    """Along the learned list, in equal stretches: the share of the positions that each list gave."""
    stretches = np.array_split(draws, max(min(_DRAW_BINS, len(draws)), 1))
    shares = [np.bincount(stretch, minlength=len(names)) / max(len(stretch), 1) for stretch in stretches]
    return {
        "position": pa.array(np.repeat(np.cumsum([len(stretch) for stretch in stretches]), len(names))),
        "ranker": pa.array(names * len(stretches)),
        "share": pa.array(np.concatenate(shares)),
    }
