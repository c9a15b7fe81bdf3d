import subprocess
import sys

import pytest

from kithlab.ratings.knn import ItemKnn
from kithlab.report.catalogue import figure_names, study_files
from kithlab.report.outline import KNN_DEFAULTS, Outline
from tests.report.made_up import config_of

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
    assert figure_names(Outline(config)) == ["leaderboard", "activity", *further.split()]


def test_files_of_the_smallest_study():
    figures = [f"figures/{name}.{suffix}" for name in ("leaderboard", "activity") for suffix in ("png", "pdf")]
    tables = ["tables/leaderboard.tex", "tables/data.tex", "tables/split.tex"]
    assert study_files(config_of("ratings", {"bias": {}})) == figures + tables


def test_what_the_outline_repeats_of_the_models():
    assert {name: getattr(ItemKnn(), name) for name in KNN_DEFAULTS} == KNN_DEFAULTS


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("report.catalogue", {"numpy", "pandas", "matplotlib"}),
        ("stages.page", {"seaborn", "matplotlib", "kithlab.report.drawing"}),
        ("stages.figures", {"jinja2", "kithlab.report.page", "kithlab.report.findings"}),
    ],
)
def test_imports_stay_apart(module, unwanted):
    code = f"import sys, kithlab.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not unwanted & set(loaded.stdout.split())
    assert not loaded.stderr
