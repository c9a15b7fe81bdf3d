"""Through the `kithlab` command: interruptions, other people's files, and limits."""

import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from kithlab.errors import KithlabError
from kithlab.pipeline.store import Store
from tests.samples import contacts
from tests.studies import BIN, REPOSITORY, assert_same_tables, command, evaluate_study, run_study, saved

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
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    undisturbed = run_study(folder / "undisturbed", STUDY)
    for stop, whole_group, awaited in (signal.SIGKILL, False, "split"), (signal.SIGINT, True, "scores/popularity"):
        # The killed run may have got further than was awaited, so this one must show that it has begun.
        (marker := Store(folder / RESULTS).run_marker).unlink(missing_ok=True)
        run = subprocess.Popen([BIN / "kithlab", "run", "my.yaml", "--cores", "1"], start_new_session=True)
        while not marker.exists() or not any(ingested.parent.glob(f"{awaited}/*/manifest.json")):
            assert run.poll() is None
            time.sleep(0.05)
        with pytest.raises(KithlabError, match="another run is using"):
            Store(folder / RESULTS).lock()
        (os.killpg if whole_group else os.kill)(run.pid, stop)
        assert run.wait() != 0
    (read,) = ingested.glob("*/dataset.arrow")
    finished_at = read.stat().st_mtime_ns
    shutil.rmtree(".snakemake")
    assert (
        "File too large"
        in command("kithlab", "run", "my.yaml", TARGET, cwd=folder, check=False, preexec_fn=fill_disk).text
    )

    shown = command("kithlab", "run", "my.yaml", cwd=folder).text
    assert "1,500 rows" in shown and "wins on validation" in shown and f"{RESULTS}/report.html" in shown
    assert_same_tables(folder / RESULTS / "study", undisturbed)
    assert read.stat().st_mtime_ns == finished_at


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
    other = STUDY | {"algorithms": {"cosine": {}}}
    evaluate_study(folder / RESULTS, other)
    assert sorted((results / "predictions").iterdir()) == sorted([*kept, results / "predictions/cosine.parquet"])
    (results / "leaderboard.csv").write_text("my edits")
    with pytest.raises(KithlabError, match="or it was edited since"):
        evaluate_study(folder / RESULTS, other)


EDITOR = """
from pathlib import Path
from kithlab.network.scorers.baselines import Popularity

class Editor(Popularity):
    def fit(self, graph, threads):
        Path({file!r}).write_text("my edits")
        return super().fit(graph, threads)
"""


@pytest.mark.parametrize("name", ["leaderboard.csv", "predictions/popularity.parquet"])
def test_an_edit_made_while_a_run_is_going_is_kept(folder, name):
    """The scorer stands in for the user, so that the edit falls in the middle of the run."""
    edited = run_study(folder / RESULTS, STUDY) / name
    Path("editor.py").write_text(EDITOR.format(file=str(edited)))
    study = STUDY | {"algorithms": {"popularity": {"use": "editor:Editor"}}}
    Path("my.yaml").write_text(yaml.safe_dump({"results": RESULTS, "studies": {"study": study}}))
    assert f"{name} is in the way" in command("kithlab", "run", "my.yaml", cwd=folder, check=False).text
    assert edited.read_text() == "my edits"


def test_an_edit_in_the_middle_of_a_large_result_is_noticed(tmp_path):
    store, file = Store(tmp_path), tmp_path / "large.csv"

    def publish():
        with store.making(tmp_path / "work/job/key", {"csv": "large.csv"}) as (_, results):
            results["csv"].write_bytes(bytes(20 * 2**20))

    publish()
    with file.open("r+b") as stream:
        stream.seek(10 * 2**20)
        stream.write(b"mine")
    with pytest.raises(KithlabError, match="edited since"):
        publish()
    assert b"mine" in file.read_bytes()


def test_a_run_needs_no_home_to_write_in(folder):
    (folder / "file").touch()
    env = {"HOME": str(folder / "file/home"), "XDG_CACHE_HOME": "", "XDG_CONFIG_HOME": "", "KITHLAB_CACHE": ""}
    shown = command("kithlab", "run", "my.yaml", cwd=folder, env=env).text
    assert "report.html" in shown and "arning" not in shown and "not a writable" not in shown


def test_a_job_that_is_tried_again_asks_for_more(folder):
    Path("failing.py").write_text(EDITOR.format(file="/no/such/folder/file"))
    study = STUDY | {"algorithms": {"mine": {"use": "failing:Editor"}}}
    Path("my.yaml").write_text(yaml.safe_dump({"studies": {"study": study}}))
    shown = command("kithlab", "run", "my.yaml", "--retries", "1", "-p", cwd=folder, check=False).text
    for resource_name in "mem_mb", "runtime":
        first, second = map(int, re.findall(rf"label=mine.*\n.*resources: .*{resource_name}=(\d+)", shown))
        assert second == 2 * first


def test_a_job_on_a_cluster_does_not_read_the_data_file_and_notices_a_changed_config(folder):
    command("kithlab", "run", "my.yaml", f"{RESULTS}/study/predictions/popularity.parquet", cwd=folder)
    Path(STUDY["data"]).unlink()
    (scored,) = Path(RESULTS).glob("study/work/scores/popularity/*/")
    job = ["--target-jobs", f"score:study=study,label=popularity,key={scored.name}", "--allowed-rules", "score"]
    words = ["snakemake", *job, "--mode", "remote", "--force", "--nolock", "--cores", "1", "--configfile", "my.yaml"]
    shutil.rmtree(scored)
    command(*words, "--snakefile", REPOSITORY / "Snakefile", cwd=folder)
    assert scored.exists()
    Path("my.yaml").write_text(Path("my.yaml").read_text().replace("popularity: {}", "popularity: {weighted: true}"))
    shown = command(*words, "--snakefile", REPOSITORY / "Snakefile", cwd=folder, check=False).text
    assert "changed after the run began" in shown


def test_a_failed_job_shows_its_cause_on_the_terminal(folder):
    Path("tiny.csv").write_text("from,to\na,b\nc,d\n")
    shown = command("kithlab", "run", "tiny.csv", "--task", "contacts", cwd=folder, check=False).text
    assert "no times that differ, so the split is random" in shown and "tiny.csv: nothing to test on" in shown


def test_a_setting_that_cannot_fit_under_a_memory_cap_is_refused_before_any_job(folder):
    study = STUDY | {"data": saved(contacts(60_000, 200_000), "big.csv"), "algorithms": {"ease": {"max_nodes": 60_000}}}
    Path("big.yaml").write_text(yaml.safe_dump({"studies": {"big": study}}))

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9,) * 2)

    shown = command("kithlab", "run", "big.yaml", "-c", "2", "-j", "2", cwd=folder, check=False, preexec_fn=cap).text
    assert "studies.big.algorithms.ease: needs about 1" in shown and "6,000 MB are available" in shown
    assert "max_nodes" in shown and not Path("results/big/work/split").exists()
