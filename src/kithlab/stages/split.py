"""split: cut the data into folds, and store each as an exam."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kithlab.config.protocol import Rules, default_top
from kithlab.config.split import Split
from kithlab.data.dataset import Dataset, Fold
from kithlab.data.plain import load, save
from kithlab.data.scale import above
from kithlab.data.splitting import cuts_of, folds_of
from kithlab.data.tables import write_json
from kithlab.errors import KithlabError
from kithlab.stages.runner import Run
from kithlab.study.exams import NothingToJudge, exams


def split(run: Run, data: Path, split: Split, rules: Rules, folds: int) -> None:
    dataset: Dataset = load(data / "dataset.arrow")
    cuts = cuts_of(dataset, split)
    stages = (fold for number in range(1, folds + 1) for fold in folds_of(dataset, split, cuts, number))
    if dataset.scale and rules.task != "ratings":
        threshold = dataset.scale.like_threshold if rules.like_threshold is None else rules.like_threshold
        about = {"method": "the ratings' first fold"} | _store_liked(run.out, list(stages), rules, threshold)
    else:
        about = {"method": split.method} | {name: dataset.moment(cut) for name, cut in cuts.items()}
        about |= _store(run.out, stages, rules)
    write_json(run.out / "split.json", about)


def _store(out: Path, folds: Iterable[Fold], rules: Rules) -> dict[str, Any]:
    stages = []
    for exam, sizes in exams(folds, rules):
        save(out / f"{sizes['fold']}-{sizes['stage']}.arrow", exam)
        stages.append(sizes)
    return {"stages": stages, "default_top": default_top(stages[-1]["fitted_on"])}


def _store_liked(out: Path, folds: list[Fold], rules: Rules, threshold: float) -> dict[str, Any]:
    """Lists of unseen items are judged by the held-out ratings that are liked, if there are any."""
    liked = (
        replace(each, held_out=each.held_out.take(above(np.asarray(each.held_out.value), threshold))) for each in folds
    )
    choices = {
        f"held-out ratings above {threshold:g}": liked,
        f"all held-out ratings, as none above {threshold:g} could be recommended": iter(folds),
    }
    for relevant, judged in choices.items():
        with suppress(NothingToJudge):
            return {"relevant": relevant} | _store(out, judged, rules)
    raise KithlabError(
        f"{folds[0].seen.files[0]}: lists cannot be measured, as every held-out rating has an unseen user or item. "
        "Change the split, or set `recommenders: {}`"
    )
