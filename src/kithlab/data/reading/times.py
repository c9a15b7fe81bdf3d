"""One axis for all times: Unix seconds for the calendar, plain numbers (years, steps) as they are."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Literal

import numpy as np
import pyarrow as pa

from kithlab.base.arrays import FloatArray
from kithlab.data.reading.cells import NUMBER, is_numeric, read_numbers
from kithlab.data.reading.dates import DAY, read_dates, seconds_of
from kithlab.data.reading.table import TEXT, Column, Table, distinct, matches, setting
from kithlab.errors import KithlabError, unknown

TimeKind = Literal["date", "number"]

_PER_SECOND = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
# Unix seconds of 1973 to 2128. The units' ranges do not overlap.
_EARLIEST, _LATEST = 1e8, 5e9
_DIGIT_PATTERNS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SPREADSHEET_1970 = 25_569
# What databases, spreadsheets and people write for "unknown" or "never".
_NO_DATES = (
    "0001-01-01 1000-01-01 1601-01-01 1753-01-01 1800-01-01 1899-12-30 1900-01-01 1901-01-01 1901-12-13 1904-01-01 "
    "1970-01-01 2038-01-19 2079-06-06 2099-01-01 2099-12-31 2106-02-07 2262-04-11 2999-12-31 9999-01-01 9999-09-09 "
    "9999-12-31"
)
# With the days around them, which a time zone can make of them.
_NO_DAYS = np.array(_NO_DATES.split(), "datetime64[D]").astype(np.int64)[:, None] + [-1, 0, 1]
_NO_YEARS = (-1, 0, 9999)


def is_calendar(cells: pa.Array) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def read_times(column: Column, named_date: bool = False) -> tuple[FloatArray, TimeKind]:
    cells, time_format = column.cells, column.table.settings.get("time_format")
    if is_calendar(cells):
        return seconds_of(cells), "date"
    if cells.type != TEXT and not is_numeric(cells):
        column.fail(0, "is neither a number nor a date")
    if time_format and "%" in time_format:
        return _with_pattern(column, cells, time_format), "date"
    if time_format and time_format not in (units := (*_PER_SECOND, "spreadsheet", "number")):
        raise KithlabError(f"{setting('time_format')}: {unknown('unit', time_format, units)}, or give a pattern")
    if cells.type == TEXT and matches(cells[:: max(1, len(cells) // 1000)], NUMBER).mean() < 0.5:
        return read_dates(column), "date"

    numbers = read_numbers(column)
    time_format = column.table.settings["time_format"] = time_format or _format_of(column, numbers, named_date)
    if time_format == "number":
        return numbers, "number"
    if time_format == "spreadsheet":
        seconds = np.round((numbers - _SPREADSHEET_1970) * DAY)
    elif "%" in time_format:
        seconds = _with_pattern(column, pa.array(numbers.astype(np.int64)), time_format)
    else:
        seconds = numbers / _PER_SECOND[time_format]
    column.refuse((seconds < -6e10) | (seconds > 2.5e11), f"is no date when read as {time_format}")
    return seconds, "date"


def _with_pattern(column: Column, cells: pa.Array, pattern: str) -> FloatArray:
    import pandas as pd

    spellings, codes = distinct(cells.cast(TEXT))
    try:
        parsed = pa.array(pd.to_datetime(spellings.to_pandas(), format=pattern, utc=True, errors="coerce"))
    except (ValueError, re.error) as error:
        raise KithlabError(f"{setting('time_format')}: {pattern!r} is no valid pattern ({error})") from None
    column.refuse(np.asarray(parsed.is_null())[codes], f"does not match {pattern!r}, given as {setting('time_format')}")
    return seconds_of(parsed)[codes]


def refuse_placeholders(column: Column, values: FloatArray, dated: bool) -> None:
    """A well-known stand-in for no date, over ten years and half the others' span away from them."""
    suspect = np.isin(np.floor(values / DAY).astype(np.int32), _NO_DAYS) if dated else np.isin(values, _NO_YEARS)
    if suspect.any() and not suspect.all():
        low, high = values[~suspect].min(), values[~suspect].max()
        far = max((high - low) / 2, 10 * (366 * DAY if dated else 1))
        suspect &= ((values < low - far) | (values > high + far)) & (dated or 1000 <= low <= high <= 2200)
        column.refuse(suspect, "can only be a placeholder. List it as --missing, or give --columns time=none")


def calendar_format(numbers: FloatArray) -> str | None:
    """The Unix unit or the pattern of digits that makes dates of these numbers, if there is one."""
    middle = float(np.quantile(numbers, 0.5, method="lower"))
    digits = f"{middle:.0f}"
    if len(digits) in _DIGIT_PATTERNS and digits[:2] in ("19", "20"):
        days = np.unique(numbers[:: max(1, len(numbers) // 1000)] // 10 ** (len(digits) - 8))
        valid = (abs(days // 100 % 100 - 6.5) < 6) & (abs(days % 100 - 16) < 16)
        # A Unix time that starts like this is in 1976 or after 2030; 8 digits are none at all.
        if valid.all() or (len(digits) in (8, 14) and valid.mean() >= 0.5):
            return _DIGIT_PATTERNS[len(digits)]
    return next((unit for unit, n in _PER_SECOND.items() if _EARLIEST <= middle / n < _LATEST), None)


def _format_of(column: Column, numbers: FloatArray, named_date: bool) -> str:
    found = calendar_format(numbers)
    options = f"Correct it, list it as --missing, or say what the numbers are with {setting('time_format')}"
    if found in _PER_SECOND:
        seconds = abs(numbers) / _PER_SECOND[found]
        stray = (seconds < _LATEST / 1000) | (seconds > 2 * _LATEST)
        column.refuse(stray, f"is far from the others, which are Unix {found}. {options}")
    if found:
        return found
    if np.median(numbers) < _EARLIEST / 1000:
        column.refuse(numbers >= _EARLIEST, f"is a Unix time among small numbers. {options}: number")
    # Days since 1900, as a spreadsheet shows dates that lost their format: 1954 to 2064.
    days = numbers[~np.isin(numbers, _NO_DAYS + _SPREADSHEET_1970)]
    fits = len(days) > 0 and days.min() > 20_000 and days.max() < 60_000
    return "spreadsheet" if named_date and fits else "number"


def parse_cut(value: int | float | str | date | datetime, time_kind: TimeKind | None) -> float:
    """A split's `validation_from` or `test_from` on the axis of the log's times."""
    if time_kind is None:
        raise KithlabError(f"the split is cut at {value}, but the data has no time column")
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    column = Column(pa.array([text], TEXT), "cut", lambda _: "split", Table("split", [], None, str))
    with suppress(KithlabError):
        if time_kind == "number":
            return float(read_numbers(column)[0])
        if re.fullmatch(r"\d{4}(\.0)?", text):
            return float(np.datetime64(text[:4], "s").astype(int))
        values, kind = read_times(column)
        if kind == "date" and not column.table.questions:
            return float(values[0])
    needed = "a year, a date such as 2017-06-30 or a Unix time" if time_kind == "date" else "a plain number"
    raise KithlabError(column.about(0, f"must be {needed}, to be compared with the data's times"))
