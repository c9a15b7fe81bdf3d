"""Small rating sets. In a dense table, users are rows and NaN is unrated."""

import numpy as np
import pyarrow as pa

from kithlab.config.protocol import Protocol
from kithlab.data.ids import hash_ids
from kithlab.data.scale import Scale
from kithlab.ratings.matrix import Ratings
from kithlab.study.exams import HeldOutRatings
from kithlab.study.predictions import Predictions

SCALES = {
    "stars": [1, 2, 3, 4, 5],
    "halves": np.arange(1, 11) / 2,
    "from zero": [0, 1, 2],
    "signed": [-2, -1, 0, 1, 2],
    "fifths": [0.2, 0.4, 0.6, 0.8, 1.0],
    "continuous": np.random.default_rng(0).uniform(-10, 10, 1000),
}


def ratings_of(users, items, values, user_ids, item_ids, scale=None, seed=0):
    ids = {"user": pa.array(user_ids, pa.large_string()), "item": pa.array(item_ids, pa.large_string())}
    hashes = {side: hash_ids(text, seed) for side, text in ids.items()}
    return Ratings(users, items, values, None, ids, hashes, scale or Scale.of(values), seed)


def from_table(table, item_ids=None, scale=None, seed=0):
    users, items = np.nonzero(~np.isnan(table))
    user_ids, numbers = ([str(n) for n in range(size)] for size in table.shape)
    return ratings_of(users, items, table[users, items], user_ids, item_ids or numbers, scale, seed)


def awkward_table(seed, levels, shape=(13, 15)):
    """Random ratings with twins, and a constant, a nearly empty and an empty row and column."""
    random = np.random.default_rng(seed)
    table = np.where(random.random(shape) < 0.7, random.choice(levels, shape), np.nan)
    table[3], table[:, 3] = table[4], table[:, 4]
    for lines in table, table.T:
        lines[2, ~np.isnan(lines[2])] = levels[0]
    for lines in table, table.T:
        lines[0] = lines[1, :-1] = np.nan
    return table


def tastes(seed, users=200, items=120, noise=0.3):
    """A full table of biases, two factors and noise."""
    random = np.random.default_rng(seed)
    products = random.normal(size=(users, 2)) @ random.normal(size=(2, items))
    biases = random.normal(size=(users, 1)) + random.normal(size=items)
    return 3 + 0.5 * (products + biases) + noise * random.normal(size=(users, items))


def every_pair(table):
    return tuple(np.indices(table.shape).reshape(2, -1))


def rmse(values, truth):
    return np.sqrt(np.mean((values - truth) ** 2))


def measure(truth, prediction):
    """On five stars, where above 3 is liked and from 3.5 is recommended. The metrics do not ask whose ratings."""
    train, pairs = from_table(np.array([[1.0, 5]])), np.zeros((2, len(truth)), np.int32)
    task = Predictions(Protocol("ratings", 1, ["test"], ["rmse"], []), 1)
    return task.measure(prediction, HeldOutRatings(train, *pairs, truth))
