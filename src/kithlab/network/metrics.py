"""Metrics of one list per user, of one list for the whole network, and the exact AUC."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.data.splitting import pair_lots
from kithlab.network.holdout import RECIPROCAL, Holdout
from kithlab.network.listing import Listing, entries
from kithlab.network.loop.tally import bins_of

_GROUPS = 20


class UserLists:
    """One list per user, judged over the users who have a relevant link."""

    def __init__(self, listing: Listing, holdout: Holdout, cutoffs: Sequence[int]) -> None:
        self.holdout, self.cutoffs = holdout, cutoffs
        wanted = np.diff(holdout.relevant.indptr)
        ranks = listing.ranks()
        self.ranks: IntArray
        kept = (ranks <= max(cutoffs)) & (wanted > 0)[listing.source]
        self.listing, self.ranks = (listing, ranks) if kept.all() else (listing.take(kept), ranks[kept])
        self.user_of = (np.cumsum(wanted > 0) - 1)[self.listing.source]
        self.wanted = wanted[holdout.users]
        self.found = entries(holdout.relevant, self.listing.source, self.listing.target)

    def terms(self, k: int) -> dict[str, tuple[FloatArray, FloatArray]]:
        """Per metric, each user's value and whether that user counts."""
        graph, users = self.holdout.graph, len(self.wanted)
        shown = self.ranks <= k
        hits = np.flatnonzero(shown & (self.found > 0))
        user, rank = self.user_of[hits], self.ranks[hits]
        hits_so_far = np.arange(1, len(hits) + 1) - np.searchsorted(user, user)
        possible = np.minimum(self.wanted, k)
        ideal = np.cumsum(1 / np.log2(np.arange(2, possible.max(initial=1) + 2)))[possible - 1]

        def per_user(values: FloatArray | BoolArray | None = None) -> FloatArray:
            return np.bincount(user, values, users).astype(float)

        values = {
            "precision": per_user() / k,
            "reciprocal_precision": per_user(self.found[hits] == RECIPROCAL) / k,
            "recall": per_user() / self.wanted,
            "ndcg": per_user(1 / np.log2(rank + 1)) / ideal,
            "map": per_user(hits_so_far / rank) / possible,
            "mrr": per_user((hits_so_far == 1) / rank),
        }
        if graph.items is not None:
            del values["reciprocal_precision"]
        terms: dict[str, tuple[FloatArray, FloatArray]] = {
            f"{name}@{k}": (value, np.ones(users)) for name, value in values.items()
        }
        novelty = 1 - graph.degree("in") / len(graph.sources)
        length = np.bincount(self.user_of, shown, users)
        total = np.bincount(self.user_of, novelty[self.listing.target] * shown, users)
        return terms | {f"epc@{k}": (total / np.maximum(length, 1), (length > 0).astype(float))}

    def means(self) -> dict[str, float]:
        means = {}
        for k in self.cutoffs:
            for name, (values, counted) in self.terms(k).items():
                means[name] = float(values.sum() / max(counted.sum(), 1))
            recommended = np.bincount(self.listing.target[self.ranks <= k])
            means[f"coverage@{k}"] = float(np.count_nonzero(recommended) / self.holdout.graph.targets)
        return means


def hits_of(listing: Listing, holdout: Holdout) -> BoolArray:
    return entries(holdout.relevant, listing.source, listing.target) > 0


def pair_metrics(hits: BoolArray, relevant: int) -> dict[str, float]:
    """Of one list. Both metrics change only at a hit."""
    lengths = np.flatnonzero(hits) + 1
    found = np.arange(1, len(lengths) + 1)
    return {
        "average_precision": float((found / lengths).sum() / max(relevant, 1)),
        "best_f1": float((2 * found / (lengths + relevant)).max(initial=0)),
    }


def sample_lengths(length: int, points: int = 200) -> IntArray:
    """Lengths at which to draw a list's curves: dense at its head, and even along it."""
    spread = [space(1, length, points) for space in (np.geomspace, np.linspace)] if length else [np.empty(0)]
    return np.unique(np.concatenate(spread).round().astype(np.int64))


def against_lineup(listing: Listing, scores: FloatArray, holdout: Holdout) -> Listing:
    """With what its ROC needs, from the scores of the holdout's lineup."""
    scores, hits = scores.astype(np.float32), holdout.lineup.hits
    bins = np.bincount(bins_of(scores, thresholds := np.unique(scores[hits])), minlength=2 * len(thresholds) + 1)
    return replace(listing, answers=scores[hits], bins=bins, thresholds=thresholds, misses=scores[~hits])


class Roc:
    """The ROC of all candidate pairs, or of a lineup, from their counts against the relevant pairs' distinct scores."""

    def __init__(self, listing: Listing) -> None:
        assert listing.thresholds is not None
        self.places = bins_of(listing.answers, listing.thresholds)
        self.positives = np.bincount(self.places, minlength=len(listing.bins))
        self.negatives = listing.bins - self.positives

    def placements(self) -> FloatArray:
        """For each relevant pair, the share of the other candidates that it beats, a tie counting half."""
        total = self.negatives.sum()
        beaten = np.cumsum(self.negatives) - self.negatives / 2
        placements: FloatArray = beaten[self.places] / total if total else np.full(len(self.places), 0.5)
        return placements

    def auc(self) -> float:
        return float(self.placements().mean())

    def terms(self, metric: str, holdout: Holdout) -> FloatArray:
        """For each relevant pair. It is one of the hits@K if fewer than K of the given negatives score as high."""
        if metric == "auc":
            return self.placements()
        level = np.cumsum(self.negatives[::-1])[::-1][self.places]
        return 1.0 * (level * holdout.given_count < int(metric.partition("@")[2]) * max(self.negatives.sum(), 1))

    def shifts_by_misses(self, listing: Listing, metric: str, holdout: Holdout) -> FloatArray:
        """How far the metric moves as each of some groups of a lineup's negatives is left out."""
        assert listing.misses is not None and listing.thresholds is not None
        lineup, hashes, rest = holdout.lineup, holdout.graph.hashes, copy(self)
        groups = pair_lots(hashes[lineup.source], hashes[lineup.target], "groups")[~lineup.hits] * _GROUPS // 1
        places, figures = bins_of(listing.misses, listing.thresholds), []
        for group in range(_GROUPS):
            rest.negatives = self.negatives - np.bincount(places[groups == group], minlength=len(self.negatives))
            figures.append(rest.terms(metric, holdout).mean())
        return np.asarray(figures - np.mean(figures))

    def curve(self, points: int = 400) -> tuple[FloatArray, FloatArray]:
        """False and true positive rates, thinned evenly along the curve."""
        false, true = (
            np.concatenate([[0], np.cumsum(counts[::-1]) / max(counts.sum(), 1)])
            for counts in (self.negatives, self.positives)
        )
        after = np.searchsorted(false + true, np.linspace(0, 2, points)).clip(1, len(true) - 1)
        kept = np.unique(np.concatenate([after - 1, after]))
        return false[kept], true[kept]
