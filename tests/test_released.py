"""What users stored with a release, and the programs of its docs, still work."""

import shutil
import subprocess
import tarfile

import pandas as pd
import pytest
import yaml

from tests.samples import parts_of
from tests.studies import REPOSITORY, command, evaluate_study, leaderboard
from tests.test_docs import BLOCK, run_examples

RELEASES = {"0.2.0": "8809a03"}


@pytest.mark.parametrize("release", RELEASES)
def test_a_run_carries_on_in_a_released_results_folder(tmp_path, reference_file, release):
    with tarfile.open(reference_file(f"released/{release}.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    before = shutil.copytree(tmp_path / "results", tmp_path / "before")
    (notes := tmp_path / "results/follows/figures/notes.txt").write_text("mine")
    assert "Report: results/report.html" in command("kithlab", "run", "study.yaml", cwd=tmp_path).text
    assert notes.read_text() == "mine"
    roots = before, tmp_path / "results"
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(root / "follows/predictions/adamic_adar.parquet") for root in roots)
    )
    # Each rating is still in its fold, but the validation ratings have left the test for training.
    then, now = (pd.read_parquet(root / "films/predictions/ntrfc.parquet") for root in roots)
    kept = then[parts_of(then, "kfold") != "validation"].reset_index(drop=True)
    pd.testing.assert_frame_equal(kept.drop(columns="prediction"), now.drop(columns="prediction"))
    films = yaml.safe_load((tmp_path / "study.yaml").read_text())["studies"]["films"]
    afresh = evaluate_study(tmp_path / "afresh/results", films | {"data": str(tmp_path / "ratings.csv")})
    pd.testing.assert_frame_equal(now, pd.read_parquet(afresh / "predictions/ntrfc.parquet"))
    for study in "follows", "films":
        assert set(leaderboard(before / study).columns) <= set(leaderboard(tmp_path / "results" / study).columns)
    assert "Nothing to be done" in command("kithlab", "run", "study.yaml", "-n", cwd=tmp_path).text


def test_a_released_result_that_was_edited_is_still_kept(tmp_path, reference_file):
    with tarfile.open(reference_file("released/0.2.0.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    (edited := tmp_path / "results/films/leaderboard.csv").write_text("mine")
    assert "is in the way" in command("kithlab", "run", "study.yaml", cwd=tmp_path, check=False).text
    assert edited.read_text() == "mine"


@pytest.mark.parametrize("page", ["README.md", "docs/adding-an-algorithm.md", "docs/config.md"])
@pytest.mark.parametrize("commit", RELEASES.values())
def test_the_programs_in_a_releases_docs_run_unchanged(tmp_path, commit, page):
    shown = subprocess.run(["git", "show", f"{commit}:{page}"], cwd=REPOSITORY, capture_output=True, text=True)
    if shown.returncode:
        pytest.skip("this needs a clone with its history")
    assert BLOCK.search(shown.stdout)
    run_examples(shown.stdout, tmp_path)
    assert (tmp_path / "results/report.html").exists()
