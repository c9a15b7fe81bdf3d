"""channels: each user's and item's channel vector, per fold, from training data only."""

import pyarrow as pa
import pyarrow.parquet as pq

from kithlab.ratings.channels import channel_vectors
from kithlab.ratings.matrix import SIDES
from kithlab.stages.job import Job
from kithlab.stages.ratings.files import RatingsData, stage_columns


def channels(job: Job) -> None:
    data, tables = RatingsData(job), []
    for fold in job.settings["folds"]:
        for stage in job.settings["stages"]:
            train = data.train(fold, stage)
            for side in SIDES:
                seen = train.seen(side)
                columns = stage_columns(fold, stage, len(seen))
                columns |= {"side": pa.repeat(side, len(seen)), "id": data.ids[side].take(seen)}
                counts = channel_vectors(train, side)[seen].T
                columns |= {
                    f"rated_{level:.10g}": count for level, count in zip(data.scale.levels, counts, strict=True)
                }
                tables.append(pa.table(columns))
    pq.write_table(pa.concat_tables(tables), job.outputs["channels"])
