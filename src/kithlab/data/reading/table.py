"""A file's cells before they have a meaning, with what is needed to point at any of them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import BoolArray, IntArray
from kithlab.errors import KithlabError

MAX_ROWS = 200_000_000
PADDING = " \t\r\n\0\u00a0\u2007\u202f\u3000\ufeff"


def setting(name: str, option: str | None = None) -> str:
    """How a setting is given, on the command line and in a config."""
    return f"{option or '--' + name.replace('_', '-')} (in a config, data.{name})"


def check_size(file: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise KithlabError(f"{file}: more than {MAX_ROWS:,} rows, which is the limit; take a part of it")


def is_text(cells: pa.Array) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def flags(booleans: pa.Array) -> BoolArray:
    return np.asarray(booleans.fill_null(False), bool)


def matches(cells: pa.Array, pattern: str) -> BoolArray:
    return flags(pc.match_substring_regex(cells, pattern))


def distinct(cells: pa.Array) -> tuple[pa.Array, IntArray]:
    """The distinct values in order of appearance, and each cell's position among them."""
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    return coded.dictionary, coded.indices.to_numpy()


def plain(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array without dictionary coding, its text as large strings."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if is_text(cells) or cells.type in (pa.string_view(), pa.null(), pa.binary(), pa.large_binary()):
        cells = cells.cast(pa.large_string()).fill_null("")
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


@dataclass
class Column:
    cells: pa.Array
    role: str
    # Names the file and line of a row.
    place: Callable[[int], str]
    changed: Counter[str] = field(default_factory=Counter)

    def fail(self, row: int, problem: str) -> NoReturn:
        cell = self.cells[row].as_py()
        shown = "" if cell in (None, "") else f" {str(cell)[:60]!r}"
        raise KithlabError(f"{self.place(row)}: the {self.role}{shown} {problem}")

    def refuse(self, bad: BoolArray, problem: str) -> None:
        """Stop at the first bad row, if there is one."""
        if count := int(bad.sum()):
            self.fail(int(bad.argmax()), problem + (f" ({count:,} such rows)" if count > 1 else ""))

    def filled(self) -> pa.Array:
        """The cells without padding, none of them empty."""
        if not is_text(self.cells):
            self.refuse(flags(self.cells.is_null()), "is empty")
            return self.cells
        cells = pc.utf8_trim(self.cells, PADDING)
        self.refuse(flags(pc.equal(cells, "")), "is empty")
        return self.cells if cells.equals(self.cells) else cells


@dataclass
class Dialect:
    """What a file says of itself beside its cells."""

    separator: str | None = None
    konect: bool = False
    directed: bool | None = None
    bipartite: bool = False
    # Handed over in Python, where names and text were chosen by a program.
    frame: bool = False


@dataclass
class Table:
    file: str
    columns: list[pa.ChunkedArray]
    names: list[str] | None
    place: Callable[[int], str]
    dialect: Dialect = field(default_factory=Dialect)
    dropped: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.columns[0])

    def column(self, index: int, role: str) -> Column:
        cells = plain(self.columns[index])
        # Keeping the joined copy in place of its pieces halves the memory.
        self.columns[index] = pa.chunked_array([cells])
        pa.default_memory_pool().release_unused()
        return Column(cells, role, self.place, self.changed)

    def sample(self, index: int, size: int = 2000) -> pa.Array:
        """Cells from all along a column, in order, without padding."""
        rows = np.linspace(0, len(self) - 1, min(size, len(self))).astype(np.int64)
        cells = plain(self.columns[index].take(rows))
        return pc.utf8_trim(cells, PADDING) if is_text(cells) else cells

    def describe(self, index: int) -> str:
        name = self.names[index] if self.names else ""
        return f"column {index + 1}" + (f" ({name})" if name else "")

    def drop(self, reasons: dict[str, BoolArray]) -> None:
        """Leave rows out, each counted under its first reason. The others keep their line numbers."""
        gone = np.zeros(len(self), bool)
        for reason, rows in reasons.items():
            self.dropped[reason] += int((rows & ~gone).sum())
            gone |= rows
        if gone.any():
            place = self.place
            self.columns = [column.filter(pa.array(~gone)) for column in self.columns]
            self.place = lambda row: place(int(np.flatnonzero(~gone)[row]))
