"""Measuring predicted ratings, and writing down the chosen ones."""

import numpy as np
import pyarrow as pa

from kithlab.evaluation.uncertainty import by_activity, ratio_shifts
from kithlab.ratings import metrics
from kithlab.ratings.matrix import Ratings
from kithlab.ratings.predictor import Prediction
from kithlab.stages.job import Job
from kithlab.stages.ratings.files import Pairs, RatingsData
from kithlab.stages.scoresheet import Scoresheet


class RatingsSheet(Scoresheet):
    def __init__(self, job: Job, data: RatingsData) -> None:
        super().__init__(job)
        like, recommend = self.protocol.like_threshold, self.protocol.recommend_threshold
        self.data = data
        self.like = data.scale.like_threshold if like is None else like
        self.recommend = data.scale.recommend_threshold if recommend is None else recommend

    def measure(self, pairs: Pairs, prediction: Prediction) -> dict[str, float]:
        return metrics.measure(pairs.truth, prediction, self.like, self.recommend)

    def judge(self, fold: int, train: Ratings, pairs: Pairs, prediction: Prediction) -> None:
        """The chosen setting's test predictions: publish them, and note how they fare by user."""
        ids = {
            "user": self.data.ids["user"].take(pairs.users),
            "item": self.data.ids["item"].take(pairs.items),
        }
        self.publish(fold, pa.table(ids | {"rating": pairs.truth, "prediction": prediction.values}))
        metric = self.protocol.select[0]
        users, user_of = np.unique(pairs.users, return_inverse=True)
        terms = metrics.terms(pairs.truth, prediction, self.like, self.recommend)[metric]
        numerators, denominators = (np.bincount(user_of, term).astype(float) for term in terms)
        root = metric == "rmse"
        self.add("shifts", fold, {"unit": users, "shift": ratio_shifts(numerators, denominators, root)})
        self.add("activity", fold, by_activity(train.rows["user"].counts[users], numerators, denominators, root))
