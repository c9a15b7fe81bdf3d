"""Real data from the folders in KITHLAB_DATA, and seeded synthetic data."""

import os
from pathlib import Path

import numpy as np
import pandas as pd


def real(name):
    for folder in filter(None, os.environ.get("KITHLAB_DATA", "").split(os.pathsep)):
        if (path := Path(folder, name)).exists():
            return str(path.resolve())
    raise SystemExit(f"{name} is not under KITHLAB_DATA; docs/benchmarks.md says where to get it")


def links(name):
    files = {"twitter": "twitter/train.txt.gz", "slashdot": "slashdot/soc-Slashdot0902.txt.gz"}
    return pd.read_csv(real(files.get(name, name)), sep="\t", comment="#", usecols=[0, 1], names=["source", "target"])


def movielens(part):
    return pd.read_csv(real(f"ml-100k/{part}"), sep="\t", usecols=[0, 1, 2], names=["user", "item", "rating"])


def _skewed(rng, size, count, exponent, head):
    chances = (np.arange(size) + head) ** -exponent
    return rng.permutation(np.repeat(np.arange(size), rng.multinomial(count, chances / chances.sum())))


def _distinct(frame, count):
    frame = frame.drop_duplicates(list(frame.columns[:2]))
    assert len(frame) >= count
    return frame[:count].reset_index(drop=True)


def network(nodes, count, seed=0):
    """Degrees follow a power law with exponent 2.5, and half the links stay within communities of 200."""
    rng, drawn = np.random.default_rng(seed), int(count * 1.25)
    source, target = (_skewed(rng, nodes, drawn, 2 / 3, 10) for _ in range(2))
    communities = max(nodes // 200, 1)
    near = (target // communities * communities + source % communities) % nodes
    frame = pd.DataFrame({"source": source, "target": np.where(rng.random(drawn) < 0.5, near, target)})
    return _distinct(frame[frame["source"] != frame["target"]], count).assign(time=1_600_000_000 + np.arange(count))


def ratings(users, items, count, seed=0):
    """Activity and popularity as skewed as MovieLens's, and ratings from biases, four factors and noise."""
    rng, drawn = np.random.default_rng(seed), int(count * 1.5)
    drawn = {"user": _skewed(rng, users, drawn, 0.7, users / 100), "item": _skewed(rng, items, drawn, 1.1, items / 60)}
    frame = _distinct(pd.DataFrame(drawn), count)
    taste, style = (rng.normal(0, 0.45, (size, 5))[frame[side]] for side, size in (("user", users), ("item", items)))
    value = 3.5 + taste[:, 0] + style[:, 0] + (taste * style)[:, 1:].sum(axis=1) + rng.normal(0, 0.7, count)
    return frame.assign(item=rng.permutation(items)[frame["item"]], rating=value.round().clip(1, 5))
