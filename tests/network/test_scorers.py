from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithlab.config.algorithm import Facts
from kithlab.config.registry import find
from kithlab.data.dataset import Events
from kithlab.network.graph import Graph
from kithlab.network.scorers import walks
from tests.network import dense

seeds = st.integers(0, 10**6)
orientations = st.sampled_from(["out", "in", "und", "mutual"])
strengths = st.fixed_dictionaries({"weighted": st.booleans(), "half_life": st.sampled_from([None, 0.3])})
kinds = st.sampled_from([{"directed": True}, {"directed": False}, {"exclude_followers": False}])
kinds_with_items = kinds | st.just({"bipartite": True})


def scorer(name, **params):
    return find(name, "contacts")[1](**params)


def check(setting, graph, expected, atol=1e-7):
    """As lists per user, and as one list, where an undirected pair gets the mean of its two scores."""
    scores = setting.fit(graph, 1)
    for overall in False, True:
        wanted = (expected + expected.T) / 2 if overall and not graph.directed else expected
        found = dense.fast_matrix(scores, graph, overall)
        np.testing.assert_allclose(found, wanted * dense.candidate_mask(graph, overall), rtol=1e-5, atol=atol)


@pytest.mark.parametrize(
    "name", ["common_neighbors", "jaccard", "cosine", "adamic_adar", "resource_allocation", "bm25"]
)
@given(seeds, kinds, orientations, orientations, orientations, strengths)
def test_neighborhood_scores(name, seed, kind, u, v, w, strength):
    graph = dense.random_holdout(seed, **kind).graph
    params = {"u": u, "v": v, **strength} | ({"w": w} if name in ("adamic_adar", "resource_allocation") else {})
    check(scorer(name, **params), graph, dense.neighborhood(name, graph, **params))


@given(seeds, kinds_with_items, strengths)
def test_popularity_and_preferential_attachment(seed, kind, strength):
    graph = dense.random_holdout(seed, **kind).graph
    links = dense.adjacency(graph, "out", **strength)
    check(scorer("popularity", **strength), graph, np.tile(links.sum(axis=0), (graph.size, 1)))
    check(scorer("preferential_attachment", **strength), graph, np.outer(links.sum(axis=1), links.sum(axis=0)))


@given(seeds, kinds_with_items, strengths, st.integers(1, 30))
def test_both_knns(seed, kind, strength, k):
    graph = dense.random_holdout(seed, **kind).graph
    links = dense.adjacency(graph, "out", **strength)
    check(scorer("user_knn", k=k, **strength), graph, dense.nearest(dense.cosines(links), graph, k) @ links)
    check(scorer("item_knn", k=k, **strength), graph, links @ dense.nearest(dense.cosines(links.T), graph, k).T)


@given(seeds, kinds_with_items, st.integers(1, 30))
def test_rp3beta(seed, kind, k):
    graph = dense.random_holdout(seed, **kind).graph
    links = dense.adjacency(graph, "out")
    forth, back = (dense.divide(each, each.sum(axis=1, keepdims=True)) ** 0.7 for each in (links, links.T))
    walk = dense.divide(back @ forth, links.sum(axis=0) ** 0.4)
    check(scorer("rp3beta", k=k, alpha=0.7, beta=0.4), graph, forth @ dense.nearest(walk, graph, k))


@pytest.mark.parametrize("name", ["user_knn", "item_knn", "rp3beta"])
def test_a_sweep_of_k_equals_each_k_alone(name):
    graph = dense.random_holdout(1).graph
    settings = [scorer(name, k=k, weighted=weighted) for k in (3, 1, 8) for weighted in (False, True)]
    swept = dict(type(settings[0]).fit_sweep(settings, graph, 1))
    for setting in settings:
        alone = dense.fast_matrix(setting.fit(graph, 1), graph)
        np.testing.assert_array_equal(dense.fast_matrix(swept[setting], graph), alone)


