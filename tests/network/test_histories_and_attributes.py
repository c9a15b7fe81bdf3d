"""Transitions, graph filters, content and a pair's own events, each beside a dense version."""

from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from kithlab.data.dataset import Events
from kithlab.network.fusion.surroundings import pair_surroundings
from kithlab.network.graph import Graph
from tests.network import dense
from tests.network.test_scorers import check, kinds, kinds_with_items, scorer, seeds

fades = st.sampled_from([0, 0.6, 1])


def steps_back(graph):
    """[u, v]: how many of u's distinct times come after the link; infinite without one."""
    times = np.full((graph.size, graph.size), -np.inf)
    times[graph.links.source, graph.links.target] = graph.links.last
    times = times if graph.directed else np.maximum(times, times.T)
    return np.array([[len(set(row[row > time])) if time > -np.inf else np.inf for time in row] for row in times])


def history(graph, fade):
    back = steps_back(graph.history)
    weights = np.where(back < np.inf, fade ** np.minimum(back, 1000), 0)
    return weights * (weights >= 1e-3)


def transitions(graph, decay):
    counts = np.zeros((graph.size, graph.size))
    for back in steps_back(graph):
        for first, then in permutations(np.flatnonzero(back < np.inf), 2):
            apart = back[first] - back[then]
            counts[first, then] += decay ** (apart - 1) if apart > 0 else 0.5 * (apart == 0)
    return counts


def normalised(graph):
    links = dense.adjacency(graph, "out")
    return dense.divide(links, np.sqrt(np.outer(links.sum(axis=1), links.sum(axis=0)))), links.sum(axis=0).clip(1)


def frozen(fold):
    """The last thirty events are only history."""
    events = fold.seen.events
    return replace(fold, seen=replace(fold.seen, events=events.take(slice(-30))), since=events.take(slice(-30, None)))


protocols = st.sampled_from([None, frozen])


def graph_of(seed, kind, adapt):
    """One overall list has no histories, so those are left to users and items."""
    return dense.random_holdout(seed, **kind, adapt=adapt if "bipartite" in kind else None).graph


def test_transitions_by_hand():
    # Two users had 2, 3, 4 in turn, the second 3 and 4 together. A third has had 2.
    events = Events(
        np.array([0, 0, 0, 1, 1, 1, 5]), np.array([2, 3, 4, 2, 3, 4, 2]), None, np.array([1.0, 2, 3, 1, 2, 2, 1])
    )
    graph = Graph.seen_in(dense.fold_of(events, events, 6))
    place = {code: place for place, code in enumerate(graph.nodes)}

    def row(**params):
        found = dense.fast_matrix(scorer("transitions", decay=0.5, beta=0, **params).fit(graph, 1), graph)
        return found[place[5], [place[3], place[4]]] * (3 + 3) ** 0.6

    np.testing.assert_allclose(row(), [2, 1.5], rtol=1e-6)
    assert row(reach=1).sum() == pytest.approx(2) and not row(direction="backward").any()


@given(seeds, kinds_with_items, protocols, fades, st.sampled_from(["forward", "backward", "both"]), st.integers(1, 2))
def test_transitions(seed, kind, adapt, fade, direction, steps):
    graph = graph_of(seed, kind, adapt)
    counts, seen = transitions(graph, 0.7), dense.adjacency(graph, "in").sum(axis=1) + 3
    counts = {"forward": counts, "backward": counts.T, "both": counts + counts.T}[direction]
    table = dense.nearest(np.linalg.matrix_power(counts / np.outer(seen**0.6, seen**0.1), steps), graph, 200)
    setting = scorer("transitions", fade=fade, direction=direction, steps=steps, reach=100)
    check(setting, graph, history(graph, fade) @ table)


