"""Reading a table of items, users or nodes. The log's own ids show which column holds them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import IntArray
from kithlab.config.source import Source, TableSource
from kithlab.data.attributes import Attributes
from kithlab.data.fetch import table_file
from kithlab.data.frames import as_arrow, as_frame
from kithlab.data.ids import Ids
from kithlab.data.reading.cells import read_ids
from kithlab.data.reading.names import folded
from kithlab.data.reading.opening import read_table
from kithlab.data.reading.table import TEXT, Table, flags, matches
from kithlab.errors import KithlabError, unknown

_LABELS = ("label", "title", "name", "description")


class _Wanted(NamedTuple):
    side: str
    known: pa.Array
    names: set[str]


def read_attributes(stated: Any, side: str, ids: Ids, log: Source) -> tuple[Attributes, str]:
    """From a TableSource or a frame. `log` is how the log was read. Also says in words what was found."""
    if (side == "nodes") != (ids.users is None):
        kinds = "one set of ids, so its table is `nodes`" if ids.users is None else "users and items"
        raise KithlabError(f"{side}: the log has {kinds}. If that is wrong, see data.bipartite")
    known = ids.text[ids.users or 0 :] if side != "users" else ids.text[: ids.users]
    columns = stated.columns if isinstance(stated, TableSource) else TableSource(path="").columns
    table, key = _opened(stated, _Wanted(side, known, set(map(folded, log.id_names(side)))), columns.id)
    names = table.names or []
    names = [name if name and names.count(name) == 1 else f"column {place}" for place, name in enumerate(names, 1)]
    names += [f"column {place + 1}" for place in range(len(names), len(table.columns))]
    keys, cells = _ids(table, key, known), {place: _text(table, place) for place in range(len(names)) if place != key}
    label = (
        _label(table, cells)
        if columns.label is None
        else None
        if columns.label == "none"
        else _place(table, columns.label)
    )

    # Of an id's rows, the first that has a label counts.
    order = np.argsort(np.asarray(cells[label].is_null()) if label in cells else np.zeros(len(keys)), kind="stable")
    distinct = pc.unique(keys).drop_null()
    rows = order[pc.index_in(distinct, keys.take(order)).to_numpy()]
    if columns.attributes is None:
        is_log = all(folded(name) in map(folded, names) for name in log.id_names("both") or ["?"])
        is_log |= isinstance(stated, TableSource) and stated.path == log.path
        roles = {place for place in cells if folded(names[place]) in map(folded, log.used_names)} if is_log else set()
        firsts = rows[pc.index_in(keys, distinct).fill_null(0).to_numpy()]
        # An item's title says what it is, but a person's name does not.
        usable = [
            place
            for place, each in cells.items()
            if (side == "items" if place == label else place not in roles and _of_the_id(each, firsts, is_log))
        ]
    else:
        usable = [_place(table, column) for column in columns.attributes]
    own = {names[place]: each.take(rows) for place, each in cells.items()}
    found = Attributes(
        distinct, own, names[label] if label in cells else None, [names[place] for place in cells if place in usable]
    )
    words = f"id = {table.describe(key)}, label = {table.describe(label) if label in cells else 'none'}; "
    words += f"it has {_among(known, distinct):,} of the log's {len(known):,} {side}"
    return found, words + f", and {len(keys) - len(rows):,} rows that repeat an id" * (len(keys) > len(rows))


def _of_the_id(cells: pa.Array, firsts: IntArray, is_log: bool) -> bool:
    """Whether an id's rows agree. What belongs to an event, such as an invoice, would give the test's events away."""
    later = firsts != np.arange(len(firsts))
    agreeing = flags(pc.equal(cells.fill_null(""), cells.take(firsts).fill_null("")))
    return bool(later.any() and agreeing[later].mean() >= 0.9 if is_log else agreeing.mean() >= 0.9)


def ids_in(file: Path, known: Iterable[Any]) -> list[str]:
    """Those in the column of a file that holds the most known ones."""
    text = pa.array(map(str, known), TEXT)
    return list(
        _ids(*_opened(TableSource(path=str(file)), _Wanted("items", text, set()), None), text).drop_null().to_pylist()
    )


def _opened(stated: Any, wanted: _Wanted, column: int | str | None) -> tuple[Table, int]:
    """With the place of its ids. The first row is the header, unless it has one of them or the like."""
    if not isinstance(stated, TableSource):
        cells, name = as_arrow(as_frame(stated)), f"the table of {wanted.side}"
        table = Table(name, cells.columns, cells.column_names, lambda row: f"{name}, row {row + 1}", frame=True)
        return table, _id_place(table, wanted)
    path, keys = table_file(stated), stated.model_dump(exclude={"name", "columns"}) | {"path": ""}
    if stated.header is None and not isinstance(column, str):
        with suppress(KithlabError):
            table = read_table(path, Source(**keys | {"header": False}))
            place = _place(table, column) if column else _id_place(table, wanted)
            first = _ids(table, place, wanted.known)[:1]
            shapes = (pc.replace_substring_regex(each, r"\d+", "0") for each in (first, wanted.known))
            if table.names or _among(*shapes):
                return table, place
    table = read_table(path, Source(**keys | {"header": stated.header is not False}))
    return table, _place(table, column) if column else _id_place(table, wanted)


def _among(cells: pa.Array, known: pa.Array) -> int:
    return int(flags(pc.is_in(cells, known)).sum())


def _ids(table: Table, place: int, known: pa.Array) -> pa.Array:
    """As the log's were read. Where the log has 12, a table's 12.0 is the same."""
    column = table.column(place, "id")
    column.cells = _text(table, place).fill_null("") if column.cells.null_count else column.cells
    written = read_ids(column).cast(TEXT)
    ids = max(
        written, pc.replace_substring_regex(written, r"^(-?\d+)\.0$", r"\1"), key=lambda each: _among(each, known)
    )
    return pc.if_else(pc.equal(ids, ""), None, ids)


def _id_place(table: Table, wanted: _Wanted) -> int:
    """Ranks and row numbers can hold as many of the log's ids by chance. Then a name must settle it."""
    (side, known, own_names), found = wanted, {}
    for place in range(len(table.columns)):
        with suppress(KithlabError):
            found[place] = _ids(table, place, known)
    counts = {place: _among(known, ids) for place, ids in found.items()}
    if not (most := max(counts.values(), default=0)):
        examples = ", ".join(map(repr, known[:3].to_pylist()))
        raise KithlabError(f"{table.file}: no column holds the {side} of the log, such as {examples}")
    names = {place: folded(table.names[place]) if table.names else "" for place in found if counts[place]}
    usual = ("id", "sku", side[:-1], f"{side[:-1]}id")
    near = [place for place in names if counts[place] >= 0.9 * most or names[place] in usual]
    named = [place for place in near if names[place]] or near
    for fitting in (
        [place for place in names if names[place] in own_names],
        [place for place in near if names[place] in usual and 2 * counts[place] > most],
        [place for place in named if counts[place] >= 0.9 * most],
        near,
    ):
        if fitting and all(found[place].equals(found[fitting[0]]) for place in fitting):
            return fitting[0]
    choices = " and ".join(map(table.describe, near))
    raise KithlabError(f"{table.file}: {choices} may hold the ids; head theirs `id`, or give {side}.columns.id")


