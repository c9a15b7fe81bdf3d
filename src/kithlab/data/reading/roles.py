"""Which column is which: as stated, else by name, else by position and values, else a question."""

import re
from functools import cache
from typing import Any

from kithlab.config.algorithm import Task
from kithlab.config.source import Source
from kithlab.data.reading import kinds, layouts
from kithlab.data.reading.kinds import QUANTITIES, Kind
from kithlab.data.reading.names import NO_EVENT, PLAIN, best_named, folded, mentions, rank
from kithlab.data.reading.table import TEXT, Table, matches, setting
from kithlab.errors import KithlabError, unknown

# Roles with their columns from 0, or with the word that stands for one.
Answer = dict[str, Any]

PAIRS, USERS_AND_ITEMS, LISTS, MEMBERSHIPS = ("source", "target"), ("user", "item"), ("members",), ("group", "member")
SHAPES: tuple[tuple[str, ...], ...] = (PAIRS, USERS_AND_ITEMS, LISTS, MEMBERSHIPS)
NO_COLUMN, REST = "none", "rest"
# The first of these that a header names gives the shape. A role in capitals must be named plainly.
_EVIDENCE = ("source TARGET", "USER item", "source target", "members", "group member", "ITEM", "USER RATING", "TARGET")
_JOINED = r"[|;]| and |,.*,|\p{Lu}, "


