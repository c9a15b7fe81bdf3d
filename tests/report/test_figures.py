import json

import numpy as np
import pytest

from kithlab.report.drawing.marks import spread
from kithlab.report.drawing.style import Style
from kithlab.stages.figures import draw
from tests.report.made_up import config_of, drawn, evaluated, results_of

FIGURES = [
    *("leaderboard", "activity", "lists", "runtimes", "similarities", "complex", "barcode", "precision_recall", "f1"),
    *("window", "draws", "orientations", "knn", "factorization", "best_settings", "novelty", "roc"),
]


def canvas_of(inputs, name):
    results = results_of(inputs)
    style = Style(results)
    with style.theme("DejaVu Sans"):
        return draw(name, results, style)


def texts(axes):
    return [text.get_text() for text in axes.texts]


def test_every_figure_is_drawn_in_both_formats(studies):
    files = {name: path for study in studies.values() for name, path in study.items()}
    assert {name for name in files if name.endswith(".png")} == {f"figures/{name}.png" for name in FIGURES}
    for name in FIGURES:
        assert files[f"figures/{name}.png"].read_bytes().startswith(b"\x89PNG")
        pdf = files[f"figures/{name}.pdf"].read_bytes()
        assert pdf.startswith(b"%PDF")
        assert b"/CreationDate" not in pdf
        assert b"/Type3" not in pdf


def test_a_rerun_gives_the_same_bytes_and_no_warning(studies, tmp_path, capsys):
    first = studies["contacts"]
    again = drawn(tmp_path, first)
    assert [name for name in again if name != "work" and again[name].read_bytes() != first[name].read_bytes()] == []
    assert capsys.readouterr() == ("", "")


def test_a_figure_with_nothing_to_show_says_so(tmp_path, capsys):
    config = config_of("links", {"jaccard": {}, "ranklearn": {"window": [1, 2], "rankers": ["jaccard"]}})
    outputs = drawn(tmp_path / "drawn", evaluated(tmp_path, config, lambda **_: 0.0, noise=0))
    captions = json.loads((outputs["work"] / "captions.json").read_text())
    empty = [name for name, words in captions.items() if "nothing to show" in words["title"]]
    assert empty == ["precision_recall", "f1", "window", "draws"]
    assert "warning" not in capsys.readouterr().out


def test_orientations_show_validation_at_the_best_w(tmp_path):
    def score(u, v, w, stage, **_):
        return 0.9 if stage == "test" else 0.1 * (u == "in") + 0.2 * (v == "in") + 0.01 * len(w)

    config = config_of("contacts", {"adamic_adar": {"u": ["in", "out"], "v": ["in", "out"], "w": ["in", "mutual"]}})
    canvas = canvas_of(evaluated(tmp_path, config, score), "orientations")
    assert canvas.stage == "Validation set"
    cells, columns, rows = ["6.0", "26.0", "16.0", "36.0"], ["out", "in", "candidate (v)"], ["out", "in", "user (u)"]
    assert texts(canvas.figure.axes[0]) == cells + columns + rows


def test_the_leaderboard_draws_its_table(studies):
    rows, (axes,) = results_of(studies["links"]).board.rows, canvas_of(studies["links"], "leaderboard").figure.axes
    bars, dots = axes.collections[-2:]
    assert texts(axes)[:2] == list(rows.index)
    assert dots.get_offsets().tolist() == [[value, row] for row, value in enumerate(rows["average_precision"])]
    assert [list(bar[:, 0]) for bar in bars.get_segments()] == rows[["ci_low", "ci_high"]].to_numpy().tolist()


def test_the_square_has_a_hole_until_its_diagonals_join(studies):
    *_, opened, closed = canvas_of(studies["ratings"], "complex").figure.axes
    counts = [[len(shapes.get_paths()) for shapes in axes.collections[:2]] for axes in (opened, closed)]
    assert counts == [[0, 4], [4, 6]]


def test_of_many_algorithms_the_leaders_and_the_papers_get_a_colour(tmp_path):
    algorithms = {f"m{n}": {"use": "ease"} for n in range(23)} | {"m" * 70: {"use": "jaccard"}, "random": {}}
    style = Style(results_of(evaluated(tmp_path, config_of("contacts", algorithms), lambda **_: 0.1)))
    assert style.featured == ["m0", "m1", "m2", "m3", "m4", "m" * 70]
    assert len({style.looks[label].color for label in style.featured}) == 6
    assert style.looks["m" * 70].name == "m" * 21 + "… (no. 24)"


@pytest.mark.parametrize("seed", range(5))
def test_labels_keep_their_order_and_never_touch(seed):
    levels = np.random.default_rng(seed).beta(0.2, 0.2, 9)
    placed = spread(levels, 0.1)[np.argsort(levels)]
    assert np.diff(placed).min() > 0.1 - 1e-9
    assert -1e-9 < placed[0] < placed[-1] < 1 + 1e-9
