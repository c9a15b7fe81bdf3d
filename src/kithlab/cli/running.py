"""Driving the Snakefile from the `kithlab` command, with a progress bar in place of Snakemake's log."""

import csv
import json
import logging
import os
import re
import sys
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text
from snakemake.cli import get_argument_parser, main
from snakemake.logging import logger
from typer import Context

from kithlab.config.model import Config, load_config
from kithlab.config.source import SIDES
from kithlab.config.strict import checked
from kithlab.errors import KithlabError, unknown
from kithlab.evaluation.outline import low_coverage
from kithlab.machine import BUNDLE, own_folder
from kithlab.pipeline.store import Store
from kithlab.pipeline.studies import Studies
from kithlab.study.plan import Contest


def run_workflow(file: Path | None, overrides: dict[str, Any], context: Context) -> None:
    """A config file, or without one a data file's study. Snakemake runs in this process, so a kill ends it too."""
    if not (own := own_folder()).is_relative_to(user_cache_path()):
        # Snakemake and matplotlib want to write below the home too.
        os.environ.update(XDG_CACHE_HOME=str(own), MPLCONFIGDIR=str(own))
    flags = [flag for each in context.command.params for flag in (*each.opts, *each.secondary_opts)]
    options = _checked_options(context.args, flags)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    config = checked(Config, (load_config(file) if file else {}) | overrides)
    files, directory = [file.absolute()] if file else [], Path(options.get("directory") or ".")
    store = Store(directory.absolute() / Path(config.results).expanduser())
    for name, study in overrides.get("studies", {}).items():
        for section, key in (
            (study["data"], "path"),
            (study.get("split", {}), "test"),
            *((study, side) for side in SIDES),
        ):
            # The shell completed these from where the user stands.
            if options.get("directory") and key in section and Path(section[key]).exists():
                section[key] = str(Path(section[key]).absolute())
        if (data := directory / study["data"]["path"]).exists():
            store.refuse_to_replace_results_of_another(name, data, directory)
    # A file, not --config: Snakemake would read `--results 007` as a number, and cluster jobs need it too.
    files += [store.keep_config(overrides)] if overrides else []

    # Options that take a list would swallow a target after them, so ours end in one that takes a single value.
    ours = ["--configfile", *map(str, files), "--workflow-profile", str(BUNDLE / "profiles/default/config.yaml")]
    ours += ["--directory", str(directory), "--snakefile", str(BUNDLE / "Snakefile")]
    if options.get("dryrun") or options.get("touch"):
        # What would run depends on the data, so that is read for real.
        stated = [str(word) for key in ("configfile", "config") if options[key] for word in (f"--{key}", *options[key])]
        _snakemake([*ours, *stated, "--cores", "all", "read"], _Watcher(quiet=True))
    # An installed kithlab has no profiles/slurm in the working folder.
    theirs = [
        str(BUNDLE / word) if word == "profiles/slurm" and not Path(word).exists() else word for word in context.args
    ]
    if options.get("profile"):
        profiles = [name for name in get_argument_parser().parse_args(theirs).profile if name != "none"]
        options = vars(get_argument_parser(profiles).parse_args(theirs))
    cores = [] if options.get("jobs") or options.get("cores") else ["--cores", "all"]
    watcher = None if options.get("verbose") or options.get("printshellcmds") else _Watcher(quiet=False)
    _snakemake([*cores, *ours, *theirs], watcher)
    if Studies.latest and Studies.latest.executes():
        _show_results(Studies.latest, directory)


def _snakemake(arguments: list[str], watcher: "_Watcher | None") -> None:
    if watcher:
        logger.addFilter(watcher)
    try:
        main(arguments)
    except SystemExit as stop:
        if stop.code == 1 and Studies.latest and Studies.latest.executes():
            sys.exit("kithlab: the run stopped. Finished work is kept for the next one.")
        if stop.code:
            raise
    finally:
        if watcher:
            logger.removeFilter(watcher)
            watcher.bar.stop()
        if Studies.latest:
            Studies.latest.store.unlock()


