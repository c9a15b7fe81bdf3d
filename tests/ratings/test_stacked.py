from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import minimize

from kithlab.config.algorithm import Lesson
from kithlab.ratings.baselines import Bias
from kithlab.ratings.factorization import BiasedMf
from kithlab.ratings.knn import ItemKnn
from kithlab.ratings.predictor import Pool, Prediction
from kithlab.ratings.stacked import Stacked, blend_weights
from tests.ratings.samples import from_table, rmse, tastes


@pytest.fixture(scope="module")
def study():
    """Three noisy predictors that all err by half the item's mean, which only trees can put right."""
    table, random = tastes(0), np.random.default_rng(1)
    part = random.integers(0, 3, table.shape)
    lean = 0.5 * (table.mean(axis=0) - 3)

    def labelled(number):
        users, items = np.nonzero(part == number)
        truth = table[users, items]
        return users, items, (truth + lean[items])[:, None] + random.normal(0, [0.3, 0.4, 1], (len(truth), 3)), truth

    return SimpleNamespace(train=from_table(np.where(part, np.nan, table)), labels=labelled(1), test=labelled(2))


def learned(setting, train, users, items, base, truth, threads=1):
    return setting.learn([Lesson(Pool(train, users, items, base), truth, len(truth))], threads)


def held_out_error(study, setting, labels):
    values = learned(setting, study.train, *labels)(Pool(study.train, *study.test[:3]), 1)
    return rmse(Prediction.on(study.train.scale, values).values, study.test[3])


def test_the_blend_is_least_squares_on_the_simplex(study):
    *_, base, truth = study.labels
    total = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(lambda w: rmse(base @ w, truth), np.ones(3) / 3, bounds=[(0, 1)] * 3, constraints=total)
    np.testing.assert_allclose(blend_weights(base, truth), best.x, atol=0.01)


def test_trees_correct_what_the_blend_cannot(study):
    boosted, blended = (held_out_error(study, Stacked(trees=trees), study.labels) for trees in (70, 0))
    assert boosted < 0.85 * blended


@pytest.mark.parametrize("count", [0, 1, 5, 30, 300, 1200])
def test_few_labels_do_no_worse_than_the_plain_mean(study, count):
    chosen = np.random.default_rng(0).permutation(len(study.labels[0]))[:count]
    plain = rmse(study.test[2].mean(axis=1).clip(study.train.scale.low, study.train.scale.high), study.test[3])
    assert held_out_error(study, Stacked(), [each[chosen] for each in study.labels]) <= plain + 1e-9


def test_owes_nothing_to_order_threads_or_other_pairs(study):
    setting = Stacked(trees=30)
    pool = Pool(study.train, *study.test[:3])
    expected = learned(setting, study.train, *study.labels, 1)(pool, 1)
    stack = learned(setting, study.train, *(each[::-1] for each in study.labels), 2)
    found = stack(pool.take(slice(None, None, -7)), 2)
    assert stack.boosters
    np.testing.assert_array_equal(found, expected[::-7])


def test_with_no_lesson_it_is_the_mean(study):
    base = study.test[2]
    np.testing.assert_allclose(Stacked().learn([])(Pool(study.train, *study.test[:3]), 1), base.sum(axis=1) / 3)


def test_the_blend_learns_from_every_lesson(study):
    lessons = [Lesson(Pool(study.train, *pairs), truth, len(truth)) for *pairs, truth in (study.labels, study.test)]
    together = blend_weights(*(np.concatenate([study.labels[part], study.test[part]]) for part in (2, 3)))
    np.testing.assert_allclose(Stacked(trees=0).learn(lessons).weights, together)


def test_constant_ratings_stay_constant():
    users, items = np.indices((60, 60)).reshape(2, -1)
    train, base = from_table(np.zeros((60, 60))), np.zeros((3600, 2))
    assert not learned(Stacked(), train, users, items, base, base[:, 0])(Pool(train, users, items, base), 1).any()


def test_reaches_its_target_on_movielens(u1):
    def base(train, *pairs):
        settings = [Bias(), ItemKnn(similarity="pearson", predictor="baseline"), BiasedMf()]
        return np.column_stack([setting.fit(train).predict(*pairs).values for setting in settings])

    held = np.random.default_rng(0).random(80_000) < 0.125
    train, pairs = u1.fit_on(~held), (u1.train.users[held], u1.train.items[held])
    stack = learned(Stacked(), train, *pairs, base(train, *pairs), u1.train.values[held])
    found = stack(Pool(u1.train, u1.users, u1.items, base(u1.train, u1.users, u1.items)), 1)
    assert rmse(Prediction.on(u1.train.scale, found).values, u1.truth) <= 0.900
