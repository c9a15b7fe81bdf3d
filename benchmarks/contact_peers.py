"""Contact recommendation beside sparse_dot_topn, similaripy, implicit, SciPy and NetworKit, on one thread.

Each starts from the same table of links, works in float32 where it can, and leaves out existing links.
"""

import warnings
from functools import partial
from itertools import product

import networkit
import numpy as np
import pandas as pd
import pyarrow as pa
import similaripy
from implicit.nearest_neighbours import CosineRecommender
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sparse_dot_topn import sp_matmul_topn

import kithlab
from benchmarks import datasets
from benchmarks.measuring import PEER_HEADER, peer_row, timed
from kithlab.data.dataset import Dataset, Events, Fold
from kithlab.data.ids import Ids
from kithlab.network.graph import REVERSED, entry_rows
from kithlab.network.holdout import Holdout
from kithlab.network.listing import Listing, Request
from kithlab.network.metrics import Roc, UserLists
from kithlab.network.ranking import rank, rank_each
from kithlab.network.scorers.neighborhood import AdamicAdar, CommonNeighbors, Jaccard, ResourceAllocation

warnings.filterwarnings("ignore", module="implicit")
QUIET = {"verbose": False, "num_threads": 1, "format_output": "csr"}


def matrices(links):
    """The ids, the directed and undirected adjacency, and what is barred: the latter with the diagonal."""
    links = links[links["source"] != links["target"]]
    codes, ids = pd.factorize(np.concatenate([links["source"], links["target"]]))
    out = sparse.csr_matrix((np.ones(len(links), np.float32), codes.astype(np.int32).reshape(2, -1)), (len(ids),) * 2)
    out.data[:] = 1
    either = out.maximum(out.T).tocsr()
    return ids, out, either, either + sparse.identity(len(ids), np.float32, "csr")


def weighed(matrix, weights):
    return sparse.csr_matrix(
        (matrix.data * weights.astype(np.float32)[matrix.indices], matrix.indices, matrix.indptr), matrix.shape
    )


def adamic_left(either):
    return weighed(either, 1 / np.log(np.maximum(np.diff(either.indptr), 2)))


def as_lists(best, ids):
    """The peers' rows come best first, or in any order if they do not sort; their time is spared that."""
    best.eliminate_zeros()
    return pd.DataFrame({"source": ids[entry_rows(best)], "target": ids[best.indices], "score": best.data})


def by_topn(left, right, barred, top):
    """sparse_dot_topn has no mask, so barred pairs get a large negative term within the same product."""
    left = sparse.hstack([left, sparse.identity(left.shape[0], np.float32)], "csr")
    right = sparse.vstack([right, -1e6 * barred], "csr")
    return sp_matmul_topn(left, right, top, threshold=0, sort=True, n_threads=1)


def by_scipy(left, right, barred, top, jaccard):
    rows, degree = [], np.diff(right.indptr).astype(np.float32)
    for start in range(0, left.shape[0], 2000):
        block = left[start : start + 2000] @ right
        if jaccard:
            block.data /= degree[start + entry_rows(block)] + degree[block.indices] - block.data
        block = block - 1e6 * barred[start : start + 2000]
        for scores, columns in zip(
            *(np.split(each, block.indptr[1:-1]) for each in (block.data, block.indices)), strict=True
        ):
            kept = np.argpartition(-scores, top)[:top] if len(scores) > top else slice(None)
            rows.append((np.maximum(scores[kept], 0), columns[kept]))
    scores, columns = zip(*rows, strict=True)
    return sparse.csr_matrix(
        (np.concatenate(scores), np.concatenate(columns), np.cumsum([0, *map(len, scores)])), barred.shape
    )


def neighborhood_peer(peer, links, name, top):
    ids, _, either, barred = matrices(links)
    left = either if name == "jaccard" else adamic_left(either)
    if peer == "similaripy":
        measure = similaripy.jaccard if name == "jaccard" else similaripy.dot_product
        return as_lists(measure(left, either, k=top, filter_cols=barred, **QUIET), ids)
    if peer == "SciPy":
        return as_lists(by_scipy(left, either, barred, top, name == "jaccard"), ids)
    return as_lists(by_topn(left, either, barred, top), ids)


