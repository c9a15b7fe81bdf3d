"""Running studies in tests: in this process for their numbers, or through the real front doors."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import yaml
from snakemake import cli

from kithlab.errors import KithlabError
from kithlab.pipeline.studies import Studies
from kithlab.stages.runner import run

REPOSITORY = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def run_config(config, folder, *words, threads=1):
    """Through the Snakefile, but with the jobs in this process. Returns its studies, or raises what stopped it."""
    failures = []

    def run_here(rule, input, output, params, *_):
        try:
            if params:
                run(Path(output[0]), params.job, params.paths, threads)
        except Exception as error:
            failures.append(error)
            raise

    folder.mkdir(exist_ok=True)
    (folder / "run.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    options = ["--configfile", folder / "run.yaml", "--directory", folder, "--cores", 1, "--quiet", "all"]
    Studies.latest = None
    try:
        in_process = patch("snakemake.executors.local.run_wrapper", run_here)
        with in_process, patch("kithlab.stages.warm.start"), redirect_stderr(said := io.StringIO()):
            cli.main(list(map(str, [*words, *options, "--snakefile", REPOSITORY / "Snakefile"])))
    except SystemExit as stop:
        if stop.code:
            raise (failures or [KithlabError(said.getvalue().rpartition("kithlab: ")[2].partition("\n")[0])])[
                0
            ] from None
    finally:
        if Studies.latest:
            Studies.latest.store.unlock()
    return Studies.latest


def planned(config, folder):
    """The plans of a config's studies, with no job but the reading."""
    run_config(config, folder, "read")
    return run_config(config, folder, "--dry-run").plans


def run_study(results, study, threads=1, seed=0, targets=("leaderboard.csv", "recommendations.csv")):
    """Returns the study's folder. Without targets it is the whole run, to the report."""
    results = results.absolute()
    config = {"results": str(results), "seed": seed, "studies": {"study": study}}
    run_config(config, results.parent, *(results / "study" / target for target in targets), threads=threads)
    return results / "study"


def evaluate_study(results, study, **options):
    return run_study(results, study, targets=["leaderboard.csv"], **options)


def saved(frame, path):
    frame.to_csv(path, index=False)
    return str(path)


def leaderboard(folder):
    return pd.read_csv(folder / "leaderboard.csv", index_col="algorithm")


def summary(folder):
    return json.loads((folder / "summary.json").read_text(encoding="utf-8"))


def tables(folder):
    """Every result table below a folder, less the timings."""
    found = {
        path: pd.read_parquet(path)
        for path in folder.rglob("*.parquet")
        if "work" not in path.relative_to(folder).parts
    }
    found |= {
        path: pd.read_csv(path).drop(columns=["fit_seconds", "score_seconds"])
        for path in folder.rglob("leaderboard.csv")
    }
    return {str(path.relative_to(folder)): table for path, table in sorted(found.items())}


def assert_same_tables(first, second):
    first, second = tables(first), tables(second)
    assert first and list(first) == list(second)
    for name, table in first.items():
        pd.testing.assert_frame_equal(table, second[name], check_exact=True, obj=name)


def command(*words, cwd, env=None, check=True, **options):
    """Run `kithlab` or `snakemake`; the result's `text` is all that the terminal showed."""
    done = subprocess.run(
        [BIN / words[0], *map(str, words[1:])],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        **options,
    )
    done.text = done.stdout
    assert (done.returncode == 0) == check, done.text
    assert "Traceback" not in done.text, done.text
    return done
