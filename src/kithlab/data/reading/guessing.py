"""What a column's values say about its role, where no name does."""

from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray
from kithlab.data.reading.cells import NUMBER, is_numeric
from kithlab.data.reading.dates import looks_like_date
from kithlab.data.reading.groups import LISTED, is_list
from kithlab.data.reading.heading import CLOCK
from kithlab.data.reading.table import is_text, matches
from kithlab.data.reading.times import calendar_format, is_calendar


class Kind(Enum):
    EMPTY = auto()
    TEXT = auto()
    LISTS = auto()
    CLOCK = auto()
    DATES = auto()
    UNIX_TIMES = auto()
    YEARS = auto()
    AMOUNTS = auto()
    # Could be amounts or steps in time.
    NUMBERS = auto()


TIMES = (Kind.DATES, Kind.UNIX_TIMES)
QUANTITIES = (Kind.YEARS, Kind.AMOUNTS, Kind.NUMBERS)


def kind_of(sample: pa.Array) -> Kind:
    """Goes by the majority, so that a few bad cells are reported later and do not hide a column."""
    cells = sample.filter(pc.not_equal(sample, "")) if is_text(sample) else sample.drop_null()
    if not len(cells):
        return Kind.EMPTY
    if is_calendar(cells):
        return Kind.DATES
    if pa.types.is_time(cells.type):
        return Kind.CLOCK
    if is_list(cells):
        return Kind.LISTS
    if len(numbers := rough_numbers(cells)) >= len(cells) / 2:
        return _kind_of_numbers(numbers, bool(matches(cells.cast(pa.string()), "[.,]").any()))
    if not is_text(cells):
        return Kind.TEXT
    if matches(cells, CLOCK).mean() >= 0.5:
        return Kind.CLOCK
    if np.mean([looks_like_date(cell) for cell in cells[:50].to_pylist()]) >= 0.5:
        return Kind.DATES
    counts = np.asarray(pc.count_substring_regex(cells, "[|;]"))
    # One id with a semicolon in it, or ids that all have one bar, are not lists.
    varied = (counts > 0).mean() >= 0.3 and len(set(counts)) > 1
    varied = varied and len(cells.filter(pa.array(counts > 0)).unique()) > 1
    return Kind.LISTS if varied or matches(cells, LISTED).all() else Kind.TEXT


def rough_numbers(cells: pa.Array) -> FloatArray:
    """The cells that are plainly numbers, a comma being taken as a decimal mark."""
    if is_text(cells):
        cells = pc.replace_substring(cells.filter(pa.array(matches(cells, NUMBER))), ",", ".")
        cells = cells.filter(pa.array(~matches(cells, r"\..*\.|[ ']")))
    elif not is_numeric(cells):
        return np.empty(0)
    numbers = np.asarray(cells.cast(pa.float64(), safe=False))
    return np.asarray(numbers[np.isfinite(numbers)])


def _kind_of_numbers(numbers: FloatArray, has_decimals: bool) -> Kind:
    if calendar_format(numbers):
        return Kind.UNIX_TIMES
    if ((numbers >= 1800) & (numbers <= 2100)).mean() >= 0.9:
        return Kind.YEARS
    levels, counts = np.unique(numbers, return_counts=True)
    in_order = (np.diff(numbers) >= 0).all() and len(levels) > (10 if has_decimals else 2)
    mostly_ones = levels[counts.argmax()] == 1 and counts.max() >= len(numbers) / 4
    small = abs(numbers).max() <= 10 or (has_decimals and np.median(abs(numbers)) < 1000)
    return Kind.AMOUNTS if (small or mostly_ones) and not in_order else Kind.NUMBERS


def looks_like_ratings(sample: pa.Array) -> bool:
    """A few levels of which the lowest is not the commonest, unlike counts."""
    levels, counts = np.unique(rough_numbers(sample), return_counts=True)
    if counts.sum() < 200 or not 4 <= len(levels) <= 11 or levels[0] < 0 or levels[-1] > 10:
        return False
    return bool(counts.max() > 2 * counts[levels <= 1].max(initial=0))


def holds_signs(cells: pa.Array, rated: bool) -> bool:
    """Nothing but −1, 0 and 1, or true and false; among ratings, a negative one. One foe may be all there is."""
    if not (is_text(cells) or is_numeric(cells)):
        return False
    texts = cells.unique().drop_null().cast(pa.string())
    if rated:
        return bool(matches(texts, r"^\s*[-−][0.,]*[1-9]").any())
    return bool(matches(texts, r"(?i)^\s*([-−+]?[01]([.,]0*)?|true|false)?\s*$").all())


def numbers_the_rows(sample: pa.Array, rows: int) -> bool:
    numbers = rough_numbers(sample)
    if rows < 20 or len(numbers) < len(sample):
        return False
    return bool((np.diff(numbers) > 0).all() and numbers[0] in (0, 1) and numbers[-1] - numbers[0] == rows - 1)
