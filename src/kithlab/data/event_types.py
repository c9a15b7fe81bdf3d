"""A column of event types, such as view and purchase: what each weighs, and which are to be predicted."""

import numpy as np

from kithlab.base.arrays import Array
from kithlab.config.source import Source
from kithlab.data.reading.table import TEXT, Column, distinct


def by_type(column: Column, source: Source, weights: Array | None, whole: bool) -> dict[str, Array]:
    """The events' `weight`, and whether each is `wanted`. Only a `whole` log must have every type that is named."""
    cells, codes = distinct(column.cells.cast(TEXT))
    names, found = [cell.strip().casefold() for cell in cells.to_pylist()], dict[str, Array]()
    if source.types:
        stated = {name.strip().casefold(): weight for name, weight in source.types.items()}
        factors = np.array([stated.get(name, np.nan) for name in names])[codes]
        column.refuse(np.isnan(factors), f"has no weight in data.types, which names {', '.join(source.types)}")
        # A return of a purchase stays a return, whichever of the two says so.
        found["weight"] = factors if weights is None else np.where(factors < 0, abs(weights), weights) * factors
    if source.predict:
        wanted = [name.strip().casefold() for name in source.predict]
        for absent in (name for name in wanted if name not in names and whole):
            column.fail(0, f"is not {absent!r}, which data.predict names, and nor is any other")
        found["wanted"] = np.isin(names, wanted)[codes]
    return found
