"""The default studies' test figures against the accuracy targets."""

import json

import pandas as pd

from benchmarks.datasets import real
from benchmarks.measuring import run_study, workplace

CONTACT_PAPER = (
    *("random", "popularity", "common_neighbors", "jaccard", "adamic_adar", "resource_allocation"),
    *("user_knn", "item_knn", "implicit_mf"),
)


def board_of(name, study, adjust=None):
    with workplace(name) as folder:
        results = folder / "results" / "study"
        run_study(folder, study, "results/study/leaderboard.csv")
        if adjust:
            config = json.loads((results / "summary.json").read_text())["config"]
            run_study(folder, study | {"algorithms": adjust(config["algorithms"])}, "results/study/leaderboard.csv")
        return pd.read_csv(results / "leaderboard.csv", index_col="algorithm")


def row(data, figure, value, against, target, met):
    return data, figure, value, against, target + ("" if met else ", missed")


def twitter_row():
    split, metric = {"method": "given", "test": real("twitter/test.txt.gz")}, "reciprocal_precision@10"
    figures = board_of("twitter", {"task": "contacts", "data": real("twitter/train.txt.gz"), "split": split})[metric]
    value, paper = figures["stacked_reciprocal"], figures.filter(CONTACT_PAPER)
    return row("twitter", metric, f"{value:.4f}", f"`{paper.idxmax()}` {paper.max():.4f}", "≥ 0.018", value >= 0.018)


def timed_contact_rows():
    gains = []
    for name, data in (
        ("CollegeMsg", {"name": "collegemsg"}),
        ("mathoverflow", real("mathoverflow/sx-mathoverflow.txt.gz")),
    ):
        ndcg = board_of(name, {"task": "contacts", "data": data})["ndcg@10"]
        paper = ndcg.filter(CONTACT_PAPER)
        gains.append(ndcg["stacked"] / paper.max())
        yield name, "ndcg@10", f"{ndcg['stacked']:.4f}", f"`{paper.idxmax()}` {paper.max():.4f}", ""
    yield row("both", "mean ratio", f"{sum(gains) / 2:.2f}×", "", "≥ 1.3×", sum(gains) / 2 >= 1.3)


def with_timeless_ranklearn(algorithms):
    rankers = [label for label in algorithms["ranklearn"]["rankers"] if "half_life" not in algorithms[label]]
    return algorithms | {"timeless": algorithms["ranklearn"] | {"rankers": rankers}}


def dblp_rows():
    """The larger set is cut at 2015 and 2018 and ends in 2020."""
    with workplace("dblp-source") as folder:
        papers = pd.read_csv(real("dblp/dblp-all.tsv.gz"), sep="\t", keep_default_na=False)
        papers[papers["year"] <= 2020].to_parquet(folder / "papers.parquet")
        studies = {
            "dblp, bundled": {"data": {"name": "dblp"}, "split": {"validation_from": 2017, "test_from": 2019}},
            "dblp, large": {
                "data": str(folder / "papers.parquet"),
                "split": {"validation_from": 2015, "test_from": 2018},
                "top": 100_000,
            },
        }
        for name, study in studies.items():
            ours, theirs = board_of(name, {"task": "links"} | study, with_timeless_ranklearn)["average_precision"][
                ["stacked", "timeless"]
            ]
            against = f"RankLearn without decay {theirs:.5f}"
            yield row(
                name, "average_precision", f"{ours:.5f}, {ours / theirs:.2f}×", against, "≥ 2.5×", ours >= 2.5 * theirs
            )


def movielens_row():
    split = {"method": "given", "test": real("ml-100k/u1.test")}
    rmse = board_of("u1", {"task": "ratings", "data": real("ml-100k/u1.base"), "split": split, "recommenders": {}})[
        "rmse"
    ]
    against = ", ".join(f"`{label}` {rmse[label]:.4f}" for label in ("biased_mf", "ntrfc"))
    return row("MovieLens 100k u1", "rmse", f"{rmse['stacked']:.4f}", against, "≤ 0.900", rmse["stacked"] <= 0.9)


def table():
    yield "data", "figure", "`stacked`", "compared with", "target"
    yield twitter_row()
    yield from timed_contact_rows()
    yield from dblp_rows()
    yield movielens_row()
