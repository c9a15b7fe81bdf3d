"""What a column's values say about its role."""

from enum import Enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray
from kithlab.data.reading.cells import NUMBER, is_numeric
from kithlab.data.reading.lists import is_listed
from kithlab.data.reading.missing import WORDS
from kithlab.data.reading.table import TEXT, Table, flags, matches
from kithlab.data.reading.times import CALENDAR, calendar_format, looks_like_date

CLOCK = r"(?i)^(\d\d?:\d\d[\d:.,+-]*z? ?([ap]m)?|[ap]m)$"
# NUMBERS could be amounts or steps in time.
Kind = Enum("Kind", "EMPTY OTHER TEXT LISTS CLOCK DATES UNIX_TIMES YEARS AMOUNTS NUMBERS")
QUANTITIES = (Kind.YEARS, Kind.AMOUNTS, Kind.NUMBERS)


def kind_of(sample: pa.Array) -> Kind:
    """Goes by the majority, so that a few bad cells are reported later and do not hide a column."""
    gone = pc.is_in(sample, pa.array(["", *WORDS])) if sample.type == TEXT else sample.is_null()
    if not len(cells := sample.filter(~flags(gone))):
        return Kind.EMPTY
    if is_listed(cells) or cells.type.id in CALENDAR:
        return Kind.DATES if cells.type.id in CALENDAR else Kind.LISTS
    if cells.type != TEXT and not is_numeric(cells):
        return Kind.CLOCK if pa.types.is_time(cells.type) else Kind.OTHER
    counts = np.asarray(pc.count_substring_regex(cells.cast(TEXT), "[|;]"))
    # One id with a semicolon in it, or ids that all have one bar, are not lists.
    if (counts > 0).mean() >= 0.3 and len(set(counts)) > 1 and len(cells.filter(counts > 0).unique()) > 1:
        return Kind.LISTS
    if len(numbers := rough_numbers(cells)) >= len(cells) / 2 or cells.type != TEXT:
        return _kind_of_numbers(numbers, matches(cells.cast(TEXT), "[.,]").any()) if len(numbers) else Kind.EMPTY
    is_date = np.mean([looks_like_date(cell[:80]) for cell in cells[:50].to_pylist()]) >= 0.5
    return Kind.CLOCK if matches(cells, CLOCK).mean() >= 0.5 else Kind.DATES if is_date else Kind.TEXT


def rough_numbers(cells: pa.Array) -> FloatArray:
    """The cells that are plainly numbers, a comma being taken as a decimal mark."""
    if cells.type == TEXT:
        cells = pc.replace_substring(cells.filter(matches(cells, NUMBER)), ",", ".")
        cells = cells.filter(~matches(cells, r"\..*\.|[ ']"))
    return np.asarray(np.ma.masked_invalid(np.asarray(cells.cast(pa.float64(), safe=False))).compressed())


def _kind_of_numbers(numbers: FloatArray, has_decimals: np.bool) -> Kind:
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
    is_scale = counts.sum() >= 200 and 4 <= len(levels) <= 11 and levels[0] >= 0 and levels[-1] <= 10
    return bool(is_scale and counts.max() > 2 * counts[levels <= 1].max(initial=0))


def holds_signs(cells: pa.ChunkedArray, rated: bool) -> bool:
    """Nothing but −1, 0 and 1, or true and false; among ratings, a negative one. One foe may be all there is."""
    texts = pa.array([text for cell in cells.unique().to_pylist() if (text := str(cell).strip()) not in WORDS], TEXT)
    signs = matches(texts, r"^[-−][0.,]*[1-9]" if rated else r"(?i)^([-−+]?[01]([.,]0*)?|true|false)?$")
    return bool(signs.any() if rated else signs.all())


def numbers_the_rows(table: Table, index: int) -> bool:
    """As an index does, also after some rows were taken out."""
    cells = [str(cell) for cell in table.sample(index).to_pylist()]
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 12]
    return len(numbers) == len(cells) >= 20 and numbers == sorted(set(numbers)) and numbers[-1] < 10 * len(table)


def belongs_to(table: Table, index: int, owner: int) -> bool:
    """Whether a column has one value for each id of another, as a birthday or a film's year has."""
    values, ids = (list(map(str, table.sample(each, 20_000).to_pylist())) for each in (index, owner))
    return len(set(values)) > 1 and len(set(zip(ids, values, strict=True))) == len(set(ids)) <= len(ids) - 10


def overlap(first: pa.Array, second: pa.Array) -> float:
    """Of the values in either sample, the share that is in both."""
    a, b = ({str(cell) for cell in sample.to_pylist()} - {""} for sample in (first, second))
    return len(a & b) / max(1, len(a | b))
