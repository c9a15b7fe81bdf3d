"""The cache is exact: through Snakemake itself, on a copy of the project that the tests may edit."""

import os
import re
import shutil

import pytest
import yaml

from tests.samples import contacts
from tests.studies import REPOSITORY, assert_same_tables, command, leaderboard, saved

DOWNSTREAM = {"evaluation", "recommend", "figures", "page"}
SCORES = {"score/popularity", "score/jaccard", "score/mine"}
OWN_SCORER = """
from helper import STRENGTH
from kithlab.network.scorers.base import Scorer
from kithlab.network.scores import ByTarget

class Mine(Scorer):
    def fit(self, graph, threads):
        return ByTarget.of(graph.degree("out") + STRENGTH)
"""


class Project:
    def __init__(self, folder):
        self.folder = folder
        algorithms = {"popularity": {}, "jaccard": {"weighted": False, "half_life": 0.5}, "mine": {"use": "mine:Mine"}}
        algorithms["ranklearn"] = {"window": 5, "scale": 2, "rankers": ["jaccard", "popularity"]}
        algorithms["decision_tree"] = {"max_depth": 3}
        self.study = {"task": "links", "data": "log.csv", "algorithms": algorithms}

    def snakemake(self, *words, **options):
        (self.folder / "my.yaml").write_text(yaml.safe_dump({"studies": {"s": self.study}}, sort_keys=False))
        env = {"PYTHONPATH": str(self.folder / "src")}
        return command(
            "snakemake", *words, "--cores", "2", "--configfile", "my.yaml", cwd=self.folder, env=env, **options
        )

    def jobs(self, *words):
        """Those that run, or with -n would."""
        found = re.findall(r"output: \w+/(?:s/work|\.kithlab)/(\S+)/\w{20}$", self.snakemake(*words).text, re.MULTILINE)
        return {re.sub("^(scores|fused)", "score", re.sub("^pools.*", "pool", name)) for name in found}

    def edit(self, name):
        with (self.folder / name).open("a") as file:
            file.write("\n# edited\n")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    for name in "src", "workflow", "profiles":
        shutil.copytree(REPOSITORY / name, folder / name)
    shutil.copy(REPOSITORY / "Snakefile", folder)
    (folder / "mine.py").write_text(OWN_SCORER)
    (folder / "helper.py").write_text("STRENGTH = 1\n")
    saved(contacts(), folder / "log.csv")
    assert (
        Project(folder).jobs()
        == {"ingest", "split", "members", "pool", "score/ranklearn", "score/decision_tree"} | SCORES | DOWNSTREAM
    )
    shutil.copytree(folder, folder.with_name("backup"))
    return folder


@pytest.fixture
def project(finished):
    # Always at the same place, as compiled kernels are cached by their path.
    shutil.rmtree(finished)
    return Project(shutil.copytree(finished.with_name("backup"), finished))


FUSED = {"members", "pool", "score/decision_tree", "score/ranklearn"} | DOWNSTREAM
EVERYTHING = {"ingest", "split"} | SCORES | FUSED


def test_a_second_run_does_nothing_even_touched_moved_or_without_snakemakes_records(project, tmp_path):
    assert project.jobs() == set()
    project.folder = shutil.copytree(project.folder, tmp_path / "moved")
    shutil.rmtree(project.folder / ".snakemake")
    for name in "log.csv", "src/kithlab/network/loop/rows.py":
        (project.folder / name).touch()
    assert project.jobs() == set()


def test_a_setting_reruns_that_algorithm_and_what_follows_even_without_snakemakes_records(project):
    shutil.rmtree(project.folder / ".snakemake")
    project.study["algorithms"]["jaccard"]["half_life"] = 0.25
    assert project.jobs("-n") == {"score/jaccard", "score/ranklearn"} | FUSED


def test_receipts_decide_what_is_stale_whatever_the_times_and_snakemakes_records_say(project, finished):
    settings = project.study["algorithms"]["ranklearn"]
    settings["window"] = 7
    project.jobs("-n")
    settings["window"] = 5
    assert project.jobs("-n") == set()
    settings["window"] = 7
    project.jobs("results/s/leaderboard.csv")
    shutil.rmtree(project.folder / "results")
    shutil.copytree(finished.with_name("backup") / "results", project.folder / "results")
    assert project.jobs("-n") == {"score/ranklearn"} | DOWNSTREAM


