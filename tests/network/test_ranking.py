import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import roc_auc_score

from kithlab.errors import KithlabError
from kithlab.network.listing import Request
from kithlab.network.metrics import Roc
from kithlab.network.ranking import Ranker, merge, rank, rank_each
from kithlab.network.scorers.baselines import Popularity, PreferentialAttachment, Random
from kithlab.network.scorers.ease import Ease
from kithlab.network.scorers.knn import UserKnn
from kithlab.network.scorers.neighborhood import AdamicAdar, CommonNeighbors, Jaccard, ResourceAllocation
from kithlab.network.scores import ByTarget, Dense, Product
from tests.network import dense

ORIENTATIONS = ["out", "in", "und", "mutual"]
scorers = st.sampled_from(
    [
        CommonNeighbors(),
        Jaccard(),
        ResourceAllocation(),
        UserKnn(k=3),
        Popularity(),
        PreferentialAttachment(),
        Random(),
        Ease(regularization=1, max_nodes=12),
    ]
)
holdouts = st.builds(
    dense.random_holdout,
    st.integers(0, 10**6),
    directed=st.booleans(),
    overall=st.booleans(),
    nodes=st.sampled_from([30, 200]),
    exclude_followers=st.booleans(),
)


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(vars(first).values(), vars(second).values(), strict=True))


@given(holdouts, scorers, st.integers(1, 40))
def test_lists_are_the_best_pairs_with_ties_by_hash(holdout, scorer, top):
    graph, scores = holdout.graph, scorer.fit(holdout.graph, 1)
    matrix, ties = dense.fast_matrix(scores, graph, holdout.overall), dense.tie_order(graph)
    pairs = sorted(zip(*np.nonzero(matrix), strict=True), key=lambda at: (matrix[at], ties[at]))[::-1]
    groups = [pairs] if holdout.overall else [[pair for pair in pairs if pair[0] == node] for node in range(graph.size)]
    listing = rank(scores, holdout.candidates, Request(top))
    assert list(zip(listing.source, listing.target, strict=True)) == [pair for group in groups for pair in group[:top]]


@pytest.mark.parametrize("scorer", [Jaccard(), Popularity(), PreferentialAttachment(), Ease(max_nodes=12), Random()])
@given(holdout=holdouts)
def test_auc_is_scikit_learns_over_all_candidates(holdout, scorer):
    graph, scores = holdout.graph, scorer.fit(holdout.graph, 1)
    mask, matrix = dense.candidate_mask(graph, holdout.overall), dense.fast_matrix(scores, graph, holdout.overall)
    thresholds = np.unique(rank(scores, holdout.candidates, Request(asked=holdout.pairs)).answers)
    roc = Roc(rank(scores, holdout.candidates, Request(5, asked=holdout.pairs, thresholds=thresholds)))
    assert roc.auc() == pytest.approx(roc_auc_score(holdout.relevant.toarray()[mask] > 0, matrix[mask]), abs=1e-12)
    assert np.trapezoid(*roc.curve()[::-1]) == pytest.approx(roc.auc(), abs=0.002)


@given(holdouts, scorers, st.lists(st.integers(0, 15), min_size=1, max_size=3))
def test_ranges_of_users_merge_exactly(holdout, scorer, cuts):
    scores, candidates = scorer.fit(holdout.graph, 1), holdout.candidates
    asked = {"asked": holdout.pairs, "thresholds": np.float32([0, 0.5, 1, 2])}
    parts = [rank(scores, candidates, Request(7, part, **asked)) for part in np.split(candidates.sources, sorted(cuts))]
    assert same(merge(parts, candidates, 7), rank(scores, candidates, Request(7, **asked)))


@pytest.mark.parametrize("overall", [False, True])
@pytest.mark.parametrize("scorer", [CommonNeighbors(), Popularity(), Random()])
def test_the_thread_count_changes_nothing(scorer, overall):
    holdout = dense.random_holdout(0, overall=overall, nodes=2000, events=9000)
    scores, request = scorer.fit(holdout.graph, 1), Request(50, None, holdout.pairs, np.float32([0.5, 1, 2]))
    assert same(*(rank(scores, holdout.candidates, request, threads) for threads in (1, 3)))


