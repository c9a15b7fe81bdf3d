"""A frame handed to the Python interface: read by the rules of a file, and its ids given back as they came."""

import re
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kithlab.config.algorithm import Task
from kithlab.config.source import Source, TableSource
from kithlab.config.strict import checked
from kithlab.data.reading.limits import check_size
from kithlab.data.reading.log import log_of
from kithlab.data.reading.opening import FRAME
from kithlab.data.reading.roles import PAIRS, USERS_AND_ITEMS
from kithlab.data.reading.table import Table
from kithlab.errors import KithlabError

NAME = "the table"


def as_frame(table: Any) -> pd.DataFrame:
    try:
        frame: pd.DataFrame = table if isinstance(table, pd.DataFrame) else pa.table(table).to_pandas()
    except (TypeError, ValueError):
        needed = "a DataFrame, or another table that Arrow can take, is needed"
        raise KithlabError(f"{needed}, not a {type(table).__name__}; kithlab.read reads a file") from None
    return frame


def as_arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.table([_as_arrow(column) for _, column in frame.items()], list(map(str, frame)), metadata={FRAME: b""})


class Frame:
    def __init__(self, frame: Any, task: Task, keys: dict[str, Any]) -> None:
        """`keys` are those of a study's `data`. What `kithlab.read` noted on a frame lies under them."""
        self.frame = as_frame(frame)
        self.tables = {side: TableSource(**keys) for side, keys in self.frame.attrs.get("kithlab tables", {}).items()}
        """Those that come with a bundled data set."""
        # The reader leaves a stored index out, and its positions must be this frame's.
        self.frame = self.frame.loc[:, [name != "__index_level_0__" for name in self.frame]]
        stated = {key: value for key, value in keys.items() if value is not None}
        noted, foreign = self.frame.attrs.get("kithlab", {}), () if task == "ratings" else ("scale", "levels")
        self.keys = {key: value for key, value in noted.items() if key not in foreign} | stated
        self.keys |= {"columns": noted["columns"] | dict(self.keys["columns"])} if "columns" in noted else {}
        self.table = as_arrow(self.frame)
        if not self.table.num_rows:
            raise KithlabError(f"{NAME}: there are no rows of data")
        check_size(NAME, *self.table.shape)
        cells = Table(NAME, self.table.columns, self.table.column_names, self.place, frame=True)
        self.log = log_of(cells, checked(Source, self.keys | {"path": NAME}), task)

    def place(self, row: int) -> str:
        return f"{NAME}, the row with index {self.frame.index[row]}"

    def ends(self) -> "list[pd.Series[Any]]":
        """The two ids of each event. Those that came in lists are text or integers."""
        columns = self.log.settled.columns
        places: list[Any] = [columns.source or columns.user, columns.target or columns.item]
        if self.log.rows is None:
            return [self.log.first.to_pandas(), self.log.second.to_pandas()]
        return [self.frame.iloc[self.log.rows, place - 1].reset_index(drop=True) for place in places]

    def own_ids(self, text: pa.Array, side: int) -> Any:
        """Ids as this frame has them. Unless it holds users and items, the side does not matter."""
        own = slice(side, side + 1) if self.log.bipartite else slice(2)
        ends, cells = self.ends()[own], [self.log.first, self.log.second][own]
        if ends[0].dtype == ends[-1].dtype and ends[0].dtype.kind in "iu":
            return pd.array(text.cast(cells[0].type).to_numpy(), ends[0].dtype)
        kind = cells[0].type if cells[0].type == cells[-1].type else pa.large_string()
        rows = pc.index_in(text.cast(kind), pa.chunked_array([each.cast(kind) for each in cells]))
        ids = pd.concat(ends)
        if ids.dtype.kind == "f" and any(end.dtype.kind != "f" for end in ends):  # floats would round long integers
            ids = pd.concat([end.astype(object) for end in ends])
        ids = ids.take(rows.to_numpy())
        return (ids.astype("category") if ends[0].dtype == "category" else ids).array


def _as_arrow(column: "pd.Series[Any]") -> Any:
    """Objects of mixed or unknown types become text."""
    with suppress(pa.ArrowException, OverflowError):
        # Under these names a tuple is one id, and no list of members.
        is_id = column.name in (*PAIRS, *USERS_AND_ITEMS) and isinstance(next(iter(column), None), tuple)
        unfit = "extension<|struct<" + "|list<" * is_id
        if not re.search(unfit, str((cells := pa.array(column)).type)):
            return cells
    return pa.array(column.astype("str"))
