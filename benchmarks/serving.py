"""A saved model's requests beside implicit's and RecTools', on one thread, and a refit beside its study."""

import os
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

import kithlab
from benchmarks import datasets
from benchmarks.measuring import job_figures, run_study, seconds, timed, workplace

SINGLE = ("random", "popularity", "user_knn", "item_knn", "rp3beta", "ease", "implicit_mf", "graph_filter", "low_pass")


def _typical(request, users):
    """The median over some users, once each has been asked for."""
    times = []
    for user in [*users, *users]:
        start = time.perf_counter()
        request(user)
        times.append(time.perf_counter() - start)
    return statistics.median(times[len(users) :])


def _row(data, work, ours, peer, theirs, target):
    lead = float(theirs / ours)
    shown = (f"{1000 * each:.3g} ms" if each < 1 else seconds(each) for each in (ours, theirs))
    return data, work, next(shown), f"{peer} {next(shown)}", f"{lead:.2f}×", f"{target}×" + ", missed" * (lead < target)


def _rectools(file):
    command = [
        os.environ.get("RECTOOLS_PYTHON", ".venv-rectools/bin/python"),
        Path(__file__).with_name("rectools_request.py"),
    ]
    one = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    # -P keeps this folder's modules off its path.
    return float(subprocess.check_output([command[0], "-P", command[1], file], env=os.environ | one).split()[-1])


def _beside_peers(data, log, folder):
    users, rows = np.unique(log["user"], return_inverse=True)
    matrix = sparse.csr_matrix((np.ones(len(log), np.float32), (rows, np.unique(log["item"], return_inverse=True)[1])))
    als = AlternatingLeastSquares(64, regularization=150, alpha=41, num_threads=1, random_state=0, use_gpu=False)
    als.fit(matrix, show_progress=False)
    drawn = np.random.default_rng(0).choice(len(users), 300, replace=False).tolist()
    asked, rectools = users[drawn].astype(str).tolist(), _rectools(folder / "log.csv")

    for name in (*SINGLE, "stacked"):
        fitted = kithlab.fit(folder / "log.csv", name, "items").save(folder / name) if name in SINGLE else None
        model = kithlab.load(fitted or folder / "results/study")
        ours = _typical(model.recommend, asked)
        yield _row(data, f"one request, `{name}`", ours, "RecTools", rectools, 20 if fitted else 3)
        if name == "implicit_mf":
            theirs = _typical(lambda user: als.recommend(user, matrix[user], N=10), drawn)
            yield _row(data, "the same", ours, "implicit", theirs, 0.5)
            theirs = timed(lambda: als.recommend(np.arange(len(users)), matrix, N=10))[0]
            yield _row(data, "everyone's top 10, `implicit_mf`", timed(model.recommend)[0], "implicit", theirs, 2)
    start = time.process_time()
    model.refit(folder / "log.csv").save(folder / "refitted")
    study = job_figures(folder / "results")["cpu_seconds"].sum()
    yield _row(data, "`refit` and `save`, `stacked`", time.process_time() - start, "its study", study, 5)


def table():
    yield "events", "work", "kithlab", "compared with", "lead", "target"
    logs = {"100,000": datasets.movielens("u.data"), "1 million": datasets.ratings(6000, 3700, 10**6)}
    for data, log in logs.items():
        with workplace(f"requests {data}") as folder, threadpool_limits(1):
            log[["user", "item"]].to_csv(folder / "log.csv", index=False)
            run_study(folder, {"task": "items", "data": "log.csv", "ship": "stacked"})
            yield from _beside_peers(data, log, folder)
