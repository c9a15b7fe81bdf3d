"""Cells as ids, which are the user's own text less what nobody can see; and as numbers, with a point or a comma."""

import unicodedata
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray
from kithlab.data.reading.table import Column, distinct, flags, is_text, matches, setting

POINT_ZERO = r"^\d+\.0$"
# Text that spares most files the pattern, the pattern, and the cause.
_NO_IDS = (
    ("E+", r"^\d[.,]\d+E\+(1[1-9]|[2-9]\d)$", "has lost digits in a spreadsheet; store ids as text"),
    ("@", r"\w@\w.*[,;].*\w@\w", "lists several addresses; give each a row of its own"),
)


def read_ids(column: Column, keep_point: bool = False) -> pa.Array:
    cells = column.filled()
    if not is_text(cells):
        return _as_text(column, cells)
    ids = _counted(column, column.cells, cells, "ids with padding removed")
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        spellings, codes = distinct(ids)
        texts = spellings.to_pylist()
        garbled = {text.encode().decode("cp1252", "replace") for text in texts if not text.isascii()}
        twins = np.array([text in garbled for text in texts])
        column.refuse(twins[codes], "is another id in a wrong encoding; save all of the file as UTF-8")
        composed = [unicodedata.normalize("NFC", text.replace("\u00a0", " ")) for text in texts]
        composed_ids = pa.array(composed, pa.large_string()).take(codes)
        ids = _counted(column, ids, composed_ids, "ids with accents or spaces put in their standard form")
    for sign, pattern, problem in _NO_IDS:
        if pc.any(pc.match_substring(ids, sign)).as_py():
            column.refuse(matches(ids, pattern), problem)
    # A column that went through floating point has 12.0 throughout where another has 12.
    if not keep_point and ids[0].as_py().endswith(".0") and matches(ids, POINT_ZERO).all():
        ids = _counted(column, ids, pc.utf8_slice_codeunits(ids, 0, -2), "ids such as 12.0 read as 12")
    return ids


def _counted(column: Column, before: pa.Array, after: pa.Array, reason: str) -> pa.Array:
    column.changed[reason] += int(flags(pc.not_equal(before, after)).sum())
    return after


def _as_text(column: Column, cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        values = np.asarray(cells)
        column.refuse(np.isnan(values), "is empty")
        exact_below = 2.0 ** (np.finfo(values.dtype).nmant + 1)
        column.refuse(abs(values) > exact_below, "has lost digits as a floating-point number; store ids as text")
        if (values == np.floor(values)).all():
            cells = pa.array(values.astype(np.int64))
    try:
        return cells.cast(pa.large_string())
    except pa.ArrowException:
        column.fail(0, f"is of type {cells.type}; an id is text or a number")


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
