"""split: each stage's training graph and the held-out links that judge it."""

from typing import Any

import numpy as np

from kithlab.base.arrays import BoolArray, IntArray
from kithlab.config.protocol import default_top
from kithlab.config.split import Split
from kithlab.data.dataset import Dataset, Events, Ids
from kithlab.data.splitting import JUDGED_ON
from kithlab.data.tables import write_json
from kithlab.network.graph import Graph, Links
from kithlab.network.holdout import Holdout
from kithlab.stages.job import Job
from kithlab.stages.network.files import EVERYTHING, save_graph, save_holdout
from kithlab.stages.partition import nothing_to_judge, partition


def links_of(events: Events, directed: bool) -> Links:
    return Links.from_events(events.first, events.second, events.value, events.time, directed)


def graph_of(events: Events, ids: Ids, directed: bool, **options: bool) -> Graph:
    is_item = None if ids.users is None else np.arange(len(ids.hashes)) >= ids.users
    return Graph.of(links_of(events, directed), ids.hashes, directed=directed, is_item=is_item, **options)


def split(job: Job) -> None:
    dataset, config = Dataset.load(job.inputs["ingest"]), Split.model_validate(job.settings["split"])
    events = dataset.events
    dated = events if events.given is None else events.take(~events.given)
    parts, about = partition(dataset, config, links_of(dated, dataset.about["directed"]).first)
    write_stages(job, dataset, config, parts, about, np.ones(len(events.first), bool))


def write_stages(
    job: Job,
    dataset: Dataset,
    config: Split,
    parts: dict[int, IntArray],
    about: dict[str, Any],
    wanted: BoolArray,
) -> None:
    """Only `wanted` events can be relevant."""
    events, ids, directed = dataset.events, dataset.ids, dataset.about["directed"]

    options = {
        "keep_unseen": config.unseen_nodes == "keep",
        "exclude_followers": job.settings["exclude_followers"],
    }
    sizes = []
    for fold, part in parts.items():
        for stage in config.stages:
            if not (fitted := part < JUDGED_ON[stage]).any():
                raise nothing_to_judge(dataset, fold, stage, "no link comes before it to learn from")
            graph = graph_of(events.take(fitted), ids, directed, **options)
            held_out = links_of(events.take((part == JUDGED_ON[stage]) & wanted), directed)
            holdout, counts = Holdout.of(graph, held_out, len(ids.hashes), job.settings["overall"])
            if not counts["relevant"]:
                why = f"of {counts['held_out']:,} new links, none joins two nodes that are known and not yet linked"
                raise nothing_to_judge(dataset, fold, stage, why)
            save_holdout(job.work, fold, stage, holdout)
            counts |= {"candidate_pairs": int(holdout.candidates.per_source[graph.sources].sum())}
            counts |= {} if holdout.overall else {"users_judged": len(holdout.users)}
            sizes.append({"fold": fold, "stage": stage, "nodes": graph.size, "fitted_on": len(graph.links)} | counts)
    save_graph(job.work / EVERYTHING, graph_of(events, ids, directed, **options))
    write_json(job.work / "split.json", about | {"stages": sizes, "default_top": default_top(len(graph.links))})
    print(*sizes, sep="\n")
