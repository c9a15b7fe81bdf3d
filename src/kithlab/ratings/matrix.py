"""The training ratings, by user and by item, in an order that owes nothing to the order of the input."""

from collections.abc import Callable, Hashable
from copy import copy
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, cast

import numpy as np

from kithlab.base.arrays import Array, FloatArray, HashArray, IntArray
from kithlab.base.pairs import order_by, pair_keys
from kithlab.errors import KithlabError
from kithlab.ratings.rows import Rows
from kithlab.ratings.scale import Scale

if TYPE_CHECKING:
    from kithlab.ratings.barcodes import Barcodes

Side = Literal["user", "item"]
SIDES: tuple[Side, Side] = ("user", "item")
OTHER: dict[Side, Side] = {"user": "item", "item": "user"}
Derived = TypeVar("Derived")


def merge_repeats(
    users: IntArray, items: IntArray, values: FloatArray, times: Array | None
) -> tuple[IntArray, IntArray, FloatArray, Array | None]:
    """One rating a pair, sorted by user and item: the latest, or the mean of those that are equally late."""
    values = np.asarray(values, np.float64)
    if not len(values):
        return users, items, values, times
    pairs = pair_keys(users, items)
    # Sorting by value too fixes the order in which a mean is summed.
    order = order_by(pairs, values) if times is None else order_by(pairs, times, values)
    pairs = pairs[order]
    first = np.append(True, pairs[1:] != pairs[:-1])
    kept = order[np.append(first[1:], True)]
    group = np.cumsum(first) - 1
    if times is not None:
        latest = times[order] == times[kept][group]
        order, group = order[latest], group[latest]
    # Measured from one of them, the mean of equal ratings is exactly that rating.
    offsets = np.bincount(group, values[order] - values[kept][group]) / np.bincount(group)
    return users[kept], items[kept], values[kept] + offsets, None if times is None else times[kept]


class Ratings:
    """Training data with no repeated pair. Codes index the lists of ids, which may hold unrated ones."""

    def __init__(
        self,
        users: IntArray,
        items: IntArray,
        values: FloatArray,
        times: Array | None,
        user_hashes: HashArray,
        item_hashes: HashArray,
        item_ids: Any,
        scale: Scale,
        seed: int,
    ) -> None:
        self.hashes: dict[Side, HashArray] = {
            "user": np.require(user_hashes, np.uint64, ["C", "W"]),
            "item": np.require(item_hashes, np.uint64, ["C", "W"]),
        }
        self.users, self.items = self.checked(users, items)
        self.values = np.asarray(values, np.float64)
        self.times, self.item_ids, self.scale, self.seed = times, item_ids, scale, seed
        if len(self.values) != len(self.users):
            raise ValueError("there must be one rating for each pair")
        if not len(self.values):
            raise KithlabError("there are no ratings to learn from")
        if not np.isfinite(self.values).all():
            raise KithlabError("every rating must be a finite number")

        unsorted = Rows.grouped(self.users, self.items, self.values, len(user_hashes))
        by_item = unsorted.transposed(len(item_hashes))
        by_user = by_item.transposed(len(user_hashes))
        if not np.isin(np.flatnonzero(np.diff(by_user.columns) == 0) + 1, by_user.starts).all():
            raise ValueError("a pair is repeated; pass the ratings through merge_repeats first")
        self.rows: dict[Side, Rows] = {"user": by_user, "item": by_item}
        self.mean = float(by_user.values.mean())
        self._derived: dict[Hashable, Any] = {}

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

    def means(self, side: Side) -> FloatArray:
        """Each one's mean rating; the global mean for those that have none."""
        rows = self.rows[side]
        return self.derived(("means", side), lambda: np.where(rows.counts, rows.means(rows.values), self.mean))

    def derived(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Something that follows from these ratings, computed once for all who ask."""
        if key not in self._derived:
            self._derived[key] = compute()
        return cast(Derived, self._derived[key])

    def with_features(
        self,
        *,
        user_channels: IntArray | None = None,
        item_channels: IntArray | None = None,
        barcodes: "Barcodes | None" = None,
    ) -> Self:
        """These ratings, with features that were computed from them earlier."""
        twin = copy(self)
        twin._derived = dict(self._derived)
        for side, vectors in zip(SIDES, (user_channels, item_channels), strict=True):
            if vectors is not None:
                if vectors.shape[1:] != (len(self.scale.levels),) or not np.array_equal(
                    vectors.sum(axis=1), self.rows[side].counts
                ):
                    raise ValueError(f"the {side} channel vectors come from other ratings")
                twin._derived["channels", side] = vectors
        if barcodes is not None:
            bars = np.bincount(barcodes.owner[barcodes.dimension == 0], minlength=self.rows["user"].size)
            if not np.array_equal(bars, np.maximum(self.rows["user"].counts - 1, 0)):
                raise ValueError("the barcodes come from other ratings")
            for dimension in range(barcodes.max_dimension + 1):
                twin._derived["barcodes", dimension] = barcodes.up_to(dimension)
        return twin
