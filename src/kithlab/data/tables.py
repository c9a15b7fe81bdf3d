"""Parquet and JSON between stages."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kithlab.base.arrays import Array


def write_arrays(path: Path, columns: Mapping[str, Any]) -> None:
    """Write the columns that are not None. Only text is worth a dictionary."""
    table = pa.table({name: values for name, values in columns.items() if values is not None})
    text = [field.name for field in table.schema if not pa.types.is_primitive(field.type)]
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, use_dictionary=text)


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    # pq.read_table would import the whole data set machinery.
    with pq.ParquetFile(path) as file:
        return file.read(columns, use_threads=False)


def read_arrays(path: Path, columns: list[str] | None = None) -> dict[str, Array]:
    """Writable arrays, as numba would compile each kernel again for read-only ones."""
    names = columns or pq.read_schema(path).names
    return {name: np.require(read_table(path, [name])[0].to_numpy(), requirements="W") for name in names}


def write_json(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
