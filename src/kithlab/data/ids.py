"""Ids are text. Inside, each is a code that follows from the set of ids alone, never from row order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import HashArray, IntArray
from kithlab.base.hashing import pair_hash, salted


def encode(*columns: pa.Array) -> tuple[pa.Array, IntArray]:
    """The distinct ids as sorted text, and the columns end to end as positions among them.

    Integer columns are coded before they become text, which spares a string per row.
    """
    if len({column.type for column in columns}) > 1:
        columns = tuple(column.cast(pa.large_string()) for column in columns)
    coded = pc.dictionary_encode(pa.chunked_array(columns)).combine_chunks()
    ids = coded.dictionary.cast(pa.large_string())
    order = pc.sort_indices(ids).to_numpy()
    position = np.empty(len(ids), np.int32)
    position[order] = np.arange(len(ids), dtype=np.int32)
    return ids.take(order), position[coded.indices.to_numpy()]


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


@dataclass(frozen=True)
class Ids:
    text: pa.Array
    hashes: HashArray
    users: int | None
    """In bipartite data the users come first and then the items; this is how many users there are."""
    seed: int

    @classmethod
    def of(
        cls, firsts: Sequence[pa.Array], seconds: Sequence[pa.Array], bipartite: bool, seed: int
    ) -> tuple[Self, IntArray, IntArray]:
        """The ids of some tables' two columns, and the codes of those columns, each end to end.

        Users and items are coded apart, so that user 1 is not item 1.
        """
        if not bipartite:
            ids, codes = encode(*firsts, *seconds)
            return cls(ids, hash_ids(ids, seed), None, seed), codes[: len(codes) // 2], codes[len(codes) // 2 :]
        (users, user_codes), (items, item_codes) = encode(*firsts), encode(*seconds)
        hashes = np.concatenate([hash_ids(users, seed), salted(hash_ids(items, seed), "item")])
        return cls(pa.concat_arrays([users, items]), hashes, len(users), seed), user_codes, item_codes + len(users)

    def widened(self, more: Mapping[str, pa.Array]) -> tuple[Self, IntArray]:
        """With more `users`, `items` or `nodes`. Also the new code of each old one."""
        if self.users is None:
            firsts = seconds = [self.text, more.get("nodes", self.text[:0])]
        else:
            firsts = [self.text[: self.users], more.get("users", self.text[:0])]
            seconds = [self.text[self.users :], more.get("items", self.text[:0])]
        ids, first, second = self.of(firsts, seconds, self.users is not None, self.seed)
        return ids, np.append(first[: len(firsts[0])], second[: len(self.text) - len(firsts[0])])
