"""recommend: refit the winner on all the data and write what it recommends."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kithlab.base.arrays import BoolArray, IntArray
from kithlab.data.dataset import Ids
from kithlab.data.spreadsheet import csv_writer, inert
from kithlab.network.advice import NAMED_CONTACTS, filled, shared_contacts
from kithlab.network.fusion.base import Fusion
from kithlab.network.graph import Graph
from kithlab.network.listing import Candidates, Listing, Request
from kithlab.network.ranking import rank
from kithlab.stages.job import Job
from kithlab.stages.network.files import EVERYTHING, in_own_ids, list_length, load_graph
from kithlab.stages.network.fuse import labelled_pool
from kithlab.stages.network.pool import pool_of, pool_scores
from kithlab.stages.scoresheet import chosen_setting, winner

_FILLER = "popular; the model has no more to offer"
_KEPT_MODELS_UP_TO = 2_000_000


def recommend(job: Job) -> None:
    graph = load_graph(job.inputs["split"] / EVERYTHING)
    top = list_length(job.inputs["split"], job.protocol)
    write_recommendations(job, refitted(job, winner(job), graph), graph, top, ("source", "target"))


def refitted(job: Job, label: str, graph: Graph) -> Listing:
    protocol, threads, setting = job.protocol, job.threads, chosen_setting(job, label)
    candidates, top = Candidates.of(graph, protocol.overall), list_length(job.inputs["split"], protocol)
    if not isinstance(setting, Fusion):
        return rank(setting.fit(graph, threads), candidates, Request(top), threads)

    members: list[str] = job.settings["members"][label]
    fused = setting.learn(*labelled_pool(job, members, setting.needs_scores, 1, protocol.stages[0])[1:], threads)
    models: dict[str, Any] = {}

    def model(member: str) -> Any:
        """On a large graph, fitting twice costs less than holding every model."""
        fitted = models.pop(member, None) or chosen_setting(job, member).fit(graph, threads)
        if len(graph.links) <= _KEPT_MODELS_UP_TO:
            models[member] = fitted
        return fitted

    request = Request(top if protocol.overall else job.settings["pool_depth"])
    pool = pool_of(job, (rank(model(member), candidates, request, threads) for member in members), graph)
    if setting.needs_scores:
        pool = pool.with_scores(pool_scores(model(member), pool, threads) for member in members)
    return pool.listing(fused(pool), threads)


def write_recommendations(job: Job, listing: Listing, graph: Graph, top: int, names: Sequence[str]) -> None:
    overall, ids = job.protocol.overall, Ids.load(job.inputs["ingest"])
    text = ids.text.take(graph.nodes)
    listing, filler = filled(listing, graph, overall, top, job.threads)
    with ExitStack() as stack:
        writers: list[Any] = []
        for batch, table in in_own_ids(listing, graph, ids, overall):
            reasons = _reasons(graph, text, listing.source[batch], listing.target[batch], filler[batch], job.threads)
            table = table.append_column("reason", reasons).rename_columns([*names, "rank", "score", "reason"])
            writers = writers or [
                stack.enter_context(pq.ParquetWriter(job.outputs["parquet"], table.schema)),
                stack.enter_context(csv_writer(job.outputs["csv"], table.schema)),
            ]
            writers[0].write_table(table)
            writers[1].write_table(inert(table))


def _reasons(
    graph: Graph, text: pa.Array, source: IntArray, target: IntArray, filler: BoolArray, threads: int
) -> pa.Array:
    def words(*choices: str) -> pa.Array:
        return pa.array(choices, pa.large_string())

    reasons = words("", _FILLER).take(filler.astype(np.int8))
    if graph.items is not None:
        return reasons
    counts, named = shared_contacts(graph, source, target, threads)
    starts = np.concatenate([[0], np.cumsum(np.minimum(counts, NAMED_CONTACTS))])
    names = pc.binary_join(pa.LargeListArray.from_arrays(starts, text.take(named[named >= 0])), words(", ")[0])
    distinct, which = np.unique(counts, return_inverse=True)
    openings = [
        f"{count} shared contact{'s' * (count != 1)}{', such as' if count > NAMED_CONTACTS else ':'} "
        for count in distinct.tolist()
    ]
    shared = pc.binary_join_element_wise(words(*openings).take(which), names, words("")[0])
    return pc.if_else((counts > 0) & ~filler, shared, reasons)
