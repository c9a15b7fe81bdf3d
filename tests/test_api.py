import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import kithlab
from kithlab.config.registry import NETWORK
from tests.samples import contacts

SCORERS = [name for name, path in NETWORK.items() if ".scorers." in path]


def table(*pairs):
    return pd.DataFrame(pairs, columns=["source", "target"])


def test_adamic_adar_by_hand():
    # a and b share x (degree 2) and y (degree 3).
    links = table(("a", "x"), ("b", "x"), ("a", "y"), ("b", "y"), ("c", "y"), ("a", "a"), ("x", "a"))
    found = kithlab.recommend(links, "adamic_adar", top=2, directed=False).query("source == 'a'")
    assert list(found.columns) == ["source", "target", "rank", "score"]
    assert (list(found["target"]), list(found["rank"])) == (["b", "c"], [1, 2])
    np.testing.assert_allclose(found["score"], [1 / np.log(2) + 1 / np.log(3), 1 / np.log(3)], rtol=1e-6)


@pytest.mark.parametrize("name", SCORERS)
def test_row_order_thread_count_and_id_type_change_no_list(name):
    links = contacts(users=700, events=5000)
    expected = kithlab.recommend(links, name, top=5)
    numbered = links.sample(frac=1, random_state=1).astype({"source": int, "target": int})
    found = kithlab.recommend(numbered, name, top=5, threads=3)
    assert len(found) > 1000 and found["source"].dtype == np.int64
    pd.testing.assert_frame_equal(found.astype({"source": "str", "target": "str"}), expected, check_exact=True)


def test_time_decay_does_not_depend_on_the_unit():
    links = contacts()
    dated = links.assign(time=pd.to_datetime(links["time"], unit="D"))
    lists = [kithlab.recommend(each, "popularity", half_life=0.1) for each in (links, dated)]
    pd.testing.assert_frame_equal(*lists)
    assert not lists[0].equals(kithlab.recommend(links, "popularity"))


def test_a_star():
    found = kithlab.recommend(table(*[(leaf, 0) for leaf in range(1, 5000)]), "jaccard", top=3, directed=False)
    assert len(found) == 3 * 4999 and (found["score"] == 1).all()
    # Ties fall by both ids, so the leaves are not all handed the same three.
    assert found["target"].nunique() > 4000


def test_users_and_items_stay_apart():
    found = kithlab.recommend(table((1, 1), (2, 1), (2, 2)), "item_knn", bipartite=True)
    assert found[["source", "target"]].to_numpy().tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("links", "algorithm", "params", "message"),
    [
        (table((1, 2)), "adamic", {}, "did you mean 'adamic_adar'"),
        (table((1, 2)), "user_knn", {"kk": 3}, "did you mean 'k'"),
        (table((1, 2)), "stacked", {}, "only in a study"),
        (table((1, 2)), "popularity", {"half_life": 0.1}, "needs a time column"),
        (table((1, 2), (None, 3)), "jaccard", {}, "index 1 is missing"),
        (table((1, 1)), "jaccard", {}, "no row links two different ids"),
        (table(), "jaccard", {}, "no row links two different ids"),
        (pd.DataFrame({"a": [1]}), "jaccard", {}, "needs one column named 'source'"),
    ],
)
def test_bad_input_gets_a_message(links, algorithm, params, message):
    with pytest.raises(kithlab.KithlabError, match=message):
        kithlab.recommend(links, algorithm, **params)


def test_predictions_come_in_the_order_asked_and_ids_match_as_text():
    train = pd.DataFrame({"user": [1, 1, 2, 1], "item": [7, 8, 7, 7], "rating": [0, 3, 5, 1], "time": [1, 1, 1, 2]})
    pairs = pd.DataFrame({"user": ["2", "1", "01", "1"], "item": ["8", "9", "9", "9"]})
    # User 1's later rating of item 7 stands; "01" is a stranger, and gets the global mean.
    np.testing.assert_allclose(kithlab.predict_ratings(train, pairs, "user_mean"), [5, 2, 3, 2])
    with pytest.raises(kithlab.KithlabError, match="index 1 is not a finite number"):
        kithlab.predict_ratings(train.assign(rating=[1, "good", 2, 3]), pairs, "user_mean")


def test_importing_kithlab_does_not_import_snakemake():
    check = "import sys, kithlab; kithlab.recommend; assert 'snakemake' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("name", ["time", "timestamp", "Date"])
def test_the_latest_of_repeated_ratings_stands(name):
    train = pd.DataFrame({"user": [1, 1, 2], "item": [1, 1, 1], "rating": [1, 4, 5], name: [2, 1, 1]})
    assert list(kithlab.predict_ratings(train, train[:1], "user_mean")) == [1]


def test_a_path_is_no_table():
    with pytest.raises(ValueError, match="DataFrame"):
        kithlab.recommend("follows.csv", "jaccard")
