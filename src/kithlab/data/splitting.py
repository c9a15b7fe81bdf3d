"""Cutting a dataset into folds: by time, by each user's history, or by a hash of the two ids."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from kithlab.base.arrays import Array, BoolArray, FloatArray, HashArray, IntArray
from kithlab.base.hashing import pair_hash, salted, uniform
from kithlab.base.pairs import distinct, order_by, oriented, pair_keys, run_starts
from kithlab.config.protocol import window_names
from kithlab.config.split import Split
from kithlab.data.dataset import Dataset, Events, Fold
from kithlab.data.moments import parse_cut
from kithlab.errors import KithlabError

TRAIN, VALIDATION, TEST = 0, 1, 2
JUDGED_ON = {"validation": VALIDATION, "test": TEST}
"""A stage is fitted on the parts before the one that judges it."""

# Of the training links. Under the default shares a window is then as long as validation.
_WINDOW_SHARE = 1 / 7
# How many lengths before validation each window starts and ends. One runs up to the test, to look as far ahead.
_WINDOWS = ((1, 0), (2, 1), (3, 2), (0.5, -0.5), (1.5, 0.5), (2.5, 1.5), (1, -np.inf))
_MOST_CARVES, _TENTHS = 3, 10
_SAMPLED_EVENTS = 300_000


def pair_lots(first: HashArray, second: HashArray, purpose: str) -> FloatArray:
    """A number in [0, 1) per unordered pair, so that both directions of a link land in one part."""
    return uniform(salted(pair_hash(np.minimum(first, second), np.maximum(first, second)), purpose))


def parts_by_lot(first: HashArray, second: HashArray, split: Split, number: int) -> IntArray:
    """All of k folds share one validation part, so that the winner is chosen on no fold's test labels."""
    tested, validated = pair_lots(first, second, "test"), pair_lots(first, second, "validation")
    if split.method == "kfold":
        in_test = ((number - 1) / split.folds <= tested) & (tested < number / split.folds)
        return np.where(validated < split.validation_share, VALIDATION, TEST * in_test).astype(np.int8)
    share = 0 if isinstance(split.test, str) else split.test
    return np.where(tested < share, TEST, validated < split.validation_share / (1 - share)).astype(np.int8)


def cut_at(dates: FloatArray, earlier: float, before: float = np.inf) -> float:
    """The date, below `before`, that has nearest to `earlier` dates before it. Equal dates stay together."""
    distinct, counts = np.unique(dates[dates < before], return_counts=True)
    if len(distinct) < 2:
        raise KithlabError("there are too few distinct times to cut by time; use split: {method: random}")
    return float(distinct[1:][np.abs(np.cumsum(counts)[:-1] - earlier).argmin()])


def link_dates(dataset: Dataset) -> FloatArray:
    """When each link first appears, or under `repeats` each event. Shares of time are shares of these."""
    events = dataset.events.without_given()
    events = events if dataset.scale or events.value is None else events.take(events.value > 0)
    events = events if events.wanted is None or not events.wanted.any() else events.take(events.wanted)
    if dataset.repeats:
        return np.asarray(events.time)
    keys = pair_keys(*oriented(events.first, events.second, dataset.directed))
    order = order_by(keys)
    return np.minimum.reduceat(np.asarray(events.time)[order], run_starts(keys[order]))


def users_across_one_cut(dataset: Dataset) -> int:
    """How many users have an event on both sides of the default cut in time."""
    events, dates = dataset.events.without_given(), link_dates(dataset)
    later = np.asarray(events.time) >= np.quantile(dates, 1 - float(Split().test))
    return len(np.intersect1d(distinct(events.first[later]), distinct(events.first[~later]), assume_unique=True))


