"""Handing the cached channel vectors and barcodes back to the training data."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.data.tables import read_table
from kithlab.ratings.matrix import SIDES, Ratings
from kithlab.stages.job import Job
from kithlab.stages.ratings.files import RatingsData


class CachedFeatures:
    def __init__(self, job: Job, data: RatingsData) -> None:
        self.data = data
        self.tables: dict[str, pa.Table] = {
            name: read_table(job.inputs[name]) for name in ("channels", "barcodes") if name in job.inputs
        }

    def _rows(self, name: str, **wanted: Any) -> pa.Table:
        table = self.tables[name]
        for column, value in wanted.items():
            table = table.filter(pc.equal(table[column], value))
        return table

    def train(self, fold: int, stage: str) -> Ratings:
        features: dict[str, Any] = {}
        for side in SIDES if "channels" in self.tables else ():
            rows, ids = self._rows("channels", fold=fold, stage=stage, side=side), self.data.ids[side]
            vectors = np.zeros((len(ids), len(self.data.scale.levels)), np.int64)
            counts = [rows[name].to_numpy() for name in rows.column_names if name.startswith("rated_")]
            vectors[pc.index_in(rows["id"], ids).to_numpy()] = np.column_stack(counts)
            features[f"{side}_channels"] = vectors
        if "barcodes" in self.tables:
            from kithlab.ratings.barcodes import Barcodes

            rows = self._rows("barcodes", fold=fold, stage=stage)
            columns = [
                pc.index_in(rows["user"], self.data.ids["user"]),
                rows["dimension"],
                rows["birth"],
                rows["death"],
            ]
            owner, dimension, birth, death = (column.to_numpy().copy() for column in columns)
            deepest = int(rows.schema.metadata[b"max_dimension"])
            features["barcodes"] = Barcodes(owner, dimension, birth, death, deepest)
        return self.data.train(fold, stage).with_features(**features)
