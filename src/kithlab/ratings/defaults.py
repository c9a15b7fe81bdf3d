"""The algorithms that a ratings study runs when its config names none."""

from typing import Any

from kithlab.config.algorithm import Facts

# Those of the multi-channel paper's table.
TEN_MEASURES = (
    "ntj",
    "cosine",
    "pearson",
    "bhattacharyya",
    "euclidean",
    "manhattan",
    "sorensen",
    "canberra",
    "lorentzian",
    "divergence",
)


def default_set(facts: Facts) -> dict[str, dict[str, Any]]:
    """Labels and their settings, as a config would state them."""
    ks = [40] if facts.large else [10, 20, 40, 80]
    measures = ["cosine", "pearson"] if facts.large else list(TEN_MEASURES)
    by_item = {"use": "item_knn", "k": [20] if facts.large else [10, 20, 40]}
    by_user = {"use": "user_knn", "k": ks}
    # What barcodes are compared with. On large data a pass by user costs about ten times one by item.
    rivals: dict[str, dict[str, Any]] = {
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
