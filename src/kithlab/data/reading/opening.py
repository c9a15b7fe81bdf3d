"""From a path to a table, whatever the kind of file. Content decides the kind, not the extension."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

import pyarrow as pa

from kithlab.config.source import Source
from kithlab.data.reading.delimited import read_delimited
from kithlab.data.reading.table import Dialect, Table, check_size, setting
from kithlab.errors import KithlabError

# In a table's metadata, so that a frame's copy in Parquet is read as the frame is.
FRAME = b"kithlab.frame"
MAX_BYTES = 16 << 30
_HELD_UNCHECKED = 1 << 30
_CHUNK = 16 << 20
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"%PDF-": "a PDF",
    b"SQLite format": "a database",
    b"ARROW1": "an Arrow file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b'{"': "JSON",
    b"{\n": "JSON",
    b"[{": "JSON",
    b"[[": "JSON",
    b"[\n": "JSON",
}


def read_table(path: Path, source: Source) -> Table:
    file = str(path)
    try:
        with _open(path) as stream:
            start = stream.read(512)
        if start.startswith(b"PAR1\x15"):
            return _read_parquet(path)
        if start.startswith(b"PK\x03\x04"):
            from kithlab.data.reading.workbook import read_workbook

            return read_workbook(file, io.BytesIO(_content(path)), source)
        _refuse_other_formats(file, start)
        return read_delimited(file, _as_utf8(file, _content(path), source.encoding), source)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"the file is damaged or cut short ({error})"
        raise KithlabError(f"{file}: {cause}") from None


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as stream:
        start = stream.read(10)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(path))
    if start.startswith(b"BZh") and start[4:] == b"1AY&SY":
        return bz2.open(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name[-1:] != "/" and "__MACOSX" not in name]
            if len(names) == 1:
                return archive.open(names[0])
            if "[Content_Types].xml" not in names:
                raise KithlabError(
                    f"{path}: this archive holds {', '.join(names[:12])}. Unpack it, or name one file as "
                    "data.member; save a spreadsheet as xlsx or CSV"
                )
    return path.open("rb")


def _content(path: Path) -> bytes:
    """The unpacked bytes. A very large file is measured first, so that refusing it takes little memory."""
    chunks, size, lines = [], 0, 0
    with _open(path) as stream:
        while chunk := stream.read(_CHUNK):
            size += len(chunk)
            lines += chunk.count(b"\n") or chunk.count(b"\r")
            check_size(str(path), lines - 1)
            if size > MAX_BYTES:
                raise KithlabError(f"{path}: more than {MAX_BYTES >> 30} GB unpacked, which is the limit")
            if size <= _HELD_UNCHECKED:
                chunks.append(chunk)
        if size <= _HELD_UNCHECKED:
            return b"".join(chunks)
        chunks.clear()
        stream.seek(0)
        return stream.read()


def _refuse_other_formats(file: str, start: bytes) -> None:
    if start[257:262] == b"ustar":
        raise KithlabError(f"{file}: this is a tar archive. Unpack it, or name one file as data.member")
    for signature, kind in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise KithlabError(f"{file}: this is {kind}; save the table as CSV, Parquet or xlsx")


def _as_utf8(file: str, content: bytes, encoding: str | None) -> bytes:
    advice = f"state its encoding with {setting('encoding')}"
    try:
        text = content.decode(encoding or _encoding_of(content))
        utf8 = text.removeprefix("\ufeff").encode()
    except LookupError:
        raise KithlabError(f"{file}: unknown encoding {encoding!r}; try utf-8, cp1252 or gb18030") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise KithlabError(f"{file}, line {line}: this is not {tried} text; {advice}") from None
    if b"\n\0" in utf8[:4096] or b"\0\n\0" in utf8[-4:]:
        raise KithlabError(f"{file}: this is not text, or is UTF-16 without its mark (utf-16-le); {advice}")
    return utf8


def _encoding_of(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # Ids are no language, so how much they look like prose must neither reject nor rank an encoding.
    preferred = ["utf_16", "utf_8", "cp1252"]
    found = from_bytes(content, cp_isolation=preferred, threshold=1e9, preemptive_behaviour=False)
    return min((match.encoding for match in found), key=preferred.index, default="utf_8")


def _read_parquet(path: Path) -> Table:
    import pyarrow.parquet as pq

    try:
        with _open(path) as stream, pq.ParquetFile(stream) as parquet:
            check_size(str(path), parquet.metadata.num_rows)
            table = parquet.read()
            table.validate(full=True)
    except (pa.ArrowException, ValueError) as error:
        if isinstance(error, KithlabError):
            raise
        raise KithlabError(f"{path}: the Parquet file is damaged or cut short ({error})") from None
    return typed_table(str(path), table, lambda row: f"{path}, row {row + 1}")


def typed_table(name: str, table: pa.Table, place: Callable[[int], str]) -> Table:
    if not table.num_rows:
        raise KithlabError(f"{name}: there are no rows of data")
    # pandas stores an unnamed index as a column, and names unnamed columns by their positions.
    table = table.select([i for i, title in enumerate(table.column_names) if title != "__index_level_0__"])
    unnamed = table.column_names == [str(index) for index in range(table.num_columns)]
    dialect = Dialect(frame=FRAME in (table.schema.metadata or {}))
    return Table(name, table.columns, None if unnamed else table.column_names, place, dialect)
