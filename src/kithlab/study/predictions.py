"""The task whose table is a predicted rating for each pair, and its metrics, each a ratio of two sums."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from kithlab.base.arrays import Array, FloatArray, ratio
from kithlab.config.algorithm import Lesson
from kithlab.data.scale import above
from kithlab.evaluation.uncertainty import by_activity, ratio_shifts
from kithlab.ratings.predictor import Pool, Prediction, predicted
from kithlab.study.exams import HeldOutRatings as Exam
from kithlab.study.task import Columns, Task


class Predictions(Task[Exam, Prediction, Pool]):
    def sweep(self, settings: list[Any], exam: Exam) -> Iterator[tuple[Any, Prediction]]:
        return type(settings[0]).sweep(settings, exam.train, exam.users, exam.items, self.threads)  # type: ignore[no-any-return]

    def ask(self, model: Any, exam: Exam) -> Prediction:
        if isinstance(model, Prediction):
            return model
        return predicted(model, exam.train, exam.users, exam.items, self.threads)

    def terms(self, table: Prediction, exam: Exam) -> dict[str, tuple[FloatArray, FloatArray]]:
        """Each metric's numerator and denominator, rating by rating."""
        like, recommend, scale = self.protocol.like_threshold, self.protocol.recommend_threshold, exam.train.scale
        liked = 1.0 * above(exam.truth, scale.like_threshold if like is None else like)
        recommended = 1.0 - above(-table.values, -(scale.recommend_threshold if recommend is None else recommend))
        error, hits, ones = table.values - exam.truth, liked * recommended, np.ones(len(liked))
        return {
            "mae": (np.abs(error), ones),
            "rmse": (error**2, ones),
            "accuracy": (1.0 * (liked == recommended), ones),
            "precision": (hits, recommended),
            "recall": (hits, liked),
            "f1": (2 * hits, liked + recommended),
            "coverage": (1.0 * table.covered, ones),
        }

    def measure(self, table: Prediction, exam: Exam) -> dict[str, float]:
        sums = {metric: (top.sum(), bottom.sum()) for metric, (top, bottom) in self.terms(table, exam).items()}
        return {metric: float(ratio(*parts, root=metric == "rmse")) for metric, parts in sums.items()}

    def judge(self, table: Prediction, exam: Exam) -> Iterator[tuple[str, Columns]]:
        metric, (users, user_of) = self.protocol.select[0], np.unique(exam.users, return_inverse=True)
        terms = self.terms(table, exam)
        tops, bottoms = (np.bincount(user_of, term).astype(float) for term in terms[metric])
        hits = {"hits": np.bincount(user_of, terms["recall"][0])} if metric in ("precision", "recall", "f1") else {}
        yield "users", {"user": users} | hits
        yield "shifts", {"unit": users, "shift": ratio_shifts(tops, bottoms, metric == "rmse")}
        yield "activity", by_activity(exam.train.rows["user"].counts[users], tops, bottoms, metric == "rmse")

    def rows(self, table: Prediction, exam: Exam) -> Iterator[pa.Table]:
        ids = {"user": exam.train.ids["user"].take(exam.users), "item": exam.train.ids["item"].take(exam.items)}
        yield pa.table(ids | {"rating": exam.truth, "prediction": table.values})

    def pool(self, exam: Exam, models: Sequence[Any], depth: int | None = None) -> Pool:
        return Pool(
            exam.train, exam.users, exam.items, np.column_stack([self.ask(each, exam).values for each in models])
        )

    def lesson(self, exam: Exam, pool: Pool) -> Lesson:
        return Lesson(pool, exam.truth, len(exam.truth))

    def combined(self, fused: Any, pool: Pool, exam: Exam) -> Prediction:
        return Prediction.on(pool.train.scale, fused(pool, self.threads), pool.train.knows(pool.users, pool.items))

    def part(self, exam: Exam, algorithm: type, part: int, parts: int, brief: Prediction | None = None) -> Exam:
        own = _ranges(exam, algorithm, parts) == part
        return Exam(exam.train, exam.users[own], exam.items[own], exam.truth[own])

    def merge(self, tables: Sequence[Prediction], exam: Exam, algorithm: type) -> Prediction:
        back = np.argsort(np.argsort(_ranges(exam, algorithm, len(tables)), kind="stable"))
        values, covered = (np.concatenate([vars(table)[name] for table in tables]) for name in ("values", "covered"))
        return Prediction(values[back], covered[back])


def _ranges(exam: Exam, algorithm: type, parts: int) -> Array:
    """The range that each pair falls in. Item kNN works item by item, so its ranges are of items."""
    codes = exam.items if getattr(algorithm, "side", None) == "item" else exam.users
    counts = np.bincount(codes)
    return np.asarray(((np.cumsum(counts) - counts) * parts // len(codes))[codes])
