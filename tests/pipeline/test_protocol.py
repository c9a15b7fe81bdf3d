"""What must not influence a result, and what the result tables hold."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kithlab.errors import KithlabError
from tests.samples import contacts, parts_of, ratings, rewired
from tests.studies import assert_same_tables, evaluate_study, leaderboard, run_study, saved, summary, tables

SMALL_SWEEPS = {"popularity": {}, "adamic_adar": {"v": ["in", "und"]}, "user_knn": {"k": [5, 20]}, "ease": {}}


def given(folder, task, train, test, **study):
    folder.mkdir(exist_ok=True)
    split = {"method": "given", "test": saved(test, folder / "test.csv"), "validation": 0.25}
    return {"task": task, "data": {"path": saved(train, folder / "train.csv")}, "split": split} | study


def chosen(folder):
    return leaderboard(folder).filter(regex="params|validation_")


@pytest.mark.parametrize("task", ["contacts", "links", "ratings"])
def test_replacing_the_test_labels_changes_no_prediction_and_no_choice(tmp_path, task):
    """With the default algorithms, so the learned ones are among them."""
    log = ratings(150, 80, 5000) if task == "ratings" else contacts(200, 3500)
    train, test = log[: len(log) * 4 // 5], log[len(log) * 4 // 5 :]
    other = test.assign(rating=6 - test["rating"]) if task == "ratings" else rewired(test)
    boards = ["leaderboard.csv", "lists/leaderboard.csv"][: 1 + (task == "ratings")]
    first, second = (
        run_study(tmp_path / name / "out", given(tmp_path / name, task, train, labels), targets=boards)
        for name, labels in (("first", test), ("second", other))
    )
    predictions = {name: table for name, table in tables(first).items() if "predictions" in name}
    assert "predictions/stacked.parquet" in predictions
    for name, table in predictions.items():
        again = pd.read_parquet(second / name)
        pd.testing.assert_frame_equal(
            *(each.drop(columns="rating", errors="ignore") for each in (table, again)), check_exact=True
        )
    pd.testing.assert_frame_equal(chosen(first), chosen(second))
    metric = summary(first)["metric"]
    assert leaderboard(first)[metric].iloc[0] != leaderboard(second)[metric].iloc[0]


def test_events_after_the_cut_reach_no_weight_and_no_recency(tmp_path):
    log = contacts().drop_duplicates(["source", "target"])
    algorithms = {"adamic_adar": {"weighted": True, "half_life": 0.2}, "stacked": {}}
    split = {"method": "temporal", "validation_from": 10_800, "test_from": 11_100}
    results = [
        evaluate_study(
            tmp_path / name,
            {
                "task": "contacts",
                "data": saved(each, tmp_path / f"{name}.csv"),
                "split": split,
                "algorithms": algorithms,
            },
        )
        for name, each in (("plain", log), ("repeated", pd.concat([log, log[:300].assign(time=11_200)])))
    ]
    assert_same_tables(*results)


@pytest.mark.parametrize(
    ("task", "method"), [("contacts", "temporal"), ("contacts", "kfold"), ("links", "random"), ("ratings", "kfold")]
)
def test_row_order_threads_and_ranges_of_users_change_nothing(tmp_path, task, method):
    log = ratings() if task == "ratings" else contacts(300, 3500)
    predictors = {"item_knn": {"k": [5, 20]}, "user_knn": {"similarity": "barcode"}, "biased_mf": {}}
    study = {"task": task, "split": {"method": method} | ({"folds": 2} if method == "kfold" else {})}
    study["algorithms"] = (predictors if task == "ratings" else SMALL_SWEEPS) | {"stacked": {}}
    plain = run_study(tmp_path / "plain", study | {"data": saved(log, tmp_path / "a.csv")})
    shuffled = study | {"data": saved(log.sample(frac=1, random_state=0), tmp_path / "b.csv"), "shards": 3}
    other = run_study(tmp_path / "other", shuffled, threads=3)
    assert len(list(other.glob("work/ranges/*/sweep-*"))) == 3 * (len(study["algorithms"]) - 1)
    assert_same_tables(plain, other)


def test_the_leaderboard_can_be_recomputed_from_the_predictions(tmp_path):
    log = contacts().drop_duplicates(["source", "target"]).query("source != target")
    train, test = log[:700], log[700:]
    folder = run_study(tmp_path / "out", given(tmp_path, "contacts", train, test, algorithms=SMALL_SWEEPS, top=20))
    linked, nodes = {*zip(train["source"], train["target"], strict=True)}, {*train["source"], *train["target"]}
    pairs = zip(test["source"], test["target"], strict=True)
    relevant = {(u, v) for u, v in pairs if {u, v} <= nodes and (v, u) not in linked}
    board, per_user = leaderboard(folder), {}
    for label in board.index:
        listed = pd.read_parquet(folder / "predictions" / f"{label}.parquet")
        assert list(listed.columns) == ["source", "target", "rank", "score", "fold"] and listed["rank"].max() == 20
        shown = {*listed.query("rank <= 10")[["source", "target"]].itertuples(index=False, name=None)}
        users = sorted({u for u, _ in relevant})
        per_user[label] = np.array([sum(u == user for u, _ in shown & relevant) / 10 for user in users])
        interval = stats.ttest_1samp(per_user[label], 0).confidence_interval()
        figures = board.loc[label, ["precision@10", "ci_low", "ci_high"]]
        assert list(figures) == pytest.approx([per_user[label].mean(), *interval])
    winner, *others = board.index
    smallest = min(stats.ttest_rel(per_user[winner], per_user[label]).pvalue for label in others)
    assert board["p_value"].min() == pytest.approx(smallest * len(others))
    assert board["validation_precision@10"].is_monotonic_decreasing

    metrics = pd.read_parquet(folder / "metrics.parquet")
    assert list(metrics.columns) == ["algorithm", "params", "stage", "fold", "metric", "value"]
    swept = metrics.query("algorithm == 'user_knn' and metric == 'precision@10'").pivot(
        index="params", columns="stage", values="value"
    )
    assert swept.shape == (2, 2) and board.loc["user_knn", "params"] == swept["validation"].idxmax()


def test_the_resolved_config_gives_the_same_results(tmp_path):
    study = {"task": "links", "data": saved(contacts(), tmp_path / "log.csv"), "algorithms": SMALL_SWEEPS}
    first = run_study(tmp_path / "first", study)
    assert_same_tables(first, run_study(tmp_path / "second", summary(first)["config"]))


@pytest.mark.parametrize("task", ["contacts", "links", "ratings"])
def test_on_noise_nothing_beats_the_control(tmp_path, task):
    rng = np.random.default_rng(0)
    if task == "ratings":
        log = ratings(150, 80, 5000)
        log, control, more = log.assign(rating=rng.permutation(log["rating"])), "global_mean", {"recommenders": {}}
    else:
        log, control, more = pd.DataFrame(rng.integers(300, size=(4000, 2)), columns=["source", "target"]), "random", {}
    study = {"task": task, "data": saved(log, tmp_path / "log.csv"), "split": {"method": "random"}} | more
    board = leaderboard(evaluate_study(tmp_path / "out", study))
    assert len(board) > 8 and board.loc[control, "verdict"] != "worse than the winner"


@pytest.mark.parametrize("task", ["contacts", "links", "ratings"])
def test_large_data_gets_a_smaller_study_that_says_what_it_left_out(tmp_path, task, monkeypatch):
    monkeypatch.setattr("kithlab.config.algorithm.Facts.paths", property(lambda facts: 2e9 * (facts.links > 1)))
    log = ratings() if task == "ratings" else contacts()
    folder = run_study(tmp_path / "out", {"task": task, "data": saved(log, tmp_path / "log.csv")}, targets=())
    board, notes = leaderboard(folder), " ".join(summary(folder)["notes"])
    left_out = "user_controls" if task == "ratings" else "salsa"
    assert "stacked" in board.index and left_out not in board.index and left_out in notes and "auc" not in board
    assert "default sweeps are cut" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_the_control_does_not_win_a_tie(tmp_path):
    # With three candidates each, every full list of ten has the same precision.
    log = pd.DataFrame([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (0, 2), (1, 3)], columns=["source", "target"])
    study = {"task": "contacts", "data": saved(log.assign(time=range(7)), tmp_path / "log.csv")}
    study |= {"split": {"validation_from": 5, "test_from": 6}, "algorithms": {"random": {}, "popularity": {}}}
    found = summary(evaluate_study(tmp_path / "out", study))
    assert (
        found["winner"] == "popularity" and "ties with random" in found["answer"] and "only 1 held" in found["answer"]
    )


def test_without_validation_sweeps_are_scored_on_test_and_it_says_so(tmp_path):
    study = {"task": "contacts", "data": saved(contacts(), tmp_path / "log.csv"), "split": {"validation": 0}}
    folder = evaluate_study(tmp_path / "out", study | {"algorithms": SMALL_SWEEPS})
    metrics = pd.read_parquet(folder / "metrics.parquet")
    assert set(metrics["stage"]) == {"test"} and "optimistic" in summary(folder)["answer"]
    assert len(metrics.query("metric == 'auc'")) == len(metrics.query("metric == 'precision@10'"))


@pytest.mark.parametrize("task", ["contacts", "links"])
def test_auc_can_choose(tmp_path, task):
    study = {"task": task, "data": saved(contacts(), tmp_path / "log.csv"), "select": "auc", "algorithms": SMALL_SWEEPS}
    board = leaderboard(run_study(tmp_path / "out", study))
    assert board["validation_auc"].is_monotonic_decreasing and board.index[-1] == "popularity"
    assert ((board["ci_low"] < board["auc"]) & (board["auc"] < board["ci_high"])).all()


def test_folds_give_mean_deviation_and_rank(tmp_path):
    algorithms = {"global_mean": {}, "item_knn": {"k": [1, 20]}}
    study = {"task": "ratings", "data": saved(ratings(), tmp_path / "log.csv"), "algorithms": algorithms}
    folder = evaluate_study(tmp_path / "out", study | {"recommenders": {}})
    predicted, row = pd.read_parquet(folder / "predictions/item_knn.parquet"), leaderboard(folder).loc["item_knn"]
    assert list(predicted.columns) == ["user", "item", "rating", "prediction", "fold"]
    assert len(predicted) == sum(parts_of(ratings(), "kfold") != "validation")
    errors = ((predicted["rating"] - predicted["prediction"]) ** 2).groupby(predicted["fold"]).mean() ** 0.5
    assert list(row[["rmse", "rmse_sd", "rmse_rank"]]) == pytest.approx([errors.mean(), errors.std(), 1])
    assert json.loads(row["params"]) == {"k": 20} and not leaderboard(folder).isna().any(axis=None)


@pytest.mark.parametrize(
    ("rows", "split", "message"),
    [
        ("a,b,1\nc,d,2\ne,f,3\ng,h,4\n", {}, "nothing to test on in the validation stage"),
        ("a,b,1\nb,c,1\n", {"method": "temporal"}, "too few distinct times"),
        ("a,b,1\nb,c,1\n", {}, "nothing to test on in the validation stage"),
        ("a,b,1\nb,c,2\n", {"validation": 0, "test_from": 9}, "nothing to test on in the test stage"),
        ("a,a,1\n", {}, "no row links two different ids"),
    ],
)
def test_a_split_with_nothing_to_test_on_names_the_file(tmp_path, rows, split, message):
    (tmp_path / "log.csv").write_text("source,target,time\n" + rows)
    with pytest.raises(KithlabError, match=f"log.csv: .*{message}"):
        run_study(tmp_path / "out", {"task": "contacts", "data": str(tmp_path / "log.csv"), "split": split})
