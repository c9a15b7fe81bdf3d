"""Cutting a dataset into folds, by time or by a hash of the two ids."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kithlab.base.arrays import FloatArray, HashArray, IntArray
from kithlab.base.hashing import pair_hash, salted, uniform
from kithlab.base.pairs import order_by, oriented, pair_keys, run_starts
from kithlab.config.split import Split
from kithlab.data.dataset import Dataset, Fold
from kithlab.data.reading.times import parse_cut
from kithlab.errors import KithlabError

TRAIN, VALIDATION, TEST = 0, 1, 2
JUDGED_ON = {"validation": VALIDATION, "test": TEST}
"""A stage is fitted on the parts before the one that judges it."""


def pair_lots(first: HashArray, second: HashArray, purpose: str) -> FloatArray:
    """A number in [0, 1) per unordered pair, so that both directions of a link land in one part."""
    return uniform(salted(pair_hash(np.minimum(first, second), np.maximum(first, second)), purpose))


def parts_by_lot(first: HashArray, second: HashArray, test: tuple[float, float], validation: float) -> IntArray:
    """Test holds the lots in the given range; `validation`, a share of all, is drawn from the rest."""
    lots = pair_lots(first, second, "test")
    validated = pair_lots(first, second, "validation") < validation / (1 - (test[1] - test[0]))
    return np.where((test[0] <= lots) & (lots < test[1]), TEST, validated).astype(np.int8)


def cut_at(dates: FloatArray, earlier: float, before: float = np.inf) -> float:
    """The date, below `before`, that has nearest to `earlier` dates before it. Equal dates stay together."""
    distinct, counts = np.unique(dates[dates < before], return_counts=True)
    if len(distinct) < 2:
        raise KithlabError("there are too few distinct times to cut by time; use split: {method: random}")
    return float(distinct[1:][np.abs(np.cumsum(counts)[:-1] - earlier).argmin()])


def parts_by_time(times: FloatArray, validation_from: float, test_from: float) -> IntArray:
    return (times >= validation_from).astype(np.int8) + (times >= test_from)


def _link_dates(dataset: Dataset) -> FloatArray:
    """When each pair first appears. Shares of time are shares of these."""
    events = dataset.events.without_given()
    if events.time is None:
        raise KithlabError("a temporal split needs a time column; see data.columns")
    keys = pair_keys(*oriented(events.first, events.second, dataset.directed))
    order = order_by(keys)
    return np.minimum.reduceat(events.time[order], run_starts(keys[order]))


def cuts_of(dataset: Dataset, split: Split) -> dict[str, float]:
    """The times at which the parts begin; none where they are drawn by lot."""
    events, times = dataset.events, dataset.events.time
    if events.given is not None and times is not None and split.validation:
        dates = _link_dates(dataset)
        # Validation should look like the test: the latest rows only if the test file comes after them all.
        later = times[events.given].min(initial=np.inf) >= times[~events.given].max() and np.ptp(dates) > 0
        return {"validation_from": cut_at(dates, (1 - split.validation) * len(dates))} if later else {}
    try:
        return _temporal_cuts(dataset, split) if split.method == "temporal" else {}
    except KithlabError as error:
        raise KithlabError(f"{dataset.files[0]}: {error}") from None


def _temporal_cuts(dataset: Dataset, split: Split) -> dict[str, float]:
    dates = _link_dates(dataset)
    if split.test_from is None:
        test = cut_at(dates, (1 - float(split.test)) * len(dates))
    elif (test := parse_cut(split.test_from, dataset.time_kind)) > dates.max():
        last = dataset.moment(dates.max())
        raise KithlabError(f"nothing to test on in the test stage: test_from is later than anything new ({last})")
    if not split.validation:
        return {"test_from": test}
    if split.validation_from is None:
        validation = cut_at(dates, np.count_nonzero(dates < test) - split.validation * len(dates), test)
    elif (validation := parse_cut(split.validation_from, dataset.time_kind)) >= test:
        raise KithlabError(f"validation_from must come before the test part, which starts at {dataset.moment(test)}")
    return {"validation_from": validation, "test_from": test}


def folds_of(dataset: Dataset, split: Split, cuts: dict[str, float], number: int) -> Iterator[Fold]:
    """The stages of one fold."""
    events, hashes = dataset.events, dataset.ids.hashes
    if cuts and events.time is not None:
        test_from = cuts.get("test_from", np.inf)
        parts = parts_by_time(events.time, cuts.get("validation_from", test_from), test_from)
    else:
        share = 0 if isinstance(split.test, str) else split.test
        lots = ((number - 1) / split.folds, number / split.folds) if split.method == "kfold" else (0, share)
        parts = parts_by_lot(hashes[events.first], hashes[events.second], lots, split.validation)
    parts = parts if events.given is None else np.where(events.given, TEST, parts)
    for stage in split.stages:
        seen = replace(dataset, events=events.take(parts < JUDGED_ON[stage]))
        yield Fold(number, stage, seen, events.take(parts == JUDGED_ON[stage]))
