"""The figures of one overall list, and of RankLearn."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from kithlab.report.drawing import marks
from kithlab.report.drawing.canvas import Canvas, Margins, NothingToShow, on_test, text_width
from kithlab.report.drawing.style import MUTED, SHADES, Style
from kithlab.report.results import Results

# Precision over the first few pairs swings between 0 and 1, and would flatten the rest.
_SKIPPED_HEAD = 1 / 200


def _curves(results: Results, style: Style, name: str) -> pd.DataFrame:
    """In the first fold, each point with the `length` of the list there."""
    curves = results.table("curves")
    if not curves.empty:
        curves = curves[(curves["fold"] == 1) & curves["algorithm"].isin(style.featured)]
    if curves.empty or not curves["y"][curves["curve"] == name].any():
        raise NothingToShow("None of the leading lists holds a new link.")
    points = curves[curves["curve"] == name].rename(columns={"algorithm": "series"})
    return points.assign(length=curves["x"][curves["curve"] == "f1"].to_numpy())


def _along_the_list(canvas: Canvas, points: pd.DataFrame, style: Style, across: str, up: str, ticks: str) -> Canvas:
    looks = {label: style.looks[label] for label in style.featured}
    (axes,) = canvas.panels(3.1, Margins(right=marks.label_room(looks.values())))
    marks.lines(axes, points, looks, markevery=[-1], linewidth=1.1)
    axes.set(xlabel=across, ylabel=up, xlim=(0, None), ylim=(0, None))
    axes.xaxis.set_major_formatter(StrMethodFormatter(ticks))
    axes.locator_params("x", nbins=6)
    marks.label_ends(axes, points, looks)
    return canvas


def precision_recall(results: Results, style: Style) -> Canvas:
    points = _curves(results, style, "precision_recall")
    shortest = max(int(points["length"].max() * _SKIPPED_HEAD), 1)
    caption = (
        "Each line follows a list as it grows, and ends where the list does; up and to the right is better. Recall "
        "counts all relevant pairs, so a short list cannot reach far."
    )
    stage = on_test(results.study, first_fold=True) + f"; from length {shortest:,}" * (shortest > 1)
    canvas = Canvas("Precision against recall", stage, caption)
    return _along_the_list(canvas, points[points["length"] >= shortest], style, "Recall", "Precision", "{x:g}")


def f1(results: Results, style: Style) -> Canvas:
    caption = "F1 is the harmonic mean of precision and recall. A line's peak is the best length to cut that list at."
    canvas = Canvas("F1 by the length of the list", on_test(results.study, first_fold=True), caption)
    return _along_the_list(canvas, _curves(results, style, "f1"), style, "Pairs predicted, n", "F1", "{x:,.0f}")


def window(results: Results, style: Style) -> Canvas:
    study, gains = results.study, results.window_gains
    looks = {label: style.looks[label] for label in study.labels(["ranklearn"], "window")}
    if (gains := gains[gains["algorithm"].isin(looks)]).empty:
        raise NothingToShow("Borda's list holds no new link, so there is no gain over it to measure.")
    caption = (
        "RankLearn's best F1 over that of Borda's count on the same rankers; above 0 it is ahead. The learning stage "
        "is judged on the labels that it learned from, so it flatters, and chooses nothing."
    )
    stage = "Learning stage (validation labels, in sample) and test set" + ", mean of the folds" * (study.folds > 1)
    canvas = Canvas("RankLearn's gain over Borda by window", stage, caption)
    margins = Margins(right=marks.label_room(looks.values()), top=0.22)
    titles = {"learning": "Learning stage, in sample", "test": "Test set"}
    for axes, (name, title) in zip(canvas.panels(1.4, margins, rows=2), titles.items(), strict=True):
        axes.axhline(0, color=MUTED, linewidth=0.8)
        points = gains[gains["stage"] == name].rename(columns={"algorithm": "series", "window": "x", "gain": "y"})
        if len(points):
            marks.lines(axes, points, looks)
            marks.swept_axis(axes, points["x"], "Window, g")
            marks.label_ends(axes, points, looks)
        axes.set(title=title if len(points) else f"{title}: Borda's list holds no new link", ylabel="Gain in F1, %")
    return canvas


def draws(results: Results, style: Style) -> Canvas:
    label, shares = results.study.labels(["ranklearn"])[0], results.table("draws")
    shares = shares[(shares["algorithm"] == label) & (shares["fold"] == 1)]
    if not shares["share"].any():
        raise NothingToShow("The rankers listed no pair, so RankLearn drew none.")
    grid = shares.pivot(index="ranker", columns="position", values="share")
    edges = np.array([0, *grid.columns])
    overall = (grid @ np.diff(edges) / edges[-1]).sort_values(ascending=False, kind="stable")
    unused, overall = int((overall == 0).sum()), overall[overall > 0]
    caption = (
        "Each column is a stretch of the list that RankLearn learned, and each cell the share of it that one ranker "
        "gave. The test list replays this order of draws. On the right is each ranker's share of the whole."
    )
    stage = "Learned on the validation set" + f", first of {results.study.folds} folds" * (results.study.folds > 1)
    stage += f"; {unused} of its {len(grid)} lists were never drawn from" * (unused > 0)
    canvas = Canvas(f"Which ranker {style.looks[label].name} draws from", stage, caption)
    names = [style.looks[ranker].name if ranker in style.looks else ranker for ranker in overall.index]
    (axes,) = canvas.panels(marks.ROW_HEIGHT * max(len(names), 8), Margins(text_width(names) + 0.25, 1.35))
    levels = np.arange(len(names) + 1) - 0.5
    cells = np.ma.masked_equal(grid.loc[overall.index].to_numpy(), 0)
    mesh = axes.pcolormesh(edges, levels, cells, cmap=SHADES, vmin=0, vmax=1)
    marks.name_rows(axes, names)
    for row, share in enumerate(overall):
        marks.beside(axes, 0.52, row, f"{share:.1%}", ha="right")
    axes.set_xlabel("Position in the learned list")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    inch = 1 / (axes.get_position().width * canvas.figure.get_figwidth())
    key = axes.inset_axes((1 + 0.7 * inch, 0, 0.1 * inch, 1))
    canvas.figure.colorbar(mesh, key, ticks=[0, 0.5, 1], format=PercentFormatter(1), label="Share of the stretch")
    return canvas
