"""Default splits, choosing on three periods, and studies at the edge of what can be split."""

import json
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from kithlab.config.algorithm import Facts
from kithlab.config.model import Study
from kithlab.errors import KithlabError
from kithlab.network.scorers.walks import RootedPageRank
from kithlab.ratings.knn import ItemKnn
from kithlab.ratings.stacked import Stacked
from kithlab.stages.folders import Winner
from kithlab.study.plan import resolve
from tests.ratings.samples import from_table
from tests.samples import contacts, ratings
from tests.studies import assert_same_tables, evaluate_study, leaderboard, run_study, saved, summary

RANKERS = {"popularity": {}, "user_knn": {"k": [3, 10, 30]}}


def plan(task, facts, **study):
    facts = {"sources": 900, "targets": 900, "links": 9000, "source_paths": 1e5, "target_paths": 1e5} | facts
    study = Study.model_validate({"task": task, "data": "log.csv"} | study)
    return resolve("study", study, 0, Facts(task, **facts))


def study_of(folder, task, log, algorithms, **more):
    return {"task": task, "data": saved(log, folder / "log.csv"), "algorithms": algorithms} | more


TIMED, SHOP = {"timed": True}, {"timed": True, "bipartite": True, "long_histories": True}
COARSE = SHOP | {"long_histories": False}


@pytest.mark.parametrize(
    ("task", "facts", "split", "method", "note"),
    [
        ("ratings", SHOP, {}, "last", None),
        ("ratings", COARSE, {}, "kfold", "ignores the times"),
        ("ratings", COARSE | {"users_across_one_cut": 300}, {}, "temporal", None),
        ("ratings", {"bipartite": True}, {}, "kfold", None),
        ("ratings", SHOP, {"folds": 3}, "kfold", "`split: {method: last}` does not"),
        ("ratings", SHOP, {"test_from": 5}, "temporal", None),
        ("contacts", SHOP | {"users_across_one_cut": 299}, {}, "last", "judge only 299 of 900 users"),
        ("contacts", SHOP | {"users_across_one_cut": 300}, {}, "temporal", None),
        ("contacts", SHOP | {"users_across_one_cut": 1000, "sources": 9000}, {}, "temporal", None),
        ("contacts", TIMED, {}, "temporal", None),
        ("links", TIMED, {"method": "random"}, "random", "`split: {method: temporal}` does not"),
        ("links", {}, {}, "random", "no times that differ"),
    ],
)
def test_the_default_split_and_its_note(task, facts, split, method, note):
    found = plan(task, facts, split=split)
    notes = [each for each in found.main.notes if "split" in each or "cut in time" in each]
    assert found.split.method == method and [note in each for each in notes] == [True] * bool(note)


def test_last_is_refused_on_a_network():
    with pytest.raises(KithlabError, match=r"studies\.study\.split: method: last is for users and items"):
        plan("contacts", TIMED, split={"method": "last"})


def test_only_named_members_are_pooled():
    algorithms = RANKERS | {"jaccard": {}, "random": {}}
    assert plan("links", {}, algorithms=algorithms | {"borda": {"rankers": ["jaccard"]}}).main.pooled == ["jaccard"]
    assert plan("links", {}, algorithms=algorithms | {"borda": {}}).main.pooled == [*RANKERS, "jaccard"]


def test_default_combiners_leave_out_a_dear_ranker_and_stated_ones_do_not():
    # Salsa is a RootedPageRank too.
    with patch.object(RootedPageRank, "work", lambda *_: 2e10):
        usual = plan("contacts", {}).main
        stated = plan("contacts", {}, algorithms=RANKERS | {"rooted_pagerank": {}, "stacked": {}}).main
    assert set(usual.plain) - set(usual.pooled) == {"random", "rooted_pagerank", "salsa"}
    assert "rooted_pagerank" in stated.pooled
    assert any(note.startswith("The combiners leave out salsa, rooted_pagerank,") for note in usual.notes)


def test_a_scorer_that_our_defaults_cut_short_gets_no_auc(tmp_path):
    algorithms = {"popularity": {}, "rooted_pagerank": {"restart": 0.5}}
    with patch.object(RootedPageRank, "_iterates", lambda *_: False):
        folder = evaluate_study(tmp_path / "out", study_of(tmp_path, "contacts", contacts(), algorithms))
        stated = {"rooted_pagerank": {"tolerance": 1e-4, "keep": 50}}
        assert not plan("contacts", {}, algorithms=stated).main.without_auc
    assert leaderboard(folder)["auc"].isna().to_dict() == {"popularity": False, "rooted_pagerank": True}
    assert any(note.startswith("No AUC for rooted_pagerank:") for note in summary(folder)["notes"])
    assert not plan("contacts", {}, algorithms=algorithms).main.without_auc


