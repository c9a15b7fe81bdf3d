import lightgbm
import numpy as np
import pytest

from kithlab.base.trees import MOST_LEAVES, Trees


@pytest.mark.parametrize(("leaves", "signal"), [(2, 1), (MOST_LEAVES, 1), (8, 0)])
def test_scores_equal_lightgbms_own(leaves, signal):
    rng = np.random.default_rng(0)
    # Values a hair apart, and many zeros, put rows right at the thresholds.
    columns = [rng.normal(size=20_000), 1 + rng.integers(9, size=20_000) * 2.0**-23, rng.integers(-1, 2, size=20_000)]
    rows = np.column_stack(columns).astype(np.float32)
    target = signal * (np.sin(3 * rows[:, 0]) * rows[:, 2] + (rows[:, 1] - 1) * 2**20)
    booster = lightgbm.train(
        {"num_leaves": leaves, "verbose": -1, "num_threads": 1}, lightgbm.Dataset(rows, target), 40
    )
    np.testing.assert_allclose(Trees.of(booster)(rows, threads=2), booster.predict(rows, num_threads=1), atol=1e-12)
