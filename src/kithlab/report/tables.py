"""A study's tables as text, for LaTeX and the page alike."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from kithlab.config.protocol import metric_names, reported_metrics
from kithlab.evaluation.leaderboard import ranks_by
from kithlab.evaluation.outline import TEN_MEASURES, per_cent
from kithlab.report.results import Board, Results
from kithlab.report.wording import MISSING, metric_title, number_format, p_text, setting_text

SIX_METRICS = ["f1", "accuracy", "precision", "recall", "mae", "rmse"]
_SIZES = {
    "rows_read": "Rows read",
    "events": "Events",
    "links": "Links",
    "ratings": "Ratings",
    "nodes": "Nodes",
    "sources": "Users",
    "targets": "Items",
}


_FOR_ITEMS = {
    "Links": "Pairs",
    "Network": "Kind",
    "Nodes": "Users and items",
    "With an unseen node": "With an unseen user or item",
    "Repeats of a known link": "Repeats of a known pair",
    "Relevant with a new node": "Relevant with a new user or item",
    "Targets with no link": "Items with no pair",
    "To an earlier foe": "Returned or disliked before",
    "Held out foes": "Held out returns or dislikes",
}


@dataclass(frozen=True)
class Column:
    title: str
    cells: list[str]
    values: list[float] = field(default_factory=list)
    """What a column of numbers sorts by."""
    printed: bool = True
    """Whether it goes into LaTeX too, where width is scarce."""


@dataclass(frozen=True)
class Table:
    caption: str
    columns: list[Column]


def _numbers(title: str, values: Iterable[float], printed: bool = True) -> Column:
    values = list(values)
    return Column(title, list(map(number_format(values), values)), values, printed)


def _over_folds(
    title: str, means: Iterable[float], spreads: Iterable[float], ranks: Iterable[Any], printed: bool = True
) -> Column:
    means = list(means)
    write = number_format(means)
    cells = [
        MISSING if pd.isna(mean) else write(mean) + ("" if pd.isna(sd) else f" ± {write(sd)}") + f" ({int(rank)})"
        for mean, sd, rank in zip(means, spreads, ranks, strict=True)
    ]
    return Column(title, cells, means, printed)


def _board(board: Board, metrics: list[str], printed: list[str], caption: str) -> Table:
    rows, metric = board.rows, board.metric

    def column(name: str) -> Column:
        title, shown = metric_title(name, short=True, top=board.top), name in (metric, *printed)
        if f"{name}_sd" in rows:
            return _over_folds(title, rows[name], rows[f"{name}_sd"], rows[f"{name}_rank"], shown)
        return _numbers(title, rows[name], shown)

    write = number_format(rows[metric])
    bounds = rows[["ci_low", "ci_high", "ci_rough"]].itertuples(index=False)
    intervals = [f"{write(low)} to {write(high)}{' *' * rough}" for low, high, rough in bounds]
    p_values = [MISSING, *map(p_text, rows["p_value"].iloc[1:])]
    hits = list(rows.get("hits", []))
    columns = [
        Column("Algorithm", board.labels),
        column(metric),
        Column("95 % interval", intervals, list(rows["ci_low"])),
        Column("p", p_values, list(rows["p_value"])),
        Column("Verdict", list(rows["verdict"]), printed=False),
        *(
            []
            if board.validation is None
            else [_numbers(f"Validation {metric_title(metric, short=True, top=board.top)}", board.validation)]
        ),
        *(column(name) for name in metrics if name != metric and name in rows),
        *([Column("Hits", [f"{count:,}" for count in hits], hits, printed=False)] if hits else []),
        *(
            Column(title, [f"{value:.3f}" for value in rows[name]], list(rows[name]), printed=False)
            for name, title in (("fit_seconds", "Fit (s)"), ("score_seconds", "Scoring (s)"))
        ),
        Column("Setting", [setting_text(params) for params in rows["params"]], printed=False),
    ]
    order = (
        "Settings and order were chosen on the test set, so the figures are optimistic."
        if board.validation is None
        else f"Settings and order follow {metric_title(metric, top=board.top)} on validation."
    )
    folds = " Cells hold the mean ± standard deviation (rank) over the folds." * (f"{metric}_sd" in rows)
    test = "p is from a paired test against the first row, with Holm's correction."
    return Table(" ".join([caption, order + folds, test, *board.cautions]), columns)


def _leaderboard(results: Results) -> Table:
    study = results.study
    metrics = [name for name in reported_metrics(study.task, sorted(set(study.cutoffs))) if name != "auc_error"]
    usual = {
        "contacts": [*study.precisions, f"ndcg@{study.cutoff}"],
        "items": [*study.precisions, f"recall@{study.cutoff}", f"ndcg@{study.cutoff}"],
        "links": metric_names("links", []),
        "ratings": ["rmse", "mae", "coverage"],
    }
    apart = " Columns marked new count only the test pairs with an end that had no link before; known, the others."
    caption = "Test results." + apart * any(name.startswith("new_") for name in results.board.rows.columns)
    return _board(results.board, metrics, [*study.select, *usual[study.task]], caption)


def _lists(results: Results) -> Table:
    assert results.lists
    cutoff = results.lists.metric.partition("@")[2]
    metrics = metric_names("contacts", [int(cutoff)])
    fold = ", in the first fold" * (results.study.folds > 1)
    caption = f"Test results of lists of unseen items against {results.lists.relevant}{fold}."
    return _board(results.lists, metrics, [f"recall@{cutoff}", f"precision@{cutoff}"], caption)


def _auc(results: Results) -> Table:
    rows = results.board.rows.dropna(subset="auc").sort_values("auc", ascending=False, kind="stable")
    study = results.study
    pairs = "against the given negatives" if study.negatives else "over all candidate pairs"
    caption = (
        f"Test AUC {pairs}, a tie counting half, at the setting chosen by "
        f"{metric_title(study.metric, top=study.top)} on {study.stages[0]}."
        + " It is the mean over the folds, beside the setting chosen most often." * (study.folds > 1)
        + " Methods that score only some of the pairs have none." * (len(rows) < len(results.board.rows))
    )
    columns = [Column("Algorithm", list(rows.index)), _numbers("AUC", rows["auc"])]
    if "auc_error" in rows:
        caption += " A combiner's is against a random sample of the other candidates, with this standard error."
        columns.append(_numbers("Error", rows["auc_error"]))
    return Table(caption, [*columns, Column("Setting", [setting_text(params) for params in rows["params"]])])


def _measures(results: Results) -> Table:
    study, folds = results.study, results.measures.groupby(["input", "similarity"])[[*SIX_METRICS, "coverage"]]
    means = folds.mean().sort_values(["input", "rmse"], kind="stable")
    spreads = folds.std().loc[means.index]
    columns = [Column(name.title(), list(means.index.get_level_values(name))) for name in ("similarity", "input")]
    for metric in SIX_METRICS:
        ranks = means[metric].groupby("input").transform(partial(ranks_by, metric))
        columns.append(_over_folds(metric_title(metric), means[metric], spreads[metric], ranks))
    columns.append(Column("Coverage", list(map(per_cent, means["coverage"])), list(means["coverage"])))
    cells = f"mean ± standard deviation over {study.folds} folds" if study.folds > 1 else "figure"
    caption = (
        f"Item kNN by similarity: the test {cells}, and in brackets its rank on that input. Each has the setting "
        f"chosen by {metric_title(study.metric)} on {study.stages[0]}. NTRFC is ntj on channels. Coverage is the "
        "share of ratings predicted from neighbours; the rest are fallbacks, which say nothing of the similarity."
        + " Bhattacharyya reads channel counts on either input."
        * (("ratings", "bhattacharyya") in means.index)
    )
    return Table(caption, columns)


def _data(results: Results) -> Table:
    data, split = results.summary["data"], results.summary["split"]
    facts = {"Data": " and ".join(data["files"])}
    facts |= {title: f"{data[name]:,}" for name, title in _SIZES.items() if name in data}
    facts |= {f"Columns: {role}": place for role, place in data["columns"].items()}
    facts |= {f"Table of {side}": words for side, words in data.get("tables", {}).items()}
    if "scale" in data:
        facts["Scale"] = f"{data['scale']['low']:g} to {data['scale']['high']:g}"
    else:
        facts["Network"] = "users and items" if data["bipartite"] else "directed" if data["directed"] else "undirected"
    if "times" in data:
        facts["Times"] = " to ".join(data["times"])
    for kind in "dropped", "changed":
        facts |= {f"{kind.title()}: {reason}": f"{count:,}" for reason, count in data[kind].items()}
    facts |= {_spoken(name): str(value) for name, value in split.items() if name.endswith(("_from", "relevant"))}
    facts["Split"] = split["method"]
    return Table(
        "The data.",
        [Column("What", [_worded(results, title) for title in facts]), Column("Value", list(facts.values()))],
    )


def _split(results: Results) -> Table:
    split = results.summary["split"]
    stages = sorted([*split["windows"][::-1], *split["stages"]], key=lambda stage: stage["fold"])
    columns = [Column("Stage", [stage["stage"] for stage in stages])]
    for name in dict.fromkeys(name for stage in stages for name in stage if name != "stage"):
        if any(counts := [stage.get(name, 0) for stage in stages]) and (name != "fold" or results.study.folds > 1):
            columns.append(Column(_worded(results, _spoken(name)), [f"{count:,}" for count in counts], counts))
    windows = " Windows are held out before the test, for combiners to learn from." * bool(split["windows"])
    if results.study.task == "ratings":
        return Table(f"The ratings that each stage is fitted on and judged on.{windows}", columns)
    noun = "pair" if results.study.task == "items" else "link"
    caption = (
        f"The {noun}s that each stage is fitted on and judged on. A held-out one is relevant if it is a candidate."
    )
    return Table(caption + windows, columns)


def _worded(results: Results, title: str) -> str:
    return _FOR_ITEMS.get(title, title) if results.study.task == "items" else title


def _spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()


def tables_of(results: Results) -> dict[str, Table]:
    study = results.study
    measured = study.task == "ratings" and len(set(study.similarities("item_knn", "channels")) & set(TEN_MEASURES)) > 1
    auc = "auc" in results.board.rows and results.board.rows["auc"].notna().any()
    wanted = {_leaderboard: True, _auc: auc, _lists: study.lists, _measures: measured, _data: True, _split: True}
    return {table.__name__[1:]: table(results) for table, applies in wanted.items() if applies}