def test_a_sweep_of_transitions_equals_each_alone():
    graph = dense.random_holdout(1).graph
    settings = [scorer("transitions", fade=fade, k=k) for fade in (0.3, 1) for k in (2, 9)]
    for setting, scores in type(settings[0]).fit_sweep(settings, graph, 1):
        assert np.array_equal(dense.fast_matrix(scores, graph), dense.fast_matrix(setting.fit(graph, 1), graph))


@given(seeds, kinds_with_items, protocols, fades)
def test_transition_factors(seed, kind, adapt, fade):
    graph = graph_of(seed, kind, adapt)
    counts = transitions(graph, 0.7)
    counts = counts + counts.T / 2
    left, values, right = np.linalg.svd(counts / np.sqrt(np.outer(counts.sum(axis=1) + 3, counts.sum(axis=0) + 3)))
    own, other = ((each * values).round(10) for each in (left, right.T))
    own, other = (dense.divide(each, np.linalg.norm(each, axis=1, keepdims=True)) for each in (own, other))
    check(scorer("transition_factors", fade=fade, reach=100), graph, history(graph, fade) @ own @ other.T, atol=2e-3)


@given(seeds, kinds_with_items, protocols, fades, st.integers(1, 4))
def test_graph_filter(seed, kind, adapt, fade, steps):
    graph = graph_of(seed, kind, adapt)
    (links, degrees), identity = normalised(graph), np.eye(graph.size)
    passed = (identity - np.linalg.matrix_power(identity - links.T @ links, steps)) * (1 - identity)
    expected = history(graph, fade) @ (passed.clip(0) * np.outer(degrees**-0.3, degrees**0.3))
    check(scorer("graph_filter", steps=steps, fade=fade), graph, expected, atol=1e-5)


@given(seeds, kinds_with_items, protocols, fades)
def test_low_pass(seed, kind, adapt, fade):
    graph = graph_of(seed, kind, adapt)
    links, degrees = normalised(graph)
    _, values, vectors = np.linalg.svd(links)
    # The library is exact here, as it draws ten vectors more than it keeps. The cut must not part equal values.
    factors = 15 + int(np.argmax(-np.diff(values[14:18])))
    kept = vectors[:factors][values[:factors] > 1e-4]
    expected = history(graph, fade) @ (kept.T @ kept * np.outer(degrees**-0.3, degrees**0.3))
    check(scorer("low_pass", factors=factors, fade=fade), graph, expected, atol=2e-3)


@given(seeds, kinds_with_items, protocols)
def test_sharp_neighbors(seed, kind, adapt):
    graph = graph_of(seed, kind, adapt)
    links, own = (dense.adjacency(each, "out") for each in (graph, graph.history))
    rarity = links.sum(axis=0).clip(1) ** -0.25
    first, second = (
        dense.divide(each, np.linalg.norm(each, axis=1, keepdims=True)) for each in (own * rarity, links * rarity)
    )
    check(scorer("user_knn", power=2, beta=0.25), graph, dense.nearest(first @ second.T, graph, 100) ** 2 @ links)
    check(scorer("item_knn", power=4), graph, own @ dense.nearest(dense.cosines(links.T), graph, 100).T ** 4)


