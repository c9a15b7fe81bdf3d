"""One suite for every algorithm's model, on every kind of data that it takes."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import kithlab
from kithlab.config.algorithm import Combiner, Facts, load_class
from kithlab.config.registry import NETWORK, RATINGS
from kithlab.network.scorers.repeats import OwnEvents
from tests.samples import contacts, ratings

OWN = {name: f"tests.serving.own:{name}" for name in ("Paths", "Closure", "Weighed")}
LOGS = {
    "contacts": contacts(),
    "links": contacts(),
    "items": ratings(120, 90, 2400).drop(columns="rating").assign(time=np.arange(2400)),
    "ratings": ratings(70, 60, 1800),
}
MEMBERS = {
    "contacts": ["recent_popularity", "jaccard", "user_knn", "ease", "implicit_mf"],
    "links": ["preferential_attachment", "adamic_adar", "rp3beta", "ease"],
    "items": ["popularity", "item_knn", "user_knn", "implicit_mf"],
    "ratings": ["bias", "item_knn", "biased_mf"],
}
EVERYTHING = 10**5


def cases():
    for task in LOGS:
        facts = Facts(task, 100, 100, 1000, 1e4, 1e4, task != "links", task in ("items", "ratings"), True)
        facts = replace(facts, linked_can_come=True, term_paths={"targets": 1})
        known = RATINGS | {"Bold": "tests.serving.own:Bold"} if task == "ratings" else NETWORK | OWN
        for name, path in known.items():
            if not load_class(path)().obstacle(facts):
                yield pytest.param((task, path if name[0].isupper() else name, load_class(path)), id=f"{task}-{name}")


@dataclass
class Case:
    task: str
    algorithm: type
    log: pd.DataFrame
    model: kithlab.Model
    tags: pd.Series

    @property
    def users(self):
        return sorted(set(self.log.iloc[:, 0]))

    def same(self, first, second):
        assert len(first)
        assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True), check_exact=True)

    def known(self, user):
        first, second = self.log.iloc[:, 0], self.log.iloc[:, 1]
        followers = {*first[second == user], user} if self.task in ("contacts", "links") else set()
        return followers & {user} if issubclass(self.algorithm, OwnEvents) else set(second[first == user]) | followers


@pytest.fixture(scope="module", params=list(cases()))
def case(request):
    task, name, algorithm = request.param
    log, side = LOGS[task], "items" if task in ("items", "ratings") else "nodes"
    ids = sorted(set(log.iloc[:, 1]) | (set(log.iloc[:, 0]) if side == "nodes" else set()))
    tags = pd.Series([["red", "red|blue", "green", "green", "green"][int(each) % 5] for each in ids], ids)
    table = pd.DataFrame({"id": ids, "name": [f"No. {each}" for each in ids], "colours": tags.to_numpy()})
    params = {algorithm.members_field: MEMBERS[task]} if issubclass(algorithm, Combiner) else {}
    params |= {"repeats": True} if issubclass(algorithm, OwnEvents) else {}
    data = {"directed": False} if task == "links" else {}
    return Case(task, algorithm, log, kithlab.fit(log, name, task, data=data, **{side: table}, **params), tags)


def answers(model, case):
    """To one request of each kind."""
    pairs, history = case.log.iloc[:40, :2].assign(**{case.log.columns[1]: "7"}), ["3", "11", "30"]
    return [
        model.recommend(top=8, reasons=True),
        model.recommend(case.users[:3], 30, reasons=True, where={"colours": "blue"}),
        model.recommend(history=history, reasons=True),
        model.similar(history, reasons=True),
        pd.DataFrame({"score": model.score(pairs), "rating": model.predict(pairs) if case.task == "ratings" else 0}),
    ]


def test_saved_equals_loaded_and_nothing_plain_is_fitted_again(case, tmp_path):
    folder = case.model.save(tmp_path / "first").rename(tmp_path / "moved")
    step = "learn" if issubclass(case.algorithm, Combiner) else "fit"
    with patch.object(case.algorithm, step, autospec=True, side_effect=getattr(case.algorithm, step)) as fitting:
        loaded = kithlab.load(folder)
    assert fitting.called == (case.algorithm.__name__ in ("Closure", "Weighed", "Bold"))
    for other in loaded, kithlab.load(folder, arrays=False), case.model.refit(case.log[::-1]):
        assert other.settings == case.model.settings
        for ours, theirs in zip(answers(case.model, case), answers(other, case), strict=True):
            case.same(ours, theirs)


def test_one_user_gets_their_rows_among_all(case):
    # Everyone of a links study shares one list, so there all are named.
    everyone = case.model.recommend(case.users if case.task == "links" else None, reasons=True, threads=2)
    for user in case.users[::9]:
        own = case.model.recommend([user], reasons=True)
        case.same(own, everyone[everyone.iloc[:, 0] == user])
        assert list(own["rank"]) == list(range(1, 11)) and not set(own.iloc[:, 1]) & case.known(user)
        assert list(own["label"]) == [f"No. {each}" for each in own.iloc[:, 1]]
    assert everyone["reason"].str.len().min() >= len("popular") and not everyone["reason"].str.contains("{").any()


@pytest.mark.parametrize("who", [{"users": ["5"]}, {"users": ["41"]}, {"history": ["3", "11", "30"]}, {}])
def test_a_filter_equals_filtering_the_full_ranking(case, who):
    full, ids = case.model.recommend(top=EVERYTHING, **who), list(case.tags.index)
    overall = case.task == "links" and not who
    if who:
        had = case.known(who["users"][0]) if "users" in who else set(who["history"])
        had = set() if "history" in who and issubclass(case.algorithm, OwnEvents) else had
        assert sorted(full.iloc[:, 1]) == sorted(set(ids) - had)
    filters = {"among": ids[::2], "exclude": list(full.iloc[:3, 1]), "where": {"Colours": "RED"}}
    passing = {
        "among": ids[::2],
        "exclude": set(ids) - set(filters["exclude"]),
        "where": case.tags.index[case.tags != "green"],
    }
    for names in ["among"], ["exclude"], ["where"], list(filters):
        allowed = set(ids).intersection(*(passing[name] for name in names))
        kept = full[full.iloc[:, 1].isin(allowed) & (full.iloc[:, 0].isin(allowed) | (not overall))]
        expected = kept.head(12) if overall or who else kept.groupby(kept.columns[0]).head(12)
        found = case.model.recommend(top=12, **who, **{name: filters[name] for name in names})
        case.same(found.drop(columns="rank"), expected.drop(columns="rank"))


def test_scores_are_those_of_the_lists_whatever_else_is_asked(case):
    listed = case.model.recommend(top=40).query("score != 0").sample(frac=1, random_state=0)
    np.testing.assert_allclose(case.model.score(listed.iloc[:, :2]), listed["score"], rtol=1e-6)
    pairs = [(user, str(item)) for user in case.users[:4] for item in range(50)] + [("5", "nothing"), ("nobody", "5")]
    with pytest.warns(UserWarning, match="nothing is known"):
        scores = case.model.score(pairs)
    assert np.isfinite(scores).all()
    assert list(scores[-2:]) == (list(case.model.predict(pairs[-2:])) if case.task == "ratings" else [0, 0])
    assert [case.model.score([pair])[0] for pair in pairs[::17]] == list(scores[::17])


def test_an_unknown_id_gets_what_is_popular_and_is_told_so(case):
    with pytest.warns(UserWarning, match="nothing is known"):
        lists = case.model.recommend(["nobody", "5"], 3, reasons=True, exclude=["0"])
    assert list(lists.iloc[:, 0]) == ["nobody"] * 3 + ["5"] * 3
    assert (
        set(lists["reason"][:3]) == {"popular; this id is unknown, or has no history"} and not lists["score"][:3].any()
    )
    pairs = case.log.iloc[:, :2].set_axis(["a", "b"], axis=1).query("a != b" if "source" in case.log else "a == a")
    pairs = pd.concat([pairs, pairs.set_axis(["b", "a"], axis=1)]) if case.task == "links" else pairs
    counts = pairs.drop_duplicates()["b"].value_counts().drop("0")
    assert list(counts[lists.iloc[:3, 1]]) == list(counts[:3])


def test_threads_do_not_disturb_each_other(case, tmp_path):
    fresh = kithlab.load(case.model.save(tmp_path / "model"))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: answers(fresh, case), range(4)))
    for place, expected in enumerate(answers(case.model, case)):
        for each in found:
            case.same(each[place], expected)
