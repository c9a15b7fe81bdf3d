"""From a study's files, as they were read, to its dataset and an account of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kithlab.base.pairs import distinct, oriented, pair_ends, pair_keys
from kithlab.config.algorithm import Facts, Task
from kithlab.config.source import Columns, Source, TableSource
from kithlab.data.attributes import Attributes, terms_by_code
from kithlab.data.dataset import Dataset, Events
from kithlab.data.fetch import data_sets, locate
from kithlab.data.ids import Ids
from kithlab.data.reading.log import NO_LINKS, Log, read_log
from kithlab.data.scale import Scale
from kithlab.data.side_tables import read_attributes
from kithlab.data.splitting import histories_can_be_cut, users_across_one_cut
from kithlab.errors import KithlabError

# With fewer repeats than this, weights made of them are all but uniform.
_REPEATS_THAT_WEIGH = 0.02


def coded(
    logs: Sequence[Log], task: Task, seed: int, files: tuple[str, ...], given: Sequence[str] = ("test",)
) -> Dataset:
    """The events of a log, and of later ones that are `given` as validation, test and negatives, in that order."""
    log, source = logs[0], logs[0].settled
    ids, first, second = Ids.of([each.first for each in logs], [each.second for each in logs], log.bipartite, seed)
    negatives = None
    if "negatives" in given:
        logs, start = logs[:-1], len(first) - len(logs[-1].first)
        negatives, first, second = Events(first[start:], second[start:]), first[:start], second[:start]

    def joined(columns: list[Any]) -> Any:
        """Beside a test file's signs, each training event weighs 1."""
        if all(column is None for column in columns):
            return None
        return np.concatenate([np.ones(len(a.first)) if b is None else b for a, b in zip(logs, columns, strict=True)])

    def rows_of(part: str) -> Any:
        marks = [False, *(name == part for name in given)][: len(logs)]
        return np.repeat(marks, [len(each.first) for each in logs]) if any(marks) else None

    value, time, wanted = (joined([vars(each)[name] for each in logs]) for name in ("value", "time", "wanted"))
    events = Events(first, second, value, time, rows_of("test"), rows_of("validation"), wanted)
    if (first == second).all():
        raise KithlabError(f"{files[0]}: no row links two different ids")
    if log.grouped and source.directed:
        raise KithlabError(f"{files[0]}: the members of a group link without direction; remove data.directed")
    usual = task == "contacts" and log.directed_hint is not False
    directed = log.bipartite or (usual if source.directed is None else source.directed)
    scale = Scale.of(np.asarray(log.value), source.scale, source.levels) if task == "ratings" else None
    return Dataset(ids, events, directed, scale, log.time_kind, files, negatives=negatives)


def read_dataset(
    source: Source,
    given: Mapping[str, str],
    task: Task,
    seed: int,
    tables: Mapping[str, Any] = {},
    repeats: bool = False,
) -> tuple[Dataset, dict[str, Any]]:
    """Also what people should know of it. `given` are a split's files."""
    path, source = locate(source)
    logs, file = [log := read_log(path, source, task)], source.name or source.url or str(path)
    given = {part: given[part] for part in ("validation", "test", "negatives") if part in given}
    held_out = {part: other for part, other in given.items() if part != "negatives"}
    for part, other in held_out.items():
        logs.append(later := read_log(Path(other), log.settled, task, log))
        if (log.time is None) != (later.time is None):
            raise KithlabError(f"{other}: a {part} file needs the same columns as {file}")
        if log.time_kind != later.time_kind:
            raise KithlabError(f"{other}: its times are {later.time_kind}s, but those of {file} are not")
    negatives = [read_log(Path(given["negatives"]), _bare_pairs(log), task, log)] if "negatives" in given else []
    dataset = coded(logs + negatives, task, seed, (file, *held_out.values()), list(given))
    return cleaned(logs, replace(dataset, repeats=repeats), tables)


