"""What scoring one algorithm leaves for the evaluation, whatever the task."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kithlab.config.algorithm import load_class
from kithlab.data.tables import read_json, write_arrays, write_json
from kithlab.evaluation.selection import Measured, best, most_often
from kithlab.stages.job import Job


class Scoresheet:
    def __init__(self, job: Job) -> None:
        self.job, self.protocol = job, job.protocol
        self._predictions: Any = None
        self.metrics: dict[tuple[str, str, int, str], float] = {}
        self.chosen: dict[str, list[str]] = defaultdict(list)
        self.seconds: list[tuple[float, float]] = []
        self.tables: dict[str, list[pa.Table]] = defaultdict(list)

    def record(self, fold: int, stage: str, measured: Measured) -> None:
        for setting, metrics in measured.items():
            self.metrics.update({(setting.params, stage, fold, name): value for name, value in metrics.items()})

    def choose(self, measured: Measured) -> list[Any]:
        """One fold's best setting by each selecting metric; the first is the algorithm's choice."""
        available = next(iter(measured.values()))
        chosen = {metric: best(measured, metric) for metric in self.protocol.select if metric in available}
        for metric, setting in chosen.items():
            self.chosen[metric].append(setting.params)
        return list(chosen.values())

    def add(self, table: str, fold: int, columns: Mapping[str, Any]) -> None:
        """Rows for one of the side tables: shifts, activity, curves, windows or draws."""
        self.tables[table].append(_in_fold(pa.table(dict(columns)), fold))

    def publish(self, fold: int, rows: pa.Table) -> None:
        """More rows of the chosen setting's test output."""
        rows = _in_fold(rows, fold)
        self._predictions = self._predictions or pq.ParquetWriter(self.job.outputs["predictions"], rows.schema)
        self._predictions.write_table(rows)

    def close(self) -> None:
        self._predictions.close()
        folder = self.job.work
        keys = dict(zip(("params", "stage", "fold", "metric"), map(list, zip(*self.metrics, strict=True)), strict=True))
        write_arrays(folder / "metrics.parquet", keys | {"value": list(self.metrics.values())})
        fit, score = np.mean(self.seconds, axis=0)
        write_json(folder / "choices.json", {"chosen": self.chosen, "fit_seconds": fit, "score_seconds": score})
        for name, parts in self.tables.items():
            table = pa.concat_tables(parts)
            write_arrays(folder / f"{name}.parquet", dict(zip(table.column_names, table.columns, strict=True)))


def _in_fold(rows: pa.Table, fold: int) -> pa.Table:
    return rows.append_column("fold", pa.array(np.full(len(rows), fold, np.int32)))


def chosen_setting(job: Job, label: str, fold: int | None = None) -> Any:
    """An algorithm's setting in one fold; without a fold, the one chosen most often."""
    choices = read_json(job.inputs[f"scores/{label}"] / "choices.json")["chosen"][job.protocol.select[0]]
    params = most_often(choices) if fold is None else choices[fold - 1]
    return load_class(job.settings["classes"][label]).model_validate(json.loads(params))


def winner(job: Job) -> str:
    return str(read_json(job.inputs["evaluation"] / "verdict.json")["winner"])
