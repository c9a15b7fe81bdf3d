"""Cells as numbers, with a decimal point or a decimal comma."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray
from kithlab.data.reading.table import Column, distinct, is_text, matches, setting

Decimal = Literal[".", ","]


def _spelling(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)"
    return rf"^[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$"


_SPELLINGS: dict[Decimal, str] = {".": _spelling(".", ","), ",": _spelling(",", ".")}
NUMBER = "|".join(_SPELLINGS.values())


def is_numeric(cells: pa.Array) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return any(is_kind(cells.type) for is_kind in kinds)


def read_numbers(
    column: Column, decimal: Decimal | None, separator: str | None = None
) -> tuple[FloatArray, Decimal | None]:
    """Finite numbers, and the decimal mark if it was stated or the cells show it."""
    cells = column.filled()
    if is_text(cells):
        values, decimal = _from_text(column, cells, decimal, separator)
    elif not is_numeric(cells):
        column.fail(0, "is not a number")
    elif cells.type == pa.float32():
        # By way of text, 0.2 stays the 0.2 of a stated scale and does not become 0.200000003.
        levels, codes = distinct(cells)
        values = _floats(levels.cast(pa.string()))[codes]
    else:
        values = _floats(cells)
    column.refuse(~np.isfinite(values), "is not a finite number")
    return values + 0.0, decimal  # a writable copy, and -0 becomes 0


def _floats(cells: pa.Array) -> FloatArray:
    return np.asarray(cells.cast(pa.float64(), safe=False))


def _from_text(
    column: Column, cells: pa.Array, decimal: Decimal | None, separator: str | None
) -> tuple[FloatArray, Decimal | None]:
    has_points = pc.any(pc.match_substring(cells, ".")).as_py()
    # Where semicolons separate the cells, 1.234 is as likely to be a thousand and more.
    if not has_points or decimal == "." or (decimal is None and separator != ";"):
        try:
            cells[:100].cast(pa.float64())  # a failing cast is slow, so fail on a few cells
            return _floats(cells), "." if has_points else decimal
        except pa.ArrowInvalid:
            pass
    spellings, codes = distinct(cells)
    spellings = pc.replace_substring(pc.utf8_normalize(spellings, "NFKC"), "−", "-")
    valid = {mark: matches(spellings, _SPELLINGS[mark])[codes] for mark in _SPELLINGS}
    if decimal is None and valid["."].all() and valid[","].all():
        column.refuse(
            matches(spellings, "[.,]")[codes],
            f"may have decimals or thousands; give the decimal mark with {setting('decimal')}",
        )
    mark = decimal or max(valid, key=lambda mark: valid[mark].sum())
    first_bad = (~valid[mark]).argmax()
    written_otherwise = valid["."][first_bad] or valid[","][first_bad]
    hint = f" with {mark!r} as the decimal mark; see {setting('decimal')}" if written_otherwise else ""
    column.refuse(~valid[mark], f"is not a number{hint}")
    bare = pc.replace_substring_regex(spellings, "[ ',]" if mark == "." else "[ '.]", "")
    shown = decimal or (mark if matches(spellings, "[.,]").any() else None)
    return _floats(pc.replace_substring(bare, ",", "."))[codes], shown
