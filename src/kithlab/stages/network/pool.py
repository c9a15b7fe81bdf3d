"""pool: every ranker's score for every pair that any of them lists."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kithlab.base.arrays import FloatArray
from kithlab.base.pairs import pair_keys
from kithlab.data.tables import read_arrays, write_arrays
from kithlab.network.fusion.pool import Pool
from kithlab.network.graph import Graph
from kithlab.network.listing import Candidates, Listing, Request
from kithlab.network.ranking import rank
from kithlab.network.scores import Scores
from kithlab.stages.job import Job
from kithlab.stages.network.files import list_length, load_graph, load_listing
from kithlab.stages.scoresheet import chosen_setting
from kithlab.store import short_hash


def pool_of(job: Job, listings: Iterable[Listing], graph: Graph) -> Pool:
    protocol = job.protocol
    if not protocol.overall:
        listings = (listing.take(listing.ranks() <= job.settings["pool_depth"]) for listing in listings)
    return Pool.of(listings, graph, protocol.overall, list_length(job.inputs["split"], protocol))


def pool_scores(scores: Scores, pool: Pool, threads: int) -> FloatArray:
    request = Request(0, np.flatnonzero(np.bincount(pool.source)), pool.matrix())
    return rank(scores, Candidates.of(pool.graph, pool.overall), request, threads).answers


def cached_pool(job: Job, labels: Iterable[str], graph: Graph, fold: int, stage: str) -> Pool:
    return pool_of(
        job, (load_listing(job.inputs[f"scores/{label}"], f"lists-{fold}-{stage}") for label in labels), graph
    )


def scored_pool(job: Job, labels: list[str], graph: Graph, fold: int, stage: str, scored: bool) -> Pool:
    """The pool of some rankers, with their scores looked up in the pool of all."""
    pool = cached_pool(job, labels, graph, fold, stage)
    if not scored:
        return pool
    folder = job.inputs["pool"] / f"{fold}-{stage}"
    keys = read_arrays(folder / "pairs.parquet")["pair"]
    places = slice(None) if len(keys) == len(pool) else np.searchsorted(keys, pair_keys(pool.source, pool.target))
    return pool.with_scores(read_arrays(_score_file(folder, label))["score"][places] for label in labels)


def _score_file(folder: Path, label: str) -> Path:
    return folder / f"{short_hash(label)}.parquet"


def pool(job: Job) -> None:
    classes: dict[str, str] = job.settings["classes"]
    for fold in job.protocol.folds:
        for stage in job.protocol.stages:
            graph, folder = load_graph(job.inputs["split"] / f"{fold}-{stage}"), job.work / f"{fold}-{stage}"
            pairs = cached_pool(job, classes, graph, fold, stage)
            write_arrays(folder / "pairs.parquet", {"pair": pair_keys(pairs.source, pairs.target)})
            for label in classes:
                scores = pool_scores(chosen_setting(job, label, fold).fit(graph, job.threads), pairs, job.threads)
                write_arrays(_score_file(folder, label), {"score": scores})
