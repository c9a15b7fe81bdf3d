"""The `kithlab` command."""

import sys

from kithlab.errors import KithlabError
from kithlab.stages.warm import collect_rarely


def main() -> None:
    collect_rarely()
    from kithlab.cli.commands import app

    try:
        app()
    except (KithlabError, OSError) as error:
        sys.exit(f"kithlab: {error}")
