"""Separated text as a table of text cells, every row traceable to its line."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from kithlab.config.source import Source
from kithlab.data.reading.heading import SAMPLE_ROWS, headed
from kithlab.data.reading.limits import check_size
from kithlab.data.reading.separators import SPACES, as_csv, find_separator, rows_of, spelled, trial
from kithlab.data.reading.table import PADDING, ROW, TEXT, Table, matches
from kithlab.errors import KithlabError

# Blank lines, comments, a code fence and Excel's note of the separator. `#tag` is an id, and `#` may name a column.
_REMARKS = rb'(?:(?!#\t.*\n1\t)[ \t]*+(?:[#%]+(?:[ \t].*)?|%%.*|```.*|"?sep=."?)?\n)*+'


def read_delimited(file: str, text: bytes, source: Source) -> Table:
    remarks = next(re.finditer(_REMARKS, text))[0].decode()
    text = text[len(remarks.encode()) :]
    if not (top := b"".join(text[: text.rfind(b"\n", 0, 1 << 20) + 1].splitlines(keepends=True)[:SAMPLE_ROWS])):
        if text:
            raise KithlabError(f"{file}: its first row is longer than 1 MB, which is the limit; is it a table?")
        return Table(file, [], None, str)
    konect = re.match(r"\s*% *(sym|asym|bip)\b", remarks)
    separator = spelled(source.separator or (SPACES if konect else find_separator(file, top, source)))
    check_size(file, columns=(width := trial(top, separator, source)[-1]))
    text, mark = as_csv(text, separator)
    table = _parse(file, text, mark, width, first=remarks.count("\n") + 1)
    table.separator, table.konect, table.bipartite = separator, bool(konect), bool(konect and konect[1] == "bip")
    if not table.bipartite and (kind := re.match(r"(?i)\s*(?:% *(a?sym)\b|# *((?:un)?directed) graph)", remarks)):
        table.directed = (kind[1] or kind[2]).lower() in ("asym", "directed")

    if b"#" in text or b"%" in text or b"`" in text:
        # Quotes make an id of what would be a comment.
        pattern = r"^```|^[#%]+\s" + "|^[#%]+$" * (mark == SPACES)
        table.drop("comment lines", matches(table.columns[0], pattern) & (b'"# ' not in text and b'"% ' not in text))
    last = next((line for line in reversed(remarks.splitlines()) if line.strip("#%-= \t")), "")
    words = re.sub(r"(?i)^[#%\s]+((columns|fields|format):\s*)?", "", last)
    commented = max(words.split(separator), words.split(","), key=len)
    return headed(table, source, [word.strip() for word in (commented if commented[1:] else words.split())])


def _parse(file: str, text: bytes, mark: str, width: int, first: int) -> Table:
    """A row for each record, cut or padded to `width`. Whether that does harm depends on the columns that are used."""
    odd: dict[int, list[str]] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        cells = rows_of(row.text, mark)[0]
        odd[row.number - 1] = cells if "".join(cells[width:]).strip(PADDING) else cells[:width]
        return "skip"

    names, quoted, tail = list(map(str, range(width))), b'"' in text, text[-1000:]
    records = {"newlines_in_values": quoted, "ignore_empty_lines": False, "invalid_row_handler": set_aside}
    # Only a single thread numbers the rows that it cannot parse.
    reading = csv.ReadOptions(column_names=names, use_threads=False, block_size=16 << 20)
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False)
    body = pa.py_buffer(text)[: len(text) - len(tail) + len(tail.rstrip(b"\n")) + 1]
    columns = csv.read_csv(body, reading, csv.ParseOptions(delimiter=mark, **records), as_text).columns
    uneven, even = None, len(columns[0])
    if odd:
        order = np.argsort(np.append(list(odd), np.delete(np.arange(even + len(odd)), list(odd))), kind="stable")
        more = [pa.array([cells[i] if i < len(cells) else "" for cells in odd.values()], TEXT) for i in range(width)]
        columns = [pa.chunked_array([a, *b.chunks]) for a, b in zip(more, columns, strict=True)]
        whole = pa.array([cells if len(cells) != width else None for cells in odd.values()], ROW)
        uneven = pa.chunked_array([whole, pa.nulls(even, whole.type)])
        if max(odd) >= len(odd):  # titles are in their place already
            *columns, uneven = (column.take(order) for column in (*columns, uneven))
    broken = quoted and text.count(b"\n") > len(columns[0])
    breaks = np.asarray(sum(np.asarray(pc.count_substring(column, "\n")) for column in columns) if broken else [0])
    return Table(file, columns, None, lambda row: f"{file}, line {first + row + breaks[:row].sum()}", uneven=uneven)
