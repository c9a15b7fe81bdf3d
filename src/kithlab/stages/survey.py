"""A first read of the data, before any job: its size and kind decide the default algorithms and sweeps."""

from dataclasses import asdict
from typing import Any

import numpy as np

from kithlab.base.pairs import distinct, oriented, pair_ends, pair_keys
from kithlab.config.algorithm import Facts
from kithlab.data.dataset import Dataset
from kithlab.stages.ingest import read_dataset

# With fewer repeats than this, weights made of them are all but uniform.
_REPEATS_THAT_WEIGH = 0.02


def facts_of(dataset: Dataset, task: Any) -> Facts:
    """A given test file has no say in them."""
    events, about = dataset.events, dataset.about
    events = events if events.given is None else events.take(~events.given)
    pairs = distinct(pair_keys(*oriented(events.first, events.second, about["directed"])))
    sent, received = (np.bincount(end, minlength=len(dataset.ids.hashes)) for end in pair_ends(pairs))
    if not about["bipartite"]:
        sent = received = sent + received
    varied = events.value is not None and len(events.value) > 0 and np.ptp(events.value) > 0
    weighted = varied or len(pairs) < (1 - _REPEATS_THAT_WEIGH) * len(events.first)
    return Facts(
        task=task,
        sources=int(np.count_nonzero(sent)),
        targets=int(np.count_nonzero(received)),
        links=len(pairs),
        source_paths=float(np.square(sent, dtype=float).sum()),
        target_paths=float(np.square(received, dtype=float).sum()),
        directed=about["directed"],
        bipartite=about["bipartite"],
        timed=events.time is not None,
        weighted=bool(weighted and (task == "ratings" or events.value is None or events.value.min() > 0)),
    )


def survey(settings: dict[str, Any]) -> dict[str, Any]:
    dataset = read_dataset(settings)
    return {"facts": asdict(facts_of(dataset, settings["task"])), "about": dataset.about}
