"""One axis for all times: Unix seconds for dates, in UTC unless they name a zone; years and steps as they are."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.data.reading.cells import NUMBER, is_numeric, read_numbers
from kithlab.data.reading.table import TEXT, Column, distinct, matches, setting
from kithlab.errors import KithlabError, unknown

TimeKind = Literal["date", "number"]
CALENDAR = {pa.timestamp("s").id, pa.date32().id, pa.date64().id}
_PER_SECOND = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
# Unix seconds of 1973 to 2128. The units' ranges do not overlap.
_EARLIEST, _LATEST = 1e8, 5e9
_DIGIT_PATTERNS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SPREADSHEET_1970 = 25_569
# What databases, spreadsheets and people write for "unknown" or "never".
_NO_DATES = "0001-01-01 1000-01-01 1601-01-01 1753-01-01 1800-01-01 1899-12-30 1900-01-01 1901-01-01 1901-12-13 "
_NO_DATES += "1904-01-01 1970-01-01 2038-01-19 2079-06-06 2099-01-01 2099-12-31 2106-02-07 2262-04-11 2999-12-31 "
_NO_DATES += "9999-01-01 9999-09-09 9999-12-31"
# With the days around them, which a time zone can make of them.
_NO_DAYS = np.array(_NO_DATES.split(), "datetime64[D]").astype(np.int64)[:, None] + [-1, 0, 1]
DAY = 86_400
# How their names begin in English, German, French and Spanish.
_MONTHS = "jan|ene f[eé][bv] m[aä]r|mrz a[pvb]r ma[yi] jui?n jui?l aug|ao[uû]|ago sep o[ck]t nov d[eéi][cz]"
# Of a date's words, where M marks a month that was named: those with one reading, and those of each order.
_PATTERNS = "%Y %m %d,%d M%m %Y,M%m %d %Y,%Y M%m %d,%Y %d M%m,%d M%m %y,M%m %d %y,M%m %Y,%Y M%m,%Y %m,%m %Y"
_ORDERS = {"day": "%d %m %Y,%d %m %y", "month": "%m %d %Y,%m %d %y", "year": "%y %m %d"}
_FILLER = r"(mon|tue|wed|thu|fri|sat|sun)\w*|st|nd|rd|th|of|at|de|t|[年月日년월일]"
_ZONES = {"": 0, "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_MINUTES = r"([0-5]\d)(?::((?:[0-5]\d|60)(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
_ZONE = r" *([a-z]*) *(?:([-+])([01]?\d):?([0-5]\d)?)?(?: *\(.*\)|\[.*\])?"
_YEAR_LAST = r"^([A-Za-z]{3} [A-Za-z]{3} +\d\d?) (\d\d:.*) (\d{4})$"
_UNREADABLE = f"is no time that can be read; give its pattern with {setting('time_format')}, or list it as --missing"


def read_times(column: Column, named_date: bool = False) -> tuple[FloatArray, TimeKind]:
    cells, time_format = column.cells, column.table.settings.get("time_format")
    if cells.type.id in CALENDAR:
        return _seconds_of(cells), "date"
    if time_format and "%" in time_format and (cells.type == TEXT or is_numeric(cells)):
        return _with_pattern(column, cells, time_format), "date"
    if time_format and time_format not in (units := (*_PER_SECOND, "spreadsheet", "number")):
        raise KithlabError(f"{setting('time_format')}: {unknown('unit', time_format, units)}, or give a pattern")
    if cells.type == TEXT and matches(cells[:: max(1, len(cells) // 1000)], NUMBER).mean() < 0.5:
        return _read_dates(column), "date"

    numbers = read_numbers(column)
    time_format = column.table.settings["time_format"] = time_format or _format_of(column, numbers, named_date)
    if time_format == "number":
        return numbers, "number"
    if "%" in time_format:
        return _with_pattern(column, pa.array(numbers.astype(np.int64)), time_format), "date"
    seconds = numbers / n if (n := _PER_SECOND.get(time_format)) else np.round((numbers - _SPREADSHEET_1970) * DAY)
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
    return _seconds_of(parsed)[codes]


def refuse_placeholders(column: Column, values: FloatArray, dated: bool) -> None:
    """A well-known stand-in for no date, over ten years and half the others' span away from them."""
    suspect = np.isin(np.floor(values / DAY).astype(np.int32), _NO_DAYS) if dated else np.isin(values, (-1, 0, 9999))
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
    if not found and np.median(numbers) < _EARLIEST / 1000:
        column.refuse(numbers >= _EARLIEST, f"is a Unix time among small numbers. {options}: number")
    # Days since 1900, as a spreadsheet shows dates that lost their format: 1954 to 2064.
    days = numbers[:0] if found else numbers[~np.isin(numbers, _NO_DAYS + _SPREADSHEET_1970)]
    fits = len(days) > 0 and days.min() > 20_000 and days.max() < 60_000
    return found or ("spreadsheet" if fits and (named_date or (days % 1).any()) else "number")


def _seconds_of(stamps: pa.Array) -> FloatArray:
    """Arrow's dates or timestamps, of any unit and zone."""
    stamps = stamps.cast(pa.timestamp("ms")) if pa.types.is_date(stamps.type) else stamps
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[stamps.type.unit]
    whole, rest = np.divmod(np.asarray(stamps.cast(pa.int64())), per_second)
    return np.asarray(whole + rest / per_second)


