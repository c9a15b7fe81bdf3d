"""Fusion by rank alone: Borda and RankLearn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from kithlab.base.arrays import Array, BoolArray, FloatArray, IntArray
from kithlab.base.compiled import kernel
from kithlab.config.algorithm import Facts, Grid, Lesson
from kithlab.network.fusion.pool import Fused, PaperFusion, Pool, borda_points


class Borda(PaperFusion):
    """Each list gives a pair top + 1 − rank points."""

    learns = scores_any_pair = False

    def learn(self, lessons: Sequence[Lesson], threads: int) -> Fused:
        return borda_points


@dataclass(frozen=True)
class Draws:
    """What RankLearn learned: which list gave each position, on a graph of so many links."""

    order: IntArray
    links: int
    scale: float | None

    def __call__(self, pool: Pool, threads: int) -> FloatArray:
        scale = self.scale or len(pool.graph.links) / self.links
        return as_scores(pool, replay_draws(inputs(pool), len(pool), self.order, scale, pool.top))


class RankLearn(PaperFusion):
    """Merges the lists by drawing from the one whose next `window` pairs hold the most hits (Liu and Guo).

    The order of draws is learned on the latest earlier period and replayed, stretched by `scale`, without labels.
    """

    scores_any_pair = False

    window: int = Field(default=300, ge=1)
    scale: float | None = Field(default=None, gt=0)
    """By default, how many times more links the replayed stage is fitted on."""

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        return {} if facts.large else {"window": [10, 50, 100, 200, 300, 400, 700, 1000, 2000]}

    def learn(self, lessons: Sequence[Lesson], threads: int) -> Fused:
        if not lessons:
            return borda_points
        pool, labels, _ = lessons[-1]
        return Draws(learn_draws(inputs(pool), labels > 0, self.window, pool.top)[0], len(pool.graph.links), self.scale)


def inputs(pool: Pool) -> list[IntArray]:
    """RankLearn's lists: the rankers', then Borda's."""
    return [*pool.lists, pool.borda_list]


def as_scores(pool: Pool, merged: IntArray) -> FloatArray:
    scores = np.zeros(len(pool))
    scores[merged] = pool.top - np.arange(len(merged))
    return scores


def _end_to_end(lists: Sequence[IntArray]) -> tuple[IntArray, IntArray]:
    return np.concatenate(lists).astype(np.int32), np.cumsum([0, *map(len, lists)])


def learn_draws(lists: Sequence[IntArray], relevant: BoolArray, window: int, top: int) -> tuple[IntArray, IntArray]:
    """Which list gave each position, and the merged list. Pairs are places in `relevant`."""
    pairs, bounds = _end_to_end(lists)
    draws, merged = np.empty((2, min(top, len(relevant))), np.int32)
    # One row per pair, so that an emitted pair's windows are found in one cache line.
    state = np.zeros((len(relevant), len(lists) + 2), np.bool_)
    state[:, _RELEVANT] = relevant
    cursors = np.array(
        [bounds[:-1], bounds[:-1], bounds[1:], 0 * bounds[1:], 0 * bounds[1:], -np.ones_like(bounds[1:])]
    )
    length = _learn(pairs, state, cursors, window, draws, merged)
    return draws[:length], merged[:length]


def replay_draws(lists: Sequence[IntArray], size: int, draws: IntArray, scale: float, top: int) -> IntArray:
    """Position n draws from list draws[n / scale]; the last list stands in for an exhausted one."""
    pairs, bounds = _end_to_end(lists)
    merged = np.empty(min(top, size), np.int32)
    draws = np.ascontiguousarray(draws if len(draws) else [len(lists) - 1], np.int32)
    wanted = draws[np.minimum(np.arange(len(merged)) / scale, len(draws) - 1).astype(np.int64)]
    return merged[: _replay(pairs, bounds[:-1].copy(), bounds[1:], wanted, np.zeros(size, np.bool_), merged)]


_EMITTED, _RELEVANT, _IN_WINDOW = 0, 1, 2


@kernel(allocates=False)
def _learn(pairs: Array, state: Array, cursors: Array, window: int, draws: Array, merged: Array) -> int:
    head, tail, end = cursors[0], cursors[1], cursors[2]
    held, hits, last_drawn = cursors[3], cursors[4], cursors[5]
    for position in range(len(merged)):
        best = -1
        for ranker in range(len(head)):
            while held[ranker] < window and tail[ranker] < end[ranker]:
                pair = pairs[tail[ranker]]
                tail[ranker] += 1
                if not state[pair, _EMITTED]:
                    state[pair, _IN_WINDOW + ranker] = True
                    held[ranker] += 1
                    hits[ranker] += state[pair, _RELEVANT]
            if held[ranker] and (
                best < 0
                or hits[ranker] > hits[best]
                or (hits[ranker] == hits[best] and last_drawn[ranker] < last_drawn[best])
            ):
                best = ranker
        if best < 0:
            return position
        while state[pairs[head[best]], _EMITTED]:
            head[best] += 1
        pair = pairs[head[best]]
        state[pair, _EMITTED], last_drawn[best] = True, position
        draws[position], merged[position] = best, pair
        for ranker in range(len(head)):
            if state[pair, _IN_WINDOW + ranker]:
                held[ranker] -= 1
                hits[ranker] -= state[pair, _RELEVANT]
    return len(merged)


@kernel(allocates=False)
def _replay(pairs: Array, head: Array, end: Array, wanted: Array, used: Array, merged: Array) -> int:
    for position in range(len(merged)):
        pair = -1
        for ranker in (np.int64(wanted[position]), len(head) - 1):
            while head[ranker] < end[ranker] and used[pairs[head[ranker]]]:
                head[ranker] += 1
            if head[ranker] < end[ranker]:
                pair = pairs[head[ranker]]
                break
        if pair < 0:
            return position
        merged[position], used[pair] = pair, True
    return len(merged)
