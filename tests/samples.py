"""Small seeded logs with something to learn."""

import numpy as np
import pandas as pd
import pyarrow as pa

from kithlab.config.split import Split
from kithlab.data.ids import Ids
from kithlab.data.splitting import parts_by_lot


def contacts(users=120, events=1500, seed=0):
    """People mostly write within their own circle of twenty, and a few are popular."""
    rng = np.random.default_rng(seed)
    source = rng.integers(users, size=events)
    near = source // 20 * 20 + (20 * rng.random(events) ** 2).astype(int)
    target = np.where(rng.random(events) < 0.85, near, rng.integers(users, size=events))
    return pd.DataFrame(
        {"source": source.astype(str), "target": target.astype(str), "time": np.arange(events) + 10_000}
    )


def ratings(users=60, items=50, count=1200, seed=0):
    rng = np.random.default_rng(seed)
    user, item = np.divmod(rng.choice(users * items, count, replace=False), items)
    taste, style = rng.normal(size=(users, 2)), rng.normal(size=(items, 2))
    value = 3 + 0.7 * style[item, 0] + 0.8 * (taste[user] * style[item]).sum(axis=1) + rng.normal(0, 0.4, count)
    return pd.DataFrame({"user": user.astype(str), "item": item.astype(str), "rating": value.round().clip(1, 5)})


def purchases(users=300, items=120, length=8, seed=0):
    """Each user mostly steps on to a near item, and near items share a shelf. Also the table of shelves."""
    rng = np.random.default_rng(seed)
    walks = (rng.integers(items, size=(users, 1)) + rng.geometric(0.5, (users, length)).cumsum(axis=1)) % items
    log = pd.DataFrame({"user": np.arange(users).repeat(length), "item": walks.ravel()}).astype(str)
    shelves = pd.DataFrame({"item": np.arange(items).astype(str), "shelf": [f"s{each // 10}" for each in range(items)]})
    return log.assign(time=np.tile(np.arange(length), users) + 10_000), shelves


def parts_of(log, method="random"):
    """The part that each row is drawn into under seed 0; with folds, in the first."""
    ids, first, second = Ids.of([pa.array(log.iloc[:, 0])], [pa.array(log.iloc[:, 1])], "item" in log, 0)
    parts = parts_by_lot(ids.hashes[first], ids.hashes[second], Split(method=method), 1)
    return np.array(["train", "validation", "test"])[parts]


def rewired(links, seed=0):
    """Other links among the same nodes."""
    return links.assign(target=np.random.default_rng(seed).permutation(links["target"]))
