"""The leaderboard: who won on validation, how they fare on test, and how sure that is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from kithlab.base.arrays import FloatArray
from kithlab.config.protocol import Protocol, merit, metric_names, sign
from kithlab.evaluation.uncertainty import holm, margin, paired_p_value

LEVEL = 0.05
_FEW_LABELS = 50


@dataclass(frozen=True)
class Entry:
    """One algorithm's results."""

    metrics: pd.DataFrame
    shifts: pd.DataFrame
    chosen: list[str]
    """The setting in each fold."""
    seconds: list[list[float]]
    """Of fitting and of scoring, in the folds that were timed."""

    @cached_property
    def unit_shifts(self) -> FloatArray:
        """Leaving a unit out of every fold moves the mean over folds by the mean of its shifts."""
        totals: FloatArray = self.shifts.groupby("unit")["shift"].sum().to_numpy(float)
        return totals / len(set(self.shifts["fold"]))

    def by_fold(self, stage: str) -> pd.DataFrame:
        """A row per fold and a column per metric, of the setting chosen in that fold."""
        rows = self.metrics[self.metrics["stage"] == stage]
        choices = dict(zip(sorted(rows["fold"].unique()), self.chosen, strict=True))
        return rows[rows["params"] == rows["fold"].map(choices)].pivot(index="fold", columns="metric", values="value")


def most_often(choices: Sequence[str]) -> str:
    return Counter(choices).most_common(1)[0][0]


def ranks_by(metric: str, figures: "pd.Series[float]") -> "pd.Series[float]":
    """From 1. Equal figures share the better rank."""
    return figures.map(lambda figure: -merit(metric, figure)).rank(method="min")


def leaderboard(entries: Mapping[str, Entry], protocol: Protocol) -> pd.DataFrame:
    metric, several = protocol.select[0], protocol.folds > 1
    tests = {label: entry.by_fold("test") for label, entry in entries.items()}
    figure = pd.Series({label: entry.by_fold(protocol.stages[0])[metric].mean() for label, entry in entries.items()})
    order = ranks_by(metric, figure).sort_values(kind="stable").index
    means = pd.DataFrame({label: tests[label].mean() for label in order}).T
    names = [name for name in dict.fromkeys([metric, *metric_names(protocol.task, protocol.cutoffs)]) if name in means]

    board = pd.DataFrame({"params": {label: most_often(entries[label].chosen) for label in order}})
    if protocol.validated:
        board[f"validation_{metric}"] = figure
    board = pd.concat([board, means[names[:1]], _certainty(entries, means[metric], protocol), means[names[1:]]], axis=1)
    if several:
        spreads = pd.DataFrame({label: tests[label].std() for label in order}).T[names]
        ranks = pd.DataFrame({name: ranks_by(name, means[name]).astype("Int64") for name in names})
        board = pd.concat([board, spreads.add_suffix("_sd"), ranks.add_suffix("_rank")], axis=1)
    board[["fit_seconds", "score_seconds"]] = [np.mean(entries[label].seconds, axis=0).round(4) for label in order]
    return board.rename_axis("algorithm").reset_index()


def _certainty(entries: Mapping[str, Entry], figures: "pd.Series[float]", protocol: Protocol) -> pd.DataFrame:
    """The interval of each test figure, and its paired test against the first."""
    metric, (winner, *others) = protocol.select[0], figures.index
    shifts = {label: entry.unit_shifts for label, entry in entries.items()}
    margins = np.array([margin(shifts[label]) for label in figures.index])
    gaps = sign(metric) * (figures - figures[winner])
    p_values = holm([paired_p_value(gaps[label], shifts[label] - shifts[winner]) for label in others])
    verdicts = [
        "within noise of the winner" if p >= LEVEL else "better on test" if gaps[label] > 0 else "worse than the winner"
        for label, p in zip(others, p_values, strict=True)
    ]
    return pd.DataFrame(
        {
            "ci_low": np.maximum(figures - margins, 0),
            "ci_high": np.minimum(figures + margins, np.inf if sign(metric) < 0 else 1),
            "p_value": [1.0, *p_values],
            "verdict": ["winner", *verdicts],
        },
        index=figures.index,
    )


def pairwise_tests(entries: Mapping[str, Entry], board: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The paired test of each two rows, not corrected for their number."""
    rows = zip(board["algorithm"], board[metric], strict=True)
    return pd.DataFrame(
        {"first": a, "second": b, "p_value": paired_p_value(x - y, entries[a].unit_shifts - entries[b].unit_shifts)}
        for (a, x), (b, y) in combinations(rows, 2)
    )


def verdict(board: pd.DataFrame, protocol: Protocol, fewest_labels: int) -> dict[str, Any]:
    """The winner, and the answer in words."""
    metric, first = protocol.select[0], board.iloc[0]
    validated = protocol.validated
    words = [
        f"{first['algorithm']} {'wins on validation' if validated else 'is best on test'}, with a test {metric} of "
        f"{first[metric]:.4g} (95 % interval {first['ci_low']:.4g} to {first['ci_high']:.4g})."
    ]
    ranks = ranks_by(metric, board[f"validation_{metric}" if validated else metric])
    if tied := list(board["algorithm"][ranks == 1][1:]):
        words.append(f"On that choice it ties with {_listed(tied)}, and the config's order decides.")
    better, close = (list(board["algorithm"][board["verdict"].str.startswith(start)]) for start in ("better", "within"))
    if better:
        words.append(f"On test, {_listed(better)} did significantly better.")
    if close:
        words.append(f"Its difference from {_listed(close)} is within noise.")
    if len(board) > 1 and not (better or close):
        words.append("It beats every other algorithm by more than noise.")
    if not validated:
        words.append("Settings and winner were chosen on the test set, so these figures are optimistic.")
    if fewest_labels < _FEW_LABELS:
        words.append(f"With only {fewest_labels} held out to judge by, trust neither the order nor the intervals.")
    return {
        "winner": first["algorithm"],
        "params": first["params"],
        "metric": metric,
        "answer": " ".join(words),
    }


def _listed(labels: list[str]) -> str:
    if len(labels) > 4:
        return f"{', '.join(labels[:3])} and {len(labels) - 3} others"
    return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))


def pooled_activity(activity: pd.DataFrame) -> pd.DataFrame:
    """Over the folds: the mean number of units in each band, and the mean of its values weighted by them."""
    sums = activity.assign(value=activity["value"] * activity["units"], folds=activity["fold"].nunique())
    bands = sums.groupby(["algorithm", "least", "most", "folds"], sort=False)[["units", "value"]].sum().reset_index()
    bands = bands.assign(value=bands["value"] / bands["units"], units=bands["units"] / bands["folds"])
    return bands.drop(columns="folds")
