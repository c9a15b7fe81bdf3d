"""The algorithms that a study runs when its config names none."""

from typing import Any

from kithlab.config.algorithm import Facts
from kithlab.evaluation.outline import CLASSIFIERS, NEIGHBORHOOD, TEN_MEASURES

Entries = dict[str, dict[str, Any]]

# On large data each ranker in a pool costs its own passes and memory, so only those that differ most go in.
_DIVERSE_RANKERS = [
    "popularity",
    "recent_popularity",
    "resource_allocation",
    "recent_adamic_adar",
    "user_knn",
    "rp3beta",
]
_COMBINERS = ("borda", "ranklearn", *CLASSIFIERS, "stacked", "stacked_reciprocal")
_LARGE_CATALOGUE = 6000


def _plain(*names: str) -> Entries:
    return {name: {} for name in names}


def default_set(facts: Facts, any_pair: bool = False) -> Entries:
    """Entries that do not apply to the data, or would take too long on it, are dropped later."""
    if facts.task == "ratings":
        return _for_ratings(facts)
    entries = (_for_links if facts.task == "links" else _for_contacts)(facts)
    suited = _by_own_events(facts) | _by_attributes(facts)
    suited |= {} if facts.task == "links" else _for_catalogues(facts) | _by_order(facts)
    if "rankers" in (stacked := entries["stacked"]):
        stacked["rankers"] = [*stacked["rankers"], *suited]
    combiners = {label: entries.pop(label) for label in list(entries) if label in _COMBINERS}
    return entries | suited | ({"stacked": stacked} if any_pair else combiners)


def _by_own_events(facts: Facts) -> Entries:
    if not facts.linked_can_come:
        return {}
    sides = {"orientation": ["out", "und"]} if facts.directed and not (facts.bipartite or facts.large) else {}
    recent = {"use": "most_frequent", "half_life": [0.03] if facts.large else [0.003, 0.01, 0.03, 0.1, 0.3], **sides}
    return _plain("most_frequent") | ({"most_recent": {}, "recently_frequent": recent} if facts.timed else {})


def _by_attributes(facts: Facts) -> Entries:
    entries = _plain("content") if "targets" in facts.term_paths else {}
    if "sources" in facts.term_paths:
        entries["content_peers"] = {"use": "content", "by": "peers"}
        entries |= {} if facts.bipartite else {"content_profile": {"use": "content", "by": "profile"}}
    return entries


def _by_order(facts: Facts) -> Entries:
    """Order says most of what users have next, and little of whom people meet."""
    if not facts.timed or (facts.large and not facts.bipartite):
        return {}
    if facts.large or not facts.bipartite:
        return _plain("transitions")
    return _plain("transitions", "transition_factors") | {
        "last_transition": {"use": "transitions", "fade": 0, "reach": 2},
        "last_transition_factors": {"use": "transition_factors", "fade": 0, "factors": 128, "decay": 0.5},
        "two_transitions": {"use": "transitions", "fade": 0.8, "steps": 2, "direction": "both", "beta": 0.3},
    }


def _for_catalogues(facts: Facts) -> Entries:
    """Where `ease` would leave many targets out."""
    if facts.linked_targets <= _LARGE_CATALOGUE or (facts.large and not facts.bipartite):
        return {}
    entries: Entries = {"sharp_user_knn": {"use": "user_knn", "k": 200, "power": 2, "beta": 0.25}}
    # Beside the transitions, the others add nothing.
    if facts.large or facts.timed:
        return entries | _plain("graph_filter")
    entries["sharp_item_knn"] = {"use": "item_knn", "k": 200, "power": 4}
    return entries | _plain("graph_filter", "low_pass") | {"coarse_low_pass": {"use": "low_pass", "factors": 64}}


