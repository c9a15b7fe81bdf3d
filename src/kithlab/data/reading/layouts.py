"""Tables that do not have one event to a row with its ids first: matrices, adjacency lists, rows of odd lengths."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.data.reading.kinds import QUANTITIES, Kind, numbers_the_rows, overlap, rough_numbers
from kithlab.data.reading.table import ROW, TEXT, Table, matches
from kithlab.errors import KithlabError


def gather(table: Table, start: int) -> int:
    """Make one column of lists out of each row's cells from `start` on, and give its index."""
    lists = pa.array([[cell for cell in row[start:] if cell] for row in table.rows()], ROW)
    # A colon may follow the first id.
    table.columns = [*(pc.utf8_rtrim(ids.cast(TEXT), ":") for ids in table.columns[:start]), pa.chunked_array([lists])]
    table.names, table.uneven, table.header_cells = table.names and table.names[: start + 1], None, 0
    return start


def refuse_matrix(table: Table, kind: Callable[[int], Kind]) -> None:
    width, labels = len(table.columns), list(map(str, table.columns[0][1 - len(table.columns) :].to_pylist()))
    is_square = (width > 2 and (table.names or table.rows(1)[0])[1:] == labels) or width == len(table) > 3
    if (width > 4 or is_square) and all(kind(i) in (*QUANTITIES, Kind.EMPTY) for i in range(1, min(width, 50))):
        cure = "Give each filled cell a row of its own, as pandas' melt does, or save it as Matrix Market"
        raise KithlabError(f"{table.file}: this looks like a matrix. {cure}. If rows are events, give their --columns")


def doubt_ids(table: Table, free: list[int], shape: tuple[str, ...], kind: Callable[[int], Kind]) -> tuple[Any, ...]:
    """Why the first two columns of a table without names may not be its ids, and then the plausible readings."""
    (a, b), is_network, rows = shape, shape[0] == "source", table.rows(400)
    kinds, samples = list(map(kind, free)), [table.sample(index) for index in free[:3]]
    is_size = len(rows[0]) == 3 and rows[0][2] == str(len(table) - 1) and "".join(rows[0]).isdecimal() and rows[5:]
    if is_size and all(rough_numbers(samples[i]).max() <= int(rows[0][i]) for i in (0, 1)):
        cure = "Remove it, or put a banner above it, such as %%MatrixMarket matrix coordinate pattern symmetric"
        raise KithlabError(f"{table.place(0)}: this is the size line of a Matrix Market file. {cure}")
    as_lists: list[Any] = [{"source": 0, "target": "rest"}, {"user": 0, "item": "rest"}, {"members": "rest"}]
    ragged = len({sum(map(bool, row)) for row in rows}) > 2 and not {Kind.LISTS, Kind.UNIX_TIMES} & set(kinds)
    if is_network and (rows[0][0].endswith(":") or (ragged and (table.uneven or overlap(*samples[-2:]) > 0.3))):
        return "the rows look like those of an adjacency list or a list of groups", *as_lists
    refuse_matrix(table, kind)
    if is_network and Kind.LISTS in kinds[: None if Kind.YEARS in kinds else 2]:
        at, years = free[kinds.index(Kind.LISTS)], [{"time": i} for i in free if kind(i) is Kind.YEARS]
        return f"column {at + 1} holds lists", {"members": at} | (years or [{}])[0], *[{a: 0, b: 1}] * (not years)
    if len(free) < 4 - is_network:
        return ()
    # Two columns of one set of ids have much in common. Small amounts share a few values with ids by chance.
    early, late = overlap(*samples[:2]), overlap(*samples[1:]) * is_network
    much = 3 * early + (0.4 if kinds[2] is Kind.AMOUNTS else 0.05)
    unmoved, moved = {a: free[0], b: free[1]}, {a: free[1], b: free[2]}
    if is_network and kinds[1] is Kind.TEXT and overlap(samples[0], samples[2]) > much:
        return f"column {free[1] + 1} may name a relation between ids", {a: free[0], b: free[2]}
    if kinds[2] is Kind.TEXT and min(early, late) > 0.3:
        return "column 3 holds the same ids as column 2, as in an adjacency list", as_lists[0], as_lists[2], unmoved
    timed = [{"time": free[0]} | moved] * (kinds[0] is not Kind.TEXT and Kind.UNIX_TIMES not in kinds[1:])
    kept = [unmoved] * (late < 0.3) + as_lists[:1] * (is_network and len(free) > 3)
    if numbers_the_rows(table, free[0]):
        return f"column {free[0] + 1} may hold ids, or row numbers", moved, *timed, *kept
    if late > much or (timed and kinds[0] in (Kind.UNIX_TIMES, Kind.YEARS) and kinds[0] not in kinds[1:]):
        return f"column {free[0] + 1} may not hold ids", *(timed or [moved]), *kept
    return ()


def check_rows(table: Table, used: list[int], amount: int | None, kind: Callable[[int], Kind]) -> None:
    """Surplus cells are harmless if they can only belong to a column that comes after all the used ones."""
    width, named, last = len(table.columns), table.header_cells or len(table.columns), max(used)
    lengths = np.asarray(pc.list_value_length(table.uneven).fill_null(width)) if table.uneven else np.array([width])
    long = np.broadcast_to(lengths > width, len(table))
    for index in set(range(named, width)) - set(used) if table.separator not in ("\t", None) else ():
        long = long | matches(table.columns[index], r"\S")
    if long.any() and last < named - 1 and Kind.TEXT not in map(kind, set(range(last)) - set(used)):
        # Unless the separator is the comma of `Doe, J.` or of `2,5`.
        start = pc.binary_join_element_wise(*table.columns[: last + 2], pa.scalar("\n", TEXT))
        long = long & matches(start, r"\n .*\n" + r"|\n\d+\n\d+$" * (amount == last and table.separator == ","))
    if (bad := long | (lengths < max(named, last + 1))).any():
        (cells,) = table.rows(1, row := int(bad.argmax()))
        cure = "Put a cell that holds the separator in quotes" if long[row] else "Complete or remove it"
        problem = f"is too {'long' if long[row] else 'short'}, with {len(cells)} cells for {named} columns. {cure}"
        raise KithlabError(f"{table.place(row)}: the row {str(table.separator).join(cells)[:80]!r} {problem}")
