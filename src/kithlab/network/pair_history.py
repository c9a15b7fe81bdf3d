"""Each link's own events, where linked pairs can be candidates."""

from typing import NamedTuple

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray, kept
from kithlab.base.pairs import pair_keys, run_starts
from kithlab.data.dataset import Events
from kithlab.errors import KithlabError
from kithlab.network.graph import Graph


class PairHistory(NamedTuple):
    """Pairs are sorted, and one without direction has its higher number first."""

    source: IntArray
    target: IntArray
    events: Events
    starts: IntArray
    """Where each pair's events begin."""
    first: FloatArray | None
    last: FloatArray | None


@kept
def pair_history(graph: Graph) -> PairHistory:
    if (events := graph.events) is None:
        raise KithlabError("a pair's own events count only with repeats: true")
    starts, time = run_starts(pair_keys(events.first, events.second)), events.time
    ends = (None, None) if time is None else (time[starts], np.maximum.reduceat(time, starts))
    return PairHistory(events.first[starts], events.second[starts], events, starts, *ends)


def event_sums(graph: Graph, weighted: bool = False, half_life: float | None = None) -> FloatArray:
    events, starts = pair_history(graph)[2:4]
    values = np.asarray(events.value) if weighted else np.ones(len(events))
    return np.add.reduceat(values * graph.left_of(events.time, half_life) if half_life else values, starts)
