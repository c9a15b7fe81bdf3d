"""recommend: fit the winner on everything, save that model, and write what it recommends."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from kithlab.config.algorithm import Task
from kithlab.config.protocol import BEST_PREDICTOR, Rules
from kithlab.config.registry import NETWORK
from kithlab.data.plain import is_plain, load
from kithlab.data.tables import TableWriter, write_json
from kithlab.network.scorers.baselines import Popularity
from kithlab.serving.blueprint import Blueprint
from kithlab.serving.fitting import Fitted
from kithlab.serving.folder import write_files
from kithlab.serving.model import Model
from kithlab.stages.folders import Winner, chosen_setting
from kithlab.stages.runner import Run
from kithlab.study.task import Recipe

# What the report shows: the top of so many users' lists, or so many pairs of an overall one.
_SAMPLED, _TOP = 100, 10


def recommend(
    run: Run,
    data: Path,
    splits: list[Path],
    pools: list[Path],
    evaluations: list[Path],
    task: Task,
    rules: Rules,
    ship: str | None,
    read_by: dict[str, Any],
) -> None:
    """A ratings study has two contests, and the second, that of the lists, says who recommends."""
    first, last = (Winner(folder, splits, pools, run.threads, ship) for folder in (evaluations[0], evaluations[-1]))
    by_predictor = task == "ratings" and (
        last.label == BEST_PREDICTOR or not evaluations[1:] or ship not in (None, last.label)
    )
    popular = (chosen_setting(each, None) for each in last.ranked.values() if each["path"] == NETWORK["popularity"])
    members, protocol = [] if by_predictor else list(last.choices["members"]), last.task.protocol
    blueprint = Blueprint(
        task=task,
        lister=None if by_predictor else _saveable(last.recipe()),
        predictor=_saveable(first.recipe()) if task == "ratings" else None,
        popular=next(popular, Popularity()),
        top=protocol.top or 0,
        depth=protocol.depth_for(last.pooled),
        lead=next((members.index(label) for label in last.ranked if label in members), 0),
        any_pair=protocol.any_pair,
        exclude_followers=rules.exclude_followers,
        keep_unseen=rules.keep_unseen,
        like_threshold=rules.like_threshold,
        data=read_by,
    )
    fitted, total, sample = Fitted(blueprint, load(data / "dataset.arrow"), {}, run.threads), 0, None
    write_files(run.results["model"], fitted)
    with TableWriter(run.results["parquet"], run.results["csv"]) as writer:
        for batch in Model(fitted).batches(blueprint.top, None, True, run.threads):
            writer.write(rows := pa.Table.from_pandas(batch).replace_schema_metadata())
            head, total = rows[: _SAMPLED * (1 if fitted.overall else blueprint.top)], total + len(rows)
            sample = sample or (head if fitted.overall else head.filter(head["rank"].to_numpy() <= _TOP)).to_pydict()
    write_json(run.out / "sample.json", {"total": total, "columns": sample} | ({"shipped": ship} if ship else {}))


def _saveable(recipe: Recipe) -> Recipe:
    """What cannot be saved is learned again on loading, and so it is here, to give the same lists."""
    return recipe if is_plain(recipe.fused) else replace(recipe, fused=None)