def places_in_history(events: Events, hashes: HashArray, counted: bool) -> FloatArray:
    """Minus how far each event is from the end of its user's history, in events or as a share of them.

    For a share, events of one time stay together. A count must part them, by the items' hashes, but it keeps
    together the rows of one item at one time.
    """
    time, pair = np.asarray(events.time), pair_hash(hashes[events.first], hashes[events.second])
    order = np.lexsort((pair, time, events.first))
    keys: list[Array] = [events.first, time, *[pair] * counted]
    starts = np.flatnonzero(np.append(True, np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)))
    user, lengths, places = events.first[order[starts]], np.diff(starts, append=len(order)), np.empty(len(order))
    sizes = np.bincount(user if counted else events.first)
    size, end = sizes[user], np.cumsum(sizes)[user]
    if counted:
        back = np.arange(len(starts)) - end
        # Whatever the counts, a user keeps one event to be known by.
        places[order] = np.repeat(np.where(back == -size, -np.inf, back), lengths)
    else:
        places[order] = np.repeat(((starts + lengths / 2 - end) / size).round(12), lengths)
    return places


def histories_can_be_cut(dataset: Dataset) -> bool:
    """Whether the default shares of `last` hold a fifth of what they should. Short or undated histories give less."""
    events, hashes, split = dataset.events.without_given(), dataset.ids.hashes, Split()
    drawn = uniform(salted(hashes, "histories")) < _SAMPLED_EVENTS / len(events)
    # However few the users, one is drawn.
    drawn[events.first.min()] = True
    places, test = places_in_history(events.take(drawn[events.first]), hashes, counted=False), float(split.test)
    tested = np.mean(places >= -test)
    return bool(
        tested > test / 5 and np.mean(places >= -test - split.validation_share) - tested > split.validation_share / 5
    )


