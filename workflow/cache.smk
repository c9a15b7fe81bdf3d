# How a job gets its settings, and the key that names its output.
#
# Snakemake's own triggers miss an edited module, data with an older time, and any change once .snakemake/ is gone.
# So each output is a folder named by a digest of the rule's params, the code that they name, and its inputs' keys.
# Snakemake runs what is missing or forced, and what follows from that.
import json
import sys
import time
from functools import cache
from itertools import product
from pathlib import Path
from types import SimpleNamespace

from pydantic_core import to_json
from snakemake.io import IOFile, get_wildcard_names
from snakemake.resources import Resource

from kithlab import machine
from kithlab.errors import KithlabError, without_traceback
from kithlab.base.code import code_digest
from kithlab.pipeline.store import job_key
from kithlab.pipeline.studies import Studies
from kithlab.stages import warm

RUN_STAGE = "{params.python:q} -P -m kithlab.stages {output:q} {params.job:q} {params.paths:q} {threads} > {log:q}"


def executes():
    return workflow.executor_plugin is not None and not (workflow.dryrun or workflow.touch)


warm.collect_rarely()
with without_traceback():
    studies = Studies(config, workflow.configfiles, workflow.is_main_process, executes)
store = studies.store
# The folders of the jobs that are forced, and of those that follow them.
forced = set()


@cache
def limits():
    """Whatever --cores says, jobs that run together must fit this machine. The executor is known only once rules ask."""
    local = studies.leads and workflow.local_exec and (executes() or workflow.resource_settings.nodes is None)
    for name, most in {"cpus": machine.cores(), "mem_mb": machine.memory_mb()}.items() if local else ():
        if name not in workflow.global_resources:
            workflow.register_resource(name, Resource(name, most))
    return {
        name: workflow.global_resources[name].value for name in ("cpus", "mem_mb") if name in workflow.global_resources
    }


@cache
def warm_process():
    return warm.start() if executes() and workflow.local_exec else None


def needs(cost):
    """A rule's resources. A job that is tried again may have been killed for its memory or time, so it asks for more."""

    def capped(name, wanted):
        return min(wanted, limits().get(name, wanted))

    return {
        "cpus": lambda wildcards: capped("cpus", cost(wildcards).threads),
        "mem_mb": lambda wildcards, attempt: capped("mem_mb", cost(wildcards).mem_mb * attempt),
        "runtime": lambda wildcards, attempt: cost(wildcards).runtime * attempt,
    }


def job(function, results={}, more=lambda wildcards: {}, **arguments):
    """A rule's params: the function in kithlab.stages to call, and its arguments beside the rule's inputs.

    `results` are the files that users open. They are no outputs, which Snakemake would delete unseen: the job puts
    them in place itself, unless they were edited.
    """

    @without_traceback()
    def described(wildcards):
        limits()
        settings = {name: value(wildcards) for name, value in arguments.items()} | more(wildcards)
        sweeps = [*settings.values(), *settings.get("sweeps", {}).values()]
        classes = [value.path for value in sweeps if hasattr(value, "algorithm")]
        classes += [value.judge for value in settings.values() if hasattr(value, "judge")]
        files = {name: file.format(**named(wildcards)) for name, file in results.items()}
        code = code_digest([f"kithlab.stages.{function}", *classes])
        return to_json(
            {"stage": f"kithlab.stages.{function}", "settings": settings, "results": files, "code": code}
        ).decode()

    def paths(wildcards, input):
        return json.dumps({"root": str(store.root), "import_from": studies.import_from, "inputs": dict(input.items())})

    return {"job": described, "paths": paths, "python": lambda wildcards: sys.executable}


