"""Trying the settings of a sweep, and choosing among them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from kithlab.config.metric_names import merit
from kithlab.config.sweep import Sweep, expand

Setting = TypeVar("Setting")
Measured = dict[Any, dict[str, float]]


def best(measured: Mapping[Setting, Mapping[str, float]], metric: str) -> Setting:
    """The first of the best."""
    return max(measured, key=lambda setting: merit(metric, measured[setting][metric]))


def most_often(choices: Sequence[str]) -> str:
    return Counter(choices).most_common(1)[0][0]


def search(sweep: Sweep, measure: Callable[[list[Any]], Iterable[tuple[Any, dict[str, float]]]]) -> Measured:
    """The metrics of each setting tried, in the order of trying."""
    measured: Measured = {}

    def attempt(settings: list[Any]) -> None:
        if new := [setting for setting in settings if setting not in measured]:
            found = dict(measure(new))
            measured.update({setting: found[setting] for setting in new})

    if not sweep.staged_by:
        attempt(sweep.settings())
        return measured
    algorithm = sweep.algorithm
    stepped = {name for step in algorithm.search_steps for name in step if len(sweep.grid.get(name, ())) > 1}
    # A parameter keeps its default until its step comes.
    current = sweep.grid | {name: [algorithm.model_fields[name].default] for name in stepped}
    for step in algorithm.search_steps:
        attempt(expand(algorithm, current | {name: sweep.grid[name] for name in step if name in stepped}))
        leader = best(measured, sweep.staged_by)
        current = {name: [getattr(leader, name)] for name in sweep.grid}
    return measured
