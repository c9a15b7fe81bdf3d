"""Driving the Snakefile from the `kithlab` command, with a progress bar in place of Snakemake's log."""

import csv
import json
import logging
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from kithlab.config.checking import checked
from kithlab.config.files import load_config
from kithlab.config.model import Config
from kithlab.errors import KithlabError, unknown
from kithlab.locations import BUNDLE
from kithlab.store import Store, short_hash


def run_workflow(file: Path | None, overrides: dict[str, Any], passed_on: list[str]) -> None:
    """Snakemake runs in this process, so that killing the command leaves no run behind."""
    _check_options(passed_on)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    config = checked(Config, (load_config(file) if file else {}) | overrides)
    files = [file] if file else []
    if overrides:
        # A file, not --config: Snakemake would read `--results 007` as a number, and cluster jobs need it too.
        store, text = Store(Path(config.results).expanduser()), json.dumps(overrides, ensure_ascii=False)
        files.append(store.state / "configs" / f"{short_hash(text)}.json")
        store.keep(files[-1], text)

    from snakemake.cli import main
    from snakemake.logging import logger

    from kithlab.planning.workflow import Pipeline

    cores = [] if any(word.startswith(("-j", "--jobs", "--profile")) for word in passed_on) else ["--cores", "all"]
    # Options that take a list would swallow a target after them, so ours end in one that takes a single value.
    arguments = ["--configfile", *map(str, files), *cores, "--snakefile", str(BUNDLE / "Snakefile")]
    watcher = _Watcher()
    if not {"--verbose", "-p", "--printshellcmds"} & set(passed_on):
        logger.addFilter(watcher)
    Pipeline.arguments = [*arguments, *(_shipped_profile(word, before) for before, word in pairwise(["", *passed_on]))]
    try:
        main(Pipeline.arguments)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            raise
        if stop.code:
            sys.exit("kithlab: the run stopped. Finished work is kept for the next one.")
    finally:
        watcher.bar.stop()
    if Pipeline.latest and Pipeline.latest.executes:
        _show_results(Pipeline.latest.plan)


def _check_options(words: list[str]) -> None:
    """Snakemake would answer a slip with a hundred lines of its own usage."""
    from snakemake.cli import get_argument_parser

    from kithlab.cli.options import FILE_OPTIONS

    if not (stated := [word.partition("=")[0] for word in words if word.startswith("--") and word != "--cores"]):
        return
    theirs = [flag for action in get_argument_parser()._actions for flag in action.option_strings]
    ours = [
        "--results",
        "--seed",
        "--undirected",
        "--month-first",
        *(f"--{key.replace('_', '-')}" for key in FILE_OPTIONS),
    ]
    for flag in stated:
        if not any(known.startswith(flag) for known in theirs):
            raise KithlabError(unknown("option", flag, [*ours, *theirs]).partition(" (valid")[0])


def _shipped_profile(word: str, before: str) -> str:
    """An installed kithlab has no profiles/slurm in the working folder."""
    return (
        str(BUNDLE / word) if before == "--profile" and word == "profiles/slurm" and not Path(word).exists() else word
    )


class _Watcher(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        columns = ("running", BarColumn(), MofNCompleteColumn(), "jobs", TimeElapsedColumn())
        self.bar = Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
        self.task = self.bar.add_task("", total=None)

    def filter(self, record: logging.LogRecord) -> bool:
        from kithlab.planning.workflow import Pipeline

        fields, event = vars(record), str(getattr(record, "event", ""))
        if Pipeline.latest and Pipeline.latest.workflow.dryrun:
            return True
        if event == "run_info" and not self.bar.live.is_started:
            self.bar.update(self.task, total=fields["stats"].get("total"))
            self.bar.start()
        elif event == "progress":
            self.bar.update(self.task, completed=fields["done"], total=fields["total"])
            # A bar is only drawn on a terminal; a log gets a line for each fifth.
            if not self.bar.console.is_terminal and 0 <= 5 * fields["done"] % fields["total"] < 5:
                print(f"{fields['done']} of {fields['total']} jobs done", file=sys.stderr)
        elif event == "job_error":
            print(f"kithlab: a job failed; its log is {fields['log'][0]}", file=sys.stderr)
        # A failed job has already said why. Snakemake's own account of it only buries that.
        echoes = ("CalledProcessError", "job execution failed", "did not complete successfully")
        return (
            record.levelno >= logging.ERROR
            and event != "job_error"
            and not any(echo in record.getMessage() for echo in echoes)
        )


def _show_results(plan: Any) -> None:
    console, root = Console(), plan.store.root
    console.width = console.width if console.is_terminal else 160
    for study in plan.studies.values():
        for part in filter(None, (study, study.lists)):
            if not plan.is_current(f"{part.name}/evaluate"):
                continue
            metric = part.protocol.select[0]
            table = Table(title=Text(f"{part.name}: {metric}"), title_justify="left", box=None, pad_edge=False)
            for heading in "algorithm", *part.protocol.stages, "95 % interval", "against the winner":
                table.add_column(heading, no_wrap=heading != "against the winner")
            with (root / part.name / "leaderboard.csv").open(encoding="utf-8", newline="") as file:
                for row in csv.DictReader(file):
                    names = f"validation_{metric}", metric, "ci_low", "ci_high"
                    *stages, low, high = (f"{float(figure):.4g}" for figure in map(row.get, names) if figure)
                    verdict = row["verdict"].removesuffix(" of the winner").removesuffix(" than the winner")
                    table.add_row(*map(Text, (row["algorithm"], *stages, f"{low} to {high}", verdict)))
            console.print()
            console.print(table)
            print(json.loads((root / part.name / "summary.json").read_text(encoding="utf-8"))["answer"])
        if plan.is_current(f"{study.name}/recommend"):
            print(f"Recommendations: {root / study.name / 'recommendations.csv'}")
    if plan.is_current("page"):
        print(f"\nReport: {root / 'report.html'}")
