"""Every built-in algorithm's fitted model is plain data."""

import io
import pickle
from types import FunctionType
from typing import get_args

import numpy as np
import pytest

from kithlab.config.algorithm import Combiner, Lesson, load_class
from kithlab.config.registry import NETWORK, RATINGS
from kithlab.network.fusion.pool import Pool
from kithlab.network.listing import Request
from kithlab.network.ranking import Ranker
from kithlab.network.scorers.baselines import PreferentialAttachment
from kithlab.network.scorers.neighborhood import Jaccard
from kithlab.network.scorers.repeats import OwnEvents
from kithlab.ratings import predictor
from kithlab.ratings.knn import SimilarityName, UserKnn
from tests.network import dense
from tests.ratings.samples import SCALES, awkward_table, every_pair, from_table, tastes


class PlainPickler(pickle.Pickler):
    def reducer_override(self, value):
        named = value if isinstance(value, type | FunctionType) else type(value)
        assert named.__module__.partition(".")[0] not in ("sklearn", "lightgbm", "implicit"), named
        # numba would pickle a compiled closure by its code.
        assert "<" not in getattr(value, "py_func", named).__qualname__, value
        return NotImplemented


def round_trip(model):
    PlainPickler(file := io.BytesIO()).dump(model)
    return pickle.loads(file.getvalue())


def built_in(registry, combiners):
    kinds = {name: load_class(path) for name, path in registry.items()}
    return [pytest.param(kind(), id=name) for name, kind in kinds.items() if issubclass(kind, Combiner) == combiners]


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("setting", built_in(NETWORK, combiners=False))
def test_scorers(setting, directed):
    repeats = isinstance(setting, OwnEvents)
    graph = dense.random_holdout(0, directed, adapt=lambda fold: dense.described(fold, repeats)).graph
    model = setting.fit(graph, 1)
    before, after = (dense.fast_matrix(each, graph, overall=True) for each in (model, round_trip(model)))
    assert before.any() and np.array_equal(before, after)


@pytest.mark.parametrize("setting", built_in(NETWORK, combiners=True))
def test_network_combiners(setting):
    holdout = dense.random_holdout(0, directed=False, overall=True, nodes=100, events=500)
    models = [scorer.fit(holdout.graph, 1) for scorer in (Jaccard(), PreferentialAttachment())]
    pool = Pool.of([Ranker([model], holdout.candidates) for model in models], holdout.graph, Request(500), True, 500, 1)
    labels = np.isin(np.arange(len(pool)), pool.lists[0][:200]).astype(np.int8)
    model = setting.learn([Lesson(pool, labels, 200)], 1)
    assert np.ptp(model(pool, 1)) > 0 and np.array_equal(model(pool, 1), round_trip(model)(pool, 1))


@pytest.mark.parametrize(
    "setting",
    [
        *built_in(RATINGS, combiners=False),
        *(pytest.param(UserKnn(similarity=name), id=name) for name in get_args(SimilarityName)),
        *(pytest.param(UserKnn(similarity="cosine", input=name), id=name) for name in ("channels", "corated")),
    ],
)
def test_predictors(setting):
    table = awkward_table(0, SCALES["stars"])
    model = setting.fit(from_table(table), 1)
    before, after = (each.predict(*every_pair(table), 1) for each in (model, round_trip(model)))
    assert np.array_equal(before.values, after.values) and np.array_equal(before.covered, after.covered)


@pytest.mark.parametrize("setting", built_in(RATINGS, combiners=True))
def test_rating_combiners(setting):
    table = tastes(0, 60, 50)
    pool = predictor.Pool(from_table(table), *every_pair(table), table.reshape(-1, 1) * [0.5, 0.7])
    model = setting.learn([Lesson(pool, table.ravel(), table.size)], 1)
    assert model.boosters and np.array_equal(model(pool, 1), round_trip(model)(pool, 1))
