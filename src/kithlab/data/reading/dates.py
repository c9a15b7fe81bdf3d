"""Dates as people write them, turned into Unix seconds. A time without a zone is taken as UTC."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.data.reading.table import TEXT, Column, distinct, setting
from kithlab.errors import KithlabError

DAY = 86_400
# English, German, French and Spanish.
_MONTH_NAMES = (
    "january januar janvier enero, february februar fevrier febrero, march marz mars marzo mrz, april avril abril, "
    "may mai mayo, june juni juin junio, july juli juillet julio, august aout agosto, september septembre septiembre, "
    "october oktober octobre octubre, november novembre noviembre, december dezember decembre diciembre"
)
# Of a date's words, where M marks a month that was named: those with one reading, and those of each order.
_PATTERNS = "%Y %m %d,%d M%m %Y,M%m %d %Y,%Y M%m %d,%Y %d M%m,%d M%m %y,M%m %d %y,M%m %Y,%Y M%m,%Y %m,%m %Y"
_ORDERS = {"day": "%d %m %Y,%d %m %y", "month": "%m %d %Y,%m %d %y", "year": "%y %m %d"}
_FILLER = re.compile(
    r"(mon|tue|wed|thu|fri|sat|sun)(day|s|sday|nesday|r|rs|rsday|urday)?|st|nd|rd|th|of|at|de|t|[年月日년월일]"
)
_ZONE_HOURS = {"": 0, "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4, "cdt": -5}
_ZONE_HOURS |= {"mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_AFTER_HOUR = re.compile(
    r"(?P<minute>[0-5]\d)(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))? *(?:(?P<half>[ap])\.?m\.?)? *"
    r"(?P<zone>[a-z]*) *(?:(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?(?: *\(.*\)|\[.*\])?"
)
_YEAR_LAST = r"^([A-Za-z]{3} [A-Za-z]{3} +\d\d?) (\d\d:.*) (\d{4})$"
_UNREADABLE = (
    f"is not a time that can be read; give its pattern with {setting('time_format')}, or drop it with --missing"
)


def seconds_of(stamps: pa.Array) -> FloatArray:
    """Arrow's dates or timestamps, of any unit and zone."""
    if pa.types.is_date(stamps.type):
        stamps = stamps.cast(pa.timestamp("ms"))
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[stamps.type.unit]
    whole, rest = np.divmod(np.asarray(stamps.cast(pa.int64())), per_second)
    return np.asarray(whole + rest / per_second)


def read_dates(column: Column) -> FloatArray:
    cells = column.cells
    for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(iso)  # a failing cast is slow, so fail on a few cells
            return seconds_of(cells.cast(iso))

    if re.match(_YEAR_LAST, cells[0].as_py()):
        cells = pc.replace_substring_regex(cells, _YEAR_LAST, r"\1 \3 \2")
    # Cut at the first colon, even millions of distinct times have few distinct halves.
    halves = pc.split_pattern(cells, ":", max_splits=1)
    starts = halves.offsets.to_numpy()
    timed = np.diff(starts) == 2
    heads, head_of = distinct(halves.values.take(starts[:-1]))
    tails, tail_of = distinct(halves.values.take(pa.array(starts[1:] - 1, mask=~timed)))
    del halves, starts
    pa.default_memory_pool().release_unused()
    has_hour = np.zeros(len(heads), bool)
    has_hour[head_of[timed]] = True
    texts, hours = zip(*map(_day_and_hour, heads.to_pylist(), has_hour), strict=True)
    days, day_of = distinct(pa.array(texts))

    hour = np.array(hours)[head_of]
    after_hour, half, zoned = np.array([_after_hour(tail) for tail in tails.to_pylist()]).T
    half, zoned = half.astype(np.int8)[tail_of], zoned.astype(bool)[tail_of]
    hour = np.where(half == 0, hour, np.where(hour <= 12, hour % 12 + 12 * (half == 2), np.nan))
    clock = hour * 3600 + after_hour[tail_of]
    column.refuse(np.isnan(clock) | (has_hour[head_of] != timed), _UNREADABLE)
    if zoned.any():
        column.table.changed["times without a zone, among others with one, read as UTC"] += int((~zoned).sum())

    rows = day_of[head_of]
    readings = np.array([_readings(day) for day in days.to_pylist()]).T
    return np.asarray(readings[_choose_order(column, readings, rows)][rows] * DAY + clock)


