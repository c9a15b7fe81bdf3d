"""What scoring one algorithm leaves for the evaluation, whatever the task."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kithlab.config.protocol import Protocol
from kithlab.data.tables import read_json, write_arrays, write_json
from kithlab.evaluation.selection import Measured, best, most_often


class Scoresheet:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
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
        chosen = [best(measured, metric) for metric in self.protocol.select if metric in available]
        for metric, setting in zip([name for name in self.protocol.select if name in available], chosen, strict=True):
            self.chosen[metric].append(setting.params)
        return chosen

    def add(self, table: str, fold: int, columns: Mapping[str, Any]) -> None:
        """Rows for one of the side tables: shifts, activity, curves, windows or draws."""
        rows = pa.table(dict(columns))
        self.tables[table].append(rows.append_column("fold", pa.array(np.full(len(rows), fold))))

    def save(self, folder: Path) -> None:
        keys = dict(zip(("params", "stage", "fold", "metric"), map(list, zip(*self.metrics, strict=True)), strict=True))
        write_arrays(folder / "metrics.parquet", keys | {"value": list(self.metrics.values())})
        fit, score = np.mean(self.seconds, axis=0)
        write_json(folder / "choices.json", {"chosen": self.chosen, "fit_seconds": fit, "score_seconds": score})
        for name, parts in self.tables.items():
            table = pa.concat_tables(parts)
            write_arrays(folder / f"{name}.parquet", dict(zip(table.column_names, table.columns, strict=True)))


def chosen_params(folder: Path) -> list[str]:
    """An algorithm's choice in each fold."""
    return list(next(iter(read_json(folder / "choices.json")["chosen"].values())))


def final_params(folder: Path) -> str:
    return most_often(chosen_params(folder))
