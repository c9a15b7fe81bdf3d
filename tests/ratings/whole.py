"""Whole similarity matrices, which prediction never holds."""

import numpy as np

from kithlab.ratings.neighbors import Block
from kithlab.ratings.overlap import barcode_similarity


def similarities(model):
    """Between a kNN model's items, or users; 0 where either has no rating."""
    seen = model.train.rows[model.side].counts > 0
    block = Block.empty(len(seen), len(seen))
    block.rows[:], block.wanted[:], block.counts[:] = np.arange(len(seen)), np.arange(len(seen)), len(seen)
    model.fill(block)
    return np.where(np.outer(seen, seen), block.similarities, 0)


def all_pairs(barcodes, users):
    """Between the users' barcodes, each pair computed once."""
    fill, block, lower = barcode_similarity(barcodes, users), Block.empty(1, users), np.zeros((users, users))
    block.wanted[:] = np.arange(users)
    for user in range(users):
        block.rows[0], block.counts[0] = user, user + 1
        fill(block._replace(similarities=lower[user : user + 1]))
    return np.maximum(lower, lower.T)
