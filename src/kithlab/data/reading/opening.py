"""From a path to a table of cells, whatever the kind of file. Content decides the kind, not the extension."""

import bz2
import gzip
import lzma
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kithlab.config.source import Source
from kithlab.data.fetch import parts_of
from kithlab.data.reading import records
from kithlab.data.reading.delimited import read_delimited
from kithlab.data.reading.limits import check_size
from kithlab.data.reading.table import ROW, TEXT, Table, setting
from kithlab.data.reading.workbook import read_workbook
from kithlab.errors import KithlabError
from kithlab.machine import memory_mb

# In a table's metadata, so that a frame's copy in Parquet is read as the frame is.
FRAME = b"kithlab.frame"
_PACKED: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh.1AY&SY": bz2.open, rb"\xfd7zXZ": lzma.open}
_NOT_READ = {
    rb"(?s).{257}ustar": "a tar archive; name one file in it as data.member",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "packed with zstd, 7-Zip or RAR; unpack it",
    rb"%PDF-|SQLite format|ARROW1|\x93NUMPY|\x89HDF|MATLAB \d|\x80[\2-\5]": "binary, and no table; export CSV",
    rb"(?is)(?!.*<graphml)\W*<(\?xml|!doctype|html|gexf)": "XML or a web page; export CSV, or a graph as GraphML",
    rb"(?i)\s*(strict )?(di)?graph [^\n\[]*\{|dl\s+n ?=|nodedef>": "a graph in DOT, DL or GDF; export GraphML",
    rb"\W*%0 \w": "in EndNote's own format; export RIS",
}
# Tried on the top of a text, in this order: a kind of graph file, or a reader.
_FORMATS: dict[bytes, Any] = {
    rb"(?i)\A\s*%+MatrixMarket": "Matrix Market",
    rb"(?s)\A\s*(<.*)?<graphml": "GraphML",
    rb"\A(?:[^,\t\n]*\n|Creator.*\n)*?\s*+graph\s*\[": "GML",
    rb"(?i)\A(?:[%*].*\n|\s)*\*vertices\s": "Pajek",
    rb"\A(?:\([^()\n]*\) \(|[^\s,]+ \S+ \{['}])": "edges",
    rb"\A(?:\s|//.*|#.*)*+(?:\[\s*+)?\{\s*[\"']|\A\s*\[(\s*[\[\n]|.*,.*\]\n\[)": records.read_json,
    rb'(?m)\A[^"]*?^(?:TY  ?- |PMID- |PT [A-Z] *\n[A-Z]{2} )': records.read_tagged,
    rb'\A(?:%.*\n|[^%"\t\n]*\n)*? *@\w+ ?\{': records.read_bibtex,
}


def read_table(path: Path, source: Source) -> Table:
    table = _read_folder(path, source) if path.is_dir() else _read_file(str(path), source)
    if not len(table):
        raise KithlabError(f"{table.file}: the file has {'a header but ' * bool(table.names)}no rows of data")
    return table


def _read_file(file: str, source: Source) -> Table:
    try:
        content = _unpacked(Path(file))
        if content.startswith(b"PAR1\x15"):
            return _read_parquet(file, content)
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return read_workbook(file, content, source)
        if kind := next((kind for start, kind in _NOT_READ.items() if re.match(start, content[:4096])), None):
            raise KithlabError(f"{file}: this is {kind}")
        content = _as_utf8(file, content, source.encoding)
        reader = next((reader for top, reader in _FORMATS.items() if re.search(top, content[:20_000])), None)
        if isinstance(reader, str):
            from kithlab.data.reading.graphs import read_graph

            return read_graph(file, content.decode(), reader)
        return reader(file, content.decode()) if reader else read_delimited(file, content, source)
    except KithlabError:
        raise
    except (MemoryError, RecursionError):
        raise KithlabError(f"{file}: it is too large for this computer's memory, or too deeply nested") from None
    except Exception as error:  # the libraries have no error type in common
        cause = getattr(error, "strerror", None) or f"the file is damaged or cut short ({str(error)[:200]})"
        raise KithlabError(f"{file}: {cause}") from None


