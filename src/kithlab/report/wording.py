"""How metrics, numbers and settings are written, in figures, tables and the page alike."""

import json
import math
from collections.abc import Callable, Iterable

MISSING = "–"
_METRICS = {
    "precision": "Precision",
    "reciprocal_precision": "Reciprocal precision",
    "recall": "Recall",
    "ndcg": "nDCG",
    "coverage": "Coverage",
    "best_f1": "Best F1",
    "accuracy": "Accuracy",
    "hits": "Hits",
    "auc_error": "AUC's error",
}
_SHORT = {"Precision@": "P@", "Reciprocal precision@": "RP@"}


def metric_title(metric: str, short: bool = False, top: int | None = None) -> str:
    """Average precision needs `top`, the length of the list that it covers."""
    group, _, rest = metric.partition("_")
    if group in ("known", "new"):
        return f"{metric_title(rest, short, top)}, {group}"
    if metric == "average_precision":
        return f"AP (first {top:,})" if short else f"Average precision (first {top:,} pairs)"
    name, at, cutoff = metric.partition("@")
    title = _METRICS.get(name, name.upper()) + at
    return (_SHORT.get(title, title) if short else title) + cutoff


def number_format(values: Iterable[float]) -> Callable[[float], str]:
    """The same decimals for a whole column: enough for four digits of its largest value."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    decimals = min(max(3 - math.floor(math.log10(largest)), 4 if largest < 10 else 1), 9)
    return lambda value: MISSING if math.isnan(value) else "∞" if math.isinf(value) else f"{value:.{decimals}f}"


def p_text(p: float, named: bool = False) -> str:
    return "p " * named + ("< 0.001" if p < 0.001 else "= " * named + f"{p:.3f}")


def setting_text(params: str) -> str:
    """A combiner's list of members is left to the config."""
    stated = {name: value for name, value in json.loads(params).items() if not isinstance(value, list)}
    return ", ".join(f"{name}={value if isinstance(value, str) else _plain(value)}" for name, value in stated.items())


def _plain(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")
