"""Each figure of the catalogue, by name."""

from collections.abc import Callable

from kithlab.report.drawing import contacts, links, overview, ratings, sweeps
from kithlab.report.drawing.canvas import Canvas, NothingToShow
from kithlab.report.drawing.style import Style
from kithlab.report.results import Results

FIGURES: dict[str, Callable[[Results, Style], Canvas]] = {
    "leaderboard": overview.leaderboard,
    "lists": overview.lists,
    "activity": overview.activity,
    "orientations": sweeps.orientations,
    "knn": sweeps.knn,
    "factorization": sweeps.factorization,
    "similarities": sweeps.similarities,
    "best_settings": contacts.best_settings,
    "novelty": contacts.novelty,
    "roc": contacts.roc,
    "precision_recall": links.precision_recall,
    "f1": links.f1,
    "window": links.window,
    "draws": links.draws,
    "runtimes": ratings.runtimes,
    "complex": ratings.simplicial_complex,
    "barcode": ratings.barcode,
}


def draw(name: str, results: Results, style: Style) -> Canvas:
    try:
        return FIGURES[name](results, style)
    except NothingToShow as reason:
        return Canvas(f"{name}: nothing to show", str(reason), str(reason))
