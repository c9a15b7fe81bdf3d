"""Multi-channel vectors: how many ratings a user gave, or an item got, at each level."""

import numpy as np

from kithlab.base.arrays import IntArray
from kithlab.ratings.matrix import Ratings, Side


def channel_vectors(train: Ratings, side: Side) -> IntArray:
    """Counts, with a row for every id and a column for every level of the scale."""

    def count() -> IntArray:
        rows, width = train.rows[side], len(train.scale.levels)
        cells = rows.owners.astype(np.int64) * width + train.scale.channel(rows.values)
        return np.bincount(cells, minlength=rows.size * width).reshape(rows.size, width)

    return train.derived(("channels", side), count)
