"""One algorithm through the study loop: alone, by ranges of users, or as a combiner of a pool."""

from pathlib import Path
from typing import Any

from kithlab.config.algorithm import Sweep
from kithlab.config.protocol import Protocol
from kithlab.data.plain import load, save
from kithlab.data.tables import read_json, write_json
from kithlab.stages.folders import Pools, Scoresheet, calendars_in, chosen_setting, file_of, task_on
from kithlab.stages.runner import Run
from kithlab.study.benches import Bench, FusionBench, MergedBench, file_for
from kithlab.study.loop import choose, trials


def score(run: Run, folds: Path, sweeps: list[Path], ranges: list[Path], protocol: Protocol, sweep: Sweep) -> None:
    task = task_on(folds, protocol, run.threads)

    def bench(fold: int, stage: str) -> Bench:
        exam = load(file_of(folds, fold, stage))
        return MergedBench(task, exam, sweeps, ranges, None) if ranges else Bench(task, exam)

    Scoresheet(run, sweep).record(trials(sweep, calendars_in(folds), bench))


def sweep_range(run: Run, folds: Path, protocol: Protocol, sweep: Sweep, part: int, parts: int) -> None:
    task = task_on(folds, protocol, run.threads)
    for fold, calendar in enumerate(calendars_in(folds), 1):
        for stage in calendar.judged:
            bench = Bench(task, task.part(load(file_of(folds, fold, stage)), sweep.algorithm, part, parts))
            for setting, table in bench.sweep(sweep.settings):
                save(run.out / file_for(bench.exam, setting), table)


def score_range(run: Run, folds: Path, sweeps: list[Path], protocol: Protocol, sweep: Sweep, part: int) -> None:
    task = task_on(folds, protocol, run.threads)

    def bench(fold: int, stage: str) -> Bench:
        return MergedBench(task, load(file_of(folds, fold, stage)), sweeps, [run.out], part)

    for _ in trials(sweep, calendars_in(folds), bench):
        pass


def tune(run: Run, folds: Path, protocol: Protocol, sweeps: dict[str, Sweep]) -> None:
    """The members' own choices would carry the validation labels into the combiners' figures."""
    task = task_on(folds, protocol, run.threads)
    members: dict[str, Any] = {label: {"path": sweep.path, "chosen": []} for label, sweep in sweeps.items()}
    for fold, calendar in enumerate(calendars_in(folds), 1):
        exams = [load(file_of(folds, fold, stage)) for stage in calendar.tuning]
        for label, sweep in sweeps.items():
            benches = [Bench(task, exam) for exam in exams if len(sweep.settings) > 1]
            members[label]["chosen"].append((choose(sweep, benches)[2] if benches else sweep.settings)[0].params)
    write_json(run.out / "members.json", members)


def pool(run: Run, folds: Path, members: Path, scores: list[Path], protocol: Protocol, stage: str) -> None:
    task, choices = task_on(folds, protocol, run.threads), read_json(members / "members.json")
    write_json(run.out / "members.json", choices)

    def model(exam: Any, setting: Any, label: str) -> Any:
        """A predictor's stored predictions are all that a pool needs of it."""
        stored = [folder / file_for(exam, setting) for folder in scores if folder.parent.name == label]
        return load(stored[0]) if stored and stored[0].exists() else setting.fit(exam.train, run.threads)

    for fold in protocol.fold_numbers:
        if (file := file_of(folds, fold, stage)).exists():
            exam = load(file)
            models = [model(exam, chosen_setting(choice, fold), label) for label, choice in choices.items()]
            save(file_of(run.out, fold, stage), (exam, task.pool(exam, models)))


def fuse(run: Run, folds: Path, pools: list[Path], protocol: Protocol, sweep: Sweep, members: list[str]) -> None:
    task, calendars = task_on(folds, protocol, run.threads), calendars_in(folds)
    stored = Pools(pools, task, members)

    def bench(fold: int, stage: str) -> Bench:
        earlier = calendars[fold - 1].lessons[stage] if sweep.algorithm.learns else []
        return FusionBench(task, *stored.pool(fold, stage), stored.lessons(fold, earlier))

    settings = {label: choice["chosen"][0] for label, choice in zip(members, stored.choices, strict=True)}
    Scoresheet(run, sweep, settings).record(trials(sweep, calendars, bench))
