"""Graphs, held-out links and lists on disk."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kithlab.config.protocol import Protocol
from kithlab.data.dataset import Ids
from kithlab.data.tables import read_arrays, read_json, write_arrays, write_json
from kithlab.network.graph import Graph, Links, entry_rows, matrix_of
from kithlab.network.holdout import Holdout
from kithlab.network.listing import Listing

EVERYTHING = "all"
_BATCH = 1_000_000


def save_graph(folder: Path, graph: Graph) -> None:
    write_arrays(folder / "links.parquet", vars(graph.links))
    write_arrays(folder / "nodes.parquet", {"nodes": graph.nodes, "hashes": graph.hashes})
    write_json(
        folder / "graph.json",
        {name: getattr(graph, name) for name in ("directed", "items", "exclude_followers")},
    )


def load_graph(folder: Path) -> Graph:
    links: dict[str, Any] = read_arrays(folder / "links.parquet")
    nodes = read_arrays(folder / "nodes.parquet")
    return Graph(Links(**links), nodes["nodes"], nodes["hashes"], **read_json(folder / "graph.json"))


def save_holdout(split: Path, fold: int, stage: str, holdout: Holdout) -> None:
    save_graph(split / f"{fold}-{stage}", holdout.graph)
    relevant = holdout.relevant
    columns = {"source": entry_rows(relevant), "target": relevant.indices, "kind": relevant.data}
    write_arrays(split / f"{fold}-{stage}" / "relevant.parquet", columns)


def load_holdout(split: Path, fold: int, stage: str, protocol: Protocol) -> Holdout:
    graph, relevant = (
        load_graph(split / f"{fold}-{stage}"),
        read_arrays(split / f"{fold}-{stage}" / "relevant.parquet"),
    )
    return Holdout(
        graph,
        matrix_of(relevant["source"], relevant["target"], relevant["kind"], graph.size),
        protocol.overall,
    )


def list_length(split: Path, protocol: Protocol) -> int:
    return protocol.top or int(read_json(split / "split.json")["default_top"])


def save_listing(folder: Path, name: str, listing: Listing) -> None:
    columns = {"source": listing.source, "target": listing.target, "score": listing.score}
    write_arrays(folder / f"{name}.parquet", columns)
    for extra in "answers", "bins":
        if len(getattr(listing, extra)):
            write_arrays(folder / f"{name}.{extra}.parquet", {extra: getattr(listing, extra)})


def load_listing(folder: Path, name: str) -> Listing:
    columns: dict[str, Any] = read_arrays(folder / f"{name}.parquet")
    for extra in folder.glob(f"{name}.*.parquet"):
        columns |= read_arrays(extra)
    return Listing(**columns)


def in_own_ids(listing: Listing, graph: Graph, ids: Ids, overall: bool) -> Iterator[tuple[slice, pa.Table]]:
    """The list as source, target, rank and score, in batches; at least one, so that a file has its columns."""
    text, ranks = ids.text.take(graph.nodes), listing.ranks(overall)
    for start in range(0, max(len(listing), 1), _BATCH):
        batch = slice(start, start + _BATCH)
        ends = {"source": text.take(listing.source[batch]), "target": text.take(listing.target[batch])}
        yield batch, pa.table(ends | {"rank": ranks[batch], "score": listing.score[batch].astype(np.float64)})
