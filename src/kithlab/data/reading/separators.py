"""Which separator a text uses, and its rewriting as the strict CSV that a parser needs."""

import csv
import re
from collections import Counter
from contextlib import suppress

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
    pattern = (rb"(%b)(?:%b|\Z)" % (sound, flawed)).replace(b"<>", re.escape(mark))
    return re.sub(pattern, lambda m: m[1] + (b'"%b"' % c.replace(b'"', b'""') if (c := m[2] or m[3]) else b""), text)


def rows_of(text: str, mark: str) -> list[list[str]]:
    """A little text from `as_csv`, as far as Python's reader takes it."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(re.findall(".*\n|.+", text), delimiter=mark))
    return rows or [text.partition("\n")[0].split(mark)]


def trial(top: bytes, separator: str, source: Source) -> tuple[bool, float, bool, int]:
    """Whether it finds a header; the share of regular rows; whether no space follows it, as in prose; their width."""
    text, mark = as_csv(top, separator)
    rows = [row for row in rows_of(text.decode(), mark) if any(map(str.strip, row))] or [[""]]
    # In "source, target, time" the spaces cut out known names too, but leave commas on them.
    clean = (i for i, row in enumerate(rows[:40]) if row[1:] and not re.search(r"[\t;|]|,(?! )", "\n".join(row)))
    header = next((i for i in clean if names_columns(rows[i], source)), None)
    widths = Counter(map(len, rows if header is None else rows[header + 1 :] or rows))
    width = max(widths, key=lambda width: (widths[width], width))
    share = sum(len(row) == width > 1 for row in rows[header:]) / len(rows[header:])
    return header is not None, share, not any(cell[:1] == " " for row in rows for cell in row[1:]), width


def find_separator(file: str, top: bytes, source: Source) -> str:
    tried = {mark: trial(top, mark, source) for mark in (*_MARKS, SPACES, WIDE_GAPS)}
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
