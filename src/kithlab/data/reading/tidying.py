"""Rows inside a table that are no data, and the last word on a doubtful first row."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import BoolArray
from kithlab.data.reading.heading import Heading, header_question
from kithlab.data.reading.names import is_known
from kithlab.data.reading.table import PADDING, Table, distinct, flags, matches, plain
from kithlab.errors import KithlabError


def tidy(table: Table, heading: Heading, comments: str | None) -> Table:
    """Drop and count blank rows, repeats of the header, and rows whose first cell matches `comments`."""
    reasons = {"blank rows": _rows_equal_to(table, [""] * heading.width)}
    if table.names:
        reasons["repeats of the header"] = _rows_equal_to(table, table.names)
    if comments:
        reasons["comment lines"] = matches(table.columns[0], comments)
    table.drop(reasons)
    if not len(table):
        raise KithlabError(f"{table.file}: the file has no rows of data")
    if heading.doubtful:
        _check_first_row(table)
    return table


def _rows_equal_to(table: Table, cells: list[str]) -> BoolArray:
    equal = np.ones(len(table), bool)
    for column, cell in zip(table.columns, cells, strict=True):
        if not equal.any():
            break
        left = column if equal.all() else column.filter(pa.array(equal))
        equal[equal.copy()] = flags(pc.equal(pc.utf8_trim(left, PADDING), cell))
    return equal


def _check_first_row(table: Table) -> None:
    """Among ids that come again and again, a first row of words that never do may be a header."""
    first = [column[0].as_py().strip(PADDING) for column in table.columns]
    columns = [column for column, cell in zip(table.columns, first, strict=True) if cell]
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks])
    _, codes = distinct(pc.utf8_trim(plain(cells), PADDING))
    lonely = (np.bincount(codes)[codes] == 1).reshape(len(columns), -1).all(axis=0)
    if len(table) > 1 and lonely[0] and (lonely[1:].mean() < 0.1 or any(map(is_known, first))):
        raise header_question(table.place(0), first)
