import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from kithlab.cli.commands import config_for
from kithlab.cli.listing import commented_config
from kithlab.pipeline.studies import Studies
from tests.samples import contacts
from tests.studies import BIN, REPOSITORY, command, planned, saved

MODULE = """
configfile: "my.yaml"

module kithlab:
    snakefile: "{snakefile}"
    config: config

use rule * from kithlab as kithlab_*

rule mine:
    default_target: True
    input: "results/s/leaderboard.csv"
    output: "mine.csv"
    shell: "cp {{input}} {{output}}"
"""


@pytest.mark.parametrize(
    ("words", "succeeds", "shown"),
    [
        ("run --cores 1 log.csv --task contacts --validation 0 -n", True, "Left out stacked"),
        ("run log.csv --task contacts -n", True, "say --undirected"),
        ("run log.csv --task contacts --split last -n", False, "method: last is for users and items"),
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
    keys = []
    for config in stated, yaml.safe_load(commented_config(stated)):
        planned(config, tmp_path)
        keys.append({folder for folder in Studies.latest.upstream if "/scores/" in folder or "/fused/" in folder})
    assert keys[0] and keys[0] == keys[1]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A folder in which someone else's default profile lies about, as does a folder of that name."""
    folder = tmp_path_factory.mktemp("finished")
    for name in "default", "profiles/default":
        (folder / name).mkdir(parents=True)
        (folder / name / "config.yaml").write_text("keep-going: true\n")
    saved(contacts(), folder / "log.csv")
    study = {"task": "contacts", "data": "log.csv", "algorithms": {"jaccard": {"v": "in"}, "popularity": {}}}
    (folder / "my.yaml").write_text(yaml.safe_dump({"studies": {"s": study}}))
    run = subprocess.Popen([BIN / "kithlab", "run", "my.yaml"], cwd=folder, start_new_session=True)
    while not any(folder.glob("results/s/work/split/*/split.json")):
        assert run.poll() is None
        time.sleep(0.05)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    command("kithlab", "run", "my.yaml", cwd=folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_a_killed_run_carries_on_beside_another_default_profile(finished):
    assert (finished / "results/report.html").exists()


def test_snakemakes_other_modes_show_their_own_words(folder):
    def shown(*words, **options):
        return command("kithlab", "run", "my.yaml", *words, cwd=folder, **options).text

    assert "Lints for rule score" in shown("--lint", check=False)
    assert "Finished jobid" in shown("--touch", "--forceall")
    assert "Nothing to be done" in shown("-n")
    assert "Would delete results/s/leaderboard.csv" in shown("--delete-all-output", "-n")
    assert (folder / "results/s/leaderboard.csv").exists()
    shown("--delete-all-output")
    assert not [*folder.glob("results/s/*.*"), *folder.glob("results/s/work/scores/*/*/")]


def test_touching_passes_no_stale_result_for_a_current_one(folder):
    (folder / "my.yaml").write_text((folder / "my.yaml").read_text().replace("v: in", "v: out"))
    command("kithlab", "run", "my.yaml", "--touch", cwd=folder)
    assert "label=jaccard" in command("kithlab", "run", "my.yaml", "-n", cwd=folder).text


def test_another_directory_gets_the_results_and_they_are_shown(folder, tmp_path):
    (here := tmp_path / "here").mkdir()
    shown = command("kithlab", "run", folder / "my.yaml", "--directory", "../copy", "--seed", "0", cwd=here).text
    assert "wins on validation" in shown and "Report: ../copy/results/report.html" in shown
    assert not any(here.iterdir())


def test_each_rule_says_what_it_does(finished):
    words = ("--list-rules", "--snakefile", REPOSITORY / "Snakefile", "--configfile", "my.yaml")
    said = re.findall(r"^(\w+) \((.*)\)$", command("snakemake", *words, cwd=finished).text, re.MULTILINE)
    assert len(said) > 20 and len({text for _, text in said}) == len(said)


def test_as_a_module_it_feeds_the_users_rules_and_tidies_up(folder):
    (folder / "Snakefile").write_text(MODULE.format(snakefile=REPOSITORY / "Snakefile"))
    (folder / "my.yaml").write_text((folder / "my.yaml").read_text().replace("popularity", "cosine"))
    shutil.copy(folder / "results/s/leaderboard.csv", folder / "mine.csv")
    command("snakemake", "--cores", "2", cwd=folder)
    assert "cosine" in (folder / "mine.csv").read_text()
    assert {path.stem for path in folder.glob("results/s/predictions/*")} == {"jaccard", "cosine"}
