import numpy as np
import pytest

from kithlab.ratings.barcodes import barcodes, item_numbers, user_points
from kithlab.ratings.knn import UserKnn
from tests.ratings import textbook
from tests.ratings.samples import SCALES, awkward_table, from_table
from tests.ratings.whole import all_pairs, similarities


def bars_of(found, user, dimension):
    own = (found.owner == user) & (found.dimension == dimension)
    return np.column_stack([found.birth[own], found.death[own]])


def check_against_ripser(train, numbers, max_dimension):
    found = barcodes(train, max_dimension, threads=2)
    assert set(found.owner) <= set(train.seen("user"))
    for user in train.seen("user"):
        own = train.users == user
        x = numbers[train.items[own]]
        points = np.column_stack([x - x.min(), train.values[own]])
        for dimension, bars in enumerate(textbook.barcode(points, max_dimension)):
            np.testing.assert_allclose(bars_of(found, user, dimension), bars, rtol=1e-6)
    return found


@pytest.mark.parametrize("levels", [*SCALES.values(), [1, 5], np.arange(11)])
@pytest.mark.parametrize(("first", "widest_gap"), [(0, 1), (10**9, 3), (-50, 12)])
def test_equals_plain_ripser_on_random_clouds(levels, first, widest_gap):
    random = np.random.default_rng(widest_gap)
    numbers = first + random.permutation(np.cumsum(random.integers(1, widest_gap + 1, 35)))
    train = from_table(awkward_table(widest_gap, levels, (25, 35)), [str(n) for n in numbers])
    for max_dimension in range(3):
        check_against_ripser(train, numbers, max_dimension)


def test_finds_the_void_of_a_hexagon():
    train = from_table(np.array([[10.0, 20, 0, 20, 0, 10]]), ["0", "6", "7", "18", "19", "25"])
    assert 2 in check_against_ripser(train, item_numbers(train), 2).dimension


def test_keeps_every_bar_across_a_gap_too_wide_for_floats():
    ids = ["1", "2", "3", str(10**17), str(10**17 + 1)]
    found = barcodes(from_table(np.array([[1.0, 1, 1, 2, 2]]), ids))
    np.testing.assert_allclose(found.death, [1, 1, 1, 1e17])


def test_equals_plain_ripser_for_all_of_movielens(u1):
    found = check_against_ripser(u1.train, np.array(u1.train.ids["item"].to_pylist(), int), 1)
    assert len(set(found.owner)) == 943


@pytest.mark.parametrize(
    ("ids", "numbers"),
    [
        (["007", "-3", "1000000001", "unrated text"], [7, -3, 1000000001]),
        (["7", "007", "10", "0"], [2, 0, 1]),
        (["b", "a", "1", "0"], [2, 1, 0]),
        (["9" * 19, "1", "2", "0"], [2, 0, 1]),
    ],
)
def test_item_numbers_come_from_the_rated_ids(ids, numbers):
    train = from_table(np.array([[1, 2, 3, np.nan]]), ids)
    assert item_numbers(train)[:3].tolist() == numbers
    assert user_points(train, 0).tolist() == sorted(map(list, zip(numbers, [1, 2, 3], strict=True)))


@pytest.mark.parametrize("max_dimension", [0, 1, 2])
def test_similarity_equals_the_textbook(max_dimension):
    train = from_table(awkward_table(0, np.arange(11), (14, 30)))
    found = barcodes(train, max_dimension)
    bars = [[bars_of(found, user, d) for d in range(max_dimension + 1)] for user in range(14)]
    expected = np.array([[np.mean(list(map(textbook.overlap, a, b))) for b in bars] for a in bars])
    np.testing.assert_allclose(all_pairs(found, 14), expected, atol=1e-12)
    model = UserKnn(similarity="barcode", max_dimension=max_dimension).fit(train)
    np.testing.assert_allclose(similarities(model)[1:, 1:], expected[1:, 1:], atol=1e-12)


def test_searching_a_higher_dimension_leaves_the_lower_bars_as_they_are():
    train = from_table(awkward_table(0, np.arange(11), (14, 30)))
    deeper = barcodes(train, 2)
    np.testing.assert_array_equal(deeper.death[deeper.dimension <= 1], barcodes(train, 1).death)
