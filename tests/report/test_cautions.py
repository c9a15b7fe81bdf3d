"""What a figure covers is said wherever it stands."""

import json

import pytest

from kithlab.report.findings.network import link_findings
from kithlab.report.findings.ratings import rating_findings
from kithlab.report.latex import latex
from kithlab.report.tables import tables_of
from tests.report.made_up import config_of, drawn, evaluated, results_of
from tests.report.test_figures import canvas_of, texts


def answer(folder, task, algorithms, figures, noise=0.01):
    """`figures` are each label's on validation and on test."""
    config = config_of(task, {label: {"use": use} for label, use in algorithms.items()})

    def score(label, stage, metric, **_):
        return 1 if metric == "coverage" else figures[label][stage == "test"]

    return results_of(evaluated(folder, config, score, noise)).board.answer


@pytest.mark.parametrize(
    ("task", "use", "figures", "said"),
    [
        ("contacts", "random", (0.1, 0.299), "cannot be told from the baseline other (random)."),
        ("contacts", "popularity", (0.1, 0.5), "other at 0.5 did significantly better. So it loses to the baseline"),
        ("contacts", "popularity", (0.5, 0.5), "The winner is itself a mere baseline: popularity."),
        ("contacts", "cosine", (0.1, 0.301), "On test, other at 0.301 did better, but within noise."),
        ("contacts", "cosine", (0.1, 0.299), "Its difference from other is within noise."),
        ("contacts", "random", (0.1, 0.1), "It beats every other algorithm by more than noise."),
        ("ratings", "user_mean", (0.5, 0.301), "cannot be told from the baseline other (user_mean)."),
        ("ratings", "biased_mf", (0.5, 0.299), "On test, other at 0.299 did better, but within noise."),
    ],
)
def test_the_answer_names_baselines_by_use_and_whoever_did_better(tmp_path, task, use, figures, said):
    uses = {"popularity": "bias" if task == "ratings" else "jaccard", "other": use}
    found = answer(tmp_path, task, uses, {"popularity": (0.3, 0.3), "other": figures})
    assert said in found
    assert [word in found for word in ("baseline", "better")] == [word in said for word in ("baseline", "better")]


def test_average_precision_comes_with_the_length_of_the_list(tmp_path):
    fused = {"rankers": ["user_knn"]}
    config = config_of(
        "links", {"user_knn": {"k": [1, 2]}, "borda": fused, "ranklearn": fused | {"window": 9}}, top=1234
    )
    inputs = evaluated(tmp_path, config, lambda label, **_: len(label) / 20)
    results = results_of(inputs)
    shown = [results.board.answer, link_findings(results)[0].outcome.evidence]
    shown += [latex(tables_of(results)[name]) for name in ("leaderboard", "auc")]
    shown += [canvas_of(inputs, "leaderboard").title, canvas_of(inputs, "knn").figure.axes[0].get_ylabel()]
    assert all("first 1,234 pairs" in text for text in shown)
    assert "Algorithm & AP (first 1,234) &" in shown[2]


def test_coverage_stands_beside_a_figure_that_is_mostly_fallbacks(tmp_path):
    def score(similarity, metric, **_):
        thin = similarity in ("cosine", "barcode")
        return (0.21 if thin else 0.97) if metric == "coverage" else 0.8 if thin else 0.9

    algorithms = {
        "item_knn": {"similarity": ["ntj", "cosine"], "input": "channels"},
        "user_knn": {"similarity": ["barcode", "random"], "k": [5, 10]},
    }
    inputs = evaluated(tmp_path, config_of("ratings", algorithms), score)
    results = results_of(inputs)
    tables, findings = tables_of(results), rating_findings(results)
    assert "rmse of 0.8 (mostly fallbacks: coverage 21 %)" in results.board.answer
    assert (tables["measures"].columns[-1].title, tables["measures"].columns[-1].cells) == (
        "Coverage",
        ["21 %", "97 %"],
    )
    assert r"0.2100 \\" in latex(tables["leaderboard"])
    assert findings[1].outcome.evidence.endswith("Mostly fallbacks: cosine (coverage 21 %).")
    assert findings[4].outcome.evidence.endswith("barcode 0.8000 (mostly fallbacks: coverage 21 %); random 0.9000.")
    for name in "leaderboard", "activity":
        assert "item_knn (coverage 21 %)" in texts(canvas_of(inputs, name).figure.axes[0])
    lines = {"user_knn: barcode (coverage from 21 %)", "user_knn: random"}
    assert set(texts(canvas_of(inputs, "similarities").figure.axes[0])) == lines


@pytest.mark.parametrize(("validation", "differ"), [(0.15, True), (0.48, False), (0.9, True)])
def test_different_scales_get_a_word(tmp_path, validation, differ):
    figures = {"validation": validation, "test": 0.49}
    inputs = evaluated(tmp_path, config_of("contacts", {"jaccard": {}}), lambda stage, **_: figures[stage])
    shown = tables_of(results_of(inputs))["leaderboard"].caption, *texts(canvas_of(inputs, "leaderboard").figure)[-1:]
    assert ["different scales" in text for text in shown] == [differ, differ]


@pytest.mark.parametrize("folds", [1, 2])
@pytest.mark.parametrize("with_auc", [{}, {"jaccard": {}}])
def test_methods_without_an_auc(tmp_path, with_auc, folds):
    config = config_of("contacts", {"borda": {"rankers": ["jaccard"]}} | with_auc, folds=folds)
    files = drawn(tmp_path, evaluated(tmp_path, config, lambda **_: 0.5))
    assert "only some of the pairs" in json.loads((files["work"] / "captions.json").read_text())["roc"]["caption"]
    assert ("tables/auc.tex" in files) == bool(with_auc)
    assert not with_auc or "only some of the pairs have none" in files["tables/auc.tex"].read_text()
