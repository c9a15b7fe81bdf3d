"""CSV that a spreadsheet will not run."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv


def inert(table: pa.Table) -> pa.Table:
    """Put an apostrophe before text that would be taken for a formula. A negative number is none."""
    for place, column in enumerate(table.columns):
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            risky = pc.match_substring_regex(column, r"^[=+\-@\t\r]")
            if pc.any(risky).as_py():
                risky = pc.and_not(risky, pc.match_substring_regex(column, r"^-[0-9]+(\.[0-9]+)?$"))
                column = pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
                table = table.set_column(place, table.field(place), column)
    return table


def csv_writer(path: Path, schema: pa.Schema) -> Any:
    return csv.CSVWriter(str(path), schema, write_options=csv.WriteOptions(quoting_header="none"))
