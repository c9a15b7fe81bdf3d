"""How a metric moves with an algorithm's parameters, on the stage that chooses them."""

import math
from collections.abc import Mapping

import pandas as pd

from kithlab.evaluation.outline import KNN, NEIGHBORHOOD, Outline, low_coverage
from kithlab.report.drawing import marks
from kithlab.report.drawing.canvas import Canvas, Margins, on_sweep
from kithlab.report.drawing.style import MARKERS, Look, Style
from kithlab.report.results import Results
from kithlab.report.wording import metric_title

_ORIENTATIONS = ["out", "in", "und", "mutual"]


def _metrics(study: Outline) -> list[str]:
    return list(dict.fromkeys([study.metric, *study.precisions]))


def _scale(grids: list[pd.DataFrame]) -> tuple[tuple[float, float], int]:
    """The range that these grids share, and the decimals that give its top three digits."""
    low, high = min(grid.min().min() for grid in grids), max(grid.max().max() for grid in grids)
    return (low, high), min(max(2 - math.floor(math.log10(high or 1)), 0), 3)


def orientations(results: Results, style: Style) -> Canvas:
    study, metrics = results.study, _metrics(results.study)
    labels = [label for use in NEIGHBORHOOD for label in study.labels([use], "u", "v")[:1]]
    caption = (
        "Which neighbours stand for the user and for the candidate: those they link to (out), those who link to "
        "them (in), either (und) or both (mutual). Darker is higher, on one scale for each metric, and a panel's best "
        "is framed. Other parameters, such as w, are at their best for each cell."
    )
    canvas = Canvas("Neighbourhood scores by orientation", on_sweep(study), caption)
    if len(labels) == 1:
        panels = iter(canvas.panels(1.5, Margins(0.72, 0.02, 0.4, 0.42), columns=len(metrics)))
    else:
        panels = iter(canvas.panels(1.25, Margins(0.1, 0.02, 0.4, 0.42), len(metrics), len(labels), indent=0.62))
    # All panels have the same rows and columns, so that the first can name them.
    tried = {
        side: [each for each in _ORIENTATIONS if any(each in study.values(label, side) for label in labels)]
        for side in "uv"
    }
    for metric in metrics:
        grids = [100 * results.sweep(results.trials_of(label), ["u", "v"], metric).unstack() for label in labels]
        for label, grid in zip(labels, grids, strict=True):
            axes, ordered = next(panels), grid.reindex(index=tried["u"], columns=tried["v"])
            marks.heat_map(axes, ordered, *_scale(grids))
            marks.name_cells(axes, ordered, "candidate (v)", "user (u)" if label == labels[0] else None)
            axes.set_title(
                f"{style.looks[label].name}\n{metric_title(metric, short=True, top=study.top)}, in %", size=7.5
            )
    return canvas


def factorization(results: Results, style: Style) -> Canvas:
    study, metrics = results.study, _metrics(results.study)
    label = study.labels(["implicit_mf"], "alpha", "regularization")[0]
    # A staged search fills the grid at one number of factors; its other trials would favour single cells.
    trials = results.trials_of(label)
    cells = trials.groupby(["fold", "factors"])["params"].transform("nunique")
    trials = trials[cells == cells.groupby(trials["fold"]).transform("max")]
    factors = [f"{count:g}" for count in sorted(trials["factors"].unique())]
    at = f"; {factors[0]} factors" if len(factors) == 1 else "; factors at their best"
    caption = (
        "alpha is the confidence put in a link, and regularization the penalty on the factors. Darker is higher and "
        "the best is framed. A best cell on the edge suggests sweeping further that way."
        + " A cell alone in its row and column is where the staged search began."
        * any(study.values(label, "staged"))
    )
    canvas = Canvas(f"Matrix factorisation: {style.looks[label].name}", on_sweep(study) + at, caption)
    grids = [100 * results.sweep(trials, ["alpha", "regularization"], metric).unstack() for metric in metrics]
    stacked = grids[0].shape[1] * len(metrics) > 16
    shape = (len(metrics), 1) if stacked else (1, len(metrics))
    panels = canvas.panels(max(0.3 * len(grids[0]), 0.9), Margins(0.72, 0.02, 0.22, 0.42), *shape)
    for axes, metric, grid in zip(panels, metrics, grids, strict=True):
        marks.heat_map(axes, grid, *_scale([grid]))
        marks.name_cells(axes, grid, "regularization", "alpha")
        axes.set_title(f"{metric_title(metric, short=len(metrics) > 2, top=study.top)}, in %")
    return canvas


def knn(results: Results, style: Style) -> Canvas:
    labels = results.study.labels(KNN, "k")
    caption = "Each line is one method, with its other parameters at their best for each k. Higher is better."
    canvas = Canvas("Nearest neighbours by their number", on_sweep(results.study), caption)
    trials = results.trials_of(*labels).rename(columns={"algorithm": "series"})
    return _against_k(canvas, results, trials, {label: style.looks[label] for label in labels}, _metrics(results.study))


def similarities(results: Results, style: Style) -> Canvas:
    study = results.study
    looks: dict[str, Look] = {}
    labels = study.labels(["user_knn"])
    trials = results.trials_of(*labels)
    trials = trials.assign(series=trials["algorithm"] + "/" + trials["similarity"].astype(str))
    least = results.sweep(trials, ["series", "k"], "rmse", "coverage").groupby("series").min()
    for label in labels:
        look, tried = style.looks[label], list(dict.fromkeys(study.values(label, "similarity")))
        # The leaderboard's coverage is that of one setting, and each line has its own.
        own = style.name(label, results.board.labels.index(label) + 1)
        for name in tried:
            marker = MARKERS[len(looks) % len(MARKERS)] if len(tried) > 1 else look.marker
            thin = low_coverage(least.get(series := f"{label}/{name}", 1), "coverage from")
            looks[series] = Look((name if name == label else f"{own}: {name}") + thin, look.color, marker)
    caption = (
        "Each line is one similarity between users, with its other parameters at their best for each k. Lower is "
        "better. A similarity that does no better than the random or constant control says nothing about taste. "
        "With no neighbour the user's mean is predicted, and where that is mostly so, a line names its lowest "
        "coverage."
    )
    canvas = Canvas("User kNN by similarity and k", on_sweep(study), caption)
    return _against_k(canvas, results, trials, looks, ["rmse"])


def _against_k(
    canvas: Canvas, results: Results, trials: pd.DataFrame, looks: Mapping[str, Look], metrics: list[str]
) -> Canvas:
    height = marks.labels_height(len(looks), 2.7 if len(metrics) == 1 else 1.55)
    panels = canvas.panels(height, Margins(right=marks.label_room(looks.values())), rows=len(metrics))
    for axes, metric in zip(panels, metrics, strict=True):
        points = results.sweep(trials, ["series", "k"], metric).rename("y").reset_index().rename(columns={"k": "x"})
        marks.lines(axes, points, looks)
        marks.swept_axis(axes, points["x"], "Neighbours, k")
        axes.set_ylabel(metric_title(metric, top=results.study.top))
        marks.label_ends(axes, points, looks)
    return canvas
