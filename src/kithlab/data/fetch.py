"""From a study's `data` section to a local file. This runs on every start, so it imports little."""

import lzma
import tarfile
import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit
from zipfile import BadZipFile, ZipFile, is_zipfile

import yaml

from kithlab.base.files import file_hash, short_hash, write_whole
from kithlab.config.source import Columns, Source, TableSource
from kithlab.data.reading.limits import MAX_BYTES, check_size
from kithlab.errors import KithlabError, unknown
from kithlab.machine import BUNDLE, cache_folder


@cache
def data_sets() -> dict[str, Any]:
    """Those that have a name: each one's credit, its place, and its layout."""
    return dict(yaml.safe_load((BUNDLE / "resources/catalogue.yaml").read_bytes()))


def locate(source: Source) -> tuple[Path, Source]:
    """The local file, and `source` with a named data set's layout filled in."""
    if source.name:
        named = data_sets()[source.name]
        bundled = {"path": str(BUNDLE / "resources" / file)} if (file := named["place"].get("path")) else {}
        return locate(Source(**named["place"] | bundled))[0], _with_layout(source, named["layout"])
    sha256, path = (source.sha256 or "").lower(), Path(source.path or "").expanduser()
    try:
        if source.url and not (path := _folder_for(sha256) / _file_name(urlsplit(source.url).path)).exists():
            _download(source.url, sha256, path)
        _existing(path)
        if sha256 and (found := _content_hash(path)) != sha256:
            raise KithlabError(f"{path}: its sha256 is {found}, not {sha256}; replace or remove the file")
        return _extracted(path, source.member, sha256 or _content_hash(path)) if source.member else path, source
    except OSError as error:
        raise KithlabError(f"{error.filename or path}: {error.strerror or error}") from None


def content_hashes(source: Source, given: Mapping[str, str], tables: Mapping[str, TableSource] = {}) -> list[str]:
    """Of a study's data file, and its split's files and its tables. Times and sizes can stay while they change."""
    files = [locate(each)[0] for each in (source, *(Source(path=file) for file in given.values()))]
    return list(map(_content_hash, [*files, *map(table_file, tables.values())]))


def table_file(table: TableSource) -> Path:
    bundled = table.name and str(BUNDLE / "resources" / data_sets()[table.name]["items"])
    return locate(Source(path=bundled or table.path))[0]


def parts_of(folder: Path) -> list[Path]:
    """A folder's data files, without the markers and checksums that Spark and Hadoop leave beside them."""
    files = (file for file in folder.rglob("*") if file.is_file() and file.stat().st_size)
    return sorted(file for file in files if not any(name[0] in "._" for name in file.relative_to(folder).parts))


def _content_hash(path: Path) -> str:
    if path.is_dir():
        return short_hash(str([(part.relative_to(path).as_posix(), file_hash(part)) for part in parts_of(path)]))
    return file_hash(path)


def _with_layout(source: Source, layout: dict[str, Any]) -> Source:
    stated = source.columns.model_dump(exclude_none=True)
    columns = layout["columns"]
    if stated.keys() - columns.keys() - {"weight"}:
        # The user reads the ids in other roles, such as source and target for user and item.
        columns = {"time": columns["time"]}
    unset = {field: value for field, value in layout.items() if getattr(source, field) is None}
    return source.model_copy(update={**unset, "columns": Columns(**columns | stated)})


def _existing(path: Path) -> Path:
    if path.is_dir():
        return path
    if not path.exists():
        raise KithlabError(f"{path}: no such file (looked in {path.absolute().parent})")
    if not path.is_file():
        raise KithlabError(f"{path}: this is a pipe or a device; save the data to a file first")
    if not path.stat().st_size:
        raise KithlabError(f"{path}: the file is empty")
    return path


def _folder_for(sha256: str) -> Path:
    return cache_folder() / "downloads" / sha256[:16]


def _file_name(path: str) -> str:
    return PurePosixPath(path).name.strip(".") or "data"


def _download(url: str, sha256: str, path: Path) -> None:
    import pooch

    path.parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent)
    except OSError as error:
        raise KithlabError(
            f"could not download {url} ({_first_cause(error)}). Get that file another way and save it as {path}"
        ) from None
    except ValueError as error:
        raise KithlabError(f"could not use {url}: {error}") from None


def _first_cause(error: BaseException) -> str:
    """requests wraps a failure, such as a bad certificate or an unknown host, in several errors of its own."""
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code}"
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return getattr(error, "strerror", None) or str(error)


def _extracted(archive: Path, member: str, sha256: str) -> Path:
    # The member's own path is never used as a path, so it cannot point outside the cache.
    path = _folder_for(sha256) / short_hash(member) / _file_name(member)
    if path.exists():
        return _existing(path)
    try:
        opened: Any = ZipFile(archive) if (is_zip := is_zipfile(archive)) else tarfile.open(archive)  # noqa: SIM115
        with opened:
            files: dict[str, Any] = {}
            for entry in opened.infolist() if is_zip else opened:
                # A tar is unpacked to be listed, so its size is checked on the way.
                name, size = (entry.filename, entry.file_size) if is_zip else (entry.name, entry.size)
                check_size(str(archive), unpacked=min(size, MAX_BYTES), packed=archive.stat().st_size)
                if size:
                    files[name.removeprefix("./")] = entry
            if (name := member.removeprefix("./")) not in files:
                raise KithlabError(f"{archive}: {unknown('data.member', name, files)}")
            return write_whole(path, (opened.open if is_zip else opened.extractfile)(files[name]))
    except (BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, RuntimeError):
        raise KithlabError(f"{archive}: data.member is set, but this is no readable zip or tar") from None
