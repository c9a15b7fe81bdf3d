"""The theme with its fonts, and how each algorithm of a study looks and is named."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
from fontTools import subset  # type: ignore[import-untyped]
from matplotlib import font_manager
from matplotlib.colors import LinearSegmentedColormap

from kithlab.evaluation.outline import CLASSIFIERS, low_coverage
from kithlab.report.results import Results

INK, MUTED, FAINT = "#1f2429", "#5f6770", "#e6e8eb"
TEXT_SIZE = 8
# From Paul Tol's schemes for colour-blind readers. No eye tells eleven apart, so markers and names go with them.
COLORS = (
    *("#0077bb", "#cc3311", "#009988", "#ee7733", "#332288", "#aa4499"),
    *("#33bbee", "#999933", "#882255", "#117733", "#ddaa33"),
)
# Points along seaborn's "mako", from light to dark.
SHADES = LinearSegmentedColormap.from_list(
    "shades", ["#def5e5", "#96ddb5", "#49c1ad", "#359eaa", "#357aa2", "#3c5598", "#3e3469", "#2a1b33", "#0b0405"]
)
MARKERS = "osD^vPXp<>h"
_GREY = "#8d939a"
_LEADERS, _FEWEST_FEATURED, _LONGEST_NAME = 3, 6, 30


@dataclass(frozen=True)
class Look:
    name: str
    color: str
    marker: str = "o"


class Style:
    def __init__(self, results: Results) -> None:
        labels = results.board.labels
        listed = results.lists.labels if results.lists else []
        self._fonts, self._undrawable = fonts_for([*labels, *listed])
        self.featured = _featured(results)
        """The algorithms that have a colour and appear in crowded figures, in the leaderboard's order."""
        coverage = results.board.rows.get("coverage", dict.fromkeys(labels, 1))
        self.looks = {
            label: Look(self.name(label, place) + low_coverage(coverage[label]), _GREY)
            for place, label in enumerate(labels, 1)
        }
        for label, color, marker in zip(self.featured, COLORS, MARKERS, strict=False):
            self.looks[label] = Look(self.looks[label].name, color, marker)

    def name(self, label: str, place: int) -> str:
        """A label that is too long, or that no font here can draw, is told by its place on the leaderboard."""
        if self._undrawable & set(label):
            return f"no. {place}"
        return label if len(label) <= _LONGEST_NAME else f"{label[: _LONGEST_NAME - 9]}… (no. {place})"

    def theme(self, font: str) -> AbstractContextManager[Any]:
        """It starts from the defaults, so that a user's matplotlibrc changes nothing."""
        own = {
            "font.family": [font, *self._fonts],
            "text.hinting": "no_hinting",
            "text.parse_math": False,
            "pdf.fonttype": 42,
            **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
            **dict.fromkeys(["font.size", "axes.labelsize", "legend.fontsize"], TEXT_SIZE),
            **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], TEXT_SIZE),
            **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.formatter.useoffset"], False),
            **dict.fromkeys(["xtick.bottom", "ytick.left"], False),
            **dict.fromkeys(["axes.grid", "axes.axisbelow", "patch.force_edgecolor"], True),
            "patch.edgecolor": "white",
            "axes.titlesize": TEXT_SIZE + 0.5,
            "axes.titlelocation": "left",
            # Left to itself, a title measures every tick label to find its place.
            "axes.titley": 1.0,
            "axes.edgecolor": "#b4b9bf",
            "axes.linewidth": 0.7,
            "axes.formatter.limits": (-9, 9),
            "grid.color": FAINT,
            "grid.linewidth": 0.6,
            "lines.linewidth": 1.3,
            "lines.markersize": 5,
            "lines.solid_capstyle": "round",
            "legend.frameon": False,
        }
        return mpl.style.context(["default", own])


def _featured(results: Results) -> list[str]:
    """The leaders, then the papers' methods, then the next best."""
    study, labels = results.study, results.board.labels
    if len(labels) <= len(COLORS):
        return labels
    if study.task == "items":
        papers = labels
    elif study.task == "contacts":
        papers = list(results.contact_paper_trials.drop_duplicates("use")["algorithm"])
    elif study.task == "links":
        papers = [label for use in ("ranklearn", "borda", *CLASSIFIERS) for label in study.labels([use])[:1]]
    else:
        papers = [label for label in study.labels(["item_knn"]) if "ntj" in study.values(label, "similarity")]
        papers += study.labels(["user_knn"])
    wanted = list(dict.fromkeys([*labels[:_LEADERS], *papers]))[: len(COLORS)]
    wanted += [label for label in labels if label not in wanted][: max(_FEWEST_FEATURED - len(wanted), 0)]
    return [label for label in labels if label in wanted]


_FONT, _TRIMMED = "DejaVu Sans", "Kithlab Sans"
_USUAL_CHARACTERS = "".join(map(chr, range(32, 127))) + "–−…ε∞"
_FALLBACKS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic"),
)


def _file(family: str, weight: str = "normal") -> str:
    return font_manager.findfont(font_manager.FontProperties(family=[family], weight=weight))


def fonts_for(labels: Iterable[str]) -> tuple[list[str], set[str]]:
    """The further fonts that these labels need, and the characters that none here has."""
    fonts, missing = [], set("".join(labels)) - set(_USUAL_CHARACTERS)
    installed = set(font_manager.get_font_names())
    for family in (_FONT, *_FALLBACKS):
        if missing and family in installed:
            font = font_manager.get_font(_file(family))
            if drawn := {character for character in missing if font.get_char_index(ord(character))}:
                fonts.append(family)
                missing -= drawn
    return fonts, missing


@contextmanager
def trimmed_font(folder: Path) -> Iterator[str]:
    """The name of a small cut of matplotlib's own font. Cutting the whole one for each PDF took half the job."""
    manager = font_manager.fontManager
    known = list(manager.ttflist)
    options = subset.Options(layout_features=[], legacy_kern=True, hinting=False, notdef_outline=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    files = {weight: folder / f"{weight}.ttf" for weight in ("normal", "bold")}
    for weight, file in files.items():
        font = subset.load_font(str(_file(_FONT, weight)), options, dontLoadGlyphNames=True)
        cutter = subset.Subsetter(options)
        cutter.populate(text=_USUAL_CHARACTERS)
        cutter.subset(font)
        for record in font["name"].names:
            if record.nameID in (1, 4, 6):
                record.string = record.toUnicode().replace("DejaVu", "Kithlab")
        font.save(file)
        font.close()
        manager.addfont(file)
    try:
        yield _TRIMMED
    finally:
        manager.ttflist[:] = known
        for file in files.values():
            file.unlink()
