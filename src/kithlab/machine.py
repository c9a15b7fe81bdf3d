"""This machine: where the shipped files and the cache are, and the cores and memory that a run may use."""

import math
import os
import resource
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from kithlab.errors import KithlabError

_PACKAGE = Path(__file__).parent

# A wheel carries the Snakefile, rules and data inside the package; a checkout has them at its top.
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent.parent


def cache_folder() -> Path:
    """The home of downloads and compiled kernels."""
    return Path(os.environ.get("KITHLAB_CACHE") or own_folder())


def own_folder() -> Path:
    """One that this user can write to: the usual one below the home, or else a temporary one."""
    with suppress(OSError):
        if os.access(usual := user_cache_path("kithlab", ensure_exists=True), os.W_OK):
            return usual
    private = Path(tempfile.gettempdir(), f"kithlab-cache-{os.getuid()}")
    private.mkdir(0o700, exist_ok=True)
    # Kernels are pickles: whoever can write them can run code as this user.
    if (found := private.lstat()).st_uid != os.getuid() or found.st_mode & 0o077:
        raise KithlabError(f"{private} is not yours alone; set KITHLAB_CACHE to a folder that is")
    return private


_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _groups("cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                limits.append(math.ceil(quota / period))
    return min(limits)


def memory_mb() -> int:
    """The least of 90 % of the machine's memory, any cgroup's limit and `ulimit -v`."""
    limits = [0.9 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), resource.getrlimit(resource.RLIMIT_AS)[0]]
    for group in _groups("memory"):
        limits += _numbers(group, "memory.max", "memory.high", "memory.limit_in_bytes")
    return int(min(limit for limit in limits if limit > 0) / 1e6)


def _groups(controller: str) -> Iterator[Path]:
    """This process's cgroup and all above it. Version 1 has a tree for each controller, and version 2 names none."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        tree, own = _CGROUPS / controller if controllers else _CGROUPS, Path(path.lstrip("/"))
        if not controllers or controller in controllers.split(","):
            yield from (tree / group for group in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """Without "max" and "-1", which stand for no limit."""
    return [int(word) for file in files for word in _text(group / file).split() if word.isdigit()]


def _text(file: Path) -> str:
    return file.read_text() if os.access(file, os.R_OK) else ""