def _read_dates(column: Column) -> FloatArray:
    cells = column.cells
    for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(iso)  # a failing cast is slow, so fail on a few cells
            return _seconds_of(cells.cast(iso))

    cells = pc.replace_substring_regex(cells, _YEAR_LAST, r"\1 \3 \2") if re.match(_YEAR_LAST, str(cells[0])) else cells
    # Cut at the first colon, even millions of distinct times have few distinct halves. A bare date is at 0:00.
    halves = pc.split_pattern(cells, ":", max_splits=1)
    timed = np.diff(starts := halves.offsets.to_numpy()) == 2
    heads, head_of = distinct(halves.values.take(starts[:-1]))
    tails, tail_of = distinct(halves.values.take(pa.array(starts[1:] - 1, mask=~timed)))
    texts, hours = zip(*map(_day_and_hour, heads.to_pylist(), np.bincount(head_of, timed) > 0), strict=True)
    days, day_of = distinct(pa.array(texts))
    after_hour, half, zoned = np.array([_after_hour("00" if tail is None else tail) for tail in tails.to_pylist()]).T
    hour, half, zoned = np.array(hours)[head_of], half.astype(np.int8)[tail_of], zoned.astype(bool)[tail_of]
    hour = np.where(half == 0, hour, np.where(hour <= 12, hour % 12 + 12 * (half == 2), np.nan))
    column.refuse(np.isnan(clock := hour * 3600 + after_hour[tail_of]), _UNREADABLE)
    column.table.changed["times without the zone that others have, read as UTC"] += int((~zoned).sum() * zoned.any())
    rows, readings = day_of[head_of], np.array([_readings(day) for day in days.to_pylist()]).T
    return np.asarray(readings[_choose_order(column, readings, rows)][rows] * DAY + clock)


def looks_like_date(text: str) -> bool:
    head, colon, _ = re.sub(_YEAR_LAST, r"\1 \3 \2", text).partition(":")
    return not np.isnan(_readings(_day_and_hour(head, bool(colon))[0])).all()


def _day_and_hour(head: str, has_hour: bool) -> tuple[str, float]:
    found = re.fullmatch(r"(.*\D)([01]?\d|2[0-3])", head if has_hour else f"{head} 0")
    return (found[1], float(found[2])) if found else (head, np.nan)


def _after_hour(tail: str) -> tuple[float, int, bool]:
    """Seconds to add to the hour for UTC; 1 for AM, 2 for PM, else 0; whether a zone is named."""
    if not (found := re.fullmatch(_MINUTES + _ZONE, tail.lower())) or found[4] not in _ZONES:
        return np.nan, 0, False
    minute, second, half, zone, sign, hours, minutes = found.groups("")
    offset = int(f"{sign}1") * (int(hours) * 60 + int(minutes or 0)) if sign else _ZONES[zone] * 60
    return (int(minute) - offset) * 60 + float(second.replace(",", ".") or 0), "_ap".find(half), bool(zone or sign)


def _readings(text: str) -> list[float]:
    """Days since 1970 in each of the orders; NaN for none."""
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", text.lower()) if not re.fullmatch(_FILLER, word)]
    months = (next((f"M{n}" for n, name in enumerate(_MONTHS.split(), 1) if re.match(name, w)), w) for w in words)
    # Two bare numbers, such as 5.2019, are a month only with a dash or a slash between them.
    text = "" if re.fullmatch(r"\d+[., ]+\d+ ?", text) else " ".join(months)
    days = [np.nan] * len(_ORDERS)
    for at, order in enumerate(_ORDERS.values() if re.fullmatch(r"M?\d+( M?\d+){1,2}", text) else ()):
        for pattern in (order if re.fullmatch(r"\d\d? \d+ \d+", text) else _PATTERNS).split(",")[::-1]:
            with suppress(ValueError):
                days[at] = (datetime.strptime(text, pattern) - datetime(1970, 1, 1)).days
    return days


def _choose_order(column: Column, readings: FloatArray, rows: IntArray) -> int:
    """The one order of day, month and year that all the dates allow."""
    invalid, day_first = np.isnan(readings), column.table.settings.get("day_first")
    column.refuse(np.asarray(invalid.all(axis=0))[rows], _UNREADABLE)
    options = setting("day_first", "--day-first or --month-first")
    possible = np.flatnonzero(~invalid.any(axis=1))
    if day_first is not None or not len(possible):
        order = int(invalid[:2].sum(axis=1).argmin()) if day_first is None else int(not day_first)
        column.refuse(invalid[order][rows], f"is no date with the {list(_ORDERS)[order]} first; see {options}")
        return order
    if (differing := (readings[possible] != readings[possible[0]]).any(axis=0)).any():
        orders = " or ".join(f"the {list(_ORDERS)[order]}" for order in possible)
        options += "; for the year first, give a pattern such as --time-format %y-%m-%d" * (2 in possible)
        column.ask(int(differing[rows].argmax()), f"could have {orders} first; say which with {options}")
    elif list(possible) in ([0], [1]):
        column.table.settings["day_first"] = bool(possible[0] == 0)
    return int(possible[0])
