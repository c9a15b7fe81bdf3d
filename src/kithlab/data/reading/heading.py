"""Which rows of a table are data: below its titles and its header, and neither blank nor a repeat of that."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.config.source import Source
from kithlab.data.reading.kinds import CLOCK
from kithlab.data.reading.missing import WORDS
from kithlab.data.reading.names import is_known, names_columns
from kithlab.data.reading.table import PADDING, Table, flags, setting

SAMPLE_ROWS = 400
_NUMBER_OR_DATE = re.compile(r"(?i)[-+]?[.,]?\d[-+\d.,:/ etz]*([ap]m)?|.*\b\d\d?:\d\d.*|.*\d.* \d{4}")


def headed(table: Table, source: Source, commented: list[str]) -> Table:
    """The rows of data, under their names. `commented` holds the words of the last comment above them."""
    top, width = _Top(table), len(table.columns)
    header = None if source.header is False else top.header(source)
    start = next((i for i in top.filled if not top.is_title(i)), 0) if header is None else header
    names = top.rows[start] if top.filled and (source.header or header is not None) else None
    table.dropped["lines above the table"] += sum(index < start for index in top.filled)
    is_named = len(commented) == width and (all(map(is_known, commented)) or names_columns(commented, source))
    start += bool(names)
    if is_named and header is None and source.header is not False:
        names, start = commented, start - bool(names)

    place, table.kept = replace(table, columns=[]).place, None
    table.columns, table.uneven = [column[start:] for column in table.columns], table.uneven and table.uneven[start:]
    table.locate = lambda row: place(row + start)
    _drop_equal(table, [], "blank rows")
    if names:
        _drop_equal(table, names, "repeats of the header")
        rows = table.rows(20) if len(names) == width - 1 else []
        # R writes row names, all different, in a first column that has no cell in the header.
        spare = [row for row in rows if row[-1] and not re.match(CLOCK, row[-1]) and (rows[19:] or row[0].isdecimal())]
        names = [""] * (len(spare) == len(rows) > 2 and len(table.columns[0].unique()) == len(table)) + names
        table.names = (names + [""] * width)[:width]
        table.header_cells = len(names) if any(names[width:]) else min(len(names), width)
    elif source.header is None and source.training_header is None and len(table) > 2 and top.may_be_names(table, start):
        row, options = ", ".join(top.rows[start])[:80], setting("header", "--header or --no-header")
        table.questions.append(f"{table.place(0)}: is {row!r} a header or the first row of data? Say with {options}")
        table.drop("header", np.arange(len(table)) == 0)
    return table


def _drop_equal(table: Table, cells: list[str], reason: str) -> None:
    equal = np.ones(len(table), bool)
    for column, cell in zip(table.columns, cells + [""] * len(table.columns), strict=False):
        left = column if equal.all() else column.filter(equal) if equal.any() else column[:0]
        is_bare = pc.all(pc.ascii_is_alnum(left), min_count=0).as_py()  # which spares most files a copy
        equal[equal.copy()] = flags(pc.equal(left if is_bare else pc.utf8_trim(left, PADDING), cell))
    table.drop(reason, equal)


def _is_value(cell: str) -> bool:
    return cell in WORDS or bool(_NUMBER_OR_DATE.fullmatch(cell[:60]))


class _Top:
    """What the first few hundred rows are like, to hold the very first ones against."""

    def __init__(self, table: Table) -> None:
        self.width = len(table.columns)
        self.rows = table.rows(min(SAMPLE_ROWS, 50 + 20_000 // self.width))
        filled = [index for index, row in enumerate(self.rows) if any(row)]
        self.filled, later = filled[:40], [self.rows[index] for index in filled[len(filled) // 2 :]]
        cells = {i: [row[i] for row in later if any(row[i : i + 1])] for i in range(self.width)}
        self.used = [i for i in cells if len(cells[i]) > len(later) / 2]
        # The columns of numbers or dates, where a header stands out.
        self.typed = [i for i in self.used if sum(map(_is_value, cells[i])) >= 0.8 * len(cells[i])]
        self._words = [{re.sub(r"\d+", "0", cell) for cell in row if cell and not _is_value(cell)} for row in self.rows]

    def header(self, source: Source) -> int | None:
        """Above the data, the row with the most known names; else the last one with words above the numbers."""
        full = list(filter(self._is_full, self.filled))
        end = next((i for i in full if self._recurs(i) or (self.typed and all(map(_is_value, self._typed(i))))), 1000)
        # Notes such as `Year,2024` look like data, but a gap follows them.
        above = [i for i in full if i <= end or (i in full[:9] and not any(self.rows[i - 1]))]
        named = [i for i in above if names_columns(self.rows[i], source) and (self._is_wordy(i) or not self._recurs(i))]
        wordy = [i for i in above if i <= end and self._is_wordy(i) and not self._recurs(i)]
        wordy += [i for i in full[:1] if self.rows[i] == ["", *map(str, range(self.width - 1))]]  # as pandas has it
        return max(named or wordy[-1:], key=lambda index: sum(map(is_known, self.rows[index])), default=None)

    def _is_full(self, index: int) -> bool:
        return sum(map(bool, self.rows[index])) >= min(2, len(self.used))

    def _typed(self, index: int) -> list[str]:
        return ["".join(self.rows[index][i : i + 1]) for i in self.typed]

    def _is_wordy(self, index: int) -> bool:
        # A column of row numbers may have no name, and R gives it no cell.
        row = self.rows[index]
        cells = [row[i] for i in self.typed if i < len(row) and (i or row[0] not in ("", "#"))]
        fits = self.typed and self.width - 1 <= len(row) <= self.width
        return bool(fits) and all(re.match(r"[#%_]*[^\W\d]", cell) and not _is_value(cell) for cell in cells)

    def _recurs(self, index: int) -> bool:
        """Whether a word of the row comes again in a row of data, as it is or with other digits."""
        alike = (i for i, words in enumerate(self._words) if words & self._words[index])
        others = (i for i in alike if "".join(self.rows[i]).lower() != "".join(self.rows[index]).lower())
        return any(not self.typed or any(map(_is_value, self._typed(i))) for i in others)

    def is_title(self, index: int) -> bool:
        """Whether a row above data without a header is prose. If not, it is data, perhaps bad."""
        cells = list(filter(None, self.rows[index]))
        if all(map(_is_value, cells)) or (self._is_full(index) and len(self.rows[index]) == self.width):
            return False
        wordy = (0 in self.typed and not any(map(_is_value, cells[:2]))) or (len(cells) == 1 and " " in cells[0])
        return wordy or cells[0][0] in "#%" or index + 1 not in self.filled

    def may_be_names(self, table: Table, index: int) -> bool:
        """Among ids that come again and again, words that never do; or 0, 1, 2, as pandas calls unnamed columns."""
        first = self.rows[index]
        numbered, wordlike = first == list(map(str, range(self.width))), re.compile(r"[^\W\d][\w .-]*|").fullmatch
        if not numbered and (self.typed or self._recurs(index) or not all(map(wordlike, first))):
            return False
        ids = set(pa.chunked_array([column[1:] for column in table.columns[:2]]).unique().to_pylist())
        if numbered:
            return 0 not in self.typed or (table.separator != " " and (self.width > 2 or "0" not in ids))
        is_familiar = any(map(is_known, re.findall(r"[^\W_]+", " ".join(first))))
        return not ids & set(first) and (is_familiar or len(ids) < 1.6 * (len(table) - 1))
