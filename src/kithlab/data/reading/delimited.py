"""Separated text as a table of text cells, every row traceable to its line."""

import io
import re
from collections import Counter
from itertools import islice

import pyarrow as pa
from pyarrow import csv

from kithlab.config.source import Source
from kithlab.data.reading.heading import COMMENT, SAMPLE_ROWS, Heading, Row, find_heading, tidy
from kithlab.data.reading.separators import SPACES, UNIT, find_separator, split, with_one_byte
from kithlab.data.reading.table import PADDING, Dialect, Table, setting
from kithlab.errors import KithlabError

_BLOCK = 16 << 20
# Lines that surround a table: comments, a code fence, Excel's note of the separator.
_REMARK = re.compile(rf"{COMMENT}|%%|```|\"?sep=.\"?$")


def read_delimited(file: str, text: bytes, source: Source) -> Table:
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    remarks, lines = _top(text)
    content = [line for line in lines if line.strip(PADDING) and not _REMARK.match(line)]
    if not content:
        raise KithlabError(f"{file}: the file has no rows of data")
    dialect = _dialect(remarks)
    separator = SPACES if dialect.konect and not source.separator else find_separator(file, content, source)
    dialect.separator = separator

    rows = [[] if _REMARK.match(line) else split(line, separator) for line in lines]
    if remarks and remarks[0].startswith("%%MatrixMarket"):
        rows[0] = []  # the size of the matrix
    last_remark = next((line for line in reversed(remarks) if line.strip("#%-= \t")), "")
    heading = find_heading(file, rows, source, _commented_names(last_remark, separator))
    skipped = len(remarks) + heading.start

    body = _lines_from(text, skipped)
    del text
    body, mark = with_one_byte(body, separator)
    parser = _Parser(file, mark, heading, first_line=skipped + 1)
    table = Table(file, parser.parse(body), heading.names, parser.place, dialect)
    table.dropped = parser.dropped + Counter(heading.dropped)
    # A comment with the shape of a row may have been one, so it is counted even above the table.
    above = [line for line in remarks + lines[: heading.start] if re.match(COMMENT, line)]
    table.dropped["comment lines"] += sum(
        separator in ",;" and len(split(line, separator)) == heading.width
        for line in above
        if _commented_names(line, separator) != heading.names
    )
    comments = _comment_cells(body, separator)
    del body
    return tidy(table, heading, comments)


def _top(text: bytes) -> tuple[list[str], list[str]]:
    """The comments and blank lines that open the file, and a sample of the lines after them."""
    lines = (line.decode().removesuffix("\n") for line in io.BytesIO(text))
    remarks: list[str] = []
    for line in lines:
        # A table's first column may be called "#".
        numbered = re.match(r"#\t[^\W\d]", line) and not remarks and b"\n1\t" in text[: len(line) + 8]
        if numbered or (line.strip(PADDING) and not _REMARK.match(line.lstrip())):
            return remarks, ["No" + line[1:] if numbered else line, *islice(lines, SAMPLE_ROWS)]
        remarks.append(line)
    return remarks, []


def _dialect(remarks: list[str]) -> Dialect:
    opening = "\n".join(remarks).strip()
    if konect := re.match(r"% *(sym|asym|bip)\b", opening):
        directed = {"sym": False, "asym": True}.get(konect[1])
        return Dialect(konect=True, directed=directed, bipartite=konect[1] == "bip")
    if snap := re.match(r"(?i)# *(un)?directed graph|%%MatrixMarket.*(symmetric)", opening):
        return Dialect(directed=not (snap[1] or snap[2]))
    return Dialect()


def _commented_names(remark: str, separator: str) -> Row:
    words = re.sub(r"(?i)^[#%\s]+((columns|fields|format):\s*)?", "", remark)
    cells = max(split(words, separator), split(words, ","), key=len)
    return [cell.strip() for cell in (cells if cells[1:] else words.split())]


def _lines_from(text: bytes, skipped: int) -> bytes:
    stream = io.BytesIO(text)
    start = sum(map(len, islice(stream, skipped)))
    end = len(text)
    while end > start and text[end - 1] == ord("\n"):
        end -= 1
    return text[start : end + 1] if end < len(text) else text[start:] + b"\n"


def _comment_cells(body: bytes, separator: str) -> str | None:
    """The pattern of a first cell that makes its row a comment. Quotes make it an id."""
    if (b"#" not in body and b"%" not in body) or b'"# ' in body or b'"% ' in body:
        return None
    return f"^{COMMENT}" if separator.isspace() else r"^[#%]+\s"


