"""Columns of a DataFrame handed to the Python interface, checked."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kithlab.base.arrays import BoolArray, FloatArray
from kithlab.data.reading.names import best_named
from kithlab.errors import KithlabError


def _column(frame: pd.DataFrame, name: str) -> "pd.Series[Any]":
    if not isinstance(frame, pd.DataFrame):
        raise KithlabError(f"a pandas DataFrame with a column {name!r} is needed, not a {type(frame).__name__}")
    if list(frame.columns).count(name) != 1:
        raise KithlabError(f"the table needs one column named {name!r}; it has {', '.join(map(repr, frame.columns))}")
    _refuse(frame, name, frame[name].isna().to_numpy(), "is missing")
    return frame[name]


def _refuse(frame: pd.DataFrame, name: str, bad: BoolArray, cause: str) -> None:
    if bad.any():
        raise KithlabError(f"the {name} in the row with index {frame.index[int(bad.argmax())]} {cause}")


def _as_arrow(column: "pd.Series[Any]") -> pa.Array:
    cells = pa.array(column)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def id_column(frame: pd.DataFrame, name: str) -> pa.Array:
    """Integers or text. A whole float is its integer, as pandas turns integers into floats so readily."""
    column = _column(frame, name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.dtype.categories.dtype)
    if column.dtype.kind == "f":
        too_long = column.abs().to_numpy() > 2.0 ** (np.finfo(column.to_numpy().dtype).nmant + 1)
        _refuse(frame, name, too_long, "has lost digits as a floating-point number; give ids as text")
    if column.dtype.kind == "f" and (column % 1 == 0).all():
        column = column.astype(np.int64)
    elif column.dtype.kind not in "iu":
        column = column.astype("str")
    return _as_arrow(column)


def number_column(frame: pd.DataFrame, name: str) -> FloatArray:
    values = pd.to_numeric(_column(frame, name), errors="coerce").to_numpy(np.float64)
    _refuse(frame, name, ~np.isfinite(values), "is not a finite number")
    return values


def time_column(frame: pd.DataFrame) -> FloatArray | None:
    """`time`, or else the one column that is called something like it, as in a file."""
    names = [str(name) for name in frame.columns]
    found = ["time"] if "time" in names else [names[at] for at in best_named(names, "time", list(range(len(names))))]
    if len(found) > 1:
        raise KithlabError(f"the time could be {' or '.join(found)}; name one of them 'time'")
    if not found:
        return None
    from kithlab.data.reading.times import times_of

    return times_of(_as_arrow(_column(frame, found[0])))