def _unpacked(path: Path) -> bytes:
    with path.open("rb") as packed:
        start = packed.peek(10)
        stream = next((unpack(packed) for mark, unpack in _PACKED.items() if re.match(mark, start)), packed)
        if start.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(packed)
            names = [name for name in archive.namelist() if name[-1:] != "/" and "__MACOSX" not in name]
            if len(names) != 1 and "[Content_Types].xml" not in names:
                cure = "Unpack it, or name one file as data.member; save a spreadsheet as xlsx"
                raise KithlabError(f"{path}: this archive holds {', '.join(names[:12])}. {cure}")
            packed.seek(0)
            stream = packed if names[1:] else archive.open(names[0])
        chunks, rows = [], 0
        while chunk := stream.read(step := 1 << 20):
            chunks.append(chunk)
            rows += chunk.count(b"\n")
            check_size(str(path), rows - 1, unpacked=(len(chunks) - 1) * step + len(chunk), packed=packed.tell())
            if len(chunks) > 64 and len(chunks) * step > memory_mb() * 1e6 / 2:
                raise MemoryError
    return b"".join(chunks)


def _as_utf8(file: str, content: bytes, encoding: str | None) -> bytes:
    """With plain line ends, one of them at the end, and without a code fence."""
    from charset_normalizer import from_bytes

    advice, usual = f"state its encoding with {setting('encoding')}", ["utf_16", "utf_8", "cp1252"]
    # Ids are no language, so how much they look like prose must neither reject nor rank an encoding.
    fits: Any = () if encoding else from_bytes(content, cp_isolation=usual, threshold=1e9, preemptive_behaviour=False)
    try:
        text = content.decode(encoding or min((fit.encoding for fit in fits), key=usual.index, default="utf_8"))
    except (UnicodeError, LookupError) as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise KithlabError(f"{file}, line {line}: this is not {encoding or 'UTF-8'} text; {advice}") from None
    if "\n\0" in text[:4096] or "\0\n" in text[-3:]:
        raise KithlabError(f"{file}: this is not text, or is UTF-16 without its mark (utf-16-le); {advice}")
    content = content if text.isascii() and len(text) == len(content) else text.removeprefix("\ufeff").encode()
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content
    content = re.sub(rb"(?m)^```.*", b"", content) if content.startswith(b"```") else content
    return content + b"\n" * (not content.endswith(b"\n"))


def _read_parquet(file: str, content: bytes) -> Table:
    import pyarrow.parquet as pq

    parquet = pq.ParquetFile(pa.BufferReader(content))
    check_size(file, parquet.metadata.num_rows, len(parquet.schema_arrow))
    (cells := parquet.read()).validate(full=True)
    # pandas stores an unnamed index as a column.
    cells = cells.select([i for i, name in enumerate(cells.column_names) if name != "__index_level_0__"])
    is_frame = FRAME in (cells.schema.metadata or {})
    return Table(file, cells.columns, cells.column_names, lambda row: f"{file}, row {row + 1}", frame=is_frame)


def _read_folder(folder: Path, source: Source) -> Table:
    """Its parts end to end. Sub-folders such as `year=2024` give a column."""
    parts = {path: part for path in parts_of(folder) if len(part := _read_file(str(path), source))}
    for path, part in parts.items():
        for key, value in re.findall(r"([^/=]+)=([^/]*)/", path.relative_to(folder).as_posix()) if part.names else ():
            part.columns.append(pa.chunked_array([pa.repeat(pa.scalar(value, TEXT), len(part))]))
            part.names, part.header_cells = [*(part.names or ()), key], 0
    whole = replace(next(iter(parts.values()), Table("", [], None, str)), file=str(folder), kept=None)
    for path, part in parts.items():
        if (part.names, [c.type for c in part.columns]) != (whole.names, [c.type for c in whole.columns]):
            raise KithlabError(f"{folder}: {path.name} and {min(parts).name} have different columns; name one file")
    starts, places = np.cumsum([0, *map(len, parts.values())]), [replace(p, columns=[]).place for p in parts.values()]
    check_size(str(folder), starts[-1])
    whole.locate = lambda row: places[(at := int((starts <= row).sum()) - 1)](row - starts[at])
    whole.columns = [pa.chunked_array(pieces) for pieces in zip(*(p.columns for p in parts.values()), strict=True)]
    whole.uneven = pa.chunked_array([p.uneven or pa.nulls(len(p), ROW) for p in parts.values()], ROW)
    whole.dropped = sum((part.dropped for part in list(parts.values())[1:]), whole.dropped)
    whole.questions = [question for part in parts.values() for question in part.questions][:1]
    return whole
