from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from kithlab.data.frames import Frame
from kithlab.data.moments import parse_cut
from kithlab.errors import KithlabError


def unix(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


def dated(*times):
    return "from;to;time\n" + "".join(f"a;b;{time}\n" for time in times)


@pytest.mark.parametrize(
    "spelling",
    [
        "1082040960",
        "1082040960000",
        "1082040960000000000",
        "1.08204096e9",
        "20040415145600",
        "2004-04-15 14:56",
        "2004-04-15T14:56:00.000Z",
        "2004-04-15T20:26:00+05:30",
        "2004-04-15 14:56:00 UTC",
        "2004/04/15 14:56:00",
        "15.04.2004 14:56",
        "4/15/04 2:56 PM",
        "April 15th, 2004 at 2:56 p.m.",
        "15. April 2004 14:56",
        "15-Apr-04 14:56",
        "Thu, 15 Apr 2004 07:56:00 -0700 (PDT)",
        "Thu Apr 15 14:56:00 +0000 2004",
        "2004年4月15日 14:56",
    ],
)
def test_spellings_of_one_moment(read, spelling):
    log = read(dated(spelling))
    assert (log.time.tolist(), log.time_kind) == ([unix(2004, 4, 15, 14, 56)], "date")
    assert read(f"a;b;{spelling}\n").time.tolist() == log.time.tolist()


def test_noon_midnight_and_mixed_spellings(read):
    log = read(dated("1/31/2024 12:05 AM", "1/31/2024 12:05 PM", "2024-01-31", "2024-01-31T01:00+01:00"))
    assert (log.time - unix(2024, 1, 31)).tolist() == [300, 43500, 0, 0]
    assert list(log.changed.values()) == [3]


@pytest.mark.parametrize(
    "text",
    [
        "a b 2004-04-15 14:56\n",
        "from to time\na b 4/15/2004 2:56 PM\n",
        "from,to,time,date\na,b,14:56,2004-04-15\n",
        "from,to,date\na,b,38092.6222222\n",
    ],
)
def test_times_in_pieces_and_spreadsheet_days(read, text):
    assert read(text).time.tolist() == [unix(2004, 4, 15, 14, 56)]


def test_day_or_month_first(read):
    text = dated("01/01/2024", "03/01/2024")
    with pytest.raises(KithlabError, match=r"line 3: .*'03/01/2024'.*--day-first or --month-first"):
        read(text)
    assert read(text, day_first=True).time[1] == unix(2024, 1, 3)
    assert read(text, day_first=False).time[1] == unix(2024, 3, 1)
    assert read(dated(*["03/01/2024"] * 5000, "13/01/2024")).time[0] == unix(2024, 1, 3)
    assert read(dated("24-01-31"), time_format="%y-%m-%d").time[0] == unix(2024, 1, 31)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["2024-01-31", "soon"], "line 3: the time 'soon'.*--time-format"),
        (["2024-01-31", "2024-02-30"], "line 3"),
        (["2024-01-31 10:00", "2024-01-31 25:00"], "line 3"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "line 4: .*day first"),
        (["24-01-31"], "the day or the year first"),
        (["1082040960", "1082040961", "1082040960000"], "line 4: .*Unix seconds"),
        (["1082040960", "1082040961", "0"], "line 4: .*Unix seconds"),
        (["2017", "2018", "1082040960"], "line 4"),
    ],
)
def test_unreadable_times(read, times, message):
    with pytest.raises(KithlabError, match=message):
        read(dated(*times))


def test_plain_numbers_stay(read):
    log = read(dated(2017, 3, 0.5))
    assert (log.time.tolist(), log.time_kind) == ([2017, 3, 0.5], "number")


@pytest.mark.parametrize(
    "cut",
    [2017, 2017.0, "2017", "2017-01", date(2017, 1, 1), datetime(2017, 1, 1), 20170101, 1483228800000],
)
def test_cuts_on_dated_data(cut):
    assert parse_cut(cut, "date") == unix(2017, 1, 1)


def test_cuts_on_other_axes():
    assert parse_cut(2017, "number") == 2017
    for cut, kind in [(date(2017, 1, 1), "number"), (12, "date"), ("01/02/2017", "date"), (2017, None)]:
        with pytest.raises(KithlabError):
            parse_cut(cut, kind)


def test_times_in_memory():
    def times_of(cells):
        table = pa.table({"source": ["a"] * len(cells), "target": ["b"] * len(cells), "time": cells})
        return Frame(table, "contacts", {}).log.time

    moment = datetime(2004, 4, 15, tzinfo=UTC)
    for cell in (moment, moment.date(), "2004-04-15", 1081987200, 1081987200000.0):
        assert times_of(pa.array([cell])).tolist() == [moment.timestamp()]
    assert times_of(pa.array([moment, None])).tolist() == [moment.timestamp()]


@pytest.mark.parametrize(("header", "between"), [("date,time,half", ","), ("time,half", " ")])
def test_a_column_of_am_and_pm_counts(read, header, between):
    log = read(f"from,to,{header}\na,b,1970-01-02{between}11:00,AM\nb,c,1970-01-02{between}01:00,PM\n")
    assert list(log.time / 3600) == [35, 37]


@pytest.mark.parametrize(
    "stray",
    ["9999-12-31", "0001-01-01", "1970-01-01", "1969-12-31 19:00", "1899-12-30", "1753-01-01", "2038-01-19 03:14:07"],
)
def test_a_placeholder_is_refused(read, stray):
    with pytest.raises(KithlabError, match=rf"line 3: the time '{stray}' .*placeholder.*time=none"):
        read(dated("2004-04-15", stray, "2004-10-26"))


@pytest.mark.parametrize(
    "times", [(2017, 9999, 2019), (2017, 0, 2019), (38092, 0, 38200), (20040415, 19000101, 20041026)]
)
def test_a_placeholder_among_numbers_is_refused(read, times):
    with pytest.raises(KithlabError, match=r"line 3: .*placeholder"):
        read(dated(*times).replace("time", "date"))


@pytest.mark.parametrize(
    "times",
    [
        ("1965-03-02", "1970-01-01", "2004-04-15"),
        ("1970-01-01", "1971-01-01", "1972-01-01"),
        ("1900-01-01", "1910-01-01", "1920-01-01"),
        ("1970-01-01",),
        ("2004-04-15", "1987-06-05", "2004-10-26"),
        (0, 500, 501, 9999),
    ],
)
def test_times_that_may_be_real_are_read(read, times):
    assert len(read(dated(*times)).time) == len(times)
