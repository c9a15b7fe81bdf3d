"""The default studies end to end on synthetic data, at full size and at a tenth."""

import json

from benchmarks import datasets
from benchmarks.measuring import job_figures, run_study, seconds, workplace


def _table(task, sizes, make, work_name):
    yield "data", work_name, "algorithms", "time", "processor time", "peak memory", "largest job"
    for name, size in sizes.items():
        with workplace(f"{task} {name}") as folder:
            make(*size).to_csv(folder / "log.csv", index=False)
            elapsed, peak = run_study(folder, {"task": task, "data": "log.csv"})
            (ingested,) = folder.glob("results/study/work/ingest/*/data.json")
            facts = json.loads(ingested.read_text())["facts"]
            algorithms = json.loads((folder / "results/study/summary.json").read_text())["config"]["algorithms"]
            jobs = job_figures(folder / "results")
            yield (
                name,
                f"{facts['source_paths']:.2g}",
                str(len(algorithms)),
                seconds(elapsed),
                seconds(jobs["cpu_seconds"].sum()),
                f"{peak:.1f} GB",
                f"{jobs['peak_mb'].max() / 1e3:.1f} GB",
            )


_NETWORKS = {"100,000 nodes, 1 million links": (10**5, 10**6), "1 million nodes, 10 million links": (10**6, 10**7)}


def contacts():
    return _table("contacts", _NETWORKS, datasets.network, "two-step paths")


def links():
    return _table("links", _NETWORKS, datasets.network, "two-step paths")


def ratings():
    sizes = {"1 million ratings": (6000, 3700, 10**6), "10 million ratings": (70_000, 10_000, 10**7)}
    return _table("ratings", sizes, datasets.ratings, "co-rating pairs")
