import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kithlab.evaluation.uncertainty import by_activity, holm, margin, paired_p_value, ratio_shifts


@given(st.integers(0, 10**6), st.integers(3, 200))
def test_for_means_they_are_students_interval_and_paired_test(seed, users):
    first, second = np.random.default_rng(seed).random((2, users))
    shifts = [ratio_shifts(values, np.ones(users)) for values in (first, second)]
    assert first.mean() + margin(shifts[0]) == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval().high)
    found = paired_p_value(first.mean() - second.mean(), shifts[0] - shifts[1])
    assert found == pytest.approx(stats.ttest_rel(first, second).pvalue)


def test_the_rmse_interval_covers_95_per_cent_when_users_differ():
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        counts, variances = rng.integers(1, 40, 300), rng.uniform(0.2, 1.8, 300)
        squares = variances * rng.chisquare(counts)
        covered.append(abs(np.sqrt(squares.sum() / counts.sum()) - 1) < margin(ratio_shifts(squares, counts, True)))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


def test_holm_by_hand():
    np.testing.assert_allclose(holm([0.04, 0.01, 0.03, 0.6]), [0.09, 0.04, 0.09, 0.6])


def test_no_difference_and_one_unit_are_no_evidence():
    assert paired_p_value(0, np.zeros(9)) == paired_p_value(1, np.zeros(1)) == 1
    assert paired_p_value(0.1, np.zeros(3)) == 0.25


def test_activity_bands():
    bands = by_activity(np.array([0, 1, 2, 3, 9]), np.array([1.0, 2, 3, 5, 7]), np.ones(5))
    assert {name: list(values) for name, values in bands.items()} == {
        "least": [0, 1, 2, 8],
        "most": [0, 1, 3, 15],
        "units": [1, 1, 2, 1],
        "value": [1, 2, 4, 7],
    }
