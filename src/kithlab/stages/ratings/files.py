"""A ratings study's data on disk, as each stage sees it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.data.dataset import Dataset, Events
from kithlab.data.splitting import JUDGED_ON
from kithlab.data.tables import read_arrays, write_arrays
from kithlab.ratings.matrix import Ratings, Side, merge_repeats
from kithlab.ratings.predictor import Prediction
from kithlab.ratings.scale import Scale
from kithlab.stages.job import Job


@dataclass(frozen=True)
class Pairs:
    users: IntArray
    items: IntArray
    truth: FloatArray


class RatingsData:
    def __init__(self, job: Job) -> None:
        self.dataset = dataset = Dataset.load(job.inputs["ingest"])
        self.parts = {int(fold): part for fold, part in read_arrays(job.inputs["split"] / "parts.parquet").items()}
        self.scale = Scale(**dataset.about["scale"])
        assert dataset.ids.users is not None
        self.first_item = dataset.ids.users
        text = dataset.ids.text
        self.ids: dict[Side, pa.Array] = {"user": text[: self.first_item], "item": text[self.first_item :]}

    def _ratings(self, events: Events) -> Ratings:
        assert events.value is not None
        hashes, items = np.split(self.dataset.ids.hashes, [self.first_item]), events.second - self.first_item
        seed = self.dataset.about["seed"]
        return Ratings(
            events.first,
            items,
            events.value,
            events.time,
            hashes[0],
            hashes[1],
            self.ids["item"],
            self.scale,
            seed,
        )

    def train(self, fold: int, stage: str) -> Ratings:
        return self._ratings(self.dataset.events.take(self.parts[fold] < JUDGED_ON[stage]))

    def everything(self) -> Ratings:
        events = self.dataset.events
        if events.given is not None and events.value is not None:
            events = Events(*merge_repeats(events.first, events.second, events.value, events.time))
        return self._ratings(events)

    def pairs(self, fold: int, stage: str) -> Pairs:
        events = self.dataset.events.take(self.parts[fold] == JUDGED_ON[stage])
        assert events.value is not None
        return Pairs(events.first, events.second - self.first_item, events.value)


def save_prediction(folder: Path, name: str, prediction: Prediction) -> None:
    write_arrays(folder / f"{name}.parquet", vars(prediction))


def load_prediction(folder: Path, name: str) -> Prediction:
    return Prediction(**read_arrays(folder / f"{name}.parquet"))


def stage_columns(fold: int, stage: str, rows: int) -> dict[str, pa.Array]:
    return {"fold": pa.array(np.full(rows, fold, np.int32)), "stage": pa.repeat(stage, rows)}
