"""ingest: read the file, code the ids and count what was dropped."""

from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kithlab.base.arrays import Array
from kithlab.base.pairs import distinct, oriented, pair_keys
from kithlab.config.algorithm import Task
from kithlab.config.source import Source
from kithlab.data.dataset import Dataset, Events, Ids
from kithlab.data.fetch import credit, locate
from kithlab.data.fingerprints import content_hashes
from kithlab.data.ids import encode_sides
from kithlab.data.reading.log import Log, read_log
from kithlab.errors import KithlabError
from kithlab.stages.job import Job


def ingest(job: Job) -> None:
    dataset = read_dataset(job.settings)
    if content_hashes(job.settings) != job.settings["sha256"]:
        raise KithlabError(f"{dataset.about['files'][0]} changed after the run began; run the command again")
    dataset.save(job.work)
    print(dataset.about)


def read_dataset(settings: dict[str, Any]) -> Dataset:
    task: Task = settings["task"]
    path, source = locate(Source.model_validate(settings["data"]))
    logs, files = [read_log(path, source, task)], [source.name or source.url or str(path)]
    if settings["test"]:
        logs.append(read_log(Path(settings["test"]), logs[0].settled, task))
        files.append(settings["test"])
        if (logs[0].time is None, logs[0].value is None) != (logs[1].time is None, logs[1].value is None):
            raise KithlabError(f"{files[1]}: a test file needs the same columns as {files[0]}")
        if logs[0].time_kind != logs[1].time_kind:
            raise KithlabError(f"{files[1]}: its times are {logs[1].time_kind}s, but those of {files[0]} are not")
    log = logs[0]

    def joined(columns: list[Any]) -> Any:
        return None if columns[0] is None else np.concatenate(columns)

    firsts, seconds = (pa.concat_arrays([getattr(each, side) for each in logs]) for side in ("first", "second"))
    text, hashes, users, first, second = encode_sides(firsts, seconds, log.bipartite, settings["seed"])
    given = np.arange(len(first)) >= len(log.first) if settings["test"] else None
    events = Events(first, second, joined([each.value for each in logs]), joined([each.time for each in logs]), given)

    dropped, changed = (
        sum((Counter(getattr(each, kind)) for each in logs), Counter[str]()) for kind in ("dropped", "changed")
    )
    about: dict[str, Any] = {"files": files, "credit": credit(source.name) if source.name else None}
    about |= {"rows_read": sum(each.rows_read for each in logs), "columns": log.columns, "users": users}
    about["seed"] = settings["seed"]
    about |= {"bipartite": log.bipartite, "directed": _is_directed(log, source, task, files[0])}
    if task == "ratings":
        events = _clean_ratings(events, source, about, dropped, changed)
    else:
        events = _clean_links(events, about, dropped, changed)
    about |= {"dropped": dict(+dropped), "changed": dict(+changed), "time_kind": log.time_kind}
    if events.time is not None:
        about["times"] = [moment_text(time, log.time_kind) for time in (events.time.min(), events.time.max())]
    return Dataset(Ids(text, hashes, users), events, about)


def moment_text(time: float, kind: str | None) -> str:
    if kind != "date":
        return f"{time:.15g}"
    return (datetime.fromtimestamp(0, UTC) + timedelta(seconds=float(time))).strftime("%Y-%m-%d %H:%M:%S")


def _is_directed(log: Log, source: Source, task: Task, file: str) -> bool:
    if log.grouped and source.directed:
        raise KithlabError(f"{file}: the members of a group link without direction; remove data.directed")
    if log.bipartite or source.directed is not None:
        return log.bipartite or bool(source.directed)
    return task == "contacts" and not log.grouped and log.directed_hint is not False


def _distinct(values: Array) -> int:
    return len(distinct(values))


def _clean_links(events: Events, about: dict[str, Any], dropped: Counter[str], changed: Counter[str]) -> Events:
    loops = events.first == events.second
    if loops.all():
        raise KithlabError(f"{about['files'][0]}: no row links two different ids")
    dropped["self-loops"] += int(loops.sum())
    events = events.take(~loops)
    first, second = ends = events.first, events.second
    about |= {"events": len(first), "links": _distinct(pair_keys(*oriented(*ends, about["directed"])))}
    if about["directed"] and not about["bipartite"]:
        about["one_way"] = about["links"] == _distinct(pair_keys(*oriented(*ends, directed=False)))
    changed["repeats of a pair, merged into one link"] += about["events"] - about["links"]
    about |= {"sources": _distinct(first), "targets": _distinct(second)} if about["bipartite"] else {}
    about |= {} if about["bipartite"] else {"nodes": _distinct(np.concatenate(ends))}
    return events


def _clean_ratings(
    events: Events, source: Source, about: dict[str, Any], dropped: Counter[str], changed: Counter[str]
) -> Events:
    from kithlab.ratings.matrix import merge_repeats
    from kithlab.ratings.scale import Scale

    files = [events] if events.given is None else [events.take(~events.given), events.take(events.given)]
    assert files[0].value is not None
    about["scale"] = asdict(Scale.of(files[0].value, source.scale, source.levels))
    merged = [merge_repeats(each.first, each.second, np.asarray(each.value), each.time) for each in files]
    first, second, value, time = (
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*merged, strict=True)
    )
    assert first is not None and second is not None
    changed["repeated ratings of one item by one user, merged"] += len(events.first) - len(first)
    events = Events(
        first,
        second,
        value,
        time,
        None if events.given is None else np.arange(len(first)) >= len(merged[0][0]),
    )
    if source.max_user_ratings:
        light = np.bincount(first)[first] <= source.max_user_ratings
        if not light.any():
            raise KithlabError(f"{about['files'][0]}: every user has more than {source.max_user_ratings} ratings")
        dropped[f"ratings by users with more than {source.max_user_ratings}"] += int((~light).sum())
        events = events.take(light)
    about |= {
        "ratings": len(events.first),
        "sources": _distinct(events.first),
        "targets": _distinct(events.second),
    }
    return events
