"""Separated text as a table of text cells, every row traceable to its line."""

import csv
import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from kithlab.config.source import Source
from kithlab.data.reading.heading import SAMPLE_ROWS, headed
from kithlab.data.reading.limits import check_size
from kithlab.data.reading.names import names_columns
from kithlab.data.reading.table import PADDING, ROW, SPELLINGS, TEXT, UNIT, Table, matches, setting
from kithlab.errors import KithlabError

# Any run of spaces and tabs; and two spaces or more, between aligned columns whose cells hold single ones.
SPACES, WIDE_GAPS = " ", "  "
_MARKS = ("::", "\t", ";", ",", "|")
# Blank lines, comments and Excel's note of the separator. `#tag` is an id, and `#` may name a column.
_REMARKS = rb'(?:(?!#\t.*\n1\t)[ \t]*+(?:[#%]+(?:[ \t].*)?|%%.*|"?sep=."?)?\n)*+'


def read_delimited(file: str, text: bytes, source: Source) -> Table:
    remarks = next(re.finditer(_REMARKS, text))[0].decode()
    if not (text := text[len(remarks.encode()) :]):
        return Table(file, [], None, str)
    if not (top := b"".join(text[: text.rfind(b"\n", 0, 1 << 20) + 1].splitlines(keepends=True)[:SAMPLE_ROWS])):
        raise KithlabError(f"{file}: its first row is longer than 1 MB, which is the limit; is it a table?")
    konect = re.match(r"\s*% *(sym|asym|bip)\b", remarks)
    separator = source.separator or (SPACES if konect else _find_separator(file, top, source))
    separator = SPELLINGS.get(separator.lower(), separator)
    check_size(file, columns=(width := _trial(top, separator, source)[-1]))
    text, mark = _as_csv(text, separator, width * (separator != SPACES))
    table = _parse(file, text, mark, width, first=remarks.count("\n") + 1)
    table.separator, table.konect, table.bipartite = separator, bool(konect), bool(konect and konect[1] == "bip")
    if not table.bipartite and (kind := re.match(r"(?i)\s*(?:% *(a?sym)\b|# *((?:un)?directed) graph)", remarks)):
        table.directed = (kind[1] or kind[2]).lower() in ("asym", "directed")
    if b"#" in text or b"%" in text:
        # Quotes make an id of what would be a comment.
        pattern = r"^[#%]+\s" + "|^[#%]+$" * (mark == SPACES)
        table.drop("comment lines", matches(table.columns[0], pattern) & (b'"# ' not in text and b'"% ' not in text))
    last = next((line for line in reversed(remarks.splitlines()) if line.strip("#%-= \t")), "")
    words = re.sub(r"(?i)^[#%\s]+((columns|fields|format):\s*)?", "", last)
    commented = max(words.split(separator), words.split(","), key=len)
    return headed(table, source, [word.strip() for word in (commented if commented[1:] else words.split())])


def _parse(file: str, text: bytes, mark: str, width: int, first: int) -> Table:
    """A row for each record, cut or padded to `width`. Whether that does harm depends on the columns that are used."""
    odd: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        cells = _rows_of(row.text, mark)[0]
        odd[row.number - 1] = cells if "".join(cells[width:]).strip(PADDING) else cells[:width]
        return "skip"

    names, quoted, tail = list(map(str, range(width))), b'"' in text, text[-1000:]
    records = {"newlines_in_values": quoted, "ignore_empty_lines": False, "invalid_row_handler": set_aside}
    # Only a single thread numbers the rows that it cannot parse.
    reading = arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=16 << 20)
    as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False)
    body = pa.py_buffer(text)[: len(text) - len(tail) + len(tail.rstrip(b"\n")) + 1]
    columns = arrow_csv.read_csv(body, reading, arrow_csv.ParseOptions(delimiter=mark, **records), as_text).columns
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


def _as_csv(text: bytes, separator: str, width: int = 0) -> tuple[bytes, str]:
    """The text with sound quotes and a separator of one byte, and that byte. Every line keeps its number."""
    if separator == SPACES:
        if b'"' in text and (b"  " in text or b"\t" in text):
            text = re.sub(rb'("[^"\n]*")|[ \t]+', lambda found: found[1] or b" ", text)
        text = text.replace(b"\t", b" ")
        while b'"' not in text and b"  " in text:
            text = text.replace(b"    ", b" ").replace(b"  ", b" ")
        text = text.replace(b"\n ", b"\n").replace(b" \n", b"\n").removeprefix(b" ")
    elif separator == WIDE_GAPS:
        text, separator = re.sub(rb" {2,}", UNIT.encode(), re.sub(rb"(?m)^ +|(?<! ) ++$", b"", text)), UNIT
    elif len(separator.encode()) > 1 or separator in '"\r\n\0':
        text, separator = text.replace(separator.encode(), UNIT.encode()), UNIT
    return _with_sound_quotes(text, separator.encode(), width) if b'"' in text else text, separator


