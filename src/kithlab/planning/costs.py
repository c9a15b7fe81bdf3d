"""What a job will need, and what this machine has."""

import math
import os
import resource
from dataclasses import dataclass
from pathlib import Path

import psutil

from kithlab.config.algorithm import Algorithm
from kithlab.config.protocol import default_top
from kithlab.planning.entries import Entry
from kithlab.planning.study import Resolved

_MOST_THREADS = 8
_INTERPRETER = 450e6
LEARNER_BYTES = 300e6
"""A fusion method's library and its sample of a pool."""
_WORK_PER_RANGE = 1.2e12


@dataclass(frozen=True)
class Cost:
    threads: int
    mem_mb: int
    runtime: int
    """Minutes, with room to spare: a scheduler kills a job that outlasts it."""


def list_entries(study: Resolved) -> float:
    """The pairs in one algorithm's stored lists."""
    facts, top = study.facts, study.protocol.top
    if study.protocol.overall:
        return min(top or default_top(facts.links), facts.sources * facts.targets)
    return facts.sources * min(top or 0, facts.targets)


def pool_depth(study: Resolved) -> int:
    """How much of each ranker's list per user goes into the pool."""
    return min(study.protocol.top or 0, max(10 if study.facts.large else 60, *study.protocol.cutoffs))


def pool_bytes(study: Resolved, rankers: int) -> float:
    if study.protocol.task == "ratings":
        return study.facts.links * (60 + 8 * rankers)
    listed = list_entries(study) if study.protocol.overall else study.facts.sources * pool_depth(study)
    pairs = min(0.6 * rankers * listed, study.facts.sources * study.facts.targets)
    return pairs * (60 + 4 * rankers)


def cost(study: Resolved, work: float = 0, memory: float = 0, parallel: bool = False) -> Cost:
    """Of a job that holds the study's data, with this much work (ns) and memory (bytes) on top."""
    links = study.facts.links
    threads = _MOST_THREADS if parallel and (study.facts.large or work > 4e10) else 1
    minutes = 4 * (work + 3000 * links * len(study.protocol.folds)) / 6e10
    return Cost(threads, math.ceil((_INTERPRETER + 200 * links + memory) / 1e6), 10 + math.ceil(minutes))


def scoring_work(study: Resolved, entry: Entry) -> float:
    settings: list[Algorithm] = entry.sweep.settings()
    works = [setting.work(study.facts) for setting in settings]
    return (sum(works) + max(works)) * len(study.protocol.folds) * len(study.protocol.stages)


def scoring_memory(study: Resolved, entry: Entry) -> float:
    lists = 0 if study.protocol.task == "ratings" else 50 * list_entries(study)
    return lists + float(max(setting.memory(study.facts) for setting in entry.sweep.settings()))


def ranges(study: Resolved, entry: Entry) -> int:
    """Into how many ranges of users one algorithm's scoring is split."""
    # In these cases each step needs the figures of all users from the step before.
    if entry.sweep.staged_by or study.protocol.every_auc:
        return 1
    return study.study.shards or min(math.ceil(scoring_work(study, entry) / _WORK_PER_RANGE), 64) or 1


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def local_memory_mb() -> int:
    """The least of the machine's memory, a container's limit and `ulimit -v`."""
    limits = [psutil.virtual_memory().total * 0.9, resource.getrlimit(resource.RLIMIT_AS)[0]]
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (text := container.read_text().strip()).isdigit():
        limits.append(int(text))
    return int(min(limit for limit in limits if limit > 0) / 1e6)
