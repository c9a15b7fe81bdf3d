"""kithlab recommend, similar and refit: the commands that use a saved model."""

import re
import sys
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import typer

from kithlab.errors import KithlabError

Folder = Annotated[Path, typer.Argument(help="A study's folder, or one that holds a saved model.")]
Top = Annotated[int, typer.Option(help="The length of each list.")]
Among = Annotated[Path | None, typer.Option(help="A file of the ids that may be listed.", show_default=False)]
Exclude = Annotated[list[str] | None, typer.Option(help="Ids not to list: a,b.", show_default=False)]
Where = Annotated[
    list[str] | None,
    typer.Option(help="Such as genres=Comedy. Repeat it for any of several values.", show_default=False),
]
Reasons = Annotated[bool, typer.Option(help="Whether to say why.")]
Table = Annotated[Path | None, typer.Option(help="A table to replace the model's.", show_default=False)]
_MOST_SHOWN = 1000


def recommend(
    folder: Folder,
    users: Annotated[list[str] | None, typer.Argument(help="By default, everyone.", show_default=False)] = None,
    top: Top = 10,
    history: Annotated[
        list[str] | None, typer.Option(help="What someone new has had, oldest first: a,b.", show_default=False)
    ] = None,
    among: Among = None,
    exclude: Exclude = None,
    where: Where = None,
    reasons: Reasons = True,
) -> None:
    """Recommend from a saved model: a table on a terminal, CSV into a pipe."""
    model = _loaded(folder)
    if history and users:
        raise KithlabError("a history is that of someone new, so give users or --history a,b,c; not both")
    asked = {"history": _ids(history, model)} if history else {"users": users or None}
    _show(
        model.recommend(**asked, top=top, reasons=reasons, threads=_cores(), **_filters(model, among, exclude, where))
    )


def similar(
    folder: Folder,
    ids: Annotated[list[str], typer.Argument(help="Items, or people of a network.")],
    top: Top = 10,
    among: Among = None,
    exclude: Exclude = None,
    where: Where = None,
    reasons: Reasons = True,
) -> None:
    """List what is most like some items or people."""
    model = _loaded(folder)
    _show(model.similar(ids, top, reasons=reasons, **_filters(model, among, exclude, where)))


def refit(
    folder: Folder,
    file: Annotated[Path, typer.Argument(help="The whole grown log, laid out like the first.")],
    into: Annotated[Path, typer.Option(help="The folder for the new model.")],
    items: Table = None,
    users: Table = None,
    nodes: Table = None,
) -> None:
    """Fit a saved model on a grown log, with the same settings and combiner, and no search."""
    earlier = _loaded(folder)
    with warnings.catch_warnings(record=True) as doubts:
        model = earlier.refit(file, threads=_cores(), items=items, users=users, nodes=nodes)
    # Nobody reads the warnings of a nightly job.
    if doubts and (into / "model.json").exists():
        raise KithlabError(f"{doubts[0].message}. So {into} is left as it was; if all is well, choose a new folder")
    for doubt in doubts:
        print(f"kithlab: {doubt.message}", file=sys.stderr)
    print(f"Model: {model.save(into)}")


def _cores() -> int:
    from kithlab.machine import cores

    return cores()


def _loaded(folder: Path) -> Any:
    from kithlab.serving.model import load

    warnings.formatwarning = lambda message, *_: f"kithlab: {message}\n"
    return load(folder, threads=_cores())


def _ids(words: list[str], model: Any) -> list[str]:
    """Commas part them, unless they are part of a known id."""
    known = set(map(str, model.ids))
    return [each for word in words for each in ([word] if word in known else word.split(","))]


def _filters(model: Any, among: Path | None, exclude: list[str] | None, where: list[str] | None) -> dict[str, Any]:
    from kithlab.data.side_tables import ids_in

    wanted = defaultdict(list)
    for name, equals, value in (each.partition("=") for each in where or ()):
        if not equals:
            raise KithlabError(f"--where takes a column and a value, such as genres=Comedy; not {name!r}")
        wanted[name.strip()].append(value)
    return {"among": among and ids_in(among, model.ids), "exclude": exclude and _ids(exclude, model), "where": wanted}


def _show(lists: Any) -> None:
    import pyarrow as pa
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from kithlab.data.tables import write_csv

    if not sys.stdout.isatty():
        write_csv(pa.Table.from_pandas(lists), sys.stdout.buffer)
        return
    first, second = lists.columns[:2]
    names = [name for name in (first, f"{first}_label", "rank", second, "label", "score", "reason") if name in lists]
    table, shown = Table(*names, box=None, pad_edge=False), lists[:_MOST_SHOWN]
    shown = shown.assign(score=shown["score"].map("{:.4g}".format))[names].astype("str").fillna("")
    for row in shown.itertuples(index=False):
        # A terminal would obey the control characters in a user's text.
        table.add_row(*(Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", cell), overflow="fold") for cell in row))
    Console().print(table)
    if len(lists) > len(shown):
        print(f"These are {len(shown):,} rows of {len(lists):,}. For all of them, add > lists.csv")
