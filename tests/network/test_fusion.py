import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from kithlab.base.hashing import salted, uniform
from kithlab.config.algorithm import Lesson
from kithlab.network.fusion import merging
from kithlab.network.fusion.classifiers import AdaBoost, DecisionTree, KnnClassifier
from kithlab.network.fusion.features import clustering
from kithlab.network.fusion.merging import Borda, RankLearn, learn_draws, replay_draws
from kithlab.network.fusion.pool import Pool, borda_points
from kithlab.network.fusion.stacked import Stacked
from kithlab.network.listing import Request
from kithlab.network.metrics import pair_metrics
from kithlab.network.ranking import Ranker
from kithlab.network.scorers.baselines import PreferentialAttachment, Random
from kithlab.network.scorers.neighborhood import Jaccard
from tests.network import dense


def test_the_papers_worked_example():
    a = [(1, 2), (1, 4), (5, 6), (6, 12), (5, 18), (3, 4), (4, 9), (7, 11), (2, 9)]
    b = [(5, 18), (1, 2), (8, 9), (5, 6), (7, 11), (6, 9), (1, 14), (2, 9), (3, 7)]
    starred, pairs = {(1, 4), (5, 6), (6, 12), (5, 18), (7, 11), (6, 9)}, sorted({*a, *b})
    lists = [np.array([pairs.index(pair) for pair in each]) for each in (a, b)]
    draws, merged = learn_draws(lists, np.array([pair in starred for pair in pairs]), window=5, top=2)
    assert list(draws) == [0, 1] and [pairs[place] for place in merged] == [(1, 2), (5, 18)]


@pytest.mark.parametrize("directed", [False, True])
def test_clustering_is_the_share_of_closed_triangles(directed):
    graph = dense.random_holdout(0, directed=directed).graph
    contacts = (dense.adjacency(graph, "und") > 0).astype(float)
    degree, closed = contacts.sum(axis=1), np.linalg.matrix_power(contacts, 3).diagonal()
    assert closed.any()
    assert clustering(graph) == pytest.approx(closed / np.maximum(degree * (degree - 1), 1))


def naive_learn(lists, relevant, window, top):
    draws, merged = [], []
    while len(merged) < top:
        left = {ranker: rest for ranker, each in enumerate(lists) if (rest := [p for p in each if p not in merged])}
        if not left:
            break
        last = {ranker: at for at, ranker in enumerate(draws)}
        best = min(left, key=lambda r: (-sum(relevant[p] for p in left[r][:window]), last.get(r, -1), r))
        draws.append(best)
        merged.append(left[best][0])
    return draws, merged


def naive_replay(lists, draws, scale, top):
    merged = []
    for position in range(top):
        wanted = lists[draws[min(int(position / scale), len(draws) - 1)]]
        if not (unused := [pair for pair in (*wanted, *lists[-1]) if pair not in merged]):
            break
        merged.append(unused[0])
    return merged


# Few distinct pairs make duplicates, short lists run out, and windows often outgrow their lists.
some_lists = st.lists(st.lists(st.integers(0, 14), unique=True, max_size=12), min_size=1, max_size=4)


@settings(max_examples=300)
@given(some_lists, st.lists(st.booleans(), min_size=15, max_size=15), st.integers(1, 14), st.integers(1, 20))
def test_learning_equals_a_naive_version(lists, relevant, window, top):
    found = learn_draws([np.int32(each) for each in lists], np.array(relevant), window, top)
    assert tuple(map(list, found)) == naive_learn(lists, relevant, window, top)


@settings(max_examples=300)
@given(some_lists, st.lists(st.integers(0, 3), min_size=1), st.sampled_from([0.5, 1, 1.3, 4]), st.integers(1, 20))
def test_replay_equals_a_naive_version(lists, draws, scale, top):
    draws = [draw % len(lists) for draw in draws]
    found = replay_draws([np.int32(each) for each in lists], 15, np.array(draws), scale, top)
    assert list(found) == naive_replay(lists, draws, scale, top)


@pytest.fixture(scope="module")
def pool():
    holdout = dense.random_holdout(0, directed=False, overall=True, nodes=400, events=2500)
    models = [scorer.fit(holdout.graph, 1) for scorer in (Jaccard(), PreferentialAttachment(), Random())]
    return Pool.of(
        [Ranker([model], holdout.candidates) for model in models], holdout.graph, Request(2000), True, 2000, 1
    )


