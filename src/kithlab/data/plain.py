"""Plain data on disk: an Arrow file of the arrays, with their structure as JSON. No pickle."""

import json
import re
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import BaseModel
from scipy import sparse

from kithlab.config.algorithm import load_class

# A file may name only what computes on arrays: nothing here opens a file or starts a process.
_HARMLESS = re.compile(
    r"kithlab\.((network|ratings)(\.\w+)+|base\.(trees|factors)|config\.protocol|data\.(attributes|dataset|ids|scale)"
    r"|study\.(exams|predictions|task|unseen)):\w+"
)


def _path(named: Any) -> str:
    return f"{getattr(named, '__module__', '')}:{getattr(named, '__qualname__', '')}"


def _described(value: Any, arrays: list[Any], numbers: dict[int, tuple[int, Any]]) -> Any:
    """What is met twice is described once. `numbers` also keeps it alive, so that no other thing takes its id."""
    inner = partial(_described, arrays=arrays, numbers=numbers)
    if value is None or isinstance(value, str | int | float | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    if type(value) in (list, tuple):
        return list(map(inner, value))
    if type(value) is dict and all(isinstance(key, str) for key in value):
        return {"$keys": list(value), "values": list(map(inner, value.values()))}
    if id(value) in numbers:
        return {"$same": numbers[id(value)][0]}
    if isinstance(value, pa.Array) or (isinstance(value, np.ndarray) and value.dtype.kind in "biuf"):
        arrays.append(value)
        form = {"$array": len(arrays) - 1, "shape": getattr(value, "shape", None)}
    elif sparse.issparse(value):
        rows = value.tocsr()
        form = {"$sparse": inner([rows.data, rows.indices, rows.indptr]), "shape": rows.shape}
    elif isinstance(value, partial) and not value.keywords:
        form = {"$partial": inner([value.func, *value.args])}
    elif _HARMLESS.fullmatch(_path(value)):
        form = {"$function": _path(value)}
    elif _HARMLESS.fullmatch(_path(type(value))) and (names := _field_names(value)) is not None:
        form = {"$class": _path(type(value)), "fields": {name: inner(getattr(value, name)) for name in names}}
    else:
        raise TypeError(f"a {type(value).__name__} is not plain data")
    return form | {"$number": numbers.setdefault(id(value), (len(numbers), value))[0]}


def _field_names(value: Any) -> list[str] | None:
    if is_dataclass(value):
        return [field.name for field in fields(value) if field.init]
    return list(type(value).model_fields) if isinstance(value, BaseModel) else getattr(value, "_fields", None)


def is_plain(content: Any) -> bool:
    """Whether it is made of arrays, what JSON holds, and kithlab's own records and functions."""
    try:
        _described(content, [], {})
    except TypeError:
        return False
    return True


def save(path: Path, content: Any) -> None:
    """Tuples come back as lists."""
    found: list[Any] = []
    structure = json.dumps(_described(content, found, {}))
    arrays = (each if isinstance(each, pa.Array) else pa.array(each.ravel()) for each in found)
    columns = {str(place): pa.LargeListArray.from_arrays([0, len(each)], each) for place, each in enumerate(arrays)}
    table = pa.table(columns, metadata={"structure": structure})
    with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table)


def _named(path: str) -> Any:
    if not _HARMLESS.fullmatch(path) or _path(found := load_class(path)) != path:
        raise ValueError(f"{path} is no part of a model")
    return found


def load(path: Path) -> Any:
    with pa.OSFile(str(path)) as file:
        table = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
    structure, arrays = table.schema.metadata[b"structure"], [column.chunk(0).values for column in table.columns]
    del table
    built: dict[int, Any] = {}

    def rebuilt(form: dict[str, Any]) -> Any:
        match form:
            case {"$keys": keys, "values": values}:
                return dict(zip(keys, values, strict=True))
            case {"$same": number}:
                return built[number]
            case {"$array": place, "shape": shape}:
                array, arrays[place] = arrays[place], None
                # A writable copy, as numba would compile each kernel again for read-only arrays.
                value = array if shape is None else np.array(array).reshape(shape)
            case {"$sparse": parts, "shape": shape}:
                value = sparse.csr_array(tuple(parts), shape=shape)
            case {"$partial": [function, *arguments]}:
                value = partial(function, *arguments)
            case {"$function": name}:
                value = _named(name)
            case {"$class": name, "fields": named} if isinstance(kind := _named(name), type):
                value = kind(**named)
            case _:
                return form
        return built.setdefault(form["$number"], value)

    content = json.loads(structure, object_hook=rebuilt)
    pa.default_memory_pool().release_unused()
    return content
