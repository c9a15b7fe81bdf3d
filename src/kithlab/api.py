"""The Python interface to reading and to single algorithms: the code that the rules run, on DataFrames."""

from contextlib import nullcontext
from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from kithlab.base.arrays import FloatArray
from kithlab.base.pairs import distinct, pair_keys
from kithlab.config.algorithm import Combiner, Task
from kithlab.config.model import Study
from kithlab.config.registry import setting_of
from kithlab.config.strict import checked
from kithlab.data.fetch import data_sets, locate
from kithlab.data.frames import NAME, Frame
from kithlab.data.ingest import coded
from kithlab.data.reading.log import NO_LINKS, read_log
from kithlab.errors import KithlabError, at_least_1


def read(data: Any = None, task: Task = "contacts", **keys: Any) -> pd.DataFrame:
    """A path or a frame as events, a row each. `keys` are those of a study's `data`, such as `columns` or `name`.

    The columns are source and target, or user and item; then rating or weight, and time, where there are any.
    A foe's weight is 0 or less.
    """
    if data is None or isinstance(data, str | PathLike):
        study = checked(Study, {"task": task, "data": keys | ({"path": fspath(data)} if data else {})})
        log = read_log(*locate(study.data), study.task)
        ends = [log.first.to_pandas(), log.second.to_pandas()]
    else:
        frame = Frame(data, checked(Study, {"task": task, "data": NAME}).task, keys)
        log, ends = frame.log, frame.ends()
    source = log.settled
    events: pd.DataFrame = pd.concat(ends, axis=1, keys=("user", "item") if log.bipartite else ("source", "target"))
    if log.value is not None:
        events["rating" if task == "ratings" else "weight"] = log.value
    if log.time is not None:
        events["time"] = np.round(log.time * 1e6).astype("datetime64[us]") if log.time_kind == "date" else log.time
    if log.wanted is not None:
        events["type"] = pd.Categorical.from_codes(log.wanted.astype(np.int8), pd.Index(["other", "predicted"]))
    if source.max_user_ratings:
        events = events[events.groupby("user")["item"].transform("nunique") <= source.max_user_ratings]
    # What the columns cannot say, for the functions that are handed this frame.
    known = source.model_dump(include={"directed", "scale", "levels"}, exclude_none=True)
    known |= {"time_format": "number"} if log.time_kind == "number" else {}
    known |= {"member_separator": "none"} if source.member_separator == "none" else {}
    known |= {} if log.wanted is None else {"columns": {"type": "type"}, "predict": ["predicted"]}
    known |= {} if source.missing is None else {"missing": []}
    events.attrs["kithlab"] = ({"directed": False} if log.directed_hint is False else {}) | known
    if isinstance(data, str | PathLike):
        # A model of this frame reads a later file as this one was read.
        events.attrs["kithlab file"] = source.reading
    if source.name and log.bipartite and "items" in data_sets()[source.name]:
        events.attrs["kithlab tables"] = {"items": {"name": source.name}}
    return events


def _setting(algorithm: Any, task: Task, params: dict[str, Any], threads: int) -> Any:
    if isinstance(setting := setting_of(algorithm, task, params), Combiner):
        raise KithlabError(f"{algorithm} combines other algorithms, so it runs only in a study or through kithlab.fit")
    at_least_1("threads", threads)
    return setting


