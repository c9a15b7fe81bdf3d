"""An xlsx sheet as a table of text, read from there on like any other."""

import warnings
from collections import Counter
from datetime import date, time
from itertools import islice
from typing import IO, Any

import openpyxl
import pyarrow as pa

from kithlab.config.source import Source
from kithlab.data.reading.heading import SAMPLE_ROWS, find_heading, names_columns, tidy
from kithlab.data.reading.table import Table, setting
from kithlab.errors import KithlabError, unknown


def read_workbook(file: str, content: IO[bytes], source: Source) -> Table:
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheet = _choose_sheet(file, book.worksheets, source)
            rows = _rows(sheet, source)
    except KithlabError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise KithlabError(f"{file}: this is not a readable xlsx workbook ({error})") from None

    file = f"{file}, sheet {sheet.title!r}"
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    heading = find_heading(file, rows[:SAMPLE_ROWS], source)
    body = rows[heading.start :]
    columns = [pa.chunked_array([cells], pa.large_string()) for cells in zip(*body, strict=True)]
    table = Table(file, columns, heading.names, lambda row: f"{file}, row {heading.start + row + 1}")
    table.dropped = Counter(heading.dropped)
    return tidy(table, heading, comments=None)


def _choose_sheet(file: str, sheets: list[Any], source: Source) -> Any:
    titles = [sheet.title for sheet in sheets]
    if source.sheet is not None:
        for sheet in sheets:
            if sheet.title.casefold() == source.sheet.casefold():
                return sheet
        raise KithlabError(f"{file}: {unknown('sheet', source.sheet, titles)}")
    tops = [(sheet, _rows(sheet, source, 30)) for sheet in sheets if sheet.sheet_state == "visible"]
    filled = [(sheet, top) for sheet, top in tops if any(top)]
    tables = [sheet for sheet, top in filled if sum(len(row) > 1 for row in top) > 1]
    named = [sheet for sheet, top in filled if any(names_columns(row, source) for row in top)]
    candidates = tables or named or [sheet for sheet, _ in filled] or sheets[:1]
    if len(candidates) > 1:
        listed = ", ".join(repr(sheet.title) for sheet in candidates)
        raise KithlabError(f"{file}: the sheets {listed} each hold a table; name one with {setting('sheet')}")
    return candidates[0]


def _rows(sheet: Any, source: Source, limit: int | None = None) -> list[list[str]]:
    # Some programs write a wrong size for the sheet, which would cut it short.
    sheet.reset_dimensions()
    rows = []
    for cells in islice(sheet.iter_rows(), limit):
        row = [_text(cell, source.decimal or ".") for cell in cells]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
    return rows


def _text(cell: Any, decimal: str) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if value != int(value):
        return repr(value).replace(".", decimal)
    # The format 000 shows 7 as 007, which is the id that the user sees.
    digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
    return str(int(value)).zfill(digits)
