"""The cores and memory that this process may use, within the limits of Slurm, systemd or a container."""

import math
import os
import resource
from collections.abc import Iterator
from pathlib import Path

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
