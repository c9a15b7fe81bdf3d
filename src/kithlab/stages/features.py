"""What the two ratings papers look at: channel vectors, barcodes, and the run times of item kNN."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from kithlab.config.protocol import Protocol
from kithlab.data.plain import load
from kithlab.data.tables import write_json
from kithlab.ratings import barcodes as topology
from kithlab.ratings.knn import ItemKnn
from kithlab.ratings.matrix import SIDES, Ratings, channel_vectors
from kithlab.stages.runner import Run
from kithlab.study.exams import file_of

_LEGIBLE_PROFILE = 20


def _table(train: Ratings, columns: dict[str, object]) -> pa.Table:
    rows = len(table := pa.table(columns))
    table = table.add_column(0, "stage", pa.repeat(train.stage, rows))
    return table.add_column(0, "fold", pa.repeat(pa.scalar(train.fold, pa.int32()), rows))


def _trains(folds: Path, protocol: Protocol) -> Iterator[Ratings]:
    return (
        load(file_of(folds, fold, stage)).train for fold in range(1, protocol.folds + 1) for stage in protocol.stages
    )


def channels(run: Run, folds: Path, protocol: Protocol) -> None:
    tables = []
    for train in _trains(folds, protocol):
        for side in SIDES:
            seen = train.seen(side)
            names = (f"rated_{level:.10g}" for level in train.scale.levels)
            counts = dict(zip(names, channel_vectors(train, side)[seen].T, strict=True))
            tables.append(
                _table(train, {"side": pa.repeat(side, len(seen)), "id": train.ids[side].take(seen)} | counts)
            )
    pq.write_table(pa.concat_tables(tables), run.results["channels"])


def barcodes(run: Run, folds: Path, protocol: Protocol, max_dimension: int) -> None:
    tables = []
    for train in _trains(folds, protocol):
        bars = topology.barcodes(train, max_dimension, run.threads)
        columns = {"dimension": bars.dimension, "birth": bars.birth, "death": bars.death}
        tables.append(_table(train, {"user": train.ids["user"].take(bars.owner)} | columns))
    table = pa.concat_tables(tables).replace_schema_metadata({"max_dimension": str(max_dimension)})
    pq.write_table(table, run.results["barcodes"])

    # One user to draw: with few enough ratings to see, and a hole if anyone has one.
    counts = train.rows["user"].counts
    holed = np.bincount(bars.owner[bars.dimension > 0], minlength=len(counts)) > 0
    user = int(np.lexsort((np.abs(counts - _LEGIBLE_PROFILE), ~holed, counts == 0))[0])
    own = np.column_stack(list(columns.values()))[bars.owner == user]
    example = {"user": train.ids["user"][user].as_py(), "points": topology.user_points(train, user).tolist()}
    write_json(run.out / "example.json", example | {"bars": own.tolist()})


def runtimes(run: Run, folds: Path, similarities: list[str]) -> None:
    exam, rows = load(file_of(folds, 1, "test")), []
    for similarity in similarities:
        for vectors in "channels", "ratings":
            setting, seconds = ItemKnn.model_validate({"similarity": similarity, "input": vectors}), []
            # A first call on one pair compiles. Processor time is not lengthened by the jobs alongside.
            for count in 1, len(exam.users), len(exam.users):
                afresh, start = replace(exam.train), time.thread_time()
                setting.fit(afresh, 1).predict(exam.users[:count], exam.items[:count], 1)
                seconds.append(time.thread_time() - start)
            rows.append({"similarity": similarity, "input": vectors, "seconds": min(seconds[1:])})
    pd.DataFrame(rows).to_parquet(run.out / "runtimes.parquet")
