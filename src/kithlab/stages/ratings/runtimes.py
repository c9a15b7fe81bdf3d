"""runtimes: what item kNN costs on channel vectors and on whole rating columns."""

import time
from typing import Any

from kithlab.data.tables import write_arrays
from kithlab.ratings.knn import ItemKnn
from kithlab.stages.job import Job
from kithlab.stages.ratings.files import RatingsData


def runtimes(job: Job) -> None:
    data = RatingsData(job)
    pairs = data.pairs(1, "test")
    columns: dict[str, list[Any]] = {"similarity": [], "input": [], "seconds": []}
    for similarity in job.settings["similarities"]:
        for vectors in "channels", "ratings":
            setting, seconds = ItemKnn.model_validate({"similarity": similarity, "input": vectors}), []
            # A first call on one pair compiles. Processor time is not lengthened by the jobs alongside.
            for count in 1, len(pairs.users), len(pairs.users):
                train, start = data.train(1, "test"), time.thread_time()
                setting.fit(train, 1).predict(pairs.users[:count], pairs.items[:count], 1)
                seconds.append(time.thread_time() - start)
            for name, value in zip(columns, (similarity, vectors, min(seconds[1:])), strict=True):
                columns[name].append(value)
    write_arrays(job.work / "runtimes.parquet", columns)
