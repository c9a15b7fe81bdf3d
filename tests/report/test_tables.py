import pytest

from kithlab.report.latex import escaped, latex
from kithlab.report.tables import tables_of
from tests.report.made_up import config_of, evaluated, results_of


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("$x^2$", r"\$x\textasciicircum{}2\$"),
        (r"\input{a_b}", r"\textbackslash{}input\{a\_b\}"),
        ("<50% & #1>", r"\textless{}50\% \& \#1\textgreater{}"),
        ("[a]--b", "{[}a{]}-{}-b"),
        ("=1+1; 张伟", "=1+1; 张伟"),
    ],
)
def test_text_stays_text(text, written):
    assert escaped(text) == written


def test_measures_are_tuned_fold_by_fold_on_validation(tmp_path):
    def score(similarity, k, stage, fold, **_):
        if stage == "validation":
            return 0.5 if k == fold else 0.6
        return (0.6 if similarity == "ntj" else 0.5) + 0.1 * fold if k == fold else 0.1

    algorithms = {"item_knn": {"similarity": ["ntj", "cosine"], "input": "channels", "k": [1, 2]}}
    results = results_of(evaluated(tmp_path, config_of("ratings", algorithms, folds=2), score))
    cells = {column.title: column.cells for column in tables_of(results)["measures"].columns}
    assert cells["Similarity"] == ["cosine", "ntj"]
    assert cells["RMSE"] == ["0.6500 ± 0.0707 (1)", "0.7500 ± 0.0707 (2)"]
    assert cells["F1"] == ["0.6500 ± 0.0707 (2)", "0.7500 ± 0.0707 (1)"]


def test_leaderboard_and_auc(tmp_path):
    config = config_of("links", {"_a": {"use": "jaccard"}, "borda": {"rankers": ["_a"]}})
    inputs = evaluated(tmp_path, config, lambda label, stage, **_: len(label) / (10 if stage == "test" else 20), 0)
    board, auc, data = (latex(tables_of(results_of(inputs))[name]) for name in ("leaderboard", "auc", "data"))
    assert r"borda & 0.5000 & 0.5000 to 0.5000 & \textendash{} & 0.2500 & 0.5000 & \textendash{} \\" in board
    assert r"\_a & 0.2000 &  \\" in auc
    assert "borda" not in auc
    assert r"Data & 50\%\_of \textless{}b\textgreater{}.csv \\" in data
    assert r"Dropped: self-loops & 7 \\" in data
