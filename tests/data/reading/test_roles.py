import pytest

from kithlab.config.source import Source
from kithlab.data.reading.log import read_log
from kithlab.errors import KithlabError


def with_third(values):
    return "".join(f"{n % 3} {n % 5} {value}\n" for n, value in enumerate(values))


def test_a_third_column_that_is_plainly_a_time_or_a_weight(read):
    timed = read(with_third([1254192988, 1254194656]))
    assert (timed.time.tolist(), timed.time_kind, timed.value) == ([1254192988, 1254194656], "date", None)
    weighted = read(with_third(["1.0", "2.0", "1.0", "2598.0"]))
    assert (weighted.value.tolist(), weighted.time) == ([1, 2, 1, 2598], None)


@pytest.mark.parametrize("values", [[11, 12, 13, 14], [340, 20, 7000]])
def test_a_third_column_that_could_be_either(read, values):
    with pytest.raises(
        KithlabError, match=r"time or a weight.*weight=3,time=none or --columns source=1,target=2,time=3"
    ):
        read(with_third(values))
    assert read(with_third(values), columns={"time": 3}).time.tolist() == values
    assert read(with_third(values), columns={"weight": 3}).value.tolist() == values
    assert read(with_third(values), columns={"source": 1, "target": 2}).columns["not used"] == "column 3"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1254192988 1 2\n1254192989 2 3\n", "time=1,source=2,target=3"),
        ("".join(f"{n},{n % 4},{n % 7}\n" for n in range(30)), "row numbers"),
        ("source,from,to\nweb,a,b\n", "source could be column 1 .* or column 2"),
        ("left,middle,right\n1,2,3\n4,5,6\n", "does not name the source and the target"),
        ("item,tags\n1,a|b\n2,a|b|c\n", "does not name the user"),
        ("2010\ta|b\n2011\ta|b|c\n", "members=2"),
        (with_third([4, 3, 5, 4, 2, 4, 3, 1] * 30), "--bipartite or --no-bipartite"),
    ],
)
def test_questions(read, text, message):
    with pytest.raises(KithlabError, match=message):
        read(text)


def test_names_decide_whatever_the_order(read, events):
    log = read("When,Recipient,note,Sender ID\n2020,b,hello,a\n")
    assert events(log) == [("a", "b", 2020)]
    assert log.columns["source"] == "column 4 (Sender ID)"
    assert events(read("user_id,friend_id\n1,2\n")) == [("1", "2")]
    assert read("from,to,time\na,b,soon\n", columns={"time": "none"}).time is None


def test_stated_columns_are_checked(read, events):
    text = "left,right\nann,bob\n"
    assert events(read(text, columns={"source": "Right", "target": "left"})) == [("bob", "ann")]
    with pytest.raises(KithlabError, match="did you mean 'time'"):
        read("from,to,time\na,b,1\n", columns={"time": "tiem"})
    with pytest.raises(KithlabError, match="column 3, but the file has 2"):
        read("1,2\n", columns={"time": 3})
    with pytest.raises(KithlabError, match="two roles"):
        read("1,2\n", columns={"source": 1, "target": 1})


def test_ratings_read_as_contacts(read):
    text = "userId,movieId,rating\n1,1,4\n1,2,0\n"
    assert (read(text).bipartite, read(text).value) == (True, None)
    assert read(text, columns={"weight": "rating"}).value.tolist() == [4, 0]
    assert not read(text, bipartite=False).bipartite
    assert read("1::1::4\n1::2::5\n", bipartite=True).value is None


def test_konect_and_snap_say_what_kind_of_network(read):
    assert read("% sym unweighted\n1 2\n").directed_hint is False
    assert read("% bip unweighted\n1 1\n").bipartite
    assert read("# Directed graph: x\n1 2\n").directed_hint is True
    assert read("% asym positive\n1 2 1 7\n2 3 1 9\n").time.tolist() == [7, 9]


def test_ratings(read, events):
    assert events(read("999999998,007,0\n999999999,7,-1.5\n", "ratings")) == [
        ("999999998", "007", 0),
        ("999999999", "7", -1.5),
    ]
    with pytest.raises(KithlabError, match="no column of ratings"):
        read("user,item,timestamp\n1,2,1254192988\n", "ratings")


