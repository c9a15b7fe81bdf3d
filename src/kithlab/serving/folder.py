"""A model's folder. model.json names every other file, by a digest of its content, and is written last.

The settings, the log, its tables and what a combiner learned are format 1, which every later release must open. The
arrays are a cache, good only for the code that wrote them.
"""

import json
import re
import sys
import tempfile
import warnings
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kithlab.base.code import code_digest, source_files
from kithlab.base.files import file_hash, short_hash
from kithlab.base.pairs import order_by, pair_keys
from kithlab.config.registry import NETWORK, RATINGS, setting_of
from kithlab.data import plain
from kithlab.data.attributes import Attributes
from kithlab.data.dataset import Dataset, Events
from kithlab.data.ids import Ids
from kithlab.data.scale import Scale
from kithlab.data.tables import read_json, write_json
from kithlab.errors import KithlabError
from kithlab.serving.blueprint import Blueprint
from kithlab.serving.fitting import Fitted
from kithlab.study.task import Recipe

FORMAT, INDEX = 1, "model.json"
_FILE = re.compile(r"[a-z]+-([0-9a-f]{16})\.(parquet|arrow)")
_NAMES = {path: name for name, path in (*NETWORK.items(), *RATINGS.items())}
_PLAIN = (
    "task",
    "top",
    "depth",
    "lead",
    "any_pair",
    "exclude_followers",
    "keep_unseen",
    "like_threshold",
    "data",
    "time_unit",
)


def _path(setting: Any) -> str:
    return f"{type(setting).__module__}:{type(setting).__qualname__}"


def _stated(setting: Any) -> dict[str, Any]:
    """With the defaults too, which a later release may change."""
    return {"use": _NAMES.get(_path(setting), _path(setting)), "params": setting.model_dump(mode="json")}


def _recipes(blueprint: Blueprint) -> dict[str, Recipe]:
    return {
        role: each for role, each in {"recommends": blueprint.lister, "predicts": blueprint.predictor}.items() if each
    }


def methods(blueprint: Blueprint) -> dict[str, Any]:
    return {
        role: _stated(recipe.setting) | {"members": list(map(_stated, recipe.members))}
        for role, recipe in _recipes(blueprint).items()
    }


def _classes(blueprint: Blueprint) -> list[str]:
    return [_path(each) for recipe in _recipes(blueprint).values() for each in (recipe.setting, *recipe.members)]


def _own_classes(blueprint: Blueprint) -> list[str]:
    return [path for path in _classes(blueprint) if path not in _NAMES]


def _arrays_key(blueprint: Blueprint) -> str:
    """Of all that the arrays follow from, but for the log."""
    stated = methods(blueprint), _stated(blueprint.popular), [getattr(blueprint, name) for name in _PLAIN]
    return short_hash(
        code_digest([__name__, *(path for path in _classes(blueprint) if path in _NAMES)], libraries=False)
        + json.dumps(stated)
    )


def _own_code(blueprint: Blueprint) -> dict[str, str]:
    """A digest of each of the user's modules that the model's classes import."""
    files = (source_files(path.partition(":")[0]).items() for path in _own_classes(blueprint))
    return {name: file_hash(file)[:16] for each in files for name, file in each if name.partition(".")[0] != "kithlab"}


def write(folder: Path, fitted: Fitted) -> Path:
    """A new folder appears whole. In an earlier model's, the new files lie unused until the index names them."""
    folder, earlier = folder.resolve(), []
    if any(
        (each / "summary.json").exists() and (each / "model" / INDEX).exists()
        for each in (folder, folder.parent)[: 1 + (folder.name == "model")]
    ):
        raise KithlabError(f"{folder} belongs to a study, whose next run would stop at it; choose another folder")
    for path in _own_classes(fitted.blueprint):
        if path.startswith("__main__:") or "<locals>" in path:
            warnings.warn(f"no other program can load this model, as {path} is in no module to import", stacklevel=3)
    if replacing := folder.exists() and (folder.is_file() or any(folder.iterdir())):
        try:
            earlier = list(_index(folder)["files"].values())
        except KithlabError:
            raise KithlabError(f"{folder} is in the way, and is no model; choose another folder") from None
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".kithlab-") as scratch:
        (draft := Path(scratch, "model")).mkdir()
        names = write_files(draft, fitted)
        if not replacing:
            return draft.rename(folder)
        for name in *names, INDEX:
            (draft / name).replace(folder / name)
    for name in set(earlier) - set(names):
        (folder / name).unlink(missing_ok=True)
    return folder


