import json
from dataclasses import dataclass, fields, is_dataclass

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from kithlab.data.plain import load, save
from kithlab.study.exams import HeldOutRatings
from tests.network.dense import random_holdout
from tests.ratings.samples import SCALES, awkward_table, every_pair, from_table


@pytest.fixture
def stored(tmp_path):
    def stored(content):
        save(tmp_path / "file.arrow", content)
        return load(tmp_path / "file.arrow")

    return stored


def assert_same(found, original):
    if isinstance(original, list | tuple):
        for pair in zip(found, original, strict=True):
            assert_same(*pair)
        return
    assert type(found) is type(original)
    if is_dataclass(original):
        for name in (field.name for field in fields(original) if field.init):
            assert_same(getattr(found, name), getattr(original, name))
    elif isinstance(original, dict):
        assert_same(list(found.items()), list(original.items()))
    elif sparse.issparse(original):
        assert_same(*([each.shape, each.data, each.indices, each.indptr] for each in (found, original)))
    elif isinstance(original, np.ndarray):
        np.testing.assert_array_equal(found, original, strict=True)
        assert found.flags.writeable
    else:
        assert found == original


@pytest.mark.parametrize("kind", [{}, {"directed": False, "overall": True}, {"bipartite": True}])
def test_a_holdout_comes_back_as_it_was(stored, kind):
    holdout = random_holdout(0, **kind)
    assert_same(stored(holdout), holdout)


def test_a_rating_exam_comes_back_as_it_was(stored):
    table = awkward_table(0, SCALES["halves"])
    exam = HeldOutRatings(from_table(table), *every_pair(table), table.ravel())
    found = stored(exam)
    assert_same(found, exam)
    assert found.train.scale == exam.train.scale


def test_a_shared_object_stays_one(stored):
    holdout = random_holdout(0)
    found, graph, twin = stored([holdout, holdout.graph, random_holdout(0).graph])
    assert found.graph is graph and twin is not graph


@dataclass
class Foreign:
    number: int


@pytest.mark.parametrize("path", [f"{__name__}:Foreign", "fractions:Fraction", "kithlab.data.plain:Path"])
def test_only_kithlabs_own_dataclasses_are_built(tmp_path, path):
    described = {"$class": path, "fields": {}, "$number": 0}
    table = pa.table({}, metadata={"structure": json.dumps(described)})
    with pa.ipc.new_file(tmp_path / "file.arrow", table.schema) as writer:
        writer.write_table(table)
    with pytest.raises(ValueError, match="no part of a model"):
        load(tmp_path / "file.arrow")
