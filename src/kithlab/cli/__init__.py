"""The `kithlab` command."""

import sys

from kithlab.errors import KithlabError


def main() -> None:
    from kithlab.cli.commands import app

    try:
        app()
    except (KithlabError, OSError) as error:
        sys.exit(f"kithlab: {error}")