def _checked_options(words: list[str], own: list[str]) -> dict[str, Any]:
    """Snakemake would answer a slip with a hundred lines of its own usage."""
    if not words:
        return {}
    parser = get_argument_parser()
    options, rest = parser.parse_known_args(words)
    for flag in (word.partition("=")[0] for word in rest if word.startswith("--")):
        valid = [*own, *re.findall(r"--[\w-]+", parser.format_usage())]
        raise KithlabError(unknown("option", flag, valid).partition(" (valid")[0])
    return dict(vars(options))


class _Watcher(logging.Filter):
    def __init__(self, quiet: bool) -> None:
        super().__init__()
        columns = ("running", BarColumn(), MofNCompleteColumn(), "jobs", TimeElapsedColumn())
        self.bar = Progress(*columns, console=Console(stderr=True), redirect_stdout=False, disable=quiet)
        self.task = self.bar.add_task("", total=None)

    def filter(self, record: logging.LogRecord) -> bool:
        fields, event = vars(record), str(getattr(record, "event", ""))
        # Dry runs, --lint, --touch and the like have nothing to show but Snakemake's own words.
        if Studies.latest and not Studies.latest.executes():
            return event != "workflow_started" and "shared filesystem" not in record.getMessage()
        if event == "run_info" and not self.bar.live.is_started:
            self.bar.update(self.task, total=fields["stats"].get("total"))
            self.bar.start()
        elif event == "progress":
            self.bar.update(self.task, completed=fields["done"], total=fields["total"])
            # A bar is only drawn on a terminal; a log gets a line for each fifth.
            logs = not (self.bar.console.is_terminal or self.bar.disable)
            if logs and fields["total"] > 9 and 5 * fields["done"] % fields["total"] < 5:
                print(f"{fields['done']} of {fields['total']} jobs done", file=sys.stderr)
        elif event == "job_error":
            print(f"kithlab: a job failed; its log is {fields['log'][0]}", file=sys.stderr)
            return False
        # A failed job has already said why. Snakemake's own account of it only buries that.
        echoes = "CalledProcessError|job execution failed|did not complete successfully"
        return record.levelno >= logging.ERROR and not re.search(echoes, record.getMessage())


def _show_results(studies: Studies, directory: Path) -> None:
    """Only those that follow from this config; a run with a narrow target leaves others."""
    store, root = Store(directory / studies.store.root), directory / studies.store.root
    current = {file for folder in studies.upstream for file in store.results_in(directory / folder)}
    for name in filter(studies.plans.__contains__, studies.config.studies):
        for contest in studies.plans[name].contests.values():
            if root / contest.name / "leaderboard.csv" in current:
                _show_board(root / contest.name, contest)
        if (file := root / name / "recommendations.csv") in current:
            shipped = f", of {ship} as `ship` says" if (ship := studies.config.studies[name].ship) else ""
            print(f"Recommendations: {file}\nModel{shipped}: {root / name / 'model'}")
    if (file := root / "report.html") in current:
        print(f"\nReport: {file}")


def _show_board(folder: Path, contest: Contest) -> None:
    console, summary = Console(), json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    metric = summary["metric"]
    over = f" over the first {summary['config']['top']:,} pairs" if metric == "average_precision" else ""
    console.width = console.width if console.is_terminal else 160
    table = Table(title=Text(f"{contest.name}: {metric}{over}"), title_justify="left", box=None, pad_edge=False)
    for heading in "algorithm", *contest.protocol.stages, "95 % interval", "against the winner":
        table.add_column(heading, no_wrap=heading != "against the winner")
    with (folder / "leaderboard.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            names = f"validation_{metric}", metric, "ci_low", "ci_high"
            *stages, low, high = (f"{float(figure):.4g}" for figure in map(row.get, names) if figure)
            verdict = row["verdict"].removesuffix(" of the winner").removesuffix(" than the winner")
            stages[-1] += low_coverage(float(row.get("coverage", 1)))
            interval = f"{low} to {high}" + " *" * (row["ci_rough"] == "true")
            table.add_row(*map(Text, (row["algorithm"], *stages, interval, verdict)))
    console.print()
    console.print(table)
    print(*summary["cautions"], summary["answer"], sep="\n")
