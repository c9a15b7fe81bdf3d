"""RankLearn's time against the length of ten lists."""

from functools import partial

import numpy as np

from benchmarks.measuring import seconds, timed
from kithlab.network.fusion.merging import learn_draws, replay_draws


def table():
    yield "pairs in each of ten lists", "learn", "replay", "both, per pair of a list"
    for length in 10_000, 100_000, 1_000_000, 4_000_000:
        rng = np.random.default_rng(0)
        quality = rng.normal(size=3 * length)
        lists = [np.argsort(rng.normal(size=len(quality)) - quality)[:length] for _ in range(10)]
        relevant = quality + rng.normal(size=len(quality)) > 2.5
        learning, (draws, _) = timed(partial(learn_draws, lists, relevant, 300, length), 2)
        replay, _ = timed(partial(replay_draws, lists, len(quality), draws, 1.2, length), 2)
        yield f"{length:,}", seconds(learning), seconds(replay), f"{(learning + replay) / length * 1e9:.0f} ns"
