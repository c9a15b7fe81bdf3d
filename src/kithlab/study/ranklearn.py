"""The numbers behind the RankLearn paper's figures: the gain over Borda by window, and whose list was drawn from."""

from collections.abc import Iterator, Sequence

import numpy as np

from kithlab.base.arrays import IntArray
from kithlab.network.fusion.merging import RankLearn, inputs, learn_draws
from kithlab.network.metrics import pair_metrics
from kithlab.study.benches import FusionBench
from kithlab.study.loop import Trial
from kithlab.study.task import Columns

_DRAW_BINS = 40


def exhibits(trial: Trial, members: Sequence[str]) -> Iterator[tuple[str, Columns]]:
    bench = trial.bench
    if not (isinstance(trial.chosen, RankLearn) and isinstance(bench, FusionBench)):
        return
    windows, (pool, labels, relevant) = [setting.window for setting in trial.measured], bench.lessons[-1]
    learned = [learn_draws(inputs(pool), labels > 0, window, pool.top) for window in windows]
    yield "draws", _shares(learned[windows.index(trial.chosen.window)][0], [*members, "Borda's list"])
    stages = {
        "learning": (bench.lessons[-1], [pair_metrics(labels[merged] > 0, relevant) for _, merged in learned]),
        "test": (bench.task.lesson(bench.exam, bench.pool), list(trial.measured.values())),
    }
    for stage, ((pool, labels, relevant), figures) in stages.items():
        borda, best = pair_metrics(labels[pool.borda_list] > 0, relevant), [each["best_f1"] for each in figures]
        yield "windows", {"window": windows, "stage": stage, "best_f1": best, "borda_best_f1": borda["best_f1"]}


def _shares(draws: IntArray, names: list[str]) -> Columns:
    """Along the learned list, in equal stretches: the share of the positions that each list gave."""
    stretches = np.array_split(draws, max(min(_DRAW_BINS, len(draws)), 1))
    shares = [np.bincount(stretch, minlength=len(names)) / max(len(stretch), 1) for stretch in stretches]
    positions = np.repeat(np.cumsum([len(stretch) for stretch in stretches]), len(names))
    return {"position": positions, "ranker": names * len(stretches), "share": np.concatenate(shares)}
