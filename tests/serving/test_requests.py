"""Newcomers, reasons, similar items and predictions, each against a dense version or a figure worked out by hand."""

import re
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kithlab
from kithlab.base.factors import FactorRows
from tests.samples import contacts, ratings

BASKETS = ratings(80, 60, 1200).drop(columns="rating")
TABLE = pd.crosstab(BASKETS["user"], BASKETS["item"]).astype(float)
FOLLOWS = contacts().query("source != target")[["source", "target"]].drop_duplicates()


@pytest.mark.parametrize(("rows", "columns", "factors"), [(1, 1, 1), (5, 31, 3), (7, 32, 8), (9, 1100, 17)])
def test_a_row_of_factors_is_numpys_and_the_same_among_any_others(rows, columns, factors):
    left, right = (np.random.default_rng(n).normal(size=(n, factors)).astype(np.float32) for n in (rows, columns))
    block = FactorRows(left, right)(np.arange(rows))
    np.testing.assert_allclose(block, left @ right.T, atol=1e-5)
    assert all(np.array_equal(FactorRows(left, right)(np.array([row]))[0], block[row]) for row in range(rows))


@pytest.mark.parametrize(
    ("task", "algorithm", "params"),
    [
        *(("items", name, {}) for name in ("popularity", "item_knn", "ease", "rp3beta")),
        ("items", "implicit_mf", {"iterations": 100, "regularization": 5, "factors": 4}),
        *(
            ("contacts", name, {"u": "out"})
            for name in ("jaccard", "cosine", "adamic_adar", "resource_allocation", "bm25")
        ),
        ("contacts", "local_path", {}),
    ],
)
def test_a_newcomer_with_a_users_history_gets_that_users_scores(task, algorithm, params):
    log = BASKETS if task == "items" else FOLLOWS
    model = kithlab.fit(log, algorithm, task, exclude_followers=False, **params)
    lists = model.recommend(history=log.iloc[:, 1][log.iloc[:, 0] == "5"], top=20)
    lists = lists[(lists.iloc[:, 1] != "5") | (task == "items")]
    assert lists.iloc[:, 0].isna().all() and lists["score"].iloc[5] > 0
    np.testing.assert_allclose(lists["score"], model.score([("5", each) for each in lists.iloc[:, 1]]), rtol=0.01)


def test_a_newcomer_gets_what_the_most_similar_users_had():
    history = ["3", "11", "30", "41"]
    cosines = TABLE[history].sum(axis=1) / np.sqrt(4 * TABLE.sum(axis=1))
    lists = kithlab.fit(BASKETS, "user_knn", "items", k=500).recommend(history=[*history, "3", "unheard of"])
    np.testing.assert_allclose(lists["score"], (cosines @ TABLE).drop(history).nlargest(10), rtol=1e-6)


def item_weights(algorithm):
    """From the item that a user had to the one that is scored."""
    shared = TABLE.T @ TABLE
    if algorithm == "item_knn":
        return shared / np.sqrt(np.outer(np.diag(shared), np.diag(shared)))
    inverse = np.linalg.inv(shared + 200 * np.eye(len(shared)))
    return pd.DataFrame(-inverse / np.diag(inverse), shared.index, shared.columns)


@pytest.mark.parametrize("algorithm", ["item_knn", "ease"])
def test_a_reason_names_the_items_that_added_most(algorithm):
    model, weights = kithlab.fit(BASKETS, algorithm, "items"), item_weights(algorithm)
    for user, item, *_, reason in model.recommend(top=4, reasons=True).itertuples(index=False):
        terms = weights[item] * TABLE.loc[user]
        named = re.fullmatch(r"because you had (\d+) and (\d+)", reason).groups()
        np.testing.assert_allclose(terms[list(named)], terms.nlargest(2), rtol=1e-4)


def test_a_reason_counts_the_shared_contacts_and_names_the_least_linked():
    around = pd.concat([FOLLOWS, FOLLOWS.set_axis(["target", "source"], axis=1)]).groupby("source")["target"].agg(set)
    links = FOLLOWS.stack().value_counts()
    lists = kithlab.fit(FOLLOWS, "common_neighbors", v="und").recommend(reasons=True).query("score > 0")
    for source, target, *_, reason in lists.itertuples(index=False):
        shared, (count, *named) = around[source] & around[target], re.findall(r"\d+", reason)
        assert int(count) == len(shared) and set(named) <= shared and ("such as" in reason) == (len(shared) > 3)
        assert list(links[named]) == sorted(links[list(shared)])[:3]


def test_a_combiners_reason_is_that_of_the_member_that_lifted_the_pair():
    """Most links close a triangle, and every tenth goes to a star whom nobody's contacts lead to."""
    log = contacts(200, 5000)
    log.loc[::10, "target"] = "star"
    model = kithlab.fit(log, "stacked", rankers=["popularity", "jaccard"])
    lists = model.recommend(top=3, reasons=True)
    star = lists["target"] == "star"
    assert star.sum() > 5 and (lists["reason"][star] == "popular").mean() > 0.8
    assert lists["reason"][~star].str.contains("shared contact").mean() > 0.8


def test_no_reason_names_another_customer():
    log = BASKETS.assign(user="customer " + BASKETS["user"])
    for algorithm in "user_knn", "stacked":
        model = kithlab.fit(log, algorithm, "items")
        lists = pd.concat([model.recommend(reasons=True), model.similar("3", reasons=True)])
        assert not lists["reason"].str.contains("customer").any()


