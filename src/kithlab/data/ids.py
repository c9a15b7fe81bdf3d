"""Ids are text. Inside, each is a code that follows from the set of ids alone, never from row order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import HashArray, IntArray
from kithlab.base.hashing import pair_hash, salted


def encode(*columns: pa.Array) -> tuple[pa.Array, list[IntArray]]:
    """The distinct ids as sorted text, and each column as positions among them.

    Integer columns are coded before they become text, which spares a string per row.
    """
    if len({column.type for column in columns}) > 1:
        columns = tuple(column.cast(pa.large_string()) for column in columns)
    coded = pc.dictionary_encode(pa.chunked_array(columns)).combine_chunks()
    ids = coded.dictionary.cast(pa.large_string())
    order = pc.sort_indices(ids).to_numpy()
    position = np.empty(len(ids), np.int32)
    position[order] = np.arange(len(ids), dtype=np.int32)
    codes = position[coded.indices.to_numpy()]
    return ids.take(order), list(np.split(codes, np.cumsum([len(column) for column in columns])[:-1]))


def hash_ids(ids: pa.Array, seed: int) -> HashArray:
    """A 64-bit hash of the seed and each id's UTF-8 bytes, the same on every machine."""
    encoded = ids.cast(pa.large_binary())
    offsets = np.frombuffer(encoded.buffers()[1], np.int64)[encoded.offset :][: len(ids) + 1]
    text = np.frombuffer(encoded.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    offsets = offsets - offsets[0]
    lengths = np.diff(offsets)
    places = (np.arange(len(text)) - np.repeat(offsets[:-1], lengths)).astype(np.uint64)
    terms = pair_hash(places + np.uint64(1), text.astype(np.uint64))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
    hashes: HashArray = pair_hash(running[offsets[1:]] - running[offsets[:-1]], np.uint64(seed))
    return hashes


def hash_items(ids: pa.Array, seed: int) -> HashArray:
    """Unrelated to the hashes of users with the same ids."""
    return salted(hash_ids(ids, seed), "item")


def encode_sides(
    first: pa.Array, second: pa.Array, bipartite: bool, seed: int
) -> tuple[pa.Array, HashArray, int | None, IntArray, IntArray]:
    """The ids, their hashes, the number of users if bipartite, and the two columns' codes.

    Users and items are coded apart, the users first, so that user 1 is not item 1.
    """
    if not bipartite:
        ids, (first_codes, second_codes) = encode(first, second)
        return ids, hash_ids(ids, seed), None, first_codes, second_codes
    (users, (user_codes,)), (items, (item_codes,)) = encode(first), encode(second)
    hashes = np.concatenate([hash_ids(users, seed), hash_items(items, seed)])
    return pa.concat_arrays([users, items]), hashes, len(users), user_codes, item_codes + len(users)
