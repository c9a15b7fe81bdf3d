"""How a list fares by user or by group of nodes: what its interval, its tests and its figures are made from."""

from collections.abc import Iterator

import numpy as np

from kithlab.base.arrays import BoolArray, FloatArray
from kithlab.base.hashing import salted
from kithlab.base.pairs import pair_keys
from kithlab.config.protocol import of_pairs
from kithlab.evaluation.uncertainty import by_activity, ratio_shifts
from kithlab.network.holdout import Holdout
from kithlab.network.listing import Listing
from kithlab.network.metrics import Roc, UserLists, hits_of, pair_metrics, sample_lengths
from kithlab.study.task import Columns

_NODE_GROUPS = 100


def curve(name: str, x: FloatArray, y: FloatArray) -> tuple[str, Columns]:
    return "curves", {"curve": name, "x": x, "y": y}


def judge_users(listing: Listing, exam: Holdout, metric: str) -> Iterator[tuple[str, Columns]]:
    users, starts = exam.users, exam.relevant.indptr
    judged: Columns = {"user": exam.graph.nodes[users]}
    if of_pairs(metric):
        terms = np.add.reduceat(Roc(listing).terms(metric, exam), starts[users]), np.diff(starts)[users].astype(float)
    else:
        cutoff = int(metric.partition("@")[2])
        every = UserLists(listing, exam, [cutoff]).terms(cutoff)
        terms, precision = every[metric], every[metric if "precision" in metric else f"precision@{cutoff}"][0]
        judged["hits"] = np.rint(precision * cutoff)
    yield "users", judged
    yield "shifts", {"unit": exam.graph.nodes[users], "shift": ratio_shifts(*terms)}
    yield "activity", by_activity(exam.graph.degree("out")[users].astype(int), *terms)


def judge_pairs(listing: Listing, exam: Holdout, metric: str) -> Iterator[tuple[str, Columns]]:
    graph, hits = exam.graph, hits_of(listing, exam)
    source, target = exam.pairs
    placements = Roc(listing).terms(metric, exam) if of_pairs(metric) else None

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
    yield "shifts", {"unit": units.astype(np.int32), "shift": np.array(without) - whole}
    # A hit is booked on one of its ends, so that it counts once.
    users, booked = np.union1d(source, target), np.bincount(listing.source[hits], minlength=graph.size)
    yield "users", {"user": graph.nodes[users]} | ({} if of_pairs(metric) else {"hits": booked[users]})

    # By activity: the share of the relevant pairs that the list holds, by their less linked end.
    degree = graph.degree("und").astype(int)
    found = np.isin(pair_keys(source, target), pair_keys(listing.source[hits], listing.target[hits]))
    yield "activity", by_activity(np.minimum(degree[source], degree[target]), found.astype(float), np.ones(len(found)))

    lengths = sample_lengths(len(listing))
    so_far = np.cumsum(hits)[lengths - 1]
    yield curve("precision_recall", so_far / len(source), so_far / lengths)
    yield curve("f1", lengths.astype(float), 2 * so_far / (lengths + len(source)))
