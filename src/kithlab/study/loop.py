"""The study loop: sweep, choose, test. It is the same for every task and every kind of algorithm."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from kithlab.config.algorithm import Sweep, expand
from kithlab.config.protocol import merit
from kithlab.study.benches import Bench
from kithlab.study.calendar import Calendar

Measured = dict[Any, dict[str, float]]


@dataclass(frozen=True)
class Trial:
    """What came of one stage, with the chosen setting's table. Only the test's keeps its bench, as each is large."""

    fold: int
    stage: str
    measured: Measured
    chosen: Any
    table: Any
    seconds: tuple[float, float] | None = None
    bench: Bench | None = None


def trials(sweep: Sweep, calendars: Sequence[Calendar], bench_for: Callable[[int, str], Bench]) -> Iterator[Trial]:
    """Fold by fold. The periods before the test choose, and the test only measures."""
    for fold, calendar in enumerate(calendars, 1):
        bench, measured, (chosen, *others) = choose(sweep, [bench_for(fold, stage) for stage in calendar.choosing])
        protocol = bench.task.protocol
        if protocol.validated:
            yield Trial(fold, bench.stage, measured, chosen, bench.leader[2] if bench.leader[1] == chosen else None)
            del bench
            bench = bench_for(fold, "test")
            found = dict(bench.measure_each([each for each in measured if each != chosen or protocol.every_auc]))
            measured = {setting: found.get(setting, {}) for setting in measured}
        for setting in (*others, chosen) if protocol.auc else (chosen,):
            table, seconds = bench.whole(setting)
            measured[setting] = bench.measure(table) | measured[setting]
        yield Trial(fold, bench.stage, measured, chosen, table, seconds, bench)


def choose(sweep: Sweep, benches: Sequence[Bench]) -> tuple[Bench, Measured, list[Any]]:
    """The last bench, each setting's mean figures over all of them, and the best by each selecting metric."""

    def means(settings: list[Any]) -> Iterator[tuple[Any, dict[str, float]]]:
        found = [dict(bench.measure_each(settings)) for bench in benches]
        for setting, figures in found[0].items():
            yield setting, {metric: fmean(each[setting][metric] for each in found) for metric in figures}

    measured = search(sweep, means)
    metrics = [metric for metric in benches[-1].task.protocol.select if metric in next(iter(measured.values()))]
    return benches[-1], measured, list(dict.fromkeys(best(measured, metric) for metric in metrics))


def best(measured: Mapping[Any, Mapping[str, float]], metric: str) -> Any:
    """The first of the best."""
    return max(measured, key=lambda setting: merit(metric, measured[setting][metric]))


def search(sweep: Sweep, measure: Callable[[list[Any]], Iterable[tuple[Any, dict[str, float]]]]) -> Measured:
    """The metrics of each setting tried, in the order of trying."""
    measured: Measured = {}

    def attempt(settings: list[Any]) -> None:
        if new := [setting for setting in settings if setting not in measured]:
            found = dict(measure(new))
            measured.update({setting: found[setting] for setting in new})

    if not sweep.staged_by:
        attempt(sweep.settings)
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
