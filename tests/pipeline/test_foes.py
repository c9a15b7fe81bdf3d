"""A pair that weighs 0 or less is no link: no evidence, no hit, no candidate and no reason."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kithlab
from kithlab.config.source import Source
from kithlab.data import plain
from kithlab.data.dataset import Events
from kithlab.data.ingest import facts_of, read_dataset
from kithlab.data.scale import Scale
from kithlab.errors import KithlabError
from kithlab.network.graph import Graph, Links
from kithlab.network.holdout import Holdout
from tests.network import dense

FOES = "pairs that weigh 0 or less, taken as foes and not as links"
STAR = [(0, 1, 1), (0, 2, 1), (0, 3, 1), (0, 4, 1)]


def events(rows):
    source, target, *numbers = np.array(rows, float).T
    return Events(source.astype(np.int32), target.astype(np.int32), *numbers)


def fold(seen, held_out=((0, 1, 1),), directed=True):
    return dense.fold_of(events(seen), events(held_out), 6, directed)


def fitted(rows, directed=True):
    log = pd.DataFrame(rows, columns=["source", "target", "weight"])
    return kithlab.fit(log, "common_neighbors", data={"directed": directed})


def pairs(graph, source, target):
    return set(zip(graph.nodes[source].tolist(), graph.nodes[target].tolist(), strict=True))


def ingest(tmp_path, text, task="contacts", test=""):
    (path := tmp_path / "log.txt").write_text(text)
    (later := tmp_path / "test.txt").write_text(test)
    dataset, about = read_dataset(Source(path=str(path)), {"test": str(later)} if test else {}, task, 0)
    return dataset, facts_of(dataset, task), about


def test_the_sum_decides_and_only_friendly_events_date_a_link():
    rows = [(0, 1, 3, 1), (0, 1, -1, 9), (0, 2, 1, 2), (0, 2, -1, 3), (0, 3, 0, 4)]
    links, foes = Links.with_foes(events(rows + [(0, 4, weight, 5) for weight in (0.1, 0.3, -0.4)]), True)
    assert [column.tolist() for column in vars(links).values() if column is not None] == [[0], [1], [2], [1], [1]]
    assert foes.target.tolist() == [2, 3, 4]


@pytest.mark.parametrize("directed", [True, False])
def test_a_foe_is_no_evidence_and_no_candidate(tmp_path, directed):
    plain.save(tmp_path / "graph", Graph.seen_in(fold([*STAR, (1, 2, -10), (3, 5, -1)], directed=directed)))
    graph, without = plain.load(tmp_path / "graph"), Graph.seen_in(fold(STAR, directed=directed))
    assert graph.size == 5 and (graph.adjacency("und", True) != without.adjacency("und", True)).nnz == 0
    models = [fitted(rows, directed) for rows in ([*STAR, (1, 2, -10), (3, 5, -1)], STAR)]
    now, before = ({*map(tuple, model.recommend().iloc[:, :2].to_numpy().tolist())} for model in models)
    assert before - now == ({(1, 2)} if directed else {(1, 2), (2, 1)})


def test_a_foe_is_no_reason_even_if_it_follows():
    lists = fitted([*STAR, (1, 0, -5)]).recommend([1, 3], among=[2], reasons=True)
    assert list(lists["reason"]) == ["some shared contacts", "1 shared contact: 0"]


def test_held_out_foes_are_counted_and_never_relevant():
    held_out = [(1, 2, 5), (2, 1, 1), (3, 4, 2), (3, 4, -2), (4, 1, -10), (0, 1, -1)]
    holdout, counts = Holdout.of(fold([*STAR, (1, 2, -1)], held_out), False)
    assert pairs(holdout.graph, *holdout.relevant.nonzero()) == {(2, 1)}
    expected = {"held_out": 2, "relevant": 1, "to_an_earlier_foe": 1, "held_out_foes": 3}
    assert {name: count for name, count in counts.items() if count} == expected
    assert Holdout.of(fold([(1, 2, -1)], held_out), False)[1]["relevant"] == 0


def test_a_held_out_rating_of_0_is_no_foe():
    rated = fold(STAR, [(1, 2, 0)])
    rated = replace(rated, seen=replace(rated.seen, scale=Scale.of(np.array([0.0, 1.0]), None, None)))
    assert Holdout.of(rated, False)[1]["relevant"] == 1


@pytest.mark.parametrize(
    ("text", "links", "foes", "weighted"),
    [
        ("from,to,sign\na,b,1\nb,c,1\nc,a,-1\nc,a,-1\n", 2, 1, False),
        ("from,to,weight\na,b,1\nb,c,1\nc,a,-7\n", 2, 1, False),
        ("from,to,weight\na,b,1\nb,c,4\nc,a,-7\n", 2, 1, True),
        ("from,to,label\na,b,1\na,b,1\nb,c,1\nc,a,0\n", 2, 1, True),
        ("SOURCE,TARGET,RATING\na,b,10\nb,c,0\nc,a,-10\n", 2, 1, False),
        ("% sym dynamic\n1 2 +1 1\n2 1 -1 2\n1 2 +1 3\n2 3 +1 4\n3 4 +1 5\n3 4 -1 6\n", 2, 1, False),
    ],
)
def test_counts_and_facts(tmp_path, text, links, foes, weighted):
    dataset, facts, about = ingest(tmp_path, text)
    assert facts.links == about["links"] == len(Graph.seen_in(dataset.whole()).links) == links
    assert (about["changed"][FOES], facts.weighted) == (foes, weighted)


def test_ratings_below_0_all_count(tmp_path):
    assert ingest(tmp_path, "user,item,rating\na,x,-1\nb,x,0\nb,y,2\n", "ratings")[1].links == 3


def test_nothing_but_foes_is_refused(tmp_path):
    with pytest.raises(KithlabError, match="sign=none"):
        ingest(tmp_path, "from,to,label\na,b,0\nb,c,0\n")
    with pytest.raises(KithlabError, match="sign=none"):
        kithlab.recommend(pd.DataFrame([(1, 2, -1)], columns=["from", "to", "weight"]), "popularity")


@pytest.mark.parametrize("column", ["weight", "sign", "rating"])
@pytest.mark.parametrize("weighted", [False, True])
def test_recommend_reads_foes_for_any_scorer(column, weighted):
    links = pd.DataFrame([*STAR, (1, 2, -1)], columns=["source", "target", column])
    found = kithlab.recommend(links, "common_neighbors", weighted=weighted)
    assert set(found[found["source"] == 1]["target"]) == {3, 4} and set(found["score"]) == {1}


def test_only_the_test_file_has_labels(tmp_path):
    dataset, facts, about = ingest(tmp_path, "from,to\na,b\nb,c\n", "links", "from,to,label\na,c,1\nb,d,0\n")
    assert dataset.events.value.tolist() == [1, 1, 1, 0]
    assert (facts.links, facts.weighted, about["changed"][FOES]) == (2, False, 1)
    assert ingest(tmp_path, "from,to,weight\na,b,2\n", "links", "from,to\na,c\n")[0].events.value.tolist() == [2, 1]
    with pytest.raises(KithlabError, match="same columns"):
        ingest(tmp_path, "from,to,time\na,b,2\n", "links", "from,to\na,c\n")


def test_a_test_file_spells_ids_as_its_training_file_does(tmp_path):
    dataset = ingest(tmp_path, "user,item\n1,16.0\n2,16.5\n", test="user,item\n2.0,16.0\n")[0]
    assert dataset.ids.text.to_pylist() == ["1", "2", "16.0", "16.5"]
