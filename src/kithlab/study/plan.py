"""A study with every default filled in from what its data is like."""

from dataclasses import dataclass, replace
from typing import Any

from kithlab.config.algorithm import Facts
from kithlab.config.model import Study
from kithlab.config.protocol import BEST_PREDICTOR, Protocol, Rules, of_pairs, window_names
from kithlab.config.split import Split
from kithlab.config.strict import checked
from kithlab.errors import KithlabError, unknown
from kithlab.evaluation.outline import Outline, per_cent
from kithlab.study.defaults import default_recommenders, default_set
from kithlab.study.entries import Entry, resolve_entries, stated_entry

LISTS = "lists"
_AUC_UP_TO_PATHS = 1e9
_ENOUGH_USERS = 1000
_FEW_LINKS = 50_000
_MANY_REPEATS = 0.5


@dataclass(frozen=True)
class Contest:
    """Algorithms that compete on one leaderboard."""

    name: str
    """Its folder."""
    place: str
    """Where in the config its algorithms are."""
    facts: Facts
    rules: Rules
    protocol: Protocol
    entries: dict[str, Entry]
    notes: list[str]
    shards: int | None

    @property
    def scoring_protocol(self) -> Protocol:
        """A rating job has no lists, and should not rerun when their length changes."""
        return (
            replace(self.protocol, top=None, cutoffs=[], pool_depth=0)
            if self.rules.task == "ratings"
            else self.protocol
        )

    @property
    def without_auc(self) -> list[str]:
        """Where our defaults leave pairs unscored, an AUC would not be the method's."""
        if not self.protocol.auc or any(map(of_pairs, self.protocol.select)):
            return []
        settings = {label: self.entries[label].sweep.settings for label in self.plain}
        return [label for label, sweep in settings.items() if any(each.cut_short(self.facts) for each in sweep)]

    @property
    def plain(self) -> list[str]:
        return [label for label, entry in self.entries.items() if not entry.combines]

    @property
    def combiners(self) -> list[str]:
        return [label for label, entry in self.entries.items() if entry.combines]

    @property
    def pooled(self) -> list[str]:
        """One pool serves every combiner, whichever members each takes."""
        named = {member for entry in self.entries.values() for member in entry.members}
        return [label for label in self.plain if label in named]

    @property
    def pooled_stages(self) -> list[str]:
        """Only the split tells which windows choose, so one that learns nothing may need any of them."""
        learning = any(self.entries[label].sweep.algorithm.learns for label in self.combiners)
        windows = self.rules.windows if learning or self.rules.choose_on_windows else 0
        return window_names(windows) + self.protocol.stages if self.combiners else []


@dataclass(frozen=True)
class Plan:
    study: Study
    seed: int
    split: Split
    main: Contest
    lists: Contest | None = None
    """A ratings study also has its best predictor compete with scorers at making lists."""

    @property
    def contests(self) -> dict[str, Contest]:
        return {contest.name: contest for contest in (self.main, self.lists) if contest}

    def config(self, contest: Contest) -> dict[str, Any]:
        """As a config would state it; running it again gives the same results."""
        protocol, facts = contest.protocol, contest.facts
        config = self.study.model_dump(mode="json", exclude_none=True, exclude={"split", "recommenders", "ship"})
        config["data"] |= {"directed": facts.directed, "bipartite": facts.bipartite}
        config |= {"split": self.split.model_dump(exclude_none=True), "select": protocol.select}
        config |= {"task": protocol.task, "top": protocol.top, "algorithms": _stated(contest.entries)}
        if protocol.task == "ratings":
            return config | {"recommenders": _stated(self.lists.entries) if self.lists else {}}
        return config | {"auc": protocol.auc}

    def outline(self, contest: Contest) -> Outline:
        kind: Any = {
            "directed": contest.facts.directed,
            "bipartite": contest.facts.bipartite,
            "lists": bool(self.lists),
        }
        algorithms = {label: entry.tried for label, entry in contest.entries.items()}
        return Outline(**vars(contest.protocol), **kind, algorithms=algorithms)

    def __post_init__(self) -> None:
        labels = [label for contest in self.contests.values() for label in contest.entries]
        if self.study.ship not in (None, *labels, *[BEST_PREDICTOR] * bool(self.lists)):
            raise KithlabError(f"studies.{self.main.name}.ship: {unknown('label', self.study.ship, labels)}")

    @property
    def features(self) -> dict[str, Any]:
        """Each with its setting: channel vectors; barcodes, and two inputs' run times, where the sweeps have them."""
        if self.study.task != "ratings":
            return {}
        outline, entries = self.outline(self.main), self.main.entries
        settings = (each for label in outline.labels(["user_knn"]) for each in entries[label].sweep.settings)
        depths = [each.max_dimension for each in settings if each.similarity == "barcode"]
        both = outline.on_both_inputs
        return {"channels": None} | ({"barcodes": max(depths)} if depths else {}) | ({"runtimes": both} if both else {})