def _bare_pairs(log: Log) -> Source:
    """What reads only the two ids of a file that is laid out like this log, or beside groups as pairs."""
    ends = log.settled.columns.model_dump(include=set() if log.grouped else {"source", "target", "user", "item"})
    columns = Columns(**ends, **dict.fromkeys(("weight", "sign", "time"), "none"))
    plain = {"member_separator": None} if log.grouped else {}
    return log.settled.model_copy(update={"columns": columns, "types": None, "predict": None} | plain)


def cleaned(logs: Sequence[Log], dataset: Dataset, tables: Mapping[str, Any]) -> tuple[Dataset, dict[str, Any]]:
    """Without the events that no study uses, and with these tables: each a frame or a TableSource."""
    log, source = logs[0], logs[0].settled
    dropped = sum((Counter(each.dropped) for each in logs), Counter[str]())
    changed = sum((Counter(each.changed) for each in logs), Counter[str]())
    about: dict[str, Any] = {
        "files": dataset.files,
        "credit": data_sets()[source.name]["credit"] if source.name else None,
    }
    about |= {"rows_read": sum(each.rows_read for each in logs), "columns": log.columns}
    about |= {"reading": source.reading}
    about |= {"bipartite": log.bipartite, "directed": dataset.directed}
    if dataset.scale:
        about["scale"] = asdict(dataset.scale)
        events = _clean_ratings(dataset, source.max_user_ratings, about, dropped, changed)
    else:
        events = _clean_links(dataset, about, dropped, changed)
    if log.bipartite:
        about |= {"sources": len(distinct(events.first)), "targets": len(distinct(events.second))}
    else:
        about["nodes"] = len(distinct(np.append(events.first, events.second)))
    about |= {"dropped": dict(+dropped), "changed": dict(+changed), "time_kind": log.time_kind}
    if events.time is not None:
        about["times"] = [dataset.moment(events.time.min()), dataset.moment(events.time.max())]
    bundled = source.name and log.bipartite and "items" in data_sets()[source.name]
    tables = {"items": TableSource.model_validate({"name": source.name}), **tables} if bundled else tables
    found = {side: read_attributes(table, side, dataset.ids, source) for side, table in tables.items()}
    # An export that has its authors' ids has their names too.
    names = {key: label for each in logs for key, label in each.labels.items()}
    keys, labels = (pa.array(list(each), pa.large_string()) for each in (names, names.values()))
    named = {"users" if log.bipartite else "nodes": Attributes(keys, {"name": labels}, "name")} if names else {}
    dataset = replace(dataset, events=events).with_tables(named | {side: table for side, (table, _) in found.items()})
    for side, (_, words) in found.items():
        table = dataset.tables[side]
        used = ", ".join(f"{name} ({kind})" for name, (kind, _) in table.features.items())
        unused = ", ".join([name for name in table.columns if name not in (*table.features, table.label)][:12])
        words += f"; attributes: {used}" * bool(used) + f"; not learned from: {unused}" * bool(unused)
        about.setdefault("tables", {})[side] = words
    return dataset, about


def _pairs(events: Events, directed: bool, signed: bool = False) -> Any:
    """If `signed`, only the links: the pairs whose weights add up to more than 0, and more than rounding leaves."""
    keys = pair_keys(*oriented(events.first, events.second, directed))
    if not signed or events.value is None or (events.value > 0).all():
        return distinct(keys)
    keys, pair = np.unique(keys, return_inverse=True)
    return keys[np.bincount(pair, events.value - 1e-9 * abs(events.value)) > 0]


def _clean_links(dataset: Dataset, about: dict[str, Any], dropped: Counter[str], changed: Counter[str]) -> Events:
    events = dataset.events.take(dataset.events.first != dataset.events.second)
    dropped["self-loops"] += len(dataset.events) - len(events)
    links = _pairs(events, dataset.directed, signed=True)
    pairs = len(links if events.value is None else _pairs(events, dataset.directed))
    if not len(links):
        raise KithlabError(f"{dataset.files[0]}: {NO_LINKS}")
    about |= {"events": len(events), "links": len(links)}
    if dataset.directed and not about["bipartite"]:
        about["one_way"] = len(links) == len(_pairs(Events(*pair_ends(links)), directed=False))
    changed["repeats of a pair, merged into one link"] += len(events) - pairs
    changed["pairs that weigh 0 or less, taken as foes and not as links"] += pairs - len(links)
    return events


