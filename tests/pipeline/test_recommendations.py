import csv
import json

import pandas as pd
import pytest

import kithlab
from kithlab.evaluation.answer import verdict
from tests.samples import contacts, ratings
from tests.studies import leaderboard, run_study, saved, summary

ODD_IDS = ["007", "7", "NA", "1e5", "<script>", "=1+1", "$x^2$", "a; b", "李雷", "-5", 'say "hi"']


def recommended(folder):
    return pd.read_parquet(folder / "recommendations.parquet")


def crown(monkeypatch, label):
    """Wherever it competes, this algorithm is taken for the winner."""

    def crowned(board, *rest):
        return verdict(board, *rest) | ({"winner": label} if label in set(board["algorithm"]) else {})

    monkeypatch.setattr("kithlab.stages.evaluate.verdict", crowned)


def test_the_winner_is_refitted_on_everything_and_every_list_is_full(tmp_path):
    log = contacts().replace({str(number): name for number, name in enumerate(ODD_IDS, 20)} | {"7": "seven"})
    log.loc[len(log)] = ["loner", "hermit", 11_499]
    data, log = {"path": saved(log, tmp_path / "log.csv"), "missing": []}, kithlab.read(log, missing=[])
    study = {"task": "contacts", "data": data, "algorithms": {"adamic_adar": {"v": "und"}}}
    folder = run_study(tmp_path / "out", study | {"top": 10})
    lists = recommended(folder)
    assert lists.groupby("source").size().to_dict() == dict.fromkeys({*log["source"], *log["target"]}, 10)
    assert set(ODD_IDS) < set(lists["source"])
    scored = lists.query("score > 0").reset_index(drop=True)
    pd.testing.assert_frame_equal(scored.drop(columns="reason"), kithlab.recommend(log, "adamic_adar", v="und"))
    assert scored["reason"].str.contains("shared contact").all()
    assert lists.query("source == 'loner'")["reason"].str.startswith("popular").all()
    with (folder / "recommendations.csv").open(encoding="utf-8", newline="") as file:
        assert {row["source"] for row in csv.DictReader(file)} == set(lists["source"]) - {"=1+1"} | {"'=1+1"}


