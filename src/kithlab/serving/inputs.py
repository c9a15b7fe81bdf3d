"""What a model is handed from Python: a log with its tables, and pairs."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike, fspath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from kithlab.base.arrays import HashArray
from kithlab.base.hashing import pair_hash
from kithlab.base.pairs import oriented
from kithlab.config.algorithm import Task
from kithlab.config.model import Study
from kithlab.config.source import SIDES, Source, TableSource
from kithlab.config.strict import checked
from kithlab.data.dataset import Dataset
from kithlab.data.frames import NAME, Frame, as_frame
from kithlab.data.ingest import cleaned, coded, read_dataset
from kithlab.errors import KithlabError, unknown
from kithlab.serving.catalogue import as_text
from kithlab.serving.fitting import Fitted

_EXACT_NAMES = (["user", "item"], ["source", "target"])
_OF_FILES_ONLY = ("header", "separator", "encoding", "sheet")
_OF_MEANING = ("bipartite", "directed", "max_group_size", "scale", "levels", "max_user_ratings")
_OF_CELLS = ("missing", "decimal", "day_first", "time_format", "member_separator")


class Read(NamedTuple):
    dataset: Dataset
    keys: dict[str, Any]
    """Those that read another file the same way."""
    id_types: tuple[str, str]


def table_source(table: Any, side: str) -> Any:
    """A path or a config's keys are checked. Anything else is taken for a frame."""
    keys = {"path": fspath(table)} if isinstance(table, str | PathLike) else table
    return checked(TableSource, keys, side) if isinstance(keys, dict) else table


def log(events: Any, task: Task, keys: Mapping[str, Any], tables: Mapping[str, Any], seed: int) -> Read:
    """Of a path or a frame."""
    for side in tables.keys() - set(SIDES):
        raise KithlabError(unknown("table", side, SIDES))
    tables = {side: table_source(table, side) for side, table in tables.items() if table is not None}
    is_path = isinstance(events, str | PathLike)
    study = checked(Study, {"task": task, "data": {**keys, "path": fspath(events) if is_path else NAME}})
    if is_path:
        dataset, about = read_dataset(study.data, {}, study.task, seed, tables)
        return Read(dataset, about["reading"], ("str", "str"))
    frame = Frame(events, study.task, dict(keys))
    dataset, about = cleaned([frame.log], coded([frame.log], study.task, seed, (NAME,)), frame.tables | tables)
    return Read(dataset, frame.frame.attrs.get("kithlab file", about["reading"]), id_types(frame, dataset))


def id_types(like: Frame | tuple[str, str], dataset: Dataset) -> tuple[str, str]:
    """Numbers come back as the numbers that a frame had, or as these types, and anything else as text."""

    def of(side: int, text: pa.Array) -> str:
        with suppress(ValueError, TypeError, OverflowError):
            kind = np.asarray(like.own_ids(text[:1], side)).dtype if isinstance(like, Frame) else np.dtype(like[side])
            numbers = pd.array(text, "str").astype(kind) if kind.kind in "iuf" else None
            if numbers is not None and (
                (isinstance(like, Frame) and kind.kind == "f") or list(map(as_text, numbers)) == text.to_pylist()
            ):
                return str(kind)
        return "str"

    text, users = dataset.ids.text, dataset.ids.users
    return of(0, text[:users]), of(1, text[users or 0 :])


def _id_names(keys: Mapping[str, Any]) -> list[str]:
    return Source(path="", **keys).id_names("both")