def write_files(folder: Path, fitted: Fitted) -> list[str]:
    blueprint, dataset, ids = fitted.blueprint, fitted.dataset, fitted.dataset.ids
    events = dataset.events
    ties: list[Any] = [each for each in (events.time, events.value, events.wanted) if each is not None]
    events = events.take(order_by(pair_keys(events.first, events.second), *ties or [events.first]))
    columns = {"source": ids.text.take(events.first), "target": ids.text.take(events.second)}
    columns |= {name: each for name in ("value", "time", "wanted") if (each := getattr(events, name)) is not None}
    pq.write_table(pa.table(columns), folder / "events.parquet")
    for side, table in dataset.tables.items():
        pq.write_table(pa.table([table.ids, *table.columns.values()], ["", *table.columns]), folder / f"{side}.parquet")
    learned = {role: each.fused for role, each in _recipes(blueprint).items() if each.members}
    for name, parts in ("combiners", learned), ("arrays", fitted.parts):
        if kept := {key: part for key, part in parts.items() if plain.is_plain(part)}:
            plain.save(folder / f"{name}.arrow", kept)
    files = {
        file.stem: file.rename(file.with_stem(f"{file.stem}-{file_hash(file)[:16]}")).name
        for file in sorted(folder.iterdir())
    }
    log = {"directed": dataset.directed, "bipartite": ids.users is not None, "time_kind": dataset.time_kind}
    log |= {
        "scale": dataset.scale and asdict(dataset.scale),
        "id_types": blueprint.id_types,
        "repeats": dataset.repeats,
    }
    log |= {"labels": {side: table.label for side, table in dataset.tables.items()}}
    log |= {"attributes": {side: list(table.usable) for side, table in dataset.tables.items()}}
    index = {"format": FORMAT, "kithlab": version("kithlab"), "seed": ids.seed, "methods": methods(blueprint)}
    index |= {"popular": _stated(blueprint.popular)} | {name: getattr(blueprint, name) for name in _PLAIN}
    write_json(
        folder / INDEX,
        index | {"log": log, "files": files, "arrays_key": _arrays_key(blueprint), "own_code": _own_code(blueprint)},
    )
    return list(files.values())


def _index(folder: Path) -> dict[str, Any]:
    if not (folder / INDEX).is_file():
        older = "; run its study again to write one" * (folder / "summary.json").exists()
        raise KithlabError(f"{folder} holds no model{older}")
    try:
        index: dict[str, Any] = read_json(folder / INDEX)
        later, named = (
            index["format"] > FORMAT,
            index["format"] > FORMAT or all(map(_FILE.fullmatch, index["files"].values())),
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        later = named = False
    if later:
        raise KithlabError(f"{folder} is of format {index['format']}, from a later kithlab; upgrade to open it")
    if not named:
        raise KithlabError(f"{folder} is damaged: {INDEX} cannot be read")
    return index


def read(folder: Path, arrays: bool) -> tuple[Blueprint, Dataset, dict[str, Any]]:
    given, folder = folder.resolve(), folder / "model" if (folder / "model" / INDEX).exists() else folder
    index = _index(folder)
    files = {kind: folder / name for kind, name in index["files"].items() if arrays or kind != "arrays"}
    for kind, file in files.items():
        if not file.is_file() or not file.stem.endswith(file_hash(file)[:16]):
            cure = "; kithlab.load(folder, arrays=False) fits the model again without it" * (kind == "arrays")
            raise KithlabError(f"{folder} is damaged: {file.name} is {'changed' if file.exists() else 'missing'}{cure}")
    try:
        blueprint = _blueprint(index, plain.load(files["combiners"]) if "combiners" in files else {}, given)
        if index["own_code"] != _own_code(blueprint):
            changed = f"the code of {', '.join(_own_classes(blueprint))} has changed since this model was saved"
            warnings.warn(f"{changed}; whatever is fitted again, now or by refit, follows the new code", stacklevel=3)
        cached = "arrays" in files and index["arrays_key"] == _arrays_key(blueprint)
        return blueprint, _dataset(index, files), plain.load(files["arrays"]) if cached else {}
    except KithlabError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise KithlabError(f"{folder} is damaged: {type(error).__name__}: {error}") from error


def _blueprint(index: dict[str, Any], learned: dict[str, Any], folder: Path) -> Blueprint:
    def setting(stated: dict[str, Any], role: str = "recommends") -> Any:
        _refuse_foreign_code(stated["use"], folder)
        return setting_of(stated["use"], "ratings" if role == "predicts" else "contacts", stated["params"])

    lister, predictor = (
        (stated := index["methods"].get(role))
        and Recipe(setting(stated, role), [setting(each, role) for each in stated["members"]], learned.get(role))
        for role in ("recommends", "predicts")
    )
    rest: dict[str, Any] = {name: index[name] for name in _PLAIN} | {"id_types": tuple(index["log"]["id_types"])}
    return Blueprint(lister=lister, predictor=predictor, popular=setting(index["popular"]), **rest)


def _refuse_foreign_code(use: str, folder: Path) -> None:
    """To import a module is to run it. A folder may name only one that builds on kithlab, and lies elsewhere."""
    module = use.partition(":")[0]
    if ":" not in use or module in sys.modules:
        return
    # As in a run, it may be in the working folder.
    if not Path.cwd().is_relative_to(folder) and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    files = source_files(module)
    if (
        "kithlab" not in files
        or "__main__" in module
        or any(folder in each.resolve().parents for each in files.values())
    ):
        raise KithlabError(
            f"{folder} needs the class {use}; put its module in the working folder or on the path, outside the model's"
        )


def _dataset(index: dict[str, Any], files: dict[str, Path]) -> Dataset:
    def columns(name: str) -> dict[str, pa.Array]:
        with pq.ParquetFile(files[name]) as file:
            table = file.read(use_threads=False)
        return {name: column.combine_chunks() for name, column in zip(table.column_names, table.columns, strict=True)}

    log, rows = index["log"], columns("events")
    ids, first, second = Ids.of([rows.pop("source")], [rows.pop("target")], log["bipartite"], index["seed"])
    events = replace(Events(first, second), **{name: np.array(column) for name, column in rows.items()})
    found = {side: columns(side) for side in log["labels"]}
    tables = {
        side: Attributes(table.pop(""), table, log["labels"][side], log["attributes"][side])
        for side, table in found.items()
    }
    scale = log["scale"] and Scale(**log["scale"])
    return Dataset(ids, events, log["directed"], scale, log["time_kind"], ("the model's log",), tables, log["repeats"])
