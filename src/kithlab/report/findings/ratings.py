"""The findings of the NTRFC paper and of the barcode paper."""

import pandas as pd

from kithlab.evaluation.leaderboard import ranks_by
from kithlab.evaluation.outline import low_coverage
from kithlab.report.findings.verdicts import (
    FAILS,
    HOLDS,
    NOISE,
    Finding,
    Outcome,
    compare,
    contenders,
    listed,
    untested,
)
from kithlab.report.results import Results
from kithlab.report.tables import SIX_METRICS
from kithlab.report.wording import metric_title

_SHORTEST_TIMING = 0.01
# The least that the paper reports on any of its four data sets.
_LEAST_SAVING, _FEWEST_FIRSTS = 0.39, 3


def rating_findings(results: Results) -> list[Finding]:
    first = "NTRFC is first on three or more of the six metrics, against the other measures on"
    return [
        Finding("NTRFC", "Channel vectors cut the run time of ntj by 39 % or more.", _saving(results)),
        Finding("NTRFC", f"{first} channel vectors.", _firsts(results, "channels")),
        Finding("Our check", f"{first} whole rating columns.", _firsts(results, "ratings")),
        *_barcode_findings(results),
    ]


def _saving(results: Results) -> Outcome:
    seconds = results.runtimes
    if "ntj" not in seconds.index or not seconds["ratings"]["ntj"]:
        return untested("item_knn with ntj on both channels and ratings")
    channels, columns = (seconds[vectors]["ntj"] for vectors in ("channels", "ratings"))
    faster = int((seconds["channels"] < seconds["ratings"]).sum())
    evidence = (
        f"{1000 * channels:,.2f} ms on channels against {1000 * columns:,.2f} ms on whole columns "
        f"({100 * (channels / columns - 1):+.0f} %). Channels are faster for {faster} of {len(seconds)} measures."
    )
    if columns < _SHORTEST_TIMING:
        return Outcome(NOISE, evidence, "The data is too small to time.")
    verdict = HOLDS if 1 - channels / columns >= _LEAST_SAVING else FAILS
    return Outcome(verdict, evidence, "Timed on this machine, with whole columns handled sparsely.")


def _firsts(results: Results, vectors: str) -> Outcome:
    rows = results.measures
    ntj = rows["similarity"] == "ntj"
    ours, theirs = rows[ntj & (rows["input"] == "channels")], rows[~ntj & (rows["input"] == vectors)]
    if ours.empty or theirs.empty:
        return untested(f"item_knn with ntj on channels, and another of the paper's measures on {vectors}")
    means = pd.concat([ours, theirs]).groupby("similarity")[[*SIX_METRICS, "coverage"]].mean()
    ranks = pd.DataFrame({name: ranks_by(name, means[name]) for name in SIX_METRICS})
    places = ", ".join(f"{metric_title(name)} {ranks[name]['ntj']:.0f}" for name in SIX_METRICS)
    leads = [name for name in SIX_METRICS if ranks[name]["ntj"] == 1]
    firsts = sum(list(ranks[name]).count(1) == 1 for name in leads)
    ties = f", and tied for first on {len(leads) - firsts}" * (len(leads) > firsts)
    evidence = f"First on {firsts} of the six{ties}. Its test ranks among {len(means)} measures: {places}."
    if thin := [f"{name}{said}" for name, said in means["coverage"].map(low_coverage).items() if said]:
        evidence += f" Mostly fallbacks: {', '.join(thin)}."
    if firsts < _FEWEST_FIRSTS <= len(leads):
        return Outcome(NOISE, evidence, "Ties decide it.")
    return Outcome(HOLDS if firsts >= _FEWEST_FIRSTS else FAILS, evidence)


def _barcode_findings(results: Results) -> list[Finding]:
    trials = results.trials[results.trials["use"] == "user_knn"]
    # Another predictor would be a second difference between the two sides.
    trials = trials[trials["predictor"].isin(trials["predictor"][trials["similarity"] == "barcode"])]
    tuned = {each.name: each for each in contenders(results, trials, "similarity", "rmse")}

    def against(name: str) -> Outcome:
        needs = f"user_knn with barcode and with {name} similarity, under one predictor"
        return compare(results, tuned.get("barcode"), tuned.get(name), "rmse", needs)

    classic = [name for name in tuned if name in ("cosine", "pearson")]
    competitive = against(classic[-1] if classic else "cosine or pearson")
    if len(classic) > 1:
        evidence = f"{competitive.evidence} The stronger of the two: {listed([tuned[classic[0]]], 'rmse')}."
        competitive = Outcome(competitive.verdict, evidence, competitive.certainty)
    return [
        Finding("Barcodes", "Barcodes compete with cosine and Pearson: they beat the weaker of the two.", competitive),
        Finding("Barcodes", "Barcodes beat a random similarity.", against("random")),
        Finding("Our check", "Barcodes beat a constant similarity, which knows nothing.", against("constant")),
    ]
