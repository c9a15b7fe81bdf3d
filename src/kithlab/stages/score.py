"""One algorithm through the study loop: alone, by ranges of users, or as a combiner of a pool."""

from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

from kithlab.config.algorithm import Sweep
from kithlab.config.protocol import Protocol
from kithlab.data.dataset import FINAL
from kithlab.data.plain import load, save
from kithlab.data.tables import read_json, write_json
from kithlab.stages.folders import Folds, Pools, chosen_setting, record
from kithlab.stages.runner import Run
from kithlab.study.benches import Bench, FusionBench, MergedBench
from kithlab.study.exams import file_of
from kithlab.study.loop import choose, trials


def score(run: Run, folds: Path, sweeps: list[Path], ranges: list[Path], protocol: Protocol, sweep: Sweep) -> None:
    bench = partial(MergedBench, sweeps=sweeps, wholes=ranges, part=None) if ranges else Bench
    record(run, sweep, Folds(folds, protocol, run.threads).trials(sweep, bench))


def sweep_range(run: Run, folds: Path, protocol: Protocol, sweep: Sweep, part: int, parts: int) -> None:
    split = Folds(folds, protocol, run.threads)
    for exam in split.exams(lambda calendar: calendar.judged):
        bench = Bench(split.task, split.task.part(exam, sweep.algorithm, part, parts))
        for setting, table in bench.sweep(sweep.settings):
            save(bench.file(run.out, setting), table)


def score_range(run: Run, folds: Path, sweeps: list[Path], protocol: Protocol, sweep: Sweep, part: int) -> None:
    bench = partial(MergedBench, sweeps=sweeps, wholes=[run.out], part=part)
    deque(Folds(folds, protocol, run.threads).trials(sweep, bench), maxlen=0)


def tune(run: Run, folds: Path, protocol: Protocol, sweeps: dict[str, Sweep]) -> None:
    """The members' own choices would carry the validation labels into the combiners' figures."""
    split = Folds(folds, protocol, run.threads)
    members: dict[str, Any] = {label: {"path": sweep.path, "chosen": []} for label, sweep in sweeps.items()}
    for fold, calendar in enumerate(split.calendars, 1):
        exams = [split.exam(fold, stage) for stage in calendar.tuning]
        for label, sweep in sweeps.items():
            benches = [Bench(split.task, exam) for exam in exams if len(sweep.settings) > 1]
            members[label]["chosen"].append((choose(sweep, benches)[2] if benches else sweep.settings)[0].params)
    write_json(run.out / "members.json", members)


def pool(run: Run, folds: Path, members: Path, scores: list[Path], protocol: Protocol, stage: str) -> None:
    split, choices = Folds(folds, protocol, run.threads), read_json(members / "members.json")
    write_json(run.out / "members.json", choices)

    def model(train: Any, label: str) -> Any:
        """A predictor's stored predictions are all that a pool needs of it."""
        setting = chosen_setting(choices[label], train.fold)
        stored = [file_of(folder, train.fold, stage, setting) for folder in scores if folder.parent.name == label]
        return load(stored[0]) if stored and stored[0].exists() else setting.fit(train, run.threads)

    for exam in split.exams(lambda calendar: {stage}.intersection(calendar.lessons[FINAL])):
        pooled = split.task.pool(exam, [model(exam.train, label) for label in choices])
        save(file_of(run.out, exam.train.fold, stage), (exam, pooled))


def fuse(run: Run, folds: Path, pools: list[Path], protocol: Protocol, sweep: Sweep, members: list[str]) -> None:
    split = Folds(folds, protocol, run.threads)
    stored = Pools(pools, split.task, members)

    def bench(fold: int, stage: str) -> Bench:
        lessons = stored.lessons(fold, split.calendars[fold - 1].lessons[stage] if sweep.algorithm.learns else [])
        return FusionBench(split.task, *stored.pool(fold, stage), lessons)

    settings = {label: choice["chosen"][0] for label, choice in zip(members, stored.choices, strict=True)}
    record(run, sweep, trials(sweep, split.calendars, bench), settings)
