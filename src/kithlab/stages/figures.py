"""figures: which figures a study gets, drawn from its results, and its LaTeX tables."""

import shutil
import warnings
from collections.abc import Callable
from pathlib import Path

from kithlab.data.tables import write_json
from kithlab.evaluation.outline import KNN, NEIGHBORHOOD, Outline
from kithlab.report.drawing import contacts, links, overview, ratings, sweeps
from kithlab.report.drawing.canvas import Canvas, NothingToShow
from kithlab.report.drawing.style import Style, trimmed_font
from kithlab.report.latex import latex
from kithlab.report.results import Results
from kithlab.report.tables import tables_of
from kithlab.stages.runner import Run


def figures(run: Run, evaluations: list[Path], barcodes: list[Path], runtimes: list[Path]) -> None:
    results = Results(evaluations, [*barcodes, *runtimes])
    for name, table in tables_of(results).items():
        (run.results["tables"] / f"{name}.tex").write_text(latex(table), encoding="utf-8")
    style, captions = Style(results), {}
    with trimmed_font(run.out) as font, style.theme(font), warnings.catch_warnings(record=True) as complaints:
        for name in figures_of(results.study):
            canvas = draw(name, results, style)
            for suffix in "png", "pdf":
                canvas.save(run.results["figures"] / f"{name}.{suffix}")
            shutil.copy(run.results["figures"] / f"{name}.png", run.out)
            captions[name] = {"title": canvas.title, "stage": canvas.stage, "caption": canvas.caption}
    write_json(run.out / "captions.json", captions)
    # They go to the log, as the user can do nothing about them.
    for complaint in complaints:
        print(f"warning: {complaint.message}")


Figure = Callable[[Results, Style], Canvas]


def figures_of(study: Outline) -> dict[str, Figure]:
    per_user, barcodes = study.task in ("contacts", "items"), "barcode" in study.similarities("user_knn")
    of_ratings: dict[Figure, object] = {
        overview.lists: study.lists,
        ratings.runtimes: study.on_both_inputs,
        sweeps.similarities: barcodes or study.labels(["user_knn"], "k"),
        ratings.complex: barcodes,
        ratings.barcode: barcodes,
    }
    of_networks: dict[Figure, object] = {
        links.precision_recall: not per_user,
        links.f1: not per_user,
        links.window: study.labels(["ranklearn"], "window"),
        links.draws: study.labels(["ranklearn"]),
        sweeps.orientations: study.oriented and study.labels(NEIGHBORHOOD, "u", "v"),
        sweeps.knn: study.labels(KNN, "k"),
        sweeps.factorization: study.labels(["implicit_mf"], "alpha", "regularization"),
        contacts.best_settings: per_user and study.oriented,
        contacts.novelty: per_user and len(study.algorithms) > 1,
        contacts.roc: per_user and study.auc,
    }
    further = [
        figure for figure, applies in (of_ratings if study.task == "ratings" else of_networks).items() if applies
    ]
    return {figure.__name__: figure for figure in (overview.leaderboard, overview.activity, *further)}


def draw(name: str, results: Results, style: Style) -> Canvas:
    try:
        return figures_of(results.study)[name](results, style)
    except NothingToShow as reason:
        return Canvas(f"{name}: nothing to show", str(reason), str(reason))
