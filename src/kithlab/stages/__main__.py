"""Run one job: python -m kithlab.stages RESULTS SPEC THREADS."""

import json
import os
import signal
import sys
import time
from importlib import import_module
from pathlib import Path

from kithlab.errors import KithlabError
from kithlab.store import Store


def run(store: Store, spec_file: Path, threads: int) -> float:
    """Returns the seconds that the stage worked, without start-up and compilation."""
    from kithlab.stages.job import Job

    text = spec_file.read_bytes()
    spec = json.loads(text)
    sys.path.extend(spec["import_from"])
    module, _, function = spec["entry"].partition(":")
    with store.staging(spec["name"]) as staging:
        outputs = {
            name: staging / str(place) / Path(path).name for place, (name, path) in enumerate(spec["outputs"].items())
        }
        for name, path in outputs.items():
            (path if name == "work" else path.parent).mkdir(parents=True)
        inputs = {name: store.root / path for name, path in spec["inputs"].items()}
        stage = getattr(import_module(module), function)
        compiled = sys.modules.get("kithlab.compiled")
        clock = compiled.clock if compiled else time.perf_counter
        start = clock()
        stage(Job(spec["settings"], inputs, outputs, threads))
        worked: float = clock() - start
        # A job can outlive the run that started it, and the next run may have other settings.
        if spec_file.read_bytes() != text:
            raise KithlabError("the settings changed while this job ran")
        for name, path in outputs.items():
            store.publish(path, spec["outputs"][name])
    return worked


def main(results: str, spec_file: str, threads: str) -> int:
    # Kernels do not return to Python in time for its own handler.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Threads are ours to hand out: a threaded BLAS would thrash, and round differently for each count.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    # OpenMP threads that spin while they wait make LightGBM tens of times slower on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    store, start = Store(Path(results)), time.perf_counter()
    name = store.job_name(Path(spec_file))
    try:
        worked = run(store, Path(spec_file), int(threads))
    except MemoryError:
        cause = "out of memory; lower `top` or the model's size, or run with fewer --cores"
    except (KithlabError, OSError) as error:
        cause = str(error)
    else:
        print(f"{name}: worked {worked:.2f} s of {time.perf_counter() - start:.2f} s, on {threads} thread(s)")
        return 0
    print(f"kithlab: {name}: {cause}", file=sys.stderr)
    print(f"{name}: {cause}")
    return 1


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    # Everything is written and closed; taking numba and Arrow apart would cost a fifth of a short job.
    os._exit(status)