def _for_contacts(facts: Facts) -> Entries:
    entries = _plain("random", "popularity", *NEIGHBORHOOD, "user_knn", "item_knn", "implicit_mf")
    entries |= _plain("rp3beta", "ease") if facts.large else _plain("cosine", "bm25", "rp3beta", "ease", "salsa")
    sides = {"v": ["in", "und"]} if facts.directed and not facts.large else {}
    if facts.weighted:
        entries["weighted_resource_allocation"] = {"use": "resource_allocation", "weighted": True, **sides}
    if not facts.large:
        entries |= (
            {"weighted_user_knn": {"use": "user_knn", "weighted": True, "k": [50, 200]}} if facts.weighted else {}
        )
        entries["rooted_pagerank"] = {"weighted": facts.weighted}
    if facts.timed:
        half_lives = [0.1] if facts.large else [0.01, 0.03, 0.1, 0.3]
        entries["recent_popularity"] = {"use": "popularity", "half_life": half_lives}
        entries["recent_adamic_adar"] = {"use": "adamic_adar", "half_life": half_lives, **sides}
        if not facts.large:
            entries["recent_user_knn"] = {"use": "user_knn", "half_life": half_lives[1:], "k": [50, 200]}
    entries["stacked"] = {"rankers": _DIVERSE_RANKERS} if facts.large else {}
    if facts.directed and not facts.large:
        entries["stacked_reciprocal"] = {"use": "stacked", "target": "reciprocal"}
    return entries


def _for_links(facts: Facts) -> Entries:
    if facts.large:
        entries = _plain(*NEIGHBORHOOD, "preferential_attachment")
        entries |= {"weighted_adamic_adar": {"use": "adamic_adar", "weighted": True}} if facts.weighted else {}
        entries |= {"recent_adamic_adar": {"use": "adamic_adar", "half_life": 0.1}} if facts.timed else {}
        return entries | _plain("borda", "ranklearn", "stacked")
    entries = _plain("random", *NEIGHBORHOOD)
    if facts.weighted:
        entries |= {f"weighted_{name}": {"use": name, "weighted": True} for name in NEIGHBORHOOD}
    entries |= _plain("preferential_attachment", "local_path", "rooted_pagerank")
    entries |= _plain("cosine", "bm25", "rp3beta", "ease", "salsa")
    if facts.timed:
        recent = {"half_life": [0.05, 0.15, 0.4], "weighted": facts.weighted}
        entries["recent_adamic_adar"] = {"use": "adamic_adar", **recent}
        entries["recent_resource_allocation"] = {"use": "resource_allocation", **recent}
        entries["recent_cosine"] = {"use": "cosine", **recent}
        entries["recent_local_path"] = {"use": "local_path", **recent, "half_life": 0.1, "beta": 0.03}
    return entries | _plain("borda", "ranklearn", "knn_classifier", "decision_tree", "adaboost", "stacked")


def default_recommenders(facts: Facts, focused: bool) -> Entries:
    """The scorers whose lists a ratings study measures; fewer where the config names its own predictors."""
    sizes = [30] if facts.large else [30, 100]
    entries: Entries = {"popularity": {}, "item_knn": {"k": sizes}, "rp3beta": {"k": sizes[-1]}}
    if focused:
        return entries
    return entries | {
        "user_knn": {"k": sizes, "weighted": True},
        "implicit_mf": {"factors": 32, "alpha": 4, "regularization": 30, "weighted": True},
        "ease": {"max_nodes": 3000},
        **({"transitions": {}} if facts.timed else {}),
        **_by_attributes(facts),
        "stacked": {},
    }


def _for_ratings(facts: Facts) -> Entries:
    ks = [40] if facts.large else [10, 20, 40, 80]
    measures = ["cosine", "pearson"] if facts.large else list(TEN_MEASURES)
    by_item = {"use": "item_knn", "k": [20] if facts.large else [10, 20, 40]}
    by_user = {"use": "user_knn", "k": ks}
    # What barcodes are compared with. On large data a pass by user costs about ten times one by item.
    rivals: Entries = {
        "user_ratings": {"similarity": ["cosine", "pearson"], "input": ["ratings", "corated"]},
        "user_controls": {"similarity": ["random", "constant"]},
    }
    if facts.large:
        rivals = {"user_ratings": {"similarity": "pearson", "input": "ratings"}}
    return {
        "global_mean": {},
        "user_mean": {},
        "item_mean": {},
        "bias": {},
        "ntrfc": by_item | {"similarity": "ntj", "input": "channels"},
        "item_channels": by_item | {"similarity": measures, "input": "channels"},
        "item_ratings": by_item | {"similarity": measures, "input": "ratings"},
        "barcode": by_user | {"similarity": "barcode"},
        **{label: by_user | entry for label, entry in rivals.items()},
        "item_knn": {},
        "biased_mf": {},
        "stacked": {},
    }
