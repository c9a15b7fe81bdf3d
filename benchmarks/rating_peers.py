"""Rating prediction beside Surprise, LensKit and ripser; on one thread, except the whole command."""

import os
import subprocess
import time
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pyarrow as pa
import surprise
from ripser import ripser
from surprise.model_selection import GridSearchCV

import kithlab
from benchmarks import datasets
from benchmarks.measuring import PEER_HEADER, peer_row, run_study, timed, workplace
from kithlab.data.ids import encode, hash_ids
from kithlab.data.scale import Scale
from kithlab.ratings.barcodes import barcodes
from kithlab.ratings.matrix import Ratings
from tests.ratings.whole import all_pairs


def surprise_data(ratings):
    return surprise.Dataset.load_from_df(ratings[["user", "item", "rating"]], surprise.Reader(rating_scale=(1, 5)))


def by_surprise(train, pairs):
    model = surprise.KNNWithMeans(k=20, sim_options={"name": "pearson", "user_based": False}, verbose=False)
    model.fit(surprise_data(train).build_full_trainset())
    return np.array(
        [model.predict(*pair).est for pair in zip(pairs["user"].tolist(), pairs["item"].tolist(), strict=True)]
    )


def by_lenskit(train, pairs):
    with workplace("lenskit") as folder:
        train.to_parquet(folder / "train.parquet")
        pairs.reset_index(drop=True).to_parquet(folder / "pairs.parquet")
        one_thread = dict.fromkeys(("LK_NUM_THREADS", "LK_NUM_BACKEND_THREADS", "OMP_NUM_THREADS"), "1")
        python = os.environ.get("LENSKIT_PYTHON", ".venv-lenskit/bin/python")
        subprocess.run(
            [python, Path(__file__).with_name("lenskit_knn.py"), folder], env=os.environ | one_thread, check=True
        )
        found = pd.read_parquet(folder / "found.parquet")
    return found["seconds"][0], found["prediction"].clip(1, 5).to_numpy()


def knn_rows():
    """Each peer gets the similarity that it has: Pearson on co-rated for Surprise, centred cosine for LensKit."""
    million = datasets.ratings(6000, 3700, 10**6)
    splits = {
        "MovieLens 100k": map(datasets.movielens, ("u1.base", "u1.test")),
        "1M synthetic": (million[:800_000], million[800_000:]),
    }
    for name, (train, pairs) in splits.items():
        predict = partial(kithlab.predict_ratings, train, pairs, "item_knn", k=20)
        ours, found = timed(partial(predict, similarity="centered_cosine"))
        peer, expected = by_lenskit(train, pairs)
        assert np.nanmean(np.abs(found - expected)) < 0.002
        yield peer_row(f"item kNN, centred cosine, {name}", ours, {"LensKit": peer}, 10)

        ours, found = timed(partial(predict, similarity="pearson", input="corated"))
        peer, expected = timed(partial(by_surprise, train, pairs), 5)
        # Many co-rated similarities are exactly 1, and the two choose among them differently.
        np.testing.assert_allclose(*(np.abs(each - pairs["rating"]).mean() for each in (found, expected)), atol=0.005)
        yield peer_row(f"item kNN, co-rated Pearson, {name}", ours, {"Surprise": peer}, 50)


@numba.njit
def plain_overlaps(starts, bars):
    size = len(starts) - 1
    table = np.empty((size, size))
    for a in range(size):
        for b in range(a + 1):
            first, second = bars[starts[a] : starts[a + 1]], bars[starts[b] : starts[b + 1]]
            best, total = np.zeros(len(second)), 0.0
            for birth, death in first:
                nearest = 0.0
                for j in range(len(second)):
                    share = (min(death, second[j, 1]) - max(birth, second[j, 0])) / (
                        max(death, second[j, 1]) - min(birth, second[j, 0])
                    )
                    nearest, best[j] = max(nearest, share), max(best[j], share)
                total += nearest
            count = len(first) + len(second)
            table[a, b] = table[b, a] = (total + best.sum()) / count if count else 1
    return table


def barcode_rows():
    train = datasets.movielens("u1.base")
    (users, user), (items, item) = (encode(pa.array(train[side])) for side in ("user", "item"))
    values = train["rating"].to_numpy(float)
    clouds = [own[["item", "rating"]].to_numpy(float) for _, own in train.groupby(user)]

    def our_bars():
        ids = {"user": users, "item": items}
        hashes = {side: hash_ids(text, 0) for side, text in ids.items()}
        return barcodes(Ratings(user, item, values, None, ids, hashes, Scale.of(values), 0))

    def their_bars():
        return [[bars[np.isfinite(bars[:, 1])] for bars in ripser(cloud)["dgms"]] for cloud in clouds]

    def their_overlaps():
        by_dimension = zip(*their_bars(), strict=True)
        return np.mean(
            [plain_overlaps(np.cumsum([0, *map(len, bars)]), np.concatenate(bars)) for bars in by_dimension], axis=0
        )

    (ours, found), (peer, expected) = timed(our_bars), timed(their_bars)
    np.testing.assert_allclose(
        np.sort(found.death), np.sort(np.concatenate([bars[:, 1] for own in expected for bars in own])), rtol=1e-6
    )
    yield peer_row("barcodes of 943 users", ours, {"ripser": peer}, 10)
    (ours, found), (peer, expected) = timed(lambda: all_pairs(our_bars(), len(users))), timed(their_overlaps)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    yield peer_row("barcodes and their all-pairs similarity", ours, {"ripser and a compiled double loop": peer}, 20)


def whole_command_row():
    """On all cores. kithlab also compiles, measures lists, recommends and writes the report."""
    sizes, ratings = [5, 10, 20, 40, 60, 80], datasets.movielens("u.data")
    sweep = {"similarity": ["cosine", "pearson", "pearson_baseline"], "input": "corated", "k": sizes}
    study = {"task": "ratings", "data": datasets.real("ml-100k/u.data"), "split": {"method": "kfold", "validation": 0}}
    with workplace(f"grid-{time.time_ns()}") as folder:
        ours, _ = run_study(
            folder, study | {"algorithms": {"item_knn": sweep}}, env={"KITHLAB_CACHE": str(folder / "cache")}
        )
        found = pd.read_csv(folder / "results/study/leaderboard.csv")["rmse"][0]
    grid = {"k": sizes, "sim_options": {"name": sweep["similarity"], "user_based": [False]}, "verbose": [False]}
    search = GridSearchCV(surprise.KNNWithMeans, grid, measures=["rmse", "mae"], cv=5, n_jobs=-1)
    peer, _ = timed(lambda: search.fit(surprise_data(ratings)), 1)
    np.testing.assert_allclose(found, search.best_score["rmse"], atol=0.01)
    return peer_row("a whole command: 5 folds × 3 similarities × 6 k", ours, {"Surprise's GridSearchCV": peer}, 5)


def table():
    yield PEER_HEADER
    yield from knn_rows()
    yield from barcode_rows()
    yield whole_command_row()
