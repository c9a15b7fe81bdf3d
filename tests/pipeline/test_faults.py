"""Through the `kithlab` command: interruptions, other people's files, and limits."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from kithlab.errors import KithlabError
from kithlab.planning.plan import Plan
from kithlab.store import Store
from tests.samples import contacts
from tests.studies import BIN, assert_same_tables, command, run_study, saved

STUDY = {
    "task": "contacts",
    "data": 'l\'é "x"; $y.csv',
    "algorithms": {"popularity": {}, "it's mine": {"use": "jaccard"}},
}
RESULTS = "ré sults 'a' \"b\" $(c)"
TARGET = f"{RESULTS}/study/recommendations.csv"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "mon dossier d'été"
    folder.mkdir()
    monkeypatch.chdir(folder)
    saved(contacts(), STUDY["data"])
    Path("my.yaml").write_text(yaml.safe_dump({"results": RESULTS, "studies": {"study": STUDY}}, sort_keys=False))
    return folder


def test_kills_a_second_run_and_a_full_disk_all_end_in_the_same_results(folder):
    ingested = folder / RESULTS / "study/work/ingest"

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    undisturbed = run_study(folder / "undisturbed", STUDY)
    for stop, whole_group, awaited in (signal.SIGKILL, False, "split"), (signal.SIGINT, True, "scores/popularity"):
        run = subprocess.Popen([BIN / "kithlab", "run", "my.yaml", "--cores", "1"], start_new_session=True)
        while not (ingested.parent / awaited).exists():
            assert run.poll() is None
            time.sleep(0.05)
        with pytest.raises(KithlabError, match="another run is using"):
            Store(folder / RESULTS).lock()
        (os.killpg if whole_group else os.kill)(run.pid, stop)
        assert run.wait() != 0
    finished_at = ingested.stat().st_mtime_ns
    shutil.rmtree(".snakemake")
    assert (
        "File too large"
        in command("kithlab", "run", "my.yaml", TARGET, cwd=folder, check=False, preexec_fn=fill_disk).text
    )

    shown = command("kithlab", "run", "my.yaml", cwd=folder).text
    assert "1,500 rows" in shown and "wins on validation" in shown and f"{RESULTS}/report.html" in shown
    assert_same_tables(folder / RESULTS / "study", undisturbed)
    assert ingested.stat().st_mtime_ns == finished_at


@pytest.mark.parametrize("name", ["report.html", "study/leaderboard.csv", "study/work/split/notes.txt"])
def test_a_file_that_is_not_ours_is_refused_not_replaced(folder, name):
    (theirs := folder / RESULTS / name).parent.mkdir(parents=True)
    theirs.write_text("mine")
    assert "is in the way" in command("kithlab", "run", "my.yaml", cwd=folder, check=False).text
    assert theirs.read_text() == "mine"


def test_edited_results_and_files_beside_them_are_kept(folder):
    results = run_study(folder / RESULTS, STUDY)
    kept = [results / "predictions/popularity.parquet", results / "predictions/notes.txt"]
    for path in kept:
        path.write_text("mine")
    plan = Plan({"results": RESULTS, "studies": {"study": STUDY | {"algorithms": {"cosine": {}}}}})
    plan.prepare()
    plan.tidy()
    assert sorted((results / "predictions").iterdir()) == sorted(kept)
    (results / "leaderboard.csv").write_text("my edits")
    with pytest.raises(KithlabError, match="or it was edited since"):
        plan.prepare()


def test_a_failed_job_shows_its_cause_on_the_terminal(folder):
    Path("tiny.csv").write_text("from,to\na,b\nc,d\n")
    shown = command("kithlab", "run", "tiny.csv", "--task", "contacts", cwd=folder, check=False).text
    assert "no time column, so the split is random" in shown and "tiny.csv: nothing to test on" in shown


def test_a_setting_that_cannot_fit_under_a_memory_cap_is_refused_before_any_job(folder):
    study = STUDY | {"data": saved(contacts(60_000, 200_000), "big.csv"), "algorithms": {"ease": {"max_nodes": 60_000}}}
    Path("big.yaml").write_text(yaml.safe_dump({"studies": {"big": study}}))

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9,) * 2)

    shown = command("kithlab", "run", "big.yaml", "-c", "2", "-j", "2", cwd=folder, check=False, preexec_fn=cap).text
    assert "studies.big.algorithms.ease: needs about 1" in shown and "6,000 MB are available" in shown
    assert "max_nodes" in shown and not Path("results/big").exists()
