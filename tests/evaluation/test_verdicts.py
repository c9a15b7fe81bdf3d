import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.verdicts import contacts, links, rates, ratings, simulate
from kithlab.evaluation.leaderboard import Entry, certainty, pairwise_tests


@pytest.mark.parametrize(
    ("make", "metric", "size", "power"),
    [
        (contacts, "ndcg@10", 10, 0),
        (contacts, "ndcg@10", 150, 0.9),
        (links, "average_precision", 40, 0),
        (links, "average_precision", 1000, 0.9),
        (ratings, "rmse", 100, 0.9),
    ],
)
def test_in_simulation(make, metric, size, power):
    found = rates(simulate(make, metric, size, 60))
    assert found["false alarms"] <= 0.05 and found["power: blind"] >= power
    assert found["covers or is marked, worst method"] >= 0.9
    assert found["is marked"] == (not power)


def entry(shifts, hits):
    units = {"unit": range(len(shifts)), "shift": shifts, "fold": 1}
    return Entry(None, pd.DataFrame(units), pd.DataFrame({"user": range(len(hits)), "hits": hits}), [], [])


@pytest.mark.parametrize("metric", ["average_precision", "best_f1"])
def test_a_squared_mean_gets_students_interval_squared_and_no_hit_is_worse(metric):
    values = np.random.default_rng(0).exponential(0.1, 8)
    without = np.array([np.delete(values, unit).mean() ** 2 for unit in range(8)])
    figures = pd.Series({"good": values.mean() ** 2, "none": 0.0})
    entries = {"good": entry(without - figures["good"], [1] * 30), "none": entry(np.zeros(8), [0] * 30)}
    found, student = certainty(entries, figures, metric), stats.ttest_1samp(values, 0)
    assert list(found.loc["good", ["ci_low", "ci_high"]]) == pytest.approx(np.square(student.confidence_interval()))
    assert list(found.loc["none"]) == [0, 0, pytest.approx(student.pvalue), "worse than the winner", True, 0]
    board = pd.DataFrame({"algorithm": figures.index, metric: figures.to_numpy()})
    assert list(pairwise_tests(entries, board, metric)["p_value"]) == [pytest.approx(student.pvalue)]


def test_many_hits_of_few_users_are_still_few():
    assert [entry([0], hits).rough for hits in ([1] * 30, [10] * 29 + [0] * 99)] == [False, True]
