"""A log with its ids coded: what the ingest stage makes and every later stage starts from."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from kithlab.base.arrays import BoolArray, FloatArray, HashArray, IntArray
from kithlab.data.tables import read_arrays, read_json, read_table, write_arrays, write_json


@dataclass(frozen=True)
class Ids:
    text: pa.Array
    hashes: HashArray
    users: int | None
    """In bipartite data the users come first and then the items; this is how many users there are."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        table = read_table(folder / "ids.parquet")
        users = read_json(folder / "data.json")["users"]
        return cls(table["id"].combine_chunks(), table["hash"].to_numpy().copy(), users)


@dataclass(frozen=True)
class Events:
    first: IntArray
    second: IntArray
    value: FloatArray | None = None
    time: FloatArray | None = None
    given: BoolArray | None = None
    """Which rows come from a given test file."""

    def take(self, kept: BoolArray) -> "Events":
        return replace(self, **{name: column[kept] for name, column in vars(self).items() if column is not None})


@dataclass(frozen=True)
class Dataset:
    ids: Ids
    events: Events
    about: dict[str, Any]
    """What was understood of the file, for people and for later stages."""

    def save(self, folder: Path) -> None:
        write_arrays(folder / "ids.parquet", {"id": self.ids.text, "hash": self.ids.hashes})
        write_arrays(folder / "events.parquet", vars(self.events))
        write_json(folder / "data.json", self.about)

    @classmethod
    def load(cls, folder: Path) -> Self:
        events: dict[str, Any] = read_arrays(folder / "events.parquet")
        return cls(Ids.load(folder), Events(**events), read_json(folder / "data.json"))
