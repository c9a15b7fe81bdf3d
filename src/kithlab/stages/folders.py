"""The folders that jobs hand to one another."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from kithlab.config.algorithm import Lesson, Sweep, load_class
from kithlab.config.protocol import Protocol
from kithlab.data.dataset import FINAL
from kithlab.data.plain import load, save
from kithlab.data.tables import TableWriter, read_frame, read_json, write_frame, write_json
from kithlab.evaluation.leaderboard import most_often
from kithlab.evaluation.outline import Outline
from kithlab.ratings.predictor import Prediction
from kithlab.stages.runner import Run
from kithlab.study.benches import Bench
from kithlab.study.calendar import Calendar
from kithlab.study.exams import file_of
from kithlab.study.loop import Trial, trials
from kithlab.study.ranklearn import exhibits
from kithlab.study.task import AnyTask, Recipe, task_of


class Folds:
    """What a split job wrote, and the task that is set on it."""

    def __init__(self, folder: Path, protocol: Protocol, threads: int) -> None:
        # The length of an overall list may be left to the size of the split.
        top = protocol.top or read_json(folder / "split.json")["default_top"]
        self.folder, self.task = folder, task_of(replace(protocol, top=top), threads)
        self.calendars = [Calendar(**each) for each in read_json(folder / "calendars.json")]

    def exam(self, fold: int, stage: str) -> Any:
        return load(file_of(self.folder, fold, stage))

    def exams(self, stages: Callable[[Calendar], Iterable[str]]) -> Iterator[Any]:
        return (self.exam(fold, stage) for fold, each in enumerate(self.calendars, 1) for stage in stages(each))

    def trials(self, sweep: Sweep, bench: Callable[[AnyTask, Any], Bench]) -> Iterator[Trial]:
        return trials(sweep, self.calendars, lambda fold, stage: bench(self.task, self.exam(fold, stage)))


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


def record(run: Run, sweep: Sweep, trials: Iterable[Trial], members: Mapping[str, str] = {}) -> None:
    """One algorithm's test output for the user, and all else for the jobs that follow.

    `members` are a combiner's, with their settings in the first fold.
    """
    choices: dict[str, Any] = {"path": sweep.path, "members": members, "chosen": [], "seconds": []}
    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    with TableWriter(run.results["predictions"]) as writer:
        for trial in trials:
            measured, place = trial.measured.items(), (trial.stage, trial.fold)
            figures = [(each.params, *place, *figure) for each, row in measured for figure in row.items()]
            tables["metrics"].append(pd.DataFrame(figures, columns=["params", "stage", "fold", "metric", "value"]))
            if isinstance(trial.table, Prediction):
                save(file_of(run.out, trial.fold, trial.stage, trial.chosen), trial.table)
            if bench := trial.bench:
                choices["chosen"].append(trial.chosen.params)
                choices["seconds"].append(trial.seconds)
                for name, columns in (*bench.task.judge(trial.table, bench.exam), *exhibits(trial, list(members))):
                    tables[name].append(pd.DataFrame(columns).assign(fold=trial.fold))
                for rows in bench.task.rows(trial.table, bench.exam):
                    writer.write(rows.append_column("fold", pa.repeat(pa.scalar(trial.fold, pa.int32()), len(rows))))
    write_json(run.out / "choices.json", choices)
    for name, parts in tables.items():
        write_frame(pd.concat(parts), run.out / f"{name}.parquet", *filter(None, [run.results.get(name)]))


def chosen_setting(choices: dict[str, Any], fold: int | None) -> Any:
    """An algorithm's setting in one fold; without a fold, the one chosen most often."""
    params = most_often(choices["chosen"]) if fold is None else choices["chosen"][fold - 1]
    return load_class(choices["path"]).model_validate(json.loads(params))


class Winner:
    """The winner of a contest, or the entry that is `preferred` to it, from its evaluation and its pools."""

    def __init__(
        self,
        evaluation: Path,
        splits: Sequence[Path],
        pools: Sequence[Path],
        threads: int,
        preferred: str | None = None,
    ) -> None:
        choices = read_json(evaluation / "choices.json")
        self.ranked = {label: choices[label] for label in read_frame(evaluation / "leaderboard.parquet")["algorithm"]}
        self.label = preferred if preferred in choices else read_json(evaluation / "summary.json")["winner"]
        self.choices = choices[self.label]
        self.combines = bool(self.choices["members"])
        split, *self.pools = (each for each in (*splits, *pools) if evaluation.parents[1] in each.parents)
        self.folds = Folds(split, Outline(**read_json(evaluation / "outline.json")), threads)
        self.task = self.folds.task
        self.pooled = len(read_json(self.pools[0] / "members.json")) if self.pools else 0

    def recipe(self, stage: str = FINAL) -> Recipe:
        """For a stage of the first fold, or for all the data. Members keep the settings that the lessons show."""
        setting = chosen_setting(self.choices, None if stage == FINAL else 1)
        if not self.combines:
            return Recipe(setting)
        pools = Pools(self.pools, self.task, list(self.choices["members"]))
        lessons = pools.lessons(1, self.folds.calendars[0].lessons[stage] if setting.learns else [])
        members = [chosen_setting(choice, 1) for choice in pools.choices]
        return Recipe(setting, members, setting.learn(lessons, self.task.threads))
