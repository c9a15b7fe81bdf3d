"""Which rows of a table are data: below its comments and titles, its header, and neither blank nor a repeat of that."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import BoolArray
from kithlab.config.source import Source
from kithlab.data.reading.names import best_named, folded, is_known
from kithlab.data.reading.table import PADDING, Table, distinct, flags, matches, plain, setting
from kithlab.errors import KithlabError

SAMPLE_ROWS = 400
# A mark and then a space. `#tag` is an id.
COMMENT = r"[#%]+(?:\s|$)"
CLOCK = r"(?i)^(\d\d?:\d\d[\d:.,+-]*z? ?([ap]m)?|[ap]m)$"
_MAX_TITLE_ROWS = 40
_NUMBER_OR_DATE = re.compile(r"(?i)[-+]?[.,]?\d[-+\d.,:/ etz]*([ap]m)?|.*\b\d\d?:\d\d.*|.*\d.* \d{4}")

Row = list[str]


@dataclass
class Heading:
    # The index of the first row of data.
    start: int
    width: int
    names: Row | None
    dropped: dict[str, int]
    # The first row was taken as data, though nothing in the sample rules out a header.
    doubtful: bool = False


def header_question(place: str, row: Row) -> KithlabError:
    return KithlabError(
        f"{place}: is {', '.join(row)!r} a header or the first row of data? "
        f"Say with {setting('header', '--header or --no-header')}"
    )


def names_columns(row: Row, source: Source) -> bool:
    """Whether a row's words are those of a header."""
    words = {folded(cell) for cell in row} - {""}
    if source.training_header and words == set(map(folded, source.training_header)) - {""}:
        return True
    stated = {folded(name) for _, name in source.columns if isinstance(name, str)} - {"none"}
    if stated and stated <= words:
        return True
    # Single letters are as likely to be ids.
    known = [cell for cell in row if len(cell.strip()) > 1 and is_known(cell)]
    return len(known) > 1 or bool(best_named(known, "members", list(range(len(known)))))


def find_heading(file: str, rows: list[Row], source: Source, commented: Row | None = None) -> Heading:
    """Read the top of a table. `commented` holds the words of the last comment above it."""
    rows = [[cell.strip(PADDING) for cell in row] for row in rows]
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise KithlabError(f"{file}: the file has no rows of data")
    body = _Body([rows[index] for index in filled])
    top = filled[:_MAX_TITLE_ROWS]

    header = None if source.header is False else _named_header(rows, top, body, source)
    start = next((index for index in top if body.fits(rows[index])), top[0])
    above = [index for index in top if index < start]
    if header is None and source.header is not False:
        header = next((index for index in reversed(above) if body.is_headed_by(rows[index])), None)
    if header is None:
        start = next((index for index in above if not body.is_title(rows, index)), start)
        if commented and len(commented) == body.width and source.header is not False:
            letters = all(map(is_known, commented))
            if letters or names_columns(commented, source):
                return Heading(start, body.width, commented, _titles(filled, start))
        if source.header:
            header = start
    if header is None:
        undecided = source.header is None and source.training_header is None
        doubtful = undecided and body.could_be_names(rows[start])
        return Heading(start, body.width, None, _titles(filled, start), doubtful)

    below = [rows[index] for index in filled if index > header]
    if not below:
        raise KithlabError(f"{file}: the file has a header but no rows of data")
    names = _names_for(rows[header], below)
    return Heading(header + 1, len(names), names, _titles(filled, header))


def _titles(filled: list[int], start: int) -> dict[str, int]:
    return {"lines above the table": sum(index < start for index in filled)}


