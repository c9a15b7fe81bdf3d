"""Each source's links in the order of their latest events."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from kithlab.base.arrays import FloatArray, IntArray, Sparse, kept
from kithlab.base.hashing import pair_hash
from kithlab.errors import KithlabError
from kithlab.network.graph import Graph, matrix_of

# Fainter links change no order that matters, and would cost their paths.
_FAINTEST = 1e-3


class Sequences(NamedTuple):
    source: IntArray
    target: IntArray
    back: IntArray
    """How many of the source's distinct times come later. Links of one time, such as a basket, are equally old."""


@kept
def sequences(graph: Graph) -> Sequences:
    source, target, time = graph.links.source, graph.links.target, graph.links.last
    if time is None:
        raise KithlabError("the order of events needs a time column")
    if not graph.directed:
        source, target, time = np.append(source, target), np.append(target, source), np.tile(time, 2)
    order = np.lexsort((pair_hash(graph.hashes[source], graph.hashes[target]), time, source))
    source, target, time = source[order], target[order], time[order]
    moment = np.cumsum(np.diff(time, prepend=time[:1]) != 0)
    return Sequences(source, target, moment[np.searchsorted(source, source, "right") - 1] - moment)


@kept
def has_ties(graph: Graph) -> bool:
    source, _, back = sequences(graph)
    return bool(((np.diff(source) == 0) & (np.diff(back) == 0)).any())


def fading(back: IntArray, fade: float) -> FloatArray:
    """Each step back leaves `fade` of a link."""
    weights = fade ** back.astype(float)
    return np.where(weights >= _FAINTEST, weights, 0)


def faded(graph: Graph, fade: float) -> Sparse:
    """Row u holds u's history. Without times, nothing fades."""
    if fade == 1 or graph.links.last is None:
        return graph.history.adjacency("out")
    source, target, back = sequences(graph.history)
    shown = (weights := fading(back, fade)) > 0
    return matrix_of(source[shown], target[shown], weights[shown], graph.size)


def transitions(graph: Graph, reach: int, decay: float) -> Sparse:
    """[i, j] sums decay^(d − 1) over each j that comes d ≤ reach after i. A tie counts half in each direction."""
    (source, target, back), total = sequences(graph), sparse.csr_array((graph.size, graph.size))
    for apart in range(1, reach + 1):
        if not len(early := np.flatnonzero(source[apart:] == source[:-apart])):
            break
        steps, first, then = back[early] - back[early + apart], target[early], target[early + apart]
        weights, tied = np.where(steps, decay ** np.maximum(steps - 1.0, 0), 0.5), steps == 0
        places = np.append(first, then[tied]), np.append(then, first[tied])
        total = total + sparse.csr_array((np.append(weights, weights[tied]), places), shape=total.shape)
    return total
