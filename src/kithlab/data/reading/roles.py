"""Which column is which: as stated, else by name, else by position and values, else a question."""

from typing import Literal, NoReturn

import pyarrow as pa

from kithlab.config.source import Source
from kithlab.data.reading.guessing import (
    QUANTITIES,
    TIMES,
    Kind,
    holds_signs,
    kind_of,
    looks_like_ratings,
    numbers_the_rows,
)
from kithlab.data.reading.names import best_named, folded, rank
from kithlab.data.reading.table import Table, matches, plain, setting
from kithlab.errors import KithlabError, unknown

Task = Literal["contacts", "links", "ratings"]
Shape = tuple[str, ...]

PAIRS, USERS_AND_ITEMS = ("source", "target"), ("user", "item")
LISTS, MEMBERSHIPS = ("members",), ("group", "member")
SHAPES: tuple[Shape, ...] = (PAIRS, USERS_AND_ITEMS, LISTS, MEMBERSHIPS)
NO_COLUMN = "none"
_AS_RATINGS = {"source": "user", "target": "item", "weight": "rating"}


class Roles:
    """`index` gives each role's column, from 0. `shape` is the roles that hold the ids."""

    def __init__(self, table: Table, source: Source, task: Task) -> None:
        self.table, self.source, self.task = table, source, task
        self.index: dict[str, int] = {}
        # The roles that no name and no setting gave.
        self.guessed: set[str] = set()
        # Whether the signs are those of ratings, among which 0 is no foe.
        self.rated = False
        self.declined: set[str] = set()
        self._kinds: dict[int, Kind] = {}
        self._value = "rating" if task == "ratings" else "weight"

        self._take_stated()
        self.shape = self._find_shape()
        self._ids_stated = all(role in self.index for role in self.shape)
        if table.names:
            self._assign_by_name(table.names)
        else:
            self._assign_by_values()
        if task == "ratings" and "rating" not in self.index:
            self._ask("no column of ratings was found", f"{self._example()},rating=…")
        self.clock = self._clock_columns()

    def kind(self, index: int) -> Kind:
        if index not in self._kinds:
            self._kinds[index] = kind_of(self.table.sample(index))
        return self._kinds[index]

    def unused(self) -> list[int]:
        free = [index for index in range(len(self.table.columns)) if index not in self.index.values()]
        return [index for index in free if self.kind(index) is not Kind.EMPTY]

    def drop_group(self) -> None:
        """Take each row for a group of its own, listed in the member's column."""
        del self.index["group"]
        self.index["members"], self.shape = self.index.pop("member"), LISTS

    def _wants(self, role: str) -> bool:
        return role not in self.index and role not in self.declined

    def _guess(self, role: str, index: int) -> None:
        self.index[role] = index
        self.guessed.add(role)

    def _ask(self, problem: str, *answers: str) -> NoReturn:
        table = self.table
        shown = range(min(len(table.columns), 12))
        listed = "; ".join(f"{table.describe(i)}: {str(table.columns[i][0].as_py())[:30]!r}" for i in shown)
        options = " or ".join(f"--columns {answer}" for answer in answers)
        raise KithlabError(
            f"{table.file}: {problem}. Say which column is which with {setting('columns', options)}. "
            f"The first row has {listed}"
        )

    def _example(self) -> str:
        return ",".join(f"{role}={self.index[role] + 1 if role in self.index else '…'}" for role in self.shape)

    def _take_stated(self) -> None:
        stated = self.source.columns.model_dump(exclude_none=True)
        if self.task == "ratings":
            stated = {_AS_RATINGS[r]: c for r, c in stated.items() if r in _AS_RATINGS} | {
                role: column for role, column in stated.items() if role not in _AS_RATINGS
            }
            if stated.pop("sign", NO_COLUMN) != NO_COLUMN:
                raise KithlabError(f"{self.table.file}: ratings have no sign; take it out of {setting('columns')}")
        for role, column in stated.items():
            index = self._find(role, column)
            if index is None:
                self.declined.add(role)
            elif role == "rating" and self.task != "ratings":
                # Stated as a rating, so it is not to be guessed as a weight.
                self.declined.add("weight")
                if self._wants("sign") and index not in self.index.values():
                    self.index["sign"], self.rated = index, True
            elif index in self.index.values():
                raise KithlabError(
                    f"{self.table.file}: {setting('columns')} gives {self.table.describe(index)} two roles"
                )
            else:
                self.index[role] = index

    def _find(self, role: str, column: int | str) -> int | None:
        table, optional = self.table, role in ("weight", "sign", "time")
        names, width = table.names or [], len(table.columns)
        if isinstance(column, str):
            alike = [i for i, name in enumerate(names) if name == column]
            alike = alike or [i for i, name in enumerate(names) if folded(name) == folded(column) != ""]
            if len(alike) > 1:
                self._ask(f"several columns are called {column!r}", f"{role}={alike[0] + 1}")
            if alike or (optional and column.lower() == NO_COLUMN):
                return alike[0] if alike else None
            if column.isdecimal() and int(column):
                return self._find(role, int(column))
            if names:
                raise KithlabError(f"{table.file}: for the {role}, {unknown('column', column, names)}")
            self._ask(f"there is no header with the name {column!r}", f"{role}=POSITION")
        if self.source.training_header is not None:
            # A test file's own header wins over the training file's positions.
            trained = "".join(self.source.training_header[column - 1 : column])
            same = [i for i, name in enumerate(names) if name == trained != ""]
            same = same or [i for i, name in enumerate(names) if folded(name) == folded(trained) != ""]
            others = self.source.training_header if table.dialect.frame else ()
            if len(found := same or best_named(names, role, [i for i, n in enumerate(names) if n not in others])) == 1:
                return found[0]
            if table.dialect.frame and names and trained:
                raise KithlabError(f"the pairs need one column named {trained!r}; they have {', '.join(names)}")
            if optional and not found and (column > width or (names and trained)):
                return None
        if column > width:
            raise KithlabError(
                f"{table.file}: {setting('columns')} puts the {role} in column {column}, but the file has "
                f"{width}; if the columns were cut wrongly, give {setting('separator')}"
            )
        return column - 1

    def _find_shape(self) -> Shape:
        stated = [shape for shape in SHAPES if any(role in self.index for role in shape)]
        if stated == [LISTS, MEMBERSHIPS] and "member" not in self.index:
            self.index["member"] = self.index.pop("members")
            stated = [MEMBERSHIPS]
        allowed = [USERS_AND_ITEMS] if self.task == "ratings" else SHAPES
        if len(stated) > 1 or (stated and stated[0] not in allowed):
            choices = "; or ".join(" and ".join(shape) for shape in allowed)
            raise KithlabError(f"{self.table.file}: for {self.task}, {setting('columns')} names {choices}")
        if stated or self.task == "ratings":
            return (stated or allowed)[0]
        if not self.table.names:
            return LISTS if self.source.member_separator else PAIRS
        return self._shape_named(self.table.names)

    def _shape_named(self, names: list[str]) -> Shape:
        def named(role: str, plainly: bool = False) -> set[int]:
            ranks = {index: rank(names[index], role) for index in self.unused()}
            return {i for i, found in ranks.items() if found is not None and (found < 3 or not plainly)}

        if named("source") and named("target", plainly=True):
            return PAIRS
        if named("user", plainly=True) and named("item"):
            return USERS_AND_ITEMS
        if named("source") and named("target"):
            return PAIRS
        if named("members"):
            return LISTS
        if named("member") and named("group"):
            return MEMBERSHIPS
        if lists := [index for index in named("member") if self.kind(index) is Kind.LISTS]:
            self.index["members"] = lists[0]
            return LISTS
        if named("item", plainly=True) or (named("user", plainly=True) and named("rating", plainly=True)):
            return USERS_AND_ITEMS
        if not named("target") and (named("user", plainly=True) or named("member") or named("group")):
            self._ask(
                "the header does not say whether rows are links, users with items, or memberships",
                *(",".join(f"{role}=…" for role in shape) for shape in SHAPES),
            )
        return PAIRS

    def _assign_by_name(self, names: list[str]) -> None:
        exact = self.table.dialect.frame and set(self.shape) <= set(names)
        for role in filter(self._wants, (*self.shape, self._value, "time")):
            free = [index for index in range(len(names)) if index not in self.index.values()]
            if role == "time":
                dated = [index for index in free if self.kind(index) is not Kind.CLOCK]
                free = dated if best_named(names, role, dated) else free
            if exact and role in (names[index] for index in free):
                free = [index for index in free if names[index] == role]
            if role == "weight" and self.shape == USERS_AND_ITEMS:
                free = [i for i in free if folded(names[i]) not in ("score", "value")]  # ratings
            found = best_named(names, role, free)
            if role == "weight" and found and (rank(names[found[0]], role) or 0) >= 3:
                found = [index for index in found if self.kind(index) in QUANTITIES]
            if len(found) == 1 and role == "time" and self.kind(found[0]) in QUANTITIES:
                # Beside full dates, such numbers may be a time of day, or the year of something else.
                found += [index for index in free if self.kind(index) is Kind.DATES]
            if len(found) > 1:
                either = " or ".join(map(self.table.describe, found))
                self._ask(f"the {role} could be {either}", *(f"{role}={index + 1}" for index in found))
            if found:
                self.index[role] = found[0]
        # A declined weight stays unread, though its name may also be a rating's.
        free = [i for i in self.unused() if "weight" not in self.declined or rank(names[i], "weight") is None]
        for role in "sign", "rating":
            self._place_sign([i for i in free if rank(names[i], role) is not None], rated=role == "rating")

        missing = [role for role in self.shape if role not in self.index]
        if self.task == "ratings" and len(missing) == 2 and "rating" not in self.index:
            missing.append("rating")
        free = [index for index in self.unused() if names[index] and self.kind(index) is not Kind.CLOCK]
        # Long ids are easily taken for Unix times, so those count only after the ids' columns.
        timed = [i for i in free if self.kind(i) is Kind.DATES] or [
            i for i in free[len(missing) :] if self.kind(i) in TIMES and not folded(names[i]).endswith("id")
        ]
        if self._wants("time") and len(timed) == 1:
            self._guess("time", timed[0])
        free = [i for i in free if i not in timed and (self._value == "rating" or rank(names[i], "rating") != 1)]
        if missing and (len(free) != len(missing) or Kind.LISTS in map(self.kind, free)):
            self._ask(f"the header does not name the {' and the '.join(missing)}", self._example())
        for role, index in zip(missing, free, strict=False):
            self._guess(role, index)

    def _assign_by_values(self) -> None:
        if not self._ids_stated:
            self._place_ids()
        rest = [index for index in self.unused() if self.kind(index) in (*TIMES, *QUANTITIES)]
        if self.table.dialect.konect:
            for role, index in ((self._value, 2), ("time", 3)):
                if self._wants(role) and index in rest:
                    self.index[role] = index
            return
        timed = [index for index in rest if self.kind(index) in TIMES]
        if self._wants("time") and len(timed) == 1:
            self._guess("time", timed[0])
        elif self._wants("time") and timed and not self._ids_stated:
            self._ask("several columns hold times", *(f"time={index + 1}" for index in timed))
        rest = [index for index in rest if index not in timed]
        if self.task == "ratings":
            self._place_rating(rest)
        elif rest and not self._ids_stated:
            self._place_weight(rest)

    def _place_ids(self) -> None:
        free = [index for index in self.unused() if self.kind(index) not in (Kind.DATES, Kind.CLOCK)]
        missing = [role for role in self.shape if role not in self.index]
        kinds = [self.kind(index) for index in free]
        if self.shape == LISTS:
            free = [index for index in free if self.kind(index) in (Kind.LISTS, Kind.TEXT)]
            if len(free) != 1:
                self._ask("it is not clear which column lists the members", "members=…,time=…")
        elif self.task != "ratings" and Kind.LISTS in (kinds if Kind.YEARS in kinds else kinds[:2]):
            lists = free[kinds.index(Kind.LISTS)] + 1
            self._ask(f"column {lists} seems to list members", f"members={lists},time=…", self._example())
        elif len(free) < len(missing):
            self._ask(
                f"two columns of ids are needed; if they were cut wrongly, give {setting('separator')}",
                self._example(),
            )
        elif len(missing) == 2 and len(free) > 2 + (self.task == "ratings") and not self.table.dialect.konect:
            leads = kinds[0] in (Kind.UNIX_TIMES, Kind.YEARS) and kinds[0] not in kinds[1:]
            leads = leads and "time" not in self.index and Kind.UNIX_TIMES not in kinds[1:]
            if leads or numbers_the_rows(self.table.sample(free[0]), len(self.table)):
                a, b = self.shape
                later = f"{a}={free[1] + 1},{b}={free[2] + 1}"
                self._ask(
                    f"column {free[0] + 1} may hold ids, or {'times' if leads else 'row numbers'}",
                    f"{a}={free[0] + 1},{b}={free[1] + 1}",
                    f"time={free[0] + 1},{later}" if leads else later,
                )
        for role, index in zip(missing, free, strict=False):
            self._guess(role, index)

    def _place_rating(self, rest: list[int]) -> None:
        if self._wants("time") and rest[1:] and self.kind(rest[-1]) is Kind.YEARS:
            self._guess("time", rest.pop())
        if self._wants("rating") and len(rest) > 1:
            answer = f"{self._example()},rating={rest[0] + 1}"
            self._ask("several columns may hold the ratings", answer, f"{answer},time={rest[1] + 1}")
        if self._wants("rating") and rest:
            self._guess("rating", rest[0])

    def _place_weight(self, rest: list[int]) -> None:
        ids, column = self._example(), rest[0] + 1
        is_amount = self.kind(rest[0]) is Kind.AMOUNTS
        rated = is_amount and (self.table.dialect.separator == "::" or looks_like_ratings(self.table.sample(rest[0])))
        if rated and self.source.bipartite is None and self.shape == PAIRS:
            raise KithlabError(
                f"{self.table.file}: column {column} looks like ratings. Are the first two columns users and "
                f"items, or one set of ids? Say with {setting('bipartite', '--bipartite or --no-bipartite')}"
            )
        if not self._wants("weight"):
            if self._wants("time") and not is_amount:
                self._ask(f"column {column} may be a time", f"time={column}", f"time={NO_COLUMN}")
        elif len(rest) > 1:
            both = f"{ids},weight={column},time={rest[1] + 1}"
            self._ask("it is not clear what the columns of numbers are", both, ids)
        elif not is_amount and self._wants("time"):
            answers = (f"{ids},time={column}", f"{ids},weight={column}")
            self._ask(f"column {column} may be a time or a weight", *answers)
        elif not (is_amount and self.source.bipartite):  # beside users and items it is a rating
            self._guess("weight", rest[0])
        else:
            self._place_sign(rest, rated=True)

    def _place_sign(self, among: list[int], rated: bool) -> None:
        if self.task == "ratings" or not self._wants("sign"):
            return
        found = [index for index in among if holds_signs(plain(self.table.columns[index]), rated)]
        if len(found) > 1:
            either, role = " or ".join(map(self.table.describe, found)), "rating" if rated else "sign"
            self._ask(f"the sign could be {either}", *(f"{role}={index + 1}" for index in found))
        if found:
            self.index["sign"], self.rated = found[0], rated

    def _clock_columns(self) -> list[int]:
        """The columns, such as `14:56` and `PM`, that complete a column of dates."""
        if "time" not in self.index or self.kind(self.index["time"]) is not Kind.DATES:
            return []
        names, free, found = self.table.names, self.unused(), []
        for index in range(self.index["time"] + 1, len(self.table.columns)):
            if index not in free or self.kind(index) is not Kind.CLOCK or (names and names[index]):
                break
            found.append(index)
        named = best_named(names, "time", free) if names else []
        found = found or [index for index in named if self.kind(index) is Kind.CLOCK][:1]

        def holds(index: int, pattern: str) -> bool:
            return bool(matches(self.table.sample(index).cast(pa.string()), pattern).all())

        if not holds((found or [self.index["time"]])[-1], r"(^|[ T])(0?\d|1[0-2]):\d\d(:\d\d)?$"):
            return found
        return found + [i for i in free if self.kind(i) is Kind.CLOCK and holds(i, r"(?i)^[ap]\.?m\.?$")][:1]
