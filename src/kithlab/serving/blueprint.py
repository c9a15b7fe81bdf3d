"""All that was decided about a model. With its log, this is enough to fit it."""

from dataclasses import dataclass, field
from typing import Any

from kithlab.config.algorithm import Task
from kithlab.study.task import Recipe


@dataclass(frozen=True)
class Blueprint:
    task: Task
    lister: Recipe | None
    """What recommends, unless the predictor does."""
    predictor: Recipe | None
    popular: Any
    """The setting of `popularity` for those of whom nothing is known."""
    top: int
    depth: int
    """How much of each member's list a combiner of lists chooses from."""
    lead: int = 0
    """Which of its members did best alone."""
    any_pair: bool = False
    """Whether a combiner learns against random pairs."""
    exclude_followers: bool = True
    keep_unseen: bool = False
    like_threshold: float | None = None
    data: dict[str, Any] = field(default_factory=dict)
    """The keys by which the log was read, for reading a later one."""
    id_types: tuple[str, str] = ("str", "str")
    time_unit: float | None = None
    """The span of the first log. Half-lives stay shares of it as the log grows."""