def _place(table: Table, column: int | str) -> int:
    names = [folded(name) for name in table.names or ()]
    if isinstance(column, str) and folded(column) in names:
        return names.index(folded(column))
    if isinstance(column, int) and column <= len(table.columns):
        return column - 1
    raise KithlabError(f"{table.file}: {unknown('column', column, table.names or ())}")


def _label(table: Table, cells: dict[int, pa.Array]) -> int | None:
    """By its name; without a header, the first column of words that mostly differ."""
    worded = [place for place, each in cells.items() if matches(each, r"\pL").any()]
    if not table.names:
        return next((place for place in worded if len(pc.unique(cells[place])) > len(table) / 2), None)
    names = {place: folded(table.names[place]) for place in worded}
    exact = [place for word in _LABELS for place, name in names.items() if name == word]
    ending = [place for place, name in names.items() if name.endswith(_LABELS)]
    return exact[0] if exact else max(ending, key=lambda place: len(pc.unique(cells[place])), default=None)


def _text(table: Table, place: int) -> pa.Array:
    """A list becomes tags between bars, and an empty cell null."""
    cells = table.column(place, "cell").cells
    try:
        listed = pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type)
        cells = pc.binary_join(cells.cast(pa.large_list(TEXT)), pa.scalar("|", TEXT)) if listed else cells.cast(TEXT)
    except pa.ArrowException:
        cells = pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()], TEXT)
    return pc.if_else(pc.equal(cells, ""), None, cells)