def _named_header(rows: list[Row], top: list[int], body: "_Body", source: Source) -> int | None:
    fitting = 0
    for index in top:
        row = rows[index]
        after_gap = index > 0 and not any(rows[index - 1])
        # Below rows of data, `from,to` is one more of them.
        if fitting < (8 if after_gap else 1 if body.typed else 2) and names_columns(row, source):
            wide_enough = len(row) >= body.width or not body.is_title(rows, index) or index == top[0]
            followed = any(names_columns(rows[later], source) for later in top if index < later <= index + 3)
            # `user1,user2` may be two ids, but words above numbers or dates are no data.
            is_data = body.has_ids_like(row) and not body.is_headed_by(row)
            if wide_enough and not is_data and not (followed and not body.is_full(row)):
                return index
        fitting += body.fits(row)
    return None


def _names_for(header: Row, below: list[Row]) -> Row:
    """A name, perhaps empty, for each cell of a row."""
    width = Counter(map(len, below)).most_common(1)[0][0]
    usual = [row for row in below if len(row) == width]
    if width == len(header) + 1 and [row[0] for row in usual] == [str(n + 1) for n in range(len(usual))]:
        surplus = [row[-1] for row in usual]
        if len(usual) > 2 and all(surplus) and not re.match(CLOCK, surplus[0]):
            return ["", *header]  # R writes row numbers under no name
    if all(not cell or re.match(CLOCK, cell) for row in usual for cell in row[len(header) :]):
        header = header + [""] * (width - len(header))
    return header if any(header[width:]) else header[:width]


def _is_value(cell: str) -> bool:
    return bool(_NUMBER_OR_DATE.fullmatch(cell))


class _Body:
    """What the sample's rows are like, to hold its first rows against."""

    def __init__(self, rows: list[Row]) -> None:
        self.width = Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]
        self.rows = [row for row in rows if len(row) == self.width]
        later = self.rows[len(self.rows) // 2 :]
        self.used = [i for i in range(self.width) if sum(bool(row[i]) for row in later) > len(later) / 2]
        # The columns of numbers or dates, where a header stands out.
        self.typed = [i for i in self.used if sum(_is_value(row[i]) for row in later) >= 0.8 * len(later)]

    def is_full(self, row: Row) -> bool:
        return len(row) == self.width and sum(bool(row[i]) for i in self.used) >= min(2, len(self.used))

    def fits(self, row: Row) -> bool:
        if not self.is_full(row):
            return False
        return not self.typed or all(_is_value(row[i]) for i in self.typed) or self.has_ids_like(row)

    def has_ids_like(self, row: Row) -> bool:
        """Whether a word of the row comes again in others, as it is or with other digits."""
        words = {re.sub(r"\d+", "0", cell) for cell in row if cell and not _is_value(cell)}
        others = [other for other in self.rows if list(map(folded, other)) != list(map(folded, row))]
        found = [other for other in others if any(re.sub(r"\d+", "0", cell) in words for cell in other)]
        return any(not self.typed or any(_is_value(other[i]) for i in self.typed) for other in found)

    def is_headed_by(self, row: Row) -> bool:
        if not self.is_full(row) or not self.typed:
            return False
        # A column of row numbers may have no name.
        named = [row[i] for i in self.typed if i or row[0] not in ("", "#")]
        return all(re.match(r"[#%_]*[^\W\d]", cell) and not _is_value(cell) for cell in named)

    def is_title(self, rows: list[Row], index: int) -> bool:
        """Whether a row above headerless data is prose. If not, it is bad data, to be reported."""
        cells = [cell for cell in rows[index] if cell]
        if all(map(_is_value, cells)) or self.is_full(rows[index]):
            return False
        before_gap = index + 1 < len(rows) and not any(rows[index + 1])
        wordy = 0 in self.typed and not any(map(_is_value, cells[:2]))
        return before_gap or wordy or cells[0][0] in "#%" or (len(cells) == 1 and " " in cells[0])

    def could_be_names(self, row: Row) -> bool:
        if row == [str(index) for index in range(self.width)]:
            return len(self.rows) > 1 and 0 not in self.typed  # pandas numbers unnamed columns
        wordlike = all(re.fullmatch(r"[^\W\d][\w .-]*|", cell) for cell in row)
        return wordlike and not self.typed and not self.has_ids_like(row)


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
