"""Which nodes added most to the scores of some pairs."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from kithlab.base.arrays import Array, FloatArray, IntArray
from kithlab.base.compiled import kernel
from kithlab.base.pairs import run_starts
from kithlab.network.loop.arguments import Csr
from kithlab.network.loop.packing import doubles, valued
from kithlab.network.scorers.base import Shares
from kithlab.network.scores import Product

_NAMED = 3


class Evidence(NamedTuple):
    counts: IntArray
    """For each pair, how many nodes added to its score."""
    nodes: IntArray
    """Those that added most; of equal ones the less linked, who say more."""
    amounts: FloatArray

    @classmethod
    def none(cls, pairs: int) -> Self:
        return cls(np.zeros(pairs, np.int32), np.zeros((pairs, _NAMED), np.int32), np.zeros((pairs, _NAMED)))


def of_paths(paths: Product, rows: IntArray, target: IntArray, own: bool) -> Evidence:
    """Pairs come by row. If rows are the nodes' `own`, a path through the source itself is none."""
    found, bounds = Evidence.none(len(target)), np.append(run_starts(rows), len(rows))
    sources, right = rows[bounds[:-1]], paths.right
    left = paths.left(sources) if callable(paths.left) else paths.left[sources]
    factors = valued(sparse.csr_array(left)), valued(sparse.csr_array(right))
    weights = np.empty(0) if paths.weights is None else doubles(paths.weights)
    selves = (sources if own else np.full(len(sources), -1)).astype(np.int32)
    _trace(*factors, weights, selves, bounds, target.astype(np.int32), np.zeros(right.shape[1], np.int32), found)
    return found


def of_shares(shares: Shares, rows: IntArray, target: IntArray, own: bool) -> Evidence:
    found, links, bounds = Evidence.none(len(target)), shares.links, np.append(run_starts(rows), len(rows))
    for row, start, stop in zip(rows[bounds[:-1]], bounds, bounds[1:], strict=False):
        nodes, values = (each[links.indptr[row] : links.indptr[row + 1]] for each in (links.indices, links.data))
        amounts = doubles(shares.split(nodes, values, target[start:stop]))
        _enter_all(amounts, nodes.astype(np.int32), int(row) if own else -1, int(start), found)
    return found


@kernel(allocates=False, forceinline=True)
def _enter(found: Evidence, pair: int, node: int, amount: float) -> None:
    found.counts[pair] += 1
    for place in range(_NAMED):
        held, held_amount = found.nodes[pair, place], found.amounts[pair, place]
        if amount > held_amount or (amount == held_amount and node > held):
            found.nodes[pair, place], found.amounts[pair, place] = node, amount
            node, amount = held, held_amount


@kernel(allocates=False)
def _enter_all(amounts: Array, nodes: Array, source: int, first: int, found: Evidence) -> None:
    for row in range(len(nodes)):
        for column in range(amounts.shape[1]):
            if amounts[row, column] > 0 and nodes[row] != source:
                _enter(found, first + column, nodes[row], amounts[row, column])


@kernel(allocates=False)
def _trace(
    left: Csr, right: Csr, weights: Array, selves: Array, bounds: Array, targets: Array, pairs: Array, found: Evidence
) -> None:
    """`pairs` is room to note, from 1, the latest pair that asks about each target."""
    for row in range(len(selves)):
        for pair in range(bounds[row], bounds[row + 1]):
            pairs[targets[pair]] = pair + 1
        for entry in range(left.starts[row], left.starts[row + 1]):
            middle = np.int32(left.columns[entry])
            weight = left.values[entry] * (weights[middle] if len(weights) else 1.0)
            for step in range(right.starts[middle], right.starts[middle + 1]):
                if pairs[right.columns[step]] > bounds[row] and middle != selves[row]:
                    _enter(found, pairs[right.columns[step]] - 1, int(middle), weight * right.values[step])
