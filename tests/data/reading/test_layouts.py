"""Rows that are not simply one event with its ids first."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kithlab
from kithlab.errors import KithlabError

PAIRS = [(f"{n % 9 + 1}", f"{(n * n + 3) % 7 + 2}") for n in range(30)]


def lines(pattern, header=""):
    return header + "".join(pattern.format(a=a, b=b, n=n, step=20 * n + 100) + "\n" for n, (a, b) in enumerate(PAIRS))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("dest_account,origin_account", "{b},{a}"),
        ("destination_airport,origin_airport", "{b},{a}"),
        ("nameDest,step_kind,nameOrig", "{b},x,{a}"),
        ("end_station_id,start_station_id", "{b},{a}"),
        ("cited,citing", "{b},{a}"),
        ("productHash,customerHash", "{b},{a}"),
        ("i,u", "{b},{a}"),
        (",0,1", "{n},{a},{b}"),
        ("Unnamed: 0,mentor,pupil", "{n},{a},{b}"),
        ("from,to,date_of_birth", "{a},{b},198{a}-01-13"),
        ('"from" "to"', '"{step}" "{a}" "{b}"'),
        ("from\tto", "{a}\t{b}\t"),
        ("from,to,features", "{a},{b},0.1,0.2"),
        ("note,from,to", '"the "big, bad" one",{a},{b}'),
        ("from,to,note", '{a},{b},"never closed'),
    ],
)
def test_the_ids_are_found(read, events, header, row):
    assert events(read(lines(row, header + "\n"))) == PAIRS


def test_ids_that_say_what_they_are(read, events):
    assert events(read("item7,user3,4\nitem8,user3,2\n", "ratings")) == [("user3", "item7", 4), ("user3", "item8", 2)]


def test_surplus_cells_only_where_they_cannot_shift_a_used_one(read, events):
    assert events(read("from,to,note\na,b,hi\nb,c,well, well, well\nc,a,bye\n")) == [("a", "b"), ("b", "c"), ("c", "a")]
    for header, row in (
        ("note,from,to", "x,y,b,c"),
        ("from,to,note", "Doe, J.,b,x"),
        ("from,to,weight,note", "a,b,2,5,x"),
    ):
        regular = ",".join("a" if name != "weight" else "1" for name in header.split(","))
        with pytest.raises(KithlabError, match=r"line 3: .* too long"):
            read("\n".join([header, regular, row, regular]))


def test_only_plausible_answers_are_offered(answers):
    assert answers(lines("{step} {a} {b}"))[1] == [{"time": 1, "source": 2, "target": 3}]
    assert answers(lines("{n},{a},{b}"))[1][0] == {"source": 2, "target": 3}
    assert answers(lines("{a} knows {b}"))[1] == [{"source": 1, "target": 3}]
    assert all("weight" not in answer for answer in answers(lines("{a} {b} 201{a}"))[1])
    assert answers(lines("{b},{a},x", "dest_city,origin_city,carrier\n"))[1] == [{"source": 2, "target": 1}]


@pytest.mark.parametrize(
    ("header", "row"), [("from,to,met", "{a},{b},198{a}-01-13"), ("user,movie,year", "{a},{b},199{b}")]
)
def test_a_date_that_belongs_to_an_id_is_a_question(answers, header, row):
    assert answers(lines(row, header + "\n"))[1] == [{"time": "none"}, {"time": 3}]


def test_small_weights_that_are_also_ids_raise_no_question(read):
    log = read("".join(f"u{n % 7},{n % 25 + 1},{n % 3 + 1}\n" for n in range(100)))
    assert log.value[:3].tolist() == [1, 2, 3]


def test_a_test_file_has_the_same_missing_values_and_layout(read, events):
    settled = read("a b c\nb NA\nc a\n", columns={"source": 1, "target": "rest"}, missing=["NA"]).settled
    assert events(read("b c NA a\n", **settled.model_dump(exclude={"path"}))) == [("b", "c"), ("b", "a")]


def test_ids_that_repeat_late_are_no_row_names(read):
    log = read("from\tto\n" + "".join(f"{n % 150}\t{n + 1}\tx\n" for n in range(200)))
    assert (log.first[0].as_py(), log.second[0].as_py()) == ("0", "1")


def test_a_frame_with_lists_of_recipients_gets_recommendations():
    mails = pd.DataFrame({"source": [1, 2], "target": [[2, 4], [3]]})
    assert kithlab.recommend(mails, "common_neighbors", u="out").to_numpy()[:, :2].tolist() == [[1, 3]]


def test_a_year_beside_its_own_date_raises_no_question(read):
    assert read("from,to,year,sent_on\na,b,1970,1970-01-02\n").time.tolist() == [86_400]


def test_a_column_that_most_rows_lack_is_a_question(answers):
    assert "--columns weight=none or weight=3" in answers("from,to,weight\na,b,\nb,c,\nc,a,2\n")[0]


def test_pandas_numbered_header(read):
    text = lines("{a},{b},3", "0,1,2\n")
    with pytest.raises(KithlabError, match="--header or --no-header"):
        read(text, "ratings")
    assert [len(read(text, "ratings", header=header).first) for header in (True, False)] == [30, 31]
    assert len(read("0,1\n0,2\n1,2\n").first) == 3


def test_weights_signs_and_hints_by_name(read):
    assert read("user_id,artist_id,plays\nu1,a1,389\n").value.tolist() == [389]
    assert read("user_id,item_id,weight\nu1,a1,-1\nu1,a2,0\nu2,a1,1\n").value.tolist() == [-1, 0, 1]
    log = read(lines("{n},{a},{b},{step}.0,0.0,{n}", ",u,i,ts,label,idx\n"))
    assert (log.first.to_pylist(), log.value, log.time[1]) == ([a for a, _ in PAIRS], None, 120)
    assert "--bipartite" in read(lines("{a} {b}")).columns["ids"]


@pytest.mark.parametrize(
    "text",
    [
        "1 2 3 4\n2 3\n3\n4 1 2\n",
        "1: 2 3\n2: 1 3\n",
        "al;bo;cy\nbo;cy;al\ncy;al;bo\n",
        "al,bo,cy,di\nbo,al\ncy,al,di\n",
    ],
)
def test_an_adjacency_list_is_offered_and_read(read, answers, events, text):
    question, offered = answers(text)
    rows = [re.findall(r"\w+", line) for line in text.splitlines()]
    assert "adjacency list" in question
    assert events(read(text, columns=offered[0])) == [(row[0], other) for row in rows for other in row[1:]]


@pytest.mark.parametrize(
    ("text", "task"),
    [
        (",al,bo,cy\nal,0,1,1\nbo,1,0,0\ncy,0,1,0\n", "links"),
        (pd.DataFrame(np.eye(6, k=1, dtype=int)).to_csv(index=False, header=False, sep=" "), "links"),
        (pd.DataFrame(np.eye(4, k=1, dtype=int)).to_csv(index=False, header=False), "links"),
        (pd.DataFrame(np.eye(6, k=1)).to_csv(), "contacts"),
        ("3,99,-1.5,2.25,99,7\n2,4.5,99,99,99,-3\n4,1.5,2,99,-8,0.5\n", "ratings"),
        ("user,Up,Heat,Jaws,Big\nal,4,,3,\nbo,,5,1,2\n", "ratings"),
    ],
)
def test_a_matrix_is_refused_by_its_name(answers, text, task):
    question, offered = answers(text, task)
    assert "a matrix" in question and "separator" not in question and not offered


@pytest.mark.parametrize("row", ["{a} {b}", "{a} {b} 1"])
def test_a_size_line_without_its_banner(answers, row):
    assert "line 1: this is the size line" in answers(lines(row, "9 9 30\n"), "links")[0]


@pytest.mark.parametrize(
    ("cells", "al", "bo", "cy"),
    [
        (["bo@x.org, cy@x.org", "al@x.org"], "al@x.org", "bo@x.org", "cy@x.org"),
        (['"Bo, B." <bo@x.org>; Cy <cy@x.org>', "Al <al@x.org>"], "al@x.org", "bo@x.org", "cy@x.org"),
        (["bo; cy", "al"], "al", "bo", "cy"),
        (["bo,cy", "al"], "al", "bo", "cy"),
        (["Bo, B.; Cy, C.", "Al, A."], "Al, A.", "Bo, B.", "Cy, C."),
        (["['bo', 'cy']", "['al']"], "al", "bo", "cy"),
        ([["bo", "cy"], ["al"]], "al", "bo", "cy"),
    ],
)
def test_each_recipient_is_an_event(tmp_path, cells, al, bo, cy):
    frame = pd.DataFrame({"From": [al, bo], "To": cells, "time": [1, 2]})
    frame.to_csv(tmp_path / "mail.csv", index=False)
    for data in frame, tmp_path / "mail.csv":
        assert kithlab.read(data).to_numpy().tolist() == [[al, bo, 1], [al, cy, 1], [bo, al, 2]]


def test_titles_with_commas_are_no_lists(read):
    titles = ["Up", "Heat", "Up, Up and Away", "Good, Bad"]
    assert read("user,title\n" + "".join(f'1,"{title}"\n' for title in titles)).second.to_pylist() == titles


@pytest.mark.parametrize(
    "rows", ["100000,1\n1e+05,2\n", "100000.0,1\n100000,2.0\n", "1.000000000000000000e+05,1\n100000,2\n"]
)
def test_one_number_is_one_id(read, events, rows):
    assert events(read("from,to\n" + rows)) == [("100000", "1"), ("100000", "2")]


@pytest.mark.parametrize("cell", ["1.2345678901234568e+18", "1.23457e+06", "1234567890123456800.0"])
def test_rounded_ids_are_refused(read, cell):
    with pytest.raises(KithlabError, match=r"line 2.*lost digits"):
        read(f"from,to\n{cell},1\n")


def test_a_frames_columns_agree_on_whole_numbers():
    links = pd.DataFrame({"source": ["1", "2"], "target": ["2.0", "3.0"]})
    assert len(kithlab.recommend(links, "common_neighbors", u="out")) == 1


@given(st.lists(st.text(' ,;"\n\t|ab#', max_size=8), min_size=4, max_size=4), st.sampled_from(",;\t"))
def test_whatever_an_unused_cell_holds(tmp_path_factory, notes, separator):
    notes = [note.replace("\t", "") if "\n" in note else note for note in notes]
    frame = pd.DataFrame({"note": ["x" + note for note in notes], "source": list("pqrs"), "target": list("qrsp")})
    frame.to_csv(path := tmp_path_factory.mktemp("notes") / "log.csv", index=False, sep=separator)
    assert kithlab.read(path).to_numpy().tolist() == frame[["source", "target"]].to_numpy().tolist()
