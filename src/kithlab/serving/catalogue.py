"""Between the user's ids and a graph's numbers: who is meant, who may be listed, and the table that is handed back."""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]

from kithlab.base.arrays import BoolArray, IntArray
from kithlab.data.terms import tags_in
from kithlab.errors import KithlabError, unknown

_TEXT, _NO_OPTIONS = pd.StringDtype("pyarrow", np.nan), pc.TakeOptions()


def as_list(ids: Any) -> list[Any]:
    """One id stands for a list of one."""
    if isinstance(ids, list):
        return ids
    if isinstance(ids, Mapping) or hasattr(type(ids), "columns"):
        raise KithlabError(f"a list of ids is needed, not a {type(ids).__name__}")
    if plain := getattr(ids, "to_pylist", None) or getattr(ids, "tolist", None):
        ids = plain()
    return list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]


def as_text(value: Any) -> str:
    """As a file would have it, so that 7, 7.0 and "7" are one id."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    elif isinstance(value, bytes | date):
        value = pa.scalar(value).cast(pa.string()).as_py()
    return unicodedata.normalize("NFC", str(value).strip())


class Side:
    """The users, the items or the nodes of a graph, which are numbered from `first`."""

    def __init__(self, text: pa.Array, first: int, kind: str, labels: pa.Array | None) -> None:
        self.text, self.first, self.kind, self.labels = text, first, kind, labels
        self.ids = self.typed(text)

    def typed(self, text: Any) -> Any:
        ids: Any = pd.array(text, "str")
        return ids if self.kind == "str" else ids.astype(self.kind)

    def take(self, rows: IntArray) -> Any:
        return text_at(self.text, rows) if self.kind == "str" else self.ids[rows]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        # A fraction has many spellings, so it is also known by that of its number.
        spellings = [self.text.to_pylist(), *[map(as_text, self.ids.tolist())] * self.kind.startswith("float")]
        return {text: number for each in spellings for number, text in enumerate(each, self.first)}

    def numbers(self, ids: Any) -> IntArray:
        """-1 for an unknown id."""
        found = self._numbers.get
        return np.array([found(as_text(each), -1) for each in as_list(ids)], np.int32)


class Filters:
    def __init__(self, targets: Side, attributes: Mapping[str, pa.Array]) -> None:
        self.targets, self.size = targets, len(targets.text)
        self.attributes, self._indexes = attributes, dict[str, dict[str, IntArray]]()

    def allowed(self, among: Any, exclude: Any, where: Mapping[str, Any] | None) -> BoolArray | None:
        if among is None and exclude is None and not where:
            return None
        if not isinstance(where, Mapping | None):
            raise KithlabError(f"where takes columns and values, such as {{'genres': 'Comedy'}}; not {where!r}")
        allowed = np.ones(self.size, bool)
        for ids, wanted in (among, True), (exclude, False):
            if ids is not None:
                if (ids := as_list(ids)) and isinstance(ids[0], bool | np.bool_):
                    raise KithlabError("among and exclude take ids, not true or false for each")
                if not (marked := self._marked(self.targets.numbers(ids))).any() and ids:
                    warnings.warn(f"{'among' if wanted else 'exclude'}: none of these ids is known", stacklevel=3)
                allowed &= marked == wanted
        for name, values in (where or {}).items():
            index, tags = self._index(name), [_tag(as_text(each)) for each in as_list(values)]
            if any(map(callable, as_list(values))):
                raise KithlabError("where takes values to match; for any other test, pass the ids that pass as `among`")
            for tag in set(tags) - index.keys():
                near = "".join(f"; did you mean {each!r}?" for each in get_close_matches(tag, list(index)[:1000], 1))
                warnings.warn(f"where: nothing has the {name} {tag!r}{near}", stacklevel=3)
            allowed &= self._marked(np.concatenate([[-1], *(index.get(tag, [-1]) for tag in tags)]))
        return allowed

    def _marked(self, numbers: IntArray) -> BoolArray:
        marks = np.zeros(self.size + 1, bool)
        marks[numbers] = True
        return marks[:-1]

    def _index(self, name: str) -> dict[str, IntArray]:
        """Who has each value of a column: as the whole cell, or as one tag of a list."""
        if name not in self._indexes:
            columns = {each.casefold(): column for each, column in self.attributes.items()}
            if name.casefold() not in columns:
                cause = unknown("column", name, self.attributes) if columns else "the model has no table of attributes"
                raise KithlabError(f"where: {cause}")
            cells = [as_text(cell or "") for cell in columns[name.casefold()].to_pylist()]
            holders = defaultdict(list)
            for number, (cell, tags) in enumerate(zip(cells, tags_in(cells), strict=True)):
                for tag in cell, *tags:
                    holders[_tag(tag)].append(number)
            self._indexes[name] = {tag: np.array(numbers) for tag, numbers in holders.items() if tag}
        return self._indexes[name]


def _tag(text: str) -> str:
    """In any letter case, and a number with any zeros at its end."""
    return text.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d+", text) else text.casefold()


def text_at(text: pa.Array, rows: Any) -> Any:
    """As a column of a frame."""
    taken = pc.call_function("array_take", [text, pa.array(rows)], _NO_OPTIONS)
    return pd.arrays.ArrowStringArray(taken, dtype=_TEXT)  # type: ignore[call-arg]


def frame_of(columns: dict[str, Any], heading: "pd.Index[str]") -> pd.DataFrame:
    """pandas' usual way, with its checks, would take longer than a request."""
    blocks = [
        (column[None] if isinstance(column, np.ndarray) else column, np.array([place]))
        for place, column in enumerate(columns.values())
    ]
    frame: pd.DataFrame = create_dataframe_from_blocks(
        blocks, pd.RangeIndex.from_range(range(len(columns["rank"]))), heading.view()
    )
    return frame
