"""From a study's `split` section to the part that each event falls in, fold by fold."""

from typing import Any

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.config.split import Split
from kithlab.data import splitting
from kithlab.data.dataset import Dataset
from kithlab.data.reading.times import parse_cut
from kithlab.errors import KithlabError
from kithlab.stages.ingest import moment_text


def partition(dataset: Dataset, split: Split, dates: FloatArray | None) -> tuple[dict[int, IntArray], dict[str, Any]]:
    """The parts per fold, and what to tell of them. Temporal shares are shares of `dates`."""
    events, about = dataset.events, dataset.about
    first, second = dataset.ids.hashes[events.first], dataset.ids.hashes[events.second]
    times, cuts = events.time, {}
    if split.method == "kfold":
        ranges = {fold: ((fold - 1) / split.folds, fold / split.folds) for fold in split.fold_numbers}
        parts = {fold: splitting.parts_by_lot(first, second, test, split.validation) for fold, test in ranges.items()}
    elif split.method == "random":
        parts = {1: splitting.parts_by_lot(first, second, (0, float(split.test)), split.validation)}
    elif events.given is not None:
        part = splitting.parts_by_lot(first, second, (0, 0), split.validation)
        # Validation should look like the test: the latest rows only if the test file comes after them all.
        later = times is not None and times[events.given].min(initial=np.inf) >= times[~events.given].max()
        if later and times is not None and dates is not None and split.validation and np.ptp(dates) > 0:
            cuts["validation_from"] = splitting.cut_at(dates, (1 - split.validation) * len(dates))
            part = splitting.parts_by_time(times, cuts["validation_from"], np.inf)
        parts = {1: np.where(events.given, splitting.TEST, part).astype(np.int8)}
    else:
        if times is None or dates is None:
            raise KithlabError(f"{about['files'][0]}: a temporal split needs a time column; see data.columns")
        try:
            cuts = _temporal_cuts(dates, split, about["time_kind"])
        except KithlabError as error:
            raise KithlabError(f"{about['files'][0]}: {error}") from None
        parts = {1: splitting.parts_by_time(times, cuts.get("validation_from", cuts["test_from"]), cuts["test_from"])}
    return parts, {"method": split.method} | {name: moment_text(cut, about["time_kind"]) for name, cut in cuts.items()}


def _temporal_cuts(dates: FloatArray, split: Split, kind: Any) -> dict[str, float]:
    if split.test_from is None:
        test = splitting.cut_at(dates, (1 - float(split.test)) * len(dates))
    else:
        test = parse_cut(split.test_from, kind)
        if test > dates.max():
            last = moment_text(dates.max(), kind)
            raise KithlabError(f"nothing to test on in the test stage: test_from is later than anything new ({last})")
    if not split.validation:
        return {"test_from": test}
    if split.validation_from is None:
        validation = splitting.cut_at(dates, np.count_nonzero(dates < test) - split.validation * len(dates), test)
    else:
        validation = parse_cut(split.validation_from, kind)
    if validation >= test:
        raise KithlabError(f"validation_from must come before the test part, which starts at {moment_text(test, kind)}")
    return {"validation_from": validation, "test_from": test}


def nothing_to_judge(dataset: Dataset, fold: int, stage: str, why: str) -> KithlabError:
    files = dataset.about["files"]
    cure = "change the split" + (
        ", or go without validation (--validation 0, split.validation)" if stage == "validation" else ""
    )
    file = files[-1] if stage == "test" else files[0]
    return KithlabError(
        f"{file}: nothing to test on in the {stage} stage of fold {fold}: {why}. Use more data or {cure}"
    )