class Splitter:
    def __init__(self, dataset: Dataset, split: Split) -> None:
        self.dataset, self.split, self.events = dataset, split, dataset.events
        try:
            self.cuts = self._cuts()
            """Where on the `clock` the parts begin; nowhere if they are drawn by lot."""
        except KithlabError as error:
            raise KithlabError(f"{dataset.files[0]}: {error}") from None

    @cached_property
    def dates(self) -> FloatArray:
        return link_dates(self.dataset)

    @cached_property
    def clock(self) -> FloatArray:
        if self.split.method == "last":
            return places_in_history(self.events, self.dataset.ids.hashes, self.split.counted)
        return np.asarray(self.events.time)

    @cached_property
    def ends(self) -> tuple[HashArray, HashArray]:
        """What lots are drawn by. A pair's events stay together, unless some of them are to foretell the others."""
        events, dataset = self.events, self.dataset
        first, second = dataset.ids.hashes[events.first], dataset.ids.hashes[events.second]
        if not dataset.linked_can_come:
            return first, second
        turn = np.zeros(len(events), int) if events.wanted is None else events.wanted.astype(int)
        if dataset.repeats:
            keys = pair_keys(*oriented(events.first, events.second, dataset.directed))
            ties = [
                each for each in (events.given, events.validating, events.time, events.value, turn) if each is not None
            ]
            starts = run_starts(keys[order := order_by(keys, *ties)])
            turn[order] = np.arange(len(order)) - np.repeat(starts, np.diff(starts, append=len(order)))
            if not self.cuts and not (turn if events.given is None else turn[~events.given]).any():
                raise KithlabError(
                    f"{dataset.files[0]}: no pair has two rows, so there are no repeats to learn or choose by"
                )
        return pair_hash(first, turn.astype(np.uint64)), pair_hash(second, turn.astype(np.uint64))

    def _cuts(self) -> dict[str, float]:
        split, times, given = self.split, self.events.time, self.events.given
        if split.method in ("temporal", "last") and times is None:
            raise KithlabError(f"a {split.method} split needs a time column; see data.columns")
        if split.method == "last":
            return {
                "validation_from": -round(float(split.test) + split.validation_share, 12),
                "test_from": -float(split.test),
            }
        if (validating := self.events.validating) is not None and given is not None:
            if times is None or not validating.any() or not (before := ~(validating | given)).any():
                return {}
            first = float(times[validating].min())
            return {"validation_from": first} if first > np.quantile(times[before], 0.99, method="nearest") else {}
        if given is not None and times is not None and split.validation:
            # Validation should look like the test: the latest rows if the test file follows them, strays aside.
            start = np.quantile(times[given], 0.01, method="nearest") if given.any() else np.inf
            later = start >= np.quantile(times[~given], 0.99, method="nearest") and np.ptp(self.dates) > 0
            return (
                {"validation_from": cut_at(self.dates, (1 - split.validation_share) * len(self.dates))} if later else {}
            )
        return self._temporal_cuts() if split.method == "temporal" else {}

    def _temporal_cuts(self) -> dict[str, float]:
        dataset, split, dates = self.dataset, self.split, self.dates
        if split.test_from is None:
            test = cut_at(dates, (1 - float(split.test)) * len(dates))
        elif (test := parse_cut(split.test_from, dataset.time_kind)) > dates.max():
            last = dataset.moment(dates.max())
            raise KithlabError(f"nothing to test on in the test stage: test_from is later than anything new ({last})")
        if not split.validation:
            return {"test_from": test}
        if split.validation_from is None:
            validation = cut_at(dates, np.count_nonzero(dates < test) - split.validation_share * len(dates), test)
        elif (validation := parse_cut(split.validation_from, dataset.time_kind)) >= test:
            start = dataset.moment(test)
            raise KithlabError(f"validation_from must come before the test part, which starts at {start}")
        return {"validation_from": validation, "test_from": test}

    def folds(self, number: int, windows: int, any_pair: bool = False) -> Iterator[Fold]:
        """One fold's stages, and then at most so many earlier windows."""
        events, ends, test_from = self.events, self.ends, self.cuts.get("test_from", np.inf)
        starts = (self.cuts.get("validation_from", test_from), test_from) if self.cuts else (0, 1)
        parts = np.searchsorted(starts, self.clock, "right") if self.cuts else parts_by_lot(*ends, self.split, number)
        parts = parts if events.validating is None else np.where(events.validating, VALIDATION, TRAIN)
        parts = parts if events.given is None else np.where(events.given, TEST, parts)

        def fold(stage: str, seen: BoolArray, held_out: BoolArray, span: tuple[float, float]) -> Fold:
            return Fold(number, stage, replace(self.dataset, events=events.take(seen)), events.take(held_out), span)

        for stage in self.split.stages:
            part = JUDGED_ON[stage]
            frozen = part == TEST and not self.split.refit and bool(self.split.validation)
            cut = fold(stage, parts < part - frozen, parts == part, (starts[part - 1], (*starts, np.inf)[part]))
            yield replace(cut, since=events.take(parts == VALIDATION)) if frozen else cut
        spans, names = self._spans(windows) if self.cuts else [], window_names(windows)
        for name, (start, end) in zip(names, spans, strict=False):
            within = (start <= self.clock) & (self.clock < end) & (parts < TEST)
            yield fold(name, (self.clock < start) & (parts < TEST), within, (start, end))
        if not any(end <= starts[0] for _, end in spans):
            for name in names[len(spans) :][:_MOST_CARVES]:
                carved = pair_lots(*ends, name) < _WINDOW_SHARE
                yield fold(name, (parts == TRAIN) & ~carved, (parts == TRAIN) & carved, (-np.inf, -np.inf))
        if any_pair and not self.cuts:
            # Each tenth of what the test sees is hidden in turn. These hold validation, so they teach only after it.
            tenth = (pair_lots(*ends, "tenths") * _TENTHS).astype(int)
            for place, name in enumerate(names[_MOST_CARVES:]):
                yield fold(name, (parts < TEST) & (tenth != place), (parts < TEST) & (tenth == place), starts)

    def _spans(self, windows: int) -> list[tuple[float, float]]:
        """From the latest back. One that reaches into validation teaches only for the test."""
        if not windows:
            return []
        validation, spans = self.cuts["validation_from"], set()
        for start, end in _WINDOWS[:windows]:
            with suppress(KithlabError):
                spans.add((self._before(start), self._before(end)))
        return sorted(((start, end) for start, end in spans if start < min(end, validation)), reverse=True)

    def _before(self, lengths: float) -> float:
        """So many lengths of a window before validation begins."""
        validation, test = self.cuts["validation_from"], self.cuts.get("test_from", np.inf)
        if lengths == -np.inf:
            return test
        if self.split.method == "last":
            place = validation - lengths * self.split.validation_share
            return float(np.floor(place)) if self.split.counted else round(place, 12)
        earlier = np.count_nonzero(self.dates < validation) * (1 - lengths * _WINDOW_SHARE)
        return cut_at(self.dates, earlier, validation if lengths > 0 else test) if lengths else validation
