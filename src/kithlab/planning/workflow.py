"""The plan as the rules ask for it."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import directory
from snakemake.resources import Resource

from kithlab.config.files import load_config
from kithlab.errors import KithlabError
from kithlab.planning.costs import Cost, local_cores, local_memory_mb
from kithlab.planning.jobs import PlannedJob
from kithlab.planning.layout import OUTPUTS, job_name
from kithlab.planning.plan import Plan
from kithlab.stages import warm

_UNPLANNED = Cost(1, 1, 1)


def _may_leave_machine() -> bool:
    """Whether the command line or a profile names an executor."""
    from snakemake.cli import parse_args

    return parse_args(Pipeline.arguments)[1].executor not in (None, "local", "dryrun", "touch")


class Pipeline:
    arguments: list[str] | None = None
    """Snakemake's, where they are not this process's own."""
    command = (
        "{params.python:q} -P -m kithlab.stages {params.results:q} {input[0]:q} {threads} {log.timing:q} > {log.text:q}"
    )
    latest: "Pipeline | None" = None
    """For the `kithlab` command, which runs Snakemake in its own process and then shows the results."""

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        warm.collect_rarely()
        self.workflow = workflow
        # The executor is not known yet while the Snakefile is read. A cluster's always has a limit on jobs.
        self.local = workflow.is_main_process and (workflow.resource_settings.nodes is None or not _may_leave_machine())
        try:
            files = [Path(file) for file in workflow.configfiles]
            beside = next((file.parent for file in reversed(files) if "studies" in load_config(file)), None)
            # Specs name this folder, and a project that is moved whole should keep its cache.
            beside = beside.relative_to(Path.cwd()) if beside and beside.is_relative_to(Path.cwd()) else beside
            self.plan = Plan(config, beside, workflow.is_main_process)
            if workflow.is_main_process:
                print(*self.plan.descriptions, sep="\n", file=sys.stderr)
                self._share_machine(workflow)
                self.plan.prepare()
        except (KithlabError, OSError) as error:
            sys.exit(f"kithlab: {error}")
        self.root = str(self.plan.store.root)
        self.params = {"python": lambda _: sys.executable, "results": lambda _: self.root}
        Pipeline.latest = self

    @property
    def executes(self) -> bool:
        return self.workflow.executor_plugin is not None and not self.workflow.dryrun

    def start(self) -> None:
        """Once there are jobs to run."""
        self.plan.tidy()
        self._warm = warm.start() if self.local else None

    def _share_machine(self, workflow: Any) -> None:
        """Whatever --cores says, jobs that run together must fit this machine's cores and memory."""
        limits = workflow.global_resources
        if self.local:
            workflow.register_resource("cpus", Resource("cpus", local_cores()))
            if "mem_mb" not in limits:
                workflow.register_resource("mem_mb", Resource("mem_mb", local_memory_mb()))
        if "mem_mb" in limits:
            self.plan.refuse_what_cannot_fit(limits["mem_mb"].value)

    def _job(self, rule: str, wildcards: Any, **fixed: str) -> PlannedJob | None:
        job = self.plan.jobs.get(job_name(rule, dict(wildcards.items()) | fixed))
        return job if job and job.rule == rule else None

    def inputs(self, rule: str, **fixed: str) -> Callable[[Any], list[str]]:
        """The job's spec comes first. A job that is not planned asks for a file that nothing makes."""

        def of(wildcards: Any) -> list[str]:
            if job := self._job(rule, wildcards, **fixed):
                return [
                    str(self.plan.store.spec_file(job.name)),
                    *(f"{self.root}/{path}" for path in job.inputs),
                ]
            return [f"(the config has no {rule} job for {' '.join(wildcards)})"]

        return of

    def outputs(self, rule: str, **fixed: str) -> dict[str, str]:
        patterns = self.plan.jobs[job_name(rule, fixed)].outputs if fixed else OUTPUTS[rule]
        paths = {name: f"{self.root}/{pattern}" for name, pattern in patterns.items()}
        return {name: directory(path) if name == "work" else path for name, path in paths.items()}

    def cost(self, rule: str, **fixed: str) -> dict[str, Callable[[Any], int]]:
        def of(wildcards: Any) -> Cost:
            return job.cost if (job := self._job(rule, wildcards, **fixed)) else _UNPLANNED

        return {
            "cpus": lambda wildcards: (
                min(of(wildcards).threads, local_cores()) if self.local else of(wildcards).threads
            ),
            "mem_mb": lambda wildcards: of(wildcards).mem_mb,
            "runtime": lambda wildcards: of(wildcards).runtime,
        }

    def threads(self, rule: str) -> Callable[[Any], int]:
        return self.cost(rule)["cpus"]

    def results(self, rule: str | None = None, task: str | None = None) -> list[str]:
        """The result files of one rule, of the studies of one task, or all."""
        studies = self.plan.studies
        return self.plan.results_of(
            job
            for job in self.plan.jobs.values()
            if rule in (None, job.rule)
            and (task is None or (job.study and studies[job.study.partition("/")[0]].protocol.task == task))
        )
