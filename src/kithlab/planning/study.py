"""A study with every default filled in from what its data is like."""

from dataclasses import dataclass, replace
from typing import Any

from kithlab.config.algorithm import Facts
from kithlab.config.checking import checked
from kithlab.config.model import Study
from kithlab.config.protocol import BEST_PREDICTOR, Protocol
from kithlab.config.split import Split
from kithlab.errors import KithlabError
from kithlab.network import defaults as network_defaults
from kithlab.planning.entries import Entry, resolve_entries, stated_entry

LISTS = "lists"
_AUC_UP_TO_PATHS = 1e9


@dataclass(frozen=True)
class Resolved:
    name: str
    place: str
    """Where in the config its algorithms are."""
    study: Study
    facts: Facts
    split: Split
    protocol: Protocol
    entries: dict[str, Entry]
    notes: list[str]
    lists: "Resolved | None" = None
    """For ratings, the study within it that measures lists."""

    @property
    def config(self) -> dict[str, Any]:
        """As a config would state it; running it again gives the same results."""
        config = self.study.model_dump(mode="json", exclude_none=True, exclude={"split", "recommenders"})
        config["data"] |= {"directed": self.facts.directed, "bipartite": self.facts.bipartite}
        config |= {"split": self.split.model_dump(exclude_none=True), "select": self.protocol.select}
        config |= {"task": self.protocol.task, "top": self.protocol.top, "algorithms": _stated(self.entries)}
        if self.protocol.task == "ratings":
            config["recommenders"] = _stated(self.lists.entries) if self.lists else {}
        else:
            config["auc"] = self.protocol.auc
        return config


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


def _split(study: Study, place: str, facts: Facts, notes: list[str]) -> Split:
    split, stated = study.split, study.split.model_fields_set
    method = split.method
    if method is None and {"validation_from", "test_from"} & stated:
        method = "temporal"
    elif method is None and "folds" in stated:
        method = "kfold"
    elif method is None and study.task == "ratings":
        method = "random" if facts.large or "test" in stated else "kfold"
        notes += ["The data is large, so the split is one random holdout, not five folds."] * facts.large
    elif method is None:
        method = "temporal" if facts.timed else "random"
        notes += ["There is no time column, so the split is random."] * (not facts.timed)
    return checked(Split, split.model_dump(exclude_unset=True) | {"method": method}, f"{place}.split")


def _default_set(facts: Facts) -> dict[str, Any]:
    if facts.task != "ratings":
        return network_defaults.default_set(facts)
    from kithlab.ratings.defaults import default_set

    return default_set(facts)


def resolve(name: str, study: Study, facts: Facts) -> Resolved:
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
    folds, stages, cutoffs = list(split.fold_numbers), list(split.stages), sorted(set(study.cutoffs))
    thresholds = {"like_threshold": study.like_threshold, "recommend_threshold": study.recommend_threshold}
    auc = study.task == "ratings" or facts.paths <= _AUC_UP_TO_PATHS or "auc" in select
    auc = auc if study.auc is None else study.auc
    notes += ["Left out the exact AUC, which would triple the scoring time; `auc: true` computes it."] * (
        not auc and study.auc is None
    )
    protocol = Protocol(study.task, folds, stages, select, cutoffs, top, auc, **thresholds)

    stated = study.algorithms or _default_set(facts)
    if not study.algorithms and facts.large:
        small = replace(facts, sources=1, links=1, source_paths=1, target_paths=1)
        usual = resolve_entries(_default_set(small), True, small, protocol, place)[0]
        if missing := [label for label in usual if label not in stated]:
            notes.append(f"Left out for the data's size: {', '.join(missing)}.")
    entries, left_out = resolve_entries(stated, not study.algorithms, facts, protocol, f"{place}.algorithms")
    resolved = Resolved(name, f"{place}.algorithms", study, facts, split, protocol, entries, notes + left_out)
    if study.task != "ratings" or study.recommenders == {}:
        return resolved

    # Lists are measured on the first fold: each costs a pass over all unseen items of all users.
    facts = replace(facts, task="contacts", weighted=True)
    protocol = Protocol("contacts", [1], stages, _list_metrics(study), cutoffs, top, auc=False)
    stated = study.recommenders or network_defaults.default_recommenders(facts, focused=bool(study.algorithms))
    entries, left_out = resolve_entries(stated, not study.recommenders, facts, protocol, f"{place}.recommenders")
    lists = Resolved(f"{name}/{LISTS}", f"{place}.recommenders", study, facts, split, protocol, entries, left_out)
    return replace(resolved, lists=lists, notes=resolved.notes + [f"Lists: {note}" for note in left_out])
