"""What the answer says that it rests on, counted again from the data and the predictions."""

import pandas as pd
import pytest

from tests.samples import contacts, parts_of, ratings
from tests.studies import command, evaluate_study, leaderboard, saved, summary


def pairs(frame):
    return {*zip(frame["source"], frame["target"], strict=True)}


@pytest.mark.parametrize(
    ("task", "metric"), [("contacts", "ndcg@10"), ("contacts", "reciprocal_precision@10"), ("links", "best_f1")]
)
def test_users_hits_and_the_links_that_could_not_be_judged(tmp_path, task, metric):
    log = contacts().drop_duplicates(["source", "target"]).query("source != target")
    train, test = log[:700].query("source != '3' and target != '3'"), log[700:]
    split = {"method": "given", "test": saved(test, tmp_path / "test.csv"), "validation": 0.25}
    data = {"path": saved(train, tmp_path / "train.csv"), "directed": True}
    study = {"task": task, "data": data, "split": split, "select": metric, "top": 200}
    folder = evaluate_study(tmp_path / "out", study | {"algorithms": {"adamic_adar": {"v": "und"}, "random": {}}})

    known, linked = {*train["source"], *train["target"]}, pairs(train)
    unseen = {pair for pair in pairs(test) if not known.issuperset(pair)}
    relevant = {(u, v) for u, v in pairs(test) - unseen if (v, u) not in linked}
    users = {u for u, _ in relevant} | {v for _, v in relevant if task == "links"}
    wanted = {(u, v) for u, v in relevant if (v, u) in relevant or "reciprocal" not in metric}
    board, found, hits = leaderboard(folder), summary(folder), {}
    for label in board.index:
        listed = pd.read_parquet(folder / "predictions" / f"{label}.parquet")
        hits[label] = pairs(listed if task == "links" else listed.query("rank <= 10")) & wanted
        assert list(board.loc[label, ["hits", "ci_rough"]]) == [len(hits[label]), len(dict(hits[label])) < 30]
    won, share = len(hits[found["winner"]]), 1 - len(relevant) / len(test)
    counts = {"users": len(users), "hits": won, "held_out": len(test), "judged": len(relevant)}
    assert found["rests_on"] == counts | {"unjudged_share": pytest.approx(share)}
    assert f"rests on {won} hits and {len(relevant)} test links of {len(users)} users." in found["answer"]
    assert (
        f"{100 * share:.0f} % of all {len(test)} test links could not be judged: {len(unseen)} have an end that "
        f"training never saw and {len(test) - len(relevant) - len(unseen)} go to a follower."
    ) in found["answer"]


def test_over_folds_a_user_counts_once(tmp_path):
    study = {"task": "ratings", "data": saved(ratings(), tmp_path / "log.csv"), "recommenders": {}}
    study |= {"split": {"method": "kfold", "folds": 3}, "algorithms": {"item_mean": {}}}
    found = summary(evaluate_study(tmp_path / "out", study))
    tested = sum(parts_of(ratings(), "kfold") != "validation")
    assert found["rests_on"] == {"users": 60, "hits": None, "held_out": tested, "judged": tested, "unjudged_share": 0}
    assert (
        f"item_mean. The winner's figure rests on {tested:,} test ratings of 60 users, over 3 folds." in found["answer"]
    )


def test_the_terminal_says_what_its_figures_cover(tmp_path):
    saved(contacts(), tmp_path / "log.csv")
    saved(ratings(200, 200, 600), tmp_path / "sparse.csv")
    (tmp_path / "study.yaml").write_text(
        """studies:
        pairs: {task: links, data: log.csv, top: 77, algorithms: {jaccard: {}}}
        films: {task: ratings, data: sparse.csv, recommenders: {}, algorithms: {item_knn: {similarity: cosine}}}"""
    )
    boards = [f"results/{name}/leaderboard.csv" for name in ("pairs", "films")]
    shown = command("kithlab", "run", "study.yaml", *boards, cwd=tmp_path).text
    assert "pairs: average_precision over the first 77 pairs" in shown
    assert " *  winner" in shown and "* This interval rests on too few hits" in shown
    assert "different scales" in shown
    row = leaderboard(tmp_path / "results/films").loc["item_knn"]
    assert f"{row['rmse']:.4g} (coverage {100 * row['coverage']:.0f} %)" in shown
