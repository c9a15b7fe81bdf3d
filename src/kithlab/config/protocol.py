"""How a study is scored: the part of its config that every algorithm's job depends on."""

from dataclasses import dataclass

from kithlab.config.algorithm import Task

BEST_PREDICTOR = "best_predictor"
"""Among the methods whose lists a ratings study measures, the label of its best rating predictor."""


def default_top(links: int) -> int:
    """The length of an overall list, for a model that is fitted on this many links."""
    return max(links // 4, 1000)


@dataclass(frozen=True)
class Protocol:
    task: Task
    folds: list[int]
    stages: list[str]
    """The first one chooses the settings."""
    select: list[str]
    cutoffs: list[int]
    top: int | None = None
    """None leaves the length of an overall list to the size of the split."""
    auc: bool = True
    like_threshold: float | None = None
    recommend_threshold: float | None = None

    @property
    def overall(self) -> bool:
        return self.task == "links"

    @property
    def every_auc(self) -> bool:
        """An AUC visits every candidate, so a whole sweep gets it only where the sweep is the result."""
        return self.task != "ratings" and self.auc and ("auc" in self.select or len(self.stages) == 1)
