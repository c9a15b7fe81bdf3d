"""What tells any two nodes' chance of a link, however far apart they are: walks between them, and their components."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from kithlab.base.arrays import Array, FloatArray, IntArray, kept
from kithlab.base.compiled import kernel
from kithlab.network.graph import Graph, inverse, scaled
from kithlab.network.loop.arguments import Csr
from kithlab.network.spreading import LANES, lane_table, multiply, single

_LENGTHS = np.array([2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32])
# Nodes × links × steps: about two seconds.
_AFFORDABLE = 1e10


def affordable_steps(graph: Graph) -> int:
    return int(_LENGTHS[graph.size * (len(graph.links) + graph.size) * _LENGTHS <= _AFFORDABLE].max(initial=0))


@kept
def _step(graph: Graph) -> Csr:
    roots = inverse(graph.degree("und")) ** 0.5
    return single(scaled(graph.adjacency("und"), roots, roots))


def walks(graph: Graph, source: IntArray, target: IntArray, steps: int) -> FloatArray:
    """For pairs that come by source, and k from 1: the entries of (D^−½ A D^−½)^k, sixteen rows at a time."""
    found, tables = np.zeros((len(source), steps), np.float32), (lane_table(graph.size), lane_table(graph.size))
    roots, lanes = np.unique(source, return_inverse=True)
    bounds = np.searchsorted(lanes, np.arange(0, len(roots) + LANES, LANES))
    _walk(_step(graph), roots.astype(np.int32), bounds, lanes % LANES, target.astype(np.int32), *tables, found)
    return found


@kernel(allocates=False)
def _walk(
    step: Csr, roots: Array, bounds: Array, lanes: Array, targets: Array, now: Array, then: Array, found: Array
) -> None:
    for block in range(len(bounds) - 1):
        now.fill(0)
        for lane, root in enumerate(roots[block * LANES : (block + 1) * LANES]):
            now[root, lane] = 1
        for length in range(found.shape[1]):
            multiply(step, now, then)
            now, then = then, now
            for pair in range(bounds[block], bounds[block + 1]):
                found[pair, length] = now[targets[pair], lanes[pair]]


def pair_surroundings(graph: Graph, source: IntArray, target: IntArray, steps: int) -> FloatArray:
    """The walks between the two, the distance, each one's walks back to itself, and their components."""
    memory = vars(graph).setdefault(__name__, {})
    if steps not in memory:
        nodes, component = np.arange(graph.size), connected_components(graph.adjacency("und"), directed=False)[1]
        returns = walks(graph, nodes, nodes, min(steps, 8))[:, 1:] if steps else np.empty((graph.size, 0))
        memory[steps] = component, np.column_stack([np.bincount(component)[component], returns]).astype(np.float32)
    component, own = memory[steps]
    columns = [own[source], own[target], component[source] == component[target]]
    if steps:
        between = walks(graph, source, target, steps)
        distance = np.column_stack([between > 0, np.ones(len(between), bool)]).argmax(axis=1)
        columns += [between[:, _LENGTHS[steps >= _LENGTHS] - 1], distance]
    return np.column_stack(columns).astype(np.float32)