@pytest.mark.parametrize("scale", [1e-30, 1, 3, 1e30])
@pytest.mark.parametrize("jaccard", [False, True])
@pytest.mark.parametrize("density", [0.1, 1])
def test_sums_at_the_edge_of_a_float32_tie_fall_on_the_right_side(scale, jaccard, density):
    holdout, rng = dense.random_holdout(0, nodes=400, events=2000), np.random.default_rng(0)
    graph, size = holdout.graph, holdout.graph.size
    sums = (1 + rng.integers(-6, 7, (size, size)) * 2.0**-25) * (rng.random((size, size)) < density) * scale
    sizes = (np.full(size, float(scale)),) * 2 if jaccard else None
    scores = Product(sparse.eye_array(size, format="csr"), sparse.csr_array(sums), sizes=sizes)
    matrix = (sums / (2.0 * scale - sums) if jaccard else sums).astype(np.float32) * dense.candidate_mask(graph)
    best = np.lexsort((dense.tie_order(graph), matrix))[:, :-6:-1]
    assert np.array_equal(rank(scores, holdout.candidates, Request(5)).target, best.ravel())


def weighings(u, v):
    return [kind(u=u, v=v, w=w) for kind in (AdamicAdar, ResourceAllocation) for w in ORIENTATIONS]


@given(holdouts, st.sampled_from(ORIENTATIONS), st.sampled_from(ORIENTATIONS), st.sampled_from([3, 4]))
def test_settings_in_one_traversal_equal_each_alone(holdout, u, v, count):
    models = [setting.fit(holdout.graph, 1) for setting in [CommonNeighbors(u=u, v=v), *weighings(u, v)[3:]][:count]]
    request = Request(4, asked=holdout.pairs)
    for together, alone in zip(Ranker(models, holdout.candidates).each(request), models, strict=True):
        assert same(together, rank(alone, holdout.candidates, request))


def test_asymmetric_models_on_the_same_paths_keep_their_own_scores_in_an_undirected_list():
    holdout = dense.random_holdout(0, directed=False, overall=True, nodes=3000, events=40_000)
    links, degree, request = holdout.graph.adjacency("und"), holdout.graph.degree("und"), Request(50)
    models = {power: Product(links, links, weights=degree**-power) for power in (0.5, 1, 2)}
    for power, listing in rank_each(models.items(), holdout.candidates, request):
        assert same(listing, rank(models[power], holdout.candidates, request))


def test_four_weighings_share_a_traversal_and_jaccard_shares_none(monkeypatch):
    holdout, traversals = dense.random_holdout(0, nodes=3000, events=40_000), []
    monkeypatch.setattr(Ranker, "each", lambda ranker, *_: traversals.append(ranker.used) or [None] * ranker.used)
    settings = [
        setting
        for u in ORIENTATIONS
        for v in ORIENTATIONS
        for setting in [CommonNeighbors(u=u, v=v), Jaccard(u=u, v=v), *weighings(u, v)]
    ]
    list(rank_each(((each, each.fit(holdout.graph, 1)) for each in settings), holdout.candidates, Request(10)))
    assert traversals == [1, 1, 4, 4] * 16


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (lambda n: Product(-sparse.eye_array(n, format="csr"), sparse.eye_array(n, format="csr")), "positive"),
        (lambda n: Product(sparse.eye_array(n - 1, format="csr"), sparse.eye_array(n, format="csr")), "is needed"),
        (lambda n: Dense(lambda rows: np.full((len(rows), n), np.nan)), "not finite"),
        (lambda n: ByTarget.of(np.ones(n - 1)), "for each of the"),
        (lambda n: ByTarget.of(-np.ones(n)), "not below 0"),
        (lambda n: Dense(lambda rows: np.ones((len(rows), n + 1))), "shape"),
        (sparse.eye_array, "must return a Product"),
    ],
)
def test_malformed_scores_never_reach_the_kernel(scores, message):
    holdout = dense.random_holdout(0)
    with pytest.raises(KithlabError, match=message):
        rank(scores(holdout.graph.size), holdout.candidates, Request(3))


def test_no_kernel_reads_past_an_array(tmp_path):
    """numba's cache does not know of the checks, so they get one of their own."""
    checks = "lists_are_the_best or auc_is_scikit or one_traversal"
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "KITHLAB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-xq", __file__, "-k", checks]
    done = subprocess.run(command, env=checked, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
