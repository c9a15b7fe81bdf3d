"""kithlab run, demo, init and algorithms, and the options that describe a data file."""

import inspect
import re
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

from kithlab.cli import asking
from kithlab.config.model import study_name
from kithlab.config.source import SIDES
from kithlab.errors import KithlabError
from kithlab.machine import BUNDLE


def _option(flag: str, text: str) -> Any:
    return typer.Option(flag, help=text, rich_help_panel="For a data file", show_default=False)


# By the config key that each one sets.
FILE_OPTIONS: dict[str, Any] = {
    "task": Annotated[
        str | None, _option("--task", "contacts (people for each user), items, links (one list of pairs) or ratings.")
    ],
    "columns": Annotated[str | None, _option("--columns", "Roles by name or position: source=from,target=2,time=3.")],
    "header": Annotated[bool | None, _option("--header/--no-header", "Whether the first row names the columns.")],
    "separator": Annotated[str | None, _option("--separator", "The text between fields.")],
    "decimal": Annotated[str | None, _option("--decimal", "The decimal mark: . or ,")],
    "encoding": Annotated[str | None, _option("--encoding", "Such as utf-8 or cp1251.")],
    "sheet": Annotated[str | None, _option("--sheet", "The sheet of a workbook.")],
    "day_first": Annotated[bool | None, _option("--day-first/--month-first", "How to read 03/01/2024.")],
    "time_format": Annotated[str | None, _option("--time-format", "A strptime pattern, seconds or milliseconds.")],
    "missing": Annotated[list[str] | None, _option("--missing", "Cells that mean no value: NA,-1. '' for none.")],
    "directed": Annotated[bool | None, _option("--directed/--undirected", "By default directed for contacts only.")],
    "bipartite": Annotated[bool | None, _option("--bipartite/--no-bipartite", "Users and items: two sets of ids.")],
    "member_separator": Annotated[str | None, _option("--member-separator", "The text between a group's members.")],
    "max_group_size": Annotated[int | None, _option("--max-group-size", "Larger groups are left out. Default 50.")],
    "items": Annotated[str | None, _option("--items", "A table of the items: their labels and attributes.")],
    "users": Annotated[str | None, _option("--users", "A table of the users.")],
    "nodes": Annotated[str | None, _option("--nodes", "A table of a network's nodes.")],
    "repeats": Annotated[bool | None, _option("--repeats", "What a user has had may come again.")],
    "types": Annotated[str | None, _option("--types", "Weights for the column `type`: view=1,purchase=5.")],
    "predict": Annotated[str | None, _option("--predict", "The types of event to predict: purchase.")],
    "ship": Annotated[str | None, _option("--ship", "The algorithm to save as the model. By default the winner.")],
    "split": Annotated[str | None, _option("--split", "temporal, last, random or kfold. By default by the data.")],
    "validation": Annotated[str | None, _option("--validation", "The share, count or file to choose on. Default 0.1.")],
    "test": Annotated[str | None, _option("--test", "A file laid out like the data, a share, or a count for last.")],
    "negatives": Annotated[str | None, _option("--negatives", "A file of pairs to set a test file's links against.")],
    "refit": Annotated[bool | None, _option("--refit/--no-refit", "Whether the test's models learn from validation.")],
}


_EXAMPLES = {
    "columns": "role=column pairs, such as source=1,target=2,time=3",
    "types": "pairs such as view=1,purchase=5",
}


def _pairs(option: str, text: str) -> dict[str, float | str]:
    pairs = [[word.strip() for word in pair.split("=", 1)] for pair in text.split(",")]
    if any(len(pair) != 2 for pair in pairs):
        raise KithlabError(f"--{option} takes {_EXAMPLES[option]}; not {text!r}")
    return {
        name: int(value) if value.isdecimal() else _number(value) if option == "types" else value
        for name, value in pairs
    }


def _number(text: str) -> float | str:
    return float(text) if re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", text) else text


