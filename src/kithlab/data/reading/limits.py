"""How large a file may be. Each limit is checked before the memory is spent."""

from kithlab.errors import KithlabError

MAX_ROWS, MAX_COLUMNS, MAX_PAIRS, MAX_BYTES = 200_000_000, 5_000, 100_000_000, 16 << 30
# Real logs pack to between a third and a thirtieth of their size.
MAX_RATIO, ANY_RATIO_BELOW = 100, 64 << 20


def check_size(file: str, rows: int = 0, columns: int = 0, unpacked: int = 0, packed: int = MAX_BYTES) -> None:
    if rows > MAX_ROWS or unpacked > MAX_BYTES:
        raise KithlabError(f"{file}: the limit is {MAX_ROWS:,} rows and {MAX_BYTES >> 30} GB; take a part of it")
    if columns > MAX_COLUMNS:
        cure = "Give each event a row of its own, or save a matrix as Matrix Market"
        raise KithlabError(f"{file}: a row has {columns:,} cells, and the limit is {MAX_COLUMNS:,}. {cure}")
    if unpacked > max(ANY_RATIO_BELOW, MAX_RATIO * packed):
        raise KithlabError(f"{file}: it unpacks to over {MAX_RATIO} times its size, the limit; unpack it first")