def _with_sound_quotes(text: bytes, mark: bytes, width: int) -> bytes:
    """Quotes inside a quoted cell are doubled, and one that is open when a whole row follows becomes text."""
    # Between tabs a quote is often plain text, so there a cell is trusted to hold tabs or line breaks but not both.
    row = rb'[^<>\n"]*+<>[^<> \n"]++[^<>\n"]*+(?:<>[^<>\n]*+){%d}\n' % (width - 2) if width > 2 else b"(?!)"
    inside = rb'(?:[^"\n]++|""|\n(?!%b))*+' % row if mark in b",; " else rb'(?:(?:[^"\n]++|"")*+|(?:[^"<>]++|"")*+)'
    sound = rb'(?:[^"]++|(?<=[^<>\n])"|"%b" *(?=[<>\n]))*+' % inside
    flawed = rb'"((?:(?![<>]"|\t).)*?)"(?=[<>](?! )|\n)|("[^<>\n]*)'
    if mark + b' "' in text or b'  "' in text or b'\n "' in text or text.startswith(b' "'):
        # A parser sees a quote only at the very start of a cell.
        text = re.sub(rb'(?m)(^|%b) *+("(?:[^"]|"")*+")' % re.escape(mark), rb"\1\2", text)
    pattern = (rb"(%b)(?:%b|\Z)" % (sound, flawed)).replace(b"<>", re.escape(mark))
    return re.sub(pattern, lambda m: m[1] + (b'"%b"' % c.replace(b'"', b'""') if (c := m[2] or m[3]) else b""), text)


def _rows_of(text: str, mark: str) -> list[list[str]]:
    """A little text from `_as_csv`, as far as Python's reader takes it."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(re.findall(".*\n|.+", text), delimiter=mark))
    return rows or [text.partition("\n")[0].split(mark)]


def _trial(top: bytes, separator: str, source: Source) -> tuple[bool, float, bool, int]:
    """Whether it finds a header; the share of regular rows; whether no space follows it, as in prose; their width."""
    text, mark = _as_csv(top, separator)
    rows = [row for row in _rows_of(text.decode(), mark) if any(map(str.strip, row))] or [[""]]
    # In "source, target, time" the spaces cut out known names too, but leave commas on them.
    clean = (i for i, row in enumerate(rows[:40]) if row[1:] and not re.search(r"[\t;|]|,(?! )", "\n".join(row)))
    header = next((i for i in clean if names_columns(rows[i], source)), None)
    widths = Counter(map(len, rows if header is None else rows[header + 1 :] or rows))
    width = max(widths, key=lambda width: (widths[width], width))
    share = sum(len(row) == width > 1 for row in rows[header:]) / len(rows[header:])
    return header is not None, share, not any(cell[:1] == " " for row in rows for cell in row[1:]), width


def _find_separator(file: str, top: bytes, source: Source) -> str:
    tried = {mark: _trial(top, mark, source) for mark in (*_MARKS, SPACES, WIDE_GAPS)}
    bare = re.sub(rb'"[^"\n]*"', b"", top).decode()
    marks = [mark for mark in _MARKS if mark in bare and (mark != source.member_separator or tried[mark][0])]
    best = max(marks or ["::"], key=lambda mark: tried[mark][:3])
    blanks = max(SPACES, WIDE_GAPS, key=lambda mark: tried[mark][1])
    (named, share, *_), (blanks_named, blanks_share, _, width) = tried[best], tried[blanks]
    first, stated = top.partition(b"\n")[0].decode().strip('" '), source.columns.model_dump(exclude_none=True)
    is_list = share < 0.5 if source.member_separator else stated and (best in "|;" or share < 0.5)
    if not named and (names_columns([first], source) or (is_list and stated in ({}, {"members": 1}))):
        return UNIT
    # Columns may be aligned with runs of tabs, and commas may be decimal ones.
    decimals = best == "," and width > 2 and b"," not in re.sub(rb"(?<= )[-+]?\d+,\d+(?=\s)", b"", top)
    is_spaced = not named and (blanks_named or decimals or share < min(0.5, blanks_share))
    if is_spaced or (blanks_share > share and b" " not in top):
        return blanks
    if not named and blanks_share == 1 and re.match(rf"\d+( +\d+)+{re.escape(best)}", first):
        raise KithlabError(f"{file}: is {first[:60]!r} cut at {best!r} or at spaces? Give {setting('separator')}")
    return best if share or named else (marks or [SPACES if " " in bare else UNIT])[0]
