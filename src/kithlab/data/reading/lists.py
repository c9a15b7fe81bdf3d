"""Lists of people, such as a paper's authors or a mail's recipients: cut into names, and a group's into pairs."""

import ast
import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.data.reading.limits import MAX_PAIRS
from kithlab.data.reading.missing import WORDS, Missing
from kithlab.data.reading.table import ROW, SPELLINGS, TEXT, Column, distinct, flags, holds, matches, plain, setting
from kithlab.errors import KithlabError

_ADDRESS = r"(?<![^%s])[^%s@]+@[^%s]+".replace("%s", r"\s<>,;|\"(){}\[\]")
# What exports write where they name nobody. OpenAlex gives one id to all the authors that it does not know.
_NO_AUTHOR = r"(?i)^(|(and )?others|et\.? al|\[?anonymous|\[no author.*|.*A9{10})\pP*$"
_NO_RECIPIENT = r"(?i)^(|\[\]|undisclosed.recip.*|(frozen)?set\(\)|character\(0\))$"
# A last `and`, and commas other than those before initials or `Jr.`.
_COMMAS = r",?\s+(?:and|&)\s+|,(?!\s*(?:(?:%s[ -]*)++|(?:[JS]r|I{2,3}|IV|\d(?:nd|rd|th))\.?\s*)(?:,|$|and |& ))"
_AFTER_INITIALS = r"[^;][ .-]\p{Lu}{1,4}\.?, ([^JS]|.[^r])"
_WRAPPED = r'^((frozenset\()?\{|c\(")[^:]*,[^:]*[)}]$'  # as SQL, Python and R write sets
_QUOTED = r"""^\[(".*"|'.*')\]$"""
_QUESTION = f"is not clearly a list; say what separates its names with {setting('member_separator')}, or give none"
Names = tuple[Column, IntArray]  # with the row that each comes from


def is_listed(cells: pa.Array) -> bool:
    """Whether the cells are lists already, or are written as Python or JSON writes one."""
    written = holds(cells, "[") and (matches(cells, r"(?s)^(\[.*\])?$").all() or matches(cells, _QUOTED).any())
    return bool(written) or isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def members(column: Column) -> Names:
    separator = column.table.settings.get("member_separator")
    if not separator and column.cells.type == TEXT and not is_listed(column.cells):
        if not (separator := _separator(column.cells)):
            column.ask(int(matches(column.cells, "[,;&|]| and ").argmax()), _QUESTION)
        separator = column.table.settings["member_separator"] = separator or "none"
    return _split(column, separator)


def _separator(cells: pa.Array) -> str | None:
    shares = {mark: flags(pc.match_substring(cells, mark)).mean() for mark in ("|", ";", " and ", ",", "\n")}
    present = [mark for mark in shares if shares[mark]]
    # As in `Lee A, Kim BC; Study Group.` and `Lee, A., Kim, B.C.`, but not `Lee, A; Kim, BC`.
    if not shares["|"] and shares[";"] / 10 < shares[","] / 2 <= matches(cells, _AFTER_INITIALS).mean():
        return ","
    if common := [mark for mark in "|;" if shares[mark] >= 0.1]:
        return common[0]
    if present[:1] == [" and "] and matches(cells, r"(?s) and [^,]*,|and .* and ").any():
        return " and "
    if "," in present and not {"|", ";"} & set(present):
        # Names written `Smith, John` leave an odd number of commas in every cell.
        return "," if (np.asarray(pc.count_substring_regex(cells, ",? and |,")) % 2 == 0).mean() >= 0.2 else None
    return present[0] if present and "," not in present else None


def labels(ids: Column, rows: IntArray, names: Column) -> dict[str, str]:
    """Each id's name, from the rows that have as many of both."""
    names, places = _split(names, None if is_listed(names.cells) else _separator(names.cells) or "none")
    filled, size = matches(ids.cells.cast(TEXT), "."), len(ids.table)
    even = np.bincount(rows[filled], minlength=size) == np.bincount(places, minlength=size)
    keys = ids.cells.cast(TEXT).filter(filled & even[rows]).to_pylist()
    return dict(zip(keys, names.cells.filter(even[places]).to_pylist(), strict=True))


