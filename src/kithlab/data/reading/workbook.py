"""A sheet of an Excel workbook as a table of text, read from there on like any other."""

import io
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, time
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from kithlab.config.source import Source
from kithlab.data.reading.heading import SAMPLE_ROWS, headed
from kithlab.data.reading.limits import MAX_COLUMNS, check_size
from kithlab.data.reading.table import TEXT, Table, setting
from kithlab.errors import KithlabError, unknown


def read_workbook(file: str, content: bytes, source: Source) -> Table:
    with warnings.catch_warnings(action="ignore"):
        sheets = dict(_sheets(file, content, source))
        tops = {title: list(islice(rows, SAMPLE_ROWS)) for title, rows in sheets.items()}
        titles = [title for title, top in tops.items() if sum(len(row) > 1 for row in top[:30]) > 1]
        titles = titles or [title for title, top in tops.items() if any(top)] or list(tops)[:1]
        if source.sheet and not (titles := [title for title in tops if title.lower() == source.sheet.lower()]):
            raise KithlabError(f"{file}: {unknown('sheet', source.sheet, tops)}")
        if titles[1:]:
            raise KithlabError(f"{file}: the sheets {titles} each hold a table; name one with {setting('sheet')}")
        top = tops[title := titles[0]]
        rows = dict(enumerate(top, 1)) | {n: row for n, row in enumerate(sheets[title], len(top) + 1) if row}
    # A lone cell far to the right makes no column.
    file, filled = f"{file}, sheet {title!r}", {i for i, n in Counter(chain(*top)).items() if n > 1 or i < 256}
    blank, numbers = pa.array([""] * len(rows), TEXT), list(rows)
    cells = {index: pa.array([row.get(index, "") for row in rows.values()], TEXT) for index in filled}
    columns = [pa.chunked_array([cells.get(index, blank)]) for index in range(max(filled, default=0) + 1)]
    return headed(Table(file, columns, None, lambda row: f"{file}, row {numbers[row]}"), source, [])


def _sheets(file: str, content: bytes, source: Source) -> Iterator[tuple[str, Iterator[dict[int, str]]]]:
    """A row is its filled cells by column, so a far cell costs little. Hidden sheets are read only on request."""
    mark = source.decimal or "."
    if content.startswith(b"PK"):
        import openpyxl

        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        check_size(file, unpacked=unpacked, packed=len(content))
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            # Some programs write a wrong size for the sheet, which would cut it short.
            sheet.reset_dimensions()
            if source.sheet or sheet.sheet_state == "visible":
                rows = (enumerate(row[:MAX_COLUMNS]) for row in islice(sheet.iter_rows(), 2**20))
                yield sheet.title, ({i: _text(c.value, mark, c) for i, c in row if c.value is not None} for row in rows)
    else:
        from python_calamine import SheetVisibleEnum, load_workbook

        for about in (book := load_workbook(io.BytesIO(content))).sheets_metadata:
            if source.sheet or about.visible == SheetVisibleEnum.Visible:
                values = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
                yield about.name, ({i: _text(v, mark) for i, v in enumerate(row) if v != ""} for row in values)


def _text(value: Any, decimal: str, cell: Any = None) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    # A sheet keeps 15 digits. Written with an exponent, a longer number is refused as an id.
    if value != int(value) or abs(value) >= 1e15:
        return (repr(value) if abs(value) < 1e15 else f"{value:.14E}").replace(".", decimal)
    # The format 000 shows 7 as 007, which is the id that the user sees.
    return str(int(value)).zfill(len(cell.number_format) if cell and set(cell.number_format) == {"0"} else 0)
