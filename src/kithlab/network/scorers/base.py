"""What a scorer is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import Field

from kithlab.base.arrays import FloatArray, IntArray, Sparse
from kithlab.config.algorithm import Algorithm, Facts
from kithlab.network.graph import Graph, Orientation
from kithlab.network.listing import Candidates, Request
from kithlab.network.newcomer import Newcomer
from kithlab.network.ranking import rank
from kithlab.network.scores import Product, Scores
from kithlab.network.sequences import faded


class Shares(NamedTuple):
    """How a dense score falls to the links of its source."""

    links: Sparse
    split: Callable[[IntArray, FloatArray, IntArray], FloatArray]
    """From one source's linked nodes, those links' values and some targets, to a row for each node."""
    fade: float = 1
    """What gives a newcomer's links their values."""


def listed(count: int, noun: str, plural: str = "") -> str:
    """For a reason: how many, and up to three by name."""
    names = ", ".join(["{0}", "{1}", "{2}"][:count])
    counted = f"{count or 'some'} {noun if count == 1 else plural or noun + 's'}"
    return counted + (", such as " if count > 3 else ": " * bool(count)) + names


def first_two(count: int) -> str:
    return " and ".join(["{0}", "{1}"][:count])


def nearest(similarity: Scores, graph: Graph, k: int, threads: int, sources: int | None = None) -> Sparse:
    """The k best other nodes, linked or not, of each node or of the first `sources`."""
    anyone = Candidates.anyone(graph)
    return rank(similarity, anyone, Request(k, anyone.sources[:sources]), threads).matrix(graph.size)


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

    def fold_in(self, scores: Any, newcomer: Newcomer) -> Product | None:
        """A newcomer's one row. Without this or `shares`, they get the mean row of those most like them."""
        return None

    def shares(self, scores: Any, graph: Graph) -> Shares | None:
        return None

    def trail(self, scores: Any, graph: Graph) -> Product | None:
        """The paths whose middle nodes a reason names."""
        return scores if isinstance(scores, Product) and scores.right.shape[0] == graph.size else None

    def reason(self, graph: Graph, count: int) -> str:
        """For a pair to whose score so many nodes added. {0}, {1} and {2} stand for those that added most."""
        opening = "through " if graph.items is None else "because you had "
        return opening + first_two(count) if count else f"scored highly by {type(self).__name__}"

    def obstacle(self, facts: Facts) -> str | None:
        return "it does not apply to users and items" if facts.bipartite and not self.bipartite else None

    def cut_short(self, facts: Facts) -> bool:
        """Whether a default of ours leaves pairs of such data unscored, so that its AUC is not the method's."""
        return False

    def stated(self, name: str, facts: Facts) -> bool:
        """Whether the user chose a parameter. What the default sweep sets looks stated, but is ours too."""
        ours = [None, *self.default_sweep(facts).get(name, [])]
        return name in self.model_fields_set and getattr(self, name) not in ours


class FadingScorer(Scorer):
    """A scorer that can count a user's later links more, by their order alone."""

    bipartite = True

    fade: float = Field(default=1, ge=0, le=1)
    """What is left of a link with each step back in the history."""

    def fold_in(self, scores: Any, newcomer: Newcomer) -> Product | None:
        return replace(scores, left=newcomer.faded(self.fade)) if isinstance(scores, Product) else None

    def shares(self, scores: Any, graph: Graph) -> Shares | None:
        split = getattr(getattr(scores, "rows", None), "split", None)
        return Shares(faded(graph, self.fade), split, self.fade) if split else None

    def obstacle(self, facts: Facts) -> str | None:
        return "fade needs a time column" if self.fade < 1 and not facts.timed else None


class WeightedScorer(Scorer):
    """A scorer that can count a link by its weight and by how recent it is."""

    weighted: bool = False
    half_life: float | None = Field(default=None, gt=0)
    """The share of the training data's time span over which a link fades to half."""

    def links(self, graph: Graph, orientation: Orientation) -> Sparse:
        return graph.adjacency(orientation, self.weighted, self.half_life)

    def obstacle(self, facts: Facts) -> str | None:
        return "half_life needs a time column" if self.half_life and not facts.timed else super().obstacle(facts)
