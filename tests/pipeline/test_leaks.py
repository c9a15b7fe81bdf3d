"""No method sees a label of the period that it is judged on."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from kithlab.config.algorithm import Combiner, load_class
from kithlab.config.registry import NETWORK, RATINGS
from kithlab.network.fusion.stacked import Stacked
from kithlab.ratings.predictor import Prediction
from kithlab.ratings.stacked import Stacked as StackedRatings
from kithlab.study.benches import OneByOne
from kithlab.study.calendar import Calendar
from tests.samples import contacts, parts_of, ratings
from tests.studies import evaluate_study, leaderboard, run_study, saved, summary

PERIODS = {"window-2": (1200, 1600), "window-1": (1300, 1500), "validation": (1400, 1600), "test": (1600, 2000)}
"""The rows of a timed network that are judged, by when they begin."""
# Of nearly equal merit, so that other labels choose other settings.
RANKERS = {"bm25": {"b": [0.4, 0.5, 0.6]}, "user_knn": {"k": [40, 44, 48, 52]}}
PREDICTORS = {f"{side}_knn": {"k": 1, "similarity": ["cosine", "pearson"]} for side in ("item", "user")}
FUSIONS = {
    "borda": {},
    "ranklearn": {"window": [10, 100]},
    "knn_classifier": {"max_rows": 300, "k": 10},
    "decision_tree": {},
    "adaboost": {"estimators": 5},
}
STACKED = {"stacked": {"trees": 10}}
ALGORITHMS = {"contacts": RANKERS | STACKED, "links": RANKERS | FUSIONS | STACKED, "ratings": PREDICTORS | STACKED}


def network(timed, period):
    """No pair comes twice, so a period keeps its size and the cuts their places. Both ends of its links change."""
    pairs = contacts(300, 12_000)[["source", "target"]].query("source < target").drop_duplicates()[:2000]
    everyone = pd.DataFrame(np.transpose(np.triu_indices(300, 1)).astype(str), columns=["source", "target"])
    others = everyone.query("source < target").merge(pairs, how="left", indicator=True).query("_merge == 'left_only'")
    log, others = pairs.sample(frac=1, random_state=0), others[["source", "target"]].sample(frac=1, random_state=0)
    assert len(log) == 2000
    if timed:
        changed = np.isin(range(2000), range(*PERIODS.get(period, (0, 0))))
    else:
        changed, others = parts_of(log) == period, others[parts_of(others) == period]
    log.loc[changed] = others[: changed.sum()].to_numpy()
    return log.assign(time=range(2000)) if timed else log


def rated(timed, period):
    """Fifty ratings a user, so that the last ten are the test and the five before them validation."""
    log = ratings(240, 70, 240 * 70).groupby("user").head(50)
    time = log.groupby("user").cumcount()
    periods = np.repeat(["train", "validation", "test"], [35, 5, 10])[time] if timed else parts_of(log)
    log.loc[periods == period, "rating"] = np.random.default_rng(0).permutation(list(log["rating"][periods == period]))
    return log.assign(time=time) if timed else log


@dataclass
class Seen:
    scores: dict
    """By stage, and then by setting."""
    trees: list
    """What each stack grew."""
    board: pd.DataFrame
    summary: dict


def observe(folder, task, timed, period=None):
    """Runs a study with the labels of one period changed, and keeps every table that a combiner is judged by."""
    scores, trees, stack = defaultdict(dict), [], StackedRatings if task == "ratings" else Stacked
    whole, boost = OneByOne.whole, stack._boost

    def judged(bench, setting):
        table, seconds = whole(bench, setting)
        if isinstance(table, Prediction):
            columns = bench.exam.users, bench.exam.items, table.values
        else:
            columns = table.source, table.target, table.score
        frame = pd.DataFrame(dict(zip(("source", "target", "score"), columns, strict=True)))
        scores[bench.stage][type(setting).__name__, setting.params] = frame
        return table, seconds

    def grown(*arguments):
        trees.append(boost(*arguments))
        return trees[-1]

    log = (rated if task == "ratings" else network)(timed, period)
    study = {"task": task, "data": saved(log, folder / "log.csv"), "algorithms": ALGORITHMS[task]}
    study |= {"recommenders": {"popularity": {}}, "top": 10, "cutoffs": [10]} if task == "ratings" else {"auc": False}
    study |= {} if timed else {"split": {"method": "random"}}
    boards = ["leaderboard.csv", "lists/leaderboard.csv"][: 1 + (task == "ratings")]
    with patch.object(OneByOne, "whole", judged), patch.object(stack, "_boost", grown):
        results = run_study(folder / "out", study, targets=boards)
    return Seen(scores, trees, leaderboard(results), summary(results))


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    return cache(lambda *arguments: observe(tmp_path_factory.mktemp("study"), *arguments))


def moved(first, second, stage, task):
    """The methods whose scores differ. Other labels have other users judged, so those in both are compared."""
    assert first.scores[stage].keys() == second.scores[stage].keys()
    names = set()
    for (name, params), before in first.scores[stage].items():
        after = second.scores[stage][name, params]
        if task != "links":
            before, after = (
                before[before["source"].isin(after["source"])],
                after[after["source"].isin(before["source"])],
            )
        assert len(before) > 100
        if not np.array_equal(before, after):
            names.add(name)
    return names


def combiners(task):
    classes = (load_class(path) for path in (RATINGS if task == "ratings" else NETWORK).values())
    every = {each.__name__ for each in classes if issubclass(each, Combiner)}
    return {"links": every, "contacts": {"Stacked"}, "ratings": every | {"BestPredictor"}}[task]


@pytest.mark.parametrize(
    ("task", "timed", "period"),
    [
        (task, timed, period)
        for task in ALGORITHMS
        for timed in (True, False)
        for period in PERIODS
        if "window" not in period or (timed and task != "ratings")
    ],
)
def test_rewiring_a_period_changes_no_score_that_is_judged_on_it(seen, task, timed, period):
    plain, rewired = seen(task, timed), seen(task, timed, period)
    stages = [*plain.summary["split"]["chosen_on"], "test"]
    assert stages == (list(PERIODS) if timed and task != "ratings" else ["validation", "test"])
    assert plain.trees and all(plain.trees)
    for place, stage in enumerate(stages):
        assert {name for name, _ in plain.scores[stage]} == combiners(task)
        assert moved(plain, rewired, stage, task) == (combiners(task) if place > stages.index(period) else set())

    figure = "validation_" * (period != "test") + plain.summary["metric"]
    assert plain.board.loc["stacked", figure] != rewired.board.loc["stacked", figure]
    assert plain.summary["members"] == rewired.summary["members"]
    if period == "validation":
        # The members' own choices do follow these labels, so they must not be the ones that are pooled.
        members = list(plain.summary["members"]["stacked"])
        assert list(plain.board.loc[members, "params"]) != list(rewired.board.loc[members, "params"])
    if task == "ratings":
        assert plain.summary["winner"] == rewired.summary["winner"] == "stacked"


def test_a_leak_would_show(tmp_path_factory):
    honest = Calendar.of

    def leaky(*arguments):
        calendar = honest(*arguments)
        return replace(calendar, lessons=calendar.lessons | {"test": [*calendar.lessons["test"], "test"]})

    with patch.object(Calendar, "of", leaky):
        plain, rewired = (observe(tmp_path_factory.mktemp("study"), "links", False, each) for each in (None, "test"))
    assert moved(plain, rewired, "test", "links") == combiners("links") - {"Borda"}


def test_a_burst_in_validation_makes_no_method_stand_out(tmp_path):
    """All is noise, but during validation half the links go to ten nodes."""
    rng = np.random.default_rng(0)
    log = pd.DataFrame(rng.integers(300, size=(6000, 2)), columns=["source", "target"])
    log.loc[4250:4750:2, "target"] = rng.integers(10, size=251)
    algorithms = {name: {} for name in ("random", "popularity", "cosine", "jaccard", "stacked")}
    study = {"task": "contacts", "data": saved(log.assign(time=log.index), tmp_path / "log.csv"), "auc": False}
    study |= {"split": {"validation_from": 4200, "test_from": 4800}, "algorithms": algorithms}
    figures = leaderboard(evaluate_study(tmp_path / "out", study))["validation_precision@10"]
    assert figures["stacked"] < 1.5 * figures.drop("stacked").median() and figures.max() < 2 * figures.median()
