import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from kithlab.data.dataset import Events
from kithlab.network.holdout import Holdout
from kithlab.network.listing import Request
from kithlab.network.metrics import UserLists, pair_metrics
from kithlab.network.ranking import rank
from kithlab.network.scorers.knn import UserKnn
from tests.network import dense


@given(st.integers(0, 10**6), st.booleans(), st.integers(1, 12))
def test_list_metrics_follow_their_definitions(seed, directed, k):
    holdout = dense.random_holdout(seed, directed)
    graph, relevant = holdout.graph, holdout.relevant.toarray() > 0
    listing = rank(UserKnn(k=2).fit(graph, 1), holdout.candidates, Request(15))
    followers, rows, novelty, shown = dense.adjacency(graph, "in").sum(axis=1), [], [], set()
    for user in np.flatnonzero(relevant.any(axis=1)):
        listed = listing.target[listing.source == user][:k]
        ranks, possible = np.flatnonzero(relevant[user, listed]) + 1, min(k, relevant[user].sum())
        rows.append(
            {
                "precision": len(ranks) / k,
                "reciprocal_precision": (relevant[user, listed] & relevant[listed, user]).sum() / k,
                "recall": len(ranks) / relevant[user].sum(),
                "ndcg": sum(1 / np.log2(ranks + 1)) / sum(1 / np.log2(np.arange(possible) + 2)),
                "map": sum(found / at for found, at in enumerate(ranks, 1)) / possible,
                "mrr": 1 / ranks[0] if len(ranks) else 0,
            }
        )
        novelty += [np.mean(1 - followers[listed] / graph.size)] if len(listed) else []
        shown |= set(listed)
    expected = {name: np.mean([row[name] for row in rows]) for name in rows[0]}
    expected |= {"epc": np.mean(novelty), "coverage": len(shown) / graph.size}
    assert UserLists(listing, holdout, [k]).means() == pytest.approx({f"{n}@{k}": v for n, v in expected.items()})


def test_pair_metrics_by_hand():
    # Hits at 1 and 3 of four relevant pairs: precisions 1 and 2/3, and F = 2·2 / (3 + 4) at the second.
    found = pair_metrics(np.array([True, False, True, False]), relevant=4)
    assert found == pytest.approx({"average_precision": (1 + 2 / 3) / 4, "best_f1": 4 / 7})
    assert pair_metrics(np.array([], bool), 4) == {"average_precision": 0, "best_f1": 0}


@given(st.lists(st.booleans(), min_size=2).filter(any))
def test_average_precision_is_scikit_learns_when_the_list_holds_every_relevant_pair(hits):
    found = pair_metrics(np.array(hits), sum(hits))["average_precision"]
    assert found == pytest.approx(average_precision_score(hits, -np.arange(len(hits))))


def test_held_out_links_that_are_no_candidates_are_counted():
    def links(*pairs):
        return Events(*np.int32(pairs).T)

    seen, held_out = links((0, 1), (1, 2), (2, 3)), links((0, 1), (1, 0), (0, 4), (0, 2), (2, 0), (0, 3))
    holdout, counts = Holdout.of(dense.fold_of(seen, held_out, 5), overall=False)
    foes = {"to_an_earlier_foe": 0, "held_out_foes": 0, "relevant_with_a_new_node": 0, "repeats_of_a_known_link": 1}
    assert counts == {"held_out": 5, "relevant": 3, "with_an_unseen_node": 1, "to_a_follower": 1} | foes
    assert sorted(holdout.relevant.data) == [1, 2, 2]
