import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import kithlab
from kithlab.cli.commands import config_for
from kithlab.config.source import Source
from kithlab.errors import KithlabError


def rated(ratings):
    return "user,item,rating\n" + "".join(f"u{n % 7},i{n},{rating}\n" for n, rating in enumerate(ratings))


@pytest.mark.parametrize("word", ["", "NA", "NULL", "None", "#N/A", "nan", r"\N"])
@pytest.mark.parametrize("role", range(4))
@pytest.mark.parametrize("row", [0, 2])
@pytest.mark.parametrize("header", ["user,item,rating,time\n", ""])
def test_among_numbers_a_word_is_plainly_missing(read, events, word, role, row, header):
    rows = [[f"{n}", f"{n + 10}", f"{n % 3 + 1}", f"{1700000000 + n}"] for n in range(1, 7)]
    expected = [(a, b, int(c), int(d)) for a, b, c, d in rows[:row] + rows[row + 1 :]]
    rows[row][role] = word
    log = read(header + "".join(",".join(cells) + "\n" for cells in rows), "ratings")
    assert (events(log), log.dropped) == (expected, {f"rows with no {['user', 'item', 'rating', 'time'][role]}": 1})


def test_among_names_it_is_a_question_that_missing_settles(read, events):
    text = "from,to\nZA,NA\nNA,BW\nBW,NULL\nBW,ZA\nZA,\n"
    with pytest.raises(KithlabError, match=r"line 3: the source 'NA'.*--missing 'NA,NULL'.*--missing 'NULL'"):
        read(text)
    assert events(read(text, missing=["NA"])) == [("BW", "ZA")]
    assert [len(read(text, missing=cells).first) for cells in (["NULL"], [])] == [3, 4]


def test_minus_one_among_ids(read):
    with pytest.raises(KithlabError, match="the target '-1' may mean no value"):
        read("from,to\n1,2\n2,-1\n")
    assert len(read("from,to\n1,2\n2,-1\n", missing=[-1]).first) == 1
    assert len(read("from,to\n1,-2\n2,-1\n").first) == 2


@pytest.mark.parametrize(
    ("code", "others"),
    [(-1, [1, 2, 5]), (-1, [0, 4, 10]), (99, [-9.5, 0.25, 8]), (-99, [1, 3, 5]), (0, [5, 6, 9]), (0, [1, 2, 3, 4, 5])],
)
def test_a_code_among_ratings(read, code, others):
    text = rated([f"{code:.1f}"] * 40 + others * 5)
    with pytest.raises(KithlabError, match=rf"line 2: .*rows: 40.*--missing '{code}'"):
        read(text, "ratings")
    log = read(text, "ratings", missing=[code])
    assert (log.value.tolist(), log.dropped) == (others * 5, {"rows with no rating": 40})
    assert len(read(text, "ratings", missing=[]).value) == 40 + 5 * len(others)


@pytest.mark.parametrize(
    "ratings", [[0, 0, 0, 1], [-1, 1, 1], [-1, 0, 0, 1], range(11), range(-2, 3), range(101), [0, *range(1, 6), 1, 1]]
)
def test_ratings_that_raise_no_question(read, ratings):
    assert len(read(rated([*ratings] * 30), "ratings").value) == 30 * len(ratings)


def test_an_unrated_item_is_no_foe_by_accident(read):
    with pytest.raises(KithlabError, match="--missing '-1'"):
        read(rated([-1, 7, 9, 10]))


def test_a_code_that_is_also_an_id_is_offered_for_the_ratings_alone(read, events):
    text = "user,item,rating\n99,1,4\n98,1,99\n98,2,2\n"
    with pytest.raises(KithlabError, match="--missing 'rating=99'"):
        read(text, "ratings")
    assert events(read(text, "ratings", missing=["rating=99"])) == [("99", "1", 4), ("98", "2", 2)]
    assert events(read(text, "ratings", missing=[99])) == [("98", "2", 2)]


def test_all_questions_come_at_once(read):
    text = "sender;from;to;weight;date\nann;web;None;1,234;03/01/2024\nbob;app;ann;2;04/01/2024\n"
    with pytest.raises(KithlabError, match=r"(?s)--columns source=1.*--decimal.*--day-first.*--missing"):
        read(text)
    assert len(read(text, columns={"source": 1}, decimal=",", day_first=True, missing=["None"]).first) == 1


def test_ways_to_state_it():
    assert Source(path="x", **yaml.safe_load("missing: [NA, -1, 9999-12-31]")).missing == ("NA", "-1", "9999-12-31")
    assert "NULL" in Source(path="x", **yaml.safe_load("missing: [NULL]")).missing
    for words, cells in (["NA,-1"], ["NA", "-1"]), (["NA", "-1"], ["NA", "-1"]), ([""], []):
        assert config_for(Path("x"), {"task": "links", "missing": words})["studies"]["x"]["data"]["missing"] == cells


def test_a_shops_invoices(read, events):
    lines = [
        "1,A7,Mug,6,2021-05-01 09:00,2.5,17,UK",
        "2,B8,Pen,1,2021-05-02 09:00,1,,UK",
        "C3,A7,Mug,-6,2021-05-03 09:00,2.5,17,UK",
    ]
    log = read("\n".join(["InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country", *lines]))
    assert [event[:3] for event in events(log)] == [("17", "A7", 6), ("17", "A7", -6)]
    assert (log.bipartite, log.time_kind, log.dropped) == (True, "date", {"rows with no user": 1})


@given(st.lists(st.tuples(*[st.none() | st.integers(1, 9)] * 3), max_size=30))
def test_a_frame_with_holes_is_its_complete_rows(rows):
    frame = pd.DataFrame([(1, 2, 3), *rows], columns=["source", "target", "weight"], dtype=float)
    np.testing.assert_array_equal(kithlab.read(frame, columns={"weight": 3}), frame.dropna())


def test_a_frame_keeps_its_answer_and_pairs_are_never_dropped():
    links = kithlab.read(pd.read_csv(io.StringIO("from,to\nNA,ZA\nZA,BW"), na_filter=False), missing=[])
    assert kithlab.recommend(links, "common_neighbors", u="out")["source"].tolist() == ["NA"]
    train = pd.DataFrame({"user": [1, 1, 2], "item": 7, "rating": [1, 2, 5], "time": [None, 1, 1]})
    assert list(kithlab.predict_ratings(train, train, "user_mean")) == [2, 2, 5]
    with pytest.raises(KithlabError, match="one user and one item"):
        kithlab.predict_ratings(train, pd.DataFrame({"user": [1, None], "item": 7}), "user_mean")