def learned_scores(method, pool, labels):
    return method.learn([Lesson(pool, labels, int(labels.sum()))], 1)(pool, 1)


def precision_of(scores, pool, labels):
    order = np.lexsort((pool.hashes(), -scores))[: pool.top]
    return pair_metrics(labels[order] > 0, int(labels.sum()))["average_precision"]


def test_borda_gives_top_plus_one_minus_rank(pool):
    expected = np.zeros(len(pool))
    for places in pool.lists:
        for at, place in enumerate(places, 1):
            expected[place] += 2000 + 1 - at
    assert np.array_equal(Borda().learn([], 1)(pool, 1), expected)
    listing = pool.listing(expected)
    assert np.array_equal(pool.target[merging.inputs(pool)[-1]], listing.target)


LEARNERS = [RankLearn(), KnnClassifier(), DecisionTree(), AdaBoost(), Stacked()]


@pytest.mark.parametrize("method", LEARNERS, ids=str)
def test_with_no_lesson_a_learner_is_borda(pool, method):
    assert np.array_equal(method.learn([], 1)(pool, 1), borda_points(pool))


@pytest.mark.parametrize("method", LEARNERS, ids=str)
def test_ranklearn_learns_from_the_latest_lesson_and_the_others_from_all(pool, method):
    earlier, latest = (np.isin(np.arange(len(pool)), places[:600]).astype(np.int8) for places in pool.lists[:2])
    both = method.learn([Lesson(pool, earlier, 600), Lesson(pool, latest, 600)], 1)(pool, 1)
    assert np.array_equal(both, learned_scores(method, pool, latest)) == isinstance(method, RankLearn)


@pytest.mark.parametrize("method", LEARNERS, ids=str)
def test_learners_find_the_ranker_that_knows(pool, method):
    labels = np.zeros(len(pool), np.int8)
    labels[pool.lists[1][:600]] = 1
    half = uniform(salted(pool.hashes(), "halves")) < 0.5
    taught, unseen = pool.take(half), pool.take(~half)
    scores = method.learn([Lesson(taught, labels[half], int(labels[half].sum()))], 1)(unseen, 1)
    assert precision_of(scores, unseen, labels[~half]) > 0.85
    assert precision_of(borda_points(pool), pool, labels) < 0.6


def test_stacked_learns_which_nodes_are_in_demand(pool):
    lucky = np.random.default_rng(0).random(pool.graph.size) < 0.1
    labels = lucky[pool.source].astype(np.int8)
    assert precision_of(learned_scores(Stacked(), pool, labels), pool, labels) > 0.9


@pytest.mark.parametrize("hits", [0, 1, 20])
def test_with_few_labels_stacked_is_the_blend(pool, hits):
    labels = (np.arange(len(pool)) < hits).astype(np.int8)
    blend = np.mean([np.minimum(scores / np.sort(scores)[-200:].mean(), 10) for scores in pool.scores], axis=0)
    chances = learned_scores(Stacked(), pool, labels)
    # Some 2,000 misses stand for all.
    share = 2000 / (len(pool) - hits)
    sampled = (uniform(salted(pool.hashes(), f"sample of {pool.graph.stage}")) < share) & (labels == 0)
    odds = (hits + 0.5) * (blend + 0.01) / ((blend + 0.01)[sampled].sum() / share + 0.5)
    np.testing.assert_allclose(chances, odds / (1 + odds), rtol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_classifiers_arrays_give_scikit_learns_probabilities(seed):
    rng = np.random.default_rng(seed)
    (rows, new), weights = rng.normal(size=(2, 600, 3)), rng.uniform(1, 5, 600)
    hits = rows[:, 0] + rows[:, 1] * rows[:, 2] + rng.normal(size=600) > 1
    balanced = np.where(hits, 0.999 / hits.sum(), 1 / (~hits).sum())
    tree = DecisionTreeClassifier(max_depth=6, min_samples_leaf=5, random_state=seed)
    for method, theirs in [
        (DecisionTree(min_samples_leaf=5), tree.fit(rows, hits, weights)),
        (AdaBoost(estimators=20), AdaBoostClassifier(n_estimators=20, random_state=seed).fit(rows, hits, balanced)),
        (KnnClassifier(k=7), KNeighborsClassifier(7).fit(rows, hits)),
    ]:
        found = method.train(rows, hits, weights, seed)(new, 1)
        np.testing.assert_allclose(found, theirs.predict_proba(new)[:, 1], atol=1e-12, err_msg=repr(method))