def recipients(first: Column, second: Column, seems_lists: bool, missing: Missing) -> tuple[Column, IntArray | None]:
    """The second ids, with their rows if a cell has several. Addresses, in both columns, lose the names beside them."""
    table, separator = first.table, first.table.settings.get("member_separator")
    ends = first.cells, second.cells
    mailed = [holds(ids, "@") and holds(ids, ",; <{") and matches(ids, r"\w@[\w.-]+\.\pL").mean() > 0.5 for ids in ends]
    if mailed[0]:
        senders = _each(first, _addresses)
        first.refuse(np.asarray(pc.list_value_length(senders)) > 1, "lists several addresses; give each a row")
        first.change(plain(pc.list_element(senders, 0)), "addresses read without the name beside them")
    if separator != "none" and holds(second.cells, ")}") and matches(second.cells, _WRAPPED).any() and not mailed[1]:
        second.cells, separator = pc.replace_substring_regex(second.cells, r"""^\w*[({]+|[)}]+$|["']""", ""), ","
    if not separator and (mailed[1] or is_listed(first.cells) or not is_listed(second.cells)):
        found = "@" if mailed[1] else _recipient_separator(first, second, seems_lists)
        separator, table.settings["member_separator"] = found or "none", found
    if separator == "none":
        return second, None
    second, rows = people(*_split(second, separator), missing)
    table.dropped[f"rows with no {second.role}"] += len(table) - (filled := len(np.unique(rows)))
    table.changed["events added for cells that list several ids"] += len(rows) - filled
    return second, rows


def _recipient_separator(first: Column, second: Column, doubtful: bool) -> str | None:
    """A mark that no sender has, between pieces that are ids on their own. Names have commas and spaces too."""
    marks = [mark for mark in ";|,\n" + " " * (first.role == "source") if holds(second.cells, mark)]
    for mark in (mark for mark in marks if not holds(first.cells, mark)):
        cells, among_senders = second.cells.unique(), first.role == "source"
        known = pa.concat_arrays([cells, first.cells.cast(TEXT)]) if among_senders else cells
        lists = cells.filter(flags(pc.match_substring(cells, mark)) & ~matches(cells, r"^\d+,0+$"))
        share = pc.mean(pc.is_in(plain(pc.list_flatten(pc.split_pattern(lists, mark))), known)).as_py() or 0
        prose = mark in ", " and not (among_senders and matches(lists, r"^\S+$").all())
        if (share >= 0.9 and len(lists) > 2) if prose else share >= (0.5 if among_senders else 0.75):
            return mark
        doubtful |= mark == "," and (share > 0.5 or matches(lists, r"\S,\S").sum() > len(cells) / 5)
    if doubtful:
        second.ask(int(matches(second.cells, "[;|,]").argmax()), _QUESTION)
    return "none" if marks else None


def _split(column: Column, separator: str | None) -> Names:
    """Without a separator the cells are lists, typed or written."""
    lists, mark = column.cells, separator and SPELLINGS.get(separator.lower(), separator)
    if lists.type != TEXT:
        lists = lists if is_listed(lists) else column.fail(0, "is not a list of names")
    elif not mark or mark == "@":
        lists = _each(column, _addresses if mark else _literal)
    elif mark.strip() == "and":
        lists = _each(column, lambda cell: [n.strip("{}") for n in re.split(r"\s+and\s+(?![^{}]{0,200}\})", cell)])
    elif mark.strip() == "," and column.role.startswith("member"):
        # Capitals without full stops are initials only where nearly every list has them after its first comma.
        bare = matches(lists, r"^$|^[^,]*\p{Ll}, \p{Lu}{1,3}(,|$)").mean() >= 0.9
        commas = _COMMAS % (r"[^\W\d_a-z]" + (r"\.?" if bare else r"[a-z]?\."))
        lists = _each(column, partial(_by_commas, commas, matches(lists, _AFTER_INITIALS).mean() > 0.3))
    else:
        lists = pc.split_pattern(lists, mark)
    rows = np.asarray(pc.list_parent_indices(lists))
    return replace(column, cells=plain(pc.list_flatten(lists)), place=lambda at: column.place(rows[at])), rows


def _each(column: Column, cut: Callable[[str], list[Any]]) -> pa.Array:
    (spellings, codes), lists = distinct(column.cells), []
    try:
        for cell in spellings.to_pylist():
            lists.append([name.encode() for name in cut(cell)])
    except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError):
        column.fail(int((codes == len(lists)).argmax()), "is not a list of quoted names; join them with | instead")
    return pa.array(lists, ROW).take(codes)


def _literal(cell: str) -> list[Any]:
    try:
        items = json.loads(cell) if cell.startswith("[") else [cell] * (cell not in WORDS)
    except ValueError:
        # NumPy writes no commas, and Python would join its names into one.
        items = ast.literal_eval(re.sub(r"(?<=[^\s,\[]['\"])\s+(?=['\"])", ",", cell[:1_000_000]))
    # OpenAlex and Semantic Scholar describe each author by an object.
    for keys in ("author",), ("id", "authorId", "name"):
        items = [next((it[key] for key in keys if key in it), it) if isinstance(it, dict) else it for it in items]
    return ["" if name is None else str(name) if isinstance(name, int | float) else name for name in items]


