"""Which separator a text file uses, and the rewriting of awkward ones as a single byte."""

import csv
import re
from collections import Counter

from kithlab.config.source import Source
from kithlab.data.reading.heading import Row, names_columns
from kithlab.data.reading.table import setting
from kithlab.errors import KithlabError

SPACES = " "
# Aligned columns whose cells hold single spaces.
WIDE_GAPS = "  "
# Occurs in no text, so a file "separated" by it has one column.
UNIT = "\x1f"
_MARKS = ("::", "\t", ";", ",", "|")
_SPELLINGS = {"\\t": "\t", "tab": "\t", "space": SPACES, "spaces": SPACES, "whitespace": SPACES}
_SPELLINGS |= {"comma": ",", "semicolon": ";", "pipe": "|"}


def spelled(separator: str) -> str:
    return _SPELLINGS.get(separator.lower(), separator)


def split(line: str, separator: str) -> Row:
    """One line's cells, for a look at the top of a file."""
    if separator == SPACES:
        return [cell.strip('"') for cell in re.findall(r'"(?:[^"]|"")*"|[^ \t]+', line)]
    if separator == WIDE_GAPS:
        return re.split(" {2,}", line.strip(" "))
    if len(separator) == 1 and '"' in line:
        try:
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except (csv.Error, ValueError):
            pass
    return line.split(separator)


def find_separator(file: str, lines: list[str], source: Source) -> str:
    if source.separator:
        return spelled(source.separator)
    tried = {mark: _Trial(lines, mark, source) for mark in (*_MARKS, WIDE_GAPS, SPACES)}
    unquoted = _without_quoted(lines)
    marks = [mark for mark in _MARKS if tried[mark].works and (mark in unquoted or mark not in ",;")]
    marks = [mark for mark in marks if mark != source.member_separator or tried[mark].named]
    if not any(trial.named for trial in tried.values()) and _is_one_list_a_line(lines[0], marks, source):
        return UNIT
    if ";" in marks and "," in marks and not re.search(r"(?<!\d),|,(?!\d)", unquoted):
        marks.remove(",")  # decimal commas
    spaces, gaps = tried[SPACES], tried[WIDE_GAPS]
    if not marks:
        return WIDE_GAPS if gaps.works and gaps.beats(spaces) else SPACES if spaces.works else _first_present(tried)

    best = max(marks, key=lambda mark: (tried[mark].named, tried[mark].share, tried[mark].tight))
    if best == "\t" and spaces.share > tried[best].share and not any(" " in line for line in lines[1:]):
        return SPACES  # columns aligned with runs of tabs
    if tried[best].named:
        return best
    if spaces.works and (spaces.named or (best == "," and _only_decimal_commas(tried[best], spaces))):
        return SPACES
    if spaces.share == 1 and all(re.fullmatch(r"\d+( +\d+)+", row[0]) for row in tried[best].rows):
        raise KithlabError(
            f"{file}: both {best!r} and spaces may separate the columns of {lines[0][:60]!r}; say which "
            f"with {setting('separator')}, as tab, comma, semicolon or space"
        )
    return best


def _is_one_list_a_line(first: str, marks: list[str], source: Source) -> bool:
    if first.strip('" ').isalpha() and names_columns([first], source):
        return True
    stated = source.columns.model_dump(exclude_none=True)
    if stated not in ({}, {"members": 1}):
        return False
    return not marks if source.member_separator else bool(stated) and set(marks) <= {"|", ";"}


def _without_quoted(lines: list[str]) -> str:
    return re.sub(r'"[^"\n]*"', '""', "\n".join(lines))


def _first_present(tried: dict[str, "_Trial"]) -> str:
    """With no regular separator, the first that occurs at all lets the message name a ragged line."""
    return next((mark for mark, trial in tried.items() if any(len(row) > 1 for row in trial.rows)), UNIT)


def _only_decimal_commas(commas: "_Trial", spaces: "_Trial") -> bool:
    with_commas = [cell for row in spaces.rows for cell in row if "," in cell]
    decimals = all(re.fullmatch(r"[-+]?\d+,\d+", cell) for cell in with_commas)
    return decimals and commas.width == 2 and spaces.width > 2


class _Trial:
    """How well one separator cuts the sample."""

    def __init__(self, lines: list[str], separator: str, source: Source) -> None:
        self.rows = [split(line, separator) for line in lines]
        header = next((i for i, row in enumerate(self.rows[:40]) if row[1:] and names_columns(row, source)), -1)
        widths = Counter(map(len, self.rows[header + 1 :] or self.rows))
        self.width, count = max(widths.items(), key=lambda item: (item[1], item[0]))
        self.share = count / widths.total()
        # In "source, target, time" the spaces cut out known names too, but leave commas on them.
        self.named = header >= 0 and not any(mark in cell for cell in self.rows[header] for mark in _MARKS)
        self.works = (self.width > 1 and self.share >= 0.5) or (self.named and separator in _MARKS)
        # In "Smith, J.;Doe, A." and in "a; b,c" the mark that a space follows is punctuation.
        self.tight = separator not in ",;" or f"{separator} " not in _without_quoted(lines)

    def beats(self, other: "_Trial") -> bool:
        if self.named and other.named and self.share == other.share == 1:
            return all(len(row) == self.width for row in self.rows)
        return self.share > other.share


def with_one_byte(text: bytes, separator: str) -> tuple[bytes, str]:
    """The text and its separator as the CSV parser needs them. Every line keeps its number."""
    if separator == SPACES:
        return _single_spaced(text), SPACES
    if separator == WIDE_GAPS:
        return re.sub(rb" {2,}", UNIT.encode(), re.sub(rb"(?m)^ +| +$", b"", text)), UNIT
    if len(separator.encode()) > 1 or separator in '"\r\n\0':
        return text.replace(separator.encode(), UNIT.encode()), UNIT
    mark = separator.encode()
    if b'"' in text and (mark + b' "' in text or b'  "' in text or b'\n "' in text or text[:2] == b' "'):
        # The parser sees a quote only at the very start of a cell.
        padded = rb'(?m)(^|%b) *("(?:[^"]|"")*+")' % re.escape(mark)
        text = re.sub(padded, rb"\1\2", text)
    return text, separator


def _single_spaced(text: bytes) -> bytes:
    if b'"' in text and (b"  " in text or b"\t" in text):
        text = re.sub(rb'("[^"\n]*")|[ \t]+', lambda found: found[1] or b" ", text)
    else:
        text = text.replace(b"\t", b" ")
        while b"  " in text:
            text = text.replace(b"    ", b" ").replace(b"  ", b" ")
    return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").removeprefix(b" ")