def networkit_seconds(links, name, top, ours):
    """It scores pair by pair, which would take hours, so 100 users stand for all."""
    ids, _, either, _ = matrices(links)
    graph = networkit.Graph(len(ids))
    for pair in zip(*sparse.triu(either).nonzero(), strict=True):
        graph.addEdge(*pair)
    networkit.setNumberOfThreads(1)
    tools, users = networkit.linkprediction, np.random.default_rng(0).choice(len(ids), 100, replace=False)
    index, finder = (
        (tools.JaccardIndex if name == "jaccard" else tools.AdamicAdarIndex)(graph),
        tools.MissingLinksFinder(graph),
    )

    def best():
        return [
            sorted((score for _, score in index.runOn(finder.findFromNode(user, 2))), reverse=True)[:top]
            for user in users
        ]

    elapsed, found = timed(best, 0.1)
    np.testing.assert_allclose(sum(map(sum, found)), ours["score"][ours["source"].isin(ids[users])].sum(), rtol=1e-4)
    return elapsed * len(ids) / len(users)


def totals(lists):
    return lists.groupby("source")["score"].sum().astype(float)


def neighborhood_rows():
    for top, data, name in product((10, 100), ("twitter", "slashdot"), ("adamic_adar", "jaccard")):
        links, peers = datasets.links(data), {}
        ours, lists = timed(partial(kithlab.recommend, links, name, top, directed=False))
        # sparse_dot_topn cannot divide by the union.
        for peer in ["sparse_dot_topn"] * (name != "jaccard") + ["similaripy"] + ["SciPy"] * (top == 10):
            peers[peer], found = timed(partial(neighborhood_peer, peer, links, name, top), 1 if peer == "SciPy" else 3)
            pd.testing.assert_series_equal(totals(found), totals(lists), rtol=1e-4)
        also = (
            {"SciPy": peers.pop("SciPy"), "NetworKit about": networkit_seconds(links, name, top, lists)}
            if top == 10
            else {}
        )
        yield peer_row(f"`{name}`, top {top}, {data}", ours, peers, 5 if top == 10 else 3, also)


def knn_peer(peer, links, name, k):
    ids, out, _, barred = matrices(links)
    vectors = out if name == "user_knn" else out.T.tocsr()
    if peer == "similaripy":
        # Its own cosine fails on a matrix that ends in an empty row.
        near = similaripy.dot_product(similaripy.normalize(vectors, "l2"), k=k + 1, **QUIET)
    else:
        model = CosineRecommender(k + 1, num_threads=1)
        model.fit(vectors.T.tocsr().astype(float), show_progress=False)
        near = model.similarity.astype(np.float32)
    near.data[entry_rows(near) == near.indices] = 0
    near.eliminate_zeros()
    left, right = (near, out) if name == "user_knn" else (out, near.T.tocsr())
    if peer == "similaripy":
        return as_lists(similaripy.dot_product(left, right, k=10, filter_cols=barred, **QUIET), ids)
    # implicit's own recommend is a Python loop over users, so the faster product finishes for it.
    return as_lists(by_topn(left, right, barred, 10), ids)


def knn_rows():
    for data, name in product(("twitter", "slashdot"), ("user_knn", "item_knn")):
        links, peers = datasets.links(data), {}
        ours, lists = timed(partial(kithlab.recommend, links, name, k=100))
        for peer in "similaripy", "implicit":
            peers[peer], found = timed(partial(knn_peer, peer, links, name, 100), 3)
            # Equally near neighbours are chosen differently.
            np.testing.assert_allclose(found["score"].sum(), lists["score"].sum(), rtol=0.03)
        yield peer_row(f"`{name}`, k = 100, top 10, {data}", ours, peers, 2)


def twitter():
    train, test = datasets.links("twitter"), datasets.links("twitter/test.txt.gz")
    ids, *ends = Ids.of(*([pa.array(frame[end]) for frame in (train, test)] for end in train), False, 0)
    seen, held_out = (Events(*ends).take(part) for part in (slice(len(train)), slice(len(train), None)))
    return Holdout.of(Fold(1, "test", Dataset(ids, seen, directed=True), held_out), overall=False)[0]


