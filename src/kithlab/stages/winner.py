"""What is done with a winner. best_predictor: judge a rating predictor's lists. recommend: fit it on everything."""

from dataclasses import replace
from pathlib import Path

from kithlab.config.algorithm import Sweep
from kithlab.config.protocol import BEST_PREDICTOR, Protocol, Rules
from kithlab.data.plain import load
from kithlab.data.tables import TableWriter, write_json
from kithlab.network.advice import filled, reasons
from kithlab.ratings.matrix import Ratings
from kithlab.stages.folders import Scoresheet, Winner, calendars_in, file_of
from kithlab.stages.runner import Run
from kithlab.study.exams import of_links
from kithlab.study.lists import Lists
from kithlab.study.loop import trials
from kithlab.study.unseen import BestPredictor, PredictorBench, shortlist_for

# What the report shows: the top of so many users' lists, or so many pairs of an overall one.
_SAMPLED, _TOP = 100, 10


def best_predictor(
    run: Run, folds: Path, ratings: Path, pools: list[Path], evaluation: Path, protocol: Protocol
) -> None:
    task, winner = Lists(protocol, run.threads), Winner(evaluation, [ratings], pools, run.threads)
    shortlist = shortlist_for(winner.combines, load(file_of(folds, 1, "test")).graph, task.top)
    sweep = Sweep("kithlab.study.unseen:BestPredictor", {"algorithm": [winner.label], "shortlist": [shortlist]})

    def bench(fold: int, stage: str) -> PredictorBench:
        exam, rated = (load(file_of(folder, fold, stage)) for folder in (folds, ratings))
        return PredictorBench(task, exam, winner.task, winner.recipe(stage), rated.train)

    Scoresheet(run, sweep).record(trials(sweep, calendars_in(folds), bench))


def recommend(
    run: Run, data: Path, splits: list[Path], pools: list[Path], evaluations: list[Path], rules: Rules
) -> None:
    """A ratings study has two contests, and the second, that of the lists, says who recommends."""
    first, last = (Winner(folder, splits, pools, run.threads) for folder in (evaluations[0], evaluations[-1]))
    everything, ratings = load(data / "dataset.arrow").whole(), first.task.protocol.task == "ratings"
    task, exam = Lists(replace(last.task.protocol, auc=False), run.threads), of_links(everything, rules)[0]
    if ratings and (len(evaluations) == 1 or last.label == BEST_PREDICTOR):
        bench = PredictorBench(task, exam, first.task, first.recipe(), Ratings.seen_in(everything))
        shortlist = shortlist_for(first.combines, exam.graph, task.top)
        listing = bench.whole(BestPredictor(algorithm=first.label, shortlist=shortlist))[0]
    else:
        listing = last.recipe().fit(exam.graph, run.threads).table(task, exam)

    listing, filler = filled(listing, exam.graph, exam.overall, task.top, run.threads)
    names, batch = [*(("user", "item") if ratings else ("source", "target")), "rank", "score", "reason"], slice(0, 0)
    with TableWriter(*run.results.values()) as writer:
        for rows in task.rows(listing, exam):
            batch = slice(batch.stop, batch.stop + len(rows))
            why = reasons(exam.graph, listing.source[batch], listing.target[batch], filler[batch], run.threads)
            writer.write(rows := rows.append_column("reason", why).rename_columns(names))
            if not batch.start:
                head = rows[: _SAMPLED * (1 if exam.overall else task.top)]
                shown = head if exam.overall else head.filter(head["rank"].to_numpy() <= _TOP)
                write_json(run.out / "sample.json", {"total": len(listing), "columns": shown.to_pydict()})
