"""Fusion by a classifier over a table with one row per pair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from pydantic import Field

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.base.hashing import salted, uniform
from kithlab.config.algorithm import Lesson
from kithlab.network.fusion.pool import Fused, Fusion, Pool, borda_points

Table: TypeAlias = Callable[[IntArray | slice], FloatArray]
"""The features of some places in a pool."""
Predict: TypeAlias = Callable[[FloatArray, int], FloatArray]
"""From rows of features and a number of threads."""

_BLOCK = 100_000


class Learner(Fusion):
    max_rows: int = Field(default=20_000, ge=100)
    """Larger lessons are sampled, hits first, and the rows are weighted to stand for all of them."""

    @property
    def misses_per_hit(self) -> float:
        """How many are worth sampling."""
        return np.inf

    def table(self, pool: Pool) -> Table:
        raise NotImplementedError

    def train(self, rows: FloatArray, hits: BoolArray, weights: FloatArray, seed: int) -> Predict:
        raise NotImplementedError

    def hits(self, labels: IntArray) -> BoolArray:
        return labels > 0

    def learn(self, lessons: Sequence[Lesson], threads: int) -> Fused:
        if not (taught := [(pool, self.hits(labels)) for pool, labels, _ in lessons if len(pool)]):
            return borda_points
        pairs, found = sum(len(hits) for _, hits in taught), sum(int(hits.sum()) for _, hits in taught)
        kept_hits = min(found, self.max_rows // 2)
        kept_misses = min(self.max_rows - kept_hits, self.misses_per_hit * max(kept_hits, 100))
        chances = np.array([min(kept_misses / max(pairs - found, 1), 1), kept_hits / max(found, 1)])

        def sample(lesson: tuple[Pool, BoolArray]) -> tuple[FloatArray, BoolArray]:
            (pool, hits), kept = lesson, np.empty(len(lesson[1]), bool)
            for block in _blocks(len(pool)):
                lots = uniform(salted(pool.hashes(block), f"sample of {pool.graph.stage}"))
                kept[block] = lots < chances[hits[block].astype(np.int8)]
            # A copy of the graph takes its cached matrices with it, so that those of the lessons do not pile up.
            return self.table(replace(pool, graph=replace(pool.graph)))(np.flatnonzero(kept)), hits[kept]

        rows, hits = map(np.concatenate, zip(*map(sample, taught), strict=True))
        return Learned(self, self.train(rows, hits, 1 / chances[hits.astype(np.int8)], taught[-1][0].graph.seed))


@dataclass(frozen=True)
class Learned:
    setting: Learner
    predict: Predict

    def __call__(self, pool: Pool, threads: int) -> FloatArray:
        table, scores = self.setting.table(pool), np.empty(len(pool), np.float32)
        for block in _blocks(len(pool)):
            scores[block] = self.predict(table(block), threads)
        # A pair that is given no chance still belongs at the end of the list.
        return np.maximum(scores, 1e-30, out=scores)


def _blocks(size: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, size, _BLOCK)]