class _Parser:
    """Arrow's CSV parser, held to one row per record so that no line goes missing."""

    def __init__(self, file: str, mark: str, heading: Heading, first_line: int) -> None:
        self.file, self.mark, self.heading, self.first_line = file, mark, heading, first_line
        self.dropped: Counter[str] = Counter()
        self._quoted = False
        self._skipped: list[int] = []
        self._ragged: csv.InvalidRow | None = None
        self._body = b""

    def parse(self, body: bytes) -> list[pa.ChunkedArray]:
        self._body = body
        self._quoted = b'"' in body and self._quotes_pair_up()
        table = self._read()
        if self._ragged and self._ends_in_spare_separators(self._ragged):
            cell = rb'(?:"[^"\n]*"|[^%b\n]*)' % self._escaped
            row = rb"(?m)^(%b(?:%b%b){%d})" % (cell, self._escaped, cell, self.heading.width - 1)
            self._body = re.sub(row + rb"%b[ %b]*$" % (self._escaped, self._escaped), rb"\1", body)
            table = self._read()
        if self._ragged:
            raise self._ragged_error(self._ragged)
        if not self._quoted or self._body.count(b"\n") == table.num_rows + len(self._skipped):
            self._body = b""  # records are lines, so the text is not needed to find one
        columns: list[pa.ChunkedArray] = table.columns
        return columns

    def place(self, row: int) -> str:
        for skipped in self._skipped:
            row += skipped <= row
        return self._place_of_record(row)

    @property
    def _escaped(self) -> bytes:
        return re.escape(self.mark.encode())

    def _place_of_record(self, record: int) -> str:
        if self._quoted and self._body:
            records = rb'(?:(?:[^"\n]++|(?<=[^%b\n])"|"(?:[^"]++|"")*+")*+\n){%d}+' % (self._escaped, record)
            before = re.match(records, self._body)
            record = self._body.count(b"\n", 0, before.end()) if before else record
        return f"{self.file}, line {self.first_line + record}"

    def _quotes_pair_up(self) -> bool:
        """Arrow lets an unclosed quote swallow the rows after it without a word, so look first."""
        sound = rb'(?:[^"]++|(?<=[^%b\n])"|"(?:[^"]++|"")*+" *(?=[%b\n]))*+' % (self._escaped, self._escaped)
        found = re.match(sound, self._body)
        end = found.end() if found else 0
        if end < len(self._body) and self.mark in ",; ":
            line = self.first_line + self._body.count(b"\n", 0, end)
            raise KithlabError(
                f"{self.file}, line {line}: a cell opens with a quote that does not close at its end. "
                'Put the whole cell in quotes and write each quote inside it as ""'
            )
        # Files with tabs or :: seldom quote, so there a stray quote shows that quotes are plain text.
        return end == len(self._body)

    def _read(self) -> pa.Table:
        self._skipped, self._ragged, self.dropped = [], None, Counter()
        names = [str(index) for index in range(self.heading.width)]
        try:
            return csv.read_csv(
                pa.BufferReader(self._body),
                # Only a single thread numbers the rows that it cannot parse.
                csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK),
                csv.ParseOptions(
                    delimiter=self.mark,
                    quote_char='"' if self._quoted else False,
                    newlines_in_values=self._quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=self._on_ragged_row,
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            if self._ragged:
                return pa.table({})
            raise KithlabError(f"{self.file}: a row is longer than {_BLOCK >> 20} MB; is it a table?") from None

    def _on_ragged_row(self, row: csv.InvalidRow) -> str:
        text = row.text.strip(PADDING)
        if not text.strip(PADDING + self.mark):
            self.dropped["blank rows"] += 1
        elif _REMARK.match(text) or (text[0] in "#%" and " " in text and row.actual_columns == 1):
            self.dropped["comment lines"] += 1
        else:
            self._ragged = row
            return "error"
        self._skipped.append(row.number - 1)
        return "skip"

    def _ends_in_spare_separators(self, row: csv.InvalidRow) -> bool:
        return bool(row.actual_columns > self.heading.width and row.text.rstrip(" ").endswith(self.mark))

    def _ragged_error(self, row: csv.InvalidRow) -> KithlabError:
        short = row.actual_columns < row.expected_columns
        cure = "Complete or remove it" if short else "Put a cell that holds the separator in quotes"
        model = "the header has" if self.heading.names else "the other rows have"
        return KithlabError(
            f"{self._place_of_record(row.number - 1)}: the row {row.text[:80].replace(UNIT, ' ')!r} is too "
            f"{'short' if short else 'long'}, with {row.actual_columns} where {model} "
            f"{row.expected_columns} columns. {cure}; or, if the columns were cut wrongly, give "
            f"{setting('separator')}"
        )
