"""Exams: folds in the form that a task's models are fitted on, and its tables judged by."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray
from kithlab.base.files import short_hash
from kithlab.base.hashing import salted
from kithlab.base.pairs import pair_keys
from kithlab.config.protocol import WINDOW_LINKS, WINDOW_USERS, Rules
from kithlab.data.dataset import Fold
from kithlab.data.scale import above
from kithlab.data.splitting import JUDGED_ON
from kithlab.errors import KithlabError
from kithlab.network.graph import scaled
from kithlab.network.holdout import Holdout
from kithlab.ratings.matrix import Ratings


@dataclass(frozen=True, eq=False)
class HeldOutRatings:
    train: Ratings
    users: IntArray
    items: IntArray
    truth: FloatArray


class NothingToJudge(KithlabError):
    def __init__(self, fold: Fold, why: str) -> None:
        file = fold.seen.files[-1 if fold.stage == "test" else -2 * (len(fold.seen.files) > 2)]
        without = ", or go without validation (--validation 0, split.validation)" * (fold.stage == "validation")
        super().__init__(
            f"{file}: nothing to test on in the {fold.stage} stage of fold {fold.number}: {why}. "
            f"Use more data or change the split{without}"
        )


def file_of(folder: Path, fold: int, stage: str, setting: Any = None) -> Path:
    """Of an exam, of its pool, or of one setting's table for it."""
    return folder / f"{fold}-{stage}{'-' + short_hash(setting.params) if setting else ''}.arrow"


def exams(folds: Iterable[Fold], rules: Rules) -> Iterator[tuple[Fold, Holdout | HeldOutRatings, dict[str, Any]]]:
    """Each with its sizes. A window that has nothing to judge by is left out."""
    for fold in folds:
        try:
            exam, sizes = _exam(fold, rules)
        except NothingToJudge:
            if fold.stage in JUDGED_ON:
                raise
        else:
            yield fold, exam, {"fold": fold.number, "stage": fold.stage} | sizes


def _exam(fold: Fold, rules: Rules) -> tuple[Holdout | HeldOutRatings, dict[str, int]]:
    if not len(fold.seen.events):
        raise NothingToJudge(fold, "nothing comes before it to learn from")
    exam, sizes = _of_ratings(fold) if rules.task == "ratings" else of_links(fold, rules)
    if not sizes.get("relevant", sizes["held_out"]):
        unusable = f"of {sizes['held_out']:,} new links, none joins two nodes that are known and not yet linked"
        raise NothingToJudge(fold, unusable if "relevant" in sizes else "it has no ratings to predict")
    if sizes.get("negatives") == 0:
        raise NothingToJudge(fold, "none of the negatives is a candidate pair that is no link")
    if isinstance(exam, Holdout) and fold.stage not in JUDGED_ON and sizes.get("users_judged", 0) > WINDOW_USERS:
        drawn = exam.users[np.argsort(salted(exam.graph.hashes[exam.users], fold.stage))]
        enough = np.searchsorted(np.cumsum(np.diff(exam.relevant.indptr)[drawn]), WINDOW_LINKS)
        drawn = drawn[: max(WINDOW_USERS, int(enough))]
        relevant = scaled(exam.relevant, rows=np.bincount(drawn, minlength=exam.graph.size).astype(np.int8)).copy()
        relevant.eliminate_zeros()
        return replace(exam, relevant=relevant), sizes | {"users_judged": len(drawn)}
    return exam, sizes


def as_links(fold: Fold) -> Fold:
    """Of ratings, each one that is seen is a link, weighted by its place on the scale."""
    if not (scale := fold.seen.scale):
        return fold
    events = fold.seen.events.latest_ratings()
    weights = 0.1 + 0.9 * (np.asarray(events.value) - scale.low) / (scale.high - scale.low or 1)
    return replace(fold, seen=replace(fold.seen, events=replace(events, value=weights)))


def liked(fold: Fold, threshold: float) -> Fold:
    held = fold.held_out.latest_ratings()
    return replace(fold, held_out=held.take(above(np.asarray(held.value), threshold)))


def of_links(fold: Fold, rules: Rules) -> tuple[Holdout, dict[str, int]]:
    options = {"keep_unseen": rules.keep_unseen, "exclude_followers": rules.exclude_followers}
    holdout, counts = Holdout.of(as_links(fold), rules.task == "links", **options)
    graph = holdout.graph
    counts |= {"candidate_pairs": int(holdout.candidates.per_source[graph.sources].sum())}
    counts |= {"targets_with_no_link": graph.targets - graph.linked}
    counts |= {} if holdout.overall else {"users_judged": len(holdout.users)}
    return holdout, {"nodes": graph.size, "fitted_on": len(graph.links)} | counts


def _of_ratings(fold: Fold) -> tuple[HeldOutRatings, dict[str, int]]:
    train, judged = Ratings.seen_in(fold), fold.held_out.latest_ratings()
    users, items = judged.first, judged.second - len(train.ids["user"])
    sizes = {"fitted_on": len(train.values), "held_out": len(judged)}
    sizes["with_an_unseen_user_or_item"] = int((~train.knows(users, items)).sum())
    again = np.isin(pair_keys(users, items), pair_keys(train.users, train.items), assume_unique=True)
    sizes |= {"also_rated_in_training": int(again.sum())} if judged.given is not None or again.any() else {}
    return HeldOutRatings(train, users, items, np.asarray(judged.value)), sizes
