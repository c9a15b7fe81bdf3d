"""What a scorer is."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

from pydantic import Field

from kithlab.base.arrays import Sparse
from kithlab.config.algorithm import Algorithm, Facts
from kithlab.network.graph import Graph, Orientation
from kithlab.network.scores import Scores


class Scorer(Algorithm):
    """Scores candidate pairs, from the training graph alone."""

    bipartite: ClassVar[bool] = False
    """Whether it makes sense between users and items."""

    def fit(self, graph: Graph, threads: int) -> Scores:
        raise NotImplementedError

    @classmethod
    def fit_sweep(cls, settings: Sequence[Self], graph: Graph, threads: int) -> Iterator[tuple[Self, Scores]]:
        """Fit every setting, in any order. Override it to share work between them."""
        for setting in settings:
            yield setting, setting.fit(graph, threads)

    def obstacle(self, facts: Facts) -> str | None:
        return "it does not apply to users and items" if facts.bipartite and not self.bipartite else None

    def cut_short(self, facts: Facts) -> bool:
        """Whether a default of ours leaves pairs of such data unscored, so that its AUC is not the method's."""
        return False

    def stated(self, name: str, facts: Facts) -> bool:
        """Whether the user chose a parameter. What the default sweep sets looks stated, but is ours too."""
        ours = [None, *self.default_sweep(facts).get(name, [])]
        return name in self.model_fields_set and getattr(self, name) not in ours


class WeightedScorer(Scorer):
    """A scorer that can count a link by its weight and by how recent it is."""

    weighted: bool = False
    half_life: float | None = Field(default=None, gt=0)
    """The share of the training data's time span over which a link fades to half."""

    def links(self, graph: Graph, orientation: Orientation) -> Sparse:
        return graph.adjacency(orientation, self.weighted, self.half_life)

    def obstacle(self, facts: Facts) -> str | None:
        return "half_life needs a time column" if self.half_life and not facts.timed else super().obstacle(facts)