@pytest.mark.parametrize("header", ["user,item,rating\n", "# no header\n"])
@pytest.mark.parametrize("row", [0, 3])
@pytest.mark.parametrize(
    ("cell", "cause"),
    [("good", "not a number"), ("inf", "finite"), ("6", "outside")],
)
def test_a_bad_rating_names_its_line(read, cell, cause, row, header):
    text = header + "".join(f"{n},{n + 1},{cell if n == row else 4}\n" for n in range(6))
    with pytest.raises(KithlabError, match=f"line {row + 2}: the rating.*{cause}"):
        read(text, "ratings", scale=(1, 5))


def test_decimals_or_thousands(read):
    assert read("from;to;weight\na;b;1.234,5\nb;c;1.000\n").value.tolist() == [1234.5, 1000]
    assert read('from,to,weight\na,b,"1,234.5"\nb,c,1.000\n').value.tolist() == [1234.5, 1]
    text = "from;to;weight\na;b;2\nb;c;1,234\n"
    with pytest.raises(KithlabError, match=r"line 3: .*'1,234'.*--decimal"):
        read(text)
    assert [read(text, decimal=mark).value[1] for mark in ",."] == [1.234, 1234]
    with pytest.raises(KithlabError, match=r"line 3: the time '1.200'.*--decimal"):
        read("from;to;time\na;b;950\nb;c;1.200\n")


@pytest.mark.parametrize("test_file", ["a\tb\t1,234\t01/02/2024\n", "Date;Weight;To;From\n01/02/2024;1,234;b;a\n"])
def test_a_test_file_is_read_like_its_training_file(read, events, tmp_path, test_file):
    settled = read("from;to;weight;date\na;c;0,5;31/01/2024\n").settled
    (path := tmp_path / "test.txt").write_text(test_file)
    log = read_log(path, Source.model_validate_json(settled.model_dump_json()), "contacts")
    assert events(log) == [("a", "b", 1.234, 1706745600)]


@pytest.mark.parametrize("header", ["date,time", "sent_on,year"])
def test_plain_numbers_beside_full_dates_are_not_taken_for_the_time(read, header):
    with pytest.raises(KithlabError, match="--columns time=4 or --columns time=3"):
        read(f"from,to,{header}\na,b,2020-01-01,2030\nb,c,2020-06-01,1915\n")


@pytest.mark.parametrize(
    ("header", "cells", "columns", "expected"),
    [
        ("Sign", ["1", "-1", "+1"], {}, [1, -1, 1]),
        ("label", ["True", "false"], {}, [1, 0]),
        ("Label", ["knows", "1"], {}, None),
        ("label", ["0", "1", "2"], {}, None),
        ("label", ["0", "1"], {"sign": "none"}, None),
        ("trusts", ["0", "3"], {"sign": "trusts"}, [0, 1]),
        ("rating", ["-10", "0", "4"], {}, [-1, 1, 1]),
        ("rating", ["0", "4"], {}, None),
        ("rating", ["-10", "0", "4"], {"weight": "rating"}, [-10, 0, 4]),
        ("rating", ["-10", "4"], {"sign": "none"}, None),
        ("weight", ["-10", "4"], {"weight": "none"}, None),
        ("weight,polarity", ["2,1", "3,-1", "-4,-1", "5,0"], {}, [2, -3, -4, 0]),
    ],
)
def test_signs(read, header, cells, columns, expected):
    text = f"from,to,{header}\n" + "".join(f"a,b,{cell}\n" for cell in cells)
    log = read(text, columns=columns)
    for each in log, read(text, **log.settled.model_dump(exclude={"path"})):
        assert (each.value if each.value is None else each.value.tolist()) == expected


def test_signs_in_a_test_file(read):
    def later(train, test):
        return read(test, **read(train).settled.model_dump(exclude={"path"})).value

    assert later("from,to,rating\na,b,-1\n", "rating,from,to\n0,a,b\n1,a,c\n").tolist() == [1, 1]
    assert later("from,to,label\na,b,1\n", "a,b,0\nb,a,1\n").tolist() == [0, 1]
    assert later("from,to\na,b\n", "from,to,label\na,c,1\n").tolist() == [1]
    assert later("from,to,rating\na,b,1\n", "from,to,rating\na,c,1\na,d,-2\n").tolist() == [1, -1]
    with pytest.raises(KithlabError, match="column of signs"):
        later("from,to,weight,sign\na,b,2,1\n", "from,to,weight\na,c,1\n")


def test_ratings_have_no_sign(read):
    assert read("user,item,rating,label\na,b,-2,0\n", "ratings").value.tolist() == [-2]
