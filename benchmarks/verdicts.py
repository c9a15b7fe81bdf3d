"""False alarms, power and coverage of the leaderboard's tests and intervals, on made-up test sets."""

from itertools import product

import numpy as np
import pandas as pd

from kithlab.config.protocol import Protocol
from kithlab.data.scale import Scale
from kithlab.evaluation.leaderboard import Entry, certainty
from kithlab.network.graph import Graph, Links, matrix_of
from kithlab.network.holdout import Holdout
from kithlab.network.listing import Listing
from kithlab.ratings.matrix import Ratings
from kithlab.ratings.predictor import Prediction
from kithlab.study.exams import HeldOutRatings
from kithlab.study.task import task_of

# The first is taken for the winner, which validation chooses without a look at the test.
SKILLS = {"winner": 1, "equal": 1, "also equal": 1, "weaker": 0.7, "blind": 0}


def _scores(rng, signal, *owners):
    """For each method: its share of the signal, noise that all share, its own, and its luck with each user."""
    shared = rng.normal(size=signal.shape)
    for skill in SKILLS.values():
        luck = rng.normal(0, 0.3, max(each.max() for each in owners) + 1)
        yield skill * signal + 0.6 * shared + rng.normal(0, 0.8, signal.shape) + sum(luck[each] for each in owners)


def _holdout(rng, size, source, target, overall):
    ring = np.arange(size, dtype=np.int32)
    hashes = rng.integers(2**64, size=size, dtype=np.uint64)
    foes = matrix_of(ring[:0], ring[:0], np.ones(0, np.int8), size)
    graph = Graph(Links(ring, np.roll(ring, 1), np.ones(size)), foes, ring, hashes, directed=not overall)
    return Holdout(graph, matrix_of(source, target, np.ones(len(source), np.int8), size), overall)


def contacts(rng, users):
    """Of 100 candidates, most users want one or two. Some users are much easier to serve."""
    source = np.arange(100, 100 + users)[:, None]
    wanted = np.arange(100) < rng.geometric(0.5, (users, 1))
    rows, target = np.nonzero(wanted)
    scores = _scores(rng, wanted * rng.exponential(0.7, (users, 1)), source)
    tops = (np.argsort(-each)[:, :10].ravel() for each in scores)
    lists = [Listing(source.repeat(10), top, np.zeros(len(top))) for top in tops]
    return _holdout(rng, 100 + users, rows + 100, target, overall=False), lists


def links(rng, nodes):
    """One list of a tenth of the candidates. Nodes differ in activity and in luck, which ties their pairs together."""
    activity, demand = rng.lognormal(0, 1, nodes), rng.gamma(1, 1, nodes)
    ends = np.sort(rng.choice(nodes, (10 * nodes, 2), p=activity / activity.sum()))
    target, source = np.divmod(np.unique((ends[:, 0] * nodes + ends[:, 1])[ends[:, 0] < ends[:, 1]]), nodes)
    wanted = rng.random(len(source)) < 0.02 * demand[source] * demand[target]
    wanted[0] = True
    tops = (np.argsort(-each)[:nodes] for each in _scores(rng, 1.5 * wanted, source, target))
    lists = [Listing(source[top], target[top], np.zeros(nodes)) for top in tops]
    return _holdout(rng, nodes, source[wanted], target[wanted], overall=True), lists


def ratings(rng, users):
    """A few users give most of the ratings, and some are much harder to predict."""
    codes = np.arange(users)
    hashes, scale = dict.fromkeys(["user", "item"], codes.astype(np.uint64)), Scale(1, 5, (1, 2, 3, 4, 5))
    train = Ratings(codes, codes, np.full(users, 3), None, {}, hashes, scale, 0)
    user = codes.repeat(np.ceil(rng.lognormal(1.5, 1, users)).astype(int))
    taste, noise = rng.normal(size=(2, len(user)))
    truth = np.clip(np.rint(3 + 0.5 * taste + noise * rng.lognormal(-0.3, 0.3, users)[user]), 1, 5)
    predictions = [Prediction.on(scale, 3 + 0.3 * each) for each in _scores(rng, taste, user)]
    return HeldOutRatings(train, user, user, truth), predictions


def simulate(make, metric, size, trials):
    """A row per trial and method, judged as a study judges. The true figure is the mean over the trials."""
    rng, boards = np.random.default_rng(0), []
    task = task_of(Protocol(make.__name__, 1, ["test"], [metric], [10]), 1)
    for _ in range(trials):
        exam, tables = make(rng, size)
        entries, figures = {}, {}
        for label, table in zip(SKILLS, tables, strict=True):
            sides = dict(task.judge(table, exam))
            shifts, users = (pd.DataFrame(sides[name] | {"fold": 1}) for name in ("shifts", "users"))
            entries[label], figures[label] = Entry(None, shifts, users, [], []), task.measure(table, exam)[metric]
        boards.append(certainty(entries, pd.Series(figures), metric).assign(figure=figures))
    rows = pd.concat(boards, keys=range(trials), names=["trial", "method"]).reset_index()
    truth = rows.groupby(rows["method"].map(SKILLS))["figure"].transform("mean")
    return rows.assign(truth=truth, missed=~truth.between(rows["ci_low"], rows["ci_high"]))


def rates(rows):
    skill = rows["method"].map(SKILLS)
    alarms, worse = rows["p_value"] < 0.05, rows["verdict"] == "worse than the winner"
    equals = rows["method"].str.contains("equal")
    return {
        "false alarms": alarms[equals].mean(),
        "studies with one": alarms[equals].groupby(rows["trial"]).any().mean(),
        "power: weaker": worse[rows["method"] == "weaker"].mean(),
        "power: blind": worse[rows["method"] == "blind"].mean(),
        "winner's interval covers": 1 - rows["missed"][skill == 1].mean(),
        "is marked": rows["ci_rough"][skill == 1].mean(),
        "covers or is marked, worst method": 1 - (rows["missed"] & ~rows["ci_rough"]).groupby(skill).mean().max(),
    }


CASES = [
    *product([contacts], ["ndcg@10"], [15, 80, 400]),
    *product([links], ["average_precision"], [60, 500, 2500]),
    *product([ratings], ["rmse"], [10, 40, 400]),
]


def table(trials=600):
    for place, (make, metric, size) in enumerate(CASES):
        rows = simulate(make, metric, size, trials)
        found, winner = rates(rows), rows[rows["method"] == "winner"]
        if not place:
            yield "task", "users", "hits", *found
        hits = f"{winner['hits'].mean():.0f}" if "hits" in rows else ""
        yield f"{make.__name__}, `{metric}`", f"{size:,}", hits, *(f"{100 * rate:.1f} %" for rate in found.values())
