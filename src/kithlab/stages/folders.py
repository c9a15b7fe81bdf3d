"""The folders that jobs hand to one another."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kithlab.base.hashing import salted
from kithlab.config.algorithm import Lesson, Sweep, load_class
from kithlab.config.protocol import Protocol
from kithlab.data.plain import load, save
from kithlab.data.tables import TableWriter, read_json, write_frame, write_json
from kithlab.evaluation.leaderboard import most_often
from kithlab.evaluation.outline import Outline
from kithlab.stages.runner import Run
from kithlab.study.loop import Trial
from kithlab.study.ranklearn import exhibits
from kithlab.study.task import AnyTask, Recipe, task_of


def file_of(folder: Path, fold: int, stage: str) -> Path:
    """An exam or a pool."""
    return folder / f"{fold}-{stage}.arrow"


def exams_in(folds: Path, protocol: Protocol) -> Iterator[Any]:
    return (load(file_of(folds, fold, stage)) for fold in protocol.fold_numbers for stage in protocol.stages)


def task_on(folds: Path, protocol: Protocol, threads: int) -> AnyTask:
    """The length of an overall list may be left to the size of the split."""
    return task_of(replace(protocol, top=protocol.top or read_json(folds / "split.json")["default_top"]), threads)


def lesson_in(
    pools: Sequence[Path], fold: int, stage: str, task: AnyTask, members: Sequence[str]
) -> tuple[Any, Lesson]:
    """An exam, and some members' pool for it with its labels."""
    exam, labels, pool = load(next(file for folder in pools if (file := file_of(folder, fold, stage)).exists()))
    return exam, task.lesson(pool.only([labels.index(member) for member in members]), exam)


class Scoresheet:
    """Records one algorithm's trials: its test output for the user, and all else for the jobs that follow."""

    def __init__(self, run: Run, sweep: Sweep, members: Sequence[str] = ()) -> None:
        self.run, self.members = run, members
        self.choices: dict[str, Any] = {"path": sweep.path, "members": members, "chosen": [], "seconds": []}
        self.tables: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def record(self, trials: Iterable[Trial]) -> None:
        with TableWriter(self.run.results["predictions"]) as writer:
            for trial in trials:
                bench, columns = trial.bench, ["params", "stage", "fold", "metric", "value"]
                figures = ((each.params, *figure) for each, row in trial.measured.items() for figure in row.items())
                rows = [(params, bench.stage, bench.fold, *figure) for params, *figure in figures]
                self.tables["metrics"].append(pd.DataFrame(rows, columns=columns))
                if bench.task.protocol.task == "ratings" and trial.table:
                    save(file_of(self.run.out, bench.fold, bench.stage), trial.table)
                if bench.stage == "test":
                    self._record_test(trial, writer)
        write_json(self.run.out / "choices.json", self.choices)
        for name, parts in self.tables.items():
            write_frame(pd.concat(parts), self.run.out / f"{name}.parquet")

    def _record_test(self, trial: Trial, writer: TableWriter) -> None:
        task, exam, fold = trial.bench.task, trial.bench.exam, trial.bench.fold
        self.choices["chosen"].append(trial.chosen.params)
        self.choices["seconds"].append(trial.seconds)
        for name, columns in (*task.judge(trial.table, exam), *exhibits(trial, self.members)):
            self.tables[name].append(pd.DataFrame(columns).assign(fold=fold))
        for rows in task.rows(trial.table, exam):
            writer.write(rows.append_column("fold", pa.repeat(pa.scalar(fold, pa.int32()), len(rows))))


def chosen_setting(choices: dict[str, Any], fold: int | None) -> Any:
    """An algorithm's setting in one fold; without a fold, the one chosen most often."""
    params = most_often(choices["chosen"]) if fold is None else choices["chosen"][fold - 1]
    return load_class(choices["path"]).model_validate(json.loads(params))


class Winner:
    """The winner of a contest, from its evaluation and its pools."""

    def __init__(self, evaluation: Path, pools: Sequence[Path], threads: int) -> None:
        self.task = task_of(Outline(**read_json(evaluation / "outline.json")), threads)
        self.label, self.choices = (
            read_json(evaluation / "summary.json")["winner"],
            read_json(evaluation / "choices.json"),
        )
        self.pools = [folder for folder in pools if evaluation.parents[1] in folder.parents]
        self.combines = bool(self.choices[self.label]["members"])

    def recipe(self, fold: int | None = None, stage: str = "") -> Recipe:
        setting, members = chosen_setting(self.choices[self.label], fold), self.choices[self.label]["members"]
        if not members:
            return Recipe(setting)
        lessons = [lesson_in(self.pools, 1, "validation", self.task, members)[1]] if setting.learns else []
        settings, learn = [chosen_setting(self.choices[each], fold) for each in members], setting.learn
        if stage != "validation":
            return Recipe(setting, settings, learn(lessons, self.task.threads))
        # The validation ratings also judge the stack's lists, so each half of the users learns from the other.
        (pool, truth, _), half = lessons[0], salted(lessons[0].pool.train.hashes["user"], "halves") % 2
        others = [half[pool.users] != side for side in (0, 1)]
        stacks = [learn([Lesson(pool.take(rows), truth[rows], 0)], self.task.threads) for rows in others]
        return Recipe(
            setting, settings, lambda on, n: np.choose(half[on.users] > 0, [stack(on, n) for stack in stacks])
        )
