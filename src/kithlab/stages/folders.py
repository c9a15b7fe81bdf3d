"""The folders that jobs hand to one another."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from kithlab.config.algorithm import Lesson, Sweep, load_class
from kithlab.config.protocol import Protocol
from kithlab.data.dataset import FINAL
from kithlab.data.plain import load, save
from kithlab.data.tables import TableWriter, read_json, write_frame, write_json
from kithlab.evaluation.leaderboard import most_often
from kithlab.evaluation.outline import Outline
from kithlab.stages.runner import Run
from kithlab.study.benches import file_for
from kithlab.study.calendar import Calendar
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


def calendars_in(folds: Path) -> list[Calendar]:
    return [Calendar(**each) for each in read_json(folds / "calendars.json")]


class Pools:
    """Some members' part of the pools of all stages."""

    def __init__(self, folders: Sequence[Path], task: AnyTask, members: Sequence[str]) -> None:
        self.folders, self.task = {folder.parent.name: folder for folder in folders}, task
        choices = read_json(folders[0] / "members.json")
        self.choices, self.places = [choices[each] for each in members], [list(choices).index(each) for each in members]
        self._taught: dict[tuple[int, str], Lesson] = {}

    def pool(self, fold: int, stage: str) -> tuple[Any, Any]:
        """After its exam."""
        exam, pool = load(file_of(self.folders[stage], fold, stage))
        return exam, pool.only(self.places)

    def lessons(self, fold: int, stages: Sequence[str]) -> list[Lesson]:
        """Those of the last call are kept, as the next stage learns from them too."""
        self._taught = {
            (fold, stage): self._taught.get((fold, stage)) or self.task.lesson(*self.pool(fold, stage))
            for stage in stages
        }
        return list(self._taught.values())


class Scoresheet:
    """Records one algorithm's trials: its test output for the user, and all else for the jobs that follow."""

    def __init__(self, run: Run, sweep: Sweep, members: Mapping[str, str] = {}) -> None:
        """`members` are a combiner's, with their settings in the first fold."""
        self.run, self.members = run, list(members)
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
                    save(self.run.out / file_for(bench.exam, trial.chosen), trial.table)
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

    def __init__(self, evaluation: Path, splits: Sequence[Path], pools: Sequence[Path], threads: int) -> None:
        self.task = task_of(Outline(**read_json(evaluation / "outline.json")), threads)
        self.label = read_json(evaluation / "summary.json")["winner"]
        self.choices = read_json(evaluation / "choices.json")[self.label]
        self.combines = bool(self.choices["members"])
        self.split, *self.pools = (each for each in (*splits, *pools) if evaluation.parents[1] in each.parents)

    def recipe(self, stage: str = FINAL) -> Recipe:
        """For a stage of the first fold, or for all the data. Members keep the settings that the lessons show."""
        setting = chosen_setting(self.choices, None if stage == FINAL else 1)
        if not self.combines:
            return Recipe(setting)
        pools = Pools(self.pools, self.task, list(self.choices["members"]))
        lessons = pools.lessons(1, calendars_in(self.split)[0].lessons[stage] if setting.learns else [])
        members = [chosen_setting(choice, 1) for choice in pools.choices]
        return Recipe(setting, members, setting.learn(lessons, self.task.threads))
