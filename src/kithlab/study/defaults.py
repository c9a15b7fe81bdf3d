"""The algorithms that a study runs when its config names none."""

from typing import Any

from kithlab.config.algorithm import Facts
from kithlab.evaluation.outline import NEIGHBORHOOD, TEN_MEASURES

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


def _plain(*names: str) -> Entries:
    return {name: {} for name in names}


def default_set(facts: Facts) -> Entries:
    """Entries that do not apply to the data, or would take too long on it, are dropped later."""
    return {"links": _for_links, "ratings": _for_ratings}.get(facts.task, _for_contacts)(facts)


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
