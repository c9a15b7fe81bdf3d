"""Hashes of the files that a study reads."""

import hashlib
from pathlib import Path
from typing import Any

from kithlab.config.source import Source
from kithlab.data.fetch import locate
from kithlab.errors import KithlabError


def content_hashes(settings: dict[str, Any]) -> list[str]:
    """Of the ingest stage's data file and, if there is one, its test file."""
    hashes = []
    for path in filter(None, (locate(Source.model_validate(settings["data"]))[0], settings["test"])):
        try:
            with Path(path).open("rb") as file:
                hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            raise KithlabError(f"{path}: {error.strerror}") from None
    return hashes
