"""The kinds of panel that figures are made of."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator, StrMethodFormatter

from kithlab.base.arrays import FloatArray
from kithlab.report.drawing.canvas import DPI, text_width
from kithlab.report.drawing.style import INK, SHADES, Look

ROW_HEIGHT = 0.19
_LINE_HEIGHT, _LABEL_GAP = 0.135, 0.3


def label_room(looks: Iterable[Look]) -> float:
    """The right margin that `label_points` needs."""
    return text_width(look.name for look in looks) + _LABEL_GAP + 0.08


def labels_height(count: int, least: float) -> float:
    """A panel height that this many labels fit into."""
    return max(least, _LINE_HEIGHT * count)


def lines(axes: Axes, points: pd.DataFrame, looks: Mapping[str, Look], **options: Any) -> None:
    """A line through the `x` and `y` of each `series`, the first on top."""
    known = points[np.isfinite(points[["x", "y"]].to_numpy(float)).all(axis=1)]
    for series, look in reversed(list(looks.items())):
        if len(own := known[known["series"] == series]):
            axes.plot(own["x"], own["y"], color=look.color, marker=look.marker, mec="white", mew=0.4, **options)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))


def label_ends(axes: Axes, points: pd.DataFrame, looks: Mapping[str, Look]) -> None:
    label_points(axes, points.drop_duplicates("series", keep="last"), looks)


def label_points(axes: Axes, points: pd.DataFrame, looks: Mapping[str, Look]) -> None:
    """Names in the right margin, each led to its point. Call it last: it fixes the limits."""
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    places = (axes.transData + axes.transAxes.inverted()).transform(points[["x", "y"]].to_numpy(float))
    width, height = axes.bbox.width / DPI, axes.bbox.height / DPI
    levels = spread(places[:, 1], _LINE_HEIGHT / height)
    for series, (x, y), level in zip(points["series"], places, levels, strict=True):
        look, end = looks[series], 1 + (_LABEL_GAP - 0.08) / width
        common: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False, "color": look.color}
        axes.add_artist(Line2D([x, 1, end], [y, y, level], linewidth=0.5, linestyle=":", **common))
        axes.add_artist(Line2D([end], [level], marker=look.marker, markersize=4, **common))
        axes.text(1 + _LABEL_GAP / width, level, look.name, va="center", transform=axes.transAxes)


def spread(levels: FloatArray, gap: float) -> FloatArray:
    """Levels in [0, 1] near these and in their order, at least `gap` apart."""
    order, steps = np.argsort(levels, kind="stable"), gap * np.arange(len(levels))
    slack = levels[order] - steps
    # The mean of pushing up and pushing down centres a crowd on where it stood.
    settled = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    placed = np.empty(len(levels))
    placed[order] = np.clip(settled, 0, max(1 - steps[-1], 0)) + steps
    return placed


def name_rows(axes: Axes, names: Sequence[str], written: bool = True) -> None:
    """Rows from the top. Plain text is several times cheaper than ticks."""
    axes.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    for row, name in enumerate(names if written else ()):
        beside(axes, -0.08, row, name, ha="right")


def beside(axes: Axes, inches: float, row: float, text: str, **look: Any) -> None:
    """Text at a row's level, so far left (negative) or right of the panel."""
    x = (inches > 0) + inches * DPI / axes.bbox.width
    axes.text(x, row, text, va="center", transform=axes.get_yaxis_transform(), **look)


def swept_axis(axes: Axes, values: Iterable[float], title: str) -> None:
    """Logarithmic where the values tried are crowded at the low end."""
    tried = np.unique(list(values))
    if tried[-1] >= 8 * tried[0] and np.median(tried) < 0.4 * tried[-1]:
        axes.set_xscale("log")
        round_values = [step * 10**power for power in range(10) for step in (1, 2, 5)]
        axes.xaxis.set_major_locator(FixedLocator([x for x in round_values if tried[0] <= x <= tried[-1]], nbins=8))
        axes.xaxis.set_minor_locator(NullLocator())
        title += " (log scale)"
    else:
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel(title)


def heat_map(axes: Axes, grid: pd.DataFrame, limits: tuple[float, float], decimals: int) -> None:
    """Each cell has its value, and the highest a frame."""
    low, high = limits
    values = grid.to_numpy(float)
    shades = 0.85 * (values - low) / (high - low or 1)
    axes.pcolormesh(shades, cmap=SHADES, vmin=0, vmax=1, edgecolors="white", linewidth=0.6)
    for row, column in np.argwhere(np.isfinite(values)):
        value, color = values[row, column], "white" if shades[row, column] > 0.42 else INK
        axes.text(column + 0.5, row + 0.5, f"{value:.{decimals}f}", ha="center", va="center", size=6.5, color=color)
        if np.isclose(value, np.nanmax(values), rtol=1e-9, atol=0) and value > np.nanmin(values):
            corners = column + np.array([0, 1, 1, 0, 0]), row + np.array([0, 0, 1, 1, 0])
            axes.plot(*corners, color="#ee7733", linewidth=1.6, clip_on=False, zorder=3)
    axes.set(xlim=(0, grid.shape[1]), ylim=(grid.shape[0], 0))
    axes.set_axis_off()


def name_cells(axes: Axes, grid: pd.DataFrame, across: str, down: str | None) -> None:
    """The values of a heat map's two parameters; without `down`, only of the first."""
    below = axes.get_xaxis_transform()
    inch = DPI / axes.bbox.height
    for column, name in enumerate(grid.columns):
        axes.text(column + 0.5, -0.05 * inch, _written(name), ha="center", va="top", size=7, transform=below)
    axes.text(grid.shape[1] / 2, -0.21 * inch, across, ha="center", va="top", transform=below)
    if down:
        for row, name in enumerate(grid.index):
            beside(axes, -0.05, row + 0.5, _written(name), ha="right", size=7)
        beside(axes, -0.52, grid.shape[0] / 2, down, ha="center", rotation=90)


def _written(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:g}"
