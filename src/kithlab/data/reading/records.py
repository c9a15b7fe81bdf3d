"""Files of records, each with fields by name: JSON, and the references of RIS, MEDLINE, Web of Science and BibTeX."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from kithlab.data.reading.limits import check_size
from kithlab.data.reading.table import TEXT, Table
from kithlab.errors import KithlabError


def table_of(file: str, records: Iterable[Any], unit: str = "record") -> Table:
    """Every cell is text, so a field may change its type from one record to the next. Lists are written as JSON."""
    flat, cells = (dict(_cells(record)) for record in records), pa.table({})
    while batch := list(islice(flat, 50_000)):
        names = dict.fromkeys(chain(cells.column_names, *batch))
        check_size(file, len(cells), len(names))
        more = pa.table({name: pa.array([row.get(name) for row in batch], TEXT) for name in names})
        cells = pa.concat_tables([cells, more], promote_options="default")
    return Table(file, cells.columns, cells.column_names, lambda row: f"{file}, {unit} {row + 1}")


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, bytes]]:
    for name, value in record.items():
        if isinstance(value, dict) and not prefix and not re.search(r"\d", "".join(value)):
            yield from _cells(value, f"{name}.")
        elif value is not None:
            text = value if isinstance(value, str) else json.dumps(value)
            yield prefix + name, text.encode(errors="backslashreplace")


def read_json(file: str, text: str) -> Table:
    """Objects, one after another or in an array. Numbers keep their digits."""
    decoder, between = json.JSONDecoder(parse_int=str, parse_float=str), re.compile(r"(?:[\s,\[\]]|//.*|#.*)*+(?=.)")

    def objects(end: int = 0) -> Iterator[Any]:
        while start := between.match(text, end):
            record, end = decoder.raw_decode(text, start.end())
            is_all = not start.end() and end >= len(text) - 1 and re.search(r"\[|:\s*\{", text)
            if not isinstance(record, dict) or (is_all and "results" not in record):  # as a page of OpenAlex's has
                raise KithlabError(f"{file}: this JSON is no list of events; write an object for each, one to a line")
            yield from record["results"] if is_all else [record]

    return table_of(file, objects())


def _paper(authors: list[str], date: str) -> dict[str, Any]:
    return {"authors": authors, "year": year[0] if (year := re.search(r"\d{4}", date)) else None}


def read_tagged(file: str, text: str) -> Table:
    """RIS, MEDLINE and Web of Science's plain text."""
    import rispy

    parser, dates = rispy.RisParser, ["PY", "Y1", "DA"]
    text = re.sub(r"(?m)^([A-Z][A-Z\d])[ \xa0]{1,2}[-–](?=\s)", r"\1  -", text)
    if re.search(r"(?m)^PMID- ", text):
        # MEDLINE is RIS with longer tags, none of which is needed, and without an end to a record.
        text, dates = re.sub(r"(?m)^(?![A-Z]{2}  -).*", "", text.replace("PMID- ", "ER  - \nTY  - ")), ["DP"]
    if re.search(r"(?m)^TY  - ", text):
        # rispy would take the rest of a wrapped name for another author.
        text = re.sub(r"\n(?![A-Z][A-Z\d]  -) *", " ", text)
    else:
        parser, dates = rispy.WokParser, ["PY", "EA"]
    tags = {tag: tag for tag in (parser.START_TAG, "AU", "A1", *dates)}
    papers = rispy.loads(f"{text}\nER  - ", implementation=parser, mapping=tags, skip_unknown_tags=True)
    if len(papers) != len(re.findall(rf"(?m)^{parser.START_TAG} ", text)):
        raise KithlabError(f"{file}: a record does not end with the line ER")
    dated = (" ".join(paper.get(tag, "") for tag in dates) for paper in papers)
    return table_of(file, map(_paper, (paper.get("AU", paper.get("A1", [])) for paper in papers), dated))


def read_bibtex(file: str, text: str) -> Table:
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.middlewares import RemoveEnclosingMiddleware, ResolveStringReferencesMiddleware, names
    from pylatexenc.latex2text import LatexNodes2Text

    library, spellings = parse_string(text, [ResolveStringReferencesMiddleware()]), dict[str, str]()

    @cache
    def person(name: str) -> str:
        """`Ann Lee` and `Lee, Ann` are one person, who keeps the first spelling."""
        forms = names.parse_single_name_into_parts(name, strict=False).merge_last_name_first, name
        key, written = (LatexNodes2Text().latex_to_text(re.sub(r"(?<!\\)([&%])", r"\\\1", form)) for form in forms)
        return spellings.setdefault(" ".join(key.split()), " ".join(written.split()))

    # A key or a field that comes twice does no harm.
    entries: list[Any] = [*library.entries, *(block.ignore_error_block for block in library.failed_blocks)]
    if lines := [(block.start_line or 0) + 1 for block in library.failed_blocks if not block.ignore_error_block]:
        raise KithlabError(f"{file}, line {lines[0]}: this entry's braces or commas are wrong")
    entries = [RemoveEnclosingMiddleware().transform_entry(entry, library) for entry in entries]
    papers = [{field.key.lower(): " ".join(str(field.value).split()) for field in entry.fields} for entry in entries]
    authors = (list(map(person, names.split_multiple_persons_names(paper.get("author", "")))) for paper in papers)
    return table_of(file, map(_paper, authors, (paper.get("year", paper.get("date", "")) for paper in papers)))
