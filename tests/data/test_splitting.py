import numpy as np
import pyarrow as pa
import pytest

from kithlab.config.split import Split
from kithlab.data.ids import Ids, encode, hash_ids
from kithlab.data.splitting import TEST, VALIDATION, cut_at, parts_by_lot
from kithlab.errors import KithlabError

HASHES = hash_ids(pa.array(map(str, range(400))), 0)
FIRST, SECOND = (HASHES[ends] for ends in np.triu_indices(400, 1))


@pytest.mark.parametrize("method", ["random", "kfold"])
def test_both_directions_of_a_pair_land_in_one_part(method):
    split = Split(method=method)
    assert np.array_equal(parts_by_lot(FIRST, SECOND, split, 1), parts_by_lot(SECOND, FIRST, split, 1))


def test_random_parts_are_shares_of_all():
    shares = np.bincount(parts_by_lot(FIRST, SECOND, Split(method="random"), 1)) / len(FIRST)
    np.testing.assert_allclose(shares, [0.7, 0.1, 0.2], atol=0.005)


def test_folds_share_out_the_pairs_that_validation_leaves():
    folds = np.array([parts_by_lot(FIRST, SECOND, Split(method="kfold"), fold) for fold in range(1, 6)])
    assert ((folds == TEST).sum(axis=0) == (folds != VALIDATION)).all()
    np.testing.assert_allclose((folds == TEST).mean(axis=1), 0.18, atol=0.005)
    np.testing.assert_allclose((folds == VALIDATION).mean(axis=1), 0.1, atol=0.005)


def test_equal_times_stay_on_one_side_of_a_cut():
    dates = np.array([1, 1, 1, 2, 2, 2, 2, 2, 2, 3.0])
    assert (cut_at(dates, 8), cut_at(dates, 4), cut_at(dates, 0), cut_at(dates, 8, before=3)) == (3, 2, 2, 2)
    with pytest.raises(KithlabError, match="too few distinct times"):
        cut_at(np.ones(5), 4)


def test_ids_are_text_and_their_hashes_owe_nothing_to_their_company():
    ids, codes = encode(pa.array([7, 10]), pa.array(["007", "7"]))
    assert (ids.to_pylist(), list(codes)) == (["007", "10", "7"], [2, 1, 0, 2])
    assert hash_ids(ids, 0)[2] == hash_ids(pa.array(["7"]), 0)[0] != hash_ids(pa.array(["7"]), 1)[0]
    assert len(set(hash_ids(pa.array(map(str, range(200_000))), 0))) == 200_000


def test_user_1_is_not_item_1():
    ids, first, second = Ids.of([pa.array([1])], [pa.array([1])], True, 0)
    assert (ids.users, first[0], second[0]) == (1, 0, 1) and ids.hashes[0] != ids.hashes[1]
