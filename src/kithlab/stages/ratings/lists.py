"""split, for the study within a ratings study that measures lists."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from kithlab.config.split import Split
from kithlab.data.dataset import Dataset
from kithlab.data.tables import read_arrays
from kithlab.errors import KithlabError
from kithlab.ratings.metrics import above
from kithlab.ratings.scale import Scale
from kithlab.stages.job import Job
from kithlab.stages.network.split import write_stages


def split(job: Job) -> None:
    """Every training rating is a link, weighted by its place on the scale; a liked held-out one is relevant."""
    dataset, config = Dataset.load(job.inputs["ingest"]), Split.model_validate(job.settings["split"])
    events, scale = dataset.events, Scale(**dataset.about["scale"])
    part, threshold = (
        read_arrays(job.inputs["ratings"] / "parts.parquet", ["1"])["1"],
        job.settings["like_threshold"],
    )
    threshold = scale.like_threshold if threshold is None else threshold
    assert events.value is not None
    weights = 0.1 + 0.9 * (events.value - scale.low) / (scale.high - scale.low or 1)
    weighted, config = (
        replace(dataset, events=replace(events, value=weights)),
        config.model_copy(update={"unseen_nodes": "drop"}),
    )
    choices = {
        f"held-out ratings above {threshold:g}": above(events.value, threshold),
        f"all held-out ratings, as none above {threshold:g} could be recommended": np.ones(len(part), bool),
    }
    for relevant, wanted in choices.items():
        with suppress(KithlabError):
            write_stages(
                job, weighted, config, {1: part}, {"method": "the ratings' first fold", "relevant": relevant}, wanted
            )
            return
    raise KithlabError(
        f"{dataset.about['files'][0]}: lists cannot be measured, as every held-out rating has an unseen user or item. "
        "Change the split, or set `recommenders: {}`"
    )
