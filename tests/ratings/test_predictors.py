"""What holds for every predictor, and what the baselines and the factorisation compute."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from kithlab.config.algorithm import Facts
from kithlab.errors import KithlabError
from kithlab.ratings.baselines import Bias, GlobalMean, ItemMean, UserMean
from kithlab.ratings.factorization import BiasedMf
from kithlab.ratings.knn import ItemKnn, UserKnn
from kithlab.ratings.predictor import Model, Prediction, Predictor
from kithlab.ratings.stacked import Stacked
from kithlab.study.defaults import default_set
from tests.ratings import textbook
from tests.ratings.samples import SCALES, awkward_table, every_pair, from_table, ratings_of, rmse, tastes

NAN = np.nan
every_predictor = pytest.mark.parametrize(
    "setting",
    [
        GlobalMean(),
        UserMean(),
        ItemMean(),
        Bias(),
        BiasedMf(),
        BiasedMf(implicit=False, factors=2),
        ItemKnn(similarity="ntj", input="channels", k=3),
        ItemKnn(similarity="pearson", k=3),
        ItemKnn(similarity="pearson_baseline", predictor="baseline", k=3),
        UserKnn(similarity="cosine", input="corated", k=3),
        UserKnn(similarity="barcode", k=3),
        UserKnn(similarity="random", k=3),
    ],
    ids=lambda setting: type(setting).__name__ + setting.params,
)


@every_predictor
def test_owes_nothing_to_order_threads_other_pairs_or_unrated_ids(setting):
    table = awkward_table(0, SCALES["fifths"], (40, 50))
    train, (users, items) = from_table(table), every_pair(table)
    expected = setting.fit(train, 1).predict(users, items, 1)

    random = np.random.default_rng(0)
    rows, asked = random.permutation(len(train.values)), random.permutation(len(users))[:60]
    ids = ([name for n in range(size) for name in (str(n), f"unrated {n}")] for size in table.shape)
    padded = ratings_of(2 * train.users[rows], 2 * train.items[rows], train.values[rows], *ids)
    found = setting.fit(padded, 3).predict(2 * users[asked], 2 * items[asked], 3)
    np.testing.assert_array_equal(found.values, expected.values[asked])
    np.testing.assert_array_equal(found.covered, expected.covered[asked])


@every_predictor
@pytest.mark.parametrize(
    "table",
    [
        np.array([[4.0, NAN], [NAN, NAN]]),
        np.zeros((4, 5)),
        np.full((4, 5), 0.1),
        np.array([[-1.0, 0, 3, NAN]]),
        np.where(np.eye(5), np.arange(5), NAN),
        awkward_table(0, SCALES["continuous"]),
    ],
    ids=["one rating", "zeros", "constant", "one user", "nothing shared", "continuous"],
)
@pytest.mark.filterwarnings("error")
def test_stays_on_the_scale_whatever_the_data(setting, table):
    model = setting.fit(from_table(table))
    values = model.predict(*every_pair(table)).values
    assert ((np.nanmin(table) <= values) & (values <= np.nanmax(table))).all()
    assert len(model.predict(np.empty(0, np.int32), np.empty(0, np.int32)).values) == 0
    with pytest.raises(ValueError, match="outside the list"):
        model.predict(np.array([-1]), np.array([0]))


def test_means_fall_back_on_the_other_side_and_then_the_whole():
    train = from_table(np.array([[0, 2, NAN], [7, NAN, NAN], [NAN, NAN, NAN]]))
    pairs = np.array([0, 2, 0, 2]), np.array([0, 0, 2, 2])
    for setting, values, covered in [
        (GlobalMean(), [3, 3, 3, 3], [1, 1, 1, 1]),
        (UserMean(), [1, 3.5, 1, 3], [1, 0, 1, 0]),
        (ItemMean(), [3.5, 3.5, 1, 3], [1, 1, 0, 0]),
    ]:
        found = setting.fit(train).predict(*pairs)
        assert (found.values.tolist(), found.covered.tolist()) == (values, covered)


@pytest.mark.parametrize("penalty", [0.01, 5])
def test_biases_solve_the_ridge_regression(penalty):
    table = awkward_table(0, SCALES["signed"])
    found = Bias(regularization=penalty).fit(from_table(table)).predict(*every_pair(table))
    np.testing.assert_allclose(found.values, textbook.baseline(table, penalty).clip(-2, 2).ravel(), atol=1e-7)


def test_factorisation_nears_the_noise_on_any_scale():
    table = tastes(0)
    hidden = np.random.default_rng(1).random(table.shape) < 0.7
    plain, stretched = (
        BiasedMf().fit(from_table(np.where(hidden, NAN, each))).predict(*np.nonzero(hidden)).values
        for each in (table, 1000 * table - 7)
    )
    assert rmse(plain, table[hidden]) < 0.35
    np.testing.assert_allclose((stretched + 7) / 1000, plain, atol=1e-3)


def test_factorisation_finds_nothing_in_noise():
    random = np.random.default_rng(0)
    table, hidden = random.normal(size=(200, 120)), random.random((200, 120)) < 0.7
    found = BiasedMf().fit(from_table(np.where(hidden, NAN, table))).predict(*np.nonzero(hidden))
    assert rmse(found.values, table[hidden]) == pytest.approx(table[hidden].std(), abs=0.02)


def test_a_class_of_ones_own_needs_only_fit():
    class Fixed(Predictor, Model):
        value: str

        def fit(self, train, threads):
            return self

        def predict(self, users, items, threads):
            return Prediction(np.full(len(users), float(self.value)), np.ones(len(users), bool))

    train, pair = from_table(np.array([[1.0, 5]])), np.array([0])
    assert next(Fixed.sweep([Fixed(value="9")], train, pair, pair, 1))[1].values == [5]
    with pytest.raises(KithlabError, match="NaN"):
        next(Fixed.sweep([Fixed(value="nan")], train, pair, pair, 1))


@pytest.mark.parametrize("ratings", [1e3, 1e7])
def test_the_default_set_is_valid(ratings):
    facts = Facts("ratings", 100, 100, int(ratings), 100 * ratings, 100 * ratings)
    kinds = {"global_mean": GlobalMean, "user_mean": UserMean, "item_mean": ItemMean, "bias": Bias}
    kinds |= {"item_knn": ItemKnn, "user_knn": UserKnn, "biased_mf": BiasedMf, "stacked": Stacked}
    for label, entry in default_set(facts).items():
        kind = kinds[entry.pop("use", label)]
        grid = entry or kind.default_sweep(facts)
        for values in product(*(each if isinstance(each, list) else [each] for each in grid.values())):
            setting = kind(**dict(zip(grid, values, strict=True)))
            assert kind is Stacked or (setting.work(facts) > 0 and setting.memory(facts) > 0)


def test_importing_the_algorithms_loads_nothing_slow():
    code = (
        "import sys; from kithlab.ratings import baselines, factorization, knn, stacked;"
        "assert not {'lightgbm', 'sklearn', 'ripser', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
