"""Dates as people write them, turned into Unix seconds. A time without a zone is taken as UTC."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.data.reading.table import TEXT, Column, distinct, setting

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


def seconds_of(stamps: pa.Array) -> FloatArray:
    """Arrow's dates or timestamps, of any unit and zone."""
    stamps = stamps.cast(pa.timestamp("ms")) if pa.types.is_date(stamps.type) else stamps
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
    midnight = pc.if_else(pc.match_substring(cells, ":"), pa.scalar("", TEXT), pa.scalar(" 0:00", TEXT))
    # Cut at the first colon, even millions of distinct times have few distinct halves.
    cells = pc.split_pattern(pc.binary_join_element_wise(cells, midnight, pa.scalar("", TEXT)), ":", max_splits=1)
    (heads, head_of), (tails, tail_of) = (distinct(pc.list_element(cells, half)) for half in (0, 1))
    texts, hours = zip(*map(_day_and_hour, heads.to_pylist()), strict=True)
    days, day_of = distinct(pa.array(texts))
    after_hour, half, zoned = np.array([_after_hour(tail) for tail in tails.to_pylist()]).T
    hour, half, zoned = np.array(hours)[head_of], half.astype(np.int8)[tail_of], zoned.astype(bool)[tail_of]
    hour = np.where(half == 0, hour, np.where(hour <= 12, hour % 12 + 12 * (half == 2), np.nan))
    column.refuse(np.isnan(clock := hour * 3600 + after_hour[tail_of]), _UNREADABLE)
    column.table.changed["times without a zone, among others with one, read as UTC"] += int(
        (~zoned).sum() * zoned.any()
    )
    rows, readings = day_of[head_of], np.array([_readings(day) for day in days.to_pylist()]).T
    return np.asarray(readings[_choose_order(column, readings, rows)][rows] * DAY + clock)


def looks_like_date(text: str) -> bool:
    head = (re.sub(_YEAR_LAST, r"\1 \3 \2", text) + " 0").partition(":")[0]
    return not np.isnan(_readings(_day_and_hour(head)[0])).all()


def _day_and_hour(head: str) -> tuple[str, float]:
    found = re.fullmatch(r"(.*\D)([01]?\d|2[0-3])", head)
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
    return [_days(text, order if re.fullmatch(r"\d\d? \d+ \d+", text) else _PATTERNS) for order in _ORDERS.values()]


def _days(text: str, patterns: str) -> float:
    for pattern in patterns.split(",") if re.fullmatch(r"M?\d+( M?\d+){1,2}", text) else ():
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
        options += "; for the year first, give a pattern such as --time-format %y-%m-%d" * (2 in possible)
        column.ask(int(differing[rows].argmax()), f"could have {orders} first; say which with {options}")
    elif list(possible) in ([0], [1]):
        column.table.settings["day_first"] = bool(possible[0] == 0)
    return int(possible[0])
