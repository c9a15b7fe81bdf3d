"""Requests in the user's ids, answered as tables."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kithlab.base.arrays import BoolArray, IntArray
from kithlab.data.attributes import labels
from kithlab.network.listing import Listing, Request
from kithlab.network.newcomer import Newcomer
from kithlab.serving.catalogue import Filters, Side, as_list, as_text, frame_of, text_at
from kithlab.serving.fitting import Fitted
from kithlab.serving.lister import Advice, Lister

_UNKNOWN = "popular; this id is unknown, or has no history"
_PAIRS_AT_ONCE = 4_000_000
_heading = cache(lambda *names: pd.Index(names))


class Desk:
    """Answers for the sources of one lister. `names` head the two columns of ids."""

    def __init__(self, fitted: Fitted, lister: Lister, names: tuple[str, str], of_targets: bool = False) -> None:
        graph, tables, kinds = fitted.graph, fitted.dataset.tables, fitted.blueprint.id_types
        self.fitted, self.lister, self.names, self.graph = fitted, lister, names, graph

        def side(name: str, start: int, stop: int, kind: str) -> Side:
            return Side(graph.ids[start:stop], start, kind, labels(tables, name, graph.ids[start:stop]))

        table = "nodes" if graph.items is None else "items"
        self.sources = self.targets = side(table, 0, graph.targets, kinds[1])
        if graph.items is not None and not of_targets:
            self.sources = side("users", graph.items, graph.size, kinds[0])
        self._anyone = np.array([graph.size - 1], np.int32)
        self.filters = Filters(self.targets, tables[table].of(self.targets.text) if table in tables else {})

    def everyone(self, top: int, allowed: BoolArray | None, reasons: bool, threads: int) -> Iterator[pd.DataFrame]:
        if not self.fitted.overall:
            return self._known(self.graph.sources, top, allowed, reasons, threads)
        # In a network both ends of a pair must pass.
        sources = self.graph.sources
        sources = sources[allowed] if allowed is not None and self.graph.items is None else sources
        advice = self.lister.lists(Request(top, sources, allowed=allowed), threads, overall=True)
        return iter([self._table(advice.listing, self._reasons(advice, reasons, threads), overall=True)])

    def some(self, ids: Any, top: int, allowed: BoolArray | None, reasons: bool, threads: int) -> pd.DataFrame:
        numbers = self.sources.numbers(ids := as_list(ids))
        if len(numbers) == 1 and numbers[0] >= 0:
            return next(self._known(numbers, top, allowed, reasons, threads))
        tables = list(self._known(np.unique(numbers[numbers >= 0]), top, allowed, reasons, threads))
        keys = [as_text(each) if number < 0 else number for each, number in zip(ids, numbers.tolist(), strict=True)]
        places, strangers = {key: place for place, key in enumerate(dict.fromkeys(keys))}, defaultdict(list)
        owners = [key for table in tables for key in self.sources.numbers(table[self.names[0]]).tolist()]
        for text in (key for key in places if isinstance(key, str)):
            strangers[self._foes_of_strangers.get(text, ())].append(text)
        if strangers:
            warnings.warn(
                "nothing is known of an id in this request; it gets what is popular, at score 0", stacklevel=3
            )
        for foes, texts in strangers.items():
            tables.append(table := self._fallback(texts, top, allowed, reasons, list(foes)))
            owners += [text for text in texts for _ in range(len(table) // len(texts))]
        order = np.argsort([places[key] for key in owners], kind="stable")
        return pd.concat(tables, ignore_index=True).take(order).reset_index(drop=True)

    def newcomer(self, history: Any, top: int, allowed: BoolArray | None, reasons: bool) -> pd.DataFrame:
        # Of a repeat, the latest counts.
        known = pd.unique(self.targets.numbers(history := as_list(history))[::-1])[::-1]
        if not len(known := known[known >= 0]):
            if history:
                warnings.warn("nothing is known of the ids in this history, so it gets what is popular", stacklevel=3)
            return self._fallback([None], top, allowed, reasons, [])
        newcomer = Newcomer(self.graph, known)
        # Only a combiner asks more of a source than its scores.
        source = newcomer.stand_in if self.lister.fused else self._anyone
        advice = self.lister.lists(Request(top, source, allowed=allowed), 1, newcomer=newcomer)
        return self._table(advice.listing, self._reasons(advice, reasons, 1), [None] * len(advice.listing))

    def _known(
        self, sources: IntArray, top: int, allowed: BoolArray | None, reasons: bool, threads: int
    ) -> Iterator[pd.DataFrame]:
        pooled = self.lister.depth * len(self.lister.voices) if self.lister.fused else 0
        step = max(_PAIRS_AT_ONCE // min(max(top, pooled), self.graph.targets), 1)
        for start in range(0, max(len(sources), 1), step):
            advice = self.lister.lists(Request(top, sources[start : start + step], allowed=allowed), threads)
            yield self._table(advice.listing, self._reasons(advice, reasons, threads))

    def _fallback(
        self, ids: list[Any], top: int, allowed: BoolArray | None, reasons: bool, foes: list[int]
    ) -> pd.DataFrame:
        nobody = Newcomer(self.graph, np.empty(0, np.int32))
        allowed = np.ones(self.graph.targets, bool) if allowed is None else allowed.copy()
        allowed[foes] = False
        one = self.lister.spares[-1].lists_for(nobody)(Request(top, self._anyone, allowed=allowed), 1)
        owners = np.arange(len(ids)).repeat(len(one))
        listing = Listing(owners, np.tile(one.target, len(ids)), np.zeros(len(owners), np.float32))
        return self._table(listing, [_UNKNOWN] * len(owners) if reasons else None, [ids[each] for each in owners])

    @cached_property
    def _foes_of_strangers(self) -> dict[str, tuple[int, ...]]:
        """Whoever has only foes is not in the graph, and must not be offered those."""
        dataset, foes = self.fitted.dataset, defaultdict[str, list[int]](list)
        if dataset.events.value is not None and not dataset.scale and self.sources.first == (self.graph.items or 0):
            against = dataset.events.take(dataset.events.value <= 0)
            ends = [dataset.ids.text.take(end).to_pylist() for end in (against.first, against.second)]
            for own, other in [ends, ends[::-1]][: 2 - dataset.directed]:
                for text, foe in zip(own, self.targets.numbers(other).tolist(), strict=True):
                    foes[text] += [foe] * (foe >= 0)
        return {text: tuple(each) for text, each in foes.items()}

    def _reasons(self, advice: Advice, wanted: bool, threads: int) -> list[str] | None:
        return self.lister.reasons(advice, self._named, threads) if wanted else None

    @cached_property
    def _named(self) -> list[str]:
        """What a reason calls each node. One customer is never named to another."""
        ids, labelled = self.targets.text.to_pylist(), self.targets.labels
        names = (
            ids
            if labelled is None
            else [f'"{label}"' if label else text for text, label in zip(ids, labelled.to_pylist(), strict=True)]
        )
        return [*names, *["another user"] * (self.graph.size - len(names))]

    def _table(
        self, listing: Listing, reasons: list[str] | None, strangers: list[Any] | None = None, overall: bool = False
    ) -> pd.DataFrame:
        sources, targets = self.sources, self.targets
        rows: Any = listing.source - sources.first if strangers is None else pa.nulls(len(listing), pa.int32())
        columns = {
            self.names[0]: sources.take(rows) if strangers is None else _as_asked(sources, strangers),
            self.names[1]: targets.take(listing.target),
            "rank": listing.ranks(overall),
            "score": listing.score.astype(np.float64),
        }
        if reasons is not None:
            columns["reason"] = pd.array(reasons, "str")
        if targets.labels is not None:
            columns["label"] = text_at(targets.labels, listing.target)
        if sources.labels is not None:
            columns[f"{self.names[0]}_label"] = text_at(sources.labels, rows)
        return frame_of(columns, _heading(*columns))


def _as_asked(side: Side, ids: list[Any]) -> Any:
    """In the type of the known ones, if they fit it."""
    with suppress(ValueError, TypeError, OverflowError):
        if None not in ids and list(map(as_text, typed := side.typed(ids))) == ids:
            return typed
    return pd.array(ids, "str")
