"""A file's cells before they have a meaning, with what is needed to point at any of them."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, repeat
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import BoolArray, IntArray
from kithlab.errors import KithlabError

PADDING = " \t\r\n\0\u00a0\u2007\u202f\u3000\ufeff"
# Occurs in no text, so whatever it "separates" stays whole.
UNIT = "\x1f"
SPELLINGS = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "none": UNIT}
SPELLINGS |= dict.fromkeys(("space", "spaces", "whitespace"), " ")
TEXT, ROW = pa.large_string(), pa.list_(pa.large_string())


def setting(name: str, option: str | None = None) -> str:
    """How a setting is given, on the command line and in a config."""
    return f"{option or '--' + name.replace('_', '-')} (in a config, data.{name})"


def flags(booleans: pa.Array) -> BoolArray:
    return np.asarray(booleans.fill_null(False), bool)


def matches(cells: pa.Array, pattern: str) -> BoolArray:
    return flags(pc.match_substring_regex(cells, pattern))


def holds(cells: pa.Array, characters: str) -> bool:
    """Whether text has any of these ASCII characters. It is far quicker than a pattern, and spares most files one."""
    content = np.frombuffer((cells.type == TEXT and cells.buffers()[2]) or b"", np.uint8)
    return any((content == byte).any() for byte in characters.encode())


def distinct(cells: pa.Array) -> tuple[pa.Array, IntArray]:
    """The distinct values in order of appearance, and each cell's position among them."""
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    return coded.dictionary, coded.indices.to_numpy()


def plain(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array without dictionary coding, its text as large strings without padding."""
    cells = cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
    if cells.type in (TEXT, pa.string(), pa.string_view(), pa.null(), pa.binary(), pa.large_binary()):
        with suppress(pa.ArrowInvalid):  # bytes that are no text
            cells = pa.chunked_array(cells.cast(TEXT).fill_null("")).combine_chunks()
            bare = np.frombuffer(cells.buffers()[2] or b"", np.int8).min(initial=33) > 32  # all visible ASCII
            return cells if bare else pc.utf8_trim(cells, PADDING)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


@dataclass
class Table:
    file: str
    columns: list[pa.ChunkedArray]
    names: list[str] | None
    # Names the file and line of a row, counted as it was before any were dropped.
    locate: Callable[[int], str]
    # What the file says of itself beside its cells.
    separator: str | None = None
    konect: bool = False
    directed: bool | None = None
    bipartite: bool = False
    # Handed over in Python, where names and text were chosen by a program.
    frame: bool = False
    # How many cells the header had; and in full, the rows with more or fewer than there are columns, others null.
    header_cells: int = 0
    uneven: pa.ChunkedArray | None = None
    # What the reading has done so far. `kept` numbers the rows that are left, once any were dropped.
    kept: IntArray | None = None
    dropped: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)
    questions: list[str] = field(default_factory=list)
    # Keys of `data`, as stated or as the cells have shown them.
    settings: dict[str, Any] = field(default_factory=dict)
    _joined: set[int] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def place(self, row: int) -> str:
        return self.locate(row if self.kept is None else int(self.kept[row]))

    def column(self, index: int, role: str) -> "Column":
        if index not in self._joined:
            # Keeping the joined copy in place of its pieces halves the memory.
            was, self.columns[index] = self.columns[index], pa.chunked_array([cells := plain(self.columns[index])])
            if was.type == TEXT and was != self.columns[index]:
                self.changed["cells with padding removed"] += int(flags(pc.not_equal(was, cells)).sum())
            self._joined.add(index)
        pa.default_memory_pool().release_unused()
        return Column(self.columns[index].chunk(0), role, self.place, self)

    def sample(self, index: int, size: int = 2000) -> pa.Array:
        """Cells from all along a column, in order. They are taken piece by piece, or Arrow would copy the column."""
        column, rows = self.columns[index], np.linspace(0, len(self) - 1, min(size, len(self))).astype(np.int64)
        pieces = zip(column.chunks, accumulate(map(len, column.chunks), initial=0), strict=False)
        return plain(pa.chunked_array([c.take(rows[(at <= rows) & (rows < at + len(c))] - at) for c, at in pieces]))

    def rows(self, count: int | None = None, start: int = 0) -> list[list[str]]:
        """As text, each with as many cells as the file gave it."""
        even = zip(*(column.slice(start, count).to_pylist() for column in self.columns), strict=True)
        odd = self.uneven.slice(start, count).to_pylist() if self.uneven else repeat(None)
        return [["" if c is None else str(c).strip(PADDING) for c in a or b] for a, b in zip(odd, even, strict=False)]

    def describe(self, index: int) -> str:
        return f"column {index + 1}" + (f" ({self.names[index][:40]})" if self.names and self.names[index] else "")

    def drop(self, reason: str, rows: BoolArray) -> None:
        """Leave rows out, and count them. The others keep their line numbers."""
        if rows.any():
            self.dropped[reason] += int(rows.sum())
            self.kept = np.flatnonzero(~rows) if self.kept is None else self.kept[~rows]
            self.columns = [column.filter(~rows) for column in self.columns]
            self.uneven = self.uneven and self.uneven.filter(~rows)


@dataclass
class Column:
    cells: pa.Array
    role: str
    place: Callable[[int], str]
    table: Table

    def about(self, row: int, problem: str) -> str:
        shown = "" if (cell := self.cells[row].as_py()) in (None, "") else f" {str(cell)[:60]!r}"
        return f"{self.place(row)}: the {self.role}{shown} {problem}"

    def fail(self, row: int, problem: str) -> NoReturn:
        raise KithlabError(self.about(row, problem))

    def ask(self, row: int, question: str) -> None:
        """The reading goes on with a likely answer, only to find the file's other questions."""
        self.table.questions.append(self.about(row, question))

    def refuse(self, bad: BoolArray, problem: str) -> None:
        """Stop at the first bad row, if there is one."""
        if count := int(bad.sum()):
            self.fail(int(bad.argmax()), problem + (f" ({count:,} such rows)" if count > 1 else ""))

    def change(self, cells: pa.Array, reason: str) -> None:
        self.table.changed[reason] += int(flags(pc.not_equal(self.cells, cells)).sum())
        self.cells = cells
