"""Which separator a text uses, and its rewriting as the strict CSV that a parser needs."""

import csv
import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from kithlab.config.source import Source
from kithlab.data.reading.names import names_columns
from kithlab.data.reading.table import setting
from kithlab.errors import KithlabError

# Any run of spaces and tabs; and two spaces or more, between aligned columns whose cells hold single ones.
SPACES, WIDE_GAPS = " ", "  "
# Occurs in no text, so a file "separated" by it has one column.
UNIT = "\x1f"
_MARKS = ("::", "\t", ";", ",", "|")
_SPELLINGS = {"\\t": "\t", "tab": "\t", "space": SPACES, "spaces": SPACES, "whitespace": SPACES}
_SPELLINGS |= {"comma": ",", "semicolon": ";", "pipe": "|", "none": UNIT}


def spelled(separator: str) -> str:
    return _SPELLINGS.get(separator.lower(), separator)


def as_csv(text: bytes, separator: str) -> tuple[bytes, str]:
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
    return _with_sound_quotes(text, separator.encode()) if b'"' in text else text, separator


def _with_sound_quotes(text: bytes, mark: bytes) -> bytes:
    """Quotes inside a quoted cell are doubled, and one that never closes becomes text and swallows no rows."""
    # Between tabs a quote is often plain text, so there a cell is trusted to hold tabs or line breaks but not both.
    inside = rb'(?:[^"]++|"")*+' if mark in b",; " else rb'(?:(?:[^"\n]++|"")*+|(?:[^"<>]++|"")*+)'
    sound = rb'(?:[^"]++|(?<=[^<>\n])"|"%b" *(?=[<>\n]))*+' % inside
    flawed = rb'"((?:(?![<>]"|\t).)*?)"(?=[<>](?! )|\n)|("[^<>\n]*)'
    if mark + b' "' in text or b'  "' in text or b'\n "' in text or text.startswith(b' "'):
        # A parser sees a quote only at the very start of a cell.
        text = re.sub(rb'(?m)(^|%b) *+("(?:[^"]|"")*+")' % re.escape(mark), rb"\1\2", text)

    def mended(found: re.Match[bytes]) -> bytes:
        cell = found[2] or found[3]
        return found[1] + (b'"%b"' % cell.replace(b'"', b'""') if cell else b"")

    return re.sub((rb"(%b)(?:%b|\Z)" % (sound, flawed)).replace(b"<>", re.escape(mark)), mended, text)


def rows_of(text: str, mark: str) -> list[list[str]]:
    """A little text from `as_csv`, as far as Python's reader takes it."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(re.findall(".*\n|.+", text), delimiter=mark))
    return rows or [text.partition("\n")[0].split(mark)]


class Trial(NamedTuple):
    """How well one separator cuts the top of a file. The greater trial is the better."""

    named: bool
    # Of the rows, those with the usual number of cells; 0 if that is one cell.
    share: float
    # In "Smith, J.;Doe, A." and in "a; b,c" the mark that a space follows is punctuation.
    tight: bool
    width: int


def trial(top: bytes, separator: str, source: Source) -> Trial:
    text, mark = as_csv(top, separator)
    rows = [row for row in rows_of(text.decode(), mark) if any(map(str.strip, row))] or [[""]]
    # In "source, target, time" the spaces cut out known names too, but leave commas on them.
    headers = (
        i for i, row in enumerate(rows[:40]) if row[1:] and not re.search(r"[\t;|]|,$|,\S", "\n".join(row), re.M)
    )
    header = next((i for i in headers if names_columns(rows[i], source)), None)
    below = rows[header + 1 :] or rows if header is not None else rows
    count, width = max((count, width) for width, count in Counter(map(len, below)).items())
    share = (
        sum(len(row) == width for row in rows[header:]) / len(rows[header:]) * (width > 1 and 2 * count >= len(below))
    )
    return Trial(header is not None, share, not any(cell[:1] == " " for row in rows for cell in row[1:]), width)


def find_separator(file: str, top: bytes, source: Source) -> str:
    tried = {mark: trial(top, mark, source) for mark in (*_MARKS, SPACES, WIDE_GAPS)}
    blanks = max(SPACES, WIDE_GAPS, key=lambda mark: tried[mark].share)
    best = max(
        (mark for mark in _MARKS if mark != source.member_separator or tried[mark].named), key=lambda m: tried[m][:3]
    )
    if tried[best].named:
        # Columns may be aligned with runs of tabs.
        return SPACES if best == "\t" and b" " not in top and tried[SPACES].share > tried[best].share else best
    first, stated = top.partition(b"\n")[0].decode().strip('" '), source.columns.model_dump(exclude_none=True)
    is_list = not tried[best].share if source.member_separator else stated and (best in "|;" or not tried[best].share)
    if (first.isalpha() and names_columns([first], source)) or (is_list and stated in ({}, {"members": 1})):
        return UNIT
    if tried[blanks].named or (tried[blanks].share and not tried[best].share):
        return blanks
    if not tried[best].share:
        return next((mark for mark in (*_MARKS, SPACES) if mark.encode() in top), UNIT)
    decimals = best == "," and b"," not in re.sub(rb"(?<= )[-+]?\d+,\d+(?=\s)", b"", top) and tried[SPACES].width > 2
    if (decimals and tried[SPACES].share == 1) or (b" " not in top and tried[SPACES].share > tried[best].share):
        return SPACES
    if tried[SPACES].share == 1 and re.match(rb"\d+( +\d+)+" + re.escape(best.encode()), top):
        raise KithlabError(
            f"{file}: both {best!r} and spaces may separate the columns of {first[:60]!r}; say which "
            f"with {setting('separator')}, as tab, comma, semicolon or space"
        )
    return best
