"""A study's cached results, and the ways of summing up its sweeps."""

import json
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from kithlab.data.tables import read_frame, read_json
from kithlab.evaluation.leaderboard import ranks_by
from kithlab.evaluation.outline import CONTACT_PAPER, TEN_MEASURES, Outline

_SETTING = ["algorithm", "params"]
_PARAMETERS = (
    "u",
    "v",
    "alpha",
    "regularization",
    "factors",
    "weighted",
    "half_life",
    "similarity",
    "input",
    "predictor",
    "k",
)


class Board:
    """A leaderboard with its verdict, from an evaluation's folder. Its rows are indexed by label, the winner first."""

    def __init__(self, folder: Path) -> None:
        self.summary: dict[str, Any] = read_json(folder / "summary.json")
        self.study = Outline(**read_json(folder / "outline.json"))
        self.rows = read_frame(folder / "leaderboard.parquet").set_index("algorithm")
        self.labels, self.metric, self.top = list(self.rows.index), self.study.metric, self.study.top
        self.validation = self.rows.get(f"validation_{self.metric}")
        self.answer, self.cautions = self.summary["answer"], self.summary["cautions"]
        self.relevant = self.summary["split"].get("relevant")
        """For a ratings study's lists, what they are judged against, in words."""


class Results:
    def __init__(self, evaluations: Sequence[Path], features: Sequence[Path] = ()) -> None:
        """From the folders of a study's evaluation and that of its lists, and of its barcodes and run times."""
        self.folders = [evaluations[0], *features]
        self.board, self.lists = Board(evaluations[0]), Board(evaluations[1]) if evaluations[1:] else None
        self.summary, self.study = self.board.summary, self.board.study

    def file(self, name: str) -> Path:
        return next((folder for folder in self.folders if (folder / name).exists()), self.folders[0]) / name

    def table(self, name: str) -> pd.DataFrame:
        return read_frame(self.file(f"{name}.parquet"))

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row per setting, stage and fold, in the order tried, with a column per metric and parameter."""
        metrics, keys = self.table("metrics"), [*_SETTING, "stage", "fold"]
        figures = metrics.pivot(index=keys, columns="metric", values="value").reset_index()
        settings = metrics[_SETTING].drop_duplicates()
        described = [self._described(label, params) for label, params in settings.itertuples(index=False)]
        return pd.DataFrame(described).merge(figures, on=_SETTING)

    def _described(self, label: str, params: str) -> dict[str, Any]:
        use = self.study.use(label)
        stated = {name: values[0] for name, values in self.study.algorithms[label].items() if values} | json.loads(
            params
        )
        # A user's own algorithm may mean anything by these names.
        known = {} if ":" in use else stated
        return {"algorithm": label, "params": params, "use": use} | {name: known.get(name) for name in _PARAMETERS}

    def trials_of(self, *labels: str) -> pd.DataFrame:
        return self.trials[self.trials["algorithm"].isin(labels)]

    def _best(self, trials: pd.DataFrame, keys: list[str], metric: str) -> pd.DataFrame:
        """In each fold and for each value of the keys, the first of the best on the stage that chooses."""
        choosing = trials[trials["stage"] == self.study.stages[0]]
        return choosing.sort_values(metric, key=partial(ranks_by, metric), kind="stable").drop_duplicates(
            [*keys, "fold"]
        )

    def sweep(self, trials: pd.DataFrame, keys: list[str], metric: str, shown: str = "") -> "pd.Series[float]":
        """A metric, or another `shown`, against some parameters with the rest at their best, on the choosing stage."""
        return self._best(trials, keys, metric).groupby(keys)[shown or metric].mean()

    def tuned(self, trials: pd.DataFrame, keys: list[str], metric: str) -> pd.DataFrame:
        """For each value of the keys and each fold, the test row of the setting that the metric chooses."""
        chosen = self._best(trials, keys, metric)[[*_SETTING, "fold"]]
        return trials[trials["stage"] == "test"].merge(chosen, on=[*_SETTING, "fold"])

    @cached_property
    def contact_paper_trials(self) -> pd.DataFrame:
        """The thesis has neither weights nor time decay."""
        trials = self.trials
        return trials[trials["use"].isin(CONTACT_PAPER) & trials["weighted"].ne(True) & trials["half_life"].isna()]

    @cached_property
    def measures(self) -> pd.DataFrame:
        """The tuned test rows of the NTRFC paper's measures on each input, under the predictors tried on channels."""
        trials = self.trials[(self.trials["use"] == "item_knn") & self.trials["similarity"].isin(TEN_MEASURES)]
        alike = trials["predictor"].isin(trials["predictor"][trials["input"] == "channels"])
        return self.tuned(trials[alike & (trials["input"] != "corated")], ["input", "similarity"], self.study.metric)

    @cached_property
    def runtimes(self) -> pd.DataFrame:
        """Seconds, with a row per similarity and a column per input."""
        if (seconds := self.table("runtimes")).empty:
            return seconds
        table = seconds.pivot(index="similarity", columns="input", values="seconds")
        return table.reindex(seconds["similarity"].unique())

    @cached_property
    def window_gains(self) -> pd.DataFrame:
        """RankLearn's best F over Borda's, in per cent, by label, stage and window; none where Borda has no hit."""
        if (windows := self.table("windows")).empty:
            return windows
        means = windows.groupby(["algorithm", "stage", "window"]).mean().reset_index()
        means = means[means["borda_best_f1"] > 0]
        return means.assign(gain=100 * (means["best_f1"] / means["borda_best_f1"] - 1))
