"""Measuring lists, and writing down the chosen ones."""

import numpy as np
import pyarrow as pa

from kithlab.base.arrays import BoolArray, FloatArray
from kithlab.base.hashing import salted
from kithlab.base.pairs import pair_keys
from kithlab.config.protocol import Protocol
from kithlab.data.dataset import Ids
from kithlab.evaluation.uncertainty import by_activity, ratio_shifts
from kithlab.network.graph import entry_rows
from kithlab.network.holdout import Holdout
from kithlab.network.listing import Listing
from kithlab.network.metrics import Roc, UserLists, hits_of, pair_metrics, sample_lengths
from kithlab.stages.job import Job
from kithlab.stages.network.files import in_own_ids
from kithlab.stages.scoresheet import Scoresheet

_NODE_GROUPS = 100


def measure(listing: Listing, holdout: Holdout, protocol: Protocol) -> dict[str, float]:
    if protocol.overall:
        return pair_metrics(hits_of(listing, holdout), holdout.relevant.nnz)
    return UserLists(listing, holdout, protocol.cutoffs).means()


class NetworkSheet(Scoresheet):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.ids = Ids.load(job.inputs["ingest"])

    def judge(self, fold: int, listing: Listing, holdout: Holdout, roc: Roc | None = None) -> None:
        """The chosen setting's test list: publish it, and note how it fares by user."""
        for _, table in in_own_ids(listing, holdout.graph, self.ids, holdout.overall):
            self.publish(fold, table)
        (self._judge_pairs if holdout.overall else self._judge_users)(fold, listing, holdout, roc)
        if roc:
            self._curve(fold, "roc", *roc.curve())

    def _curve(self, fold: int, name: str, x: FloatArray, y: FloatArray) -> None:
        self.add("curves", fold, {"curve": pa.array([name] * len(x), pa.string()), "x": x, "y": y})

    def _judge_users(self, fold: int, listing: Listing, holdout: Holdout, roc: Roc | None) -> None:
        metric, users = self.protocol.select[0], holdout.users
        if metric == "auc":
            assert roc
            starts = holdout.relevant.indptr
            terms = np.add.reduceat(roc.placements(), starts[users]), np.diff(starts)[users].astype(float)
        else:
            cutoff = int(metric.partition("@")[2])
            terms = UserLists(listing, holdout, [cutoff]).terms(cutoff)[metric]
        self.add("shifts", fold, {"unit": holdout.graph.nodes[users], "shift": ratio_shifts(*terms)})
        self.add("activity", fold, by_activity(holdout.graph.degree("out")[users].astype(int), *terms))

    def _judge_pairs(self, fold: int, listing: Listing, holdout: Holdout, roc: Roc | None) -> None:
        metric, graph, hits = self.protocol.select[0], holdout.graph, hits_of(listing, holdout)
        source, target = entry_rows(holdout.relevant), holdout.relevant.indices
        placements = roc.placements() if roc and metric == "auc" else None

        def value(listed: BoolArray, relevant: BoolArray) -> float:
            if placements is not None:
                return float(placements[relevant].mean()) if relevant.any() else 0.5
            return pair_metrics(hits[listed], int(relevant.sum()))[metric]

        # Pairs that share a node rise and fall together, so whole groups of nodes are left out in turn.
        group = (salted(graph.hashes, "groups") % np.uint64(_NODE_GROUPS)).astype(np.int8)
        ends = [group[nodes] for nodes in (listing.source, listing.target, source, target)]
        units = np.unique(group)
        *without, whole = [
            value((ends[0] != unit) & (ends[1] != unit), (ends[2] != unit) & (ends[3] != unit)) for unit in (*units, -1)
        ]
        self.add("shifts", fold, {"unit": units.astype(np.int32), "shift": np.array(without) - whole})

        # By activity: the share of the relevant pairs that the list holds, by their less linked end.
        degree = graph.degree("und").astype(int)
        activity = np.minimum(degree[source], degree[target])
        found = np.isin(pair_keys(source, target), pair_keys(listing.source[hits], listing.target[hits]))
        self.add("activity", fold, by_activity(activity, found.astype(float), np.ones(len(found))))

        lengths = sample_lengths(len(listing))
        so_far = np.cumsum(hits)[lengths - 1]
        self._curve(fold, "precision_recall", so_far / len(source), so_far / lengths)
        self._curve(fold, "f1", lengths.astype(float), 2 * so_far / (lengths + len(source)))