def test_the_validation_figure_is_the_mean_of_three_periods_with_or_without_shards(tmp_path):
    log = contacts().query("source < target").drop_duplicates(["source", "target"])[:400].assign(time=range(400))

    def swept(name, validation_from, test_from, **more):
        split = {"validation_from": validation_from, "test_from": test_from}
        folder = evaluate_study(tmp_path / name, study_of(tmp_path, "contacts", log, RANKERS, split=split, **more))
        return folder, figures(folder, "validation")

    def figures(folder, stage):
        rows = pd.read_parquet(folder / "metrics.parquet").query(f"stage == '{stage}' and metric == 'precision@10'")
        return rows.set_index(["algorithm", "params"])["value"].sort_index()

    def alone(start, end):
        """As the test of a log that ends there."""
        study = study_of(tmp_path, "contacts", log[:end], RANKERS, split={"validation": 0, "test_from": start})
        return figures(evaluate_study(tmp_path / str(start), study), "test")

    (folder, found), expected = swept("whole", 280, 320), (alone(240, 320) + alone(260, 300) + alone(280, 320)) / 3
    pd.testing.assert_series_equal(found, expected)
    assert leaderboard(folder).loc["user_knn", "params"] == expected["user_knn"].idxmax()
    assert summary(folder)["winner"] == expected.idxmax()[0]
    split = summary(folder)["split"]
    assert split["chosen_on"] == ["window-2", "window-1", "validation"]
    assert [window["fitted_on"] for window in split["windows"]] == [260, 240, 240, 220, 200, 180, 160]
    assert_same_tables(folder, swept("sharded", 280, 320, shards=2)[0])


def test_with_folds_the_final_stack_gets_the_members_that_it_learned_from(tmp_path):
    algorithms = {f"{side}_knn": {"k": 1, "similarity": ["cosine", "pearson"]} for side in ("item", "user")}
    study = study_of(tmp_path, "ratings", ratings(seed=1), algorithms | {"stacked": {}}, split={"folds": 3})
    recipe, recipes, learned, taught = Winner.recipe, [], Stacked.learn, []

    def learning(setting, lessons, threads):
        taught[:] = lessons
        return learned(setting, lessons, threads)

    def kept(*arguments):
        recipes.append(recipe(*arguments))
        return recipes[-1]

    with patch.object(Winner, "recipe", kept), patch.object(Stacked, "learn", learning):
        folder = run_study(tmp_path / "out", study | {"recommenders": {}})
    (final,) = recipes
    assert [member.params for member in final.members] == list(summary(folder)["members"]["stacked"].values())
    chosen = json.loads(next(folder.glob("work/members/*/members.json")).read_text(encoding="utf-8"))
    assert any(len(set(member["chosen"])) > 1 for member in chosen.values())
    assert [pool.train.stage for pool, _, _ in taught] == ["window-1", "validation", "test"]
    for pool, _, _ in taught:
        again = [member.fit(pool.train, 1).predict(pool.users, pool.items, 1).values for member in final.members]
        np.testing.assert_allclose(pool.predictions, np.column_stack(again))


def test_a_later_rating_does_not_erase_the_one_in_training(tmp_path):
    # Of a's ten ratings the first two merge into 2, and the last two, both held out, into 4.
    items, values = "xxbcdefgxx", [3, 2, 1, 1, 1, 1, 1, 1, 5, 4]
    log = pd.DataFrame({"user": "a", "item": list(items), "rating": values, "time": range(10)})
    study = study_of(tmp_path, "ratings", log, {"item_mean": {}}, recommenders={})
    folder = evaluate_study(tmp_path / "out", study)
    predicted, split = pd.read_parquet(folder / "predictions/item_mean.parquet"), summary(folder)["split"]
    assert predicted[["user", "item", "rating", "prediction"]].to_numpy().tolist() == [["a", "x", 4, 2]]
    assert split["method"] == "last"
    assert (split["stages"][-1]["fitted_on"], split["stages"][-1]["also_rated_in_training"]) == (7, 1)


