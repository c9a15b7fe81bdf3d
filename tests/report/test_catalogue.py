import subprocess
import sys

import pytest

from kithlab.stages.figures import figures_of
from tests.report.made_up import config_of, drawn, evaluated, outline_of

SWEPT = {"mine": {"use": "jaccard", "u": ["in", "out"], "v": ["in", "out"]}, "user_knn": {"k": [1, 2]}}


@pytest.mark.parametrize(
    ("config", "further"),
    [
        (config_of("contacts", SWEPT), "orientations knn best_settings novelty roc"),
        (config_of("contacts", SWEPT, directed=False), "knn novelty roc"),
        (config_of("contacts", SWEPT, bipartite=True), "knn novelty roc"),
        (config_of("contacts", {"user_knn": {"use": "popularity"}}), "best_settings roc"),
        (config_of("links", {"ranklearn": {"window": 300}}), "precision_recall f1 draws"),
        (config_of("ratings", {"bias": {}}), ""),
        (config_of("ratings", {"item_knn": {"input": ["channels", "ratings"]}}), "runtimes"),
        (config_of("ratings", {"a": {"use": "item_knn"}, "item_knn": {"input": "channels"}}), "runtimes"),
        (config_of("ratings", {"user_knn": {"similarity": "barcode"}}), "similarities complex barcode"),
    ],
)
def test_figures_appear_where_the_config_gives_them_meaning(config, further):
    assert list(figures_of(outline_of(config))) == ["leaderboard", "activity", *further.split()]


def test_files_of_the_smallest_study(tmp_path):
    figures = [f"figures/{name}.{suffix}" for name in ("leaderboard", "activity") for suffix in ("png", "pdf")]
    tables = ["tables/leaderboard.tex", "tables/data.tex", "tables/split.tex"]
    inputs = evaluated(tmp_path, config_of("ratings", {"bias": {}}), lambda **_: 0.5)
    assert set(drawn(tmp_path, inputs)) == {*figures, *tables, "work"}


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("evaluation.outline", {"numpy", "pandas", "matplotlib"}),
        ("stages.page", {"seaborn", "matplotlib", "kithlab.report.drawing"}),
        ("stages.figures", {"jinja2", "kithlab.report.page", "kithlab.report.findings"}),
    ],
)
def test_imports_stay_apart(module, unwanted):
    code = f"import sys, kithlab.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not unwanted & set(loaded.stdout.split())
    assert not loaded.stderr
