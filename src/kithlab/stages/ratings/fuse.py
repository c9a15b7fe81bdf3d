"""fuse: learn the stacked model on the validation ratings and apply it to the test pairs."""

from typing import Any

import numpy as np

from kithlab.base.arrays import FloatArray
from kithlab.base.compiled import clock
from kithlab.evaluation.selection import search
from kithlab.stages.job import Job
from kithlab.stages.ratings.files import RatingsData, load_prediction
from kithlab.stages.ratings.judging import RatingsSheet


def _cached(job: Job, members: list[str], fold: int, stage: str) -> FloatArray:
    return np.column_stack(
        [load_prediction(job.inputs[f"scores/{label}"], f"{fold}-{stage}").values for label in members]
    )


def lesson(job: Job, data: RatingsData, members: list[str], fold: int) -> tuple[Any, ...]:
    """The arguments of `learn` and `cross_validated`."""
    train, pairs = data.train(fold, "validation"), data.pairs(fold, "validation")
    return (
        train,
        pairs.users,
        pairs.items,
        _cached(job, members, fold, "validation"),
        pairs.truth,
        job.threads,
    )


def fuse(job: Job) -> None:
    data = RatingsData(job)
    sheet = RatingsSheet(job, data)
    for fold in job.protocol.folds:
        _fuse_fold(job, data, sheet, fold)
    sheet.close()


def _fuse_fold(job: Job, data: RatingsData, sheet: RatingsSheet, fold: int) -> None:
    members = job.settings["members"]
    taught, judged = lesson(job, data, members, fold), data.pairs(fold, "validation")
    measured = search(
        job.sweep,
        lambda settings: ((each, sheet.measure(judged, each.cross_validated(*taught))) for each in settings),
    )
    sheet.record(fold, "validation", measured)
    chosen = sheet.choose(measured)[0]
    train, pairs, base = (
        data.train(fold, "test"),
        data.pairs(fold, "test"),
        _cached(job, members, fold, "test"),
    )
    for setting in measured:
        start = clock()
        stack, learned = setting.learn(*taught), clock()
        prediction = stack.predict(train, pairs.users, pairs.items, base, job.threads)
        seconds = learned - start, clock() - learned
        sheet.record(fold, "test", {setting: sheet.measure(pairs, prediction)})
        if setting == chosen:
            sheet.judge(fold, train, pairs, prediction)
            sheet.seconds.append(seconds)
