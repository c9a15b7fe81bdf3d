"""What every algorithm declares: typed parameters, a default sweep and what it costs; and a sweep of its settings."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from itertools import product
from typing import Any, ClassVar, Literal, NamedTuple, Self

from kithlab.config.strict import Section, annotated_as, checked
from kithlab.errors import KithlabError

Task = Literal["contacts", "items", "links", "ratings"]
Grid = dict[str, list[Any]]


@dataclass(frozen=True)
class Facts:
    """What is known of a data set before any job runs. In ratings, a link is a rating."""

    task: Task
    sources: int
    """Nodes, or users."""
    targets: int
    """Nodes, or items."""
    links: int
    source_paths: float
    """Σ degree² over the sources: the two-step paths through them, or the pairs of items that one user has."""
    target_paths: float
    """Σ degree² over the targets. Equal to `source_paths` unless the data is bipartite."""
    directed: bool = True
    bipartite: bool = False
    timed: bool = False
    weighted: bool = False
    """Whether the links differ in weight."""
    users_across_one_cut: int = 0
    """In timed bipartite data, how many users one cut in time for all could judge."""
    long_histories: bool = False
    """In timed bipartite data, whether the users' histories have enough distinct times to be cut one by one."""
    linked_can_come: bool = False
    """Whether a pair that has events can be a candidate: under `repeats`, or if only some types are predicted."""
    repeat_share: float = 0
    """Of the events, those that are not their pair's first."""
    term_paths: dict[str, float] = field(default_factory=dict)
    """For each of `sources` and `targets` that has attributes, the paths through their terms that scoring follows."""
    new_sources: int = 0
    new_targets: int = 0
    """How many of those have only attributes. They add to the costs, and change no other default."""

    @property
    def linked_sources(self) -> int:
        return self.sources - self.new_sources

    @property
    def linked_targets(self) -> int:
        return self.targets - self.new_targets

    @property
    def paths(self) -> float:
        return max(self.source_paths, self.target_paths)

    @property
    def large(self) -> bool:
        """Past this size the default sweeps shrink to a setting or two."""
        most_links = 500_000 if self.task == "ratings" else 2_000_000
        return self.paths > 1e9 or self.links > most_links or (self.task != "links" and self.linked_sources > 50_000)


class Algorithm(Section):
    """One setting of one algorithm. Its fields are its parameters."""

    search_steps: ClassVar[tuple[tuple[str, ...], ...]] = ()
    """The parameters that a staged search varies, step by step."""

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        """The values to try where the config gives no parameter."""
        return {}

    def obstacle(self, facts: Facts) -> str | None:
        """Why this setting cannot run on such data, if it cannot."""
        return None

    def work(self, facts: Facts) -> float:
        """Roughly the nanoseconds of one core that one fit and its scoring take."""
        return 3 * facts.paths

    def memory(self, facts: Facts) -> float:
        """Roughly the bytes that the model needs, beyond the data and the output."""
        return 0

    @property
    def params(self) -> str:
        """The stated parameters as JSON: this setting's name in the result tables."""
        return json.dumps(self.model_dump(mode="json", exclude_unset=True), sort_keys=True, ensure_ascii=False)

    def but(self, **changes: Any) -> Self:
        return self.model_validate(self.model_dump(exclude_unset=True) | changes)


class Lesson(NamedTuple):
    """The members' output on a period whose outcome is known."""

    pool: Any
    labels: Any
    """For each pair of the pool: its true rating; or 0 for no link, 1 for a link and 2 for one that is returned."""
    relevant: int
    """How many links or ratings there were to find, in the pool or not."""


class Combiner(Algorithm):
    """An algorithm that works on other algorithms' cached output."""

    members_field: ClassVar[str]
    """The parameter that lists their labels."""
    learns: ClassVar[bool] = True
    """Whether it needs labels."""
    scores_any_pair: ClassVar[bool] = True
    """Whether it can learn from, and score, pairs that are in nobody's list."""

    def learn(self, lessons: Sequence[Lesson], threads: int) -> Callable[[Any, int], Any]:
        """From earlier periods, oldest first, to what scores a later pool, given a number of threads.

        On very little data there may be no earlier period.
        """
        raise NotImplementedError


def load_class(path: str) -> Any:
    """The class at `package.module:Name`."""
    module, _, name = path.partition(":")
    return getattr(import_module(module), name)


MOST_SETTINGS = 5000


@dataclass(frozen=True)
class Sweep:
    path: str
    """`package.module:Class`"""
    grid: Grid
    staged_by: str | None = None
    """The metric that steers a staged search; without one, every combination is tried."""

    @property
    def algorithm(self) -> Any:
        return load_class(self.path)

    @cached_property
    def settings(self) -> list[Any]:
        return expand(self.algorithm, self.grid)


def as_grid(algorithm: type[Algorithm], params: dict[str, Any]) -> Grid:
    """A list is a sweep, except for a parameter that is itself a tuple."""
    return {
        name: value if isinstance(value, list) and not annotated_as(algorithm, name, tuple) else [value]
        for name, value in params.items()
    }


def expand(algorithm: type[Algorithm], grid: Grid, place: str = "") -> list[Any]:
    """Every distinct combination, checked, in the config's order."""
    count = math.prod(map(len, grid.values()))
    if not 0 < count <= MOST_SETTINGS:
        raise KithlabError(f"{place}: the sweep has {count:,} settings; it needs between 1 and {MOST_SETTINGS:,}")
    combinations = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    settings = [checked(algorithm, values, place, "parameter") for values in combinations]
    return list({setting.params: setting for setting in settings}.values())
