"""One fitted scorer, as requests need it: its lists, a newcomer's, and its reasons."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from kithlab.base.arrays import BoolArray, FloatArray, IntArray
from kithlab.network.evidence import Evidence, of_paths, of_shares
from kithlab.network.graph import Graph
from kithlab.network.listing import Candidates, Listing, Request
from kithlab.network.newcomer import Newcomer
from kithlab.network.ranking import Lists, Ranker, best_of
from kithlab.network.scorers.base import Scorer, Shares
from kithlab.network.scores import ByTarget, Product, Scores
from kithlab.ratings.baselines import Bias, MeanModel
from kithlab.study.unseen import Rated

_PEERS = 20


@dataclass
class Voice:
    setting: Scorer
    scores: Scores
    graph: Graph
    candidates: Candidates
    both_ways: bool = False
    """Whether a pair has one score, the mean of its two directions."""

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker([self.scores.mean_with_transpose() if self.both_ways else self.scores], self.candidates)

    @cached_property
    def overall(self) -> Ranker:
        return Ranker([self.scores], Candidates.of(self.graph, overall=True))

    def at(self, source: IntArray, target: IntArray, threads: int = 1) -> FloatArray:
        """Of any pairs that come by source. A node has no score with itself."""
        request = Request(0, np.unique(source), (source, target), unmasked=True)
        return np.where(source == target, 0, self.ranker(request, threads).answers)

    def lists_for(self, newcomer: Newcomer) -> Lists:
        row, targets = self._row(newcomer).astype(np.float32), np.arange(self.graph.targets, dtype=np.int32)
        row[newcomer.history] *= self.graph.repeats

        def lists(request: Request, threads: int) -> Listing:
            pairs = Listing(np.asarray(request.sources).repeat(len(row)), targets, row)
            best = best_of(allowed_only(pairs, request.allowed), self.graph.hashes, False, request.top)
            return replace(best, answers=row[request.asked[1]])

        return lists

    def _row(self, newcomer: Newcomer) -> FloatArray:
        targets = np.arange(self.graph.targets, dtype=np.int32)
        if isinstance(self.scores, ByTarget):
            return self.scores.values[targets]
        if self._shares:
            own = newcomer.faded(self._shares.fade)
            return np.asarray(self._shares.split(own.indices, own.data, targets).sum(axis=0))
        if paths := self.setting.fold_in(self.scores, newcomer):
            left = sparse.csr_array(paths.left)
            steps = paths.right[left.indices]
            terms = left.data * (1 if paths.weights is None else paths.weights[left.indices])
            sums: Any = np.bincount(steps.indices, steps.data * terms.repeat(np.diff(steps.indptr)), len(targets))
            sums = sums / (paths.sizes[0] + paths.sizes[1] - sums) if paths.sizes else sums
            return np.asarray(sums * (1 if paths.row_scale is None else paths.row_scale))
        peers = newcomer.peers(_PEERS).sorted_indices()
        rows = self.at(peers.indices.astype(np.int32).repeat(len(targets)), np.tile(targets, peers.nnz))
        return np.asarray(peers.data @ rows.reshape(-1, len(targets)) / (peers.sum() or 1))

    @cached_property
    def _shares(self) -> Shares | None:
        return self.setting.shares(self.scores, self.graph)

    @cached_property
    def _trail(self) -> Product | None:
        paths, foes = self.setting.trail(self.scores, self.graph), self.graph.foes
        if not paths or not foes.nnz or callable(paths.left):
            return paths
        # A foe is no reason, even one with a link in the other direction.
        left, right = (each - each.multiply(foes + foes.T > 0) for each in (paths.left, paths.right))
        return replace(paths, left=left, right=right if self.graph.items is None else paths.right)

    def reasons(self, source: IntArray, target: IntArray, names: list[str], newcomer: Newcomer | None) -> list[str]:
        if newcomer is None:
            found = self._evidence(source, target)
        elif self._shares:
            found = of_shares(
                self._shares._replace(links=newcomer.faded(self._shares.fade)), 0 * source, target, own=False
            )
        elif paths := self.setting.fold_in(self.scores, newcomer):
            found = of_paths(paths, 0 * source, target, own=False)
        elif isinstance(self.scores, ByTarget):
            found = Evidence.none(len(source))
        else:
            return ["it suits those with a similar history"] * len(source)
        if self.both_ways and newcomer is None and not getattr(self.scores, "symmetric", False):
            back = self._evidence(target, source)
            stronger = back.amounts[:, 0] > found.amounts[:, 0]
            found.counts[stronger], found.nodes[stronger] = back.counts[stronger], back.nodes[stronger]
        counts = found.counts.tolist()
        words = {count: self.setting.reason(self.graph, count).format for count in set(counts)}
        named = zip(counts, *found.nodes.T.tolist(), strict=True)
        return [words[count](names[first], names[second], names[third]) for count, first, second, third in named]

    def _evidence(self, source: IntArray, target: IntArray) -> Evidence:
        order = np.argsort(source, kind="stable")
        if self._shares:
            found = of_shares(self._shares, source[order], target[order], own=True)
        elif self._trail:
            found = of_paths(self._trail, source[order], target[order], own=True)
        else:
            return Evidence.none(len(source))
        back = np.argsort(order)
        return Evidence(found.counts[back], found.nodes[back], found.amounts[back])


@dataclass(kw_only=True)
class RatedVoice(Voice):
    """A rating predictor's. Of a prediction, it names the larger part: the item's bias, or what no bias explains."""

    rated: Rated

    def reasons(self, source: IntArray, target: IntArray, names: list[str], newcomer: Newcomer | None) -> list[str]:
        if newcomer:
            return super().reasons(source, target, names, newcomer)
        train, users, items = self.rated.train, self.rated.codes[source], self.rated.codes[target]
        predicted, usual, means = self.rated.at(source, target, 1), Bias().fit(train), train.means("item")[items]
        personal = predicted - np.maximum(usual.predict(users, items).raw, means) > usual.biases["item"][items].clip(0)
        ratings = np.clip(predicted, train.scale.low, train.scale.high)
        if all(isinstance(each, MeanModel) and each.side != "item" for each in self.rated.model.fitted):
            return [f"predicted {rating:.3g}, as for any item" for rating in ratings.tolist()]
        return [
            f"predicted {rating:.3g}: " + ("it suits this user's ratings" if own else f"others give it {mean:.3g}")
            for rating, mean, own in zip(ratings.tolist(), means.tolist(), personal.tolist(), strict=True)
        ]


def allowed_only(pairs: Listing, allowed: BoolArray | None) -> Listing:
    return pairs if allowed is None else pairs.take(allowed[pairs.target])
