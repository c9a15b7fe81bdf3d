"""Which figures and tables a study gets. It follows from the config alone, so rules can name them."""

from typing import Any

from kithlab.ratings.defaults import TEN_MEASURES
from kithlab.report.outline import KNN, NEIGHBORHOOD, Outline

FORMATS = ("png", "pdf")


def figure_names(study: Outline) -> list[str]:
    """In the order of the report."""
    if study.task == "ratings":
        on_channels, on_ratings = (set(study.similarities("item_knn", on)) for on in ("channels", "ratings"))
        barcodes = "barcode" in study.similarities("user_knn")
        wanted: dict[str, object] = {
            "lists": study.config["recommenders"],
            "runtimes": on_channels & on_ratings,
            "similarities": barcodes or study.labels(["user_knn"], "k"),
            "complex": barcodes,
            "barcode": barcodes,
        }
    else:
        contacts = study.task == "contacts"
        wanted = {
            "precision_recall": not contacts,
            "f1": not contacts,
            "window": not contacts and study.labels(["ranklearn"], "window"),
            "draws": not contacts and study.labels(["ranklearn"]),
            "orientations": study.oriented and study.labels(NEIGHBORHOOD, "u", "v"),
            "knn": study.labels(KNN, "k"),
            "factorization": study.labels(["implicit_mf"], "alpha", "regularization"),
            "best_settings": contacts and study.oriented,
            "novelty": contacts and len(study.config["algorithms"]) > 1,
            "roc": contacts and study.config["auc"],
        }
    return ["leaderboard", "activity", *(name for name, applies in wanted.items() if applies)]


def table_names(study: Outline) -> list[str]:
    ratings = study.task == "ratings"
    wanted = {
        "auc": not ratings and study.config["auc"],
        "lists": ratings and study.config["recommenders"],
        "measures": ratings and len(set(study.similarities("item_knn", "channels")) & set(TEN_MEASURES)) > 1,
    }
    return ["leaderboard", *(name for name, applies in wanted.items() if applies), "data", "split"]


def figure_file(name: str, suffix: str) -> str:
    return f"figures/{name}.{suffix}"


def table_file(name: str) -> str:
    return f"tables/{name}.tex"


def study_files(config: dict[str, Any]) -> list[str]:
    study = Outline(config)
    figures = [figure_file(name, suffix) for name in figure_names(study) for suffix in FORMATS]
    return figures + [table_file(name) for name in table_names(study)]
