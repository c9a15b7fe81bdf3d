"""Tables that say what items, users or nodes are: a label for each, and whatever else is known of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from kithlab.base.arrays import Sparse
from kithlab.data.terms import Kind, terms_in


@dataclass(frozen=True)
class Attributes:
    ids: pa.Array
    columns: dict[str, pa.Array]
    """As text, by their names in the file. An empty cell is null."""
    label: str | None = None
    """The column that names each one."""
    usable: Sequence[str] = ()
    """The columns that methods may learn from."""

    @cached_property
    def features(self) -> dict[str, tuple[Kind, Sparse]]:
        """The columns that tell some rows from others, with their terms."""
        found = {name: terms_in(name, self.columns[name]) for name in self.usable}
        return {name: (kind, terms) for name, (kind, terms) in found.items() if terms.nnz}

    def terms(self, ids: pa.Array) -> Sparse:
        """A row for each of these ids. A long text weighs no more than a few tags."""
        blocks = [sparse.csr_array((len(self.ids), 0))]
        for kind, terms in self.features.values():
            lengths = np.diff(terms.indptr)
            blocks.append(terms * min(1, np.sqrt(5 / lengths[lengths > 0].mean())) if kind == "text" else terms)
        table = sparse.hstack(blocks, format="csr")
        table.resize(len(self.ids) + 1, table.shape[1])
        return table[pc.index_in(ids, self.ids).fill_null(len(self.ids)).to_numpy()]

    @property
    def described(self) -> pa.Array:
        """The ids that have a term."""
        return self.ids.filter(np.diff(self.terms(self.ids).indptr) > 0)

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


def terms_by_code(tables: Mapping[str, Attributes], ids: pa.Array, users: int | None) -> Sparse | None:
    """A row for each of a log's ids. Users and items share no term."""
    if not any(table.features for table in tables.values()):
        return None
    sides = {"nodes": ids} if users is None else {"users": ids[:users], "items": ids[users:]}
    nothing = Attributes(ids[:0], {})
    return sparse.block_diag([tables.get(side, nothing).terms(own) for side, own in sides.items()], format="csr")


def labels(tables: Mapping[str, Attributes], side: str, ids: pa.Array) -> pa.Array | None:
    table = tables.get(side)
    return table.of(ids)[table.label] if table and table.label else None
