"""Leave-last-out with frozen models, attributes, repeats, event types, and any pair against negatives."""

import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import kithlab
from benchmarks.published import by_user, without
from kithlab import KithlabError
from tests.samples import contacts, purchases
from tests.studies import command, evaluate_study, leaderboard, planned, run_study, saved, summary

FROZEN = {"method": "last", "test": 1, "refit": False}
ENDS = {"user": "source", "item": "target"}


def plain(*names):
    return {name: {} for name in names}


def lists(folder, label):
    return pd.read_parquet(folder / "predictions" / f"{label}.parquet").rename(columns=ENDS)


def recall(folder, label, truth):
    return by_user(lists(folder, label), truth.rename(columns=ENDS)[["source", "target"]].drop_duplicates(), 10)[
        "recall"
    ].mean()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The default study of a log with order and attributes."""
    folder, (log, shelves) = tmp_path_factory.mktemp("shop"), purchases()
    study = {"task": "items", "items": saved(shelves, folder / "items.csv"), "split": FROZEN}
    return study, evaluate_study(folder / "out", study | {"data": saved(log, folder / "log.csv")})


def test_order_and_attributes_join_the_default_set(shop):
    board = leaderboard(shop[1])["ndcg@10"]
    assert {"transitions", "transition_factors", "content"} <= set(summary(shop[1])["members"]["stacked"])
    assert (
        min(board["stacked"], board["transitions"]) > 1.2 * board["item_knn"] and board["content"] > 3 * board["random"]
    )


def test_scrambled_test_labels_change_no_list(shop, tmp_path):
    log = purchases()[0]
    last = log["time"] == log["time"].max()
    # Each user gets an item that they have not had, so that it is still their last.
    log.loc[last, "item"] = ((log.loc[last, "item"].astype(int) + 40) % 120).astype(str)
    other = evaluate_study(tmp_path / "out", shop[0] | {"data": saved(log, tmp_path / "log.csv")})
    assert leaderboard(other)["ndcg@10"].max() < 0.1
    for label in leaderboard(other).index:
        assert_frame_equal(lists(other, label), lists(shop[1], label), check_exact=True)


def test_shuffled_ids_change_nothing_beyond_ties(shop, tmp_path):
    (log, shelves), rng = purchases(), np.random.default_rng(0)
    names = {end: {str(old): f"x{new}" for old, new in enumerate(rng.permutation(300))} for end in ENDS}
    files = {
        "data": saved(log.replace(names), tmp_path / "log.csv"),
        "items": saved(shelves.replace(names), tmp_path / "items.csv"),
    }
    other = evaluate_study(tmp_path / "out", shop[0] | files)
    for label in "transitions", "last_transition", "two_transitions", "content":
        renamed = lists(shop[1], label).replace({ENDS[end]: new for end, new in names.items()})
        both = renamed.merge(lists(other, label), on=["source", "target"])
        assert len(both) > 0.9 * len(renamed)
        np.testing.assert_allclose(both["score_x"], both["score_y"], rtol=1e-5)
    assert leaderboard(other).loc["stacked", "ndcg@10"] == pytest.approx(
        leaderboard(shop[1]).loc["stacked", "ndcg@10"], abs=0.03
    )


@pytest.mark.parametrize("refit", [False, True])
def test_without_a_refit_only_a_users_own_validation_event_moves_their_list(tmp_path, refit):
    log, shelves = purchases()
    changed = log.copy()
    moved = (log["time"] == 10_006) & (log["user"].astype(int) >= 100)
    changed.loc[moved, "item"] = ((log.loc[moved, "item"].astype(int) + 50) % 120).astype(str)
    algorithms = {"popularity": {}, "item_knn": {"k": 20}, "user_knn": {"k": 20}, "ease": {"regularization": 9}}
    algorithms |= {"transitions": {"fade": 0.5}, "content": {"fade": 0.5}} | plain("graph_filter", "stacked")
    study = {"task": "items", "items": saved(shelves, tmp_path / "items.csv"), "algorithms": algorithms}
    study |= {"split": FROZEN | {"refit": refit}}
    first, second = (
        evaluate_study(tmp_path / name, study | {"data": saved(each, tmp_path / f"{name}.csv")})
        for name, each in (("first", log), ("second", changed))
    )
    for label in algorithms:
        ours, theirs = (lists(each, label).set_index(["source", "rank"]).sort_index() for each in (first, second))
        untouched = list(map(str, range(100)))
        assert ours.loc[untouched].equals(theirs.loc[untouched]) == (not refit or label == "content"), label
        assert not ours.equals(theirs)
        assert len(without(lists(first, label), log[log["time"] < 10_007].rename(columns=ENDS))) == len(ours)


def test_new_items_and_users_are_judged_apart_and_served(tmp_path):
    log, shelves = purchases()
    first_shelf = log.groupby("user")["item"].first().astype(int) // 10
    users = pd.DataFrame({"user": [*first_shelf.index, "never"], "town": [f"t{each}" for each in (*first_shelf, 3)]})
    shelves.loc[len(shelves)] = "unsold", "s4"
    new = log["item"].str.endswith("5") | log["user"].str.endswith("7")
    train, test = log[~new & (log["time"] < 10_007)], log[new | (log["time"] == 10_007)]
    study = {"task": "items", "data": saved(train, tmp_path / "train.csv"), "ship": "transitions"}
    study |= {"items": saved(shelves, tmp_path / "items.csv"), "users": saved(users, tmp_path / "users.csv")}
    study |= {"split": {"method": "given", "test": saved(test, tmp_path / "test.csv")}}
    algorithms = plain("transitions", "content", "stacked") | {"peers": {"use": "content", "by": "peers"}}
    folder = run_study(tmp_path / "out", study | {"algorithms": algorithms})

    board, told = leaderboard(folder), summary(folder)
    assert (
        told["rests_on"]["unjudged_share"] == 0 and f"{new.sum()} of those judged have an end with no" in told["answer"]
    )
    for label in algorithms:
        for name, truth in {
            "recall@10": test,
            "new_recall@10": log[new],
            "known_recall@10": test[~new[test.index]],
        }.items():
            assert board.loc[label, name] == pytest.approx(recall(folder, label, truth))
    assert board.loc["transitions", "new_recall@10"] == 0 < board.loc[["content", "peers"], "new_recall@10"].min()

    for model in kithlab.load(folder), kithlab.load(folder, arrays=False), kithlab.load(folder).refit(log):
        for_nobody = model.recommend("never", 5, reasons=True)
        assert for_nobody["item"].astype(int).between(30, 55).all() and "your attributes" in for_nobody["reason"][0]
        unsold = model.recommend(history=["41"], among=["unsold"], reasons=True)
        assert unsold["reason"].tolist() == ["its attributes are like those of 41"]
        assert model.similar("unsold", 5)["similar"].astype(int).between(40, 49).all()


def test_repeats_count_as_hits(tmp_path):
    log = contacts(60, 4000).query("source != target")
    study = {"task": "contacts", "data": saved(log, tmp_path / "log.csv")}
    notes = planned({"studies": {"study": study}}, tmp_path / "plan")["study"].main.notes
    assert any("of the events repeat a pair" in note and "--repeats" in note for note in notes)
    algorithms = plain("popularity", "most_frequent", "most_recent", "jaccard", "stacked")
    folder = run_study(tmp_path / "out", study | {"repeats": True, "algorithms": algorithms, "ship": "most_frequent"})
    later = log["time"] >= float(summary(folder)["split"]["test_from"])
    assert later.mean() == pytest.approx(0.2, abs=0.001) and not any(
        "--repeats" in each for each in summary(folder)["notes"]
    )
    for label in algorithms:
        assert leaderboard(folder).loc[label, "recall@10"] == pytest.approx(recall(folder, label, log[later]))
    counts = log.query("source == '5'")["target"].value_counts()
    for model in kithlab.load(folder), kithlab.load(folder, arrays=False).refit(log):
        assert model.recommend("5", 3)["score"].tolist() == counts[:3].tolist()


def test_without_times_single_events_are_held_out(tmp_path):
    log = contacts(60, 4000)[["source", "target"]]
    study = {"task": "contacts", "repeats": True, "algorithms": plain("random", "most_frequent")}
    first, second = (
        evaluate_study(tmp_path / name, study | {"data": saved(rows, tmp_path / f"{name}.csv")})
        for name, rows in (("first", log), ("second", log[::-1]))
    )
    assert_frame_equal(lists(first, "most_frequent"), lists(second, "most_frequent"))
    figures = leaderboard(first)["validation_precision@10"]
    assert figures["most_frequent"] > 3 * figures["random"]
    with pytest.raises(KithlabError, match="no pair has two rows"):
        evaluate_study(tmp_path / "once", study | {"data": saved(log.drop_duplicates(), tmp_path / "once.csv")})


def test_a_table_of_many_idle_users_changes_no_default(tmp_path):
    study = {
        "task": "items",
        "data": saved(
            purchases()[0].assign(time=lambda log: log["time"] + log["user"].astype(int) % 3), tmp_path / "log.csv"
        ),
    }
    table = saved(pd.DataFrame({"id": range(60_000), "kind": ["a", "b"] * 30_000}), tmp_path / "table.csv")
    bare, described = (
        planned({"studies": {"study": study | tables}}, tmp_path / str(len(tables)))["study"]
        for tables in ({}, {"users": table})
    )
    assert bare.split == described.split and bare.main.protocol == described.main.protocol
    assert described.main.entries.keys() - bare.main.entries.keys() == {"content_peers"}


def typed_log():
    """What is viewed second is bought later."""
    views = purchases()[0].assign(kind="View")
    bought = views[views["time"] == 10_001].assign(kind="purchase", time=lambda log: 10_008 + log["user"].astype(int))
    return pd.concat([views, bought])


TYPES = {"columns": {"type": "kind"}, "types": {"view": 1, "purchase": 5}, "predict": ["purchase"]}


def test_only_the_predicted_type_is_judged_and_barred(tmp_path):
    log = typed_log()
    study = {"task": "items", "data": {"path": saved(log, tmp_path / "log.csv")} | TYPES, "ship": "most_frequent"}
    folder = run_study(
        tmp_path / "out", study | {"algorithms": plain("popularity", "most_frequent"), "split": {"method": "temporal"}}
    )
    assert summary(folder)["rests_on"]["judged"] == 60 and leaderboard(folder).loc["most_frequent", "recall@10"] == 1
    own = log.query("user == '9'")
    events = kithlab.read(tmp_path / "log.csv", "items", **TYPES)
    assert events.groupby("type")["weight"].mean().to_dict() == {"other": 1, "predicted": 5}
    model = kithlab.load(folder)
    for each in (
        model,
        model.refit(log),
        model.refit(events),
        kithlab.fit(events, "most_frequent", "items").refit(tmp_path / "log.csv"),
    ):
        listed = each.recommend("9", 200)
        assert set(listed.query("score > 0")["item"]) == set(own["item"]) - {own["item"].iloc[-1]}
        assert own["item"].iloc[-1] not in set(listed["item"])


def test_a_returned_purchase_is_no_hit_and_views_foretell_purchases_without_times(tmp_path):
    log = typed_log()
    returns = log.query("kind == 'purchase' and time % 2 == 0").assign(kind="return")
    data = TYPES | {
        "types": {"view": 0.1, "purchase": 5, "return": -5},
        "path": saved(pd.concat([log, returns]), tmp_path / "log.csv"),
    }
    study = {"task": "items", "algorithms": plain("most_frequent")}
    assert (
        summary(evaluate_study(tmp_path / "out", study | {"data": data, "split": {"method": "temporal"}}))["rests_on"][
            "judged"
        ]
        == 30
    )
    untimed = TYPES | {"path": saved(log.drop(columns="time"), tmp_path / "untimed.csv")}
    assert leaderboard(evaluate_study(tmp_path / "untimed", study | {"data": untimed}))["recall@10"].iloc[0] > 0.6


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder, links = tmp_path_factory.mktemp("pairs"), contacts(300, 2500)[["source", "target"]].astype(int)
    links = pd.DataFrame(np.sort(links), columns=links.columns).query("source != target").drop_duplicates()
    everyone = pd.DataFrame(np.transpose(np.triu_indices(303, 1)), columns=links.columns)
    found = {"train": links[400:], "validation": links[200:400], "test": links[:200]}
    found["negatives"] = without(everyone, links).sample(400, random_state=0)
    return found, {name: saved(pairs, folder / f"{name}.csv") for name, pairs in found.items()}


@pytest.mark.parametrize("task", ["links", "contacts"])
def test_given_negatives(parts, tmp_path, task):
    pairs, files = parts[0], dict(parts[1])
    algorithms = plain("adamic_adar", "preferential_attachment", "stacked")
    study = {
        "task": task,
        "data": {"path": files.pop("train"), "directed": False},
        "split": {"method": "given"} | files,
    }
    folder = run_study(tmp_path / "out", study | {"algorithms": algorithms, "cutoffs": [20]}, targets=())
    board, told = leaderboard(folder), summary(folder)
    assert told["metric"] == "auc" and "against 400 given negatives" in told["answer"]
    assert [stage["held_out"] for stage in told["split"]["stages"]] == [200, 200]
    for label in algorithms:
        scored = pd.read_parquet(folder / "pairs" / f"{label}.parquet")
        ways = 1 + (task == "contacts")
        assert scored["linked"].value_counts().to_dict() == {True: 200 * ways, False: 400 * ways}
        assert board.loc[label, "auc"] == pytest.approx(roc_auc_score(scored["linked"], scored["score"]))
        bar = scored.query("not linked")["score"].nlargest(20 * ways).min()
        assert board.loc[label, "hits@20"] == pytest.approx((scored.query("linked")["score"] > bar).mean())
    seen = kithlab.fit(pd.concat([pairs["train"], pairs["validation"]]), "adamic_adar", task, data={"directed": False})
    scored = pd.read_parquet(folder / "pairs/adamic_adar.parquet").query("linked")
    np.testing.assert_allclose(scored["score"], seen.score(scored[["source", "target"]]), rtol=1e-6)
    assert board.loc["stacked", "auc"] > board.loc["adamic_adar", "auc"]
    assert "against the given negatives" in (folder.parent / "report.html").read_text()


def test_other_negatives_change_no_choice_and_no_list(parts, tmp_path):
    files = dict(parts[1])
    study = {
        "task": "links",
        "data": files.pop("train"),
        "algorithms": plain("jaccard", "stacked"),
        "select": "hits@10",
    }
    # The same nodes, as the negatives' ends are nodes too.
    others = parts[0]["negatives"].assign(source=lambda pairs: pairs["source"].to_numpy()[::-1])
    others = pd.concat([others, parts[0]["negatives"]]).query("source < target").drop_duplicates()[:400]
    first, second = (
        evaluate_study(
            tmp_path / name,
            study | {"split": {"method": "given", "unseen_nodes": "drop"} | files | {"negatives": file}},
        )
        for name, file in (("first", files["negatives"]), ("second", saved(others, tmp_path / "others.csv")))
    )
    assert_frame_equal(lists(first, "stacked"), lists(second, "stacked"))
    assert leaderboard(first)["validation_hits@10"].equals(leaderboard(second)["validation_hits@10"])


@pytest.mark.parametrize("nodes", [60, 400])
@pytest.mark.parametrize("select", ["auc", "average_precision"])
def test_a_combiners_auc_is_exact_or_within_its_error(tmp_path, nodes, select):
    algorithms = {"paths": {"use": "common_neighbors"}, "same": {"use": "tests.serving.own:First"}, "stacked": {}}
    study = {"task": "links", "data": saved(contacts(nodes, 8 * nodes), tmp_path / "log.csv"), "select": select}
    folder = evaluate_study(
        tmp_path / "out", study | {"algorithms": algorithms | plain(*["borda"] * (select != "auc"))}
    )
    board = leaderboard(folder)
    assert board["auc"].notna().all() and ("auc_error" in board) == (nodes > 60)
    error = board.get("auc_error", {"same": 0})["same"]
    assert abs(board.loc["same", "auc"] - board.loc["paths", "auc"]) <= 3 * error + 1e-12 < 0.005


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"algorithms": plain("most_frequent")}, "needs repeats: true"),
        ({"algorithms": plain("content")}, "needs a table of items with attributes"),
        ({"select": "hits@10"}, "hits@K needs split.negatives"),
        ({"split": {"negatives": "log.csv"}}, "a file as negatives belongs to method: given"),
        ({"task": "links", "split": {"refit": False}}, "split.refit applies to task: contacts or items"),
        ({"data": {"predict": "purchase"}}, "columns.type"),
        ({"data": TYPES | {"predict": "buy"}}, "'buy'"),
        ({"data": TYPES | {"types": {"view": 1}}}, "has no weight in data.types"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, keys, words):
    data = {"path": saved(typed_log(), tmp_path / "log.csv")} | keys.get("data", {})
    with pytest.raises(KithlabError, match=re.escape(words)):
        planned({"studies": {"study": {"task": "items"} | keys | {"data": data}}}, tmp_path)


def test_the_options_reach_the_config(tmp_path):
    saved(typed_log(), tmp_path / "log.csv")
    options = "--task items --columns type=kind --types view=0.5,purchase=5 --predict purchase --repeats --no-refit"
    (tmp_path / "my.yaml").write_text(command("kithlab", "init", "log.csv", *options.split(), cwd=tmp_path).text)
    (plan,) = planned(kithlab.config.model.load_config(tmp_path / "my.yaml"), tmp_path).values()
    assert plan.study.repeats and not plan.split.refit and "most_recent" in plan.main.entries
    assert plan.study.data.types == {"view": 0.5, "purchase": 5} and plan.study.data.predict == ("purchase",)
