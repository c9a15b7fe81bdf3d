"""What a fusion method is."""

from collections.abc import Callable
from typing import TypeAlias

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.config.algorithm import Combiner, Facts
from kithlab.network.fusion.pool import Pool

Fused: TypeAlias = Callable[[Pool], FloatArray]
"""Scores a pool's pairs, with no labels. A pair that scores 0 is not listed."""


class Fusion(Combiner):
    members_field = "rankers"

    rankers: tuple[str, ...] | None = None
    """Labels of the study's scorers; by default all but `random`."""

    def learn(self, pool: Pool, labels: IntArray, threads: int) -> Fused:
        """From the validation stage. A label is 0, ONE_WAY or RECIPROCAL."""
        raise NotImplementedError

    def cross_validated(self, pool: Pool, labels: IntArray, threads: int) -> FloatArray:
        """Scores for the validation pool, each from a model that did not see that pair's label."""
        raise NotImplementedError

    def obstacle(self, facts: Facts) -> str | None:
        return None if facts.task == "links" else "it fuses whole-network lists, so it needs task: links"