@given(seeds, kinds_with_items, st.sampled_from(["out", "und"]), st.sampled_from([9, 100]))
def test_ease_is_ridge_regression_of_each_column_on_the_others(seed, kind, orientation, max_nodes):
    graph = dense.random_holdout(seed, **kind).graph
    size = min(max_nodes, graph.targets)
    links = dense.adjacency(graph, "out") if graph.items else dense.adjacency(graph, orientation) + np.eye(graph.size)
    expected = np.zeros((graph.size, graph.size))
    for column in range(size):
        others = np.delete(links[:, :size], column, axis=1)
        ridge = np.linalg.solve(others.T @ others + 3 * np.eye(size - 1), others.T @ links[:, column])
        expected[:, column] = others @ ridge
    check(scorer("ease", regularization=3, orientation=orientation, max_nodes=max_nodes), graph, expected, 1e-5)


def test_ease_beyond_one_block_of_rows():
    graph = dense.random_holdout(0, nodes=700, events=6000).graph
    links = dense.adjacency(graph, "out") + np.eye(graph.size)
    precision = np.linalg.inv(links.T @ links + 20 * np.eye(graph.size))
    check(scorer("ease", regularization=20), graph, links @ (np.eye(graph.size) - precision / np.diag(precision)), 1e-5)


@given(seeds, kinds, strengths)
def test_local_path(seed, kind, strength):
    graph = dense.random_holdout(seed, **kind).graph
    links = dense.adjacency(graph, "out", **strength)
    check(scorer("local_path", beta=0.1, **strength), graph, links @ links + 0.1 * links @ links @ links)


@given(seeds, kinds, st.sampled_from(["out", "und"]), strengths)
def test_rooted_pagerank(seed, kind, orientation, strength):
    graph = dense.random_holdout(seed, **kind).graph
    expected = dense.pagerank(dense.adjacency(graph, orientation, **strength), 0.3)
    check(scorer("rooted_pagerank", orientation=orientation, tolerance=1e-10, **strength), graph, expected)


@given(seeds, kinds, st.sampled_from(["out", "und"]), strengths, st.sampled_from([0.05, 0.3]))
def test_rooted_pagerank_by_default_scores_every_pair(seed, kind, orientation, strength, restart):
    graph = dense.random_holdout(seed, nodes=40, keep_unseen=True, **kind).graph
    expected = dense.pagerank(dense.adjacency(graph, orientation, **strength), restart)
    setting = scorer("rooted_pagerank", orientation=orientation, restart=restart, **strength)
    check(setting, graph, expected, atol=0.005)
    with patch.object(walks, "_REMAINDER", 1e-9):
        check(setting, graph, expected, atol=1e-6)


def test_a_row_of_rooted_pagerank_does_not_depend_on_its_block():
    graph = dense.random_holdout(0, nodes=100, events=300).graph
    rows, some = scorer("rooted_pagerank", orientation="out").fit(graph, 1).rows, np.array([70, 3, 41])
    np.testing.assert_array_equal(rows(some), rows(graph.sources)[some])


@pytest.mark.parametrize("name", ["rooted_pagerank", "salsa"])
def test_walks_keep_200_candidates_only_on_large_data_or_with_a_tolerance(name):
    graph = dense.random_holdout(0, nodes=400, events=6000).graph

    def longest(**params):
        return np.count_nonzero(dense.fast_matrix(scorer(name, **params).fit(graph, 1), graph), axis=1).max()

    assert longest() > 300 and longest(tolerance=1e-5) == 200 and longest(keep=7) == 7
    with patch.multiple(walks, _AFFORDABLE=1e5, _TABULATED=10):
        assert longest() == 200


@pytest.mark.parametrize(
    ("name", "params", "nodes", "expected"),
    [
        ("rooted_pagerank", {}, 20_000, False),
        ("rooted_pagerank", {}, 100_000, True),
        ("rooted_pagerank", {"tolerance": 1e-4}, 100, True),
        ("rooted_pagerank", {"tolerance": 1e-4, "keep": 50}, 100_000, False),
        ("salsa", {}, 6000, False),
        ("salsa", {}, 6001, True),
        ("salsa", {"keep": 50}, 6001, False),
        ("ease", {}, 6000, False),
        ("ease", {}, 6001, True),
        ("ease", {"max_nodes": 100}, 6001, False),
        ("ease", {"max_nodes": 4000}, 5000, True),  # the default sweep's
        ("jaccard", {}, 100_000, False),
    ],
)
def test_what_a_default_cuts_short(name, params, nodes, expected):
    facts = Facts("links", nodes, nodes, 8 * nodes, 1e6, 1e6)
    assert scorer(name, **params).cut_short(facts) is expected