def config_for(file: Path, options: dict[str, Any]) -> dict[str, Any]:
    data = {key: value for key, value in options.items() if value is not None}
    task, own = data.pop("task", None), {key: data.pop(key) for key in (*SIDES, "repeats", "ship") if key in data}
    split: dict[str, Any] = {key: data.pop(key) for key in ("validation", "test", "negatives", "refit") if key in data}
    split |= {part: _number(split[part]) for part in ("validation", "test") if part in split}
    if method := data.pop("split", "given" if isinstance(split.get("test"), str) else None):
        split["method"] = method
    if task is None:
        raise KithlabError(
            f"say what {file} is a log of: --task contacts (whom should each user contact), "
            "--task items (what should each user be offered), --task links (which pairs will link) or --task ratings"
        )
    data |= {option: _pairs(option, data[option]) for option in _EXAMPLES if option in data}
    data |= {"predict": data["predict"].split(",")} if "predict" in data else {}
    if "missing" in data:
        data["missing"] = [cell.strip() for cells in data["missing"] for cell in cells.strip("[]").split(",") if cell]
    study = {"task": task, "data": {"path": str(file)} | data} | own
    return {"studies": {study_name(file): study | ({"split": split} if split else {})}}


app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_PASSES_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
Results = Annotated[str | None, typer.Option(help="The output folder. Default: results.", show_default=False)]
Seed = Annotated[int | None, typer.Option(help="Seeds the splits, ties and models. Default: 0.", show_default=False)]


def _with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each of FILE_OPTIONS in place of the command's **options."""
    *own, _ = inspect.signature(command).parameters.values()
    keyword = inspect.Parameter.KEYWORD_ONLY
    more = [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in FILE_OPTIONS.items()]
    vars(command)["__signature__"] = inspect.Signature([*own, *more])
    command.__annotations__ |= FILE_OPTIONS
    return command


def _show_version(asked: bool) -> None:
    if asked:
        print(version("kithlab"))
        raise typer.Exit


@app.callback()
def kithlab(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find the method that best predicts a log of contacts, co-authors or ratings, and get its recommendations."""


@app.command(context_settings=_PASSES_ON)
@_with_file_options
def run(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A data file, or a config (.yaml, .yml or .json).")],
    results: Results = None,
    seed: Seed = None,
    **options: Any,
) -> None:
    """Run a study, from a file to its report. Other options and targets go to Snakemake."""
    from kithlab.cli.running import run_workflow

    overrides, words = {"results": results, "seed": seed}, [str(file), *context.args]
    if words[0].startswith("-"):
        # typer took one of Snakemake's options for the file.
        if not (files := [word for word in words if Path(word).is_file()]):
            raise KithlabError(f"none of {' '.join(words)} is a file; the form is kithlab run FILE [OPTIONS]")
        file, context.args = Path(files[0]), [word for word in words if word is not files[0]]
    if file.suffix.lower() not in (".yaml", ".yml", *[".json"] * (options["task"] is None)):
        run_workflow(None, config_for(file, options) | overrides, context)
    elif stated := [name for name, value in options.items() if value is not None]:
        raise KithlabError(f"--{stated[0].replace('_', '-')} is for a data file; with a config, set it in {file}")
    else:
        run_workflow(file, overrides, context)


@app.command(context_settings=_PASSES_ON)
def demo(
    context: typer.Context,
    papers: Annotated[bool, typer.Option("--papers", help="Each paper's own protocol, with its full sweeps.")] = False,
    results: Results = None,
    seed: Seed = None,
) -> None:
    """Run the bundled studies. Other options and targets go to Snakemake."""
    from kithlab.cli.running import run_workflow

    config = BUNDLE / ("configs/papers.yaml" if papers else "config.yaml")
    run_workflow(config, {"results": results, "seed": seed}, context)


@app.command()
@_with_file_options
def init(file: Annotated[Path, typer.Argument(help="A data file.")], **options: Any) -> None:
    """Print the config that `run` would use for a file, with comments, to edit."""
    from kithlab.cli.listing import commented_config

    print(commented_config(config_for(file, options)))


@app.command()
def algorithms(
    name: Annotated[str | None, typer.Argument(help="Only this algorithm.", show_default=False)] = None,
    task: Annotated[str | None, typer.Option(help="Only those for contacts, items, links or ratings.")] = None,
) -> None:
    """List the algorithms with their parameters."""
    from kithlab.cli.listing import algorithm_list

    print(algorithm_list(name, task))


for _command in asking.recommend, asking.similar, asking.refit:
    app.command()(_command)