def recommend(
    links: Any,
    algorithm: str | type,
    top: int = 10,
    directed: bool | None = None,
    threads: int = 1,
    *,
    bipartite: bool | None = None,
    columns: dict[str, str | int] | None = None,
    exclude_followers: bool = True,
    seed: int = 0,
    **params: Any,
) -> pd.DataFrame:
    """Each node's best new contacts, or each user's best new items.

    `links` is a frame, whose columns are found as a file's are. `algorithm` is a name or a Scorer class, and
    `params` are its parameters. The result has source, target, rank (from 1) and score, with ids of the type
    that they came in. Candidates that score 0 are not listed.
    """
    from kithlab.base.compiled import one_blas_thread
    from kithlab.network.graph import Graph
    from kithlab.network.listing import Candidates, Request
    from kithlab.network.ranking import rank
    from kithlab.network.scores import Dense

    scorer = _setting(algorithm, "contacts", params, threads)
    at_least_1("top", top)
    # Built-in scorers read times only on request, and dates as text are slow to parse.
    columns = (columns or {}) | ({} if getattr(scorer, "half_life", True) else {"time": "none"})
    frame = Frame(links, "contacts", {"directed": directed, "bipartite": bipartite, "columns": columns})
    if frame.log.bipartite and not scorer.bipartite:
        raise KithlabError(f"{algorithm} does not apply to users and items")
    graph = Graph.seen_in(coded([frame.log], "contacts", seed, (NAME,)).whole(), exclude_followers=exclude_followers)
    if not len(graph.links):
        raise KithlabError(f"{NAME}: {NO_LINKS}")

    scores = scorer.fit(graph, threads)
    with one_blas_thread() if isinstance(scores, Dense) else nullcontext():
        listing = rank(scores, Candidates.of(graph), Request(top), threads)
    items = graph.items or 0
    targets = frame.own_ids(graph.ids[: graph.targets], 1)
    sources = frame.own_ids(graph.ids[items:], 0) if items else targets
    ends = {"source": sources.take(listing.source - items), "target": targets.take(listing.target)}
    return pd.DataFrame(ends | {"rank": listing.ranks(), "score": listing.score.astype(np.float64)}, copy=False)


def predict_ratings(
    train: Any,
    pairs: Any,
    algorithm: str | type,
    threads: int = 1,
    *,
    scale: tuple[float, float] | None = None,
    columns: dict[str, str | int] | None = None,
    seed: int = 0,
    **params: Any,
) -> FloatArray:
    """One predicted rating for each row of `pairs`, in its order.

    `train` is a frame of ratings, whose columns are found as a file's are; `pairs` has its user and item. Ids
    are compared as text, so 1 and "1" are one user. `algorithm` is a name or a Predictor class, and `params`
    are its parameters.
    """
    from kithlab.ratings.matrix import Ratings
    from kithlab.ratings.predictor import predicted

    predictor = _setting(algorithm, "ratings", params, threads)
    frame = Frame(train, "ratings", {"scale": scale, "columns": {"time": "none"} | (columns or {})})
    log = frame.log
    if hasattr(pairs, "__len__") and not len(pairs):
        return np.empty(0)
    roles = log.settled.columns.model_dump(include={"user", "item"}) | dict.fromkeys(("weight", "sign", "time"), "none")
    # Each pair gets a prediction, so none may be dropped or split.
    keys = log.settled.model_dump(include={"training_header"}) | {"missing": [], "member_separator": "none"}
    asked = Frame(pairs, "contacts", keys | {"columns": roles}).log
    if asked.dropped:
        raise KithlabError("each of the pairs needs one user and one item")
    dataset = coded([log, asked], "ratings", seed, (NAME,))
    seen = dataset.events.without_given()
    # Built-in predictors need times only to find the latest of repeated ratings.
    wanted = "time" in frame.frame and not type(predictor).__module__.startswith("kithlab.")
    if wanted or len(distinct(pair_keys(seen.first, seen.second))) < len(seen):
        log = Frame(frame.frame, "ratings", {"scale": scale, "columns": columns}).log
        dataset = coded([replace(log, time=None), asked], "ratings", seed, (NAME,))
        seen = replace(dataset.events.without_given(), time=log.time)
    ratings = Ratings.seen_in(replace(dataset, events=seen).whole())
    asked_for = dataset.events.take(slice(len(log.first), None))
    items = asked_for.second - len(ratings.ids["user"])
    return predicted(predictor.fit(ratings, threads), ratings, asked_for.first, items, threads).values
