"""Run by LensKit's own Python: reads train.parquet and pairs.parquet from a folder, writes found.parquet there."""

import sys
import time
from pathlib import Path

import pandas as pd
from lenskit.data import ItemList, from_interactions_df
from lenskit.knn import ItemKNNScorer

folder, times = Path(sys.argv[1]), []
train, pairs = (pd.read_parquet(folder / f"{name}.parquet") for name in ("train", "pairs"))
for _ in range(3):
    start = time.perf_counter()
    data = from_interactions_df(train.rename(columns={"user": "user_id", "item": "item_id"}))
    model = ItemKNNScorer(max_nbrs=20, min_nbrs=1, min_sim=1e-6, feedback="explicit")
    model.train(data)
    # Calling the scorer directly spares it the pipeline's overhead.
    scores = [
        pd.Series(model(data.user_row(user) or ItemList([]), ItemList(own["item"].to_numpy())).scores(), own.index)
        for user, own in pairs.groupby("user")
    ]
    times.append(time.perf_counter() - start)
pd.DataFrame({"prediction": pd.concat(scores).sort_index(), "seconds": min(times)}).to_parquet(folder / "found.parquet")
