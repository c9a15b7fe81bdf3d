"""Threads, forks and limits."""

import hashlib
import os
import signal
import socket
import subprocess
import sys

import pytest

from kithlab import machine
from kithlab.stages import warm

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and a safe fork")


def printed(code, **env):
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@linux
def test_the_warm_process_has_one_thread_to_fork():
    code = """
import importlib, os
from kithlab.stages import warm

warm.prepare_process()
for module in *warm._AT_ONCE, *warm._WHEN_IDLE:
    importlib.import_module(module)
print(len(os.listdir("/proc/self/task")))
"""
    assert printed(code) == "1"


SERVER = """
import hashlib, os, socket, sys, types
from kithlab.stages import warm

def main(name, settings, signal):
    os.kill(os.getpid(), int(signal))
    print(name, hashlib.sha256(settings.encode()).hexdigest(), flush=True)
    return 3

sys.modules["kithlab.stages.runner"] = types.SimpleNamespace(main=main)
warm._AT_ONCE = warm._WHEN_IDLE = ()
warm._serve(socket.socket(fileno=int(sys.argv[1])))
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Of a warm process whose jobs send themselves a signal, and then print what they were given."""
    path = str(tmp_path_factory.mktemp("warm") / "jobs")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        command = [sys.executable, "-c", SERVER, str(listener.fileno())]
        server = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
    with server:
        yield path


@linux
@pytest.mark.parametrize("repeats", [0, 300_000])
def test_a_job_gets_arguments_of_any_length(address, capfd, repeats):
    settings = 'é\n"' * repeats
    assert warm.hand_over(address, ["score", settings, "0"]) == 3
    assert capfd.readouterr() == (f"score {hashlib.sha256(settings.encode()).hexdigest()}\n", "")


@linux
def test_a_killed_job_fails_by_its_name(address, capfd):
    assert warm.hand_over(address, ["score", "{}", str(signal.SIGKILL.value)]) == 1
    assert capfd.readouterr().err == "kithlab: the job score was killed, perhaps for want of memory\n"


FIT = """
import numpy as np
import pyarrow as pa
from kithlab.data.dataset import Dataset, Events
from kithlab.data.ids import Ids
from kithlab.network.graph import Graph
from kithlab.network.scorers.factorization import ImplicitMf

source, step = np.random.default_rng(0).integers(1, 50, (2, 400))
ids = Ids(pa.array(map(str, range(50))), np.arange(50, dtype=np.uint64), None, 0)
graph = Graph.seen_in(Dataset(ids, Events(source, (source + step) % 50), directed=True).whole())

def fit(threads):
    return ImplicitMf(iterations=2, regularization=1).fit(graph, threads).rows(np.arange(9)).tobytes()
"""


@linux
def test_implicit_mf_runs_on_threads_in_a_fork_of_a_process_that_did():
    code = """
import multiprocessing

first = fit(2)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(fit, [2]).get(30) == first == fit(1))
"""
    assert printed(FIT + code) == "True"


@linux
def test_a_fork_does_not_wait_for_a_fit_on_another_thread():
    code = """
import multiprocessing, threading
from kithlab.base.compiled import one_blas_thread

first, limit = fit(1), one_blas_thread()
holder = threading.Thread(target=limit.__enter__)
holder.start()
holder.join()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(fit, [1]).get(30) == first)
"""
    assert printed(FIT + code) == "True"


def test_fits_that_overlap_leave_the_blas_threads_as_they_were():
    code = """
from threading import Event, Thread, current_thread, main_thread
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_info

second, inside, first_done = Thread(target=fit, args=[2]), Event(), Event()

def overlap(*_, **__):
    if current_thread() is main_thread():
        second.start()
        inside.wait(1)
    else:
        inside.set()
        first_done.wait()

AlternatingLeastSquares._check_fit_errors = overlap
before = threadpool_info()
fit(2)
first_done.set()
second.join()
print(inside.is_set(), threadpool_info() == before)
"""
    assert printed(FIT + code, OPENBLAS_NUM_THREADS="2") == "True True"


def test_drawing_hides_no_module_and_needs_no_seaborn():
    code = """
import sys

hidden = set()
sys.addaudithook(lambda event, _: event == "import" and sys.modules.get("scipy", sys) is None and hidden.add("scipy"))
import kithlab.report.drawing.marks
print(hidden, "seaborn" in sys.modules)
"""
    assert printed(code) == "set() False"


CGROUPS = {
    "nested v2": {
        "self": "0::/slurm/job:7/step\n",
        "slurm/memory.max": "900000000\n",
        "slurm/cpu.max": "250000 100000\n",
        "slurm/job:7/memory.max": "300000000\n",
        "slurm/job:7/step/memory.max": "max\n",
        "slurm/job:7/step/cpu.max": "max 100000\n",
        "slurm/job:8/memory.max": "1000000\n",
    },
    "v2 in a container": {
        "self": "0::/\n",
        "memory.max": "max\n",
        "memory.high": "300000000\n",
        "cpu.max": "150000 50000\n",
    },
    "nested v1": {
        "self": "5:cpuset:/other\n4:memory:/slurm/job\n3:cpu,cpuacct:/slurm/job\n0::/\n",
        "memory/slurm/memory.limit_in_bytes": "300000000\n",
        "memory/slurm/job/memory.limit_in_bytes": "9223372036854771712\n",
        "cpu/slurm/cpu.cfs_quota_us": "-1\n",
        "cpu/slurm/cpu.cfs_period_us": "100000\n",
        "cpu/slurm/job/cpu.cfs_quota_us": "300000\n",
        "cpu/slurm/job/cpu.cfs_period_us": "100000\n",
        "cpu/other/cpu.cfs_quota_us": "100000\n",
        "cpu/other/cpu.cfs_period_us": "100000\n",
    },
    "v1 in a container": {
        "self": "4:memory:/docker/abc\n3:cpuacct,cpu:/docker/abc\n",
        "memory/memory.limit_in_bytes": "300000000\n",
        "cpu/cpu.cfs_quota_us": "300000\n",
        "cpu/cpu.cfs_period_us": "100000\n",
    },
}


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """An empty tree of cgroups, on a machine of 8 cores."""
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    return tmp_path


@pytest.mark.parametrize("layout", CGROUPS)
def test_the_tightest_cgroup_above_the_process_counts(cgroups, layout):
    for name, text in CGROUPS[layout].items():
        (cgroups / name).parent.mkdir(parents=True, exist_ok=True)
        (cgroups / name).write_text(text)
    assert (machine.cores(), machine.memory_mb()) == (3, 300)


@pytest.mark.parametrize(("ulimit", "expected"), [(-1, 3686), (2 * 10**9, 2000)])
def test_without_cgroups_the_machine_and_ulimit_count(cgroups, monkeypatch, ulimit, expected):
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 10**6, "SC_PAGE_SIZE": 4096}.get)
    monkeypatch.setattr(machine.resource, "getrlimit", lambda _: (ulimit, -1))
    assert (machine.cores(), machine.memory_mb()) == (8, expected)
