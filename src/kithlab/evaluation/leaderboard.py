"""The leaderboard: who won on validation, how they fare on test, and how sure that is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from kithlab.base.arrays import FloatArray
from kithlab.config.protocol import Protocol, merit, reported_metrics, sign
from kithlab.evaluation.uncertainty import holm, margin, paired_p_value

LEVEL = 0.05
# With hits from fewer users than this, an interval can miss well over 5 % of the time: see benchmarks/verdicts.py.
_FEW_USERS = 30
# Their error grows with their size, so a good method's would drown its lead over a bad one. Their root's is steadier.
_ROOTED = ("average_precision", "best_f1")


@dataclass(frozen=True)
class Entry:
    """One algorithm's results."""

    metrics: pd.DataFrame
    shifts: pd.DataFrame
    users: pd.DataFrame
    """Those judged in each fold, with their `hits` if the metric is made of hits."""
    chosen: list[str]
    """The setting in each fold."""
    seconds: list[list[float]]
    """Of fitting and of scoring, in the folds that were timed."""

    @cached_property
    def unit_shifts(self) -> FloatArray:
        """Leaving a unit out of every fold moves the mean over folds by the mean of its shifts."""
        totals: FloatArray = self.shifts.groupby("unit")["shift"].sum().to_numpy(float)
        return totals / len(set(self.shifts["fold"]))

    def jackknife(self, metric: str, figure: float) -> tuple[float, FloatArray]:
        """The test figure and its shifts, on the scale on which intervals and tests are worked out."""
        if metric not in _ROOTED:
            return figure, self.unit_shifts
        return figure**0.5, np.sqrt(np.maximum(figure + self.unit_shifts, 0)) - figure**0.5

    @property
    def rough(self) -> bool:
        users = self.users["user"]
        return (users[self.users["hits"] > 0] if "hits" in self.users else users).nunique() < _FEW_USERS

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
    names = [
        name for name in dict.fromkeys([metric, *reported_metrics(protocol.task, protocol.cutoffs)]) if name in means
    ]

    board = pd.DataFrame({"params": {label: most_often(entries[label].chosen) for label in order}})
    if protocol.validated:
        board[f"validation_{metric}"] = figure
    board = pd.concat([board, means[names[:1]], certainty(entries, means[metric], metric), means[names[1:]]], axis=1)
    if several:
        if "auc_error" in names:
            # Each fold draws a sample of its own.
            board["auc_error"] /= protocol.folds**0.5
            names.remove("auc_error")
        spreads = pd.DataFrame({label: tests[label].std() for label in order}).T[names]
        ranks = pd.DataFrame({name: ranks_by(name, means[name]).astype("Int64") for name in names})
        board = pd.concat([board, spreads.add_suffix("_sd"), ranks.add_suffix("_rank")], axis=1)
    board[["fit_seconds", "score_seconds"]] = [np.mean(entries[label].seconds, axis=0).round(4) for label in order]
    return board.rename_axis("algorithm").reset_index()


def certainty(entries: Mapping[str, Entry], figures: "pd.Series[float]", metric: str) -> pd.DataFrame:
    """The interval of each test figure, and its paired test against the first."""
    rows = [entries[label] for label in figures.index]
    winner, *others = scaled = [entry.jackknife(metric, figure) for entry, figure in zip(rows, figures, strict=True)]
    centres, margins = np.array([(centre, margin(shifts)) for centre, shifts in scaled]).T
    p_values, power = holm([_p_value(other, winner) for other in others]), 2 if metric in _ROOTED else 1
    verdicts = [
        "within noise of the winner" if p >= LEVEL else "better on test" if gap > 0 else "worse than the winner"
        for gap, p in zip(sign(metric) * (centres[1:] - centres[0]), p_values, strict=True)
    ]
    columns = {
        "ci_low": np.maximum(centres - margins, 0) ** power,
        "ci_high": np.minimum(centres + margins, np.inf if sign(metric) < 0 else 1) ** power,
        "p_value": [1.0, *p_values],
        "verdict": ["winner", *verdicts],
        "ci_rough": [entry.rough for entry in rows],
    }
    hits = {"hits": [int(entry.users["hits"].sum()) for entry in rows]} if "hits" in rows[0].users else {}
    return pd.DataFrame(columns | hits, index=figures.index)


def _p_value(first: tuple[float, FloatArray], second: tuple[float, FloatArray]) -> float:
    """The first units are groups of sampled negatives, which an exact figure does not have."""
    units = max(len(first[1]), len(second[1]))
    own, other = (np.pad(shifts, (units - len(shifts), 0)) for _, shifts in (first, second))
    return paired_p_value(first[0] - second[0], own - other)


def pairwise_tests(entries: Mapping[str, Entry], board: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The paired test of each two rows, not corrected for their number."""
    rows = zip(board["algorithm"], board[metric], strict=True)
    scaled = {label: entries[label].jackknife(metric, figure) for label, figure in rows}
    return pd.DataFrame(
        {"first": a, "second": b, "p_value": _p_value(scaled[a], scaled[b])} for a, b in combinations(scaled, 2)
    )


def pooled_activity(activity: pd.DataFrame) -> pd.DataFrame:
    """Over the folds: the mean number of units in each band, and the mean of its values weighted by them."""
    sums = activity.assign(value=activity["value"] * activity["units"], folds=activity["fold"].nunique())
    bands = sums.groupby(["algorithm", "least", "most", "folds"], sort=False)[["units", "value"]].sum().reset_index()
    bands = bands.assign(value=bands["value"] / bands["units"], units=bands["units"] / bands["folds"])
    return bands.drop(columns="folds")
