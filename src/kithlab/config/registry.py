"""The built-in algorithms, by name. A class is imported only when it is used."""

from typing import Any

from kithlab.config.algorithm import Algorithm, Task, load_class
from kithlab.config.strict import checked
from kithlab.errors import KithlabError, unknown

NETWORK = {
    "random": "kithlab.network.scorers.baselines:Random",
    "popularity": "kithlab.network.scorers.baselines:Popularity",
    "preferential_attachment": "kithlab.network.scorers.baselines:PreferentialAttachment",
    "common_neighbors": "kithlab.network.scorers.neighborhood:CommonNeighbors",
    "jaccard": "kithlab.network.scorers.neighborhood:Jaccard",
    "adamic_adar": "kithlab.network.scorers.neighborhood:AdamicAdar",
    "resource_allocation": "kithlab.network.scorers.neighborhood:ResourceAllocation",
    "cosine": "kithlab.network.scorers.neighborhood:Cosine",
    "bm25": "kithlab.network.scorers.neighborhood:Bm25",
    "user_knn": "kithlab.network.scorers.knn:UserKnn",
    "item_knn": "kithlab.network.scorers.knn:ItemKnn",
    "rp3beta": "kithlab.network.scorers.knn:Rp3Beta",
    "implicit_mf": "kithlab.network.scorers.factorization:ImplicitMf",
    "ease": "kithlab.network.scorers.ease:Ease",
    "graph_filter": "kithlab.network.scorers.filters:GraphFilter",
    "low_pass": "kithlab.network.scorers.filters:LowPass",
    "transitions": "kithlab.network.scorers.order:Transitions",
    "transition_factors": "kithlab.network.scorers.order:TransitionFactors",
    "content": "kithlab.network.scorers.content:Content",
    "most_frequent": "kithlab.network.scorers.repeats:MostFrequent",
    "most_recent": "kithlab.network.scorers.repeats:MostRecent",
    "local_path": "kithlab.network.scorers.walks:LocalPath",
    "rooted_pagerank": "kithlab.network.scorers.walks:RootedPageRank",
    "salsa": "kithlab.network.scorers.walks:Salsa",
    "borda": "kithlab.network.fusion.merging:Borda",
    "ranklearn": "kithlab.network.fusion.merging:RankLearn",
    "knn_classifier": "kithlab.network.fusion.classifiers:KnnClassifier",
    "decision_tree": "kithlab.network.fusion.classifiers:DecisionTree",
    "adaboost": "kithlab.network.fusion.classifiers:AdaBoost",
    "stacked": "kithlab.network.fusion.stacked:Stacked",
}

RATINGS = {
    "global_mean": "kithlab.ratings.baselines:GlobalMean",
    "user_mean": "kithlab.ratings.baselines:UserMean",
    "item_mean": "kithlab.ratings.baselines:ItemMean",
    "bias": "kithlab.ratings.baselines:Bias",
    "item_knn": "kithlab.ratings.knn:ItemKnn",
    "user_knn": "kithlab.ratings.knn:UserKnn",
    "biased_mf": "kithlab.ratings.factorization:BiasedMf",
    "stacked": "kithlab.ratings.stacked:Stacked",
}

_BASES = (
    ("kithlab.network.scorers.base:Scorer", "kithlab.network.fusion.pool:Fusion"),
    ("kithlab.ratings.predictor:Predictor", "kithlab.ratings.predictor:Fusion"),
)


def find(name: str, task: Task) -> tuple[str, type[Algorithm]]:
    """The import path and the class of a built-in name, or of a user's `package.module:Class`."""
    known = RATINGS if task == "ratings" else NETWORK
    if name in known:
        return known[name], load_class(known[name])
    if ":" not in name:
        own = "; write a class of your own as module:Class" * ("." in name)
        raise KithlabError(unknown("algorithm", name, known) + own)
    try:
        found = load_class(name)
    except Exception as error:
        raise KithlabError(f"cannot load {name}: {type(error).__name__}: {error}") from error
    bases = _BASES[task == "ratings"]
    if not (isinstance(found, type) and issubclass(found, tuple(map(load_class, bases)))):
        raise KithlabError(f"{name} must be a subclass of {' or '.join(bases).replace(':', '.')}")
    return name, load_class(name)


def setting_of(algorithm: str | type, task: Task, params: dict[str, Any]) -> Any:
    """Of a name or a class."""
    found = find(algorithm, task)[1] if isinstance(algorithm, str) else algorithm
    return checked(found, params, getattr(algorithm, "__name__", str(algorithm)), "parameter")
