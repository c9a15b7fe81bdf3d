"""Clocks, a memory gauge, and rows for the tables."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

BIN = Path(sys.executable).parent
PEER_HEADER = ("work", "kithlab", "peers", "lead", "target")


def timed(work, budget=6.0):
    """The best time of as many runs as fit the budget, at least two unless the first is long; and the result."""
    times = []
    while not times or (len(times) < 2 and times[0] < 4 * budget) or (sum(times) < budget and len(times) < 9):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def seconds(value):
    return f"{value:.3g} s" if value < 1000 else f"{value:.0f} s"


def peer_row(work, ours, peers, target, also=None):
    """The lead is over the fastest of `peers`; those in `also` are only listed."""
    lead = min(peers.values()) / ours
    listed = ", ".join(f"{name} {seconds(value)}" for name, value in (peers | (also or {})).items())
    return work, seconds(ours), listed, f"{lead:.1f}×", f"{target}×" + ("" if lead >= target else ", missed")


def run_command(*words, cwd, env=None):
    """Wall seconds, and the peak in GB of the memory of all its processes together."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            [BIN / words[0], *map(str, words[1:])], cwd=cwd, env=os.environ | (env or {}), stdout=log, stderr=log
        )
        while True:
            with contextlib.suppress(psutil.Error):
                leader = psutil.Process(process.pid)
                peak = max(peak, sum(each.memory_info().rss for each in (leader, *leader.children(recursive=True))))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.25)
                break
        log.seek(0)
        assert process.returncode == 0, log.read()
    return time.perf_counter() - start, peak / 1e9


@contextlib.contextmanager
def workplace(name):
    """A temporary folder; KITHLAB_BENCHMARK_KEEP names one to keep the results in, and to carry on from."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(os.environ.get("KITHLAB_BENCHMARK_KEEP", scratch), name)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def run_study(folder, study, *words, **options):
    (folder / "config.json").write_text(json.dumps({"studies": {"study": study}}))
    return run_command("kithlab", "run", "config.json", *words, cwd=folder, **options)


def job_figures(results):
    """A row per job, from its timing file, under its algorithm's label or else its kind."""
    rows = []
    for work in *results.glob("**/work"), results / ".kithlab":
        for path in work.glob("page/*/timing.tsv" if work.name == ".kithlab" else "**/timing.tsv"):
            kind, label, *_ = path.relative_to(work).parts
            rows.append(
                pd.read_csv(path, sep="\t").set_axis([label if kind in ("scores", "fused", "ranges") else kind])
            )
    return pd.concat(rows)
