"""Sparse rows in the one layout that the kernels are compiled for."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kithlab.base.arrays import FloatArray, IntArray


class Rows(NamedTuple):
    """Row r is `columns[starts[r]:starts[r + 1]]` with its `values`. A stored 0 is a value like any other."""

    starts: IntArray
    columns: IntArray
    """Unsigned, which spares the kernels a test for negative indices."""
    values: FloatArray

    @classmethod
    def grouped(cls, owners: IntArray, columns: IntArray, values: FloatArray, size: int) -> "Rows":
        """`size` rows, each keeping its entries in the order given."""
        entries = sparse.coo_array((np.asarray(values, np.float64), (owners, columns)), (size, 2**31 - 1))
        # This spares the search for repeats, which would sort each row.
        entries.has_canonical_format = True
        rows = entries.tocsr()
        return cls(rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data)

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def counts(self) -> IntArray:
        return np.diff(self.starts)

    @property
    def owners(self) -> IntArray:
        """The row of each entry."""
        return np.repeat(np.arange(self.size, dtype=np.uint32), self.counts)

    def transposed(self, size: int) -> "Rows":
        """The columns as `size` rows, each one sorted."""
        return self.grouped(self.columns, self.owners, self.values, size)

    def sums(self, terms: FloatArray) -> FloatArray:
        """Each row's sum of `terms`, which has one number per entry."""
        filled = self.counts > 0
        sums = np.zeros(self.size)
        sums[filled] = np.add.reduceat(terms, self.starts[:-1][filled])
        return sums

    def means(self, terms: FloatArray) -> FloatArray:
        """Each row's mean of `terms`; 0 for an empty row."""
        return self.sums(terms) / np.maximum(self.counts, 1)


def spans(costs: FloatArray | IntArray, threads: int) -> list[tuple[int, int]]:
    """Ranges of about equal cost that cover `costs`: several a thread, so that none waits long."""
    running = np.cumsum(costs)
    if not len(running):
        return []
    pieces = 1 if threads == 1 else 8 * threads
    inner = np.searchsorted(running, running[-1] * np.arange(1, pieces) / pieces)
    cuts = np.unique([0, *inner, len(costs)]).tolist()
    return list(pairwise(cuts))
