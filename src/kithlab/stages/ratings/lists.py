"""split, for the study within a ratings study that measures lists."""

from dataclasses import replace

import numpy as np

from kithlab.config.split import Split
from kithlab.data.dataset import Dataset
from kithlab.data.splitting import JUDGED_ON
from kithlab.data.tables import read_arrays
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
    liked, relevant = events.value > threshold, f"held-out ratings above {threshold:g}"
    if not all(liked[part == JUDGED_ON[stage]].any() for stage in config.stages):
        liked, relevant = np.ones(len(part), bool), f"all held-out ratings, as none is above {threshold:g}"
    weights = 0.1 + 0.9 * (events.value - scale.low) / (scale.high - scale.low or 1)
    weighted = replace(dataset, events=replace(events, value=weights))
    write_stages(job, weighted, config, {1: part}, {"method": "the ratings' first fold", "relevant": relevant}, liked)
