"""The plan of a run: every job of every study, and the spec files that tell Snakemake what changed.

Each job has a spec, which holds all that it depends on, and each output a receipt, which names the spec
that made it. So the cache needs nothing from `.snakemake/`, nor the times of the data or the code.
"""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kithlab.config.algorithm import Facts
from kithlab.config.checking import checked
from kithlab.config.model import Config
from kithlab.errors import KithlabError
from kithlab.planning.costs import Cost
from kithlab.planning.describe import describe
from kithlab.planning.jobs import Inputs, PlannedJob, StudyJobs, planned
from kithlab.planning.sources import ingest_settings, settled, surveyed
from kithlab.planning.study import Resolved, check_algorithms, resolve
from kithlab.store import Store

_LONG_AGO = (10**9, 10**9)


class Plan:
    def __init__(self, stated: dict[str, Any], beside: Path | None = None, leading: bool = True) -> None:
        """`beside` is the config file's folder. A process that only runs one job on a cluster is not `leading`."""
        self.config = config = checked(Config, stated)
        # A user's own scorer is found in the working folder, or beside the config.
        import_from = list(dict.fromkeys([".", str(beside or ".")]))
        sys.path.extend(str(Path(folder).resolve()) for folder in import_from)
        for name, study in config.studies.items():
            check_algorithms(name, study)
        ingests = {name: ingest_settings(study, config.seed, beside) for name, study in config.studies.items()}

        self.store = Store(Path(os.path.normpath(Path(config.results).expanduser())))
        if leading:
            self.store.lock()
        self.studies: dict[str, Resolved] = {}
        self.descriptions: list[str] = []
        jobs: list[PlannedJob] = []
        shown: Inputs = {}
        for name, study in config.studies.items():
            survey = surveyed(self.store, name, ingests[name])
            self.studies[name] = resolved = resolve(name, study, Facts(**survey["facts"]))
            self.descriptions.append(describe(resolved, survey["about"]))
            made = StudyJobs(resolved, jobs, config.seed, import_from).everything(settled(ingests[name], survey))
            shown |= {f"{name}/{key}": value for key, value in made.items()}
        jobs.append(planned("page", "page:page", {}, {"studies": list(config.studies)}, shown, Cost(1, 1000, 15)))
        self.jobs = {job.name: job for job in jobs}

    @property
    def outputs(self) -> set[str]:
        return {path for job in self.jobs.values() for path in job.outputs.values()}

    def refuse_what_cannot_fit(self, memory_mb: int) -> None:
        over = [job for job in self.jobs.values() if job.cost.mem_mb > memory_mb]
        if not over:
            return
        # Jobs come in the order that they run in, so the first is the cause and the rest follow from it.
        job = over[0]
        cure = (
            "Lower its size, if it has one (max_nodes, factors, k, keep), or the study's `top`, or take it out"
            if job.place
            else "Use less data, fewer algorithms or a lower `top`"
        )
        raise KithlabError(
            f"{job.place or job.name}: needs about {job.cost.mem_mb:,} MB, but {memory_mb:,} MB are available. "
            f"{cure}; or give the run more with --resources mem_mb={max(each.cost.mem_mb for each in over)}"
        )

    def prepare(self) -> None:
        """Snakemake removes a job's outputs before it runs, so this is the moment to refuse others' files."""
        self.store.refuse_foreign(sorted(self.outputs))
        for study in dict.fromkeys(job.study for job in self.jobs.values() if job.study):
            self.store.claim_work(study)
        for job in self.jobs.values():
            self.store.keep(file := self.store.spec_file(job.name), job.spec)
            # Snakemake goes by times, so the spec is dated now if an output is stale, and long ago if none is.
            present = [path for path in job.outputs.values() if (self.store.root / path).exists()]
            os.utime(file, _LONG_AGO if all(self.store.follows(path, job.spec) for path in present) else None)

    def is_current(self, name: str) -> bool:
        """Whether a job's outputs are there and follow from this config; a run with a narrow target leaves others."""
        job = self.jobs[name]
        return all(self.store.follows(path, job.spec) for key, path in job.outputs.items() if key != "work")

    def tidy(self) -> None:
        self.store.remove_leftovers(self.studies, self.outputs)

    def results_of(self, jobs: Iterable[PlannedJob]) -> list[str]:
        """What users open: all but the cache."""
        return [str(self.store.root / path) for job in jobs for name, path in job.outputs.items() if name != "work"]
