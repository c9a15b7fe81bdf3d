"""What is done with a winner. best_predictor: judge a rating predictor's lists. recommend: fit it on everything."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from kithlab.config.algorithm import Sweep
from kithlab.config.protocol import BEST_PREDICTOR, Protocol, Rules
from kithlab.data.plain import load
from kithlab.data.tables import TableWriter, write_json
from kithlab.network.advice import filled, reasons
from kithlab.ratings.matrix import Ratings
from kithlab.stages.folders import Folds, Winner, record
from kithlab.stages.runner import Run
from kithlab.study.benches import OneByOne
from kithlab.study.exams import of_links
from kithlab.study.lists import Lists
from kithlab.study.task import Model
from kithlab.study.unseen import BestPredictor

# What the report shows: the top of so many users' lists, or so many pairs of an overall one.
_SAMPLED, _TOP = 100, 10


def best_predictor(
    run: Run, folds: Path, ratings: Path, pools: list[Path], evaluation: Path, protocol: Protocol
) -> None:
    split, winner = Folds(folds, protocol, run.threads), Winner(evaluation, [ratings], pools, run.threads)
    shortlist = BestPredictor.shortlist_for(winner.combines, split.exam(1, "test").graph, protocol.top or 0)
    sweep = Sweep("kithlab.study.unseen:BestPredictor", {"algorithm": [winner.label], "shortlist": [shortlist]})

    class PredictorBench(OneByOne):
        def fit(self, setting: BestPredictor) -> Model:
            train = winner.folds.exam(self.fold, self.stage).train
            return setting.lister(
                winner.recipe(self.stage).fit(train, run.threads), winner.task, train, self.exam.graph
            )

        def ask(self, model: Model) -> Any:
            return model.table(self.task, self.exam)

    record(run, sweep, split.trials(sweep, PredictorBench))


def recommend(
    run: Run, data: Path, splits: list[Path], pools: list[Path], evaluations: list[Path], rules: Rules
) -> None:
    """A ratings study has two contests, and the second, that of the lists, says who recommends."""
    first, last = (Winner(folder, splits, pools, run.threads) for folder in (evaluations[0], evaluations[-1]))
    everything, ratings = load(data / "dataset.arrow").whole(), first.task.protocol.task == "ratings"
    task, exam = Lists(replace(last.task.protocol, auc=False), run.threads), of_links(everything, rules)[0]
    if ratings and (len(evaluations) == 1 or last.label == BEST_PREDICTOR):
        train, shortlist = (
            Ratings.seen_in(everything),
            BestPredictor.shortlist_for(first.combines, exam.graph, task.top),
        )
        setting = BestPredictor(algorithm=first.label, shortlist=shortlist)
        model = setting.lister(first.recipe().fit(train, run.threads), first.task, train, exam.graph)
    else:
        model = last.recipe().fit(exam.graph, run.threads)

    listing, filler = filled(model.table(task, exam), exam.graph, exam.overall, task.top, run.threads)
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
