"""Keeping the thread pools of BLAS and OpenMP out of the caller's way."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import RLock
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

Result = TypeVar("Result")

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
