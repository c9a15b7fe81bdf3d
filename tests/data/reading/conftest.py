import re
from pathlib import Path

import pytest

from kithlab.cli.commands import config_for
from kithlab.config.source import Source
from kithlab.data.reading.log import read_log
from kithlab.errors import KithlabError


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as the file log.txt."""

    def read(content, task="contacts", **settings):
        path = tmp_path / "log.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_log(path, Source(path=str(path), **settings), task)

    return read


@pytest.fixture(scope="session")
def events():
    """A log as tuples: the two ids, then the value and the time where it has them."""

    def events(log):
        numbers = [column.tolist() for column in (log.value, log.time) if column is not None]
        return list(zip(log.first.to_pylist(), log.second.to_pylist(), *numbers, strict=True))

    return events


@pytest.fixture
def answers(read):
    """The text of a file's question, and each `--columns` that it offers, as the key of a config."""

    def answers(content, task="contacts", **settings):
        with pytest.raises(KithlabError) as question:
            read(content, task, **settings)
        offers = re.findall(r"--columns (\S+=[\w…]+)", text := str(question.value))
        return text, [
            config_for(Path("x"), {"task": task, "columns": each})["studies"]["x"]["data"]["columns"] for each in offers
        ]

    return answers
