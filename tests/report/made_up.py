"""Studies with made-up scores, passed through the real evaluation, so that the report's figures are known."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from kithlab.config.protocol import BEST_PREDICTOR, metric_names
from kithlab.data.tables import write_json
from kithlab.evaluation.outline import Outline
from kithlab.report.results import Results
from kithlab.stages.evaluate import evaluate
from kithlab.stages.figures import figures
from kithlab.stages.runner import Run
from kithlab.study.entries import stated_entry

NAMES = {"contacts": "_研究 <i>", "links": "pairs", "ratings": "films"}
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


def outline_of(config):
    task, split, select = config["task"], config["split"], config["select"]
    # A ratings study's best predictor has a scoresheet among the lists, but is no entry.
    entries = {
        label: replace(stated_entry(label, stated, task, label, select), members=tuple(stated.get("rankers", ())))
        for label, stated in config["algorithms"].items()
        if label != BEST_PREDICTOR
    }
    return Outline(
        task=task,
        folds=split["folds"],
        stages=["validation", "test"][not split["validation"] :],
        select=select,
        cutoffs=config["cutoffs"],
        top=config["top"],
        auc=config.get("auc", False),
        lists=bool(config.get("recommenders")),
        algorithms={label: entry.tried for label, entry in entries.items()},
        **config["data"],
    )


def _settings(stated):
    grid = {name: value if isinstance(value, list) else [value] for name, value in stated.items()}
    grid = {name: values for name, values in grid.items() if name not in ("use", "rankers")}
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _write_sheet(folder, label, config, study, score, noise):
    folder.mkdir(parents=True)
    fused = "rankers" in config["algorithms"][label]
    names = [name for name in metric_names(config["task"], config["cutoffs"]) if not (fused and name == "auc")]
    settings, folds, metric = _settings(config["algorithms"][label]), range(1, study.folds + 1), study.metric
    rows = [
        (json.dumps(setting), stage, fold, name, score(label=label, stage=stage, fold=fold, metric=name, **setting))
        for fold, stage, setting, name in product(folds, study.stages, settings, names)
    ]
    metrics = pd.DataFrame(rows, columns=["params", "stage", "fold", "metric", "value"])
    choosing = metrics[(metrics["stage"] == study.stages[0]) & (metrics["metric"] == metric)]
    best = choosing.groupby("fold")["value"].agg("idxmin" if metric == "rmse" else "idxmax")
    chosen = list(metrics["params"][best])
    members = dict.fromkeys(config["algorithms"][label].get("rankers", ()), "{}")
    write_json(folder / "choices.json", {"members": members, "chosen": chosen, "seconds": [[0.5, 0.25]] * study.folds})

    level = metrics["value"].max()
    shifts = np.random.default_rng(list(label.encode())).normal(0, noise / 7, 50)
    curves = {"contacts": ["roc"], "links": ["precision_recall", "f1"], "ratings": []}[config["task"]]
    sides = {
        "shifts": {"unit": range(50), "shift": shifts},
        "users": {"user": range(50)} | ({} if config["task"] == "ratings" else {"hits": 2 * (level > 0)}),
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
    study, out = outline_of(config), folder / "work" / "evaluation" / "key"
    sheets = [folder / "work" / "scores" / label / "key" for label in config["algorithms"]]
    for sheet in sheets:
        _write_sheet(sheet, sheet.parent.name, config, study, score, noise)
    data = {"files": ["50%_of <b>.csv"], "rows_read": 1234, "dropped": {"self-loops": 7}, "changed": {}}
    write_json(folder / "data.json", {"about": data | {"columns": {"time": "column 3 (<i>)"}} | config["data"]})
    sizes = [
        {"fold": fold, "stage": stage, "fitted_on": 1000, "held_out": 250}
        for fold, stage in product(range(1, study.folds + 1), study.stages)
    ]
    split = {"method": config["split"]["method"], "stages": sizes, "relevant": "all", "default_top": 1000}
    write_json(folder / "split.json", split | {"windows": [], "chosen_on": study.stages[:1]})
    files = "leaderboard.csv", "activity.csv", "metrics.parquet", "summary.json"
    out.mkdir(parents=True)
    run = Run(out, {file.partition(".")[0]: folder / file for file in files}, 1)
    told = {"study": folder.name, "config": config, "notes": ["A <note>."], "seed": 0, "versions": {"kithlab": "9.9"}}
    evaluate(run, folder, folder, sheets, [], [], study, told)
    return {"evaluations": [out], "barcodes": [], "runtimes": []}


def results_of(inputs):
    return Results(inputs["evaluations"], [*inputs["barcodes"], *inputs["runtimes"]])


def with_rating_features(folder, inputs, channels=0.05):
    """Run times, and a user whose four points make a square, with a hole from 2 to √8."""
    (folder := folder / "work" / "features").mkdir()
    seconds = {"similarity": "ntj", "input": ["channels", "ratings"], "seconds": [channels, 0.1]}
    pd.DataFrame(seconds).to_parquet(folder / "runtimes.parquet")
    bars = [[0, 0, 2.0]] * 3 + [[1, 2.0, float(np.float32(8**0.5))]]
    write_json(folder / "example.json", {"user": ODD_IDS[0], "points": [[1, 1], [1, 3], [3, 1], [3, 3]], "bars": bars})
    return inputs | {"runtimes": [folder], "barcodes": [folder]}


def drawn(folder, inputs):
    """The files that users open, by their paths within the study's folder; and under "work" the job's own folder."""
    out, results = folder / "work" / "figures" / "key", {name: folder / name for name in ("figures", "tables")}
    for each in out, *results.values():
        each.mkdir(parents=True)
    figures(Run(out, results, 1), inputs["evaluations"], inputs["barcodes"], inputs["runtimes"])
    return {f"{name}/{file.name}": file for name, each in results.items() for file in each.iterdir()} | {"work": out}
