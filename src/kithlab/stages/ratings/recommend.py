"""recommend: the best unseen items for every user, from whichever method makes the best lists."""

from kithlab.config.protocol import BEST_PREDICTOR
from kithlab.stages.job import Job
from kithlab.stages.network.files import EVERYTHING, load_graph
from kithlab.stages.network.recommend import refitted, write_recommendations
from kithlab.stages.network.split import graph_of
from kithlab.stages.ratings.unseen import BestPredictor
from kithlab.stages.scoresheet import winner


def recommend(job: Job) -> None:
    top, ratings = job.settings["top"], job.within("ratings")
    if "evaluation" in job.inputs and winner(job) != BEST_PREDICTOR:
        graph = load_graph(job.inputs["split"] / EVERYTHING)
        listing = refitted(job, winner(job), graph)
    else:
        best = BestPredictor(ratings, fold=None)
        train, dataset = best.data.everything(), best.data.dataset
        graph = graph_of(dataset.events, dataset.ids, directed=True)
        listing = best.lists(train, graph, top, best.fit(train), best.shortlist(graph, top))
    write_recommendations(ratings, listing, graph, top, ("user", "item"))
