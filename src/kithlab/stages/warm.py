"""Starting jobs warm.

Importing the libraries takes a second, which is more than most jobs work. So a local run keeps one
process that has imported them, and each job's command asks it for a fork and waits for that.
"""

import atexit
import gc
import json
import os
import select
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

ADDRESS = "KITHLAB_WARM_SOCKET"
# The later ones are imported between forks, so that the first jobs need not wait for them.
_AT_ONCE = ("kithlab.stages.score", "kithlab.stages.best_predictor", "kithlab.study.predictions")
_WHEN_IDLE = (
    "kithlab.stages.ship",
    "scipy.linalg",
    "scipy.special",
    "sklearn.ensemble",
    "lightgbm",
    "kithlab.report.drawing.canvas",
)


def prepare_process() -> None:
    """Before any library is loaded."""
    # Kernels do not return to Python in time for its own handler.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Threads are ours to hand out: a threaded BLAS would thrash, and round differently for each count.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    # OpenMP threads that spin while they wait make LightGBM tens of times slower on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # Importing pyarrow would start a thread for its allocator, and a fork is safe only without threads.
    os.environ["JE_ARROW_MALLOC_CONF"] = "background_thread:false"
    collect_rarely()


def collect_rarely() -> None:
    """Importing and compiling make many objects and little garbage, and at exit none is worth finding."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def run_and_exit(arguments: list[str], report_to: socket.socket | None = None) -> NoReturn:
    status = 1
    try:
        status = import_module("kithlab.stages.runner").main(*arguments)
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        if report_to:
            report_to.send(bytes([status]))
        # Everything is written and closed, and taking the libraries apart is slow.
        os._exit(status)


def hand_over(address: str, arguments: list[str]) -> int:
    """Have a fork run the job, with this process's output streams."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        with suppress(ConnectionError):
            socket.send_fds(connection, [b"\0"], [1, 2])
            connection.sendall(json.dumps(arguments).encode() + b"\n")
            if answer := connection.recv(1):
                return answer[0]
    print(f"kithlab: the job {arguments[0]} was killed, perhaps for want of memory", file=sys.stderr)
    return 1


def start() -> object:
    """Start the warm process. It lives for as long as the caller keeps the result."""
    import subprocess
    import tempfile

    # Elsewhere a fork is not safe once system frameworks are loaded.
    if sys.platform != "linux":
        return None
    # Only this user can enter the folder. A socket's path must be short, and TMPDIR need not be.
    address = str(Path(tempfile.mkdtemp(prefix="kithlab-", dir="/tmp"), "jobs"))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(1024)
        os.environ[ADDRESS] = address
        command = [sys.executable, "-P", "-m", __name__, str(listener.fileno())]
        return subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])


def _become_job(connection: socket.socket) -> NoReturn:
    for handled in signal.SIGCHLD, signal.SIGINT:
        signal.signal(handled, signal.SIG_DFL)
    streams = socket.recv_fds(connection, 1, 2)[1]
    message = connection.makefile("rb").readline()
    if not message.endswith(b"\n"):
        os._exit(1)
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)

    def end_with_the_command() -> None:
        connection.recv(1)
        os._exit(1)

    threading.Thread(target=end_with_the_command, daemon=True).start()
    run_and_exit(json.loads(message), connection)


def _serve(listener: socket.socket) -> None:
    """Until standard input closes, which it does however the run ends."""
    for ignored in signal.SIGCHLD, signal.SIGINT:
        signal.signal(ignored, signal.SIG_IGN)
    for module in _AT_ONCE:
        import_module(module)
    import_module("numba.core.registry").cpu_target.target_context.refresh()
    waiting = list(_WHEN_IDLE)
    while sys.stdin not in (ready := select.select([listener, sys.stdin], [], [], 0.2 if waiting else None)[0]):
        if not ready:
            import_module(waiting.pop(0))
            continue
        with listener.accept()[0] as connection:
            # A collection would touch, and so copy, every inherited object.
            gc.freeze()
            if os.fork() == 0:
                listener.close()
                _become_job(connection)
    shutil.rmtree(Path(listener.getsockname()).parent)


if __name__ == "__main__":
    prepare_process()
    _serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
