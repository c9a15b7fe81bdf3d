"""A finding, and the comparison of two tuned methods that decides most of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from kithlab.config.protocol import sign
from kithlab.evaluation.leaderboard import LEVEL
from kithlab.evaluation.outline import low_coverage
from kithlab.report.results import Results
from kithlab.report.wording import metric_title, number_format, p_text

HOLDS, FAILS, NOISE, UNTESTED = "holds", "does not hold", "within noise", "not tested by this study"
_UNKNOWN_NOISE = "By the figures alone: no test says whether this is more than noise."


@dataclass(frozen=True)
class Outcome:
    verdict: str
    evidence: str
    certainty: str = _UNKNOWN_NOISE

    @property
    def may_be_noise(self) -> bool:
        return self.certainty == _UNKNOWN_NOISE


@dataclass(frozen=True)
class Finding:
    paper: str
    claim: str
    outcome: Outcome


@dataclass(frozen=True)
class Contender:
    name: str
    rows: pd.DataFrame
    """The test row of its chosen setting in each fold."""
    best_among: int = 1

    def figure(self, metric: str) -> float:
        return float(self.rows[metric].mean())

    @property
    def caveat(self) -> str:
        return low_coverage(self.figure("coverage"), "mostly fallbacks: coverage") if "coverage" in self.rows else ""


def untested(needs: str) -> Outcome:
    return Outcome(UNTESTED, f"It needs {needs}.", "")


def contenders(results: Results, trials: pd.DataFrame, key: str, metric: str) -> list[Contender]:
    """One for each value of the key, tuned for the metric; the best on test first."""
    groups = results.tuned(trials, [key], metric).groupby(key)
    found = [Contender(str(name), rows) for name, rows in groups]
    return sorted(found, key=lambda each: -sign(metric) * each.figure(metric))


def best_of(results: Results, trials: pd.DataFrame, metric: str, suffix: str = "") -> Contender | None:
    """Of the algorithms in these trials, each tuned, the best on test. The suffix goes on its name."""
    named = trials.assign(contender=trials["algorithm"] + suffix)
    found = contenders(results, named, "contender", metric)
    return replace(found[0], best_among=len(found)) if found else None


def compare(results: Results, first: Contender | None, second: Contender | None, metric: str, needs: str) -> Outcome:
    """Whether the first is better than the second on test."""
    if not (first and second):
        return untested(needs)
    ours, theirs = first.figure(metric), second.figure(metric)
    evidence = f"Test {metric_title(metric, top=results.study.top)}: {listed([first, second], metric)}."
    if math.isclose(ours, theirs, rel_tol=1e-9):
        return Outcome(NOISE, evidence, "They tie.")
    if (folds := results.study.folds) > 1:
        gaps = first.rows.set_index("fold")[metric] - second.rows.set_index("fold")[metric]
        evidence += f" The first is ahead in {(sign(metric) * gaps > 0).sum()} of {folds} folds."
    verdict = HOLDS if sign(metric) * (ours - theirs) > 0 else FAILS
    labels, board = [_board_label(results, each, metric) for each in (first, second)], results.board.rows
    if None not in labels:
        rows = board.loc[[label for label in board.index if label in labels]]
        if rows["verdict"].iloc[0] == "winner":
            close, p = rows["verdict"].iloc[-1].startswith("within"), rows["p_value"].iloc[-1]
            certainty = f"Paired test, corrected: {p_text(p, named=True)}."
            return Outcome(NOISE if close else verdict, evidence, certainty)
        if len(rows) == 2:
            p = results.table("pairs").set_index(["first", "second"])["p_value"].to_dict()[tuple(rows.index)]
            # The one that is ahead may be so for having been picked on test.
            p = min(p * (first if verdict == HOLDS else second).best_among, 1)
            return Outcome(verdict if p < LEVEL else NOISE, evidence, f"Paired test: {p_text(p, named=True)}.")
    return Outcome(verdict, evidence)


def listed(methods: Sequence[Contender], metric: str) -> str:
    write = number_format(each.figure(metric) for each in methods)
    return "; ".join(f"{each.name} {write(each.figure(metric))}{each.caveat}" for each in methods)


def _board_label(results: Results, contender: Contender, metric: str) -> str | None:
    """The leaderboard row with the same setting in every fold, whose interval and test then apply."""
    label = str(contender.rows["algorithm"].iloc[0])
    if metric != results.board.metric:
        return None
    on_board = results.tuned(results.trials_of(label), ["algorithm"], metric)
    ours, theirs = (set(rows[["algorithm", "params", "fold"]].itertuples(False)) for rows in (contender.rows, on_board))
    return label if ours == theirs else None