@cache
@without_traceback()
def folder_of(name, **wildcards):
    """Where a job's output is, or will be."""
    if name == "ingest" and not studies.leads:
        # A job on a cluster takes the data as it was read, and does not hash the files again.
        return str(next((store.root / wildcards["study"]).glob("work/ingest/*/data.json")).parent)
    wanted, asked = getattr(rules, name), SimpleNamespace(**wildcards)
    inputs = {name: paths(asked) for name, paths in wanted.input.items()}
    described = wanted.params.job(asked)
    folder = str(wanted.output[0]).format(**wildcards, key=job_key(described, inputs))
    studies.upstream[folder] = [str(each) for paths in inputs.values() for each in listed(paths)]
    results, dag = json.loads(described)["results"], workflow.dag
    # To force a result is to force the job that puts it in place.
    if any(Path(file).is_relative_to(store.root / result) for file in dag.forcefiles for result in results.values()):
        dag.forcefiles.add(folder)
    if wanted.rule in dag.forcerules or folder in dag.forcefiles or forced.intersection(studies.upstream[folder]):
        forced.add(folder)
    if studies.leads and (not store.vouches_for(Path(folder), wildcards.get("study"), results, inputs) or forced):
        warm_process()
    if studies.leads and len(workflow.rerun_triggers) > 1:
        # A module runs without our profile. A job that Snakemake's records reran would hide those that follow it.
        workflow.persistence.cleanup_metadata(IOFile(folder, wanted.rule))
    return folder


def made_by(name, when=None, **chosen):
    """An input: a rule's output for the same wildcards, but for those chosen. Several choices, or `when`, give a list."""

    def folders(wildcards):
        if when and not when(wildcards):
            return []
        given = named(wildcards) | {
            key: value(wildcards) if callable(value) else value for key, value in chosen.items()
        }
        keys = sorted(get_wildcard_names(getattr(rules, name).output[0]) - {"key"})
        choices = product(*(map(str, listed(given[key])) for key in keys))
        found = [folder_of(name, **dict(zip(keys, choice))) for choice in choices]
        # Times must say nothing, as a copy of the folder has other ones. But forcing stops at an ancient input.
        found = [folder if folder in forced else ancient(folder) for folder in found]
        return found if when or any(not isinstance(given[key], str) for key in keys) else found[0]

    return folders


def for_each(names, made):
    """An input for each of some other studies."""

    def folders(wildcards):
        chosen = listed(names(wildcards) if callable(names) else names)
        return [folder for name in chosen for folder in listed(made(SimpleNamespace(study=name)))]

    return folders


def with_results(made):
    """For a target: the jobs up to these too, as each may have results, and those results that are there."""

    def paths(wildcards):
        folders = list(map(str, listed(made(wildcards))))
        for folder in folders:
            folders += [each for each in studies.upstream[folder] if each not in folders]
        files = [str(file) for folder in folders for file in store.results_in(Path(folder))]
        return folders + files

    return paths


def published_by(made, result):
    """For a result that is asked for by name.

    Snakemake takes a file that is there for done, unless an input is newer. So while the job that makes the result
    has yet to run, the marker of this run is an input too.
    """

    @without_traceback()
    def paths(wildcards):
        file = store.root / result.format(**named(wildcards))
        if "{kind}" in result and file.exists() and not store.wrote(file):
            # Users keep files of their own among the figures. An input that cannot be had makes the rule step aside.
            return "(kithlab did not write this file, or it was edited since)"
        names = [wildcards.study.partition("/")[0]] if named(wildcards) else list(studies.config.studies)
        unread = [folder for folder in made_by("ingest", study=names)(wildcards) if not Path(folder).exists()]
        folders = unread or listed(made(wildcards))
        if all(Path(folder).exists() for folder in folders):
            return folders
        store.refuse_foreign(file)
        if file.exists() and file.stat().st_mtime > time.time() + 1:
            raise KithlabError(f"{file} is out of date, but dated in the future; touch it, or ask for the target `all`")
        return [*folders, str(store.run_marker)]

    return paths


def named(wildcards):
    return dict(vars(wildcards) if isinstance(wildcards, SimpleNamespace) else wildcards.items())


def listed(paths):
    return [paths] if isinstance(paths, str) else list(paths)
