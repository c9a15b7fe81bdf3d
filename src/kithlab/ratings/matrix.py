"""The training ratings, by user and by item, in an order that owes nothing to the order of the input."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar, cast

import numpy as np
import pyarrow as pa

from kithlab.base.arrays import Array, BoolArray, FloatArray, HashArray, IntArray
from kithlab.data.dataset import FINAL, Fold
from kithlab.data.scale import Scale
from kithlab.ratings.rows import Rows

Side = Literal["user", "item"]
SIDES: tuple[Side, Side] = ("user", "item")
OTHER: dict[Side, Side] = {"user": "item", "item": "user"}
Derived = TypeVar("Derived")


@dataclass(eq=False)
class Ratings:
    """Training data with no repeated pair. Codes index the lists of ids, which may hold unrated ones."""

    users: IntArray
    items: IntArray
    values: FloatArray
    times: Array | None
    ids: dict[Side, pa.Array]
    """The user's own, as text."""
    hashes: dict[Side, HashArray]
    scale: Scale
    seed: int
    fold: int = 0
    stage: str = FINAL
    attributes: dict[Side, dict[str, pa.Array]] = field(default_factory=dict)
    """For the `user` and the `item`: each column of that table as text, with a row for each id."""

    def __post_init__(self) -> None:
        self.users, self.items = self.checked(self.users, self.items)
        self.values = np.asarray(self.values, np.float64)
        unsorted = Rows.grouped(self.users, self.items, self.values, len(self.hashes["user"]))
        by_item = unsorted.transposed(len(self.hashes["item"]))
        by_user = by_item.transposed(len(self.hashes["user"]))
        if not np.isin(np.flatnonzero(np.diff(by_user.columns) == 0) + 1, by_user.starts).all():
            raise ValueError("a pair is repeated; take the latest ratings first")
        self.rows: dict[Side, Rows] = {"user": by_user, "item": by_item}
        self.mean = float(by_user.values.mean())
        self._derived: dict[Hashable, Any] = {}

    @classmethod
    def seen_in(cls, fold: Fold, spare: bool = False) -> Self:
        """With `spare`, each side ends in one more id, which has no rating and stands for any that is unknown."""
        ids, events, scale = fold.seen.ids, fold.seen.events.latest_ratings(), fold.seen.scale
        assert ids.users and scale and events.value is not None
        sides: dict[Side, slice] = {"user": slice(ids.users), "item": slice(ids.users, None)}
        text, hashes = ({side: each[part] for side, part in sides.items()} for each in (ids.text, ids.hashes))
        for side in SIDES if spare else ():
            text[side] = pa.concat_arrays([text[side], pa.array([""], pa.large_string())])
            hashes[side] = np.append(hashes[side], np.uint64(0))
        attributes = {side: table.of(text[side]) for side in SIDES if (table := fold.seen.tables.get(f"{side}s"))}
        columns = events.first, events.second - ids.users, events.value, events.time
        return cls(*columns, text, hashes, scale, ids.seed, fold.number, fold.stage, attributes)

    def checked(self, users: IntArray, items: IntArray) -> tuple[IntArray, IntArray]:
        """Pairs in the form that kernels take. Kernels check no bounds, so this does."""
        if len(users) != len(items):
            raise ValueError("there must be as many users as items")
        for side, codes in zip(SIDES, (users, items), strict=True):
            if len(codes) and not 0 <= np.min(codes) <= np.max(codes) < len(self.hashes[side]):
                raise ValueError(f"a {side} code is outside the list of ids")
        return np.require(users, np.uint32, ["C", "W"]), np.require(items, np.uint32, ["C", "W"])

    def seen(self, side: Side) -> IntArray:
        """The users, or items, that have a rating."""
        return np.flatnonzero(self.rows[side].counts)

    def knows(self, users: IntArray, items: IntArray) -> BoolArray:
        """Whether both of a pair have a rating."""
        return (self.rows["user"].counts > 0)[users] & (self.rows["item"].counts > 0)[items]

    def means(self, side: Side) -> FloatArray:
        """Each one's mean rating; the global mean for those that have none."""
        rows = self.rows[side]
        return self.derived(("means", side), lambda: np.where(rows.counts, rows.means(rows.values), self.mean))

    def derived(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Something that follows from these ratings, computed once for all who ask."""
        if key not in self._derived:
            self._derived[key] = compute()
        return cast(Derived, self._derived[key])


def channel_vectors(train: Ratings, side: Side) -> IntArray:
    """Counts, with a row for every id and a column for every level of the scale."""

    def count() -> IntArray:
        rows, width = train.rows[side], len(train.scale.levels)
        cells = rows.owners.astype(np.int64) * width + train.scale.channel(rows.values)
        return np.bincount(cells, minlength=rows.size * width).reshape(rows.size, width)

    return train.derived(("channels", side), count)
