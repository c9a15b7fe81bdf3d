import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kithlab
from kithlab.config.registry import NETWORK
from kithlab.data.frames import Frame
from tests.samples import contacts, ratings
from tests.studies import leaderboard, run_study, saved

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


@pytest.mark.parametrize("name", ["content", "most_frequent", "most_recent"])
def test_what_needs_a_table_or_repeats_is_fitted_whatever_the_order_of_rows(name):
    links, nodes = contacts(), pd.DataFrame({"id": range(120), "circle": [f"c{each // 20}" for each in range(120)]})
    with pytest.raises(kithlab.KithlabError, match=r"a table of attributes|repeats: true"):
        kithlab.recommend(links, name)
    first, second = (kithlab.fit(rows, name, nodes=nodes, repeats=True).recommend() for rows in (links, links[::-1]))
    assert first["score"].any() and first.equals(second)


@pytest.mark.parametrize("name", [name for name in SCORERS if name != "content" and not name.startswith("most_")])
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
        (table(("a", "b"), ("NA", "c")), "jaccard", {}, "index 1: the source 'NA' may mean no value"),
        (table((1, 1)), "jaccard", {}, "no row links two different ids"),
        (table(), "jaccard", {}, "no rows"),
        (pd.DataFrame({"a": [1]}), "jaccard", {}, "does not name the source"),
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
    with pytest.raises(kithlab.KithlabError, match="index 1: the rating 'good' is not a number"):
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


@pytest.mark.parametrize("names", [("from", "to", "Weight"), ("Sender", "recipient", "count")])
@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_are_found_as_in_a_file_in_any_frame(names, kind):
    links = contacts().drop(columns="time").assign(weight=np.arange(1500) % 7 + 1)
    renamed = kind({new: links[old].to_list() for old, new in list(zip(links, names, strict=True))[::-1]})
    expected = kithlab.recommend(links, "adamic_adar", weighted=True)
    pd.testing.assert_frame_equal(kithlab.recommend(renamed, "adamic_adar", weighted=True), expected)
    assert not expected.equals(kithlab.recommend(links.drop(columns="weight"), "adamic_adar", weighted=True))


def test_user_1_is_not_item_1_under_their_own_headers():
    found = kithlab.recommend(pd.DataFrame({"item": [1, 1, 2], "userId": [1, 2, 2]}), "item_knn")
    assert found[["source", "target"]].to_numpy().tolist() == [[1, 2]]


@pytest.mark.parametrize("kind", ["int32", "Int64", "uint8", "float64", "category", "str", "uuid"])
def test_ids_come_back_in_the_type_that_they_came_in(kind):
    links = table((1, 2), (2, 3), (3, 4))
    links = links.map(lambda number: uuid.UUID(int=number)) if kind == "uuid" else links.astype(kind)
    found = kithlab.recommend(links, "common_neighbors", u="out")
    assert {*found[["source", "target"]].itertuples(index=False, name=None)} == {
        (links.iloc[0, 0], links.iloc[1, 1]),
        (links.iloc[1, 0], links.iloc[2, 1]),
    }
    assert str(found["source"].dtype) == str(found["target"].dtype) == str(links["source"].dtype)


def test_ratings_and_their_pairs_take_any_header_and_order():
    train = pl.DataFrame({"stars": [1, 5], "movieId": [1, 2], "userId": [2, 1]})
    assert list(kithlab.predict_ratings(train, pd.DataFrame({"item": [2, 1], "user": [9, 9]}), "item_mean")) == [5, 1]


def test_read_gives_a_row_an_event(tmp_path):
    (tmp_path / "papers.csv").write_text("Authors;Date\nAnn|Bo|007;31.01.2020\nBo|Cy;01.02.2021\n")
    events = kithlab.read(tmp_path / "papers.csv", task="links")
    assert list(events.columns) == ["source", "target", "time"]
    assert {(*sorted(row[:2]), str(row[2].date())) for row in events.itertuples(index=False)} == {
        *(("007", name, "2020-01-31") for name in ("Ann", "Bo")),
        ("Ann", "Bo", "2020-01-31"),
        ("Bo", "Cy", "2021-02-01"),
    }
    # Co-authors have no direction, which the columns alone would not say.
    assert len(kithlab.recommend(events, "common_neighbors", u="out")) == 4
    films = kithlab.read(name="ml-latest-small", task="ratings", max_user_ratings=20)
    assert list(films.columns) == ["user", "item", "rating", "time"] and set(films.groupby("user").size()) == {20}


