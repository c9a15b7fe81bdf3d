"""The text that `kithlab algorithms` and `kithlab init` print."""

import inspect
import json
import textwrap
from typing import Any, Literal, get_args, get_origin

import yaml

from kithlab.config.algorithm import Algorithm, Facts, Task, load_class
from kithlab.config.model import Config
from kithlab.config.registry import NETWORK, RATINGS
from kithlab.config.strict import checked
from kithlab.errors import KithlabError, unknown


def _summary(algorithm: type[Algorithm]) -> str:
    return " ".join(inspect.cleandoc(algorithm.__doc__ or "").partition("\n\n")[0].split())


def _uses(algorithm: type[Algorithm], tasks: tuple[Task, ...]) -> list[str]:
    rich: Any = {"timed": True, "linked_can_come": True, "term_paths": {"sources": 1, "targets": 1}}
    samples = {task: Facts(task, 1000, 1000, 10_000, 1e5, 1e5, bipartite=task == "items", **rich) for task in tasks}
    return [use for use, facts in samples.items() if not algorithm().obstacle(facts)]


def algorithm_list(only: str | None, task: str | None) -> str:
    if task not in (None, *get_args(Task)):
        raise KithlabError(unknown("task", task, get_args(Task)))
    if only not in (None, *NETWORK, *RATINGS):
        raise KithlabError(unknown("algorithm", only, NETWORK | RATINGS))
    families: dict[tuple[Task, ...], dict[str, str]] = {("contacts", "items", "links"): NETWORK, ("ratings",): RATINGS}
    blocks = []
    for tasks, registry in families.items():
        for name, path in registry.items():
            algorithm = load_class(path)
            if only in (None, name) and task in (None, *(uses := _uses(algorithm, tasks))):
                lines = textwrap.wrap(_summary(algorithm), 100)
                for parameter, field in algorithm.model_fields.items():
                    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
                    listed = f"  ({' | '.join(map(str, choices))})" if choices else ""
                    lines += textwrap.wrap(
                        f"{parameter}: {json.dumps(field.default)}{listed}", 100, subsequent_indent="  "
                    )
                blocks.append("\n    ".join([f"{name}  [{', '.join(uses)}]", *lines]))
    return "\n\n".join(blocks)


def _flow(value: Any) -> str:
    """On one line."""
    listed = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6)
    return listed.strip()[1:-1]


def commented_config(stated: dict[str, Any]) -> str:
    from kithlab.data.ingest import facts_of, read_dataset
    from kithlab.study.describe import describe
    from kithlab.study.plan import resolve

    config = checked(Config, stated)
    ((name, study),) = config.studies.items()
    dataset, about = read_dataset(study.data, study.split.files, study.task, config.seed, study.tables, study.repeats)
    plan = resolve(name, study, config.seed, facts := facts_of(dataset, study.task))
    full, split = plan.config(plan.main), plan.split
    used = {"kfold": ("method", "folds", "validation")}.get(str(split.method), ("method", "validation", "test"))
    more = ["negatives"] * bool(split.negatives) + ["refit"] * (not split.refit)
    data = stated["studies"][name]["data"] | ({} if facts.bipartite else {"directed": facts.directed})

    lines = [f"# {line}" for line in describe(plan, about).splitlines()]
    lines += [
        f"results: {config.results}  # the output folder",
        f"seed: {config.seed}",
        "studies:",
        f"  {_flow(name)}:",
    ]
    lines += [f"    task: {study.task}  # contacts | items | links | ratings", "    data:"]
    lines += [f"      {key}: {_flow(value)}" for key, value in data.items()]
    lines += [f"    {side}: {_flow(table.path)}" for side, table in study.tables.items()]
    lines += [f"    ship: {_flow(study.ship)}"] if study.ship else []
    lines += ["    repeats: true"] * study.repeats
    lines += ["    # temporal | last | random | kfold | given. Settings are chosen on validation and reported on test."]
    lines += [f"    split: {_flow({key: getattr(split, key) for key in (*used, *more)})}"]
    lines += [f"    cutoffs: {_flow(study.cutoffs)}  # the k of precision@k and the like"] * (study.task != "links")
    lines += [f"    top: {full['top']}  # the length of each stored list"] if full["top"] else []
    lines += [f"    select: {_flow(full['select'])}  # the first one orders the leaderboard"]
    lines += ["    # A list is a sweep; {} is the default sweep. `kithlab algorithms` shows the parameters."]
    for section, contest in zip(("algorithms", "recommenders"), plan.contests.values(), strict=False):
        lines.append(f"    {section}:")
        for label, entry in contest.entries.items():
            # Leaving out a combiner's members lets it follow the edits to this list.
            omitted = {"use"} if entry.use == label else set()
            omitted |= {entry.sweep.algorithm.members_field} if entry.combines else set()
            params = {key: value for key, value in full[section][label].items() if key not in omitted}
            lines.append(f"      {label}: {_flow(params)}")
    return "\n".join(lines)
