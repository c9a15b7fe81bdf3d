"""score, for the best rating predictor: how good its lists of unseen items are."""

from kithlab.base.compiled import clock
from kithlab.config.algorithm import Algorithm
from kithlab.stages.job import Job
from kithlab.stages.network.files import load_holdout
from kithlab.stages.network.judging import NetworkSheet, measure
from kithlab.stages.ratings.unseen import BestPredictor


class Listed(Algorithm):
    """What the leaderboard shows as this entry's params."""

    algorithm: str
    shortlist: int | None = None


def score(job: Job) -> None:
    protocol, sheet, best = job.protocol, NetworkSheet(job), BestPredictor(job.within("ratings"), fold=1)
    top = job.settings["top"]
    holdouts = {stage: load_holdout(job.inputs["split"], 1, stage, protocol) for stage in protocol.stages}
    entry = Listed(algorithm=best.label, shortlist=best.shortlist(holdouts["test"].graph, top))
    for stage, holdout in holdouts.items():
        train, start = best.data.train(1, stage), clock()
        predict, fitted = best.fit(train, validating=stage == "validation"), clock()
        listing = best.lists(train, holdout.graph, top, predict, entry.shortlist)
        measured = {entry: measure(listing, holdout, protocol)}
        sheet.record(1, stage, measured)
        if stage == protocol.stages[0]:
            sheet.choose(measured)
    sheet.seconds.append((fitted - start, clock() - fitted))
    sheet.judge(1, listing, holdout)
    sheet.close()