def test_lists_are_ranked_before_the_ratings_are_clipped(tmp_path):
    log = ratings(30, 40, 600)
    log["rating"] = np.minimum(log["rating"] + 2, 5)
    setting = {"k": 40, "predictor": "baseline", "similarity": "pearson"}
    study = study_of(tmp_path, "ratings", log, {"item_knn": setting}, recommenders={}, split={"method": "random"})
    listed = pd.read_csv(run_study(tmp_path / "out", study) / "recommendations.csv").query("rank <= 10")

    table = log.astype({"user": int, "item": int}).pivot(index="user", columns="item", values="rating").to_numpy()
    train, pairs = from_table(table), np.indices(table.shape).reshape(2, -1)
    raw = np.where(np.isnan(table), ItemKnn(**setting).fit(train).predict(*pairs).raw.reshape(table.shape), 0)
    best = -np.sort(-raw)[:, :10]
    assert (best[:, 1] > 5).sum() > 5
    np.testing.assert_allclose(listed.sort_values(["user", "rank"])["score"], best.ravel(), rtol=1e-5)
    np.testing.assert_allclose(listed["score"], raw[listed["user"], listed["item"]], rtol=1e-5)


def test_without_a_usable_window_combiners_are_borda_on_validation(tmp_path):
    # No link before validation joins two nodes that are known already.
    pairs = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 2), (1, 3), (2, 4)]
    log = pd.DataFrame(pairs, columns=["source", "target"]).assign(time=range(8))
    algorithms = RANKERS | {name: {} for name in ("borda", "ranklearn", "knn_classifier", "adaboost", "stacked")}
    study = study_of(tmp_path, "links", log, algorithms, split={"validation_from": 5, "test_from": 7})
    folder = run_study(tmp_path / "out", study)
    found, figures = summary(folder), leaderboard(folder)["validation_average_precision"]
    # The one window that is left runs up to the test, so it cannot teach for validation.
    assert [(window["fitted_on"], window["held_out"]) for window in found["split"]["windows"]] == [(4, 3)]
    assert found["split"]["chosen_on"] == ["validation"]
    assert found["members"]["stacked"]["user_knn"] == '{"k": 3}'
    assert figures["borda"] > 0 and (figures.drop(list(RANKERS)) == figures["borda"]).all()


@pytest.mark.parametrize(
    ("task", "years", "method"),
    [("contacts", 1, "random"), ("ratings", 1, "kfold"), ("contacts", 3, "temporal"), ("links", 6, "temporal")],
)
def test_a_few_years_as_times(tmp_path, task, years, method):
    log = ratings() if task == "ratings" else contacts()
    log = log.assign(time=2000 + np.arange(len(log)) * years // len(log))
    algorithms = ({"bias": {}, "user_mean": {}} if task == "ratings" else RANKERS) | {"stacked": {}}
    folder = evaluate_study(tmp_path / "out", study_of(tmp_path, task, log, algorithms))
    split = summary(folder)["split"]
    assert split["method"] == method and split["windows"]
    assert (leaderboard(folder).loc["stacked", "validation_" + summary(folder)["metric"]]) > 0


def test_borda_alone_is_judged_on_the_windows_too(tmp_path):
    algorithms = {"jaccard": {}, "borda": {}}
    folder = evaluate_study(tmp_path / "out", study_of(tmp_path, "links", contacts(), algorithms))
    assert summary(folder)["split"]["chosen_on"] == ["window-2", "window-1", "validation"]
    # Of one list, Borda's is that list.
    figures = leaderboard(folder)["validation_average_precision"]
    assert figures["borda"] == pytest.approx(figures["jaccard"]) and figures["borda"] > 0


def test_without_validation_borda_takes_its_members_own_settings(tmp_path):
    study = study_of(tmp_path, "links", contacts(), RANKERS | {"borda": {}}, split={"validation": 0})
    folder = run_study(tmp_path / "out", study)
    found, board = summary(folder), leaderboard(folder)
    assert found["split"]["windows"] == [] and found["split"]["chosen_on"] == ["test"]
    assert found["members"] == {"borda": board.loc[list(RANKERS), "params"].to_dict()}


@pytest.mark.parametrize(("split", "held_out"), [({}, [60, 120]), ({"method": "last", "test": 3}, [180, 180])], ids=str)
def test_users_who_come_one_after_another_are_each_judged_on_their_last_clicks(tmp_path, split, held_out):
    log = ratings(60, 30, 1800).groupby("user").head(10).sort_values("user")[["user", "item"]].assign(time=range(600))
    study = study_of(tmp_path, "contacts", log, RANKERS | {"stacked": {}}, split=split)
    found = summary(run_study(tmp_path / "out", study))["split"]
    assert found["method"] == "last" and [stage["held_out"] for stage in found["stages"]] == held_out
    assert [stage["users_judged"] for stage in found["stages"]] == [60, 60]
