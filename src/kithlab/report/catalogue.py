"""Which figures and tables a study gets. It follows from the config alone, so rules can name them."""

from typing import Any


def study_files(config: dict[str, Any]) -> list[str]:
    return []
