"""Assigning rows to training, validation and test, by time or by a hash of the two ids."""

import numpy as np

from kithlab.base.arrays import FloatArray, HashArray, IntArray
from kithlab.base.hashing import pair_hash, salted, uniform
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
