"""Groups, such as papers with their authors, expanded into the pairs of their members."""

import ast
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.data.reading.cells import read_ids
from kithlab.data.reading.separators import spelled
from kithlab.data.reading.table import PADDING, Column, distinct, flags, is_text, matches, plain, setting
from kithlab.errors import KithlabError

MAX_PAIRS = 100_000_000
LISTED = r"^\s*\[.*\]\s*$"
_PART_OF_A_NAME = r",\s*((\p{Lu}\.[ -]?)+|[JS]r\.?)\s*(,|$)"


@dataclass
class Memberships:
    member: pa.Array
    group: IntArray
    # The row of the table that each comes from.
    row: IntArray
    groups: int


def is_list(cells: pa.Array) -> bool:
    kinds = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return any(is_kind(cells.type) for is_kind in kinds)


def find_member_separator(column: Column) -> str | None:
    """What joins the names in a cell; None if the cells are lists already."""
    if not is_text(column.cells):
        return None
    cells = column.cells.filter(pc.not_equal(column.cells, ""))
    if not len(cells) or matches(cells, LISTED).all():
        return None
    marks = ("|", ";", " and ", ",", " & ", "\n")
    counts = {mark: np.asarray(pc.count_substring(cells, mark)) for mark in marks}
    present = [mark for mark in marks if counts[mark].any()]
    for mark in ("|", ";"):
        if present == [mark] or (counts[mark] > 0).mean() >= 0.1:
            return mark
    # Names written "Smith, J." leave an odd number of commas in every cell.
    if present == [","] and (counts[","] % 2 == 0).mean() >= 0.2 and not matches(cells, _PART_OF_A_NAME).any():
        return ","
    if present not in ([" and "], ["\n"]):
        column.fail(
            int(matches(column.cells, "[,;&]| and ").argmax()),
            f"is not clearly a list of names; say what separates them with {setting('member_separator')}. "
            f"If each row is one membership, give {setting('columns', '--columns group=…,member=…')}",
        )
    return present[0]


def from_lists(column: Column, separator: str | None) -> Memberships:
    """One group to a row."""
    if separator and is_text(column.cells):
        lists = pc.split_pattern(column.cells, spelled(separator))
    elif is_list(column.cells):
        lists = column.cells
    elif is_text(column.cells):
        lists = pa.array([_literal_list(column, row) for row in range(len(column.cells))], pa.list_(pa.string()))
    else:
        column.fail(0, "is not a list of names")
    names, rows = plain(pc.list_flatten(lists)), np.asarray(pc.list_parent_indices(lists))
    empty = flags(pc.equal(pc.utf8_trim(names, PADDING), "") if is_text(names) else names.is_null())
    among_others = np.bincount(rows)[rows] > 1
    column.changed["empty names in a list of members left out"] += int((empty & among_others).sum())
    names, rows = names.filter(pa.array(~empty)), rows[~empty]
    if not len(names):
        column.fail(0, "is empty, as are all the others")
    members = read_ids(Column(names, "member", lambda at: column.place(int(rows[at])), column.changed))
    return Memberships(members, rows, rows, len(column.cells))


def _literal_list(column: Column, row: int) -> list[str]:
    """A list as pandas or JSON writes it."""
    try:
        return [str(name) for name in ast.literal_eval(column.cells[row].as_py().strip() or "[]")]
    except (ValueError, SyntaxError, TypeError):
        column.fail(row, "is not a list of quoted names; join the names with | instead")


def from_rows(group: Column, member: Column, separator: str | None) -> Memberships:
    """A row for each membership, or for several if a separator is stated."""
    labels, codes = distinct(read_ids(group))
    if separator or is_list(member.cells) or (is_text(member.cells) and matches(member.cells, LISTED).all()):
        listed = from_lists(member, separator)
        return Memberships(listed.member, codes[listed.row], listed.row, len(labels))
    return Memberships(read_ids(member), codes, np.arange(len(codes)), len(labels))


def check_constant(column: Column, values: FloatArray, memberships: Memberships) -> None:
    """A group is one event, so its rows must agree on its time and its weight."""
    values = values[memberships.row]
    of_group = np.empty(memberships.groups)
    of_group[memberships.group[::-1]] = values[::-1]
    differing = values != of_group[memberships.group]
    if differing.any():
        column.fail(
            int(memberships.row[differing.argmax()]),
            f"differs from that of an earlier row of its group. Give each group one {column.role}, or leave "
            f"the column out with {setting('columns', f'--columns {column.role}=none')}",
        )


def expand(
    file: str, memberships: Memberships, max_size: int, dropped: Counter[str], changed: Counter[str]
) -> tuple[pa.Array, pa.Array, IntArray]:
    """Each group's pairs, the lesser id first, and a row of the table for each pair."""
    names, codes = distinct(memberships.member)
    order = np.asarray(pc.sort_indices(names))
    names, codes = names.take(order), np.argsort(order)[codes]
    keys, firsts = np.unique(memberships.group.astype(np.int64) * len(names) + codes, return_index=True)
    changed["members named twice in a group counted once"] += len(codes) - len(keys)
    group, member = np.divmod(keys, len(names))

    sizes = np.bincount(group, minlength=memberships.groups)
    dropped["groups with no members"] += int((sizes == 0).sum())
    dropped["groups of one member"] += int((sizes == 1).sum())
    dropped[f"groups of more than {max_size} members"] += int((sizes > max_size).sum())
    # Each member is paired with those after it in its group.
    partners = np.where(sizes[group] <= max_size, np.cumsum(sizes)[group] - np.arange(len(keys)) - 1, 0)
    pairs = int(partners.sum())
    if pairs > MAX_PAIRS:
        raise KithlabError(
            f"{file}: the groups make {pairs:,} pairs, and the limit is {MAX_PAIRS:,}; "
            f"lower {setting('max_group_size')}"
        )
    if not pairs:
        raise KithlabError(
            f"{file}: no group has from 2 to {max_size} members, so there are no links; check "
            f"{setting('member_separator')} and {setting('max_group_size')}"
        )
    left = np.repeat(np.arange(len(keys)), partners)
    right = left + 1 + np.arange(pairs) - np.repeat(np.cumsum(partners) - partners, partners)
    return names.take(member[left]), names.take(member[right]), memberships.row[firsts][left]
