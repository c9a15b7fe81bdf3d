"""The fonts that a study's figures are set in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fontTools import subset  # type: ignore[import-untyped]
from matplotlib import font_manager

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
        font, cutter = (
            subset.load_font(str(_file(_FONT, weight)), options, dontLoadGlyphNames=True),
            subset.Subsetter(options),
        )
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