@given(seeds)
def test_frozen_models_learn_from_train_and_ask_with_the_history(seed):
    graph = dense.random_holdout(seed, bipartite=True, adapt=frozen).graph
    links, own = (dense.adjacency(each, "out") for each in (graph, graph.history))
    assert own.sum() > links.sum()
    check(scorer("popularity"), graph, np.tile(links.sum(axis=0), (graph.size, 1)))
    inverse = np.linalg.inv(links.T @ links + 5 * np.eye(graph.size))
    check(scorer("ease", regularization=5), graph, own @ (np.eye(graph.size) - inverse / inverse.diagonal()), atol=1e-5)

    factors = scorer("implicit_mf", factors=3, regularization=2, alpha=4).fit(graph, 1).rows
    items, had = factors.right.astype(float), own[graph.size // 2 + 3, : graph.targets]
    solved = np.linalg.solve((items.T * (1 + 4 * had)) @ items + 2 * np.eye(3), items.T @ (5 * had))
    np.testing.assert_allclose(factors.left[graph.size // 2 + 3], solved, atol=1e-3)


def term_vectors(graph):
    terms, links = graph.terms.toarray(), dense.adjacency(graph, "out")
    counts, of_targets = links @ terms, terms[: graph.targets].any(axis=0)
    events, lengths = counts.sum(axis=0), links.sum(axis=1, keepdims=True)
    again = (counts * (counts - 1) / np.maximum(lengths - 1, 1)).sum(axis=0) / (events.clip(1) / links.sum())
    lift = (again + 5 * np.median(dense.divide(again, events)[events > 0])) / (events + 5)
    rarity = 1 + np.log((1 + np.where(of_targets, graph.targets, graph.size - graph.targets)) / (1 + terms.sum(axis=0)))
    weighted = terms * np.sqrt(rarity * np.where(of_targets, np.log(lift.clip(1.02)), 1))
    return weighted / np.linalg.norm(weighted, axis=1, keepdims=True)


@given(seeds, kinds_with_items, fades)
def test_content(seed, kind, fade):
    graph = dense.random_holdout(seed, **kind, adapt=dense.described).graph
    vectors, links = term_vectors(graph), dense.adjacency(graph, "out")
    check(
        scorer("content", fade=fade), graph, history(graph, fade) @ dense.nearest(vectors @ vectors.T, graph, 200) ** 3
    )
    active = vectors * links.any(axis=1)[:, None]
    check(scorer("content", by="peers"), graph, vectors @ dense.divide(active, active.sum(axis=0)).T @ links)
    if graph.items is None:
        check(scorer("content", by="profile"), graph, vectors @ vectors.T)


@given(seeds, kinds, st.sampled_from(["out", "in", "und"]))
def test_a_pairs_own_events(seed, kind, orientation):
    folds = []
    graph = dense.random_holdout(
        seed, **kind, adapt=lambda fold: folds.append(fold) or dense.described(fold, True)
    ).graph
    events, place = folds[0].seen.events, np.argsort(graph.nodes)
    events = events.take(events.first != events.second)

    def table(values, gather=np.add):
        gather.at(found := np.zeros((graph.size, graph.size)), (place[events.first], place[events.second]), values)
        return {"out": found, "in": found.T, "und": gather(found, found.T)}[orientation if graph.directed else "und"]

    own, ages = partial(scorer, orientation=orientation), (events.time.max() - events.time) / np.ptp(events.time)
    check(own("most_frequent"), graph, table(1))
    check(own("most_frequent", weighted=True, half_life=0.2), graph, table(events.value * 0.5 ** (ages / 0.2)))
    times = np.unique(graph.links.last)
    check(
        own("most_recent"), graph, np.searchsorted(times + 1, table(events.time + 1, np.maximum), "right") / len(times)
    )


@given(seeds, kinds_with_items)
def test_surroundings(seed, kind):
    graph = dense.random_holdout(seed, **kind, events=30, keep_unseen=True).graph
    links = dense.adjacency(graph, "und")
    step, distance = dense.divide(links, np.sqrt(np.outer(*[links.sum(axis=0)] * 2))), shortest_path(links)
    powers, (source, target) = [np.linalg.matrix_power(step, k) for k in range(13)], np.nonzero(1 - np.eye(graph.size))
    own = np.column_stack([(distance < np.inf).sum(axis=1), *(powers[k].diagonal() for k in range(2, 9))])
    between = [powers[k][source, target] for k in (*range(2, 9), 12)]
    apart = distance[source, target]
    expected = np.column_stack([own[source], own[target], apart < np.inf, *between, apart.clip(max=13) - 1])
    np.testing.assert_allclose(pair_surroundings(graph, source, target, 12), expected, rtol=1e-4)