def _clean_ratings(
    dataset: Dataset, most: int | None, about: dict[str, Any], dropped: Counter[str], changed: Counter[str]
) -> Events:
    """Repeats are merged only after the split, or a later rating would erase the one in training."""
    events = dataset.events
    files = [events] if events.given is None else [events.take(~events.given), events.take(events.given)]
    counts = np.bincount(pair_ends(np.concatenate([_pairs(each, directed=True) for each in files]))[0])
    changed["repeated ratings of one item by one user, merged"] += len(events) - int(counts.sum())
    heavy = counts > (most or np.inf)
    about["ratings"] = int(counts[~heavy].sum())
    if not about["ratings"]:
        raise KithlabError(f"{dataset.files[0]}: every user has more than {most} ratings")
    dropped[f"ratings by users with more than {most}"] += int(counts[heavy].sum())
    return events.take(~heavy[events.first]) if heavy.any() else events


def facts_of(dataset: Dataset, task: Task) -> Facts:
    """A given test file has no say in them."""
    events, bipartite = dataset.events.without_given(), dataset.ids.users is not None
    pairs = _pairs(events, dataset.directed, signed=task != "ratings")
    sent, received = (np.bincount(end, minlength=len(dataset.ids.hashes)) for end in pair_ends(pairs))
    if not bipartite:
        sent = received = sent + received
    values, repeats = np.ones(1) if events.value is None else events.value, len(events)
    if task != "ratings" and (values <= 0).any():
        # Signs are no weights: foes have no say, and a removal undoes a repeat.
        values = values[np.isin(pair_keys(*oriented(events.first, events.second, dataset.directed)), pairs)]
        values, repeats = values[values > 0], np.sign(values).sum()
    weighted = (values != values[:1]).any() or len(pairs) < (1 - _REPEATS_THAT_WEIGH) * repeats
    timed = events.time is not None and len(events) > 0 and bool(np.ptp(events.time) > 0)
    term_paths, described = _attribute_facts(dataset, sent, received)
    return Facts(
        task=task,
        sources=int(np.count_nonzero(sent + described["sources"])),
        targets=int(np.count_nonzero(received + described["targets"])),
        links=len(pairs),
        source_paths=float(np.square(sent, dtype=float).sum()),
        target_paths=float(np.square(received, dtype=float).sum()),
        directed=dataset.directed,
        bipartite=bipartite,
        timed=timed,
        users_across_one_cut=users_across_one_cut(dataset) if timed and bipartite else 0,
        long_histories=timed and bipartite and histories_can_be_cut(dataset),
        weighted=bool(weighted),
        linked_can_come=dataset.linked_can_come,
        repeat_share=max(1 - len(pairs) / max(float(repeats), 1), 0),
        term_paths=term_paths,
        new_sources=int(np.count_nonzero(described["sources"] & (sent == 0))),
        new_targets=int(np.count_nonzero(described["targets"] & (received == 0))),
    )


def _attribute_facts(dataset: Dataset, sent: Any, received: Any) -> tuple[dict[str, float], dict[str, Any]]:
    """For the sources and the targets: the paths through their terms, and who counts for having a term."""
    users, paths, described = dataset.ids.users, {}, dict[str, Any](sources=0, targets=0)
    if (terms := terms_by_code(dataset.tables, dataset.ids.text, users)) is not None:
        is_item = np.arange(len(sent)) >= (users or 0)
        for side, own in {"sources": ~is_item | (users is None), "targets": is_item}.items():
            if (holders := own @ (terms > 0).astype(float)).any():
                reached = np.minimum(sent @ (terms > 0), np.count_nonzero(received)) if side == "sources" else holders
                paths[side] = float(holders @ reached)
                described[side] = own & (np.diff(terms.indptr) > 0) & (not dataset.scale)
    return paths, described
