"""What the row loop is handed, grouped."""

from typing import NamedTuple

import numpy as np

from kithlab.arrays import Array
from kithlab.lanes import aligned_table
from kithlab.network.loop.selection import BATCH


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


class Correction(NamedTuple):
    """From a sum x to a score: x · row_scales, or in a Jaccard lane x / (row_sizes + column_sizes − x)."""

    row_scales: Array
    jaccard: Array
    """One flag for each lane that is in use."""
    row_sizes: Array
    column_sizes: Array


class Scope(NamedTuple):
    """Which pairs are candidates, and which of them to report by name."""

    hashes: Array
    targets: int
    unordered: bool
    """Only targets below the source."""
    excluded: Csr
    asked: Csr
    overall: bool
    """One list for all rows together."""


class Workspace(NamedTuple):
    sums: Array
    """All 0 between rows."""
    touched: Array
    terms: Array
    bars: Array
    """Per lane, the least sum that could enter the list: a constant, then a slope in column_sizes."""
    contenders: Array
    contender_sums: Array
    lane_contenders: Array
    lane_sums: Array
    scores: Array


def new_workspace(size: int, width: int) -> Workspace:
    return Workspace(
        sums=aligned_table(size, width).ravel(),
        touched=np.empty(size + 1, np.uint32),
        terms=np.zeros(width),
        bars=np.zeros(2 * width),
        contenders=np.empty(BATCH + 1, np.uint32),
        contender_sums=aligned_table(BATCH + 16, width).ravel(),
        lane_contenders=np.empty(BATCH + 1, np.uint32),
        lane_sums=np.empty(BATCH + 1),
        scores=np.empty(BATCH + 1, np.float32),
    )
