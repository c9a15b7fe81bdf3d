"""A user's file as a log of events."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import Array, FloatArray, IntArray
from kithlab.config.algorithm import Task
from kithlab.config.source import Columns, Source
from kithlab.data.event_types import by_type
from kithlab.data.reading import lists
from kithlab.data.reading.cells import drop_point_zero, has_point_zero, read_ids, read_numbers
from kithlab.data.reading.kinds import Kind
from kithlab.data.reading.missing import Missing
from kithlab.data.reading.names import best_named, folded, rank
from kithlab.data.reading.opening import read_table
from kithlab.data.reading.roles import LISTS, MEMBERSHIPS, NO_COLUMN, PAIRS, REST, USERS_AND_ITEMS, Roles
from kithlab.data.reading.table import TEXT, Column, Table, distinct, plain, setting
from kithlab.data.reading.times import TimeKind, read_times, refuse_placeholders
from kithlab.errors import KithlabError

NO_LINKS = "every pair weighs 0 or less, so none is a link. If they are links, give --columns weight=none,sign=none"


@dataclass
class Log:
    """One entry per event, self-loops and repeated pairs included."""

    # Source and target, or user and item, as large strings; or as the integers that a typed table has.
    first: pa.Array
    second: pa.Array
    time: FloatArray | None  # Unix seconds in UTC if `time_kind` is "date", else the file's own numbers
    time_kind: TimeKind | None
    value: FloatArray | None  # ratings, or weights with their signs
    bipartite: bool
    grouped: bool  # each pair once per group, in no direction
    directed_hint: bool | None
    rows_read: int  # with the rows in `dropped`, but not the header and the comments above it
    dropped: dict[str, int]
    changed: dict[str, int]
    columns: dict[str, str]  # where each role was found, in words
    settled: Source  # what reads a test file the same way
    # The table's rows, if each event is one of them; and the names of authors that go by their ids.
    rows: IntArray | slice | None
    labels: dict[str, str]
    wanted: Array | None = None  # which events are of a type to predict


def read_log(path: Path, source: Source, task: Task, trained: Log | None = None) -> Log:
    return log_of(read_table(path, source), source, task, trained)


def log_of(table: Table, source: Source, task: Task, trained: Log | None = None) -> Log:
    """All of the table's questions come in one error."""
    table.settings = source.model_dump(include={"decimal", "day_first", "time_format", "member_separator"})
    missing = Missing(source.missing)
    try:
        log = _Reading(Roles(table, source, task), missing).log(trained)
    except Exception:
        # After a question, an error may only come of the answer that was assumed, or of having none.
        if not table.questions + missing.questions():
            raise
    if questions := table.questions + missing.questions():
        raise KithlabError("\n".join(questions))
    return log


