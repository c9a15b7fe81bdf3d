import pytest

from kithlab.data.tables import write_json
from tests.report.made_up import NAMES, ODD_IDS, config_of, drawn, evaluated, with_rating_features


def _score(label, stage, metric, k=0, window=0, alpha=0, **_):
    return 0.1 + 0.01 * (len(label) % 11) + 0.001 * (k + window / 100 + alpha + len(metric) + len(stage))


CONFIGS = {
    "contacts": config_of(
        "contacts",
        {
            "_under": {"use": "jaccard", "u": ["in", "und"], "v": ["in", "mutual"]},
            "共同 =1+1": {"use": "user_knn", "k": [5, 10]},
            "شعبية": {"use": "popularity"},
            "implicit_mf": {"alpha": [1, 10], "regularization": [1, 10]},
        },
        validation=0,
    ),
    "links": config_of(
        "links", {"jaccard": {}, "ranklearn": {"window": [10, 300], "rankers": ["jaccard"]}}, directed=False
    ),
    "ratings": config_of(
        "ratings",
        {
            "item_knn": {"similarity": ["ntj", "cosine"], "input": ["channels", "ratings"]},
            "user_knn": {"similarity": ["barcode", "random"], "k": [5, 10]},
        },
        folds=2,
        recommenders={"popularity": {"use": "popularity"}},
    ),
}


@pytest.fixture(scope="session")
def studies(tmp_path_factory):
    """For a study of each task, all that the page job is handed."""
    made = {}
    for task, config in CONFIGS.items():
        folder = tmp_path_factory.mktemp(task) / NAMES[task]
        inputs = evaluated(folder, config, _score)
        if task == "ratings":
            methods = {"best_predictor": {}, "popularity": {}}
            lists = config_of("contacts", methods, bipartite=True, select=["ndcg@10"])
            inputs = with_rating_features(folder, inputs)
            inputs["evaluations"] += evaluated(folder / "lists", lists, _score)["evaluations"]
        rows = [(user, other, rank, 1 / rank, "") for user in ODD_IDS for rank, other in enumerate(ODD_IDS[3:], 1)]
        columns = dict(zip(["source", "target", "rank", "score", "reason"], zip(*rows, strict=True), strict=True))
        write_json(folder / "sample.json", {"total": len(rows), "columns": columns})
        made[task] = inputs | drawn(folder, inputs) | {"sample": folder}
    return made
