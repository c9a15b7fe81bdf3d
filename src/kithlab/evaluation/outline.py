"""What a study tried, in the terms that figures and findings ask about."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from typing import Any

from kithlab.config.protocol import Protocol

NEIGHBORHOOD = ("common_neighbors", "jaccard", "adamic_adar", "resource_allocation")
KNN = ("user_knn", "item_knn")
CONTACT_PAPER = ("popularity", *NEIGHBORHOOD, *KNN, "implicit_mf")
# Those of the multi-channel paper's table.
TEN_MEASURES = (
    *("ntj", "cosine", "pearson", "bhattacharyya"),
    *("euclidean", "manhattan", "sorensen", "canberra", "lorentzian", "divergence"),
)
CLASSIFIERS = ("knn_classifier", "decision_tree", "adaboost")
BASELINES = ("random", "popularity", "most_frequent", "most_recent", "global_mean", "user_mean", "item_mean")


def low_coverage(coverage: float, word: str = "coverage") -> str:
    """What goes beside a rating figure that is mostly fallbacks; beside any other, nothing."""
    return f" ({word} {per_cent(coverage)})" if coverage < 0.5 else ""


def per_cent(share: float) -> str:
    """A little is not rounded to none, nor most to all."""
    return f"{100 * share:.{2 * (0 < min(share, 1 - share) < 0.01)}f} %"


@dataclass(frozen=True, kw_only=True)
class Outline(Protocol):
    directed: bool
    bipartite: bool
    lists: bool
    """Whether it is a ratings study that measures lists."""
    algorithms: dict[str, dict[str, list[Any]]]
    """For each label: `use`, and the values tried of each parameter, defaults included."""

    @property
    def metric(self) -> str:
        """The one that orders the leaderboard."""
        return self.select[0]

    @property
    def oriented(self) -> bool:
        return self.directed and not self.bipartite

    @property
    def cutoff(self) -> int:
        """That of the selecting metric; failing that the paper's, or the first."""
        return int(self.metric.partition("@")[2] or (10 if 10 in self.cutoffs else self.cutoffs[0]))

    @property
    def precisions(self) -> list[str]:
        """The contact paper's metrics, as far as the data has them."""
        names = ("precision", "reciprocal_precision")[: 1 + self.oriented] if self.task in ("contacts", "items") else ()
        return [f"{name}@{self.cutoff}" for name in names]

    def use(self, label: str) -> str:
        return str(self.algorithms[label]["use"][0])

    def values(self, label: str, parameter: str) -> list[Any]:
        return self.algorithms[label].get(parameter, [])

    def labels(self, uses: Collection[str], *swept: str) -> list[str]:
        """Of these algorithms, the entries that sweep all of these parameters."""
        return [
            label
            for label in self.algorithms
            if self.use(label) in uses and all(len(set(self.values(label, name))) > 1 for name in swept)
        ]

    def similarities(self, use: str, vectors: str | None = None) -> list[str]:
        """Those that a rating kNN tries, on one input or on any."""
        tried = (product(self.values(label, "similarity"), self.values(label, "input")) for label in self.labels([use]))
        return list(dict.fromkeys(name for pairs in tried for name, on in pairs if vectors in (None, on)))

    @property
    def on_both_inputs(self) -> list[str]:
        """The similarities that item kNN tries both on channel vectors and on whole columns."""
        on_ratings = self.similarities("item_knn", "ratings")
        return [name for name in self.similarities("item_knn", "channels") if name in on_ratings]
