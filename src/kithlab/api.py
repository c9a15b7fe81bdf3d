"""The Python interface: the code that the rules run, on DataFrames."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kithlab.base.arrays import FloatArray
from kithlab.config.algorithm import Combiner, Task
from kithlab.config.checking import checked
from kithlab.config.registry import find
from kithlab.data.frames import id_column, number_column, time_column
from kithlab.data.ids import encode, encode_sides, hash_ids, hash_items
from kithlab.errors import KithlabError


def _setting(algorithm: Any, task: Task, params: dict[str, Any], threads: int) -> Any:
    found = find(algorithm, task)[1] if isinstance(algorithm, str) else algorithm
    if issubclass(found, Combiner):
        raise KithlabError(f"{algorithm} combines a study's other algorithms, so it runs only in a study")
    if threads < 1:
        raise KithlabError(f"threads must be at least 1, not {threads}")
    return checked(found, params, str(algorithm), "parameter")


def recommend(
    links: pd.DataFrame,
    algorithm: str | type,
    top: int = 10,
    directed: bool = True,
    threads: int = 1,
    *,
    bipartite: bool = False,
    exclude_followers: bool = True,
    seed: int = 0,
    **params: Any,
) -> pd.DataFrame:
    """Each node's best new contacts.

    `links` has the columns source and target, and may have weight and time. `algorithm` is a name or a
    Scorer class, and `params` are its parameters. The result has source, target, rank (from 1) and
    score, with ids of the type that they came in. Candidates that score 0 are not listed.
    """
    from threadpoolctl import threadpool_limits

    from kithlab.network.graph import Graph, Links
    from kithlab.network.listing import Candidates, Request
    from kithlab.network.ranking import rank
    from kithlab.network.scores import Dense

    scorer = _setting(algorithm, "contacts", params, threads)
    if top < 1:
        raise KithlabError(f"top must be at least 1, not {top}")
    if bipartite and not scorer.bipartite:
        raise KithlabError(f"{algorithm} does not apply to users and items")
    ends = id_column(links, "source"), id_column(links, "target")
    text, hashes, users, source, target = encode_sides(*ends, bipartite, seed)
    # Built-in scorers read these only on request, and dates as text take time to parse.
    weight = number_column(links, "weight") if getattr(scorer, "weighted", True) and "weight" in links else None
    time = time_column(links) if getattr(scorer, "half_life", "time" in links) else None
    distinct = Links.from_events(source, target, weight, time, directed or bipartite)
    if not len(distinct):
        raise KithlabError("no row links two different ids")
    is_item = None if users is None else np.arange(len(hashes)) >= users
    graph = Graph.of(
        distinct, hashes, directed=directed or bipartite, is_item=is_item, exclude_followers=exclude_followers
    )

    scores = scorer.fit(graph, threads)
    with threadpool_limits(1, "blas") if isinstance(scores, Dense) else nullcontext():
        listing = rank(scores, Candidates.of(graph), Request(top), threads)

    def own_ids(nodes: Any, first: int, last: int, kind: pa.DataType) -> Any:
        ids = text.take(graph.nodes[first:last]).cast(kind if bipartite or ends[0].type == ends[1].type else text.type)
        return ids.take(nodes - first if first else nodes).to_pandas()

    columns = {
        "source": own_ids(listing.source, graph.items or 0, graph.size, ends[0].type),
        "target": own_ids(listing.target, 0, graph.targets, ends[1].type),
    }
    return pd.DataFrame(columns | {"rank": listing.ranks(), "score": listing.score.astype(np.float64)}, copy=False)


def predict_ratings(
    train: pd.DataFrame,
    pairs: pd.DataFrame,
    algorithm: str | type,
    threads: int = 1,
    *,
    scale: tuple[float, float] | None = None,
    seed: int = 0,
    **params: Any,
) -> FloatArray:
    """One predicted rating for each row of `pairs`, in its order.

    `train` has the columns user, item and rating, and may have time; `pairs` has user and item. Ids are
    compared as text, so 1 and "1" are one user. `algorithm` is a name or a Predictor class, and `params`
    are its parameters.
    """
    from kithlab.ratings.matrix import Ratings, merge_repeats
    from kithlab.ratings.predictor import Prediction
    from kithlab.ratings.scale import Scale

    predictor = _setting(algorithm, "ratings", params, threads)
    (users, (rater, asked_user)), (items, (rated, asked_item)) = (
        encode(id_column(train, side), id_column(pairs, side)) for side in ("user", "item")
    )
    values = number_column(train, "rating")
    levels = Scale.of(values, scale)
    merged = merge_repeats(rater, rated, values, time_column(train) if "time" in train else None)
    # Under another name the column is read only where it matters: to find the latest of repeated ratings.
    if len(merged[0]) < len(values) and "time" not in train and (times := time_column(train)) is not None:
        merged = merge_repeats(rater, rated, values, times)
    ratings = Ratings(*merged, hash_ids(users, seed), hash_items(items, seed), items, levels, seed)
    return Prediction.on(levels, predictor.fit(ratings, threads).predict(asked_user, asked_item, threads).values).values
