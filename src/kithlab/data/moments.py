"""Times that stand outside a log, read as a log's are."""

import re
from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pyarrow as pa

from kithlab.base.arrays import FloatArray
from kithlab.data.reading.cells import read_numbers
from kithlab.data.reading.table import TEXT, Column, Table
from kithlab.data.reading.times import TimeKind, read_times
from kithlab.errors import KithlabError


def _column(cells: pa.Array) -> Column:
    return Column(cells.cast(TEXT), "cut", lambda _: "split", Table("split", [], None, str))


def dates_in(cells: pa.Array) -> FloatArray | None:
    """Unix seconds, if the cells are dates that can be read only one way."""
    with suppress(KithlabError):
        values, kind = read_times(column := _column(cells))
        if kind == "date" and not column.table.questions:
            return values
    return None


def parse_cut(value: int | float | str | date | datetime, time_kind: TimeKind | None) -> float:
    """A split's `validation_from` or `test_from` on the axis of the log's times."""
    if time_kind is None:
        raise KithlabError(f"the split is cut at {value}, but the data has no time column")
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    column = _column(pa.array([text]))
    if time_kind == "number":
        with suppress(KithlabError):
            return float(read_numbers(column)[0])
    elif re.fullmatch(r"\d{4}(\.0)?", text):
        return float(np.datetime64(text[:4], "s").astype(int))
    elif (dates := dates_in(column.cells)) is not None:
        return float(dates[0])
    needed = "a year, a date such as 2017-06-30 or a Unix time" if time_kind == "date" else "a plain number"
    raise KithlabError(column.about(0, f"must be {needed}, to be compared with the data's times"))
