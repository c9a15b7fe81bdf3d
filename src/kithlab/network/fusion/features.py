"""What the stacked model knows of a pair. All of it comes from the training graph."""

import numpy as np
from scipy import sparse

from kithlab.base.arrays import FloatArray, IntArray, kept
from kithlab.base.compiled import kernel
from kithlab.base.pairs import run_starts
from kithlab.network.fusion.learners import Table
from kithlab.network.fusion.pool import Pool
from kithlab.network.graph import Graph, entry_rows, inverse
from kithlab.network.listing import Candidates, Request, entries
from kithlab.network.ranking import rank
from kithlab.network.scores import Product

_HALF_LIVES = (0.01, 0.05, 0.2)


@kept
def node_features(graph: Graph) -> FloatArray:
    """Degrees, reciprocity, weight, age and recent activity, one row per node."""
    links, degree = graph.links, graph.degree("und")
    neighbors = graph.adjacency("und")
    columns = [degree, neighbors @ degree * inverse(degree)]
    ends: list[tuple[IntArray, ...]] = [(links.source, links.target)]
    if graph.directed and graph.items is None:
        sent, received, mutual = graph.degree("out"), graph.degree("in"), graph.degree("mutual")
        columns += [sent, received, mutual, mutual / (sent + 1), mutual / (received + 1), sent / (degree + 1)]
        ends = [(links.source,), (links.target,)]

    for side in ends:
        nodes = np.concatenate(side)

        def total(values: FloatArray, nodes: IntArray = nodes) -> FloatArray:
            return np.bincount(nodes, np.resize(values, len(nodes)), graph.size).astype(float)

        columns.append(total(links.weight) * inverse(total(np.ones(1))))
        if links.first is not None and links.last is not None:
            born, idle = np.zeros(graph.size), np.full(graph.size, 2.0)
            np.maximum.at(born, nodes, np.resize(graph.age(links.first), len(nodes)))
            np.minimum.at(idle, nodes, np.resize(graph.age(links.last), len(nodes)))
            columns += [born, idle, total(graph.recency(_HALF_LIVES[1]) * links.weight)]
            for half_life in _HALF_LIVES:
                # A share of all recent links means the same in a busy period as in a quiet one.
                fresh = total(0.5 ** (graph.age(links.first) / half_life))
                columns.append(fresh / (fresh.mean() or 1))
            columns.append(fresh * inverse(degree))
    if links.last is not None:
        recent = graph.adjacency("und", half_life=_HALF_LIVES[2])
        activity = recent.sum(axis=1)
        columns += [recent @ activity * inverse(activity), recent.max(axis=1).toarray().ravel() * inverse(activity)]
    return np.column_stack(columns).astype(np.float32)


@kept
def _with_clustering(graph: Graph) -> FloatArray:
    return np.column_stack([node_features(graph), clustering(graph)])


def clustering(graph: Graph) -> FloatArray:
    """The share of each node's pairs of contacts that are linked: one large team, or many small ones."""
    contacts, degree = graph.adjacency("und"), graph.degree("und")
    # Stepping on only to the more linked finds each pair once, and spares the hubs' long rows.
    upward = Product(contacts, sparse.tril(contacts, format="csr"))
    request = Request(asked=(entry_rows(contacts), contacts.indices))
    linked = np.bincount(request.asked[0], rank(upward, Candidates.anyone(graph), request).answers, graph.size)
    return (2 * linked * inverse(degree * (degree - 1))).astype(np.float32)


@kept
def _yardsticks(pool: Pool) -> tuple[IntArray, FloatArray]:
    """For each source and ranker, 1 over the mean of its ten best scores; for an overall list, of its best tenth."""
    # The last row is for a source that has no list.
    sources = np.append(pool.source[run_starts(pool.source)], np.int32(pool.graph.size))
    means = np.zeros((len(pool.scores), len(sources)))
    for places, scores, row in zip(pool.lists, pool.scores, means, strict=True):
        if pool.overall:
            best = np.sort(scores)[-max(pool.top // 10, 1) :]
            row[:] = best.sum(dtype=float) / max(len(best), 1)
        else:
            _add_best_ten(places, pool.source, scores, sources, row)
    return sources, inverse(means if pool.overall else means / 10).T.astype(np.float32, "C")


@kernel(allocates=False)
def _add_best_ten(places: IntArray, source: IntArray, scores: FloatArray, sources: IntArray, sums: FloatArray) -> None:
    row = taken = 0
    for place in places:
        while sources[row] < source[place]:
            row, taken = row + 1, 0
        sums[row] += max(scores[place], 0) * (taken < 10)
        taken += 1


def stacking_table(pool: Pool) -> Table:
    """Column 0 is the blend: the mean of the rankers' scores, each relative to its best."""
    graph, (sources, yardsticks) = pool.graph, _yardsticks(pool if pool.origin is None else pool.origin)
    nodes = _with_clustering(graph) if pool.overall and graph.items is None else node_features(graph)

    def table(places: IntArray | slice) -> FloatArray:
        source, target = pool.source[places], pool.target[places]
        raw = np.ascontiguousarray(pool.scores[:, places].T)
        rows = np.searchsorted(sources, source)
        relative = raw * yardsticks[np.where(sources[rows] == source, rows, -1)]
        columns = [np.clip(relative, 0, 10).mean(axis=1), relative, nodes[source], nodes[target]]
        if not pool.overall:
            columns.append(raw)
        if graph.directed and not graph.exclude_followers:
            columns.append(entries(graph.adjacency("in"), source, target).astype(np.float32))
        return np.column_stack(columns)

    return table
