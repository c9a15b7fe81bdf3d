"""The `kithlab` command."""

from kithlab.errors import without_traceback
from kithlab.stages.warm import collect_rarely


@without_traceback()
def main() -> None:
    collect_rarely()
    from kithlab.cli.commands import app

    app()