def read_with_pattern(column: Column, cells: pa.Array, pattern: str) -> FloatArray:
    import pandas as pd

    spellings, codes = distinct(cells.cast(TEXT))
    try:
        parsed = pa.array(pd.to_datetime(spellings.to_pandas(), format=pattern, utc=True, errors="coerce"))
    except (ValueError, re.error) as error:
        raise KithlabError(f"{setting('time_format')}: {pattern!r} is no valid pattern ({error})") from None
    unread = np.asarray(parsed.is_null())[codes]
    column.refuse(unread, f"does not match {pattern!r}, given as {setting('time_format')}")
    return seconds_of(parsed)[codes]


def looks_like_date(text: str) -> bool:
    head, colon, _ = re.sub(_YEAR_LAST, r"\1 \3 \2", text).partition(":")
    return not np.isnan(_readings(_day_and_hour(head, bool(colon))[0])).all()


def _day_and_hour(head: str, has_hour: bool) -> tuple[str, float]:
    if not has_hour:
        return head, 0.0
    found = re.fullmatch(r"(.*\D)([01]?\d|2[0-3])", head)
    return (found[1], float(found[2])) if found else (head, np.nan)


def _after_hour(tail: str | None) -> tuple[float, int, bool]:
    """Seconds to add to the hour for UTC; 1 for AM, 2 for PM, else 0; whether a zone is named."""
    if tail is None:
        return 0, 0, False
    found = _AFTER_HOUR.fullmatch(unicodedata.normalize("NFKC", tail).lower())
    if not found or found["zone"] not in _ZONE_HOURS:
        return np.nan, 0, False
    offset = _ZONE_HOURS[found["zone"]] * 3600
    if found["sign"]:
        offset = int(f"{found['sign']}1") * (int(found["hours"]) * 3600 + int(found["minutes"] or 0) * 60)
    seconds = int(found["minute"]) * 60 + float((found["second"] or "0").replace(",", "."))
    return seconds - offset, {"a": 1, "p": 2}.get(found["half"], 0), bool(found["zone"] or found["sign"])


def _as_month(word: str) -> str:
    start = " " + unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    months = [n for n, names in enumerate(f" {_MONTH_NAMES}".split(","), 1) if len(start) > 3 and start in names]
    return f"M{months[0]}" if len(months) == 1 else word


def _readings(text: str) -> list[float]:
    """Days since 1970 in each of the orders; NaN for none."""
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", text.lower()) if not _FILLER.fullmatch(word)]
    # Two bare numbers, such as 5.2019, are a month only with a dash or a slash between them.
    if not 2 <= len(words) <= 3 or re.fullmatch(r"\d+[., ]+\d+ ?", text):
        return [np.nan] * len(_ORDERS)
    text = " ".join(map(_as_month, words))
    return [_days(text, order if re.fullmatch(r"\d\d? \d+ \d+", text) else _PATTERNS) for order in _ORDERS.values()]


def _days(text: str, patterns: str) -> float:
    for pattern in patterns.split(","):
        with suppress(ValueError):
            return (datetime.strptime(text, pattern) - datetime(1970, 1, 1)).days
    return np.nan


def _choose_order(column: Column, readings: FloatArray, rows: IntArray) -> int:
    """The one order of day, month and year that all the dates allow."""
    invalid, day_first = np.isnan(readings), column.table.settings.get("day_first")
    column.refuse(np.asarray(invalid.all(axis=0))[rows], _UNREADABLE)
    options = setting("day_first", "--day-first or --month-first")
    possible = np.flatnonzero(~invalid.any(axis=1))
    if day_first is not None or not len(possible):
        order = int(invalid[:2].sum(axis=1).argmin()) if day_first is None else int(not day_first)
        reason = "as the other dates have it" if day_first is None else f"as set by {options}"
        column.refuse(invalid[order][rows], f"is no date with the {list(_ORDERS)[order]} first, {reason}")
        return order
    if (differing := (readings[possible] != readings[possible[0]]).any(axis=0)).any():
        orders = " or ".join(f"the {list(_ORDERS)[order]}" for order in possible)
        year_first = f"; for the year first, give a pattern such as %y-%m-%d with {setting('time_format')}"
        column.ask(
            int(differing[rows].argmax()),
            f"could have {orders} first; say which with {options}{year_first * (2 in possible)}",
        )
    elif list(possible) in ([0], [1]):
        column.table.settings["day_first"] = bool(possible[0] == 0)
    return int(possible[0])
