"""Classes as a user might write them: some give plain data, and some closures."""

import numpy as np

from kithlab.network.fusion.pool import Fusion
from kithlab.network.scorers.base import Scorer
from kithlab.network.scores import Dense, Product
from kithlab.ratings.predictor import Model, Prediction, Predictor


class Paths(Scorer):
    def fit(self, graph, threads):
        return Product(graph.adjacency("und"), graph.adjacency("und"), weights=1 / np.sqrt(graph.degree("und")))


class Closure(Scorer):
    bipartite = True

    def fit(self, graph, threads):
        links = graph.adjacency("und")
        table = (links @ links @ links).toarray()
        return Dense(lambda rows: table[rows], lambda rows: table[rows])


class Weighed(Fusion):
    def learn(self, lessons, threads):
        pool, labels, _ = lessons[-1]
        weights = [1 + scores[labels > 0].sum() / (scores.sum() + 1) for scores in pool.scores]
        return lambda later, threads: sum(map(np.multiply, weights, later.scores))


class First(Fusion):
    learns = False

    def learn(self, lessons, threads):
        return lambda pool, threads: pool.scores[0]


class Doubled(Model):
    def __init__(self, train):
        self.scale, self.means = train.scale, train.means("item")

    def predict(self, users, items, threads=1):
        return Prediction.on(self.scale, 2 * self.means[items] - 3)


class Bold(Predictor):
    def fit(self, train, threads=1):
        return Doubled(train)
