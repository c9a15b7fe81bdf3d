"""split: the part that each rating falls in, fold by fold."""

import numpy as np

from kithlab.base.pairs import pair_keys
from kithlab.config.split import Split
from kithlab.data.dataset import Dataset
from kithlab.data.splitting import JUDGED_ON
from kithlab.data.tables import write_arrays, write_json
from kithlab.stages.job import Job
from kithlab.stages.partition import nothing_to_judge, partition


def split(job: Job) -> None:
    dataset, config = Dataset.load(job.inputs["ingest"]), Split.model_validate(job.settings["split"])
    events = dataset.events
    parts, about = partition(dataset, config, (events if events.given is None else events.take(~events.given)).time)
    sizes = []
    for fold, part in parts.items():
        for stage in config.stages:
            fitted, judged = events.take(part < JUDGED_ON[stage]), events.take(part == JUDGED_ON[stage])
            if not (len(fitted.first) and len(judged.first)):
                why = f"it has {len(fitted.first):,} ratings to learn from and {len(judged.first):,} to predict"
                raise nothing_to_judge(dataset, fold, stage, why)
            seen = np.zeros(len(dataset.ids.hashes), bool)
            seen[fitted.first] = seen[fitted.second] = True
            counts = {"fitted_on": len(fitted.first), "held_out": len(judged.first)}
            counts["with_an_unseen_user_or_item"] = int((~(seen[judged.first] & seen[judged.second])).sum())
            if events.given is not None:
                again = np.isin(pair_keys(judged.first, judged.second), pair_keys(fitted.first, fitted.second))
                counts["also_rated_in_training"] = int(again.sum())
            sizes.append({"fold": fold, "stage": stage} | counts)
    write_arrays(job.work / "parts.parquet", {str(fold): part for fold, part in parts.items()})
    write_json(job.work / "split.json", about | {"stages": sizes})
    print(*sizes, sep="\n")