class Roles:
    """`index` gives each role's column, from 0. `shape` is the roles that hold the ids."""

    def __init__(self, table: Table, source: Source, task: Task) -> None:
        self.source = source.model_copy(update={"bipartite": True}) if task == "items" else source
        self.table, self.value = table, "rating" if task == "ratings" else "weight"
        self.kind = cache(lambda index: kinds.kind_of(table.sample(index)))
        # pandas numbers the columns that have no name.
        self.names = table.names if table.names and not "".join(table.names).isdecimal() else []
        self.index: dict[str, int] = {}
        # The roles that no name and no setting gave, and those that are to have no column.
        self.guessed, self.declined = set[str](), {"sign"} if task == "ratings" else set[str]()
        self._take_stated()
        self.shape = self._find_shape()
        self._assign_by_name() if self.names else self._assign_by_values()
        if task == "ratings" and "rating" not in self.index and not table.questions:
            self._ask("no column of ratings was found", self._ids() | {"rating": "…"})
        self.clock = self._clock_columns() if "time" in self.index else []
        if not table.questions:
            layouts.check_rows(table, [*self.index.values(), *self.clock], self.index.get(self.value), self.kind)

    def unused(self, *among: Kind) -> list[int]:
        free = [index for index in range(len(self.table.columns)) if index not in self.index.values()]
        return [i for i in free if (self.kind(i) in among if among else self.kind(i) is not Kind.EMPTY)]

    def lists_people(self, index: int, likely: bool) -> bool:
        """Commas and `and` are also found within one name, so they count only where lists are likely."""
        marked = self.kind(index) is Kind.TEXT and matches(self.table.sample(index), _JOINED).mean() >= 0.2
        return self.kind(index) is Kind.LISTS or bool(likely and (marked or self.source.member_separator))

    def _wants(self, role: str) -> bool:
        return role not in self.index and role not in self.declined

    def _ids(self) -> Answer:
        return {role: self.index.get(role, "…") for role in self.shape}

    def _guess(self, answer: Answer) -> None:
        self.guessed |= answer.keys() - self.index.keys()
        self.index |= {role: index for role, index in answer.items() if isinstance(index, int)}

    def _ask(self, problem: str, *answers: Answer) -> None:
        """The reading goes on with the first answer, only to find the file's other questions."""
        table, shown = self.table, range(min(len(self.table.columns), 12))
        listed = "; ".join(f"{table.describe(i)}: {str(table.columns[i][0].as_py())[:30]!r}" for i in shown)
        pairs = ([f"{role}={at + 1 if isinstance(at, int) else at}" for role, at in each.items()] for each in answers)
        options = setting("columns", " or ".join(f"--columns {','.join(each)}" for each in pairs))
        table.questions.append(f"{table.file}: {problem}. Say which is which: {options}. The first row has {listed}")
        self._guess(answers[0])

    def _one_of(self, role: str, found: list[int]) -> None:
        if found[1:]:
            either = " or ".join(map(self.table.describe, found[:6]))
            self._ask(f"the {role} could be {either}", *({role: index} for index in found[:6]))
        if found:
            self.index[role] = found[0]

    def _take_stated(self) -> None:
        stated, place = self.source.columns.model_dump(exclude_none=True), f"{self.table.file}: {setting('columns')}"
        if self.value == "rating":
            aliases = {"source": "user", "target": "item", "weight": "rating"}
            stated = {aliases.get(role, role): stated.get(aliases.get(role, role), at) for role, at in stated.items()}
            if stated.pop("sign", NO_COLUMN) != NO_COLUMN:
                raise KithlabError(f"{place} has a sign, but ratings have none")
        elif {"u", "i", "ts", "label"} <= set(self.names) and not stated.keys() & {*PAIRS, *USERS_AND_ITEMS}:
            # The layout of the temporal graph benchmarks, whose label is a node's state.
            stated = {"source": "u", "target": "i", "sign": NO_COLUMN} | stated
        for role, column in stated.items():
            if (index := self._find(role, column)) is None:
                self.declined.add(role)
            elif index not in self.index.values():
                self.index[role] = index
            elif role != "rating" or self.value == "rating":
                raise KithlabError(f"{place} gives {self.table.describe(index)} two roles")
        # In a network, a rating gives only its sign, and is not to be guessed as a weight.
        if self.value == "weight" and "rating" in stated:
            self.declined.add("weight")
            if not self._wants("sign"):
                self.index.pop("rating", None)

    def _find(self, role: str, column: int | str) -> int | None:
        table, optional, header = self.table, role in ("weight", "sign", "time"), self.source.training_header
        names, width = table.names or [], len(table.columns)
        name = column if isinstance(column, str) else "".join((header or ())[column - 1 : column])
        same = [i for i, each in enumerate(names) if each == name != ""]
        same = same or [i for i, each in enumerate(names) if folded(each) == folded(name) != ""]
        if isinstance(column, str):
            if len(same) == 1 or (not same and optional and column.lower() == NO_COLUMN):
                return same[0] if same else None
            if column == REST and role in ("target", "item", "members"):
                return layouts.gather(table, int(role != "members"))
            if not column.isdecimal() or not int(column):
                cause = f"several columns are called {column!r}" if same else unknown("column", column, names)
                raise KithlabError(f"{table.file}: for the {role}, {cause}. A position from 1 serves as well")
        elif header is not None:
            # A test file's own header wins over the training file's positions.
            others = [i for i, each in enumerate(names) if not (table.frame and each in header)]
            if len(found := same or best_named(names, role, others)) == 1:
                return found[0]
            if table.frame and name and self.names:
                raise KithlabError(f"{table.file} needs one column named {name!r}, and has {', '.join(names)}")
            if optional and not found and (column > width or (names and name)):
                return None
        if int(column) > width:
            cure = f"if the columns were cut wrongly, give {setting('separator')}"
            raise KithlabError(f"{table.file}: the {role} is to be column {column}, but the file has {width}; {cure}")
        return int(column) - 1

    def _find_shape(self) -> tuple[str, ...]:
        if {"group", "members"} <= set(self.index):
            self.index.setdefault("member", self.index.pop("members"))
        stated = [shape for shape in SHAPES if any(role in self.index for role in shape)]
        allowed = [USERS_AND_ITEMS] if self.value == "rating" else SHAPES
        if stated[1:] or (stated and stated[0] not in allowed):
            choices = "; or ".join(" and ".join(shape) for shape in allowed)
            raise KithlabError(f"{self.table.file}: for this task, {setting('columns')} names {choices}")
        if stated or self.value == "rating" or not self.names:
            return LISTS if self.source.member_separator and not stated and allowed[1:] else (stated or allowed)[0]

        def named(role: str) -> list[int]:
            found = best_named(self.names, role.lower(), self.unused())
            return [i for i in found if role.islower() or rank(self.names[i], role.lower()) in range(PLAIN)]

        roles = next((roles.lower().split() for roles in _EVIDENCE if all(map(named, roles.split()))), [""])
        # `author` may be a list, which is a group of its own, as two papers may share a title.
        if roles[0] in ("", "group", "item") and not self.source.bipartite:
            rare = all(len((ids := self.table.sample(i)).unique()) > 0.9 * len(ids) for i in named("group"))
            self._one_of("members", [i for i in named("member") if self.lists_people(i, rare)])
        if shapes := [shape for shape in SHAPES if roles[0] in shape or shape[0] in self.index]:
            return LISTS if LISTS in shapes else shapes[0]
        worded = [mentions(" ".join(self.names), role) for role in USERS_AND_ITEMS]
        if {"u", "i"} <= set(self.names) or (any if self.source.bipartite else all)(worded):
            return USERS_AND_ITEMS
        if not named("target") and (named("member") or named("USER") or named("group")):
            layouts.refuse_matrix(self.table, self.kind)
            problem = "the header does not say whether rows are links, users with items, or memberships"
            self._ask(problem, *(dict.fromkeys(shape, "…") for shape in SHAPES))
        return PAIRS

    def _assign_by_name(self) -> None:
        names, table, asked = self.names, self.table, bool(self.table.questions)
        for role in filter(self._wants, (*self.shape, self.value, "time")):
            free = [index for index in range(len(names)) if index not in self.index.values()]
            if table.frame and set(self.shape) <= set(names):
                free = [index for index in free if names[index] == role] or free
            if role == "weight":
                # Beside users and items, a score is a rating.
                free = [i for i in free if self.shape != USERS_AND_ITEMS or folded(names[i]) not in ("score", "value")]
                free = [i for i in free if self.kind(i) in QUANTITIES or rank(names[i], role) in range(PLAIN)]
            if role == "time" and self.shape == USERS_AND_ITEMS:
                free = [index for index in free if not folded(names[index]).startswith("pub")]
            found = best_named(names, role, [i for i in free if self.kind(i) not in (Kind.EMPTY, Kind.CLOCK)])
            found = found or best_named(names, role, free if role in (*self.shape, "rating") else [])
            self._place_time(found, free) if role == "time" else self._one_of(role, found)
        # A declined weight stays unread, though its name may also be a rating's.
        free = [i for i in self.unused() if "weight" not in self.declined or rank(names[i], "weight") is None]
        for role in "sign", "rating":
            self._place_sign(role, [i for i in free if rank(names[i], role) is not None])

        if not asked and (wanted := [role for role in self.shape if role not in self.index]):
            layouts.refuse_matrix(table, self.kind)
            wanted += ["rating"] * (self.value == "rating" and len(wanted) == 2 and "rating" not in self.index)
            free = [i for i in self.unused(Kind.TEXT, Kind.LISTS, Kind.UNIX_TIMES, *QUANTITIES) if names[i]]
            free = [i for i in free if self.value == "rating" or rank(names[i], "rating") != 1]
            # One word of a name, as in `dest_airport`, outweighs its position.
            said = {role: at[0] for role in wanted if len(at := [i for i in free if mentions(names[i], role)]) == 1}
            left = [i for i in free if i not in said.values() and (i or not kinds.numbers_the_rows(table, 0))]
            if len({*left, *said.values()}) == len(left) + len(said) == len(wanted) and not self.unused(Kind.LISTS):
                self._guess({role: said[role] if role in said else left.pop(0) for role in wanted})
            else:
                self._ask(f"the header does not name the {' and the '.join(wanted)}", self._ids() | said)

    def _place_time(self, named: list[int], free: list[int]) -> None:
        names, paired = self.names, self.shape in (PAIRS, USERS_AND_ITEMS)
        free = [i for i in free if names[i] and not re.search(NO_EVENT, names[i]) and (paired or not named)]
        dates = [index for index in free if self.kind(index) is Kind.DATES]
        # Long ids are easily taken for Unix times, so those count only after the ids' columns.
        unix = [i for i in free[sum(map(self._wants, self.shape)) :] if self.kind(i) is Kind.UNIX_TIMES]
        # Beside full dates, plain numbers may be a time of day, or the year of something else.
        found = named + dates if all(self.kind(index) in QUANTITIES for index in named) else named
        if len(named) == len(dates) == 1 and self.kind(named[0]) is Kind.YEARS:
            years, days = (map(str, self.table.sample(index).to_pylist()) for index in found)
            found = dates if all(year in day for year, day in zip(years, days, strict=True)) else found
        found = found or [index for index in unix if not re.search(r"(id|no|code|phone)$", folded(names[index]))]
        owners = self.shape if not named else ["item"] * (folded(names[named[0]]) == "year")
        ends = [self.index[role] for role in owners if role in self.index and paired and len(found) == 1]
        if any(kinds.belongs_to(self.table, found[0], end) for end in ends):
            problem = f"each id has one {self.table.describe(found[0])}, so that may not be the time of an event"
            self._ask(problem, {"time": NO_COLUMN}, {"time": found.pop()})
        self._one_of("time", found)
        self.guessed |= set() if named else {"time"}

    def _assign_by_values(self) -> None:
        table, wanted, asked = self.table, list(filter(self._wants, self.shape)), len(self.table.questions)
        # Under pandas' numbers, a first column without a name is its index.
        free = [i for i in self.unused(*set(Kind) - {Kind.DATES, Kind.CLOCK}) if not table.names or table.names[i]]
        if self.shape == LISTS and wanted:
            self._one_of("members", self.unused(Kind.LISTS, Kind.TEXT) or [0])
        elif len(free) < len(wanted) and not table.uneven:
            problem = f"two columns of ids are needed; if they were cut wrongly, give {setting('separator')}"
            self._ask(problem, self._ids())
        elif wanted[1:] and not table.konect and (doubt := layouts.doubt_ids(table, free, self.shape, self.kind)):
            self._ask(*doubt)
        else:
            # Ids such as item7 and user3 say what they are.
            words = [re.sub(r"\d+$|^\D*$", "", str(table.columns[index][0].as_py())) for index in free[:2]]
            swap = wanted[1:] and None not in map(rank, words, ("item", "user"))
            self._guess(dict(zip(wanted[::-1] if swap else wanted, free, strict=False)))
        if table.konect:
            places = {role: i for role, i in ((self.value, 2), ("time", 3)) if self._wants(role)}
            self.index |= {role: i for role, i in places.items() if i in self.unused(Kind.UNIX_TIMES, *QUANTITIES)}
        elif len(table.questions) == asked:
            self._place_numbers(free if wanted or self.value == "rating" else [])

    def _place_numbers(self, among: list[int]) -> None:
        """Beside the ids, dates are the time and amounts the weight or rating. Other numbers may be either."""
        table, value, wants_time = self.table, self.value, self._wants("time")
        amounts = [i for i in self.unused(Kind.AMOUNTS, Kind.NUMBERS) if i in among and self._wants(value)]
        times = (self.unused(Kind.DATES, Kind.UNIX_TIMES) or self.unused(Kind.YEARS) * (value == "rating")) * wants_time
        steps = [index for index in self.unused(Kind.YEARS, Kind.NUMBERS) if index in among and wants_time]
        sure = amounts and (times or not steps or value == "rating" or Kind.AMOUNTS in map(self.kind, amounts))
        fixed = any(kinds.belongs_to(table, at, end) for at in times[:1] for end in self.index.values() if among)
        clocks: list[Any] = [*times, *[NO_COLUMN] * fixed] if times else [*steps, NO_COLUMN]
        weights = [{value: index} for index in amounts] + [{}] * (not sure)
        readings = [each | {"time": at} for each in weights for at in clocks if each.get(value) != at]
        is_amount = value == "weight" and amounts and self.kind(amounts[0]) is Kind.AMOUNTS
        if readings[1:] and among:
            problem = f"column {(steps + amounts + times)[0] + 1} may be a time or a {value}, or neither"
            self._ask(problem, *(self._ids() | reading for reading in readings[:6]))
        elif not readings[1:]:
            if is_amount and self.source.bipartite:  # beside users and items it is a rating
                self._place_sign("rating", [readings[0].pop(value)])
            self._guess(readings[0])
        rated = is_amount and (table.separator == "::" or kinds.looks_like_ratings(table.sample(amounts[0])))
        if rated and self.source.bipartite is None and self.shape == PAIRS:
            options = setting("bipartite", "--bipartite or --no-bipartite")
            table.questions.append(f"{table.file}: this looks like ratings. Are the ids users and items? {options}")

    def _place_sign(self, role: str, among: list[int]) -> None:
        if self._wants("sign") and self._wants("rating"):
            among = [index for index in among if self.kind(index) in (Kind.TEXT, *QUANTITIES)]
            self._one_of(role, [i for i in among if kinds.holds_signs(self.table.columns[i], role == "rating")])

    def _clock_columns(self) -> list[int]:
        """The columns, such as `14:56` and `PM`, that complete a column of dates."""

        def holding(pattern: str, among: list[int]) -> list[int]:
            return [i for i in among if matches(self.table.sample(i).cast(TEXT), f"{pattern}|^$").all()]

        at, names = self.index["time"], self.names or [""] * len(self.table.columns)
        clocks = self.unused(Kind.CLOCK) if self.kind(at) is Kind.DATES else []
        hours = holding(":", [i for i in clocks if i == at + 1 and not names[i]] or best_named(names, "time", clocks))
        is_short = clocks and holding(r"(^|[ T])(0?\d|1[0-2]):\d\d(:\d\d)?$", hours[:1] or [at])
        return hours[:1] + holding(r"(?i)^[ap]\.?m\.?$", clocks if is_short else [])[:1]
