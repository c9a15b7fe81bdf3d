"""barcodes: each user's barcodes, per fold, from training data only."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kithlab.data.tables import write_json
from kithlab.ratings import barcodes as topology
from kithlab.ratings.matrix import Ratings
from kithlab.stages.job import Job
from kithlab.stages.ratings.files import RatingsData, stage_columns

_LEGIBLE_PROFILE = 20


def barcodes(job: Job) -> None:
    data, deepest, tables = RatingsData(job), job.settings["max_dimension"], []
    for fold in job.settings["folds"]:
        for stage in job.settings["stages"]:
            train = data.train(fold, stage)
            bars = topology.barcodes(train, deepest, job.threads)
            columns = stage_columns(fold, stage, len(bars.owner)) | {"user": data.ids["user"].take(bars.owner)}
            tables.append(pa.table(columns | {"dimension": bars.dimension, "birth": bars.birth, "death": bars.death}))
    table = pa.concat_tables(tables).replace_schema_metadata({"max_dimension": str(deepest)})
    pq.write_table(table, job.outputs["barcodes"])
    write_json(job.work / "example.json", _example(data, train, bars))


def _example(data: RatingsData, train: Ratings, bars: topology.Barcodes) -> dict[str, object]:
    """One user to draw: with few enough ratings to see, and a hole if anyone has one."""
    counts = train.rows["user"].counts
    holed = np.bincount(bars.owner[bars.dimension > 0], minlength=len(counts)) > 0
    user = int(np.lexsort((np.abs(counts - _LEGIBLE_PROFILE), ~holed, counts == 0))[0])
    own = bars.owner == user
    return {
        "user": data.ids["user"][user].as_py(),
        "points": topology.user_points(train, user).tolist(),
        "bars": np.column_stack([bars.dimension[own], bars.birth[own], bars.death[own]]).tolist(),
    }
