"""The model that users hold."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from kithlab.base.arrays import BoolArray, FloatArray
from kithlab.base.pairs import oriented, pair_ends, pair_keys
from kithlab.config.protocol import end_names
from kithlab.errors import KithlabError, at_least_1
from kithlab.serving import folder, inputs
from kithlab.serving.answers import Desk
from kithlab.serving.catalogue import Side
from kithlab.serving.fitting import PREDICTING, Fitted
from kithlab.study.exams import HeldOutRatings


class Model:
    """A method that is fitted on a whole log. It never changes, and any number of threads may ask it."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self.task = fitted, fitted.blueprint.task
        self._desk = Desk(fitted, fitted.lister, end_names(self.task))

    def save(self, path: str | PathLike[str]) -> Path:
        """To a folder that is new or holds an earlier model. The whole log is part of it."""
        return folder.write(Path(path).expanduser(), self._fitted)

    @property
    def settings(self) -> dict[str, Any]:
        """The algorithm that `recommends`, and the one that `predicts` ratings, with parameters and members."""
        return folder.methods(self._fitted.blueprint)

    @property
    def ids(self) -> Any:
        """Of all that can be recommended."""
        return self._desk.targets.ids.copy()

    def __repr__(self) -> str:
        methods = ", ".join(f"{method['use']} {role}" for role, method in self.settings.items())
        return f"<kithlab model of {len(self._fitted.dataset.events):,} events ({self.task}): {methods}>"

    def recommend(
        self,
        users: Any = None,
        top: int = 10,
        *,
        history: Any = None,
        among: Any = None,
        exclude: Any = None,
        where: Mapping[str, Any] | None = None,
        reasons: bool = False,
        threads: int = 1,
    ) -> pd.DataFrame:
        """A list for each of some users, for someone new with this `history`, or else for everyone.

        Only ids that are `among` some, not in `exclude`, and have the attributes in `where` are listed. For task
        `links`, everyone shares one list of pairs.
        """
        top, threads, desk = at_least_1("top", top), at_least_1("threads", threads), self._desk
        if users is not None and history is not None:
            raise KithlabError("a history is that of someone new, so give users or a history, not both")
        allowed = desk.filters.allowed(among, exclude, where)
        if history is not None:
            return desk.newcomer(history, top, allowed, reasons)
        if users is not None:
            return desk.some(users, top, allowed, reasons, threads)
        return pd.concat(self.batches(top, allowed, reasons, threads), ignore_index=True)

    def batches(self, top: int, allowed: BoolArray | None, reasons: bool, threads: int) -> Iterator[pd.DataFrame]:
        return self._desk.everyone(top, allowed, reasons, threads)

    def similar(
        self,
        ids: Any,
        top: int = 10,
        *,
        among: Any = None,
        exclude: Any = None,
        where: Mapping[str, Any] | None = None,
        reasons: bool = False,
        threads: int = 1,
    ) -> pd.DataFrame:
        """The items that the same users had, or the people with the same contacts, by cosine."""
        allowed = self._desk.filters.allowed(among, exclude, where)
        return self._alike.some(ids, at_least_1("top", top), allowed, reasons, at_least_1("threads", threads))

    @cached_property
    def _alike(self) -> Desk:
        names = "node" if self._fitted.graph.items is None else "item", "similar"
        return Desk(self._fitted, self._fitted.alike, names, of_targets=True)

    def score(self, pairs: Any, threads: int = 1) -> FloatArray:
        """A score for each row of a frame, or each pair of a list. Higher is likelier; an unknown id gets a warning."""
        fitted, (first, second) = self._fitted, inputs.pairs(pairs, self._fitted)
        source, target = self._desk.sources.numbers(first), self._desk.targets.numbers(second)
        if (np.minimum(source, target) < 0).any():
            warnings.warn("nothing is known of an id in these pairs", stacklevel=2)
        known = (source >= 0) & (target >= 0) & (source != target)
        scores: FloatArray = np.zeros(len(source)) if fitted.blueprint.lister or known.all() else self.predict(pairs)
        if known.any():
            ends = oriented(source[known], target[known], fitted.graph.directed or not fitted.overall)
            keys, back = np.unique(pair_keys(*ends), return_inverse=True)
            scores[known] = fitted.lister.scores(*pair_ends(keys), at_least_1("threads", threads))[back]
        return scores

    def predict(self, pairs: Any, threads: int = 1) -> FloatArray:
        """A rating for each row of a frame, or each pair of a list, whether or not its ids are known."""
        if not (fitted := self._fitted).blueprint.predictor:
            raise KithlabError(
                f"only a model of task ratings predicts ratings, and this is of {self.task}; see `score`"
            )
        # The last id of each side stands for any that is unknown.
        sides = zip(self._rated, inputs.pairs(pairs, fitted), strict=True)
        users, items = (side.numbers(ids) % len(side.text) for side, ids in sides)
        task, asked = replace(PREDICTING, threads=at_least_1("threads", threads)), (users, items, np.empty(0))
        return np.asarray(fitted.predictor.table(task, HeldOutRatings(fitted.ratings, *asked)).values)

    @cached_property
    def _rated(self) -> list[Side]:
        return [Side(ids, 0, "str", None) for ids in self._fitted.ratings.ids.values()]

    def refit(self, events: Any, *, threads: int = 1, **tables: Any) -> Self:
        """A new model, with the same settings and combiner, of the whole grown log: a frame or a path.

        `items`, `users` and `nodes` replace the tables.
        """
        earlier = self._fitted
        dataset, _, id_types = inputs.grown(events, earlier, tables)
        return type(self)(
            Fitted(replace(earlier.blueprint, id_types=id_types), dataset, {}, at_least_1("threads", threads))
        )


def load(path: str | PathLike[str], *, arrays: bool = True, threads: int = 1) -> Model:
    """From a study's folder, or one that `save` wrote. Without its `arrays` it is fitted again on its log."""
    return Model(Fitted(*folder.read(Path(path).expanduser(), arrays), at_least_1("threads", threads)))
