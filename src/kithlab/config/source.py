"""The `data` section of a study: where the file is, how to read it and what it means."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, StrictStr, field_validator, model_validator

from kithlab.config.strict import Section

Column = Annotated[StrictInt, Field(ge=1)] | StrictStr
DataName = Literal["collegemsg", "dblp", "ml-latest-small", "ml-100k", "ml-1m"]


class Columns(Section):
    """Header names, or positions from 1. `none` as the weight, the sign or the time leaves that column unread.

    `rest` as the target, the item or the members takes all of a row's other cells.
    """

    source: Column | None = None
    target: Column | None = None
    weight: Column | None = None
    sign: Column | None = None
    members: Column | None = None
    group: Column | None = None
    member: Column | None = None
    user: Column | None = None
    item: Column | None = None
    rating: Column | None = None
    time: Column | None = None
    type: Column | None = None


class Source(Section):
    path: str | None = None
    url: str | None = None
    sha256: str | None = Field(default=None, pattern="^[0-9a-fA-F]{64}$")
    member: str | None = None
    name: DataName | None = None

    columns: Columns = Columns()
    header: bool | None = None
    separator: str | None = Field(default=None, min_length=1)
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None
    day_first: bool | None = None
    # A strptime pattern, or what numbers count: seconds, milliseconds, ..., spreadsheet, number.
    time_format: str | None = None
    # Cells that mean "no value", in any role or, written as rating=99, in one. () says that there are none.
    missing: tuple[str, ...] | None = None
    # Set by the reader for a test file: the training file's header, () if it had none.
    training_header: tuple[str, ...] | None = None

    directed: bool | None = None
    bipartite: bool | None = None
    member_separator: str | None = Field(default=None, min_length=1)
    max_group_size: int = Field(default=50, ge=2)

    # For a column of event types: the weight of each, and those that are to be predicted.
    types: dict[str, Annotated[float, Field(allow_inf_nan=False)]] | None = Field(default=None, min_length=1)
    predict: tuple[str, ...] | None = Field(default=None, min_length=1)

    scale: tuple[float, float] | None = None
    levels: int | None = Field(default=None, ge=2, le=101)
    max_user_ratings: int | None = Field(default=None, ge=1)

    @field_validator("types", mode="before")
    @classmethod
    def _keys_as_cells(cls, stated: Any) -> Any:
        return {str(name): weight for name, weight in stated.items()} if isinstance(stated, dict) else stated

    @field_validator("missing", "predict", mode="before")
    @classmethod
    def _as_cells(cls, stated: Any) -> Any:
        """YAML has made numbers, dates and nulls of some of them."""
        if stated is None or isinstance(stated, dict):
            return stated
        cells: list[Any] = []
        for cell in stated if isinstance(stated, list | tuple | set) else [stated]:
            if cell is None:
                cells += ["NULL", "null", "Null"]
            elif isinstance(cell, int | float | date) and not isinstance(cell, bool):
                cells.append(str(cell).removesuffix(".0"))
            else:
                cells.append(cell)
        return cells

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(place is not None for place in (self.path, self.url, self.name)) != 1:
            raise ValueError("give exactly one of path, url and name")
        if self.url and not self.sha256:
            raise ValueError("a url needs its sha256")
        if bool(self.types or self.predict) != bool(self.columns.type):
            raise ValueError("columns.type, the column of event types, goes together with types or predict")
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("scale is [lowest, highest]")
        return self

    @property
    def reading(self) -> dict[str, Any]:
        """The keys that say how to read a file, and not where it is."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"path", "url", "sha256", "member", "name"})

    @property
    def used_names(self) -> list[str]:
        """What the header of a file that was read calls the columns that have a role."""
        places = [place for _, place in self.columns if isinstance(place, int)]
        return [self.training_header[each - 1] for each in places if self.training_header]

    def id_names(self, side: str) -> list[str]:
        """What the header of a file that was read calls the ids of a side."""
        first, second = self.columns.user or self.columns.source, self.columns.item or self.columns.target
        places = {"users": [first], "items": [second]}.get(side, [first, second])
        return [self.training_header[each - 1] for each in places if self.training_header and isinstance(each, int)]


class TableColumns(Section):
    id: Column | None = None
    label: Column | None = None
    """`none` for no label."""
    attributes: tuple[Column, ...] | None = None
    """Those that methods may learn from."""


class TableSource(Section):
    """A table of items, users or nodes."""

    path: str | None = None
    name: Literal["ml-latest-small"] | None = None
    columns: TableColumns = TableColumns()
    header: bool | None = None
    separator: str | None = Field(default=None, min_length=1)
    encoding: str | None = None
    sheet: str | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.path is None) == (self.name is None):
            raise ValueError("give exactly one of path and name")
        return self


SIDES = ("items", "users", "nodes")
