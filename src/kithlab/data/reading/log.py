"""A user's file as a log of events."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray
from kithlab.config.source import Columns, Source
from kithlab.data.reading import groups
from kithlab.data.reading.cells import POINT_ZERO, read_ids, read_numbers
from kithlab.data.reading.guessing import Kind
from kithlab.data.reading.names import folded
from kithlab.data.reading.opening import read_table
from kithlab.data.reading.roles import LISTS, MEMBERSHIPS, NO_COLUMN, USERS_AND_ITEMS, Roles, Task
from kithlab.data.reading.table import PADDING, Column, Table, distinct, is_text, matches, setting
from kithlab.data.reading.times import TimeKind, read_times, refuse_placeholders
from kithlab.errors import KithlabError

NO_LINKS = (
    "every pair weighs 0 or less, so none is a link. "
    f"If they are links, give {setting('columns', '--columns weight=none,sign=none')}"
)


@dataclass
class Log:
    """One entry per event, self-loops and repeated pairs included."""

    # Source and target, or user and item, as large strings; or as the integers that a typed table has.
    first: pa.Array
    second: pa.Array
    # Unix seconds in UTC if `time_kind` is "date", else the file's own numbers.
    time: FloatArray | None
    time_kind: TimeKind | None
    # Ratings, or weights with their signs.
    value: FloatArray | None
    bipartite: bool
    # Expanded from groups: each pair once per group, in no direction.
    grouped: bool
    directed_hint: bool | None
    # Includes the rows in `dropped`, but not the header and the comments above it.
    rows_read: int
    dropped: dict[str, int]
    changed: dict[str, int]
    # For each role, where it was found, in words.
    columns: dict[str, str]
    # The settings that read a test file the same way.
    settled: Source


def read_log(path: Path, source: Source, task: Task, trained: Log | None = None) -> Log:
    return log_of(read_table(path, source), source, task, trained)


def log_of(table: Table, source: Source, task: Task, trained: Log | None = None) -> Log:
    rows_read = len(table) + table.dropped.total()
    roles = Roles(table, source, task)
    found: dict[str, Any] = {}
    grouped = roles.shape in (LISTS, MEMBERSHIPS)

    if grouped:
        memberships = _memberships(table, roles, source, found)
        if source.bipartite:
            if "group" not in roles.index:
                raise KithlabError(
                    f"{table.file}: lists of members make links within one set of ids; leave out {setting('bipartite')}"
                )
            grouped, first, rows = False, memberships.member, memberships.row
            second = read_ids(Column(table.column(roles.index["group"], "group").cells, "group", table.place))
            second = second.take(rows)
    else:
        ends = (table.column(roles.index[role], role) for role in roles.shape)
        # Where training has ids such as 12.0, they stay so even if the test file has no others.
        known = (trained.first, trained.second) if trained else ()
        keep = [is_text(ids) and bool(matches(ids, POINT_ZERO).any()) for ids in known] or [table.dialect.frame] * 2
        first, second = (
            end.filled() if pa.types.is_integer(end.cells.type) else read_ids(end, kept)
            for end, kept in zip(ends, keep, strict=True)
        )
        rows = None
    value_role = "rating" if task == "ratings" else "weight"
    value = _values(table, roles, value_role, source, found)
    sign = _signs(table, roles, source, found)
    time, time_kind = _times(table, roles, source, found)
    if grouped:
        for role, values in (("time", time), (value_role, value), ("sign", sign)):
            if values is not None and "group" in roles.index:
                groups.check_constant(table.column(roles.index[role], role), values, memberships)
        first, second, rows = groups.expand(
            table.file, memberships, source.max_group_size, table.dropped, table.changed
        )
    if (member := roles.index.get("member", roles.index.get("members"))) is not None:
        first = _as_given(first, table.columns[member].type)
        second = _as_given(second, table.columns[member if grouped else roles.index["group"]].type)
    if sign is not None:
        value = sign if value is None else np.where(sign > 0, value, sign * abs(value))
    if rows is not None:
        time, value = (None if values is None else values[rows] for values in (time, value))

    implied = roles.shape == USERS_AND_ITEMS or table.dialect.bipartite
    bipartite = task == "ratings" or (implied if source.bipartite is None else source.bipartite)
    return Log(
        first=first,
        second=second,
        time=time,
        time_kind=time_kind,
        value=value,
        bipartite=bipartite,
        grouped=grouped,
        directed_hint=False if grouped else table.dialect.directed,
        rows_read=rows_read,
        dropped=dict(+table.dropped),
        changed=dict(+table.changed),
        columns=_described(table, roles),
        settled=_settled(table, roles, source, found | {"bipartite": bipartite}),
    )


def _as_given(ids: pa.Array, kind: pa.DataType) -> pa.Array:
    """Integers again, if their column or its lists held integers."""
    kind = getattr(kind, "value_type", kind)
    return ids.cast(kind) if pa.types.is_integer(kind) else ids


def _memberships(table: Table, roles: Roles, source: Source, found: dict[str, Any]) -> groups.Memberships:
    separator = source.member_separator
    if roles.shape == MEMBERSHIPS:
        group, member = (table.column(roles.index[role], role) for role in MEMBERSHIPS)
        # BibTeX's `author` beside a `title` is a list; a group with one row cannot be anything else.
        if source.columns.member or not _one_row_each(group, roles, separator):
            return groups.from_rows(group, member, separator)
        if source.bipartite or source.columns.group:
            separator = found["member_separator"] = separator or groups.find_member_separator(member)
            return groups.from_rows(group, member, separator)
        # Two papers may share a title.
        roles.drop_group()
    column = table.column(roles.index["members"], "list of members")
    if not separator:
        separator = found["member_separator"] = groups.find_member_separator(column)
    return groups.from_lists(column, separator)


def _one_row_each(group: Column, roles: Roles, separator: str | None) -> bool:
    if roles.kind(roles.index["member"]) not in (Kind.TEXT, Kind.LISTS):
        return False
    return len(distinct(group.cells)[0]) > 0.9 * len(group.cells) and bool(
        separator or matches(roles.table.sample(roles.index["member"]).cast(pa.string()), r"[|;]| and |^\[").any()
    )


def _values(table: Table, roles: Roles, role: str, source: Source, found: dict[str, Any]) -> FloatArray | None:
    if role not in roles.index:
        return None
    column = table.column(roles.index[role], role)
    values, found["decimal"] = read_numbers(column, source.decimal, table.dialect.separator)
    if role == "rating" and source.scale:
        low, high = source.scale
        column.refuse((values < low) | (values > high), f"is outside data.scale, {low:g} to {high:g}")
    return values


def _signs(table: Table, roles: Roles, source: Source, found: dict[str, Any]) -> FloatArray | None:
    # Only a test file has the training file's header, and with it that file's roles.
    if "sign" not in roles.index:
        if source.training_header is not None and source.columns.sign not in (None, NO_COLUMN):
            raise KithlabError(f"{table.file}: a test file needs the training file's column of signs")
        return None
    column = table.column(roles.index["sign"], "rating" if roles.rated else "sign")
    if is_text(column.cells):
        for word, number in ("true", "1"), ("false", "0"):
            column.cells = pc.replace_substring_regex(column.cells, rf"(?i)^\s*{word}\s*$", number)
    values, found["decimal"] = read_numbers(column, found.get("decimal", source.decimal), table.dialect.separator)
    return np.where(values < 0, -1.0, (values > 0) | roles.rated)


def _times(
    table: Table, roles: Roles, source: Source, found: dict[str, Any]
) -> tuple[FloatArray | None, TimeKind | None]:
    if "time" not in roles.index:
        return None, None
    index = roles.index["time"]
    column = table.column(index, "time")
    if roles.clock:
        parts = [column.filled(), *(table.column(part, "time of day").filled() for part in roles.clock)]
        texts = [pc.utf8_trim(part.cast(pa.large_string()), PADDING) for part in parts]
        # A spreadsheet's date comes with a midnight of its own.
        texts[0] = pc.replace_substring_regex(texts[0], r"[T ]00:00:00(\.0+)?$", "")
        column.cells = pc.binary_join_element_wise(*texts, pa.scalar(" ", pa.large_string()))
    named_date = bool(table.names and "date" in folded(table.names[index]))
    decimal = found.get("decimal", source.decimal)
    times = read_times(column, source.time_format, source.day_first, decimal, named_date, table.dialect.separator)
    refuse_placeholders(column, times)
    found.update(time_format=times.time_format, day_first=times.day_first)
    return times.values, times.kind


def _described(table: Table, roles: Roles) -> dict[str, str]:
    described = {}
    for role, index in sorted(roles.index.items(), key=lambda item: item[1]):
        parts = [index, *roles.clock] if role == "time" else [index]
        how = ", by its position" if role in roles.shape else ", by its values"
        described[role] = " and ".join(map(table.describe, parts)) + (how if role in roles.guessed else "")
    if unused := [index for index in roles.unused() if index not in roles.clock]:
        more = f" and {len(unused) - 6} more" if len(unused) > 6 else ""
        described["not used"] = ", ".join(map(table.describe, unused[:6])) + more
    return described


def _settled(table: Table, roles: Roles, source: Source, found: dict[str, Any]) -> Source:
    positions: dict[str, Any] = {role: index + 1 for role, index in roles.index.items()}
    absent = {"time": NO_COLUMN} | ({} if roles.task == "ratings" else {"weight": NO_COLUMN})
    if roles.rated:
        positions["rating"] = positions.pop("sign")
    elif "sign" in roles.declined:
        absent["sign"] = NO_COLUMN
    layout = {"columns": Columns(**absent | positions), "training_header": tuple(table.names or ())}
    return source.model_copy(update=found | layout | {"header": None})