@given(seeds)
def test_rooted_pagerank_keeps_its_stated_error(seed):
    graph = dense.random_holdout(seed, directed=False, nodes=80, events=200).graph
    found = dense.fast_matrix(scorer("rooted_pagerank", tolerance=1e-3).fit(graph, 1), graph)
    shortfall = dense.pagerank(dense.adjacency(graph, "und"), 0.3) * dense.candidate_mask(graph) - found
    assert (shortfall > -1e-7).all() and (shortfall <= 1e-3 * graph.degree("und")).all()


@given(seeds, kinds)
def test_salsa_with_everyone_in_reach_in_the_circle(seed, kind):
    graph = dense.random_holdout(seed, keep_unseen=True, **kind).graph
    links, reach = dense.adjacency(graph, "out"), dense.pagerank(dense.adjacency(graph, "und"), 0.3) > 1e-12
    expected = np.zeros_like(links)
    for root, circle in enumerate(reach):
        follows, hubs = links * circle[:, None], circle / circle.sum()
        for _ in range(5):
            expected[root] = hubs @ dense.divide(follows, follows.sum(axis=1, keepdims=True))
            hubs = 0.7 * dense.divide(follows, follows.sum(axis=0)) @ expected[root]
            hubs[root] += 0.3
    check(scorer("salsa", tolerance=1e-12), graph, expected)
    check(scorer("salsa"), graph, dense.fast_matrix(scorer("salsa", keep=99).fit(graph, 1), graph))


def test_factorisation_solves_the_confidence_weighted_least_squares():
    """At a stationary point of Σ c (p − x·y)² + λ(‖X‖² + ‖Y‖²), with S = X Yᵀ = U Σ Vᵀ, (C ∘ (P − S)) V = λ U."""
    graph = dense.random_holdout(3).graph
    links = dense.adjacency(graph, "out", weighted=True)
    setting = scorer("implicit_mf", factors=3, alpha=4, regularization=2, iterations=300, weighted=True)
    scores = setting.fit(graph, 1).rows(graph.sources)
    left, _, right = np.linalg.svd(scores)
    np.testing.assert_allclose(((1 + 4 * links) * ((links > 0) - scores)) @ right[:3].T, 2 * left[:, :3], atol=0.02)


def test_random_is_uniform_and_seeded():
    graphs = [dense.random_holdout(seed, nodes=150, events=600).graph for seed in (0, 0, 1)]
    first, again, other = (dense.fast_matrix(scorer("random").fit(graph, 1), graph) for graph in graphs)
    values = first[dense.candidate_mask(graphs[0])]
    assert np.array_equal(first, again) and not np.array_equal(first[:99, :99], other[:99, :99])
    np.testing.assert_allclose(np.quantile(values, [0, 0.25, 0.5, 0.75, 1]), [0, 0.25, 0.5, 0.75, 1], atol=0.015)


def ages(times):
    """Of a chain of links at these times."""
    events = Events(np.arange(len(times)), np.arange(len(times)) + 1, time=np.array(times, float))
    graph = Graph.seen_in(dense.fold_of(events, events.take(slice(0)), len(times) + 1))
    return graph.age(graph.links.last)


@pytest.mark.parametrize("strays", [[-1e9], [1e9], [120], [-60, -1e6, 1e4, 1e9]])
def test_stray_times_change_no_other_age(strays):
    times = np.linspace(0, 100, 500)
    np.testing.assert_array_equal(ages([*times, *strays]), [*(100 - times) / 100, *np.less(strays, 0)])


@pytest.mark.parametrize(
    "times",
    [[2000, *[2001, 2002, 2003] * 99, 2004], [-30, *range(100)], [0, *[5] * 200, 6], [1, 2, 90]],
    ids=["thin years", "a slow start", "one busy moment", "few"],
)
def test_ages_of_clean_times_are_shares_of_their_span(times):
    np.testing.assert_array_equal(ages(times), (max(times) - np.array(times)) / np.ptp(times))