@pytest.mark.parametrize("fusion", ["borda", "ranklearn", "stacked"])
def test_a_fusion_can_deliver_the_likeliest_new_pairs(tmp_path, fusion, monkeypatch):
    crown(monkeypatch, fusion)
    log = contacts()
    algorithms = {"jaccard": {}, "adamic_adar": {}, fusion: {}}
    study = {"task": "links", "data": saved(log, tmp_path / "log.csv"), "algorithms": algorithms, "top": 200}
    pairs = recommended(run_study(tmp_path / "out", study))
    found, known = ({*map(frozenset, zip(each["source"], each["target"], strict=True))} for each in (pairs, log))
    assert list(pairs["rank"]) == list(range(1, 201)) and len(found) == 200 and not found & known
    assert sum(len({int(node) // 20 for node in pair}) == 1 for pair in found) > 180


def test_clicks_run_as_users_and_items(tmp_path):
    log = ratings().drop(columns="rating")
    folder = run_study(tmp_path / "out", {"task": "contacts", "data": saved(log, tmp_path / "clicks.csv"), "top": 10})
    usable = {"random", "popularity", "user_knn", "item_knn", "implicit_mf", "ease", "rp3beta", "stacked"}
    assert set(leaderboard(folder).index) == usable and summary(folder)["data"]["bipartite"]
    lists = recommended(folder)
    assert len(lists) == 600 and lists.merge(log, left_on=["source", "target"], right_on=["user", "item"]).empty
    assert (lists["source"] == lists["target"]).any()


@pytest.mark.parametrize("recommender", ["popularity", "best_predictor", None])
def test_ratings_recommend_unseen_items_by_whoever_makes_the_best_lists(tmp_path, recommender, monkeypatch):
    crown(monkeypatch, recommender)
    log = ratings().eval("rating = rating - 3")
    study = {"task": "ratings", "data": saved(log, tmp_path / "log.csv"), "algorithms": {"item_mean": {}}, "top": 10}
    folder = run_study(tmp_path / "out", study | {"recommenders": {"popularity": {}} if recommender else {}})
    by_item = log.groupby("item")["rating"].agg("size" if recommender == "popularity" else "mean")
    for user, own in recommended(folder).groupby("user"):
        unseen = by_item.drop(log["item"][log["user"] == user])
        assert list(unseen[own["item"]]) == pytest.approx(list(unseen.nlargest(10)))
        assert list(own["score"]) == pytest.approx(list(unseen.nlargest(10)), abs=1e-5)
    if recommender:
        assert {"validation_ndcg@10", "ndcg@10", "recall@10"} < set(leaderboard(folder / "lists").columns)


def test_features_come_from_training_ratings_only(tmp_path):
    algorithms = {"user_knn": {"similarity": "barcode"}}
    study = {"task": "ratings", "data": saved(ratings(), tmp_path / "log.csv"), "algorithms": algorithms}
    folder = run_study(
        tmp_path / "out",
        study | {"recommenders": {}},
        targets=["features/channels.parquet", "features/barcodes.parquet", "leaderboard.csv"],
    )
    tested = pd.read_parquet(folder / "predictions/user_knn.parquet").query("fold == 2")
    train = ratings().merge(tested[["user", "item", "fold"]], how="left").query("fold != 2")
    channels, bars = (
        pd.read_parquet(folder / f"features/{name}.parquet").query("fold == 2 and stage == 'test'")
        for name in ("channels", "barcodes")
    )
    vectors = channels.query("side == 'item'").set_index("id").filter(like="rated_")
    assert vectors.to_numpy().tolist() == pd.crosstab(train["item"], train["rating"]).to_numpy().tolist()
    assert bars.query("dimension == 0").groupby("user").size().to_dict() == (train.groupby("user").size() - 1).to_dict()


OWN = """
import numpy as np

from kithlab.network.fusion import pool
from kithlab.network.scorers.base import Scorer
from kithlab.network.scores import ByTarget
from kithlab.ratings import predictor


class Knowing(Scorer):
    def fit(self, graph, threads):
        wanted = {(1, "test"): "7", (2, "test"): "8", (0, "final"): "9"}.get((graph.fold, graph.stage))
        return ByTarget.of(1.0 + (np.array(graph.ids.to_pylist()) == wanted))


class Second(pool.Fusion):
    def learn(self, lessons, threads):
        return lambda later, threads: later.scores[1]


class Shifted(predictor.Fusion):
    def learn(self, lessons, threads):
        return lambda later, threads: later.predictions[:, 0] + 0.25
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    (tmp_path / "own_classes.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)


def test_a_scorer_knows_the_users_ids_and_its_fold(tmp_path, own):
    study = {"task": "contacts", "data": saved(contacts(), tmp_path / "log.csv"), "split": {"folds": 2}}
    folder = run_study(tmp_path / "out", study | {"algorithms": {"mine": {"use": "own_classes:Knowing"}}})
    tested = pd.read_parquet(folder / "predictions/mine.parquet").query("score == 2")
    assert tested.groupby("fold")["target"].agg(set).to_dict() == {1: {"7"}, 2: {"8"}}
    assert set(recommended(folder).query("score == 2")["target"]) == {"9"}


def test_a_combiner_of_ones_own_competes_and_recommends(tmp_path, own, monkeypatch):
    crown(monkeypatch, "mine")
    algorithms = {"popularity": {}, "jaccard": {"v": "in"}, "mine": {"use": "own_classes:Second"}}
    study = {"task": "contacts", "data": saved(contacts(), tmp_path / "log.csv"), "algorithms": algorithms, "top": 10}
    folder = run_study(tmp_path / "out", study)
    board = leaderboard(folder)
    assert board.loc["mine", "ndcg@10"] == board.loc["jaccard", "ndcg@10"] != board.loc["popularity", "ndcg@10"]
    scored = recommended(folder).query("score > 0").drop(columns="reason").reset_index(drop=True)
    pd.testing.assert_frame_equal(scored, kithlab.recommend(contacts(), "jaccard", v="in"))


def test_a_combiner_of_ones_own_predicts_ratings(tmp_path, own):
    algorithms = {"global_mean": {}, "mine": {"use": "own_classes:Shifted"}}
    study = {"task": "ratings", "data": saved(ratings(), tmp_path / "log.csv"), "algorithms": algorithms}
    folder = run_study(tmp_path / "out", study | {"recommenders": {}})
    plain, mine = (pd.read_parquet(folder / f"predictions/{label}.parquet")["prediction"] for label in algorithms)
    assert list(mine) == pytest.approx(list(plain + 0.25))


def test_the_reports_sample_is_the_top_of_whole_lists(tmp_path):
    study = {"task": "contacts", "data": saved(contacts(), tmp_path / "log.csv"), "algorithms": {"popularity": {}}}
    folder = run_study(tmp_path / "out", study | {"top": 20})
    sample, lists = json.loads(next(folder.glob("work/recommend/*/sample.json")).read_text()), recommended(folder)
    assert sample == {"total": 2400, "columns": lists[:2000].query("rank <= 10").to_dict("list")}
