"""Tables that say what items, users or nodes are: a label for each, and whatever else is known of it."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Attributes:
    ids: pa.Array
    columns: dict[str, pa.Array]
    """As text, by their names in the file. An empty cell is null."""
    label: str | None = None
    """The column that names each one."""

    def of(self, ids: pa.Array) -> dict[str, pa.Array]:
        """The columns, with a row for each of these ids."""
        rows = pc.index_in(ids, self.ids)
        return {name: column.take(rows) for name, column in self.columns.items()}


def by_node(tables: Mapping[str, Attributes], ids: pa.Array, items: int | None) -> dict[str, pa.Array]:
    """The columns of all tables for a graph's nodes. If it has users and items, the first so many are items."""
    sides = {"nodes": ids} if items is None else {"items": ids[:items], "users": ids[items:]}
    parts = [(tables[side].of(own) if side in tables else {}, len(own)) for side, own in sides.items()]
    return {
        name: pa.concat_arrays([found.get(name, pa.nulls(size, pa.large_string())) for found, size in parts])
        for columns, _ in parts
        for name in columns
    }


def labels(tables: Mapping[str, Attributes], side: str, ids: pa.Array) -> pa.Array | None:
    table = tables.get(side)
    return table.of(ids)[table.label] if table and table.label else None
