"""score: sweep one rating predictor, choose its setting, and predict the held-out ratings.

On large data `sweep_range` predicts for one range of users, and `score` only merges.
"""

from collections.abc import Iterator

import numpy as np

from kithlab.base.arrays import IntArray
from kithlab.base.compiled import clock
from kithlab.config.metric_names import merit
from kithlab.evaluation.selection import Measured, search
from kithlab.ratings.predictor import Prediction, Predictor
from kithlab.stages.job import Job
from kithlab.stages.ratings.cached_features import CachedFeatures
from kithlab.stages.ratings.files import RatingsData, load_prediction, save_prediction
from kithlab.stages.ratings.judging import RatingsSheet
from kithlab.store import short_hash


class _Bench:
    """One stage of one fold. A predictor sees the training ratings and which pairs are asked, no more."""

    def __init__(self, job: Job, features: CachedFeatures, fold: int, stage: str) -> None:
        self.job, self.name = job, f"{fold}-{stage}"
        self.train, self.pairs = features.train(fold, stage), features.data.pairs(fold, stage)
        self.ranges = list(job.group("sweep").values())

    def places(self, part: int, parts: int) -> IntArray:
        """Item kNN works item by item, so its ranges are of items."""
        by_item = getattr(self.job.sweep.algorithm, "side", None) == "item"
        codes = self.pairs.items if by_item else self.pairs.users
        counts = np.bincount(codes)
        return np.flatnonzero(((np.cumsum(counts) - counts) * parts // len(codes))[codes] == part)

    def file(self, setting: Predictor) -> str:
        return f"{self.name}-{short_hash(setting.params)}"

    def computed(self, settings: list[Predictor], places: IntArray | slice) -> Iterator[tuple[Predictor, Prediction]]:
        users, items = self.pairs.users[places], self.pairs.items[places]
        return type(settings[0]).sweep(settings, self.train, users, items, self.job.threads)

    def predictions(self, settings: list[Predictor]) -> Iterator[tuple[Predictor, Prediction]]:
        if not self.ranges:
            yield from self.computed(settings, slice(None)) if settings else ()
            return
        back = np.argsort(np.concatenate([self.places(part, len(self.ranges)) for part in range(len(self.ranges))]))
        for setting in settings:
            parts = [load_prediction(folder, self.file(setting)) for folder in self.ranges]
            values, covered = (np.concatenate([vars(part)[name] for part in parts]) for name in ("values", "covered"))
            yield setting, Prediction(values[back], covered[back])

    def timed(self, setting: Predictor) -> tuple[Prediction, tuple[float, float]]:
        """A setting alone, sharing no work. Where there are ranges, the first stands for all."""
        places, start = self.places(0, len(self.ranges) or 1), clock()
        model, fitted = setting.fit(self.train, self.job.threads), clock()
        raw = model.predict(self.pairs.users[places], self.pairs.items[places], self.job.threads)
        seconds = fitted - start, (clock() - fitted) * len(self.pairs.users) / len(places)
        if self.ranges:
            return next(self.predictions([setting]))[1], seconds
        return Prediction.on(self.train.scale, raw.values, raw.covered), seconds


def sweep_range(job: Job) -> None:
    features = CachedFeatures(job, RatingsData(job))
    for fold in job.protocol.folds:
        for stage in job.protocol.stages:
            bench = _Bench(job, features, fold, stage)
            for setting, prediction in bench.computed(job.sweep.settings(), bench.places(*job.settings["range"])):
                save_prediction(job.work, bench.file(setting), prediction)


def score(job: Job) -> None:
    features = CachedFeatures(job, RatingsData(job))
    sheet = RatingsSheet(job, features.data)
    for fold in job.protocol.folds:
        bench = _Bench(job, features, fold, job.protocol.stages[0])
        measured, leaders = _sweep(bench, sheet)
        chosen = sheet.choose(measured)[0]
        prediction = leaders[chosen]
        if validated := len(job.protocol.stages) > 1:
            sheet.record(fold, "validation", measured)
            save_prediction(job.work, bench.name, prediction)
            bench = _Bench(job, features, fold, "test")
        pending = list(measured) if validated else []
        if not sheet.seconds:
            prediction, seconds = bench.timed(chosen)
            sheet.seconds.append(seconds)
            measured[chosen] = sheet.measure(bench.pairs, prediction)
            pending = [setting for setting in pending if setting != chosen]
        for setting, predicted in bench.predictions(pending):
            measured[setting] = sheet.measure(bench.pairs, predicted)
            prediction = predicted if setting == chosen else prediction
        sheet.record(fold, "test", measured)
        save_prediction(job.work, bench.name, prediction)
        sheet.judge(fold, bench.train, bench.pairs, prediction)
    sheet.close()


def _sweep(bench: _Bench, sheet: RatingsSheet) -> tuple[Measured, dict[Predictor, Prediction]]:
    """Every setting's metrics, and the predictions of those that tie for the lead."""
    metric, lead = sheet.protocol.select[0], -np.inf
    leaders: dict[Predictor, Prediction] = {}

    def attempt(settings: list[Predictor]) -> Iterator[tuple[Predictor, dict[str, float]]]:
        nonlocal lead
        for setting, prediction in bench.predictions(settings):
            metrics = sheet.measure(bench.pairs, prediction)
            if (figure := merit(metric, metrics[metric])) > lead:
                lead = figure
                leaders.clear()
            if figure == lead:
                leaders[setting] = prediction
            yield setting, metrics

    return search(bench.job.sweep, attempt), leaders
