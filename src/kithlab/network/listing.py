"""What is asked of the row loop, and what it returns."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from kithlab.base.arrays import BoolArray, FloatArray, HashArray, IntArray, Sparse
from kithlab.base.pairs import run_starts
from kithlab.network.graph import Graph, entry_rows


@dataclass(frozen=True, eq=False)
class Candidates:
    """The pairs that may be recommended: from `sources` to other nodes below `targets`, unless excluded."""

    hashes: HashArray
    sources: IntArray
    targets: int
    excluded: Sparse
    overall: bool = False
    """One list for the whole network, not one per source."""
    unordered: bool = False
    """Each pair once, as (higher number, lower number)."""

    @classmethod
    def of(cls, graph: Graph, overall: bool = False) -> Self:
        unordered = overall and not graph.directed
        return cls(graph.hashes, graph.sources, graph.targets, graph.excluded, overall, unordered)

    @classmethod
    def anyone(cls, graph: Graph) -> Self:
        """Every other node, linked or not: for neighbour searches."""
        nobody = sparse.csr_array((graph.size, graph.size))
        return cls(graph.hashes, np.arange(graph.size, dtype=np.int32), graph.size, nobody)

    def allows(self, source: IntArray, target: IntArray) -> BoolArray:
        allowed: BoolArray = (source != target) & (entries(self.excluded, source, target) == 0)
        return allowed

    @cached_property
    def per_source(self) -> IntArray:
        """How many candidates each node has, if it is a source."""
        nodes, rows = np.arange(len(self.hashes)), entry_rows(self.excluded)
        if self.unordered:
            return nodes - np.bincount(rows[self.excluded.indices < rows], minlength=len(nodes))
        counts: IntArray = self.targets - (nodes < self.targets) - np.diff(self.excluded.indptr).astype(np.int64)
        return counts


def entries(matrix: Sparse, source: IntArray, target: IntArray) -> FloatArray:
    """matrix[source, target]; SciPy answers an empty question with a sparse array."""
    values: FloatArray = matrix[source, target] if len(source) else np.empty(0, matrix.dtype)
    return values


@dataclass(frozen=True, eq=False)
class Request:
    top: int = 0
    sources: IntArray | None = None
    """In rising order; by default all."""
    asked: tuple[IntArray, IntArray] = (np.empty(0, np.int32),) * 2
    """Candidate pairs whose scores are wanted, listed or not: their sources, rising, and their targets."""
    thresholds: FloatArray | None = None
    """Rising float32 scores to count all candidates against."""
    allowed: BoolArray | None = None
    """For each target, whether it may be listed."""
    unmasked: bool = False
    """Whether pairs that are linked already get their scores too."""


@dataclass(frozen=True, eq=False)
class Listing:
    """Pairs by source and then best first; in an overall list, just best first."""

    source: IntArray
    target: IntArray
    score: FloatArray
    answers: FloatArray = field(default_factory=lambda: np.empty(0, np.float32))
    """The asked pairs' scores, in their order; 0 outside the request's sources."""
    bins: IntArray = field(default_factory=lambda: np.empty(0, np.int64))
    thresholds: FloatArray | None = None
    """What the candidates in `bins` were counted against."""
    misses: FloatArray | None = None
    """The scores of a lineup's negatives, if `bins` counts these and not all candidates."""

    def __len__(self) -> int:
        return len(self.source)

    def ranks(self, overall: bool = False) -> IntArray:
        """From 1."""
        places = np.arange(1, len(self) + 1, dtype=np.int32)
        if overall or not len(self) or self.source[0] == self.source[-1]:
            return places
        starts = run_starts(self.source).astype(np.int32)
        places -= np.repeat(starts, np.diff(starts, append=len(self)))
        return places

    def take(self, kept: IntArray | BoolArray) -> "Listing":
        return replace(self, source=self.source[kept], target=self.target[kept], score=self.score[kept])

    def matrix(self, size: int) -> Sparse:
        """Per-source lists as rows, best first."""
        starts = np.searchsorted(self.source, np.arange(size + 1, dtype=self.source.dtype)).astype(np.int32)
        return sparse.csr_array((self.score.astype(np.float64), self.target, starts), shape=(size, size))
