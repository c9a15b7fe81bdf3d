"""Where the study loop gets the tables for one exam from."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kithlab.base.compiled import clock
from kithlab.config.protocol import merit
from kithlab.data.plain import load, save
from kithlab.study.exams import file_of
from kithlab.study.task import AnyTask


class Bench:
    """From models that are fitted on what the exam shows."""

    def __init__(self, task: AnyTask, exam: Any) -> None:
        self.task, self.exam, self.fold, self.stage = task, exam, exam.train.fold, exam.train.stage
        self.leader: tuple[float, Any, Any] = -float("inf"), None, None

    def file(self, folder: Path, setting: Any) -> Path:
        return file_of(folder, self.fold, self.stage, setting)

    def sweep(self, settings: list[Any]) -> Iterator[tuple[Any, Any]]:
        return self.task.sweep(settings, self.exam)

    def fit(self, setting: Any) -> Any:
        return setting.fit(self.exam.train, self.task.threads)

    def ask(self, model: Any) -> Any:
        return self.task.ask(model, self.exam)

    def whole(self, setting: Any) -> tuple[Any, tuple[float, float]]:
        """One setting's whole table, with the seconds that fitting and asking took."""
        start = clock()
        model, fitted = self.fit(setting), clock()
        return self.ask(model), (fitted - start, clock() - fitted)

    def measure(self, table: Any) -> dict[str, float]:
        return self.task.measure(table, self.exam)

    def measure_each(self, settings: list[Any]) -> Iterator[tuple[Any, dict[str, float]]]:
        for setting, table in self.sweep(settings) if settings else ():
            figures, metric = self.measure(table), self.task.protocol.select[0]
            self.leader = max(self.leader, (merit(metric, figures[metric]), setting, table), key=lambda held: held[0])
            yield setting, figures


class OneByOne(Bench):
    """For settings that share no work."""

    def sweep(self, settings: list[Any]) -> Iterator[tuple[Any, Any]]:
        return ((setting, self.whole(setting)[0]) for setting in settings)


class FusionBench(OneByOne):
    """From a combiner, which learns from earlier periods and scores the exam's pool."""

    def __init__(self, task: AnyTask, exam: Any, pool: Any, lessons: Sequence[Any]) -> None:
        super().__init__(task, exam)
        self.pool, self.lessons = pool, lessons

    def fit(self, setting: Any) -> Any:
        return setting.learn(self.lessons, self.task.threads)

    def ask(self, model: Any) -> Any:
        return self.task.combined(model, self.pool, self.exam)


class MergedBench(Bench):
    """From jobs that each took a range of users, for an algorithm that is too much for one.

    Every range first sweeps. The choice needs all ranges' figures, and the AUC every relevant pair's score, so
    each range makes its part of the whole tables in a second step. That step is given its `part`, and a folder.
    """

    def __init__(self, task: AnyTask, exam: Any, sweeps: list[Path], wholes: list[Path], part: int | None) -> None:
        super().__init__(task, exam)
        self.sweeps, self.wholes, self.part = sweeps, wholes, part

    def sweep(self, settings: list[Any]) -> Iterator[tuple[Any, Any]]:
        for setting in settings:
            tables = [load(self.file(folder, setting)) for folder in self.sweeps]
            yield setting, self.task.merge(tables, self.exam, type(setting))

    def whole(self, setting: Any) -> tuple[Any, tuple[float, float]]:
        if self.part is not None:
            brief = next(self.sweep([setting]))[1]
            own = self.task.part(self.exam, type(setting), self.part, len(self.sweeps), brief)
            save(self.file(self.wholes[0], setting), Bench(self.task, own).whole(setting))
            return brief, (0, 0)
        tables, seconds = zip(*(load(self.file(folder, setting)) for folder in self.wholes), strict=True)
        fitting, asking = map(sum, zip(*seconds, strict=True))
        return self.task.merge(tables, self.exam, type(setting)), (fitting / len(tables), asking)
