"""The metrics of each task, and which way is better."""

from collections.abc import Sequence

from kithlab.config.algorithm import Task

_AT_CUTOFF = ("precision", "reciprocal_precision", "recall", "ndcg", "map", "mrr", "epc", "coverage")


def metric_names(task: Task, cutoffs: Sequence[int]) -> list[str]:
    if task == "links":
        return ["average_precision", "best_f1", "auc"]
    if task == "ratings":
        return ["rmse", "mae", "accuracy", "precision", "recall", "f1", "coverage"]
    return [f"{name}@{k}" for k in cutoffs for name in _AT_CUTOFF] + ["auc"]


def sign(metric: str) -> int:
    """1 if more is better, -1 if less is."""
    return -1 if metric in ("rmse", "mae") else 1


def merit(metric: str, figure: float) -> float:
    """More is better, and figures that differ only by rounding error are equal."""
    return sign(metric) * float(f"{figure:.12g}")
