"""The rating papers' own figures: run times, and one user's complex and barcode."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from kithlab.base.arrays import FloatArray
from kithlab.data.tables import read_json
from kithlab.report.drawing import marks
from kithlab.report.drawing.canvas import Canvas, Margins, NothingToShow, text_width
from kithlab.report.drawing.style import INK, MUTED, Style
from kithlab.report.results import Results

_INPUTS = {"ratings": ("whole rating columns", "#b4b9bf"), "channels": ("channel vectors", INK)}
_DIMENSIONS = (("components (dimension 0)", MUTED), ("holes (dimension 1)", "#cc3311"), ("voids (2)", "#0077bb"))
_POINTS_SHOWN = 9


def runtimes(results: Results, style: Style) -> Canvas:
    seconds = results.runtimes
    caption = (
        "Processor time to fit item kNN (k = 20) and predict the test ratings, on one thread, without compilation. "
        "On the right is the change that channel vectors bring. Whole columns are handled sparsely here, which "
        "leaves less to save than a dense implementation would."
    ) + " Bhattacharyya reads channel counts on either input." * ("bhattacharyya" in seconds.index)
    stage = "Test set" + f", first of {results.study.folds} folds" * (results.study.folds > 1)
    canvas, names = Canvas("Run time of item kNN on each input", stage, caption), list(seconds.index)
    (axes,) = canvas.panels(0.28 * max(len(names), 2), Margins(text_width(names) + 0.25, 0.65, top=0.25))
    for shift, (vectors, (name, color)) in zip((-0.19, 0.19), _INPUTS.items(), strict=True):
        axes.barh(np.arange(len(names)) + shift, 1000 * seconds[vectors], 0.38, color=color, label=name)
    marks.name_rows(axes, names)
    for row, change in enumerate(seconds["channels"] / seconds["ratings"] - 1):
        marks.beside(axes, 0.6, row, f"{change:+.0%}".replace("-", "−") if np.isfinite(change) else "", ha="right")
    axes.set_xlabel("Milliseconds (lower is better)")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    return canvas


def _example(results: Results) -> tuple[dict[str, Any], FloatArray, str]:
    """The user, their bars as dimension, birth and death, and where they are from."""
    example, folds = read_json(results.file("example.json")), results.study.folds
    if not example["bars"]:
        raise NothingToShow("The user drawn has a single rating, which makes no bar.")
    return example, np.array(example["bars"]), "Training ratings of the test stage" + f", fold {folds}" * (folds > 1)


def _distances(points: FloatArray) -> FloatArray:
    distances: FloatArray = np.linalg.norm(points[:, None] - points, axis=2)
    return distances


def _closest_stretch(points: FloatArray, hole: FloatArray) -> FloatArray:
    """A few neighbouring points, by preference with the edges that open and close a hole."""

    def merit(stretch: FloatArray) -> tuple[bool, float]:
        distances = _distances(stretch)
        return all(np.isclose(distances, edge).any() for edge in hole), -float(np.ptp(stretch[:, 0]))

    points = points[np.argsort(points[:, 0])]
    starts = range(max(len(points) - _POINTS_SHOWN, 0) + 1)
    return max((points[start : start + _POINTS_SHOWN] for start in starts), key=merit)


def complex(results: Results, style: Style) -> Canvas:
    example, bars, stage = _example(results)
    hole = bars[bars[:, 0] == 1][:1, 1:].ravel()
    points = _closest_stretch(np.array(example["points"]), hole)
    distances = _distances(points)
    steps = np.quantile(np.diagonal(distances, 1), [0.25, 0.6, 0.9], method="higher")
    scales = np.unique([steps[0], *hole] if len(hole) else steps)
    caption = (
        f"User {example['user']} as points (item number, rating). Two points are joined once they are within ε, that "
        "is, once discs of radius ε / 2 around them touch, and three joined points fill a triangle. "
        "The two axes are not to the same scale."
    )
    part = f"; {len(points)} of the user's {len(example['points']):,}" * (len(points) < len(example["points"]))
    canvas = Canvas("One user's complex as the radius grows", stage + part, caption)
    for axes, scale in zip(canvas.panels(1, Margins(0.6, top=0.22, bottom=0.42), len(scales)), scales, strict=True):
        # Ripser gives births and deaths in single precision.
        near = distances <= scale * (1 + 1e-6)
        edges, triangles = (
            [points[list(each)] for each in combinations(range(len(points)), size) if near[np.ix_(each, each)].all()]
            for size in (2, 3)
        )
        axes.add_collection(PolyCollection(triangles, facecolors="#cfe3f1", linewidths=0))
        axes.add_collection(LineCollection(edges, colors=MUTED, linewidths=0.8))
        axes.scatter(points[:, 0], points[:, 1], color=INK, edgecolor="white", s=22, lw=0.375, zorder=3)
        axes.set(title=f"ε = {scale:,.2f}", xlabel="Item number", ylabel="Rating", ymargin=0.15)
        axes.autoscale_view()
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return canvas


def barcode(results: Results, style: Style) -> Canvas:
    example, bars, stage = _example(results)
    bars = bars[np.lexsort((bars[:, 2], bars[:, 0]))]
    caption = (
        f"The barcode of user {example['user']}, from all {len(example['points']):,} of their training ratings. A bar "
        "of dimension 0 ends where two groups of points merge; one of dimension 1 lasts while a hole does. The bar "
        "that never ends is dropped. Two users are similar when their bars overlap."
    )
    canvas = Canvas("One user's barcode", stage, caption)
    (axes,) = canvas.panels(2.7, Margins(0.45))
    for dimension, (name, color) in enumerate(_DIMENSIONS):
        if len(rows := np.flatnonzero(bars[:, 0] == dimension)):
            width = 3 if dimension else min(3, 110 / len(bars))
            axes.hlines(rows, bars[rows, 1], bars[rows, 2], color, linewidth=width, label=name)
            # A hole can be too brief to see as a bar.
            axes.plot(bars[rows, 1][: len(rows) * dimension], rows[: len(rows) * dimension], "D", color=color, ms=3.5)
    if wide := bars[:, 2].max() > 30:
        axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.set(xlabel="Distance, ε" + " (log scale from 1)" * bool(wide), ylabel="Bars", yticks=[], xlim=(0, None))
    axes.invert_yaxis()
    for key in axes.legend(loc="upper right").get_lines():
        key.set_linewidth(3)
    return canvas
