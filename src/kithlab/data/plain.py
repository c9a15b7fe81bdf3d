"""Dataclasses of arrays on disk: an Arrow file of the arrays, with their structure as JSON. No pickle."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from kithlab.config.algorithm import load_class


def save(path: Path, content: Any) -> None:
    """`content` is made of kithlab's dataclasses, arrays, and whatever JSON holds. Tuples come back as lists."""
    arrays: list[pa.Array] = []
    numbers: dict[int, int] = {}

    def described(value: Any) -> Any:
        if sparse.issparse(value):
            return {"$sparse": [value.data, value.indices, value.indptr], "shape": value.shape}
        if is_dataclass(value):
            if id(value) in numbers:
                return {"$same": numbers[id(value)]}
            named = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
            path = f"{type(value).__module__}:{type(value).__name__}"
            return {"$class": path, "fields": named, "number": numbers.setdefault(id(value), len(numbers))}
        is_numpy = isinstance(value, np.ndarray)
        arrays.append(pa.array(value.ravel()) if is_numpy else value)
        return {"$array": len(arrays) - 1, "shape": value.shape if is_numpy else None}

    structure = json.dumps(content, default=described)
    columns = {str(place): pa.LargeListArray.from_arrays([0, len(each)], each) for place, each in enumerate(arrays)}
    table = pa.table(columns, metadata={"structure": structure})
    with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table)


def load(path: Path) -> Any:
    with pa.OSFile(str(path)) as file:
        table = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
    structure, arrays = table.schema.metadata[b"structure"], [column.chunk(0).values for column in table.columns]
    del table
    built: dict[int, Any] = {}

    def rebuilt(value: dict[str, Any]) -> Any:
        if "$sparse" in value:
            return sparse.csr_array(tuple(value["$sparse"]), shape=value["shape"])
        if value.get("$class", "").startswith("kithlab.") and is_dataclass(kind := load_class(value["$class"])):
            return built.setdefault(value["number"], kind(**value["fields"]))  # type: ignore[operator]
        if "$array" in value:
            array, arrays[value["$array"]] = arrays[value["$array"]], None
            # A writable copy, as numba would compile each kernel again for read-only arrays.
            return array if value["shape"] is None else np.array(array).reshape(value["shape"])
        return built[value["$same"]] if "$same" in value else value

    content = json.loads(structure, object_hook=rebuilt)
    pa.default_memory_pool().release_unused()
    return content
