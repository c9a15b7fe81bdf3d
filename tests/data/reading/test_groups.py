from itertools import combinations

import numpy as np
import pytest

from kithlab.data.reading import lists
from kithlab.errors import KithlabError

PAIRS = [("a", "b", 2010), ("a", "c", 2010), ("b", "c", 2010), ("a", "b", 2012)]


@pytest.mark.parametrize(
    "text",
    [
        "year\tauthors\n2010\tc|a|b\n2011\td\n2012\ta|b\n",
        "year,authors\n2010,c; a; b;\n2011,d\n2012,a; b\n",
        'year,authors\n2010,"c, a, b"\n2011,d\n2012,"a, b"\n',
        "title,year,author\nx,2010,c and a and b\ny,2011,d\nz,2012,a and b\n",
        "year\tauthors\n2010\t['c', 'a', 'b']\n2011\t['d']\n2012\t['a', 'b']\n",
        "paper,author,year\n1,c,2010\n2,d,2011\n3,a,2012\n1,a,2010\n3,b,2012\n1,b,2010\n",
    ],
)
def test_ways_to_write_groups(read, events, text):
    log = read(text, "links")
    assert events(log) == PAIRS
    assert (log.grouped, log.dropped) == (True, {"groups of one member": 1})


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("authors\nAl A|Bo B\nCy C|Di D\n", {}),
        ("Al A|Bo B\nCy C|Di D\n", {"member_separator": "|"}),
        ("Al A|Bo B\nCy C|Di D\n", {"columns": {"members": 1}}),
    ],
)
def test_a_file_of_one_column(read, events, text, settings):
    assert events(read(text, "links", **settings)) == [("Al A", "Bo B"), ("Cy C", "Di D")]


def test_expansion_equals_a_naive_one(read, events):
    random = np.random.default_rng(0)
    papers = [[f"n{n}" for n in random.integers(12, size=random.integers(9))] for _ in range(200)]
    text = "year,authors\n" + "".join(f"{year},{'|'.join(names)}\n" for year, names in enumerate(papers))
    log = read(text, "links", max_group_size=5)
    sets = [sorted(set(names)) for names in papers]
    kept = [(year, names) for year, names in enumerate(sets) if len(names) <= 5]
    assert events(log) == [(a, b, year) for year, names in kept for a, b in combinations(names, 2)]
    assert log.dropped["groups of more than 5 members"] == len(sets) - len(kept)
    assert log.dropped["groups with no members"] == sets.count([])
    repeats = sum(map(len, papers)) - sum(map(len, sets))
    assert log.changed == {"members named twice in a group counted once": repeats}


def test_memberships_as_users_and_items(read, events):
    log = read("group,member\ng,a\ng,b\n", bipartite=True)
    assert (events(log), log.grouped, log.bipartite) == ([("a", "g"), ("b", "g")], False, True)


@pytest.mark.parametrize("cell", ["{};{}", "\"['{}', '{}']\""])
def test_papers_that_share_a_title_stay_apart(read, events, cell):
    papers = [(f"P{n}", f"a{n}", f"b{n}") for n in range(30)] + [("Editorial", "w", "x"), ("Editorial", "y", "z")]
    log = read("title,author\n" + "".join(f"{title},{cell.format(*names)}\n" for title, *names in papers), "links")
    assert events(log) == [paper[1:] for paper in papers]
    assert log.settled.columns.members == 2


def test_refusals(read, monkeypatch):
    with pytest.raises(KithlabError, match="--member-separator"):
        read('year,authors\n2010,"Doe, Jo, Roe, Al"\n2011,"Doe, Jo"\n', "links")
    with pytest.raises(KithlabError, match=r"line 3: the time '2011' differs"):
        read("paper,author,year\n1,a,2010\n1,b,2011\n", "links")
    monkeypatch.setattr(lists, "MAX_PAIRS", 2)
    with pytest.raises(KithlabError, match=r"3 pairs.*--max-group-size"):
        read("year,authors\n2010,a|b|c\n", "links")
