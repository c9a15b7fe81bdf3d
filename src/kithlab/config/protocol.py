"""How a study is scored: its metrics, and the part of its config that every algorithm's job depends on."""

from collections.abc import Sequence
from dataclasses import dataclass

from kithlab.config.algorithm import Task

BEST_PREDICTOR = "best_predictor"
"""Among the methods whose lists a ratings study measures, the label of its best rating predictor."""
WINDOW_USERS, WINDOW_LINKS = 5000, 25_000
"""A window is judged on a sample of users, so that several stay affordable: this many, or enough for so many links."""
_POOLED = 360


def default_top(links: int) -> int:
    """The length of an overall list, for a model that is fitted on this many links."""
    return max(links // 4, 1000)


def end_names(task: Task) -> tuple[str, str]:
    """What the two columns of ids are called."""
    return ("user", "item") if task in ("items", "ratings") else ("source", "target")


def window_names(count: int) -> list[str]:
    """Windows are stages before validation: parts of the training data, held out in their turn."""
    return [f"window-{number}" for number in range(1, count + 1)]


@dataclass(frozen=True)
class Rules:
    """How folds become exams. Apart from the protocol, so that another metric does not cut the data again."""

    task: Task
    exclude_followers: bool = True
    keep_unseen: bool = False
    like_threshold: float | None = None
    """For the lists of a ratings study."""
    windows: int = 0
    """At most; the data may allow fewer."""
    choose_on_windows: bool = False
    """Whether those that reach into validation join it in choosing."""
    any_pair: bool = False


@dataclass(frozen=True)
class Protocol:
    task: Task
    folds: int
    stages: list[str]
    """The first one chooses the settings."""
    select: list[str]
    cutoffs: list[int]
    top: int | None = None
    """None leaves the length of an overall list to the size of the split."""
    auc: bool = False
    pool_depth: int = 0
    """How much of each ranker's list per user goes into the pool, at most."""
    like_threshold: float | None = None
    recommend_threshold: float | None = None
    negatives: bool = False
    """Whether the test links are set against given pairs."""

    def depth_for(self, rankers: int) -> int:
        """The heads of many lists hold all that is worth ranking."""
        return min(self.pool_depth, max(_POOLED // max(rankers, 1), 30, 2 * max(self.cutoffs, default=0)))

    @property
    def validated(self) -> bool:
        return len(self.stages) > 1

    @property
    def judge(self) -> str:
        """The class that carries out the task."""
        return "kithlab.study.predictions:Predictions" if self.task == "ratings" else "kithlab.study.lists:Lists"

    @property
    def overall(self) -> bool:
        return self.task == "links"

    @property
    def any_pair(self) -> bool:
        """Whether the winner is to tell links from other pairs anywhere, not at the top of a list."""
        return of_pairs(self.select[0])

    @property
    def every_auc(self) -> bool:
        """An AUC visits every candidate, so a whole sweep gets it only where the sweep is the result."""
        return self.auc and (any(map(of_pairs, self.select)) or not self.validated)


APART = ("recall@", "ndcg@", "average_precision")
"""These are also given for known and for new nodes apart."""
_AT_CUTOFF = ("precision", "reciprocal_precision", "recall", "ndcg", "map", "mrr", "epc", "coverage")


def of_pairs(metric: str) -> bool:
    return metric == "auc" or metric.startswith("hits@")


def metric_names(task: Task, cutoffs: Sequence[int], negatives: bool = False) -> list[str]:
    """Those that can select."""
    by_pairs = ["auc", *(f"hits@{k}" for k in cutoffs if negatives)]
    if task == "links":
        return ["average_precision", "best_f1", *by_pairs]
    if task == "ratings":
        return ["rmse", "mae", "accuracy", "precision", "recall", "f1", "coverage"]
    names = [name for name in _AT_CUTOFF if task != "items" or "reciprocal" not in name]
    return [f"{name}@{k}" for k in cutoffs for name in names] + by_pairs


def reported_metrics(task: Task, cutoffs: Sequence[int]) -> list[str]:
    """All that a leaderboard may have, in its order."""
    own = metric_names(task, cutoffs, negatives=True)
    apart = [name for name in own if name.startswith(APART)]
    return [*own, "auc_error", *(f"{group}_{name}" for name in apart for group in ("known", "new"))]


def sign(metric: str) -> int:
    """1 if more is better, -1 if less is."""
    return -1 if metric in ("rmse", "mae") else 1


def merit(metric: str, figure: float) -> float:
    """More is better, and figures that differ only by rounding error are equal."""
    return sign(metric) * float(f"{figure:.12g}")
