"""Fusion by a classifier over a table with one row per pair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np
from pydantic import Field

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.base.compiled import in_threads
from kithlab.base.hashing import salted, uniform
from kithlab.config.algorithm import Lesson
from kithlab.network.fusion.pool import Fused, Fusion, Pool

Table: TypeAlias = Callable[[IntArray], FloatArray]
"""The features of some places in a pool."""
Predict: TypeAlias = Callable[[FloatArray, int], FloatArray]
"""From rows of features and a number of threads."""

_GROUPS_OF_SOURCES, _GROUPS_OF_ENDS = 3, 5
_BLOCK = 100_000


class Learner(Fusion):
    max_rows: int = Field(default=20_000, ge=100)
    """A larger pool is sampled, hits first, and the rows are weighted to stand for all of it."""

    def table(self, pool: Pool) -> Table:
        raise NotImplementedError

    def train(self, rows: FloatArray, hits: BoolArray, weights: FloatArray, seed: int) -> Predict:
        raise NotImplementedError

    def hits(self, labels: IntArray) -> BoolArray:
        return labels > 0

    def learn(self, lessons: Sequence[Lesson], threads: int) -> Fused:
        pool, labels, _ = lessons[-1]
        return Learned(self, self._fit(pool, self.table(pool), np.arange(len(pool), dtype=np.int32), labels))

    def cross_validated(self, pool: Pool, labels: IntArray, threads: int) -> FloatArray:
        """One node's links in one period are far from independent, so a model never sees the nodes it is judged on.

        For lists per user those are the sources. In an overall list they are both ends, which takes a model
        for each two groups of nodes.
        """
        count = _GROUPS_OF_ENDS if pool.overall else _GROUPS_OF_SOURCES
        groups = (uniform(salted(pool.graph.hashes, "folds")) * count).astype(np.int8)
        first = groups[pool.source]
        second = groups[pool.target] if pool.overall else first
        if pool.overall:
            # A pair within one group is judged with that group and the next.
            partner = np.where(first == second, (first + 1) % count, second)
            folds = list(combinations(range(count), 2))
        else:
            partner, folds = first, [(group, group) for group in range(count)]
        table, scores = self.table(pool), np.zeros(len(pool), np.float32)

        def score_fold(fold: tuple[int, int]) -> None:
            held = np.isin(np.arange(count), fold)
            judged = np.flatnonzero(held[first] & held[partner])
            predict = self._fit(pool, table, np.flatnonzero(~held[first] & ~held[second]), labels)
            scores[judged] = _in_blocks(predict, table, judged, 1)

        in_threads(score_fold, folds, threads)
        return scores

    def _fit(self, pool: Pool, table: Table, places: IntArray, labels: IntArray) -> Predict:
        hits = self.hits(labels[places])
        found = int(hits.sum())
        kept_hits = min(found, self.max_rows // 2)
        share_of_misses = min((self.max_rows - kept_hits) / max(len(places) - found, 1), 1)
        chances, kept = np.array([share_of_misses, kept_hits / max(found, 1)]), np.empty(len(places), bool)
        for start in range(0, len(places), _BLOCK):
            block = slice(start, start + _BLOCK)
            kept[block] = uniform(salted(pool.hashes(places[block]), "sample")) < chances[hits[block].astype(np.int8)]
        weights = 1 / chances[hits[kept].astype(np.int8)]
        return self.train(table(places[kept]), hits[kept], weights, pool.graph.seed)


@dataclass(frozen=True)
class Learned:
    setting: Learner
    predict: Predict

    def __call__(self, pool: Pool, threads: int) -> FloatArray:
        return _in_blocks(self.predict, self.setting.table(pool), np.arange(len(pool), dtype=np.int32), threads)


def _in_blocks(predict: Predict, table: Table, places: IntArray, threads: int) -> FloatArray:
    scores = np.empty(len(places), np.float32)
    for start in range(0, len(places), _BLOCK):
        scores[start : start + _BLOCK] = predict(table(places[start : start + _BLOCK]), threads)
    # A pair that is given no chance still belongs at the end of the list.
    return np.maximum(scores, 1e-30, out=scores)
