"""Cells as ids: the user's own text, less the differences that nobody can see."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.data.reading.table import Column, distinct, flags, is_text, matches

# Text that spares most files the pattern, the pattern, and the cause.
_NO_IDS = (
    ("E+", r"^\d[.,]\d+E\+(1[1-9]|[2-9]\d)$", "has lost digits in a spreadsheet; store ids as text"),
    ("@", r"\w@\w.*[,;].*\w@\w", "lists several addresses; give each a row of its own"),
)


def read_ids(column: Column) -> pa.Array:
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
    if ids[0].as_py().endswith(".0") and matches(ids, r"^\d+\.0$").all():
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
