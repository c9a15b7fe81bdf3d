"""Figures computed elsewhere, met through the pipeline. They need the data sets under KITHLAB_DATA."""

import pandas as pd
import pytest

from tests.studies import evaluate_study, leaderboard


def labelled(expected, parameters):
    def entry(row):
        params = row[parameters].dropna().to_dict()
        return {"use": row["algorithm"]} | {
            name: int(value) if name == "k" else value for name, value in params.items()
        }

    return {f"row{number}": entry(row) for number, row in expected.iterrows()}


def on_given_split(folder, task, train, test, algorithms, **more):
    split = {"method": "given", "test": str(test), "validation": 0}
    study = {"task": task, "data": str(train), "split": split, "algorithms": algorithms, "top": 10} | more
    return leaderboard(evaluate_study(folder, study))


def test_twitter(tmp_path, reference_file):
    expected = pd.read_csv(reference_file("expected/twitter.csv"))
    algorithms = labelled(expected, ["u", "v", "w", "k"])
    algorithms["implicit_mf"] = {"factors": 300, "alpha": 40, "regularization": 150}
    files = reference_file("twitter/train.txt.gz"), reference_file("twitter/test.txt.gz")
    board = on_given_split(tmp_path, "contacts", *files, algorithms)
    assert board.loc["implicit_mf", "precision@10"] == pytest.approx(0.083, abs=0.003)
    for number, row in expected.iterrows():
        tolerances = {"precision@10": 0.002, "epc@10": 0.002, "reciprocal_precision@10": 0.001, "ndcg@10": 0.004}
        for metric, tolerance in (tolerances | {"auc": 0.002 if "knn" in row["algorithm"] else 0.0001}).items():
            assert board.loc[f"row{number}", metric] == pytest.approx(row[metric], abs=tolerance), (number, metric)


def test_movielens_100k(tmp_path, reference_file):
    expected = pd.read_csv(reference_file("expected/ml-100k-u1.csv"))
    algorithms = labelled(expected, ["similarity", "input", "k", "predictor"])
    files = reference_file("ml-100k/u1.base"), reference_file("ml-100k/u1.test")
    board = on_given_split(tmp_path, "ratings", *files, algorithms, recommenders={})
    for number, row in expected.iterrows():
        for metric in "mae", "rmse", "accuracy", "precision", "recall", "f1":
            tolerance = 0.002 if metric in ("mae", "rmse") else 0.004
            assert board.loc[f"row{number}", metric] == pytest.approx(row[metric], abs=tolerance), (number, metric)


@pytest.mark.parametrize(
    ("name", "published"),
    [("USAir", [0.938, 0.951, 0.958]), ("PB", [0.920, 0.924, 0.925]), ("Yeast", [0.894, 0.894, 0.895])],
)
def test_published_aucs(tmp_path, reference_file, name, published):
    algorithms = {"common_neighbors": {}, "adamic_adar": {}, "resource_allocation": {}}
    split = {"method": "kfold", "folds": 10, "validation": 0, "unseen_nodes": "keep"}
    study = {
        "task": "links",
        "data": str(reference_file(f"undirected/{name}.txt")),
        "split": split,
        "algorithms": algorithms,
    }
    assert list(leaderboard(evaluate_study(tmp_path, study))["auc"][list(algorithms)]) == pytest.approx(
        published, abs=0.015
    )
