"""Textbook versions on dense matrices, to hold the fast code to."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from kithlab.base.hashing import tie_hash
from kithlab.data.attributes import Attributes
from kithlab.data.dataset import Dataset, Events, Fold
from kithlab.data.ids import Ids, hash_ids
from kithlab.network.holdout import Holdout
from kithlab.network.listing import Candidates, Request
from kithlab.network.ranking import rank


def fold_of(seen, held_out, codes, directed=True, users=None, seed=0):
    """Of events between nodes whose ids are their codes."""
    text = pa.array(map(str, range(codes)), pa.large_string())
    return Fold(1, "test", Dataset(Ids(text, hash_ids(text, seed), users, seed), seen, directed), held_out)


def described(fold, repeats=False):
    """With a few tags for each id."""
    ids, rng = fold.seen.ids, np.random.default_rng(0)
    sides = (
        {"nodes": ids.text} if ids.users is None else {"users": ids.text[: ids.users], "items": ids.text[ids.users :]}
    )
    tables = {
        side: Attributes(
            own, {"tags": pa.array(["|".join(rng.choice(list("abcdefgh"), 3)) for _ in own])}, None, ["tags"]
        )
        for side, own in sides.items()
    }
    return replace(fold, seen=replace(fold.seen, tables=tables, repeats=repeats))


def random_holdout(seed, directed=True, overall=False, bipartite=False, nodes=24, events=110, adapt=None, **options):
    """Skewed degrees, repeats, self-loops, weights and times."""
    rng = np.random.default_rng(seed)
    source, target = (nodes * rng.random((2, 2 * events)) ** 1.6).astype(np.int32)
    target += nodes * bipartite
    codes = nodes * (1 + bipartite)
    weight, time = rng.integers(1, 4, 2 * events) / 2, rng.integers(0, 50, 2 * events).astype(float)
    log = Events(source, target, weight, time)
    seen, held_out = log.take(slice(events)), log.take(slice(events, None))
    fold = fold_of(seen, held_out, codes, directed, nodes if bipartite else None, seed)
    return Holdout.of(adapt(fold) if adapt else fold, overall, **options)[0]


def adjacency(graph, orientation, weighted=False, half_life=None):
    links, forward = graph.links, np.zeros((graph.size, graph.size))
    values = links.weight if weighted else np.ones(len(links))
    if half_life:
        values = values * 0.5 ** ((links.last.max() - links.last) / (links.last.max() - links.first.min()) / half_life)
    forward[links.source, links.target] = values
    either = forward + forward.T if weighted else np.maximum(forward, forward.T)
    if not graph.directed:
        return either
    return {"out": forward, "in": forward.T, "und": either, "mutual": either * (forward * forward.T > 0)}[orientation]


def candidate_mask(graph, overall=False):
    mask = (adjacency(graph.history, "und" if graph.exclude_followers else "out") == 0) | graph.repeats
    mask &= ~np.eye(graph.size, dtype=bool)
    if graph.items is not None:
        mask[: graph.items] = mask[:, graph.items :] = False
    return np.tril(mask) if overall and not graph.directed else mask


def fast_matrix(scores, graph, overall=False):
    """Every candidate's score, as the row loop lists them."""
    listing = rank(scores, Candidates.of(graph, overall), Request(graph.size**2))
    matrix = np.zeros((graph.size, graph.size))
    matrix[listing.source, listing.target] = listing.score
    return matrix


def divide(top, bottom):
    return top / np.where(bottom == 0, 1, bottom)


def neighborhood(name, graph, u, v, w="und", weighted=False, half_life=None, k=1.2, b=0.5):
    of_u, of_v = (adjacency(graph, side, weighted, half_life) for side in (u, v))
    degree_u, degree_w = (adjacency(graph, side, weighted).sum(axis=1) for side in (u, w))
    shared, squares_u, squares_v = of_u @ of_v.T, (of_u**2).sum(axis=1)[:, None], (of_v**2).sum(axis=1)
    if name == "bm25":
        holders, length = (of_v > 0).sum(axis=0), of_v.sum(axis=1, keepdims=True)
        rarity = np.log(1 + (graph.size - holders + 0.5) / (holders + 0.5))
        return of_u @ (rarity * of_v * (k + 1) / (k * (1 - b + b * divide(length, length.mean())) + of_v)).T
    allocated = of_u / np.maximum(degree_w, 1) @ of_v.T
    return {
        "common_neighbors": shared,
        "jaccard": divide(shared, squares_u + squares_v - shared),
        "cosine": divide(shared, np.sqrt(squares_u * squares_v)),
        "adamic_adar": of_u / np.log(np.maximum(degree_w, 2)) @ of_v.T,
        "resource_allocation": divide(allocated, degree_u[:, None]) if graph.directed else allocated,
    }[name]


def tie_order(graph):
    return tie_hash(graph.hashes[:, None], graph.hashes[None, :])


def nearest(similarity, graph, k):
    """Each row's k largest entries off the diagonal."""
    similarity = similarity * (1 - np.eye(graph.size))
    order = np.lexsort((tie_order(graph), similarity.astype(np.float32)))[:, ::-1]
    np.put_along_axis(similarity, order[:, k:], 0, axis=1)
    return similarity


def cosines(vectors):
    unit = divide(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))
    return unit @ unit.T


def pagerank(links, restart):
    """Row u: the walk that restarts at u, and returns there from a dead end."""
    rows, identity = [], np.eye(len(links))
    for root in range(len(links)):
        steps = divide(links, links.sum(axis=1, keepdims=True))
        steps[links.sum(axis=1) == 0] = identity[root]
        rows.append(restart * np.linalg.solve(identity - (1 - restart) * steps.T, identity[root]))
    return np.array(rows)
