"""What the stacked model knows of a pair. All of it comes from the training graph."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from kithlab.base.arrays import FloatArray, IntArray, Sparse, kept
from kithlab.base.compiled import kernel
from kithlab.base.pairs import run_starts
from kithlab.network.fusion.learners import Table
from kithlab.network.fusion.pool import Pool
from kithlab.network.fusion.surroundings import pair_surroundings
from kithlab.network.graph import Graph, entry_rows, inverse, matrix_of
from kithlab.network.listing import Candidates, Request, entries
from kithlab.network.pair_history import event_sums, pair_history
from kithlab.network.ranking import rank
from kithlab.network.scores import Product
from kithlab.network.sequences import faded

_HALF_LIVES = (0.01, 0.05, 0.2)
_FADES = (0, 0.6)
_PAIR_HALF_LIVES = (0.003, 0.01, 0.03, 0.1, 0.3)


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
        columns += _by_order(graph)
    return np.column_stack([*columns, *_by_attributes(graph)]).astype(np.float32)


def _by_order(graph: Graph) -> list[FloatArray]:
    """How late in others' histories a node comes; and how late, and how linked, its own latest targets are."""
    learned, degree = replace(graph, later=None) if graph.later else graph, graph.degree("in")
    late = [faded(learned, fade).sum(axis=0) for fade in _FADES]
    shares = [(each + 2 * each.sum() / max(degree.sum(), 1)) / (degree + 2) for each in late]
    histories = (faded(graph, fade) for fade in _FADES)
    lately = [rows @ each * inverse(rows.sum(axis=1)) for rows in histories for each in (shares[1], np.log1p(degree))]
    return [*late, *shares, *lately]


def _by_attributes(graph: Graph) -> list[FloatArray]:
    """How many terms a node has, and how many links others with those terms send and get. Always three columns."""
    if graph.terms is None:
        return [np.zeros(graph.size)] * 3
    holders, known = (graph.terms > 0).astype(float), ~graph.new
    columns, nodes = [counts := holders.sum(axis=1)], entry_rows(holders)
    for degree in np.log1p(graph.degree("out")), np.log1p(graph.degree("in")):
        sums, others = (degree @ holders)[holders.indices], (known @ holders)[holders.indices]
        # One more holder, of the usual degree, steadies the mean of a rare term.
        means = (sums - degree[nodes] + degree.mean()) / (others - known[nodes] + 1)
        columns.append(np.bincount(nodes, means, graph.size) * inverse(counts))
    return columns


@kept
def _own_events(graph: Graph) -> tuple[Sparse, FloatArray]:
    """Each linked pair's row in a table of its own events. Row 0 is for a pair that has none."""
    pairs = pair_history(graph)
    columns = [event_sums(graph), event_sums(graph, weighted=True)]
    if pairs.events.wanted is not None:
        columns.append(np.add.reduceat(pairs.events.wanted.astype(float), pairs.starts))
    if pairs.first is not None and pairs.last is not None:
        columns += [event_sums(graph, half_life=each) for each in _PAIR_HALF_LIVES]
        columns += [1 / (graph.age(each) + 1e-3) for each in (pairs.first, pairs.last)]
    # Beside the source's other pairs, a count means the same for the busy and the quiet.
    columns += [
        each * inverse(np.bincount(pairs.source, each).astype(float))[pairs.source]
        for each in columns
        if graph.directed
    ]
    numbers = matrix_of(pairs.source, pairs.target, np.arange(1, len(pairs.source) + 1, dtype=np.int32), graph.size)
    table = np.vstack([np.zeros(len(columns)), np.column_stack(columns)]).astype(np.float32)
    return numbers if graph.directed else numbers + numbers.T, table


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


def stacking_table(pool: Pool, steps: int | None = None) -> Table:
    """Column 0 is the blend: the mean of the rankers' scores, each relative to its best. `steps` are for any pair."""
    graph, (sources, yardsticks) = pool.graph, _yardsticks(pool if pool.origin is None else pool.origin)
    clustered = graph.items is None and (pool.overall or steps is not None)
    nodes = _with_clustering(graph) if clustered else node_features(graph)

    def table(places: IntArray | slice) -> FloatArray:
        source, target = pool.source[places], pool.target[places]
        raw = np.ascontiguousarray(pool.scores[:, places].T)
        rows = np.searchsorted(sources, source)
        relative = raw * yardsticks[np.where(sources[rows] == source, rows, -1)]
        columns = [np.clip(relative, 0, 10).mean(axis=1), relative, nodes[source], nodes[target]]
        if not pool.overall or steps is not None:
            columns.append(raw)
        if steps is not None:
            columns.append(pair_surroundings(graph, source, target, steps))
        if graph.events is not None:
            numbers, own = _own_events(graph.history)
            ways = [(source, target), (target, source)][: 1 + (graph.directed and graph.items is None)]
            columns += [own[entries(numbers, *ends).astype(int)] for ends in ways]
        if graph.directed and not graph.exclude_followers:
            columns.append(entries(graph.history.adjacency("in"), source, target).astype(np.float32))
        return np.column_stack(columns)

    return table
