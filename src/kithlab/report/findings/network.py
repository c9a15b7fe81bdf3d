"""The findings of the contact thesis and of the RankLearn paper."""

from itertools import permutations

import numpy as np
import pandas as pd

from kithlab.evaluation.leaderboard import LEVEL
from kithlab.evaluation.outline import CLASSIFIERS, KNN, NEIGHBORHOOD
from kithlab.report.findings.verdicts import FAILS, HOLDS, NOISE, Finding, Outcome, best_of, compare, untested
from kithlab.report.results import Results
from kithlab.report.wording import metric_title, p_text

_DIRECTED = "a directed network of people"
_FEWEST_TO_CORRELATE = 4
_BEST_WINDOWS = (200, 400)


def contact_findings(results: Results) -> list[Finding]:
    study, trials = results.study, results.contact_paper_trials
    precision, reciprocal = (f"{name}@{study.cutoff}" for name in ("precision", "reciprocal_precision"))
    factorization, local = trials["use"] == "implicit_mf", trials[trials["use"].isin(NEIGHBORHOOD)]

    def versus(ours: pd.DataFrame, theirs: pd.DataFrame, metric: str, needs: str) -> Outcome:
        if metric not in study.precisions:
            return untested(_DIRECTED)
        return compare(results, best_of(results, ours, metric), best_of(results, theirs, metric), metric, needs)

    def oriented(metric: str, **wanted: str) -> Outcome:
        if not study.oriented:
            return untested(_DIRECTED)
        swept = local[local["algorithm"].isin(study.labels(NEIGHBORHOOD, *wanted))]
        matches = (swept[list(wanted)] == list(wanted.values())).all(axis=1)
        name = ", ".join(f"{parameter}={value}" for parameter, value in wanted.items())
        ours = best_of(results, swept[matches], metric, f" with {name}")
        theirs = best_of(results, swept[~matches], metric, " with another orientation")
        return compare(results, ours, theirs, metric, f"a neighbourhood score swept over {name} and other orientations")

    collaborative = trials[trials["use"].isin([*KNN, "implicit_mf"])]
    outcomes = {
        "Of the thesis's methods, matrix factorisation has the best precision.": versus(
            trials[factorization], trials[~factorization], precision, "implicit_mf and another of the thesis's methods"
        ),
        "Neighbourhood scores beat kNN and factorisation on reciprocal precision.": versus(
            local, collaborative, reciprocal, "a neighbourhood score, and a kNN or implicit_mf"
        ),
        "Neighbourhood scores are most precise with u: und and v: in.": oriented(precision, u="und", v="in"),
        "Neighbourhood scores have the best reciprocal precision with v: mutual.": oriented(reciprocal, v="mutual"),
        "Novelty falls as precision rises.": _novelty(results, precision, -1),
        "Novelty rises with reciprocal precision.": _novelty(results, reciprocal, 1),
    }
    return [Finding("Contact thesis", claim, outcome) for claim, outcome in outcomes.items()]


def _novelty(results: Results, metric: str, direction: int) -> Outcome:
    if metric not in results.study.precisions:
        return untested(_DIRECTED)
    epc, tuned = f"epc@{results.study.cutoff}", results.tuned(results.contact_paper_trials, ["use"], metric)
    means = tuned.groupby("use")[[epc, metric]].mean()
    means = means[means[epc] > 0]
    if len(means) < _FEWEST_TO_CORRELATE or means.nunique().min() < 2:
        return untested(f"{_FEWEST_TO_CORRELATE} of the thesis's methods, with figures that differ")
    ranks = means.rank() - (len(means) + 1) / 2
    rho = float(ranks[epc].corr(ranks[metric]))
    # With eight methods at most, every order can be tried. The first is the one that was seen.
    agreements = np.abs(np.array(list(permutations(ranks[epc]))) @ ranks[metric].to_numpy())
    p = float((agreements >= agreements[0]).mean())
    evidence = (
        f"Over {len(means)} of the thesis's methods, each tuned for {metric_title(metric)}, its rank correlation "
        f"with {metric_title(epc)} on test is {rho:+.2f}."
    )
    verdict = NOISE if p >= LEVEL else HOLDS if direction * rho > 0 else FAILS
    return Outcome(verdict, evidence, f"Spearman's test, exact: {p_text(p, named=True)}.")


def link_findings(results: Results) -> list[Finding]:
    study, metric = results.study, results.study.metric

    def versus(ours: str, theirs: list[str], needs: str) -> Outcome:
        sides = (best_of(results, results.trials_of(*labels), metric) for labels in (study.labels([ours]), theirs))
        return compare(results, next(sides), next(sides), metric, f"{ours} and {needs}")

    inputs = [ranker for label in study.labels(["ranklearn"]) for ranker in study.values(label, "members")]
    classifiers, a_classifier = study.labels(CLASSIFIERS), f"one of {', '.join(CLASSIFIERS)}"
    outcomes = {
        "RankLearn beats Borda's count.": versus("ranklearn", study.labels(["borda"]), "borda"),
        "RankLearn beats the classifiers.": versus("ranklearn", classifiers, a_classifier),
        "Borda's count comes second, ahead of the classifiers.": versus("borda", classifiers, a_classifier),
        "RankLearn gains most with a window of 200 to 400.": _window(results),
    }
    own = Finding("Our check", "RankLearn beats the best of its inputs.", versus("ranklearn", inputs, "its rankers"))
    return [*(Finding("RankLearn", claim, outcome) for claim, outcome in outcomes.items()), own]


def _window(results: Results) -> Outcome:
    gains, labels = results.window_gains, results.study.labels(["ranklearn"], "window")
    needs = untested("ranklearn with windows inside and outside that range, and a hit in Borda's list")
    if gains.empty or not labels:
        return needs
    gains = gains[(gains["algorithm"] == labels[0]) & (gains["stage"] == "test")]
    within = gains["window"].between(*_BEST_WINDOWS)
    if within.all() or not within.any():
        return needs
    inside, outside = (part.nlargest(1, "gain").iloc[0] for part in (gains[within], gains[~within]))
    evidence = (
        f"Test F1 over Borda's: at best {inside['gain']:+.1f} % inside the range (g = {inside['window']}), "
        f"and {outside['gain']:+.1f} % outside it (g = {outside['window']})."
    )
    if inside["gain"] == outside["gain"]:
        return Outcome(NOISE, evidence, "They tie.")
    return Outcome(HOLDS if inside["gain"] > outside["gain"] else FAILS, evidence)
