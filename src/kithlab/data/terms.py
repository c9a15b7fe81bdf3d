"""A table's columns as terms: its categories, tags, words, and bands of its numbers."""

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from kithlab.base.arrays import FloatArray, Sparse

Kind = Literal["tags", "numbers", "text"]

_TAG_SEPARATORS = list(map(re.compile, (r"\|", ";", r"(?<!\d),|,(?!\d)")))
_NO_VALUE = r"(?i)^\s*(n/a|#n/a|nan|null|\\n|-|\?)?\s*$"
_NUMBER, _DATE = r"^-?\d*\.?\d+([eE][-+]?\d+)?$", r"^(\d{1,4}|\pL{3,9}\.?)[-/. ]+(\d\d?|\pL{3,9})[-/., ]+\d{2,4}\b"
_CODES = r"(?i)((^|[^a-z])(id|no|zip)|(?-i:[a-z](Id|ID))|code)s?$"
# Chinese and Japanese leave no spaces, so each two characters in turn count as a word.
_UNSPACED = re.compile(r"(?=([\u3040-\u9fff]{2}))")
_WORDS_FOR_NONE = ["na", "none", "unknown"]
_BANDS = 8


def tags_in(cells: Iterable[str]) -> list[list[str]]:
    """Between bars, or else semicolons, or else commas: the first of these that the column has."""
    cells = list(cells)
    separator = next((mark for mark in _TAG_SEPARATORS if any(map(mark.search, cells))), _TAG_SEPARATORS[0])
    return [[tag.strip(" []'\"") for tag in separator.split(cell)] for cell in cells]


def terms_in(name: str, column: pa.Array) -> tuple[Kind, Sparse]:
    """A row for each cell. A term that only one cell has, such as an id, links nothing and is left out."""
    column = pc.utf8_trim_whitespace(pc.if_else(pc.match_substring_regex(column, _NO_VALUE), None, column))
    if re.search(_CODES, name):
        column, numbers = pc.replace_substring(column, ",", "|"), None
    else:
        numbers = _numbers(column)
    kind, terms = _words(column) if numbers is None else ("numbers", _bands(numbers))
    holders = np.bincount(terms.indices, minlength=terms.shape[1])
    return kind, terms[:, np.flatnonzero((holders > 1) & (holders < len(column)))]


def _numbers(column: pa.Array) -> FloatArray | None:
    """If most cells are numbers or dates. A word among them, such as `unknown`, is no value."""
    # The reader imports pandas, which a job that only holds a table can do without.
    from kithlab.data.moments import dates_in

    stated = (
        len(column)
        - column.null_count
        - (pc.sum(pc.is_in(pc.utf8_lower(column), pa.array(_WORDS_FOR_NONE))).as_py() or 0)
    )

    def mostly(cells: pa.Array, pattern: str) -> pa.Array | None:
        fitting = pc.match_substring_regex(cells, pattern)
        return pc.if_else(fitting, cells, None) if (pc.sum(fitting).as_py() or 0) > 0.9 * stated else None

    if (dates := mostly(column, _DATE)) is not None and (times := dates_in(dates.drop_null())) is not None:
        numbers = np.full(len(column), np.nan)
        numbers[np.asarray(dates.is_valid())] = times
        return numbers
    bare = pc.replace_substring_regex(column, r"[\p{Sc}%\s\x{a0}]", "")
    # A comma is the decimal mark if some cell can be read no other way.
    commas = pc.any(pc.match_substring_regex(bare, r",(\d\d?|\d{4,})$|\.\d{3},")).as_py()
    bare = pc.replace_substring(pc.replace_substring(bare, "." if commas else ",", ""), ",", ".")
    if (written := mostly(bare, _NUMBER)) is None:
        return None
    numbers = np.asarray(written.cast("float64"))
    known = numbers[np.isfinite(numbers)]
    # Row numbers and other ids often follow the order in which things appeared.
    return None if not (known % 1).any() and len(np.unique(known)) > 0.95 * len(known) else numbers


def _bands(numbers: FloatArray) -> Sparse:
    """By its rank, a number lies between two marks, and is shared out between them."""
    rows = np.flatnonzero(np.isfinite(numbers)).astype(np.int32)
    _, inverse, counts = np.unique(numbers[rows], return_inverse=True, return_counts=True)
    above, below = np.modf(((np.cumsum(counts) - counts / 2) / len(rows) * _BANDS)[inverse])
    places = np.tile(rows, 2), np.append(below, below + 1).astype(np.int32)
    bands = sparse.csr_array((np.append(1 - above, above), places), shape=(len(numbers), _BANDS + 1))
    bands.eliminate_zeros()
    return bands


def _words(column: pa.Array) -> tuple[Kind, Sparse]:
    from sklearn.feature_extraction.text import CountVectorizer

    cells = pc.utf8_lower(column).fill_null("").to_pylist()
    terms, kind = tags_in(cells), "tags"
    every = [tag for tags in terms for tag in tags if tag]
    if len({tag for tag in every if " " in tag or _UNSPACED.search(tag)}) > len(every) / 3:
        words = CountVectorizer(strip_accents="unicode").build_analyzer()
        terms, kind = [words(cell) + _UNSPACED.findall(cell) for cell in cells], "text"
    # The empty term, and a row more, spare the library's refusal of a column that has none.
    counts = CountVectorizer(analyzer=lambda each: ["", *each], binary=True, dtype=float).fit_transform([*terms, []])
    return "text" if kind == "text" else "tags", sparse.csr_array(counts[:-1, 1:])
