"""Digests of text and of files, and writing a file whole."""

import hashlib
import shutil
import tempfile
from pathlib import Path
from typing import IO


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:20]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Path, content: bytes | IO[bytes]) -> Path:
    """The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        with (draft := Path(scratch, path.name)).open("wb") as file:
            file.write(content) if isinstance(content, bytes) else shutil.copyfileobj(content, file)
        return draft.replace(path)
