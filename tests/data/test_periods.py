"""Which rows each stage and window holds, and which periods teach for which."""

from math import inf

import numpy as np
import pyarrow as pa
import pytest
from pydantic import ValidationError

from kithlab.config.split import Split
from kithlab.data.dataset import FINAL, Dataset, Events
from kithlab.data.ids import Ids
from kithlab.data.splitting import Splitter, histories_can_be_cut, users_across_one_cut
from kithlab.errors import KithlabError
from kithlab.study.calendar import Calendar


def dataset(rows, given=None):
    """Of rows of a user, an item and perhaps a time."""
    users, items, *times = zip(*rows, strict=True)
    ids, first, second = Ids.of([pa.array(users)], [pa.array(items)], True, 0)
    events = Events(first, second, None, np.array(times[0], float) if times else None, given)
    return Dataset(ids, events, True, files=("log.csv",))


def cut(data, windows=0, number=1, **split):
    """For each stage the items that it sees and those that it holds out; and the spans."""
    folds = list(Splitter(data, Split(**split)).folds(number, windows))

    def items(events):
        return set(data.ids.text.take(events.second).to_pylist())

    parts = {fold.stage: (items(fold.seen.events), items(fold.held_out)) for fold in folds}
    return parts, {fold.stage: fold.span for fold in folds}


def history(user, times):
    return [(user, f"{user}{place}", time) for place, time in enumerate(times)]


def held_out(rows, **split):
    parts, _ = cut(dataset(rows), method="last", **split)
    return {stage: " ".join(sorted(held)) for stage, (_, held) in parts.items()}


HUNDRED = [(f"u{time % 5}", str(time), time) for time in range(100)]
SPANS = {
    "validation": (70, 80),
    "test": (80, inf),
    "window-1": (65, 75),
    "window-2": (60, 80),
    "window-3": (60, 70),
    "window-4": (55, 65),
    "window-5": (50, 60),
    "window-6": (45, 55),
    "window-7": (40, 50),
}


def windows(*numbers):
    return [f"window-{number}" for number in numbers]


def test_windows_step_back_from_validation_and_see_only_their_past():
    parts, spans = cut(dataset(HUNDRED), 7, method="temporal")
    assert spans == SPANS
    for stage, (start, end) in SPANS.items():
        assert parts[stage] == ({*map(str, range(start))}, {*map(str, range(start, min(end, 100)))})


def test_a_single_window_ends_where_validation_begins():
    assert cut(dataset(HUNDRED), 1, method="temporal")[1]["window-1"] == (60, 70)


def test_a_period_learns_from_those_that_are_over_when_it_begins():
    calendar = Calendar.of(SPANS, choose_on_windows=True)
    assert calendar.lessons == {
        "window-2": windows(7, 6, 5),
        "window-1": windows(7, 6, 5, 4),
        "validation": windows(7, 6, 5, 4, 3),
        "test": [*windows(7, 6, 5, 4, 3, 1, 2), "validation"],
        FINAL: [*windows(7, 6, 5, 4, 3, 1, 2), "validation", "test"],
    }
    assert calendar.choosing == [*windows(2, 1), "validation"] and calendar.tuning == ["window-5"]
    assert calendar.judged == [*windows(2, 1), "validation", "test"]


@pytest.mark.parametrize(
    ("spans", "on_window", "choosing", "tuning"),
    [
        (SPANS, False, ["validation"], ["window-3"]),
        # A window with nothing before it could teach no combiner.
        ({name: SPANS[name] for name in ("validation", "test", *windows(1, 2, 3))}, True, ["validation"], ["window-3"]),
        ({name: SPANS[name] for name in ("validation", "test", "window-1")}, True, ["validation"], []),
        (
            {"validation": (0, 1), "test": (1, inf)} | dict.fromkeys(windows(1, 2), (-inf, -inf)),
            True,
            ["validation"],
            ["window-2"],
        ),
        ({"test": (80, inf)}, False, ["test"], ["test"]),
    ],
)
def test_where_no_window_can_choose(spans, on_window, choosing, tuning):
    calendar = Calendar.of(spans, on_window)
    assert (calendar.choosing, calendar.tuning) == (choosing, tuning)


@pytest.mark.parametrize("times", [3, 4, 6, 12, 1000])
@pytest.mark.parametrize(
    "split",
    [
        {"method": "temporal"},
        {"method": "temporal", "validation": 0.02},
        {"method": "last"},
        {"method": "last", "validation": 0.3},
        {"method": "last", "test": 1},
        {"method": "last", "test": 2, "validation": 3},
        {"method": "random"},
        {"method": "kfold"},
        {"method": "given", "test": "later.csv"},
        {"method": "given", "test": "mingled.csv"},
    ],
    ids=str,
)
def test_nothing_that_teaches_for_a_period_holds_a_row_of_it(split, times):
    rng = np.random.default_rng(times)
    when = np.sort(rng.integers(times, size=600))
    given = {"later.csv": np.arange(600) >= 500, "mingled.csv": np.arange(600) % 6 == 0}.get(split.get("test"))
    data = dataset([(f"u{rng.integers(20)}", str(row), time) for row, time in enumerate(when)], given)
    parts, spans = cut(data, 7, **split)
    calendar = Calendar.of(spans, choose_on_windows=True)
    assert calendar.lessons["validation"] and not {*calendar.tuning} & {*calendar.judged}
    assert not any(seen & held for seen, held in parts.values())
    for stage in calendar.judged:
        for teacher in *calendar.lessons[stage], *calendar.tuning:
            assert set.union(*parts[teacher]) <= parts[stage][0]
    assert all(set.union(*parts[stage]) <= parts["test"][0] for stage in parts if stage != "test")


