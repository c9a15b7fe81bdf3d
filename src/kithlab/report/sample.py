"""A few of a study's recommendations, from a file that may hold millions."""

import math
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

USERS, PER_USER, PAIRS = 100, 10, 100
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class Sample:
    total: int
    """The rows of the whole file."""
    lists: list[tuple[str, list[list[str]]]]
    """Each user with the rows of their list, as text. One overall list has no user."""


def read_sample(path: Path, overall: bool, top: int) -> Sample:
    wanted = PAIRS if overall else min(USERS * top, _MOST_ROWS)
    with pq.ParquetFile(path) as file:
        total, batch = file.metadata.num_rows, next(file.iter_batches(wanted, use_threads=False), None)
    if batch is None:
        return Sample(0, [])
    rows = list(zip(*(column.to_pylist() for column in batch.columns), strict=True))
    if overall:
        return Sample(total, [("", [_cells(row, overall) for row in rows])])
    lists = [
        (user, [_cells(row, overall) for row in list(own)[:PER_USER]])
        for user, own in groupby(rows, lambda row: row[0])
    ]
    # The batch may end inside the last user's list.
    if len(lists) > 1 and len(rows) < total and len(lists[-1][1]) < min(PER_USER, top):
        lists.pop()
    return Sample(total, lists[:USERS])


def _cells(row: tuple[Any, ...], with_source: bool) -> list[str]:
    source, target, rank, score, reason = row
    shown = "" if score is None or not math.isfinite(score) else f"{score:.4g}"
    return [str(rank), *[source] * with_source, target, shown, reason or ""]