def _stated(entries: dict[str, Entry]) -> dict[str, Any]:
    stated: dict[str, Any] = {}
    for label, entry in entries.items():
        stated[label] = {"use": entry.use}
        stated[label] |= {name: values[0] if len(values) == 1 else values for name, values in entry.sweep.grid.items()}
        stated[label] |= {"staged": entry.sweep.staged_by} if entry.sweep.staged_by else {}
        stated[label] |= {entry.sweep.algorithm.members_field: list(entry.members)} if entry.combines else {}
    return stated


def _select(study: Study, reciprocity: bool) -> list[str]:
    if study.select:
        return list(dict.fromkeys(study.select))
    if study.split.negatives:
        return ["auc"]
    if study.task == "items":
        return _list_metrics(study)
    if study.task != "contacts":
        return ["average_precision" if study.task == "links" else "rmse"]
    return [f"{name}@{_cutoff(study)}" for name in ("precision", "reciprocal_precision")[: 1 + reciprocity]]


def _cutoff(study: Study) -> int:
    return 10 if 10 in study.cutoffs else study.cutoffs[0]


def _list_metrics(study: Study) -> list[str]:
    return [f"ndcg@{_cutoff(study)}"]


def check_algorithms(name: str, study: Study) -> None:
    """Catch a slip in them before any data is read."""
    for label, params in (study.algorithms or {}).items():
        stated_entry(label, params, study.task, f"studies.{name}.algorithms.{label}", _select(study, True))
    for label, params in (study.recommenders or {}).items():
        place = f"studies.{name}.recommenders.{label}"
        if label.casefold() == BEST_PREDICTOR:
            raise KithlabError(f"{place}: that label is taken by the study's best rating predictor")
        stated_entry(label, params, "contacts", place, _list_metrics(study))


def _default_method(study: Study, facts: Facts, notes: list[str]) -> str:
    stated = study.split.model_fields_set
    if {"validation_from", "test_from"} & stated:
        return "temporal"
    if "folds" in stated:
        return "kfold"
    too_few = facts.bipartite and facts.users_across_one_cut < min(_ENOUGH_USERS, facts.linked_sources / 3)
    if facts.long_histories and study.task == "ratings":
        return "last"
    if facts.long_histories and too_few:
        judged = f"{facts.users_across_one_cut:,} of {facts.linked_sources:,} users"
        notes.append(f"One cut in time would judge only {judged}, so each user's latest events are held out.")
        return "last"
    if facts.timed and not too_few:
        return "temporal"
    notes += ["Most users have too few distinct times to be cut by them."] * facts.timed
    if study.task == "ratings":
        notes += ["The data is large, so the split is one random holdout, not five folds."] * facts.large
        return "random" if facts.large or "test" in stated else "kfold"
    notes += ["The rows have no times that differ, so the split is random."] * (not facts.timed)
    return "random"


def _split(study: Study, place: str, facts: Facts, notes: list[str]) -> Split:
    method = study.split.method or _default_method(study, facts, notes)
    if method == "last" and not facts.bipartite:
        raise KithlabError(
            f"{place}.split: method: last is for users and items. In a network the reply to a user's last event "
            "would be in training; use method: temporal"
        )
    if facts.timed and method in ("random", "kfold"):
        cure = "last" if facts.long_histories else "temporal"
        notes.append(
            "The split ignores the times, so methods train on each user's future and their figures are better than "
            f"they would be in use. `split: {{method: {cure}}}` does not."
        )
    # Given pairs are judged whether or not their ends have a training link.
    stated = {"unseen_nodes": "keep"} if study.split.negatives else {}
    return checked(Split, stated | study.split.model_dump(exclude_unset=True) | {"method": method}, f"{place}.split")