def grown(events: Any, earlier: Fitted, tables: Mapping[str, Any]) -> Read:
    """A later log, read as the model's own was, and on the same scale."""
    before, keys, is_path = earlier.dataset, dict(earlier.blueprint.data), isinstance(events, str | PathLike)
    events, names = events if is_path else as_frame(events), _id_names(keys)
    keys = keys if is_path else {key: value for key, value in keys.items() if key not in _OF_FILES_ONLY}
    tidy = not is_path and any(set(exact) <= set(events) for exact in _EXACT_NAMES)
    if tidy or (names in _EXACT_NAMES and is_path and keys.keys() <= {*_OF_MEANING, "columns", "training_header"}):
        # One of the two logs is as `kithlab.read` gives it, with names and formats of its own.
        unread = {role: column for role, column in keys.get("columns", {}).items() if column == "none"}
        # A frame that `kithlab.read` made has the types' weights in a column of their own.
        unread = {role: column for role, column in unread.items() if role != "weight" or "types" not in keys}
        kept: tuple[str, ...] = _OF_MEANING if not tidy or "kithlab" in events.attrs else (*_OF_MEANING, *_OF_CELLS)
        if kept != _OF_MEANING and (place := keys.get("columns", {}).get("type")):
            kept, unread = (
                (*kept, "types", "predict"),
                unread | {"type": (keys.get("training_header") or [place] * place)[place - 1]},
            )
        keys = {key: keys[key] for key in kept if key in keys} | {"columns": unread}
    bipartite = before.ids.users is not None
    keys |= {"bipartite": bipartite} | ({} if bipartite else {"directed": before.directed})
    dataset, *_ = log(events, earlier.blueprint.task, keys, tables, before.ids.seed)
    return Read(
        _like(dataset, before),
        earlier.blueprint.data,
        id_types(earlier.blueprint.id_types, dataset),
    )


def _like(dataset: Dataset, before: Dataset) -> Dataset:
    events, file, scale = dataset.events, dataset.files[0], before.scale
    if before.time_kind and dataset.time_kind != before.time_kind:
        raise KithlabError(f"{file}: the model's log has times, as {before.time_kind}s, and this one must too")
    if events.value is None and before.events.value is not None and (before.events.value != 1).any():
        raise KithlabError(f"{file}: the model's log has weights or signs, and this one must too")
    if (events.wanted is None) != (before.events.wanted is None):
        raise KithlabError(f"{file}: either both this log and the model's say which types to predict, or neither")
    if scale and dataset.scale:
        scale = replace(scale, low=min(scale.low, dataset.scale.low), high=max(scale.high, dataset.scale.high))
    events, tables = events if before.time_kind else replace(events, time=None), before.tables | dataset.tables
    dataset = replace(
        dataset, events=events, time_kind=before.time_kind, scale=scale, tables=tables, repeats=before.repeats
    )
    for side in before.tables.keys() & tables.keys():
        if before.tables[side].label and not tables[side].label:
            warnings.warn(f"the new table of {side} has no column of labels", stacklevel=4)
    earlier, now = _event_hashes(before), _event_hashes(dataset)
    if (share := np.mean(now[np.searchsorted(now, earlier) % len(now)] == earlier)) < 0.9:
        advice = "refit takes the whole log, with ids and times written as before"
        warnings.warn(f"{file} has only {share:.0%} of the model's events; {advice}", stacklevel=4)
    return dataset


def _event_hashes(dataset: Dataset) -> HashArray:
    ends, time = (dataset.ids.hashes[end] for end in (dataset.events.first, dataset.events.second)), dataset.events.time
    pairs = pair_hash(*oriented(next(ends), next(ends), dataset.directed))
    return np.sort(pairs if time is None else pair_hash(pairs, time.round(3).view(np.uint64)))


def pairs(asked: Any, fitted: Fitted) -> list[Any]:
    """The two ids of each row."""
    if isinstance(asked, list | tuple | np.ndarray):
        if any(isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2 for pair in asked):
            raise KithlabError("pairs are a frame, or a list such as [(user, item), (user, item)]")
        return [[pair[end] for pair in asked] for end in (0, 1)]
    frame = as_frame(asked)
    for names in _id_names(fitted.blueprint.data), *_EXACT_NAMES:
        if len(set(names) & set(frame)) == 2:
            return [frame[name] for name in names]
    if not len(frame):
        return [[], []]
    keys = {"bipartite": fitted.graph.items is not None, "columns": dict.fromkeys(("weight", "sign", "time"), "none")}
    found: Any = Frame(frame, "contacts", keys).log.settled.columns
    if not (found.source or found.user):
        raise KithlabError("pairs need two columns of ids: user and item, or source and target")
    return [frame.iloc[:, place - 1] for place in (found.source or found.user, found.target or found.item)]