def orientation_settings():
    for u, v in product(REVERSED, REVERSED):
        yield from (CommonNeighbors(u=u, v=v), Jaccard(u=u, v=v))
        yield from (kind(u=u, v=v, w=w) for kind in (AdamicAdar, ResourceAllocation) for w in REVERSED)


def sweep_row(holdout):
    """Both sides rank only the users who are judged, and get the same metric code."""
    graph, request = holdout.graph, Request(10, holdout.users)
    plain = {side: sparse.csr_matrix(graph.adjacency(side), dtype=np.float32) for side in REVERSED}
    judged = sparse.diags(np.isin(graph.sources, holdout.users).astype(np.float32))
    lefts = {side: (judged @ matrix).tocsr().sorted_indices() for side, matrix in plain.items()}
    barred = plain["und"] + sparse.identity(graph.size, np.float32, "csr")

    def padded(matrix):
        """similaripy's Jaccard fails on a matrix that ends in an empty row, so a lone node follows."""
        return sparse.block_diag([matrix, [[1]]], "csr", np.float32)

    lefts, plain = ({side: padded(matrix) for side, matrix in each.items()} for each in (lefts, plain))
    barred = padded(barred)

    def ours():
        models = ((scores := setting.fit(graph, 1), scores) for setting in orientation_settings())
        return [judged_list(each, model.row_scale) for model, each in rank_each(models, holdout.candidates, request)]

    def judged_list(listing, row_scale=None):
        """The metrics, and the sum of the scores, which does not depend on how ties are broken."""
        scores = listing.score if row_scale is None else listing.score / row_scale[listing.source]
        return UserLists(listing, holdout, [10]).means(), scores.sum(dtype=float)

    def one(peer, setting):
        left, right = lefts[setting.u], plain[REVERSED[setting.v]]
        weights = setting.fit(graph, 1).weights
        left = left if weights is None else weighed(left, np.append(weights, 1))
        if isinstance(setting, Jaccard) or peer == "similaripy":
            measure = similaripy.jaccard if isinstance(setting, Jaccard) else similaripy.dot_product
            best = measure(left, right, k=10, filter_cols=barred, **QUIET)
        else:
            best = by_topn(left, right, barred, 10)
        best.eliminate_zeros()
        best = best[: graph.size]
        return judged_list(Listing(entry_rows(best), best.indices, best.data))

    elapsed, expected = timed(ours)
    peers = {}
    for peer in "sparse_dot_topn", "similaripy":
        peers[peer], found = timed(lambda peer=peer: [one(peer, setting) for setting in orientation_settings()], 1)
        np.testing.assert_allclose(*([total for _, total in each] for each in (found, expected)), rtol=1e-4)
    return peer_row("160 orientation settings with their metrics, twitter", elapsed, peers, 15)


def auc_row(holdout):
    scores, candidates = AdamicAdar().fit(holdout.graph, 1), holdout.candidates

    def ours():
        thresholds = np.unique(rank(scores, candidates, Request(0, holdout.users, holdout.pairs)).answers)
        return Roc(rank(scores, candidates, Request(0, None, holdout.pairs, thresholds))).auc()

    def theirs():
        allowed = ~(candidates.excluded + sparse.identity(holdout.graph.size)).astype(bool).toarray()
        matrix = (weighed(scores.left, scores.weights).astype(np.float32) @ scores.right.astype(np.float32)).toarray()
        return roc_auc_score(holdout.relevant.astype(bool).toarray()[allowed], matrix[allowed])

    (elapsed, found), (peer, expected) = timed(ours), timed(theirs, 1)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    return peer_row("exact AUC over 90 million pairs, twitter", elapsed, {"SciPy and scikit-learn": peer}, 20)


def table():
    yield PEER_HEADER
    yield from neighborhood_rows()
    yield sweep_row(twitter())
    yield from knn_rows()
    yield auc_row(twitter())