def _addresses(cell: str) -> list[str]:
    pieces = re.sub(r'"[^"]*"(?=\s*<)', "", cell).split(";")
    return list(dict.fromkeys(each.strip("'") for piece in pieces for each in re.findall(_ADDRESS, piece) or [piece]))


def _by_commas(commas: str, with_initials: bool, cell: str) -> list[str]:
    """Where people have initials, a piece without any is a collective, which PubMed sets between semicolons."""
    pieces = [
        (piece, not with_initials or re.search(r"\b[^\W\d_a-z]{1,4}\.?(,| &)", piece)) for piece in cell.split(";")
    ]
    return [name for piece, cut in pieces for name in (re.split(commas, piece) if cut else [piece])]


def people(names: Column, rows: IntArray, missing: Missing) -> Names:
    """The names that stand for someone, without what their lists added to them."""
    gone = missing.find(names, is_id=True)
    if names.cells.type == TEXT and len(rows):
        spellings, codes = distinct(names.cells)
        clean = pc.replace_substring_regex(spellings, r"\s*\n\s*", " ")
        bare = pc.utf8_rtrim(clean := pc.replace_substring_regex(clean, r"(,? et\.? al\.?| and others\.?|…)$", ""), ".")
        gone |= matches(clean, _NO_AUTHOR if names.role.startswith("member") else _NO_RECIPIENT)[codes]
        # A full stop ends the list, not the name, if few other names have one. Merged exports have it both ways.
        dotted, last = flags(pc.ends_with(clean, "."))[codes], np.append(rows[1:] != rows[:-1], True)
        ends_lists = 2 * dotted[last].sum() > last.sum() and 2 * dotted[~last].sum() < (~last).sum()
        stops = last & (ends_lists | (flags(pc.is_in(bare, clean))[codes] & (dotted[last].mean() > 0.1)))
        tidied = pa.concat_arrays([clean, bare]).take(codes + len(clean) * stops)
        names.change(tidied, "names that lost a full stop, a line break or `et al.`")
    if not len(kept := np.flatnonzero(~gone)):
        raise KithlabError(f"{names.table.file}: no list of the {names.role} names anybody")
    names.table.changed["entries of lists that name nobody"] += int((gone & (np.bincount(rows)[rows] > 1)).sum())
    return replace(names, cells=names.cells.take(kept), place=lambda at: names.place(kept[at])), rows[kept]


def check_constant(column: Column, values: FloatArray, group_of_row: IntArray) -> None:
    """A group is one event, so its rows must agree on its time and its weight."""
    of_group = np.empty(len(values))
    of_group[group_of_row[::-1]] = values[::-1]
    cure = f"Give each group one {column.role}, or leave it out with --columns {column.role}=none"
    column.refuse(values != of_group[group_of_row], f"differs from that of an earlier row of its group. {cure}")


def expand(column: Column, groups: IntArray, count: int, max_size: int) -> tuple[pa.Array, ...]:
    """The pairs of each of `count` groups, the lesser id first, and for each pair the place of one of its members."""
    table, (names, codes) = column.table, distinct(column.cells)
    order = np.asarray(pc.sort_indices(names.cast(TEXT)))
    names, codes = names.take(order), np.argsort(order)[codes]
    keys, firsts = np.unique(groups.astype(np.int64) * len(names) + codes, return_index=True)
    table.changed["members named twice in a group counted once"] += len(codes) - len(keys)
    group, member = np.divmod(keys, len(names))

    sizes = np.bincount(group, minlength=count)
    table.dropped["groups with no members"] += int((sizes == 0).sum())
    table.dropped["groups of one member"] += int((sizes == 1).sum())
    table.dropped[f"groups of more than {max_size} members"] += int((sizes > max_size).sum())
    # Each member is paired with those after it in its group.
    partners = np.where(sizes[group] <= max_size, np.cumsum(sizes)[group] - np.arange(len(keys)) - 1, 0)
    if not 0 < (pairs := int(partners.sum())) <= MAX_PAIRS:
        problem = f"the groups of 2 to {max_size} members make {pairs:,} pairs, and 1 to {MAX_PAIRS:,} can be read"
        raise KithlabError(f"{table.file}: {problem}; see {setting('max_group_size')} and --member-separator")
    left = np.repeat(np.arange(len(keys)), partners)
    right = left + 1 + np.arange(pairs) - np.repeat(np.cumsum(partners) - partners, partners)
    return names.take(member[left]), names.take(member[right]), firsts[left]
