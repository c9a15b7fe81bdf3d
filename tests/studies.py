"""Running studies in tests: in this process for their numbers, or through the real front doors."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from kithlab.planning.plan import Plan
from kithlab.stages.runner import run

REPOSITORY = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def run_study(results, study, threads=1, skip=("figures", "page"), seed=0):
    """The jobs that Snakemake would run, without a process each. Returns the study's folder."""
    plan = Plan({"results": str(results), "seed": seed, "studies": {"study": study}})
    plan.prepare()
    for job in plan.jobs.values():
        if job.rule not in skip:
            run(plan.store, plan.store.spec_file(job.name), threads)
    plan.store.unlock()
    return results / "study"


def evaluate_study(results, study, **options):
    return run_study(results, study, skip=("figures", "page", "recommend", "runtimes"), **options)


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
