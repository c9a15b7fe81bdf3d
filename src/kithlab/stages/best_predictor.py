"""best_predictor: judge the winning rating predictor by its lists."""

from pathlib import Path
from typing import Any

from kithlab.config.algorithm import Sweep
from kithlab.config.protocol import Protocol
from kithlab.stages.folders import Folds, Winner, record
from kithlab.stages.runner import Run
from kithlab.study.benches import OneByOne
from kithlab.study.task import Model
from kithlab.study.unseen import BestPredictor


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
