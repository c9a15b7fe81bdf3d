"""Whole runs against their budgets of time and memory."""

import time
from typing import get_args

import pandas as pd
import yaml

from benchmarks.datasets import real
from benchmarks.measuring import job_figures, run_command, run_study, seconds, workplace
from kithlab.machine import BUNDLE
from kithlab.ratings.knn import SimilarityName
from tests import samples


def within(work, value, budget):
    return work, seconds(value), seconds(budget) + ("" if value <= budget else ", missed")


def budgets():
    yield "run", "measured", "budget"
    with workplace(f"runs-{time.time_ns()}") as folder:
        env, snakefile = {"KITHLAB_CACHE": str(folder / "cache")}, BUNDLE / "Snakefile"

        def bundled(cores, results):
            return run_command(
                "snakemake",
                "-s",
                snakefile,
                "--cores",
                cores,
                "--config",
                f"results={results}",
                cwd=folder,
                env=env,
            )[0]

        cold = bundled(8, "cold")
        yield within("the bundled studies from nothing, `--cores 8`", cold, 240)
        yield within("nothing to do, through `snakemake`", min(bundled(8, "cold") for _ in range(3)), 3)
        idle = min(run_command("kithlab", "demo", "--results", "cold", cwd=folder, env=env)[0] for _ in range(3))
        yield within("nothing to do, through `kithlab`", idle, 3)
        overhead = 1 - job_figures(folder / "cold")["working_seconds"].sum() / (2 * cold)
        yield (
            "start-up, compilation, scheduling and idle cores",
            f"{overhead:.0%}",
            "33%" + ("" if overhead < 1 / 3 else ", missed"),
        )
        one, two = bundled(1, "one"), bundled(2, "two")
        gain = f"{one / two:.2f}× ({seconds(one)}, {seconds(two)})"
        yield (
            "two cores against one, on the bundled studies",
            gain,
            "1.7×" + ("" if one >= 1.7 * two else ", missed"),
        )

        logs = {
            "contacts": samples.contacts(100, 1000),
            "links": samples.contacts(100, 1000),
            "ratings": samples.ratings(count=1000),
        }
        for task, log in logs.items():
            log.to_csv(folder / f"{task}.csv", index=False)
            for when in "first ever run", "later run":
                words = ("run", f"{task}.csv", "--task", task, "--results", f"{task} {when}")
                elapsed, _ = run_command("kithlab", *words, cwd=folder, env={"KITHLAB_CACHE": str(folder / task)})
                yield within(f"1,000 rows to the report, {task}, {when}", elapsed, 30)


def memory():
    yield "run", "largest job", "all processes together", "budget"
    papers = yaml.safe_load((BUNDLE / "configs/papers.yaml").read_text())["studies"]["contact_recommendation"]
    orientations = {label: sweep for label, sweep in papers["algorithms"].items() if "u" in sweep}
    similarities = {
        f"{use} {vectors}": {
            "use": use,
            "input": vectors,
            "similarity": [name for name in get_args(SimilarityName) if usable(name, use, vectors)],
        }
        for use in ("item_knn", "user_knn")
        for vectors in ("channels", "ratings", "corated")
    }
    one_fold = {"split": {"method": "random", "validation": 0}, "recommenders": {}}
    studies = {
        "160 orientation settings, slashdot": (
            1,
            {"task": "contacts", "data": real("slashdot/soc-Slashdot0902.txt.gz"), "algorithms": orientations},
        ),
        "every similarity by item and by user, MovieTweetings": (
            1,
            {"task": "ratings", "data": real("movietweetings/ratings.dat.gz"), "algorithms": similarities} | one_fold,
        ),
        "the default links study, all of dblp": (4, {"task": "links", "data": real("dblp/dblp-all.tsv.gz")}),
    }
    for name, (budget, study) in studies.items():
        with workplace(name) as folder:
            _, peak = run_study(folder, study)
            assert len(pd.read_csv(folder / "results/study/leaderboard.csv")) > 1
            largest = job_figures(folder / "results")["peak_mb"].max() / 1e3
        met = (peak if study["task"] == "links" else largest) <= budget
        scope = "in all" if study["task"] == "links" else "a job"
        yield (
            name,
            f"{largest:.2f} GB",
            f"{peak:.2f} GB",
            f"{budget} GB {scope}" + ("" if met else ", missed"),
        )


def usable(similarity, use, vectors):
    if similarity == "barcode":
        return (use, vectors) == ("user_knn", "ratings")
    return vectors != "channels" or similarity not in ("centered_cosine", "pearson_baseline")
