"""Every algorithm and stage, on small and large synthetic data: through Python, and as a job of a study."""

from functools import partial

import kithlab
from benchmarks import datasets
from benchmarks.measuring import job_figures, run_study, seconds, timed, workplace
from kithlab.config.algorithm import Combiner, load_class
from kithlab.config.registry import NETWORK, RATINGS

_STAGES = ("ingest", "split", "pools", "evaluation", "recommend", "figures", "page")


def _combines(path):
    return issubclass(load_class(path), Combiner)


def _job_seconds(task, log, algorithms, **more):
    with workplace(f"algorithms {task} {len(log)}") as folder:
        log.to_csv(folder / "log.csv", index=False)
        study = {"task": task, "data": "log.csv", "algorithms": {name: {} for name in algorithms}} | more
        run_study(folder, study, "--cores", "1")
        return job_figures(folder / "results")["working_seconds"].groupby(level=0).sum()


def _network_seconds(log):
    scorers = [name for name, path in NETWORK.items() if not _combines(path)]
    fusions = [name for name in NETWORK if name not in (*scorers, "stacked")]
    contacts = _job_seconds("contacts", log, [*scorers, "stacked"])
    links = _job_seconds("links", log, ["jaccard", "adamic_adar", "preferential_attachment", *fusions])
    found = {f"`{name}`": (timed(partial(kithlab.recommend, log, name), 1)[0], contacts[name]) for name in scorers}
    found |= {"`stacked`": (None, contacts["stacked"])} | {f"`{name}`": (None, links[name]) for name in fusions}
    return found | {f"stage {name}": (None, contacts[name]) for name in _STAGES}


def _rating_seconds(log):
    jobs, cut = _job_seconds("ratings", log, RATINGS, recommenders={}), len(log) * 4 // 5
    predict = partial(kithlab.predict_ratings, log[:cut], log[cut:])
    return {
        f"`{name}`, ratings": (None if _combines(path) else timed(partial(predict, name), 1)[0], jobs[name])
        for name, path in RATINGS.items()
    }


def table():
    yield "algorithm or stage", "small, Python", "small, job", "large, Python", "large, job"
    for small, large in (
        (_network_seconds(datasets.network(*size)) for size in ((1000, 10_000), (20_000, 300_000))),
        (_rating_seconds(datasets.ratings(*size)) for size in ((300, 600, 10_000), (6000, 3700, 10**6))),
    ):
        for name in small:
            yield name, *("" if value is None else seconds(value) for value in (*small[name], *large[name]))
