"""What the row loop is handed, grouped."""

from typing import NamedTuple

import numpy as np

from kithlab.base.arrays import Array
from kithlab.base.lanes import aligned_table

RUN = 16
"""How many neighbouring sums a sweep compares at once. Every number of lanes divides it."""


class Csr(NamedTuple):
    starts: Array
    columns: Array
    values: Array
    """Empty where every entry is 1."""


class Factors(NamedTuple):
    """Row i of a chunk is dense[i], or else left[left_rows[i]] · diag(weights[:, lane]) · right."""

    dense: Array
    left: Csr
    left_rows: Array
    right: Csr
    weights: Array
    stops: Array
    """Room to note, for each entry in a row of `left`, where its part of `right` ends."""


class Correction(NamedTuple):
    """From a sum x to a score: x · row_scales, or if there are sizes x / (row_sizes + column_sizes − x)."""

    row_scales: Array
    """A column for each lane that is in use."""
    row_sizes: Array
    column_sizes: Array


class Scope(NamedTuple):
    """Which pairs are candidates."""

    hashes: Array
    targets: int
    unordered: bool
    """Only targets below the source."""
    excluded: Csr
    overall: bool
    """One list for all rows together."""


class Asked(NamedTuple):
    """Pairs whose scores are wanted, by source, and room for those with a row for each lane that is in use."""

    sources: Array
    targets: Array
    answers: Array


class Workspace(NamedTuple):
    sums: Array
    """All 0 between rows."""
    terms: Array
    bars: Array
    """Per lane: the least sum that ties with the list's floor, the least that beats it, and the floor's hash."""


def new_workspace(size: int, width: int) -> Workspace:
    sums = aligned_table(size + RUN, width).ravel()
    return Workspace(sums, np.zeros(width), np.zeros((3, RUN)))
