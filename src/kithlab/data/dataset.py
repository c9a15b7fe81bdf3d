"""A log with its ids coded, and the folds that are cut from it."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.base.pairs import order_by, pair_keys
from kithlab.data.attributes import Attributes
from kithlab.data.ids import Ids
from kithlab.data.scale import Scale

FINAL = "final"
"""The stage that fits on everything, and is judged on nothing."""


@dataclass(frozen=True)
class Events:
    first: IntArray
    second: IntArray
    value: FloatArray | None = None
    time: FloatArray | None = None
    given: BoolArray | None = None
    """Which rows come from a given test file."""
    validating: BoolArray | None = None
    """Which come from a given validation file."""
    wanted: BoolArray | None = None
    """Which are of a type that is to be predicted, if not all are."""

    def __len__(self) -> int:
        return len(self.first)

    def take(self, kept: BoolArray | IntArray | slice) -> "Events":
        return replace(self, **{name: column[kept] for name, column in vars(self).items() if column is not None})

    def followed_by(self, later: "Events") -> "Events":
        columns = {name: np.append(own, vars(later)[name]) for name, own in vars(self).items() if own is not None}
        return replace(self, **columns)

    def without_given(self) -> "Events":
        return self if self.given is None else self.take(~self.given)

    def latest_ratings(self) -> "Events":
        """One rating a pair, sorted by user and item: the latest, or the mean of those that are equally late."""
        if not len(self):
            return self
        pairs, values, times = pair_keys(self.first, self.second), np.asarray(self.value, np.float64), self.time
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
        return replace(self.take(kept), value=values[kept] + offsets)


@dataclass(frozen=True)
class Dataset:
    ids: Ids
    events: Events
    directed: bool
    scale: Scale | None = None
    """Only ratings have one."""
    time_kind: Any = None
    files: tuple[str, ...] = ()
    """What to call the data, and its test file, in a message."""
    tables: dict[str, Attributes] = field(default_factory=dict)
    """Of the `items` and `users`, or of the `nodes`."""
    repeats: bool = False
    """Whether what a user has had may be recommended, and counts as a hit."""
    negatives: Events | None = None
    """Given pairs that the test links are set against."""

    @property
    def linked_can_come(self) -> bool:
        """Whether a pair that has events can be a candidate."""
        return self.repeats or self.events.wanted is not None

    def with_tables(self, tables: dict[str, Attributes]) -> "Dataset":
        """Whoever has attributes has an id, with or without an event. Only known items can have predicted ratings."""
        if self.scale or not (more := {side: table.described for side, table in tables.items() if table.features}):
            return replace(self, tables=tables)
        ids, codes = self.ids.widened(more)
        events, negatives = (
            None if each is None else replace(each, first=codes[each.first], second=codes[each.second])
            for each in (self.events, self.negatives)
        )
        assert events is not None
        return replace(self, ids=ids, events=events, negatives=negatives, tables=tables)

    def moment(self, time: float) -> str:
        if self.time_kind != "date":
            return f"{time:.15g}"
        return (datetime.fromtimestamp(0, UTC) + timedelta(seconds=float(time))).strftime("%Y-%m-%d %H:%M:%S")

    def whole(self) -> "Fold":
        return Fold(0, FINAL, self, self.events.take(slice(0)))


@dataclass(frozen=True)
class Fold:
    """What a model may see, and what judges it."""

    number: int
    stage: str
    seen: Dataset
    held_out: Events
    span: tuple[float, float] = (np.inf, np.inf)
    """When the held-out part begins and ends. A random carve of the training part comes before all else."""
    since: Events | None = None
    """Later than what is seen: no model learns from these, but they are part of their users' histories."""
