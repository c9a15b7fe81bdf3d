"""Running one job: a stage, with its inputs and settings as typed arguments."""

import json
import resource
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from pydantic import validate_call

from kithlab.base.compiled import clock
from kithlab.config.algorithm import load_class
from kithlab.errors import KithlabError
from kithlab.pipeline.store import Store, job_key


@dataclass(frozen=True)
class Run:
    """Where a stage writes. Both move to their places once it has returned."""

    out: Path
    results: dict[str, Path]
    """The files that users open, by the names that the rule gives them."""
    threads: int


def run(out: Path, job_text: str, paths_text: str, threads: int) -> None:
    job, paths, start = json.loads(job_text), json.loads(paths_text), time.perf_counter()
    # On a cluster a job reads the Snakefile again, and may find another config or other code.
    if job_key(job_text, paths["inputs"]) != out.name:
        raise KithlabError("the config or the code changed after the run began; run the command again")
    sys.path.extend(paths["import_from"])
    stage = validate_call(load_class(job["stage"]))
    with Store(Path(paths["root"])).making(out, job["results"], **paths["inputs"]) as (folder, results):
        working = clock()
        stage(Run(folder, results, threads), **paths["inputs"], **job["settings"])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        figures = time.perf_counter() - start, clock() - working, peak / 1e6, threads, time.process_time()
        heading = "seconds\tworking_seconds\tpeak_mb\tthreads\tcpu_seconds\n"
        (folder / "timing.tsv").write_text(heading + "\t".join(f"{figure:.2f}" for figure in figures) + "\n")


def main(out: str, job: str, paths: str, threads: str) -> int:
    """Standard output is the job's log, and standard error the terminal."""
    try:
        run(Path(out), job, paths, int(threads))
    except MemoryError:
        cause = "out of memory; lower `top` or the model's size, or run with fewer --cores"
    except (KithlabError, OSError) as error:
        cause = str(error)
    else:
        return 0
    for stream in sys.stdout, sys.stderr:
        print(f"kithlab: {Path(out).parent}: {cause}", file=stream, flush=True)
    return 1