def test_swapped_fusion_settings_rescore_no_ranker(project):
    project.study["algorithms"]["ranklearn"] |= {"window": 2, "scale": 5}
    project.study["algorithms"]["decision_tree"]["rankers"] = ["mine"]
    assert project.jobs("-n") == {"score/ranklearn", "score/decision_tree"} | DOWNSTREAM


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("src/kithlab/network/scorers/neighborhood.py", {"score/jaccard", "score/ranklearn"} | FUSED),
        ("src/kithlab/network/loop/selection.py", EVERYTHING - {"ingest", "split"}),
        ("helper.py", {"score/mine"} | FUSED),
        ("src/kithlab/stages/figures.py", {"figures", "page"}),
    ],
)
def test_editing_code_reruns_what_depends_on_it(project, file, expected):
    project.edit(file)
    assert project.jobs("-n") == expected


def test_other_data_with_the_same_size_and_an_older_time_reruns_everything(project):
    log = project.folder / "log.csv"
    log.write_text(log.read_text().replace("11499", "11498"))
    os.utime(log, (1, 1))
    assert project.jobs() == EVERYTHING


def test_one_file_or_rule_can_be_rerun_alone(project):
    figure = next((project.folder / "results/s/figures").glob("*.png"))
    before = figure.read_bytes()
    figure.unlink()
    assert project.jobs("figures") == {"figures"} and figure.read_bytes() == before
    (project.folder / "results/s/predictions/mine.parquet").unlink()
    assert project.jobs("results/s/predictions/mine.parquet", "-n") == {"score/mine"}


def test_a_copy_of_the_results_folder_reruns_nothing(project):
    shutil.copytree(project.folder / "results", project.folder / "copy", copy_function=shutil.copy)
    for path in sorted(
        project.folder.glob("copy/**/*"), key=lambda path: "ingest" in path.parts or "split" in path.parts
    ):
        os.utime(path)
    assert project.jobs("--config", "results=copy") == set()


@pytest.mark.parametrize("kept", [0, 0.5])
def test_cache_files_that_are_empty_or_cut_short_are_made_again(project, finished, kept):
    results = project.folder / "results"
    damaged = [path for path in results.glob(".kithlab/**/*") if path.is_file() and "page" not in path.parts]
    for pattern in "README.txt", "ingest/*/data.json", "pools/test/*/*.arrow", "fused/*/*/metrics.parquet":
        damaged += results.glob(f"s/work/{pattern}")
    for path in damaged:
        os.truncate(path, int(kept * path.stat().st_size))
    assert {"ingest", "pool", "score/ranklearn"} <= project.jobs()
    assert_same_tables(results, finished.with_name("backup") / "results")


def test_a_result_that_is_asked_for_by_name_follows_the_data_even_if_dated_ahead(project):
    board, log = project.folder / "results/s/leaderboard.csv", project.folder / "log.csv"
    before = board.read_text()
    saved(contacts(seed=1), log)
    os.utime(board, (2**32, 2**32))
    assert "dated in the future" in project.snakemake("results/s/leaderboard.csv", check=False).text
    os.utime(board)
    project.jobs("results/s/leaderboard.csv")
    assert board.read_text() != before


def test_an_algorithm_taken_out_leaves_the_tables(project):
    del project.study["algorithms"]["ranklearn"]
    assert project.jobs("results/s/leaderboard.csv") == {"evaluation"}
    assert set(leaderboard(project.folder / "results/s").index) == {"popularity", "jaccard", "mine", "decision_tree"}
    assert not (project.folder / "results/s/predictions/ranklearn.parquet").exists()


def test_a_ranker_that_no_combiner_names_any_more_leaves_the_pool(project):
    del project.study["algorithms"]["decision_tree"]
    assert project.jobs("-n") == {"members", "pool", "score/ranklearn"} | DOWNSTREAM


def test_a_kernel_is_compiled_again_when_one_that_it_calls_in_another_file_changes(tmp_path):
    header = "from kithlab.base.compiled import kernel\n"
    (tmp_path / "outer.py").write_text(
        header + "from inner import one\n@kernel()\ndef two(): return 2 * one()\nprint(two())"
    )
    for value in 1, 4:
        (tmp_path / "inner.py").write_text(header + f"@kernel()\ndef one(): return {value}\n")
        env = {"KITHLAB_CACHE": str(tmp_path / "cache")}
        assert command("python", "-B", "outer.py", cwd=tmp_path, env=env).text == f"{2 * value}\n"
