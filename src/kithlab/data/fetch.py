"""From a study's `data` section to a local file. This runs on every start, so it imports little."""

import hashlib
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import urlsplit

from kithlab import locations
from kithlab.config.source import Columns, Source
from kithlab.errors import KithlabError, unknown


@dataclass(frozen=True)
class DataSet:
    credit: str
    layout: dict[str, Any]
    # The name in resources/, or the member of the download.
    file: str
    url: str | None = None
    sha256: str = ""


_MOVIELENS = "Harper and Konstan, The MovieLens Datasets: History and Context, 2015; non-commercial use"
_RATINGS = {"user": 1, "item": 2, "rating": 3, "time": 4}

DATA_SETS = {
    "collegemsg": DataSet(
        "CollegeMsg: Panzarasa, Opsahl and Carley, Patterns and dynamics of users' behavior and interaction, 2009",
        {"columns": {"source": 1, "target": 2, "time": 3}},
        "messages.csv.gz",
    ),
    "dblp": DataSet(
        "dblp computer science bibliography (dblp.org), CC0; namesakes are merged",
        {"columns": {"members": 2, "time": 1}, "member_separator": "|", "directed": False},
        "papers.tsv.gz",
    ),
    "ml-latest-small": DataSet(
        f"MovieLens ml-latest-small of 2016: {_MOVIELENS}", {"columns": _RATINGS}, "ratings.csv.gz"
    ),
    "ml-100k": DataSet(
        f"MovieLens 100k: {_MOVIELENS}",
        {"columns": _RATINGS},
        "ml-100k/u.data",
        "https://files.grouplens.org/datasets/movielens/ml-100k.zip",
        "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
    ),
    "ml-1m": DataSet(
        f"MovieLens 1M: {_MOVIELENS}",
        {"columns": _RATINGS},
        "ml-1m/ratings.dat",
        "https://files.grouplens.org/datasets/movielens/ml-1m.zip",
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
    ),
}


def credit(name: str) -> str:
    """A one-line citation of a named data set."""
    return DATA_SETS[name].credit


def locate(source: Source) -> tuple[Path, Source]:
    """The local file, and `source` with a named data set's layout filled in."""
    try:
        if source.name:
            return _named_file(source.name), _with_layout(source, DATA_SETS[source.name].layout)
        if source.url:
            return _downloaded(source.url, source.sha256 or "", source.member), source
        return _local_file(Path(source.path or "").expanduser(), source), source
    except OSError as error:
        place = error.filename or source.path or source.url or source.name
        raise KithlabError(f"{place}: {error.strerror or error}") from None


def _named_file(name: str) -> Path:
    data = DATA_SETS[name]
    if data.url:
        return _downloaded(data.url, data.sha256, data.file)
    return _existing(locations.BUNDLE / "resources" / name / data.file)


def _with_layout(source: Source, layout: dict[str, Any]) -> Source:
    stated = source.columns.model_dump(exclude_none=True)
    columns = layout["columns"]
    if stated.keys() - columns.keys() - {"weight"}:
        # The user reads the ids in other roles, such as source and target for user and item.
        columns = {"time": columns["time"]}
    unset = {field: value for field, value in layout.items() if getattr(source, field) is None}
    return source.model_copy(update={**unset, "columns": Columns(**columns | stated)})


def _local_file(path: Path, source: Source) -> Path:
    _existing(path)
    if source.sha256:
        _check_hash(path, source.sha256)
    if not source.member:
        return path
    return _extracted(path, source.member, _folder_for(source.sha256 or _sha256(path)))


def _existing(path: Path) -> Path:
    if path.is_dir():
        raise KithlabError(f"{path}: this is a folder; name the data file in it")
    if not path.exists():
        raise KithlabError(f"{path}: no such file (looked in {path.absolute().parent})")
    if not path.is_file():
        raise KithlabError(f"{path}: this is a pipe or a device; save the data to a file first")
    if not path.stat().st_size:
        raise KithlabError(f"{path}: the file is empty")
    return path


def _folder_for(sha256: str) -> Path:
    return locations.cache_folder() / "downloads" / sha256[:16].lower()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_hash(path: Path, expected: str) -> None:
    if (found := _sha256(path)) != expected.lower():
        raise KithlabError(f"{path}: its sha256 is {found}, not {expected}; replace or remove the file")


def _downloaded(url: str, sha256: str, member: str | None) -> Path:
    folder = _folder_for(sha256)
    path = folder / _file_name(urlsplit(url).path)
    if path.exists():
        _check_hash(path, sha256)
    else:
        _download(url, sha256, path)
    return _extracted(path, member, folder) if member else _existing(path)


def _file_name(path: str) -> str:
    return PurePosixPath(path).name.strip(".") or "data"


def _download(url: str, sha256: str, path: Path) -> None:
    import pooch

    path.parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{sha256.lower()}", fname=path.name, path=path.parent)
    except OSError as error:
        response = getattr(error, "response", None)
        cause = error.strerror or "no connection" if response is None else f"HTTP {response.status_code}"
        raise KithlabError(
            f"could not download {url} ({cause}). Get that file another way and save it as {path}"
        ) from None
    except ValueError as error:
        raise KithlabError(f"could not use {url}: {error}") from None


def _extracted(archive: Path, member: str, folder: Path) -> Path:
    # The member's own path is never used as a path, so it cannot point outside the cache.
    path = folder / hashlib.sha256(member.encode()).hexdigest()[:8] / _file_name(member)
    if path.exists():
        return _existing(path)
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _check_member(archive, member, [name for name in zipped.namelist() if name[-1:] != "/"])
                _save(zipped.open(member), path)
        else:
            with tarfile.open(archive) as tarred:
                files = {entry.name.removeprefix("./"): entry for entry in tarred if entry.isfile()}
                name = member.removeprefix("./")
                _check_member(archive, name, list(files))
                content = tarred.extractfile(files[name])
                assert content
                _save(content, path)
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, RuntimeError):
        raise KithlabError(f"{archive}: data.member is set, but this is no readable zip or tar") from None
    return _existing(path)


def _check_member(archive: Path, member: str, names: list[str]) -> None:
    if member not in names:
        raise KithlabError(f"{archive}: {unknown('data.member', member, names)}")


def _save(content: IO[bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with content, tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        with partial.open("wb") as file:
            shutil.copyfileobj(content, file)
        partial.replace(path)