def _windows(study: Study, split: Split, facts: Facts, any_pair: bool) -> int:
    """Periods differ, so each one more teaches something. Random carves are alike, and ratings have many labels."""
    if not split.validation:
        return 0
    if facts.large or study.task == "ratings":
        return 1
    # A small network has few links to learn any pair from, so it gets each tenth of them too.
    if any_pair and facts.links < _FEW_LINKS and split.method in ("random", "given"):
        return 13
    return 7 if facts.timed and split.method not in ("random", "kfold") else 1 if split.method == "kfold" else 3


def resolve(name: str, study: Study, seed: int, facts: Facts) -> Plan:
    notes: list[str] = []
    place = f"studies.{name}"
    split = _split(study, place, facts, notes)
    if study.task != "ratings" and split.validation and split.method in ("random", "kfold"):
        notes.append(
            "Validation figures run lower than test ones: fewer links are held out, and test links count as misses."
        )
    select = _select(study, facts.directed and not facts.bipartite)
    if facts.bipartite and any(metric.startswith("reciprocal") for metric in select):
        raise KithlabError(f"{place}.select: an item cannot follow a user back, so there is no reciprocal precision")
    top = study.top or (None if study.task == "links" else max(20 if facts.large else 100, *study.cutoffs))
    if facts.large:
        shorter = f", and lists hold {top}" if top and not study.top else ""
        notes.append(f"The data is large, so default sweeps are cut to a setting or two{shorter}.")
    folds = split.folds if split.method == "kfold" else 1
    stages, cutoffs = list(split.stages), sorted(set(study.cutoffs))
    thresholds = study.like_threshold, study.recommend_threshold
    auc = study.task != "ratings" and study.auc is not False
    if auc and not (study.auc or facts.paths <= _AUC_UP_TO_PATHS or any(map(of_pairs, select)) or split.negatives):
        auc = False
        notes.append("Left out the exact AUC, which would triple the scoring time; `auc: true` computes it.")
    depth = min(top or 0, max(10 if facts.large else 60, *cutoffs))
    protocol = Protocol(study.task, folds, stages, select, cutoffs, top, auc, depth, *thresholds, bool(split.negatives))
    keep_unseen = split.unseen_nodes == "keep" and study.task != "ratings"
    windows = _windows(study, split, facts, protocol.any_pair)
    rules = Rules(study.task, study.exclude_followers, keep_unseen, None, windows, windows > 1, protocol.any_pair)
    if facts.repeat_share > _MANY_REPEATS and not study.repeats and study.task != "ratings" and facts.timed:
        notes.append(
            f"{per_cent(facts.repeat_share)} of the events repeat a pair, and only new pairs are predicted. "
            "To predict repeats too, say --repeats (repeats: true)."
        )

    stated = study.algorithms or default_set(facts, protocol.any_pair)
    if not study.algorithms and facts.large:
        small = replace(facts, sources=1, links=1, source_paths=1, target_paths=1)
        usual = resolve_entries(default_set(small, protocol.any_pair), True, small, protocol, place)[0]
        if missing := [label for label in usual if label not in stated]:
            notes.append(f"Left out for the data's size: {', '.join(missing)}.")
    # Where there is one window, the default set has few members already.
    pools = windows + len(stages) if windows > 1 else 1
    entries, left_out = resolve_entries(stated, not study.algorithms, facts, protocol, f"{place}.algorithms", pools)
    main = Contest(name, f"{place}.algorithms", facts, rules, protocol, entries, notes + left_out, study.shards)
    if main.without_auc:
        main.notes.append(f"No AUC for {', '.join(main.without_auc)}: on data of this size, not every pair is scored.")
    if study.task != "ratings" or study.recommenders == {}:
        return Plan(study, seed, split, main)

    # Lists are measured on the first fold: each costs a pass over all unseen items of all users.
    facts, place = replace(facts, task="contacts", weighted=True), f"{place}.recommenders"
    protocol = Protocol("contacts", 1, stages, _list_metrics(study), cutoffs, top, pool_depth=depth)
    stated = study.recommenders or default_recommenders(facts, focused=bool(study.algorithms))
    entries, left_out = resolve_entries(stated, not study.recommenders, facts, protocol, place)
    main.notes.extend(f"Lists: {note}" for note in left_out)
    rules = Rules("contacts", like_threshold=study.like_threshold, windows=windows if facts.large else 3 * windows)
    return Plan(
        study,
        seed,
        split,
        main,
        Contest(f"{name}/{LISTS}", place, facts, rules, protocol, entries, left_out, study.shards),
    )