def test_the_folds_choose_on_one_part_that_is_in_no_folds_test():
    data = dataset([(f"u{row % 30}", str(row)) for row in range(2000)])
    folds = [cut(data, 1, number, method="kfold")[0] for number in range(1, 6)]
    validation, tests = folds[0]["validation"][1], [fold["test"][1] for fold in folds]
    assert all(fold["validation"][1] == validation for fold in folds) and 170 < len(validation) < 230
    assert len(validation.union(*tests)) == len(validation) + sum(map(len, tests)) == 2000


def test_last_holds_out_a_share_of_each_users_events():
    rows = history("a", range(10)) + history("b", range(100, 105)) + history("c", [-3, -2, -1])
    # An event goes where its middle falls: b3 is at 0.7, and c2 at 0.83.
    assert held_out(rows) == {"validation": "a7 b3", "test": "a8 a9 b4 c2"}
    assert held_out(rows, validation=0, test=0.4) == {"test": "a6 a7 a8 a9 b3 b4 c2"}


def test_last_holds_out_a_count_and_leaves_each_user_an_event():
    rows = history("a", range(6)) + history("b", range(3)) + history("c", range(2)) + history("d", [9])
    assert held_out(rows, test=1) == {"validation": "a4 b1", "test": "a5 b2 c1"}
    assert held_out(rows, test=2, validation=1) == {"validation": "a3", "test": "a4 a5 b1 b2 c1"}
    assert held_out(rows, test=1, validation=0) == {"test": "a5 b2 c1"}
    parts, _ = cut(dataset(rows), 1, method="last", test=1)
    assert parts["window-1"] == ({"a0", "a1", "a2", "b0", "c0", "d0"}, {"a3"})


def test_by_shares_users_with_one_or_two_events_are_not_tested():
    assert held_out(history("a", [1]) + history("b", [1, 2])) == {"validation": "b1", "test": ""}


def test_a_share_keeps_events_of_one_time_together_and_a_count_parts_them():
    rows = history("a", [0, 1, 2, 3, 4, 5, 6, 7, 7, 7]) + history("b", [7] * 10)
    assert held_out(rows) == {"validation": "", "test": "a7 a8 a9"}
    (a, b), (earlier_a, earlier_b) = (held_out(rows, test=1)[stage].split() for stage in ("test", "validation"))
    assert {a, earlier_a} < {"a7", "a8", "a9"} and a != earlier_a and b != earlier_b and b[0] == earlier_b[0] == "b"


@pytest.mark.parametrize("split", [{}, {"test": 2}], ids=str)
def test_last_owes_nothing_to_the_order_of_rows(split):
    rng = np.random.default_rng(0)
    rows = [row for user in "abcdef" for row in history(user, rng.integers(8, size=20))]
    shuffled = [rows[place] for place in rng.permutation(len(rows))]
    assert cut(dataset(rows), 7, method="last", **split) == cut(dataset(shuffled), 7, method="last", **split)


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"test": 1.5}, "both whole numbers"),
        ({"test": 1, "validation": 0.1}, "both whole numbers"),
        ({"test": inf}, "finite"),
        ({"test": 0.2, "validation": 1}, "a share above 0"),
        ({"test": 0}, "a share above 0"),
        ({"test": -1}, "a share above 0"),
        ({"test": 0.9}, "leave room"),
        ({"validation": -1}, "greater than or equal to 0"),
        ({"test_from": 5}, "belongs to method: temporal"),
        ({"folds": 3}, "belongs to method: kfold"),
        ({"method": "temporal", "test": 1}, "only method: last takes numbers"),
    ],
    ids=str,
)
def test_last_refuses_what_is_neither_shares_nor_counts(split, message):
    with pytest.raises(ValidationError, match=message):
        Split(**{"method": "last"} | split)


def test_a_count_takes_a_repeated_row_for_one_event():
    parts, _ = cut(dataset(history("a", range(4)) * 2), method="last", test=1)
    assert parts["test"] == ({"a0", "a1", "a2"}, {"a3"}) and parts["validation"] == ({"a0", "a1"}, {"a2"})


@pytest.mark.parametrize(("times", "enough"), [(range(10), True), ([2020] * 10, False), (range(4), False)])
def test_whether_histories_can_be_cut(times, enough):
    assert histories_can_be_cut(dataset(history("a", times) + history("b", times))) == enough


def test_a_stray_date_does_not_take_a_given_split_out_of_time():
    rows = [(f"u{time % 5}", str(time), 10**6 if time == 7 else time) for time in range(240)]
    splitter = Splitter(dataset(rows, given=np.arange(240) >= 200), Split(method="given", test="later.csv"))
    assert splitter.cuts == {"validation_from": 181}


def test_last_needs_times():
    with pytest.raises(KithlabError, match=r"log\.csv: a last split needs a time column"):
        cut(dataset([("a", "x"), ("a", "y")]), method="last")


def test_one_cut_judges_the_users_who_are_on_both_sides_of_it():
    rows = history("a", [0, 1, 2, 3]) + history("b", [4, 5, 6, 9]) + history("c", [7]) + history("d", [8])
    assert users_across_one_cut(dataset(rows)) == 1
