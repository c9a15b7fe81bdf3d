"""One algorithm with the settings to try."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

from kithlab.config.algorithm import Algorithm, Grid, load_class
from kithlab.config.checking import checked
from kithlab.config.strict import annotated_as
from kithlab.errors import KithlabError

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

    def settings(self, place: str = "") -> list[Any]:
        """`place` is where in the config a bad setting is said to be."""
        if "_settings" not in vars(self):
            vars(self)["_settings"] = expand(self.algorithm, self.grid, place)
        return list(vars(self)["_settings"])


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
