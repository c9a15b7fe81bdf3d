"""The answer in words: who won, what that rests on, and what speaks against it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from kithlab.evaluation.leaderboard import ranks_by
from kithlab.evaluation.outline import BASELINES, Outline, low_coverage, per_cent

_FEW_LABELS = 50
_UNJUDGED = {
    "with_an_unseen_node": "have an end that training never saw",
    "to_a_follower": "go to a follower",
    "to_an_earlier_foe": "go to an earlier foe",
}
_UNJUDGED_ITEMS = {
    "with_an_unseen_node": "have a user or an item that training never saw",
    "to_an_earlier_foe": "were returned or disliked before",
}
_ROUGH = "rests on too few hits or users to hold 95 % of the time"


def verdict(board: pd.DataFrame, study: Outline, stages: Sequence[Mapping[str, Any]], users: int) -> dict[str, Any]:
    """For the summary. `stages` are the split's sizes by fold and stage, and `users` those judged on test."""
    metric, rows = study.metric, board.set_index("algorithm")
    winner, first = rows.index[0], rows.iloc[0]
    sizes = pd.DataFrame(stages).groupby("stage").sum(numeric_only=True).astype(int)
    labels, test = sizes.get("relevant", sizes["held_out"]), sizes.loc["test"].to_dict()
    held_out, judged, hits = int(test["held_out"]), int(labels["test"]), int(first["hits"]) if "hits" in first else None
    # The folds share their validation part.
    fewest = min(judged, int(labels.get("validation", judged * study.folds)) // study.folds)

    over = f" over the first {study.top:,} pairs" if metric == "average_precision" else ""
    words = [
        f"{winner} {'wins on validation' if study.validated else 'is best on test'}, with a test {metric} of "
        f"{_figure(first, metric)}{over} (95 % interval {first['ci_low']:.4g} to {first['ci_high']:.4g})."
    ]
    ranks = ranks_by(metric, rows[f"validation_{metric}" if study.validated else metric])
    if tied := list(rows.index[ranks == 1][1:]):
        words.append(f"On that choice it ties with {_listed(tied)}, and the config's order decides.")
    words += _rivals(rows, study)

    noun, folds = (
        {"ratings": "rating", "items": "pair"}.get(study.task, "link"),
        f", over {study.folds} folds" * (study.folds > 1),
    )
    found = ("" if hits is None else f"{_counted(hits, 'hit')} and ") + _counted(judged, f"test {noun}")
    words.append(f"The winner's figure rests on {found} of {_counted(users, 'user')}{folds}.")
    if hits is not None and study.task == "contacts" and not study.directed:
        words.append("A link can be a hit for both its ends.")
    if unjudged := held_out - judged:
        causes = _UNJUDGED | (_UNJUDGED_ITEMS if study.task == "items" else {})
        why = " and ".join(f"{test[name]:,} {reason}" for name, reason in causes.items() if test.get(name))
        words.append(f"{per_cent(unjudged / held_out)} of all {held_out:,} test {noun}s could not be judged: {why}.")
    if new := test.get("relevant_with_a_new_node"):
        words.append(f"{new:,} of those judged have an end with no earlier {noun}{_apart(first, study)}.")
    idle = test.get("targets_with_no_link", 0)
    if study.auc and not study.negatives and idle > test.get("nodes", 0) / 100:
        things = _counted(idle // study.folds, "item" if study.bipartite else "node")
        words.append(f"The candidates include {things} with no earlier {noun}, which can flatter an AUC.")
    if negatives := test.get("negatives"):
        unused = test["negatives_that_are_links_or_no_candidates"]
        words.append(
            f"They are set against {_counted(negatives, 'given negative')}"
            + f"; {unused:,} more are links, or no candidates" * bool(unused)
            + "."
        )
    if repeats := test.get("repeats_of_a_known_link"):
        words.append(f"Only new {noun}s count, which leaves out {_counted(repeats, 'known one')} that came again.")
    if not study.validated:
        words.append("Settings and winner were chosen on the test set, so these figures are optimistic.")
    if fewest < _FEW_LABELS:
        words.append(f"With only {fewest} held out to judge by, trust neither the order nor the intervals.")
    elif first["ci_rough"]:
        words.append(f"Its interval {_ROUGH}.")
    counts = {"users": users, "hits": hits, "held_out": held_out, "judged": judged}
    return {
        "winner": winner,
        "params": first["params"],
        "metric": metric,
        "answer": " ".join(words),
        "rests_on": counts | {"unjudged_share": unjudged / held_out},
        "cautions": list(_cautions(rows, study)),
    }


def _apart(row: Any, study: Outline) -> str:
    metric = "average_precision" if study.overall else f"recall@{study.cutoff}"
    known = f", and {row[f'known_{metric}']:.4g} on the others" if f"known_{metric}" in row else ""
    return f": the winner's {metric} is {row[f'new_{metric}']:.4g} on these{known}"


def _rivals(rows: pd.DataFrame, study: Outline) -> Iterator[str]:
    metric, winner, baselines = study.metric, rows.index[0], study.labels(BASELINES)

    def baseline(label: str) -> str:
        return label if label == study.use(label) else f"{label} ({study.use(label)})"

    if winner in baselines:
        yield f"The winner is itself a mere baseline: {study.use(winner)}."
    close = list(rows.index[rows["verdict"].str.startswith("within")])
    if level := [baseline(label) for label in close if label in baselines]:
        yield f"On test it cannot be told from the baseline{'s' * (len(level) > 1)} {_listed(level, len(level))}."
    ranks = ranks_by(metric, rows[metric]).sort_values(kind="stable")
    ahead = list(ranks.index[ranks < ranks[winner]])
    for within, how in (False, "significantly better"), (True, "better, but within noise"):
        if named := [f"{each} at {_figure(rows.loc[each], metric)}" for each in ahead if (each in close) == within]:
            yield f"On test, {_listed(named)} did {how}."
    if beaten_by := [baseline(label) for label in ahead if label in baselines and label not in close]:
        yield f"So it loses to the baseline{'s' * (len(beaten_by) > 1)} {_listed(beaten_by, len(beaten_by))}."
    if rest := [label for label in close if label not in (*ahead, *baselines)]:
        yield f"Its difference from {_listed(rest)} is{' also' * any(each in close for each in ahead)} within noise."
    if len(rows) > 1 and not (ahead or close):
        yield "It beats every other algorithm by more than noise."


def _cautions(rows: pd.DataFrame, study: Outline) -> Iterator[str]:
    """They go under the leaderboard, wherever it is shown."""
    if study.validated:
        low, high = sorted(rows[[f"validation_{study.metric}", study.metric]].mean())
        if high > 1.1 * low:
            yield "Validation and test are on different scales, as each has its own held-out data: compare within one."
    if rows["ci_rough"].any():
        yield f"* This interval {_ROUGH}."
    if "coverage" in rows and low_coverage(rows["coverage"].min()):
        yield "Coverage is the share of ratings that a method predicted itself; the rest are fallbacks, such as a mean."


def _figure(row: Any, metric: str) -> str:
    return f"{row[metric]:.4g}{low_coverage(row.get('coverage', 1), 'mostly fallbacks: coverage')}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(labels: list[str], most: int = 4) -> str:
    if len(labels) > most:
        return f"{', '.join(labels[:3])} and {len(labels) - 3} others"
    return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))
