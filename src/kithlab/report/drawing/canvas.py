"""A figure at the width of a printed page. Margins are stated in inches: a layout engine would double the time."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import ScaledTranslation, Transform

from kithlab.evaluation.outline import Outline
from kithlab.report.drawing.style import MUTED, TEXT_SIZE

WIDTH, DPI = 7.2, 200
_EDGE, _HEADING = 0.12, 0.62


class NothingToShow(Exception):
    """Its message is drawn in the figure's place."""


@dataclass(frozen=True)
class Margins:
    """Around each panel, in inches."""

    left: float = 0.72
    right: float = 0.1
    top: float = 0.05
    bottom: float = 0.48


class Canvas:
    def __init__(self, title: str, stage: str, caption: str) -> None:
        self.title, self.stage, self.caption = title, stage, caption
        self.figure = Figure((WIDTH, 1), dpi=DPI)
        self.figure.text(0, 1, title, size=10.5, weight="bold", transform=self._below_top(0.25))
        self.figure.text(0, 1, stage, color=MUTED, transform=self._below_top(0.44))

    def _below_top(self, inches: float) -> Transform:
        return self.figure.transFigure + ScaledTranslation(_EDGE, -inches, self.figure.dpi_scale_trans)

    def panels(self, height: float, margins: Margins, rows: int = 1, columns: int = 1, indent: float = 0) -> list[Axes]:
        """Row by row, each `height` inches high. `indent` is room for labels that a whole row shares."""
        pitch, across = height + margins.top + margins.bottom, (WIDTH - indent - _EDGE) / columns
        total, width = _HEADING + rows * pitch + 0.05, across - margins.left - margins.right
        self.figure.set_size_inches(WIDTH, total)
        return [
            self.figure.add_axes(
                (
                    (indent + column * across + margins.left) / WIDTH,
                    (total - _HEADING - row * pitch - margins.top - height) / total,
                    width / WIDTH,
                    height / total,
                )
            )
            for row in range(rows)
            for column in range(columns)
        ]

    def save(self, path: Path) -> None:
        undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
        self.figure.savefig(path, dpi=DPI, metadata=undated)


def text_width(texts: Iterable[str]) -> float:
    """Of the widest, in inches."""
    font = FontProperties(size=TEXT_SIZE)
    return max((text_to_path.get_text_width_height_descent(text, font, False)[0] for text in texts), default=0) / 72


def on_test(study: Outline, first_fold: bool = False) -> str:
    chosen = "settings chosen on validation" if study.validated else "settings chosen on it too (optimistic)"
    return f"Test set{_folds(study, first_fold)}; {chosen}"


def on_sweep(study: Outline) -> str:
    return f"Validation set{_folds(study)}" if study.validated else f"Test set{_folds(study)}; no validation part"


def _folds(study: Outline, first_fold: bool = False) -> str:
    return f", {'first' if first_fold else 'mean'} of {study.folds} folds" if study.folds > 1 else ""
