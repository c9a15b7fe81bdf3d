"""Compiling kernels with numba and running them on threads, and keeping BLAS's and OpenMP's own out of the way."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pickle import UnpicklingError
from threading import RLock
from typing import Any, Self, TypeVar, cast

import numba
from filelock import FileLock
from numba import config
from numba.core.caching import FunctionCache, UserProvidedCacheLocator
from numba.core.compiler_lock import global_compiler_lock
from threadpoolctl import threadpool_limits

from kithlab.base.code import code_digest
from kithlab.machine import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

_compile_seconds = 0.0


class _Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    """numba's own passes over a folder that it can only read."""

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self:
        return cls(function, file)


class _Cache(FunctionCache):  # type: ignore[misc]
    """A kernel that cannot be loaded is compiled again, and one that cannot be saved still runs."""

    @contextmanager
    def _guard_against_spurious_io_errors(self) -> Iterator[None]:
        with suppress(OSError):
            try:
                yield
            except (EOFError, UnpicklingError):
                self.flush()


def kernel(*, allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Compile on first use, cached on disk, releasing the GIL.

    A kernel that makes no array says `allocates=False`, which spares it all reference counting.
    """

    def decorate(function: Function) -> Function:
        # numba's own cache misses an edit to a callee in another file.
        folder = cache_folder() / "kernels" / code_digest([function.__module__])[:16]
        dispatcher = numba.njit(nogil=True, error_model="numpy", _nrt=allocates, **options)(function)
        # numba reads these settings once, as a cache is made.
        previous = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}._Locator"
        try:
            dispatcher._cache = _Cache(function)
        finally:
            config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = previous
        dispatcher.compile = _one_at_a_time(dispatcher.compile, folder / f"{function.__name__}.lock")
        return cast(Function, dispatcher)

    return decorate


def _one_at_a_time(compile_kernel: Callable[[Any], Any], lock: Path) -> Callable[[Any], Any]:
    """Processes that compile one kernel at once repeat the work and can corrupt its cache."""

    def compile_alone(signature: Any) -> Any:
        global _compile_seconds
        with global_compiler_lock, ExitStack() as held:
            before, start = _compile_seconds, time.perf_counter()
            # A read-only cache has no room for a lock, and no need of one.
            with suppress(OSError):
                held.enter_context(FileLock(lock))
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


# BLAS has one limit for the whole process. Of two that overlap, the later would "restore" it to 1.
_turn = RLock()


def _free_turn() -> None:
    """A fork lacks the thread whose turn it was."""
    global _turn
    _turn = RLock()


os.register_at_fork(after_in_child=_free_turn)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On more threads BLAS sums in another order, and results would depend on the machine."""
    with _turn, threadpool_limits(1, "blas"):
        yield


def on_new_thread(work: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """For OpenMP, whose workers last as long as the thread that started them: a fork would wait for them for ever."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, *arguments, **options).result()
