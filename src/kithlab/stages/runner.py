"""Running one job from its spec file."""

import json
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

from kithlab.base.compiled import clock
from kithlab.errors import KithlabError
from kithlab.stages.job import Job
from kithlab.store import Store


def run(store: Store, spec_file: Path, threads: int) -> float:
    """Returns the seconds that the stage worked, without start-up and compilation."""
    text = spec_file.read_bytes()
    spec = json.loads(text)
    sys.path.extend(spec["import_from"])
    module, _, function = spec["entry"].partition(":")
    stage = getattr(import_module(module), function)
    with store.staging(spec["name"]) as staging:
        outputs = {
            name: staging / str(place) / Path(path).name for place, (name, path) in enumerate(spec["outputs"].items())
        }
        for name, path in outputs.items():
            (path if name == "work" else path.parent).mkdir(parents=True)
        inputs, start = {name: store.root / path for name, path in spec["inputs"].items()}, clock()
        stage(Job(spec["settings"], inputs, outputs, threads))
        worked = clock() - start
        # A job can outlive the run that started it, and the next run may have other settings.
        if spec_file.read_bytes() != text:
            raise KithlabError("the settings changed while this job ran")
        for name, path in outputs.items():
            store.publish(path, spec["outputs"][name], text.decode())
    return worked


def main(results: str, spec_file: str, threads: str, timing: str) -> int:
    """Standard output is the job's log, and standard error the terminal."""
    store, start = Store(Path(results)), time.perf_counter()
    name = store.job_name(Path(spec_file))
    try:
        worked = run(store, Path(spec_file), int(threads))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        figures = (
            f"{time.perf_counter() - start:.2f}\t{worked:.2f}\t{peak / 1e6:.0f}\t{threads}\t{time.process_time():.2f}"
        )
        Path(timing).write_text(f"seconds\tworking_seconds\tpeak_mb\tthreads\tcpu_seconds\n{figures}\n")
    except MemoryError:
        cause = "out of memory; lower `top` or the model's size, or run with fewer --cores"
    except (KithlabError, OSError) as error:
        cause = str(error)
    else:
        print(f"{name}: done", flush=True)
        return 0
    print(f"kithlab: {name}: {cause}", file=sys.stderr, flush=True)
    print(f"{name}: {cause}", flush=True)
    return 1
