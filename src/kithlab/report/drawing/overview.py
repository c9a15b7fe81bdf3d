"""The figures of every study: leaderboards, and results by activity."""

import textwrap
from collections.abc import Mapping

import numpy as np

from kithlab.config.protocol import BEST_PREDICTOR, sign
from kithlab.report.drawing import marks
from kithlab.report.drawing.canvas import Canvas, Margins, on_test, text_width
from kithlab.report.drawing.style import FAINT, INK, MUTED, Look, Style
from kithlab.report.results import Board, Results
from kithlab.report.wording import metric_title, number_format

_VERDICTS = {"within noise of the winner": "within noise", "worse than the winner": "worse"}
_FEWEST_UNITS = 10
_READING = (
    "A dot is the test figure and its bar the 95 % interval; the band carries the winner's down the figure. "
    "A hollow dot is worse than the winner by a paired test, which can tell two methods apart although their "
    "intervals overlap."
)


def leaderboard(results: Results, style: Style) -> Canvas:
    board, order = results.board, f"Rows are in the order of the {results.study.stages[0]} figure."
    grey = " Grey methods are left out of the crowded figures." * (len(style.featured) < len(board.labels))
    title = f"{metric_title(board.metric, top=board.top)} by method, with 95 % intervals"
    return _intervals(Canvas(title, on_test(results.study), f"{_READING} {order}{grey}"), board, style.looks)


def lists(results: Results, style: Style) -> Canvas:
    board = results.lists
    assert board
    caption = (
        "The lowest error does not make the best list, so lists of unseen items are judged against "
        f"{board.relevant}. {BEST_PREDICTOR} is {results.board.labels[0]}, ranking by predicted rating; "
        f"the others rank by who rated what. {_READING}"
    )
    looks = {label: Look(style.name(label, place), INK) for place, label in enumerate(board.labels, 1)}
    looks[BEST_PREDICTOR] = Look(BEST_PREDICTOR, style.looks[results.board.labels[0]].color)
    title = f"{metric_title(board.metric)} of each method's lists, with 95 % intervals"
    return _intervals(Canvas(title, on_test(results.study, first_fold=True), caption), board, looks)


def _intervals(canvas: Canvas, board: Board, looks: Mapping[str, Look]) -> Canvas:
    rows, figures = board.rows, board.rows[board.metric]
    names, colors = ([getattr(looks[label], part) for label in board.labels] for part in ("name", "color"))
    notes = [line for caution in board.cautions for line in textwrap.wrap(caution, 125)]
    numbers = {"test": figures} | ({} if board.validation is None else {"validation": board.validation})
    columns = {title: list(map(number_format(figures), values)) for title, values in numbers.items()}
    columns["test"] = [cell + " *" * rough for cell, rough in zip(columns["test"], rows["ci_rough"], strict=True)]
    columns["paired test"] = [_VERDICTS.get(verdict, verdict) for verdict in rows["verdict"]]
    widths = [text_width([title, *cells]) + 0.16 for title, cells in columns.items()]
    margins = Margins(text_width(names) * 1.15 + 0.2, sum(widths) + 0.1, 0.2, 0.48 + 0.13 * len(notes))
    (axes,) = canvas.panels(marks.ROW_HEIGHT * max(len(rows), 2), margins)
    # In the picture, as it travels without its caption.
    inches = canvas.figure.dpi_scale_trans
    canvas.figure.text(0.12, 0.05, "\n".join(notes), size=7, color=MUTED, va="bottom", transform=inches)

    # One user gives an error no upper bound.
    low, high = rows["ci_low"].to_numpy(), rows["ci_high"].replace(np.inf, 2 * figures.max()).to_numpy()
    places, worse = np.arange(len(rows)), rows["verdict"].str.startswith("worse").to_numpy()
    axes.axvspan(low[0], high[0], color=colors[0], alpha=0.09, linewidth=0)
    axes.hlines(places, 0, 1, FAINT, linewidth=0.5, transform=axes.get_yaxis_transform(), zorder=0)
    axes.hlines(places, low, high, colors, linewidth=1.8)
    faces = ["white" if hollow else color for hollow, color in zip(worse, colors, strict=True)]
    axes.scatter(figures, places, facecolor=faces, edgecolor=colors, s=30, lw=1.3, zorder=3)
    marks.name_rows(axes, names)
    axes.texts[0].set_fontweight("bold")
    for (title, cells), start in zip(columns.items(), np.cumsum([0.16, *widths]), strict=False):
        marks.beside(axes, start, -1, title, color=MUTED)
        for row, cell in enumerate(cells):
            marks.beside(axes, start, row, cell, color=MUTED if worse[row] else INK)
    pad = 0.04 * (high.max() - low.min()) or 0.01
    axes.set_xlim((0 if sign(board.metric) > 0 and low.min() < high.max() / 2 else low.min()) - pad, high.max() + pad)
    better = "higher" if sign(board.metric) > 0 else "lower"
    axes.set_xlabel(f"{metric_title(board.metric, top=board.top)}; {better} is better")
    return canvas


def activity(results: Results, style: Style) -> Canvas:
    study, metric = results.study, metric_title(results.study.metric, top=results.study.top)
    bands = results.table("activity").sort_values("least", kind="stable")
    if study.task == "links":
        title, metric = "New links found, by how linked their ends were", "Share of relevant pairs in the list"
        across, units = "Links of the less linked end in training", "relevant pairs"
    else:
        held = {"ratings": "Ratings", "items": "Items"}.get(study.task, "Links")
        title, across, units = f"{metric} by how active the user is", f"{held} of the user in training", "users"
    stage, filled = on_test(study), bands[bands["units"] >= _FEWEST_UNITS]
    # A band of two or three swings widely, and would flatten the rest.
    if 1 < filled["least"].nunique() < bands["least"].nunique():
        bands, stage = filled, f"{stage}; bands under {_FEWEST_UNITS} {units} left out"
    caption = (
        f"{metric} within bands of activity. The left end shows how a method copes with newcomers. "
        f"A band with few {units} is noisy: their number is in brackets."
    )
    canvas, looks = Canvas(title, stage, caption), {label: style.looks[label] for label in style.featured}
    (axes,) = canvas.panels(2.9, Margins(right=marks.label_room(looks.values()), bottom=0.62))
    sizes = bands.drop_duplicates("least")
    shown = bands[bands["algorithm"].isin(looks)]
    points = shown.assign(
        series=shown["algorithm"], x=np.searchsorted(sizes["least"], shown["least"]), y=shown["value"]
    )
    marks.lines(axes, points, looks)
    crowded = len(sizes) > 9
    ticks = [
        f"{least if least == most else f'{least}+' if crowded else f'{least}–{most}'}\n({_count(count)})"
        for least, most, count in sizes[["least", "most", "units"]].itertuples(index=False)
    ]
    axes.set_xticks(range(len(sizes)), ticks, size=5.5 if len(sizes) > 12 else 7)
    axes.set(xlabel=f"{across} ({units} in the band{', per fold' * (study.folds > 1)})", ylabel=metric)
    marks.label_ends(axes, points, looks)
    return canvas


def _count(mean: float) -> str:
    return f"{mean:.1f}" if mean < 1 else f"{mean:.0f}" if mean < 10_000 else f"{mean / 1000:.0f}k"
