"""kithlab run, demo, init and algorithms."""

import inspect
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

from kithlab.cli.options import FILE_OPTIONS, config_for, refuse_to_replace_another_files_results
from kithlab.errors import KithlabError
from kithlab.locations import BUNDLE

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
    from kithlab.config.model import Config

    overrides, words = {"results": results, "seed": seed}, [str(file), *context.args]
    if words[0].startswith("-"):
        # typer took one of Snakemake's options for the file.
        if not (files := [word for word in words if Path(word).is_file()]):
            raise KithlabError(f"none of {' '.join(words)} is a file; the form is kithlab run FILE [OPTIONS]")
        file, context.args = Path(files[0]), [word for word in words if word is not files[0]]
    if file.suffix.lower() not in (".yaml", ".yml", ".json"):
        refuse_to_replace_another_files_results(file, Path(results or Config.model_fields["results"].default))
        run_workflow(None, config_for(file, options) | overrides, context.args)
    elif stated := [name for name, value in options.items() if value is not None]:
        raise KithlabError(f"--{stated[0].replace('_', '-')} describes a data file; with a config, set it in {file}")
    else:
        run_workflow(file, overrides, context.args)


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
    run_workflow(config, {"results": results, "seed": seed}, context.args)


@app.command()
@_with_file_options
def init(file: Annotated[Path, typer.Argument(help="A data file.")], **options: Any) -> None:
    """Print the config that `run` would use for a file, with comments, to edit."""
    from kithlab.cli.listing import commented_config

    print(commented_config(config_for(file, options)))


@app.command()
def algorithms(
    name: Annotated[str | None, typer.Argument(help="Only this algorithm.", show_default=False)] = None,
    task: Annotated[str | None, typer.Option(help="Only those for contacts, links or ratings.")] = None,
) -> None:
    """List the algorithms with their parameters."""
    from kithlab.cli.listing import algorithm_list

    print(algorithm_list(name, task))
