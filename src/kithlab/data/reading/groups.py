"""Groups, such as papers with their authors, expanded into the pairs of their members."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.data.reading.table import TEXT, Column, Table, distinct, setting
from kithlab.errors import KithlabError

MAX_PAIRS = 100_000_000


def check_constant(column: Column, values: FloatArray, group_of_row: IntArray) -> None:
    """A group is one event, so its rows must agree on its time and its weight."""
    of_group = np.empty(len(values))
    of_group[group_of_row[::-1]] = values[::-1]
    cure = f"Give each group one {column.role}, or leave it out with --columns {column.role}=none"
    column.refuse(values != of_group[group_of_row], f"differs from that of an earlier row of its group. {cure}")


def expand(table: Table, members: pa.Array, groups: IntArray, count: int, max_size: int) -> tuple[pa.Array, ...]:
    """The pairs of each of `count` groups, the lesser id first, and for each pair the place of one of its members."""
    names, codes = distinct(members)
    order = np.asarray(pc.sort_indices(names.cast(TEXT)))
    names, codes = names.take(order), np.argsort(order)[codes]
    keys, firsts = np.unique(groups.astype(np.int64) * len(names) + codes, return_index=True)
    table.changed["members named twice in a group counted once"] += len(codes) - len(keys)
    group, member = np.divmod(keys, len(names))

    sizes = np.bincount(group, minlength=count)
    table.dropped["groups with no members"] += int((sizes == 0).sum())
    table.dropped["groups of one member"] += int((sizes == 1).sum())
    table.dropped[f"groups of more than {max_size} members"] += int((sizes > max_size).sum())
    # Each member is paired with those after it in its group.
    partners = np.where(sizes[group] <= max_size, np.cumsum(sizes)[group] - np.arange(len(keys)) - 1, 0)
    if not 0 < (pairs := int(partners.sum())) <= MAX_PAIRS:
        problem = f"the groups of 2 to {max_size} members make {pairs:,} pairs, and 1 to {MAX_PAIRS:,} can be read"
        raise KithlabError(f"{table.file}: {problem}; see {setting('max_group_size')} and --member-separator")
    left = np.repeat(np.arange(len(keys)), partners)
    right = left + 1 + np.arange(pairs) - np.repeat(np.cumsum(partners) - partners, partners)
    return names.take(member[left]), names.take(member[right]), firsts[left]
