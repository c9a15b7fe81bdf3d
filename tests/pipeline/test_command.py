import json
from pathlib import Path

import pytest
import yaml

from kithlab.cli.listing import commented_config
from kithlab.cli.options import config_for
from kithlab.planning.plan import Plan
from tests.samples import contacts
from tests.studies import command, saved


@pytest.mark.parametrize(
    ("words", "succeeds", "shown"),
    [
        ("run --cores 1 log.csv --task contacts --validation 0 -n", True, "Left out stacked"),
        ("run log.csv --task contacts -n", True, "say --undirected"),
        ("run log.csv --task contacts --undirect", False, "did you mean '--undirected'?"),
        ("run log.csv", False, "--task contacts"),
        ("run missing.csv --task links", False, "missing.csv"),
        ("algorithms ease", True, "max_nodes: 6000"),
    ],
)
def test_the_command_says_what_it_understood(tmp_path, words, succeeds, shown):
    saved(contacts().query("source < target"), tmp_path / "log.csv")
    assert shown in command("kithlab", *words.split(), cwd=tmp_path, check=succeeds).text


def test_another_file_of_the_same_name_does_not_replace_the_results(tmp_path):
    for folder in "first", "second", "results/log":
        (tmp_path / folder).mkdir(parents=True)
        saved(contacts(), tmp_path / folder / "log.csv")
    (tmp_path / "results/log/summary.json").write_text(json.dumps({"data": {"files": ["first/log.csv"]}}))
    shown = command("kithlab", "run", "second/log.csv", "--task", "links", cwd=tmp_path, check=False).text
    assert "holds the results of first/log.csv" in shown


def test_the_config_that_init_prints_reuses_the_scores_of_a_run_without_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stated = config_for(Path(saved(contacts(), Path("log.csv"))), {"task": "contacts"})
    specs = []
    for config in stated, yaml.safe_load(commented_config(stated)):
        plan = Plan(config)
        specs.append({name: job.spec for name, job in plan.jobs.items() if job.rule in ("score", "fuse")})
        plan.store.unlock()
    assert specs[0] and specs[0] == specs[1]
