"""Threads, forks and limits."""

import hashlib
import os
import signal
import socket
import subprocess
import sys

import pytest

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
