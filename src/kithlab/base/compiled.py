"""Compiling kernels with numba, and running them on threads."""

import hashlib
import inspect
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock

from kithlab.locations import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

_source_files: dict[str, set[str]] = {}
_compile_seconds = 0.0


def kernel(*, allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Compile on first use, cached on disk, releasing the GIL.

    A kernel that makes no array says `allocates=False`, which spares it all reference counting.
    Kernels that it calls from other files must be imported by name.
    """

    def decorate(function: Function) -> Function:
        folder = cache_folder() / "kernels" / _digest(_files_behind(function))
        # numba reads this setting once, while it decorates.
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=allocates, **options)(function)
        finally:
            numba.config.CACHE_DIR = previous
        dispatcher.compile = _one_at_a_time(dispatcher.compile, folder / f"{function.__name__}.lock")
        return cast(Function, dispatcher)

    return decorate


def _files_behind(function: Callable[..., Any]) -> frozenset[str]:
    """numba's own cache misses an edit to a callee or an argument in another file, so ours is keyed by those."""
    files = {__file__, inspect.getfile(function)}
    for value in function.__globals__.values():
        if isinstance(value, numba.core.dispatcher.Dispatcher):
            files |= _source_files.get(value.py_func.__module__, set())
        elif isinstance(value, numba.core.extending._Intrinsic):
            files.add(inspect.getfile(value.__wrapped__))
        elif isinstance(value, type) and issubclass(value, tuple):
            files.add(inspect.getfile(value))
    _source_files[function.__module__] = files
    return frozenset(files)


@cache
def _digest(files: frozenset[str]) -> str:
    return hashlib.sha256(b"".join(sorted(Path(file).read_bytes() for file in files))).hexdigest()[:16]


def _one_at_a_time(compile_kernel: Callable[[Any], Any], lock: Path) -> Callable[[Any], Any]:
    """Processes that compile one kernel at once repeat the work and can corrupt its cache."""

    def compile_alone(signature: Any) -> Any:
        global _compile_seconds
        with global_compiler_lock:
            before, start = _compile_seconds, time.perf_counter()
            with FileLock(lock):
                compiled = compile_kernel(signature)
            _compile_seconds = before + time.perf_counter() - start
            return compiled

    return compile_alone


def clock() -> float:
    """Seconds on a clock that stands still while kernels compile or load."""
    return time.perf_counter() - _compile_seconds


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """`work` on each item, with the results in order."""
    if threads == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
