"""What a resolved config says of a study, in the terms that figures and findings ask about."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from typing import Any

NEIGHBORHOOD = ("common_neighbors", "jaccard", "adamic_adar", "resource_allocation")
KNN = ("user_knn", "item_knn")
CONTACT_PAPER = ("popularity", *NEIGHBORHOOD, *KNN, "implicit_mf")
CLASSIFIERS = ("knn_classifier", "decision_tree", "adaboost")
# A config holds only what was stated, and the rating models are too slow to import for the rest.
KNN_DEFAULTS = {"similarity": "cosine", "input": "ratings", "predictor": "centered", "k": 20}


@dataclass(frozen=True)
class Outline:
    config: dict[str, Any]

    @property
    def task(self) -> str:
        return str(self.config["task"])

    @property
    def metric(self) -> str:
        """The one that orders the leaderboard."""
        return str(self.config["select"][0])

    @property
    def validated(self) -> bool:
        return bool(self.config["split"]["validation"])

    @property
    def choosing_stage(self) -> str:
        return "validation" if self.validated else "test"

    @property
    def folds(self) -> int:
        return int(self.config["split"]["folds"]) if self.config["split"]["method"] == "kfold" else 1

    @property
    def oriented(self) -> bool:
        return bool(self.config["data"]["directed"] and not self.config["data"]["bipartite"])

    @property
    def cutoff(self) -> int:
        """That of the selecting metric; failing that the paper's, or the first."""
        cutoffs = self.config["cutoffs"]
        return int(self.metric.partition("@")[2] or (10 if 10 in cutoffs else cutoffs[0]))

    @property
    def precisions(self) -> list[str]:
        """The contact paper's metrics, as far as the data has them."""
        names = ("precision", "reciprocal_precision")[: 1 + self.oriented] if self.task == "contacts" else ()
        return [f"{name}@{self.cutoff}" for name in names]

    def use(self, label: str) -> str:
        return str(self.config["algorithms"][label]["use"])

    def values(self, label: str, parameter: str) -> list[Any]:
        """The values tried; empty where an unknown default stands."""
        defaults = KNN_DEFAULTS if self.task == "ratings" and self.use(label) in KNN else {}
        stated = (defaults | self.config["algorithms"][label]).get(parameter, [])
        return stated if isinstance(stated, list) else [stated]

    def labels(self, uses: Collection[str], *swept: str) -> list[str]:
        """Of these algorithms, the entries that sweep all of these parameters."""
        return [
            label
            for label in self.config["algorithms"]
            if self.use(label) in uses and all(len(set(self.values(label, name))) > 1 for name in swept)
        ]

    def similarities(self, use: str, vectors: str | None = None) -> list[str]:
        """Those that a rating kNN tries, on one input or on any."""
        tried = (product(self.values(label, "similarity"), self.values(label, "input")) for label in self.labels([use]))
        return list(dict.fromkeys(name for pairs in tried for name, on in pairs if vectors in (None, on)))
