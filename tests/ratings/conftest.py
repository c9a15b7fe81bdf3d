from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from kithlab.data.ids import encode
from kithlab.data.scale import Scale
from tests.ratings.samples import ratings_of


@pytest.fixture(scope="session")
def u1(reference_file):
    """The first standard fold of MovieLens 100k."""
    base, test = (np.loadtxt(reference_file(f"ml-100k/u1.{part}"), np.int64) for part in ("base", "test"))
    user_ids, users = encode(pa.array(base[:, 0]), pa.array(test[:, 0]))
    item_ids, items = encode(pa.array(base[:, 1]), pa.array(test[:, 1]))
    users, items = (np.split(codes, [len(base)]) for codes in (users, items))

    def fit_on(chosen):
        scale = Scale.of(base[:, 2])
        return ratings_of(users[0][chosen], items[0][chosen], base[chosen, 2], user_ids, item_ids, scale)

    return SimpleNamespace(
        train=fit_on(slice(None)),
        fit_on=fit_on,
        users=users[1],
        items=items[1],
        truth=test[:, 2].astype(float),
    )