def test_compare_is_the_same_study_with_the_same_cache(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    log, keys = ratings().astype({"user": "int32"}), {"algorithms": {"bias": {}, "item_knn": {"k": np.arange(2, 4)}}}
    wide = log.assign(userId=0, notes=[{}] * len(log))
    study = kithlab.compare(wide, task="ratings", results="out", cores=2, recommenders={}, **keys)
    assert study.answer.startswith(study.leaderboard["algorithm"][0]) and (tmp_path / "out/report.html").exists()
    assert (study.recommendations.dtypes[:2] == log.dtypes[:2]).all() and "jobs done" in capsys.readouterr().err
    assert study.recommendations.merge(log, on=["user", "item"]).empty

    stated = {"algorithms": {"bias": {}, "item_knn": {"k": [2, 3]}}, "recommenders": {}}
    by_file = run_study(tmp_path / "file", {"task": "ratings", "data": saved(log, tmp_path / "log.csv")} | stated)
    pd.testing.assert_series_equal(leaderboard(by_file)["rmse"], study.leaderboard.set_index("algorithm")["rmse"])
    again = kithlab.compare(pl.from_pandas(log), task="ratings", results="out", **stated)
    pd.testing.assert_frame_equal(again.leaderboard, study.leaderboard)


def test_compare_raises_what_stopped_the_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(kithlab.KithlabError, match="did you mean 'algorithms'"):
        kithlab.compare(contacts(), task="links", algoritms={})
    with pytest.raises(kithlab.KithlabError, match="nothing to test on"):
        kithlab.compare(table((1, 2), (3, 4)), task="links")


def test_exact_names_win_in_a_frame():
    log = ratings().assign(time=np.arange(1200))
    wide = log.assign(userId=log["user"][::-1].array, User=0, movie="m", stars=1, released=pd.Timestamp(2020, 1, 1))
    pd.testing.assert_frame_equal(kithlab.read(wide, "ratings"), kithlab.read(log, "ratings"))
    expected = kithlab.predict_ratings(log, log, "bias")
    np.testing.assert_array_equal(kithlab.predict_ratings(wide, wide.iloc[:, ::-1], "bias"), expected)
    for names in ["rating", "item"], ["item", "rating"], ["userId", "item"]:
        with pytest.raises(kithlab.KithlabError, match="one column named 'user'"):
            kithlab.predict_ratings(wide, wide[names], "bias")
    links = table((1, 2)).assign(source_id=7, sender=8, weight=3, strength=4)
    assert kithlab.read(links).to_numpy().tolist() == [[1, 2, 3]]
    with pytest.raises(kithlab.KithlabError, match="the source could be"):
        kithlab.read(pd.DataFrame({"sender": [1], "recipient": [2], "source": ["web"]}))


@pytest.mark.parametrize("other", ["16.5", "17.0"])
def test_a_prediction_does_not_depend_on_the_other_pairs(other):
    train = pd.DataFrame({"user": [1, 2], "item": ["16.0", other], "rating": [1, 5]})
    for items in ["16.0"], ["16.0", "16.5"]:
        assert kithlab.predict_ratings(train, pd.DataFrame({"user": 3, "item": items}), "item_mean")[0] == 1


@pytest.mark.parametrize("times", [{"year": [None, 1999]}, {"time": "03/01/2024"}, {"ts": 1, "timestamp": 2}])
def test_times_are_not_read_unless_a_rating_repeats(times):
    train = pd.DataFrame({"user": [1, 2], "item": 7, "rating": [1, 5]} | times)
    assert list(kithlab.predict_ratings(train, train, "user_mean")) == [1, 5]


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        (table((2**60 + 1, 2), (2, 2**60 + 3)).astype({"source": "uint64"}), [2**60 + 1, 2**60 + 3]),
        (pd.DataFrame({"__index_level_0__": [8, 9], "source": [1, 2], "target": [2, 3]}), [1, 3]),
        (pd.DataFrame({"paper": [8, 8, 9, 9], "author": [1, 2, 2, 3]}), [1, 3]),
        (pd.DataFrame({"authors": [(1, 2), (2, 3)]}), [1, 3]),
        (table(((1, 0), (2, 0)), ((2, 0), (3, 0))), [(1, 0), (3, 0)]),
    ],
)
def test_awkward_ids_come_back_unchanged(links, expected):
    found = kithlab.recommend(links, "common_neighbors", u="out")
    assert sorted([found["source"].tolist()[0], found["target"].tolist()[0]]) == expected
    assert kithlab.read(links)["source"].tolist()[0] == expected[0]


def test_a_frame_carries_only_the_settings_that_its_file_would_have(tmp_path):
    for kind, keys in ("asym", {}), ("sym", {"directed": False}):
        (tmp_path / "out.k").write_text(f"% {kind} unweighted\n1 2\n")
        assert Frame(kithlab.read(tmp_path / "out.k", "links"), "links", {}).keys == keys
    rated = kithlab.read(ratings(), "ratings", scale=[1, 5], levels=5)
    assert [set(Frame(rated, task, {}).keys) for task in ("contacts", "ratings")] == [set(), {"scale", "levels"}]
