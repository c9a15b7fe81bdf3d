"""Cells as ids, which are the user's own text less what nobody can see; and as numbers, with a point or a comma."""

import unicodedata
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray
from kithlab.data.reading.table import TEXT, Column, distinct, holds, matches, setting

# Whole numbers as R and Java write them, and any that shows as many decimals as its exponent. Others have lost digits.
_EXACT = r"^\d((\.\d\d?)?e\+0\d|\.\d+E(\d|1[0-4]))$" + "".join(rf"|^\d\.\d{{{n},}}[eE]\+{n:02}$" for n in range(15))
_ROUNDED = r"^-?\d(([.,]\d+)?[eE]\+\d\d|\.\d+E\d\d)$|^\d{17,}\.0$"
_LOST = "has lost digits as a number; store ids as text"
# With D for the decimal mark and T for that of thousands.
_SPELLING = r"^[-+]?((\d+|[1-9]\d{0,2}([T ']\d{3})+)([D]\d*)?|[D]\d+)([eE][-+]?\d+)?$"
_SPELLINGS = {marks[0]: _SPELLING.translate(str.maketrans("DT", marks)) for marks in (".,", ",.")}
NUMBER = "|".join(_SPELLINGS.values())


def read_ids(column: Column) -> pa.Array:
    """Text, or the integers of a typed table."""
    if pa.types.is_floating(column.cells.type):
        values = np.asarray(column.cells)
        column.refuse(abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1), _LOST)
        return (pa.array(values.astype(np.int64)) if (values == np.floor(values)).all() else column.cells).cast(TEXT)
    if column.cells.type != TEXT:
        with suppress(pa.ArrowException):
            return column.cells if pa.types.is_integer(column.cells.type) else column.cells.cast(TEXT)
        column.fail(0, f"is of type {column.cells.type}; an id is text or a number")
    if not pc.all(pc.string_is_ascii(column.cells)).as_py():
        spellings, codes = distinct(column.cells)
        texts = spellings.to_pylist()
        garbled = {text.encode().decode("cp1252", "replace") for text in texts if not text.isascii()}
        twins = np.array([text in garbled for text in texts])
        column.refuse(twins[codes], "is another id in a wrong encoding; save all of the file as UTF-8")
        composed = pa.array([unicodedata.normalize("NFC", text.replace("\u00a0", " ")) for text in texts], TEXT)
        column.change(composed.take(codes), "ids with accents or spaces put in their standard form")
    if column.table.separator in (",", ";", " ") and holds(column.cells, '"'):
        column.refuse(matches(column.cells, '^"[^"]*$'), "opens with a quote that does not close")
    if holds(column.cells, "+") or (column.cells[0].as_py()[:1].isdecimal() and holds(column.cells, ".")):
        spellings, codes = distinct(column.cells)
        exact = matches(spellings, _EXACT)
        written = pa.array([f"{float(text):.15g}" for text in spellings.filter(exact).to_pylist()], TEXT)
        column.refuse((matches(spellings, _ROUNDED) & ~exact)[codes], _LOST)
        column.change(pc.replace_with_mask(spellings, exact, written).take(codes), "ids such as 1e+05 written out")
    return column.cells


def has_point_zero(ids: pa.Array) -> bool:
    return holds(ids, ".,") and any(pc.any(pc.ends_with(ids, end)).as_py() for end in (".0", ",0", ".00", ",00"))


def drop_point_zero(*columns: Column) -> None:
    """In columns of one set of ids, 12.0 is 12 unless other ids have fractions, as floating point leaves it."""
    pointed = [column for column in columns if has_point_zero(column.cells)]
    for column in () if any(matches(each.cells, r"^-?\d+[.,]\d*[1-9]").any() for each in pointed) else pointed:
        whole = pc.replace_substring_regex(column.cells, r"^(-?\d+)[.,]0+$", r"\1")
        column.change(whole, "ids such as 12.0 read as 12")


def is_numeric(cells: pa.Array) -> bool:
    return str(cells.type).startswith(("int", "uint", "float", "double", "decimal", "bool"))


def read_numbers(column: Column) -> FloatArray:
    if column.cells.type == pa.float32():
        # By way of text, 0.2 stays the 0.2 of a stated scale and does not become 0.200000003.
        levels, codes = distinct(column.cells)
        column.cells = levels.cast(TEXT).cast(pa.float64()).take(codes)
    if column.cells.type != TEXT and not is_numeric(column.cells):
        column.fail(0, "is not a number")
    values = _from_text(column) if column.cells.type == TEXT else _floats(column.cells)
    column.refuse(~np.isfinite(values), "is not a finite number")
    return values + 0.0  # a writable copy, and -0 becomes 0


def _floats(cells: pa.Array) -> FloatArray:
    return np.asarray(cells.cast(pa.float64(), safe=False))


def _from_text(column: Column) -> FloatArray:
    cells, settings = column.cells, column.table.settings
    decimal, has_points = settings.get("decimal"), holds(cells, ".")
    # Where semicolons separate the cells, 1.234 is as likely to be a thousand and more.
    if not has_points or decimal == "." or (decimal is None and column.table.separator != ";"):
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.float64())  # a failing cast is slow, so fail on a few cells
            values, settings["decimal"] = _floats(cells), "." if has_points else decimal
            return values
    spellings, codes = distinct(cells)
    spellings = pc.replace_substring(pc.utf8_normalize(spellings, "NFKC"), "−", "-")
    valid = {mark: matches(spellings, _SPELLINGS[mark])[codes] for mark in _SPELLINGS}
    marked, mark = matches(spellings, "[.,]")[codes], decimal or max(valid, key=lambda mark: valid[mark].sum())
    if decimal is None and marked.any():
        settings["decimal"] = mark
        if valid["."].all() and valid[","].all():
            column.ask(int(marked.argmax()), f"may have decimals or thousands; give the mark as {setting('decimal')}")
    written_otherwise = (valid["."] | valid[","])[valid[mark].argmin()]
    cure = f" with {mark!r} as the decimal mark; see {setting('decimal')}" if written_otherwise else ""
    other = f"; if it means no value, give {setting('missing')}"
    column.refuse(~valid[mark], f"is not a number{cure or other}" + ", or weight=none" * (column.role == "weight"))
    bare = pc.replace_substring_regex(spellings, "[ ',]" if mark == "." else "[ '.]", "")
    return _floats(pc.replace_substring(bare, ",", "."))[codes]
