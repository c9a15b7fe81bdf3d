"""Run by RecTools' own Python: prints the seconds that its ALS model takes for one user's top 10."""

import sys
import time

import pandas as pd
from implicit.als import AlternatingLeastSquares
from rectools import Columns
from rectools.dataset import Dataset
from rectools.models import ImplicitALSWrapperModel

log = pd.read_csv(sys.argv[1]).set_axis([Columns.User, Columns.Item], axis=1)
dataset = Dataset.construct(log.assign(**{Columns.Weight: 1, Columns.Datetime: pd.Timestamp(0)}))
als = AlternatingLeastSquares(64, regularization=150, alpha=41, num_threads=1, random_state=0, use_gpu=False)
model, times = ImplicitALSWrapperModel(als).fit(dataset), []
for user in log[Columns.User].drop_duplicates().sample(100, random_state=0):
    start = time.perf_counter()
    model.recommend([user], dataset, 10, filter_viewed=True)
    times.append(time.perf_counter() - start)
print(pd.Series(times).median())
