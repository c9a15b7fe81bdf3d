"""Studies with made-up scores, passed through the real evaluation, so that the report's figures are known."""

import json
from itertools import product

import numpy as np
import pandas as pd

from kithlab.config.metric_names import metric_names
from kithlab.data.tables import write_json
from kithlab.report.catalogue import study_files
from kithlab.report.outline import Outline
from kithlab.stages.evaluate import evaluate
from kithlab.stages.figures import figures
from kithlab.stages.job import Job

ODD_IDS = ["<script>alert(1)</script>", "=1+1", "$x^2$", "a; b", "张伟", "محمد علي"]
SELECT = {"contacts": "precision@10", "links": "average_precision", "ratings": "rmse"}


def config_of(task, algorithms, *, directed=True, bipartite=False, validation=0.1, folds=1, **more):
    return {
        "task": task,
        "data": {"directed": directed, "bipartite": bipartite or task == "ratings"},
        "split": {"method": "kfold" if folds > 1 else "random", "folds": folds, "validation": validation},
        "cutoffs": [10],
        "select": [SELECT[task]],
        "top": 3,
        "algorithms": {label: {"use": label} | stated for label, stated in algorithms.items()},
        **({"recommenders": {}} if task == "ratings" else {"auc": True}),
    } | more


def _settings(stated):
    grid = {name: value if isinstance(value, list) else [value] for name, value in stated.items()}
    grid = {name: values for name, values in grid.items() if name not in ("use", "rankers")}
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _write_sheet(folder, label, config, protocol, score, noise):
    folder.mkdir(parents=True)
    fused = "rankers" in config["algorithms"][label]
    names = [name for name in metric_names(config["task"], config["cutoffs"]) if not (fused and name == "auc")]
    settings, folds, metric = _settings(config["algorithms"][label]), protocol["folds"], protocol["select"][0]
    rows = [
        (json.dumps(setting), stage, fold, name, score(label=label, stage=stage, fold=fold, metric=name, **setting))
        for fold, stage, setting, name in product(folds, protocol["stages"], settings, names)
    ]
    metrics = pd.DataFrame(rows, columns=["params", "stage", "fold", "metric", "value"])
    choosing = metrics[(metrics["stage"] == protocol["stages"][0]) & (metrics["metric"] == metric)]
    best = choosing.groupby("fold")["value"].agg("idxmin" if metric == "rmse" else "idxmax")
    chosen = {metric: list(metrics["params"][best])}
    write_json(folder / "choices.json", {"chosen": chosen, "fit_seconds": 0.5, "score_seconds": 0.25})

    level = metrics["value"].max()
    shifts = np.random.default_rng(list(label.encode())).normal(0, noise / 7, 50)
    curves = {"contacts": ["roc"], "links": ["precision_recall", "f1"], "ratings": []}[config["task"]]
    sides = {
        "shifts": {"unit": range(50), "shift": shifts},
        "activity": {"least": [1, 2], "most": [1, 3], "units": [20, 30], "value": [level / 2, level]},
        "curves": [{"curve": name, "x": x, "y": level * x} for name in curves for x in (0.0, 0.5, 1.0)],
    }
    if config["algorithms"][label]["use"] == "ranklearn":
        sides["windows"] = [
            {**setting, "stage": stage, "borda_best_f1": level / 2}
            | {"best_f1": score(label=label, stage=stage, fold=1, metric="best_f1", **setting)}
            for setting, stage in product(settings, ("learning", "test"))
        ]
        sides["draws"] = {"position": [5, 10], "ranker": "Borda's list", "share": float(level > 0)}
    metrics.to_parquet(folder / "metrics.parquet")
    for name, content in sides.items():
        if content:
            pd.concat(pd.DataFrame(content).assign(fold=fold) for fold in folds).to_parquet(folder / f"{name}.parquet")


def evaluated(folder, config, score, noise=0.001):
    """The inputs of the figures job. `score` is given label, stage, fold, metric and the setting, by name."""
    study = Outline(config)
    stages, folds = ["validation", "test"][not study.validated :], list(range(1, study.folds + 1))
    protocol = {"task": study.task, "folds": folds, "stages": stages, "select": config["select"], "cutoffs": [10]}
    sheets = {f"scores/{label}": folder / "scores" / label for label in config["algorithms"]}
    for label, sheet in zip(config["algorithms"], sheets.values(), strict=True):
        _write_sheet(sheet, label, config, protocol, score, noise)
    data = {"files": ["50%_of <b>.csv"], "rows_read": 1234, "dropped": {"self-loops": 7}, "changed": {}}
    write_json(folder / "data.json", data | {"columns": {"time": "column 3 (<i>)"}} | config["data"])
    sizes = [
        {"fold": fold, "stage": stage, "fitted_on": 1000, "held_out": 250} for fold, stage in product(folds, stages)
    ]
    write_json(folder / "split.json", {"method": config["split"]["method"], "stages": sizes, "relevant": "all"})
    outputs = {name: folder / name for name in ("work", "leaderboard", "activity", "metrics", "summary")}
    outputs["work"].mkdir()
    told = {"study": "s", "config": config, "notes": ["A <note>."], "seed": 0, "versions": {"kithlab": "9.9"}}
    evaluate(Job(told | {"protocol": protocol}, sheets | {"split": folder, "ingest": folder}, outputs, 1))
    return {"evaluation": outputs["work"], "metrics": outputs["metrics"], "summary": outputs["summary"]}


def with_rating_features(folder, inputs, channels=0.05):
    """Run times, and a user whose four points make a square, with a hole from 2 to √8."""
    seconds = {"similarity": "ntj", "input": ["channels", "ratings"], "seconds": [channels, 0.1]}
    pd.DataFrame(seconds).to_parquet(folder / "runtimes.parquet")
    bars = [[0, 0, 2.0]] * 3 + [[1, 2.0, float(np.float32(8**0.5))]]
    write_json(folder / "example.json", {"user": ODD_IDS[0], "points": [[1, 1], [1, 3], [3, 1], [3, 3]], "bars": bars})
    return inputs | {"runtimes": folder, "barcodes": folder}


def drawn(folder, config, inputs):
    outputs = {name: folder / name for name in [*study_files(config), "work"]}
    for name in "figures", "tables", "work":
        (folder / name).mkdir(parents=True)
    figures(Job({}, inputs, outputs, 1))
    return outputs
