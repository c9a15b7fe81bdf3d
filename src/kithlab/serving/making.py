"""A model of one algorithm, with no search."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kithlab.config.algorithm import Combiner, Facts, Task
from kithlab.config.model import Study
from kithlab.config.protocol import default_top
from kithlab.config.registry import setting_of
from kithlab.config.strict import checked
from kithlab.data.ingest import facts_of
from kithlab.errors import KithlabError, at_least_1
from kithlab.network.scorers.baselines import Popularity
from kithlab.serving import inputs
from kithlab.serving.blueprint import Blueprint
from kithlab.serving.fitting import Fitted
from kithlab.serving.model import Model
from kithlab.study.defaults import default_set
from kithlab.study.plan import resolve
from kithlab.study.task import Recipe


def fit(
    events: Any,
    algorithm: str | type,
    task: Task = "contacts",
    *,
    data: Mapping[str, Any] = {},
    items: Any = None,
    users: Any = None,
    nodes: Any = None,
    exclude_followers: bool = True,
    repeats: bool = False,
    seed: int = 0,
    threads: int = 1,
    **params: Any,
) -> Model:
    """One algorithm with these `params`, fitted on a whole log: a frame or a path, read by the keys in `data`.

    `items`, `users` and `nodes` are tables: each a frame, a path, or the keys that a config gives one.
    """
    study = checked(Study, {"task": task, "data": {**data, "path": ""}, "repeats": repeats})
    setting = setting_of(algorithm, study.task, params)
    dataset, keys, id_types = inputs.log(
        events, study.task, data, {"items": items, "users": users, "nodes": nodes}, seed
    )
    facts = facts_of(dataset := replace(dataset, repeats=repeats), study.task)
    plan = resolve("model", study, seed, facts).main
    names = getattr(setting, setting.members_field) if isinstance(setting, Combiner) else ()
    usual = next((entry.members for entry in plan.entries.values() if entry.combines), ())
    members = [_member(name, facts) for name in (usual if names is None else names)]
    for each in setting, *members:
        if obstacle := each.obstacle(facts):
            raise KithlabError(f"{type(each).__name__}: {obstacle}")
    if isinstance(setting, Combiner) and not members:
        raise KithlabError(f"{algorithm}: there is nothing to combine")
    recipe, predicts = Recipe(setting, members), study.task == "ratings"
    blueprint = Blueprint(
        task=study.task,
        lister=None if predicts else recipe,
        predictor=recipe if predicts else None,
        popular=Popularity(),
        top=plan.protocol.top or default_top(facts.links),
        depth=plan.protocol.depth_for(len(members)),
        exclude_followers=exclude_followers,
        data=keys,
        id_types=id_types,
    )
    return Model(Fitted(blueprint, dataset, {}, at_least_1("threads", threads)))


def _member(label: str, facts: Facts) -> Any:
    """As a default study has it. Of the values that it would try, the middle one."""
    stated = dict(default_set(facts).get(label, {}))
    use = stated.pop("use", label)
    setting = setting_of(
        use,
        facts.task,
        {name: each[len(each) // 2] if isinstance(each, list) else each for name, each in stated.items()},
    )
    if isinstance(setting, Combiner):
        raise KithlabError(f"{label} is a combiner, and cannot be the member of another")
    return setting
