"""Tables as Parquet, and as CSV that a spreadsheet will not run; and JSON."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

_BARE_HEADER = csv.WriteOptions(quoting_header="none")


class TableWriter(ExitStack):
    """Writes a table, a batch at a time, to files of either kind."""

    def __init__(self, *paths: Path) -> None:
        super().__init__()
        self.writers: dict[Path, Any] = dict.fromkeys(paths)

    def write(self, rows: pa.Table) -> None:
        for path, writer in self.writers.items():
            plain = {"write_options": _BARE_HEADER} if path.suffix == ".csv" else {}
            writer = writer or self.enter_context(
                (csv.CSVWriter if plain else pq.ParquetWriter)(str(path), rows.schema, **plain)
            )
            writer.write_table(_inert(rows) if plain else rows)
            self.writers[path] = writer


def write_frame(frame: pd.DataFrame, *paths: Path) -> None:
    with TableWriter(*paths) as writer:
        writer.write(pa.Table.from_pandas(frame, preserve_index=False))


def write_csv(rows: pa.Table, stream: BinaryIO) -> None:
    csv.write_csv(_inert(rows), stream, _BARE_HEADER)


def _inert(table: pa.Table) -> pa.Table:
    """Put an apostrophe before text that would be taken for a formula. A negative number is none."""
    for place, column in enumerate(table.columns):
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            risky = pc.match_substring_regex(column, r"^[=+\-@\t\r]")
            if pc.any(risky).as_py():
                risky = pc.and_not(risky, pc.match_substring_regex(column, r"^-[0-9]+(\.[0-9]+)?$"))
                column = pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
                table = table.set_column(place, table.field(place), column)
    return table


def read_frame(path: Path) -> pd.DataFrame:
    """A table with no rows has no file."""
    if not path.exists():
        return pd.DataFrame()
    # pd.read_parquet would import Arrow's whole data set machinery.
    with pq.ParquetFile(path) as file:
        frame: pd.DataFrame = file.read(use_threads=False).to_pandas()
    return frame


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
