"""What a rerun brings with it, and what Snakemake's options may touch."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

import kithlab
from kithlab.base.code import code_digest
from kithlab.errors import KithlabError
from tests.samples import contacts
from tests.studies import REPOSITORY, command, run_config, saved, summary

STUDY = {"task": "contacts", "data": "log.csv", "algorithms": {"popularity": {}, "jaccard": {"v": "in"}}}
PREDICTIONS = "results/s/predictions/jaccard.parquet"
SCORES, DOWNSTREAM = {"popularity", "jaccard"}, {"evaluation", "recommend", "figures", "page"}
MODULE = f"""
configfile: "run.yaml"
module kithlab:
    snakefile: "{REPOSITORY / "Snakefile"}"
    config: config
use rule * from kithlab as kithlab_*
rule mine:
    input: "results/s/figures/mine.png", "results/s/figures/leaderboard.png"
    output: "both"
    shell: "cat {{input}} > {{output}}"
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    saved(contacts(), folder / "log.csv")
    (folder / "run.yaml").write_text(yaml.safe_dump({"studies": {"s": STUDY}}))
    shown(folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def jobs(folder, *words):
    """Those that a real run makes."""

    def manifests():
        return {(file.parts[-3], file.stat().st_mtime_ns) for file in folder.rglob("manifest.json")}

    before = manifests()
    shown(folder, *words)
    return {name for name, _ in manifests() - before}


def shown(folder, *words, **options):
    return command("kithlab", "run", "run.yaml", *words, cwd=folder, **options).text


def test_a_deleted_result_reruns_what_follows_it(folder):
    (folder / PREDICTIONS).unlink()
    assert jobs(folder) == {"jaccard"} | DOWNSTREAM
    assert jobs(folder) == set()


@pytest.mark.parametrize(("rule", "earlier"), [("score", set()), ("ingest", {"ingest", "split"})])
def test_a_forced_rule_reruns_what_follows_it_but_not_after_a_dry_run(folder, rule, earlier):
    assert jobs(folder, "-n", "-R", rule) == jobs(folder) == set()
    assert jobs(folder, "all", "-R", rule) == earlier | SCORES | DOWNSTREAM


def test_a_forced_result_is_made_again_and_the_next_run_catches_up(folder):
    assert jobs(folder, PREDICTIONS, "--force") == {"jaccard"}
    assert jobs(folder, "results/s/leaderboard.csv") == {"evaluation"}
    assert jobs(folder, "results/s/leaderboard.csv", "--force") == {"evaluation"}
    assert jobs(folder) == DOWNSTREAM - {"evaluation"}
    assert "label=jaccard" in shown(folder, PREDICTIONS, "-n", "--force")


def test_the_summary_follows_data_that_gives_the_same_events(folder):
    before, log = summary(folder / "results/s")["data"], pd.read_csv(folder / "log.csv")
    saved(pd.concat([log, log.tail(1).assign(target=lambda row: row.source)]), folder / "log.csv")
    # As a module, where Snakemake's own triggers are on too.
    (folder / "Snakefile").write_text(MODULE)
    said = command("snakemake", "results/s/summary.json", "--cores", 1, cwd=folder).text
    assert "kithlab_split" not in said and "kithlab_score" not in said
    assert summary(folder / "results/s")["data"]["rows_read"] == before["rows_read"] + 1


def test_deleting_all_output_spares_a_users_file_among_the_figures(folder):
    (mine := folder / "results/s/figures/mine.png").write_text("mine")
    assert "did not write" in shown(folder, mine.relative_to(folder), "--delete-all-output", check=False)
    (folder / "Snakefile").write_text(MODULE)
    assert "label=jaccard" in command("snakemake", "both", "-n", "-R", "kithlab_split", cwd=folder).text
    command("snakemake", "both", "--delete-all-output", "--cores", 1, cwd=folder)
    assert mine.exists() and not mine.with_stem("leaderboard").exists()


def test_an_import_above_the_users_package_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "climber").mkdir()
    (tmp_path / "climber/__init__.py").write_text('"""\nfrom ..shared import P\n"""')
    monkeypatch.syspath_prepend(tmp_path)
    assert code_digest(["climber:Mine"]) != code_digest([])


def test_a_frame_does_not_replace_the_results_of_a_file(folder, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(KithlabError, match=r"holds the results of log\.csv"):
        kithlab.compare(contacts(), "contacts", name="s")


def test_only_a_real_run_clears_what_the_first_release_kept_apart(tmp_path, reference_file):
    with tarfile.open(reference_file("released/0.2.0.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    config = yaml.safe_load((tmp_path / "study.yaml").read_text())
    (logs := tmp_path / "results/follows/work/logs").mkdir(parents=True, exist_ok=True)
    old = [logs, *tmp_path.glob("results/.kithlab/written/*")]
    run_config(config, tmp_path, "read")
    run_config(config, tmp_path, "-n")
    assert len(old) > 1 and all(map(Path.exists, old))
    run_config(config, tmp_path, "results/follows/predictions/adamic_adar.parquet")
    assert not any(map(Path.exists, old))


def test_the_data_is_read_for_a_dry_run_with_other_settings_and_for_touching(folder):
    assert "label=jaccard" in shown(folder, "-n", "--config", "seed=3")
    shown(folder, "--touch", "--results", "unread")


def test_a_profile_need_not_name_cores_and_results_may_go_in_the_working_folder(folder):
    (folder / "profile").mkdir()
    (folder / "profile/config.yaml").write_text("retries: 1")
    shown(folder, "--results", ".", "s/leaderboard.csv", "--profile", "profile")
    assert (folder / "s/leaderboard.csv").exists()
