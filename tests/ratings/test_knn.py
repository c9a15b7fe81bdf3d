import csv
from itertools import product

import numpy as np
import pytest

from kithlab.ratings.knn import ItemKnn, UserKnn
from tests.ratings import textbook
from tests.ratings.samples import SCALES, awkward_table, every_pair, from_table, measure
from tests.ratings.whole import similarities

PREDICTORS = ["centered", "weighted", "baseline"]
COMBINATIONS = [
    (name, input)
    for name, input in product([*textbook.MEASURES, "jaccard", "constant"], ["channels", "ratings", "corated"])
    if input != "channels" or name not in ("centered_cosine", "pearson_baseline")
]


def check_predictions(setting, train, table, similarity, ks):
    """`similarity` is between users or items, as the setting has it."""
    turn = np.transpose if setting.side == "item" else np.asarray
    settings = [setting.but(predictor=predictor, k=k) for predictor in PREDICTORS for k in ks]
    for each, prediction in setting.sweep(settings, train, *every_pair(table)):
        values, covered = textbook.knn(turn(table), similarity, train.hashes[each.side], each.predictor, each.k)
        expected = np.clip(turn(values), train.scale.low, train.scale.high).ravel()
        np.testing.assert_allclose(prediction.values, expected, atol=1e-6, err_msg=each.params)
        np.testing.assert_array_equal(prediction.covered, turn(covered).ravel())


@pytest.mark.parametrize(("name", "input"), COMBINATIONS)
def test_equals_the_textbook_on_every_kind_of_scale(name, input):
    for seed, levels in enumerate(SCALES.values()):
        table = awkward_table(seed, levels)
        train, shrinkage = from_table(table), 7 * (seed % 3 == 0)
        kind = (ItemKnn, UserKnn)[(seed + COMBINATIONS.index((name, input))) % 2]
        setting = kind(similarity=name, input=input, shrinkage=shrinkage)
        rows = table.T if kind is ItemKnn else table
        expected = textbook.similarities(rows, np.array(train.scale.levels), name, input, shrinkage)
        found = similarities(setting.fit(train))
        np.testing.assert_allclose(found, expected, atol=1e-7)
        # The biases are solved only to a tolerance, which could reorder near ties.
        check_predictions(setting, train, table, found if name == "pearson_baseline" else expected, [3])


@pytest.mark.parametrize("name", ["random", "constant", "jaccard", "barcode"])
def test_picks_the_nearest_from_long_lists_with_many_ties(name):
    table = awkward_table(0, SCALES["stars"], (120, 7))
    train, setting = from_table(table), UserKnn(similarity=name)
    check_predictions(setting, train, table, similarities(setting.fit(train)), [1, 33, 10**30, 5])


def test_random_similarity_is_symmetric_uniform_and_seeded():
    first, again, other = (
        similarities(UserKnn(similarity="random").fit(from_table(np.ones((80, 2)), seed=seed))) for seed in (0, 0, 1)
    )
    assert (first == first.T).all() and (first == again).all() and (first != other).all()
    np.testing.assert_allclose(np.quantile(first, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.03)


def test_takes_exactly_k_when_even_the_hashes_tie():
    train = from_table(np.array([[1.0, 5, 3, np.nan], [3, 3, 3, 3]]))
    train.hashes["item"][:] = 0
    model = ItemKnn(similarity="constant", predictor="weighted", k=2).fit(train)
    assert model.predict(np.array([0]), np.array([3])).values == [4]


def test_the_papers_worked_example():
    rows = [[2, 3, 4, 2, 5, 0], [4, 0, 5, 5, 4, 0], [0, 0, 4, 4, 0, 0], [2, 4, 1, 2, 0, 4], [0, 2, 2, 1, 0, 5]]
    train = from_table(np.where(rows, rows, np.nan))
    ntj = similarities(ItemKnn(similarity="ntj", input="channels").fit(train))
    assert [round(ntj[pair], 2) for pair in [(0, 2), (0, 3), (4, 5)]] == [0.11, 0.25, 0]


@pytest.mark.parametrize("kind", [ItemKnn, UserKnn])
@pytest.mark.parametrize("name", ["cosine", "pearson"])
def test_corated_similarities_equal_surprises(kind, name):
    theirs = pytest.importorskip("surprise.similarities")
    random = np.random.default_rng(0)
    table = np.where(random.random((60, 60)) < 0.25, random.integers(1, 6, (60, 60)), np.nan)
    raters = table if kind is ItemKnn else table.T
    lists = {y: [(x, r) for x, r in enumerate(line) if r > 0] for y, line in enumerate(raters)}
    expected = getattr(theirs, name)(60, lists, 1)
    found = similarities(kind(similarity=name, input="corated").fit(from_table(table)))
    others = ~np.eye(60, dtype=bool)
    np.testing.assert_allclose(found[others], expected[others], atol=1e-12)


def test_a_sweep_equals_its_settings_one_by_one():
    table = awkward_table(1, SCALES["halves"], (60, 70))
    train, pairs = from_table(table), every_pair(table)
    settings = [ItemKnn(similarity=name, k=k) for k in (5, 20, 1) for name in ("ntj", "constant")]
    swept = dict(ItemKnn.sweep(settings, train, *pairs))
    for setting in settings:
        np.testing.assert_array_equal(swept[setting].values, setting.fit(train).predict(*pairs).values)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"similarity": "barcode"}, "use user_knn"),
        ({"similarity": "pearson_baseline", "input": "channels"}, "not counts"),
        ({"max_dimension": 2}, "belongs to similarity 'barcode'"),
        ({"k": 0}, "greater than or equal to 1"),
    ],
)
def test_refuses_what_makes_no_sense(parameters, words):
    with pytest.raises(ValueError, match=words):
        ItemKnn(**parameters)


def test_meets_the_reference_figures(u1, reference_file):
    for row in csv.DictReader(reference_file("expected/ml-100k-u1.csv").read_text().splitlines()):
        kind = {"item_knn": ItemKnn, "user_knn": UserKnn}[row.pop("algorithm")]
        stated = {name: row.pop(name) for name in ("similarity", "input", "k", "predictor")}
        setting = kind(**{name: value for name, value in stated.items() if value})
        found = measure(u1.truth, setting.fit(u1.train).predict(u1.users, u1.items))
        for metric, value in row.items():
            assert found[metric] == pytest.approx(float(value), abs=0.002), (setting, metric)
