from pathlib import Path

import pytest

from kithlab.config.model import load_config
from kithlab.errors import KithlabError
from tests.samples import contacts
from tests.studies import planned, saved


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"splitt": {}}, "studies.s.splitt: unknown key 'splitt'; did you mean 'split'?"),
        ({"task": "contact"}, "studies.s.task: unknown value 'contact'; did you mean 'contacts'?"),
        ({"split": {"metod": "random"}}, "studies.s.split.metod: unknown key 'metod'; did you mean 'method'?"),
        ({"split": {"test": 0.95}}, "studies.s.split: test must be a share above 0, and leave room"),
        ({"split": {"method": "given"}}, "studies.s.split: test is a file with method: given"),
        ({"split": {"method": "random", "folds": 3}}, "folds belongs to method: kfold"),
        ({"split": {"folds": 2, "validation": 0.6}}, "studies.s.split: test must be a share above 0"),
        ({"split": {"method": "last", "test": 1.5}}, "studies.s.split: validation and test must be both shares"),
        ({"select": ["precison@10"]}, "select: unknown metric 'precison@10'; did you mean 'precision@10'?"),
        ({"select": ["ndcg@5"]}, "did you mean 'ndcg@10'?"),
        ({"top": 5}, "top (5) must be at least the largest cutoff (10)"),
        ({"like_threshold": 3}, "like_threshold applies to task: ratings"),
        ({"algorithms": {"adamic": {}}}, "algorithms.adamic: unknown algorithm 'adamic'; did you mean 'adamic_adar'?"),
        ({"algorithms": {"user_knn": {"kk": 3}}}, "algorithms.user_knn.kk: unknown parameter 'kk'; did you mean 'k'?"),
        ({"algorithms": {"user_knn": {"k": [3, 0]}}}, "algorithms.user_knn.k: should be greater than or equal to 1"),
        ({"algorithms": {"user_knn": {"k": []}}}, "the sweep has 0 settings"),
        (
            {"algorithms": {"jaccard": {"u": "undirected"}}},
            "jaccard.u: unknown value 'undirected'; did you mean 'und'?",
        ),
        ({"algorithms": {7: {"use": "jaccard"}}}, "YAML read this as 7; put it in quotes"),
        ({"algorithms": {"a/{b}": {"use": "jaccard"}}}, "'a/{b}' cannot name a file"),
        ({"algorithms": {"a": {"use": "jaccard"}, "A": {"use": "jaccard"}}}, "differ only in letter case"),
        ({"algorithms": {"mine": {"use": "nowhere:Mine"}}}, "cannot load nowhere:Mine"),
        ({"algorithms": {"jaccard": {}, "borda": {}}}, "algorithms.borda: it fuses whole-network lists"),
        ({"algorithms": {"jaccard": {}, "stacked": {"rankers": ["jacard"]}}}, "unknown label 'jacard'; did you mean"),
        ({"algorithms": {"stacked": {}}}, "there is nothing to combine"),
        ({"algorithms": {"jaccard": {}, "stacked": {}}, "split": {"validation": 0}}, "split.validation is 0"),
    ],
)
def test_a_slip_stops_the_run_in_one_line_that_names_the_place(tmp_path, change, message):
    study = {"task": "contacts", "data": {"path": saved(contacts(), tmp_path / "log.csv")}} | change
    with pytest.raises(KithlabError) as refusal:
        planned({"results": "out", "studies": {"s": study}}, tmp_path)
    assert message in str(refusal.value) and "\n" not in str(refusal.value)
    assert {path.name for path in tmp_path.glob("out/s/work/*")} <= {"README.txt", "ingest"}


def test_yaml_traps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(contacts(), "log.csv")
    start = "studies:\n s:\n  task: Contacts\n  data: log.csv\n  algorithms:\n   local_path: {beta: 1e-3}\n"
    (tmp_path / "number.yaml").write_text(start)
    plan = planned(load_config(Path("number.yaml")), tmp_path)["s"]
    assert plan.main.entries["local_path"].sweep.settings[0].beta == 0.001
    (tmp_path / "twice.yaml").write_text(start + "   local_path: {}\n")
    with pytest.raises(KithlabError, match=r"twice\.yaml, line 7: the key 'local_path' appears twice"):
        load_config(Path("twice.yaml"))


def test_a_config_of_format_1_still_opens(tmp_path, monkeypatch):
    """Users keep such configs, so the file may grow but not change."""
    monkeypatch.chdir(tmp_path)
    saved(contacts().rename(columns={"source": "from", "target": "to"}), "follows.csv")
    (tmp_path / "papers.tsv").write_text("authors\tyear\na|b\t2016\nb|c\t2017\na|c\t2019\n")
    (tmp_path / "u.data").write_text("1\t1\t5\t881250949\n2\t1\t3\t881250950\n")
    studies = planned(load_config(Path(__file__).with_name("format-1.yaml")), tmp_path)
    assert [len(entry.sweep.settings) for entry in studies["follows"].main.entries.values()] == [1, 2, 1, 2]
    assert studies["coauthors"].main.entries["ranklearn"].members == ("jaccard",)
    assert list(studies["films"].lists.entries) == ["popularity"]
