"""split: cut the data into folds, and store each as an exam."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kithlab.config.protocol import Rules, default_top
from kithlab.config.split import Split
from kithlab.data.dataset import Dataset, Fold
from kithlab.data.plain import load, save
from kithlab.data.splitting import JUDGED_ON, Splitter
from kithlab.data.tables import write_json
from kithlab.errors import KithlabError
from kithlab.stages.runner import Run
from kithlab.study.calendar import Calendar
from kithlab.study.exams import NothingToJudge, exams, file_of, liked


def split(run: Run, data: Path, split: Split, rules: Rules, folds: int) -> None:
    dataset: Dataset = load(data / "dataset.arrow")
    splitter = Splitter(dataset, split)
    stages = (fold for number in range(1, folds + 1) for fold in splitter.folds(number, rules.windows, rules.any_pair))
    if dataset.scale and rules.task != "ratings":
        threshold = dataset.scale.like_threshold if rules.like_threshold is None else rules.like_threshold
        about = {"method": "the ratings' first fold"} | _store_liked(run.out, list(stages), rules, threshold)
    else:
        cuts = {} if split.method == "last" else {name: dataset.moment(cut) for name, cut in splitter.cuts.items()}
        about = {"method": split.method} | cuts | _store(run.out, stages, rules, split.refit)
    write_json(run.out / "split.json", about)


def _store(out: Path, folds: Iterable[Fold], rules: Rules, refit: bool = True) -> dict[str, Any]:
    stages: list[dict[str, Any]] = []
    windows: list[dict[str, Any]] = []
    spans: dict[int, dict[str, tuple[float, float]]] = defaultdict(dict)
    for fold, exam, sizes in exams(folds, rules):
        save(file_of(out, fold.number, fold.stage), exam)
        (stages if fold.stage in JUDGED_ON else windows).append(sizes)
        spans[fold.number][fold.stage] = fold.span
    calendars = [Calendar.of(each, rules.choose_on_windows, refit) for each in spans.values()]
    write_json(out / "calendars.json", list(map(asdict, calendars)))
    about = {"stages": stages, "windows": windows, "chosen_on": calendars[0].choosing}
    return about | {"default_top": default_top(stages[-1]["fitted_on"])}


def _store_liked(out: Path, folds: list[Fold], rules: Rules, threshold: float) -> dict[str, Any]:
    """Lists of unseen items are judged by the held-out ratings that are liked, if there are any."""
    choices = {
        f"held-out ratings above {threshold:g}": (liked(each, threshold) for each in folds),
        f"all held-out ratings, as none above {threshold:g} could be recommended": iter(folds),
    }
    for relevant, judged in choices.items():
        with suppress(NothingToJudge):
            return {"relevant": relevant} | _store(out, judged, rules)
    raise KithlabError(
        f"{folds[0].seen.files[0]}: lists cannot be measured, as every held-out rating has an unseen user or item. "
        "Change the split, or set `recommenders: {}`"
    )
