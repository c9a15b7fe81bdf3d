import pytest

from kithlab.report.findings.network import contact_findings, link_findings
from kithlab.report.findings.ratings import rating_findings
from kithlab.report.findings.verdicts import FAILS, HOLDS, NOISE, UNTESTED
from tests.report.made_up import config_of, evaluated, results_of, with_rating_features


def outcome(findings, words):
    (found,) = [finding.outcome for finding in findings if words in finding.claim]
    return found


@pytest.mark.parametrize(
    ("figure", "noise", "verdict"), [(0.3, 0.001, HOLDS), (0.1, 0.001, FAILS), (0.21, 0.1, NOISE), (0.2, 0.001, NOISE)]
)
def test_a_comparison_with_the_winner_takes_its_paired_test(tmp_path, figure, noise, verdict):
    config = config_of("contacts", {"mf": {"use": "implicit_mf"}, "popularity": {}})
    results = results_of(evaluated(tmp_path, config, lambda label, **_: figure if label == "mf" else 0.2, noise))
    found = outcome(contact_findings(results), "factorisation has the best")
    assert (found.verdict, found.may_be_noise) == (verdict, False)
    assert found.evidence == f"Test Precision@10: mf {figure:.4f}; popularity 0.2000."


def test_time_decay_is_not_one_of_the_thesis_methods(tmp_path):
    figures = {"recent": 0.5, "implicit_mf": 0.21, "popularity": 0.2}
    algorithms = {"recent": {"use": "popularity", "half_life": 0.1}, "implicit_mf": {}, "popularity": {}}
    results = results_of(
        evaluated(tmp_path, config_of("contacts", algorithms), lambda label, **_: figures[label], 0.05)
    )
    found = outcome(contact_findings(results), "factorisation has the best")
    assert (found.verdict, found.may_be_noise) == (NOISE, False)
    assert found.evidence == "Test Precision@10: implicit_mf 0.2100; popularity 0.2000."


def test_settings_are_chosen_on_validation_and_compared_on_test(tmp_path):
    validation, test = {"mutual": 0.2, "in": 0.3, "out": 0.1}, {"mutual": 0.2, "in": 0.1, "out": 0.9}
    config = config_of("contacts", {"jaccard": {"v": ["mutual", "in", "out"]}})
    inputs = evaluated(tmp_path, config, lambda stage, v, **_: (test if stage == "test" else validation)[v])
    found = outcome(contact_findings(results_of(inputs)), "v: mutual")
    assert found.verdict == HOLDS
    assert found.evidence.endswith("jaccard with v=mutual 0.2000; jaccard with another orientation 0.1000.")


@pytest.mark.parametrize(("directed", "second"), [(True, FAILS), (False, UNTESTED)])
def test_novelty(tmp_path, directed, second):
    labels = ["popularity", "jaccard", "adamic_adar", "user_knn", "item_knn"]

    def score(label, metric, **_):
        return 0.9 - labels.index(label) / 10 if metric.startswith("epc") else labels.index(label) / 10

    config = config_of("contacts", {label: {} for label in labels}, directed=directed)
    findings = contact_findings(results_of(evaluated(tmp_path, config, score)))
    assert [outcome(findings, words).verdict for words in ("Novelty falls", "Novelty rises")] == [HOLDS, second]
    # 2 of the 120 orders of five methods are as extreme.
    assert outcome(findings, "Novelty falls").certainty.endswith("p = 0.017.")


@pytest.mark.parametrize(("best", "verdict"), [(300, HOLDS), (1000, FAILS)])
def test_ranklearn(tmp_path, best, verdict):
    fused = {"rankers": ["jaccard"]}
    config = config_of("links", {"jaccard": {}, "borda": fused, "ranklearn": fused | {"window": [300, 1000]}})
    figures = {"jaccard": 0.5, "borda": 0.1, "ranklearn": 0.3}
    inputs = evaluated(tmp_path, config, lambda label, window=0, **_: figures[label] + 0.1 * (window == best))
    findings = link_findings(results_of(inputs))
    assert [finding.outcome.verdict for finding in findings] == [HOLDS, UNTESTED, UNTESTED, verdict, FAILS]
    assert (
        f"+100.0 % {'inside the range' if best == 300 else 'outside it'} (g = {best})" in findings[3].outcome.evidence
    )


@pytest.mark.parametrize(("seconds", "verdict"), [(0.05, HOLDS), (0.07, FAILS)])
def test_rating_papers(tmp_path, seconds, verdict):
    figures = {"ntj": 0.9, "cosine": 0.8, "barcode": 0.85, "random": 0.95, "constant": 0.84}
    algorithms = {
        "item_knn": {"similarity": ["ntj", "cosine"], "input": "channels"},
        "user_knn": {"similarity": ["barcode", "random", "constant"]},
        "unlike": {"use": "user_knn", "similarity": "cosine", "predictor": "baseline"},
    }
    inputs = evaluated(tmp_path, config_of("ratings", algorithms, folds=2), lambda similarity, **_: figures[similarity])
    findings = rating_findings(results_of(with_rating_features(tmp_path, inputs, seconds)))
    assert [each.outcome.verdict for each in findings] == [verdict, HOLDS, UNTESTED, UNTESTED, HOLDS, FAILS]
    assert findings[1].outcome.evidence.endswith("F1 1, Accuracy 1, Precision 1, Recall 1, MAE 2, RMSE 2.")
    assert findings[4].outcome.evidence.endswith("ahead in 2 of 2 folds.")


def test_ties_do_not_make_ntrfc_first(tmp_path):
    config = config_of("ratings", {"item_knn": {"similarity": ["ntj", "cosine"], "input": "channels"}})
    inputs = evaluated(tmp_path, config, lambda similarity, metric, **_: 1 + (similarity == "ntj" and metric == "mae"))
    found = rating_findings(results_of(inputs))[1].outcome
    assert found.verdict == NOISE
    assert found.evidence.startswith("First on 0 of the six, and tied for first on 5.")


def test_one_swap_among_five_methods_is_within_noise(tmp_path):
    novelty = {"popularity": 5, "jaccard": 4, "adamic_adar": 3, "user_knn": 1, "item_knn": 2}

    def score(label, metric, **_):
        return (novelty[label] if metric.startswith("epc") else list(novelty).index(label)) / 10

    config = config_of("contacts", {label: {} for label in novelty})
    found = outcome(contact_findings(results_of(evaluated(tmp_path, config, score))), "Novelty falls")
    # Both perfect orders, and four with one swap of neighbours from each: 10 of 120.
    assert (found.verdict, found.certainty[-10:]) == (NOISE, "p = 0.083.")


def test_rounding_error_does_not_choose_the_winner(tmp_path):
    figures = {"popularity": 0.3, "jaccard": 0.1 + 0.2}
    config = config_of("contacts", {label: {} for label in figures})
    board = results_of(evaluated(tmp_path, config, lambda label, **_: figures[label])).board
    assert board.labels == ["popularity", "jaccard"]
    assert "ties with jaccard" in board.answer
