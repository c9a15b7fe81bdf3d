"""One algorithm through the study loop: alone, by ranges of users, or as a combiner of a pool."""

from collections.abc import Iterator
from pathlib import Path

from kithlab.config.algorithm import Sweep
from kithlab.config.protocol import Protocol
from kithlab.data.plain import load, save
from kithlab.data.tables import read_json
from kithlab.stages.folders import Scoresheet, chosen_setting, exams_in, file_of, lesson_in, task_on
from kithlab.stages.runner import Run
from kithlab.study.benches import Bench, FusionBench, MergedBench
from kithlab.study.loop import trials


def score(run: Run, folds: Path, sweeps: list[Path], ranges: list[Path], protocol: Protocol, sweep: Sweep) -> None:
    task, exams = task_on(folds, protocol, run.threads), exams_in(folds, protocol)
    benches = (MergedBench(task, exam, sweeps, ranges, None) if ranges else Bench(task, exam) for exam in exams)
    Scoresheet(run, sweep).record(trials(sweep, benches))


def sweep_range(run: Run, folds: Path, protocol: Protocol, sweep: Sweep, part: int, parts: int) -> None:
    task = task_on(folds, protocol, run.threads)
    for exam in exams_in(folds, protocol):
        bench = Bench(task, task.part(exam, sweep.algorithm, part, parts))
        for setting, table in bench.sweep(sweep.settings):
            save(run.out / bench.file(setting), table)


def score_range(run: Run, folds: Path, sweeps: list[Path], protocol: Protocol, sweep: Sweep, part: int) -> None:
    task = task_on(folds, protocol, run.threads)
    for _ in trials(sweep, (MergedBench(task, exam, sweeps, [run.out], part) for exam in exams_in(folds, protocol))):
        pass


def pool(run: Run, folds: Path, scores: list[Path], protocol: Protocol, stage: str) -> None:
    task, labels = task_on(folds, protocol, run.threads), [folder.parent.name for folder in scores]
    for fold in protocol.fold_numbers:
        exam = load(file_of(folds, fold, stage))
        settings = (chosen_setting(read_json(folder / "choices.json"), fold) for folder in scores)
        # A predictor's stored predictions are all that a pool needs of it.
        stored = ((file_of(folder, fold, stage), setting) for folder, setting in zip(scores, settings, strict=True))
        models = [load(file) if file.exists() else setting.fit(exam.train, run.threads) for file, setting in stored]
        save(file_of(run.out, fold, stage), (exam, labels, task.pool(exam, models)))


def fuse(run: Run, folds: Path, pools: list[Path], protocol: Protocol, sweep: Sweep, members: list[str]) -> None:
    task = task_on(folds, protocol, run.threads)

    def benches() -> Iterator[FusionBench]:
        for fold in protocol.fold_numbers:
            lessons = []
            for stage in protocol.stages:
                exam, lesson = lesson_in(pools, fold, stage, task, members)
                lessons += [lesson] if stage == "validation" else []
                yield FusionBench(task, exam, lesson.pool, lessons)

    Scoresheet(run, sweep, members).record(trials(sweep, benches()))