class _Reading:
    def __init__(self, roles: Roles, missing: Missing) -> None:
        self.roles, self.missing, self.labels = roles, missing, dict[str, str]()
        self.table, self.source, self.index, self.shape = roles.table, roles.source, roles.index, roles.shape
        implied, stated = self.shape == USERS_AND_ITEMS or self.table.bipartite, self.source.bipartite
        self.bipartite = roles.value == "rating" or (implied if stated is None else stated)
        if self.bipartite and self.table.directed is False and not (self.table.bipartite or self.table.separator):
            raise KithlabError(f"{self.table.file}: it does not say which nodes are users; export a table of its links")

    def column(self, role: str) -> Column:
        return self.table.column(self.index[role], role)

    def log(self, trained: Log | None) -> Log:
        table, rows_read, typed = self.table, len(self.table) + self.table.dropped.total(), "type" in self.index
        places = [(role, index) for role, index in self.index.items() if role != "members"]
        for role, index in places + [("time", index) for index in self.roles.clock]:
            if (gone := self.missing.find(column := table.column(index, role), role in self.shape)).all():
                column.fail(0, "is missing, as are all the others")
            if gone.mean() > 0.5 and role in ("weight", "sign", "time") and not getattr(self.source.columns, role):
                column.ask(int(gone.argmax()), f"is mostly missing; give --columns {role}=none or {role}={index + 1}")
            table.drop(f"rows with no {role}", gone)
        if "sign" in self.roles.declined and isinstance(self.source.columns.sign, int):
            raise KithlabError(f"{table.file}: a test file needs the training file's column of signs")
        numbers = {role: self._numbers(role) for role in self.index if role in ("weight", "rating", "sign")}
        numbers |= by_type(self.column("type"), self.source, numbers.get("weight"), not trained) if typed else {}
        time_kind = self._read_times(numbers) if "time" in self.index else None
        first, second, rows = self._groups(numbers) if self.shape in (LISTS, MEMBERSHIPS) else self._pairs(trained)
        numbers = {role: values if rows is None else values[rows] for role, values in numbers.items()}
        time, value, wanted = (numbers.pop(role, None) for role in ("time", self.roles.value, "wanted"))
        for role, signs in numbers.items():
            # Among ratings, 0 is no foe.
            sign = np.where(signs < 0, -1.0, (signs > 0) | (role == "rating"))
            value = sign if value is None else np.where(sign > 0, value, sign * abs(value))
        grouped = self.shape in (LISTS, MEMBERSHIPS) and not self.bipartite
        kept = None if rows is not None else slice(None) if table.kept is None else table.kept
        events = first, second, time, time_kind, value, self.bipartite, grouped, not grouped and self._directed()
        account = rows_read, dict(+table.dropped), dict(+table.changed), self._described(), self._settled()
        return Log(*events, *account, kept, self.labels, wanted)

    def _numbers(self, role: str) -> FloatArray:
        column = self.column(role)
        for word, number in (("true", "1"), ("false", "0")) if role == "sign" and column.cells.type == TEXT else ():
            column.cells = pc.replace_substring_regex(column.cells, f"(?i)^{word}$", number)
        values = read_numbers(column)
        if role == "rating" and self.source.scale:
            low, high = self.source.scale
            column.refuse((values < low) | (values > high), f"is outside data.scale, {low:g} to {high:g}")
        elif role == "rating" or any(rank(name, "rating") == 1 for name in self.roles.names[self.index[role] :][:1]):
            ids = [self.column(end) for end in self.shape if end in self.index]
            self.missing.doubt_ratings(column, values, ids, zeros=self.roles.value == "rating")
        return values

    def _read_times(self, numbers: dict[str, FloatArray]) -> TimeKind:
        column, name = self.column("time"), self.table.describe(self.index["time"])
        if clock := [self.table.column(index, "time").cells.cast(TEXT) for index in self.roles.clock]:
            # A spreadsheet's date comes with a midnight of its own.
            days = pc.replace_substring_regex(column.cells.cast(TEXT), r"[T ]00:00:00(\.0+)?$", "")
            column.cells = pc.binary_join_element_wise(days, *clock, pa.scalar(" ", TEXT))
        numbers["time"], kind = read_times(column, named_date="date" in folded(name))
        refuse_placeholders(column, numbers["time"], kind == "date")
        return kind

    def _pairs(self, trained: Log | None) -> tuple[pa.Array, pa.Array, IntArray | None]:
        """With each event's row, if a cell lists several recipients."""
        first, second = map(self.column, self.shape)
        seems_lists = [self.roles.kind(self.index[role]) is Kind.LISTS for role in self.shape] == [False, True]
        first.cells = read_ids(first)
        second, rows = lists.recipients(first, second, seems_lists, self.missing)
        second.cells = read_ids(second)
        # Ids such as 12.0 stay where training has them, and where a program wrote them alike in both columns.
        ends, known = (first, second), (trained.first, trained.second) if trained else (first.cells, second.cells)
        for sides in ([0], [1]) if self.bipartite else ([0, 1],):
            pointed = (has_point_zero(known[side]) for side in sides)
            if not (any(pointed) if trained else self.table.frame and all(pointed)):
                drop_point_zero(*(ends[side] for side in sides))
        return first.cells if rows is None else first.cells.take(rows), second.cells, rows

    def _groups(self, numbers: dict[str, FloatArray]) -> tuple[pa.Array, pa.Array, IntArray]:
        table, members = self.table, self.column(self.shape[-1])
        rows: IntArray = np.arange(len(table))
        group = read_ids(self.column("group")) if self.shape == MEMBERSHIPS else pa.array(rows)
        if self.bipartite and self.shape == LISTS:
            raise KithlabError(f"{table.file}: lists of members are one set of ids; leave out {setting('bipartite')}")
        stated, at = self.source.columns, self.index[members.role]
        is_joined = not stated.member and self.roles.lists_people(at, bool(stated.group))
        if self.shape == LISTS or is_joined or self.source.member_separator or lists.is_listed(members.cells):
            listed = lists.members(members)
            if folded(table.describe(at)).endswith(("id", "ids")):
                for index in best_named(self.roles.names, "members", self.roles.unused())[:1]:
                    self.labels, self.index["names"] = lists.labels(*listed, table.column(index, "members")), index
            members, rows = lists.people(*listed, self.missing)
        members.cells = read_ids(members)
        drop_point_zero(members)
        if self.bipartite:
            return members.cells, group.take(rows), rows
        titles, codes = distinct(group)
        for role, values in numbers.items():
            lists.check_constant(self.column(role), values, codes)
        first, second, one = lists.expand(members, codes[rows], len(titles), self.source.max_group_size)
        return first, second, rows[one]

    def _directed(self) -> bool | None:
        """As the file says it, also by Gephi's column `Type`."""
        for index in (index for index, name in enumerate(self.roles.names) if folded(name) == "type"):
            words = {str(word).lower() for word in plain(self.table.columns[index]).unique().to_pylist()} - {""}
            if words and words <= {"directed", "undirected"}:
                if len(words) > 1 and self.source.directed is None:
                    self.table.questions.append(f"{self.table.file}: its Type varies. Give --directed or --undirected")
                self.index["direction"] = index
                return "directed" in words
        return self.table.directed

    def _described(self) -> dict[str, str]:
        table, roles, described = self.table, self.roles, {}
        for role, index in sorted(self.index.items(), key=lambda item: item[1]):
            how = (", by its position" if role in self.shape else ", by its values") * (role in roles.guessed)
            described[role] = " and ".join(map(table.describe, [index, *roles.clock * (role == "time")])) + how
        if set(PAIRS) <= roles.guessed and self.source.bipartite is None and not table.konect:
            described["ids"] = f"one set in both columns; for users and items, give {setting('bipartite')}"
        if unused := [table.describe(index) for index in roles.unused() if index not in roles.clock]:
            described["not used"] = ", ".join(unused[:6]) + f" and {len(unused) - 6} more" * (len(unused) > 6)
        return described

    def _settled(self) -> Source:
        columns: dict[str, Any] = dict.fromkeys(("time", self.roles.value, *self.roles.declined), NO_COLUMN)
        columns |= {role: index + 1 for role, index in self.index.items() if role in Columns.model_fields}
        columns |= {role: REST for role, column in self.source.columns if column == REST}
        layout = {"columns": Columns(**columns), "training_header": tuple(self.roles.names), "header": None}
        return self.source.model_copy(update=self.table.settings | layout | {"bipartite": self.bipartite})