def test_similar_items_are_those_with_the_highest_cosine():
    lists = kithlab.fit(BASKETS, "popularity", "items").similar(["7", "3"], top=5)
    assert list(lists) == ["item", "similar", "rank", "score"] and list(lists["item"]) == ["7"] * 5 + ["3"] * 5
    for item, own in lists.groupby("item"):
        cosines = item_weights("item_knn")[item].drop(item)
        np.testing.assert_allclose([own["score"], cosines[own["similar"]]], [cosines.nlargest(5)] * 2, rtol=1e-6)


@pytest.mark.parametrize("algorithm", ["user_mean", "bias", "item_knn", "user_knn", "biased_mf"])
def test_predictions_are_the_predictors_also_for_unknown_ids(algorithm):
    pairs = pd.DataFrame({"userId": ["1", "new", "2", "new"], "movieId": ["2", "3", "new", "new"]})
    expected = kithlab.predict_ratings(ratings(), pairs.set_axis(["user", "item"], axis=1), algorithm)
    np.testing.assert_allclose(kithlab.fit(ratings(), algorithm, "ratings").predict(pairs), expected, rtol=1e-6)


@given(st.integers(0, 99), st.integers(1, 300), st.sampled_from(["contacts", "links"]))
def test_short_lists_are_filled_with_other_candidates(seed, top, task):
    log = contacts(20, 40, seed).query("source != target")
    lists, own = (
        ask(top=top)
        for ask in (kithlab.fit(log, "user_knn", task, k=1).recommend, partial(kithlab.recommend, log, "user_knn", k=1))
    )
    nodes, linked = {*log["source"], *log["target"]}, {*map(frozenset, zip(log["source"], log["target"], strict=True))}
    free = [(u, v) for u in nodes for v in nodes if u != v and frozenset((u, v)) not in linked]
    found = list(zip(lists["source"], lists["target"], strict=True))
    assert set(found) <= set(free) and len(set(found)) == len(found)
    if task == "links":
        assert len(set(map(frozenset, found))) == len(found) == min(top, len(free) // 2)
    else:
        assert Counter(lists["source"]) == {u: min(top, count) for u, count in Counter(u for u, _ in free).items()}
        assert lists.query("score != 0").reset_index(drop=True).equals(own)


def test_whoever_has_only_foes_is_not_offered_them():
    log = pd.DataFrame(
        [("a", "x", 1), ("b", "x", 1), ("b", "y", 1), ("c", "x", -1)], columns=["user", "item", "weight"]
    )
    with pytest.warns(UserWarning, match="nothing is known"):
        lists = kithlab.fit(log, "popularity", "items").recommend(["c", "d"])
    assert lists[["user", "item"]].to_numpy().tolist() == [["c", "y"], ["d", "x"], ["d", "y"]]


def test_ids_come_back_in_their_type_and_are_asked_for_in_any(tmp_path):
    model = kithlab.load(kithlab.fit(BASKETS.astype({"item": "int32"}), "ease", "items").save(tmp_path / "model"))
    lists = model.recommend(5, among=np.arange(30.0))
    assert (lists["user"].dtype, lists["item"].dtype) == ("str", "int32") and lists["item"].max() < 30
    assert lists.equals(model.recommend(pd.Series([" 5"]), among=set(map(str, range(30)))))
    assert model.recommend([]).empty and list(model.recommend([])) == list(lists) and model.recommend(among=[]).empty


@pytest.mark.parametrize(
    "typed", [lambda ids: (ids / 10).astype("float32"), lambda ids: ids * 1e-9, lambda ids: ids.map(b"%d".__mod__)]
)
def test_a_model_knows_every_id_of_its_log(typed):
    log = BASKETS.astype(int).apply(typed)
    model = kithlab.fit(log, "popularity", "items")
    assert model.score(log).all() and len(model.recommend(model.recommend(top=1)["user"], 1).query("score > 0")) == 80


@pytest.mark.parametrize("name", ["among", "exclude"])
def test_a_filter_of_unknown_ids_gets_a_warning(name):
    with pytest.warns(UserWarning, match=f"{name}: none of these ids"):
        kithlab.fit(BASKETS, "popularity", "items").recommend("5", **{name: "1,2"})


def test_an_unknown_id_is_not_passed_off_as_a_known_number():
    with pytest.warns(UserWarning, match="nothing is known"):
        lists = kithlab.fit(BASKETS.astype(int), "popularity", "items").recommend(["007", 7], 1)
    assert list(lists["user"]) == ["007", 7]


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda model: model.recommend("5", top=0), "top must be at least 1"),
        (lambda model: model.recommend("5", history=["1"]), "not both"),
        (lambda model: model.recommend(BASKETS), "a list of ids is needed"),
        (lambda model: model.recommend("5", where={"colour": "red"}), "no table of attributes"),
        (lambda model: model.recommend("5", exclude=pl.DataFrame({"item": [1]})), "a list of ids is needed"),
        (lambda model: model.recommend("5", among=np.ones(60, bool)), "not true or false"),
        (lambda model: model.recommend("5", where="a=b"), "where takes columns and values"),
        (lambda model: model.predict(BASKETS), "only a model of task ratings"),
        (lambda model: model.score(["1", "2"]), "pairs are a frame, or a list"),
        (lambda model: model.refit(BASKETS, things="x.csv"), "unknown table 'things'"),
        (lambda _: kithlab.fit(BASKETS, "jaccard", "items"), "does not apply to users and items"),
        (lambda _: kithlab.fit(BASKETS, "stacked", "items", rankers=["eas"]), "did you mean 'ease'"),
    ],
)
def test_a_slip_gets_a_message(ask, words):
    with pytest.raises(kithlab.KithlabError, match=words):
        ask(kithlab.fit(BASKETS, "popularity", "items"))
