"""The scale, repeated pairs, channel vectors and metrics."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from kithlab.data.dataset import Events
from kithlab.data.scale import Scale
from kithlab.errors import KithlabError
from kithlab.ratings.matrix import channel_vectors
from kithlab.ratings.predictor import Prediction
from tests.ratings.samples import from_table, measure, ratings_of


@pytest.mark.parametrize(
    ("values", "thresholds"),
    [([1, 5], (3, 3.5)), ([0, 10], (6, 7)), ([0.2, 1], (0.6, 0.7)), ([-10, 10], (2, 4)), ([1, 3], (1.8, 2.1))],
)
def test_default_thresholds(values, thresholds):
    scale = Scale.of(np.array(values))
    assert (scale.like_threshold, scale.recommend_threshold) == thresholds
    assert Scale(**json.loads(json.dumps(asdict(scale)))) == scale


def test_a_continuous_scale_has_equal_channels():
    values = np.arange(101) / 100
    assert np.bincount(Scale.of(values).channel(values)).tolist() == [10] * 9 + [11]
    assert Scale.of(values, (0, 2), 4).levels == (0.25, 0.75, 1.25, 1.75)


def test_levels_set_the_ends_and_take_the_nearest_ratings():
    scale = Scale.of(np.array([5, 4, 3, 2, 1]))
    assert (scale.low, scale.high) == (1, 5)
    assert scale.channel(np.array([1, 2.4, 2.5, 5])).tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        ([], {}, "no ratings"),
        ([1, np.nan], {}, "finite"),
        ([1, 6], {"bounds": (1, 5)}, "rating 6 is outside the scale 1 to 5"),
    ],
)
def test_a_bad_scale_gets_a_message(values, options, words):
    with pytest.raises(KithlabError, match=words):
        Scale.of(np.array(values), **options)


small = st.integers(0, 2)


@given(st.lists(st.tuples(small, small, st.sampled_from([0.1, 0.7, -3]), small), min_size=1), st.booleans())
def test_the_latest_repeat_stands_or_else_the_mean(events, timed):
    def merged(events):
        users, items, values, times = map(np.array, zip(*events, strict=True))
        latest = Events(users, items, values, times if timed else None).latest_ratings()
        return list(zip(latest.first, latest.second, latest.value, strict=True))

    assert merged(events) == merged(events[::-1])
    assert [row[:2] for row in merged(events)] == sorted({event[:2] for event in events})
    for user, item, value in merged(events):
        own = [(time * timed, rating) for u, i, rating, time in events if (u, i) == (user, item)]
        assert value == pytest.approx(np.mean([rating for time, rating in own if time == max(own)[0]]))


def test_training_data_refuses_a_repeated_pair():
    with pytest.raises(ValueError, match="repeated"):
        ratings_of(np.array([0, 1, 0]), np.array([0, 0, 0]), np.array([1.0, 2, 3]), ["a", "b"], ["x"])


def test_channel_vectors_count_a_rating_of_zero():
    train = from_table(np.array([[0, 2, np.nan], [0, 1, np.nan]]))
    vectors = channel_vectors(train, "item")
    assert vectors.tolist() == [[2, 0, 0], [0, 1, 1], [0, 0, 0]]


def test_metrics_equal_scikit_learns():
    random = np.random.default_rng(0)
    truth, values = random.integers(1, 6, 500).astype(float), random.integers(2, 11, 500) / 2
    labels = truth > 3, values >= 3.5
    assert measure(truth, Prediction(values, np.arange(500) < 100)) == pytest.approx(
        {
            "mae": sklearn.mean_absolute_error(truth, values),
            "rmse": sklearn.root_mean_squared_error(truth, values),
            "accuracy": sklearn.accuracy_score(*labels),
            "precision": sklearn.precision_score(*labels),
            "recall": sklearn.recall_score(*labels),
            "f1": sklearn.f1_score(*labels),
            "coverage": 0.2,
        }
    )


def test_nothing_liked_and_nothing_recommended_scores_zero():
    found = measure(np.ones(3), Prediction(np.ones(3), np.ones(3, bool)))
    assert (found["precision"], found["recall"], found["f1"], found["accuracy"]) == (0, 0, 0, 1)
