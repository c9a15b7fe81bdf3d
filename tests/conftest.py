import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference_file():
    """Finds a file under one of the folders in KITHLAB_DATA, and skips the test without it."""

    def find(name):
        for folder in filter(None, os.environ.get("KITHLAB_DATA", "").split(os.pathsep)):
            if (path := Path(folder, name)).exists():
                return path.resolve()
        pytest.skip(f"{name} is not under KITHLAB_DATA")

    return find
