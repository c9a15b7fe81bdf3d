"""Matrix factorisation for implicit feedback."""

from functools import partial
from typing import Any

import numpy as np
from pydantic import Field
from scipy import sparse

from kithlab.base.arrays import FloatArray, IntArray, Sparse
from kithlab.base.compiled import on_new_thread, one_blas_thread
from kithlab.config.algorithm import Facts, Grid
from kithlab.errors import KithlabError
from kithlab.network.graph import Graph
from kithlab.network.scorers.base import Shares, WeightedScorer
from kithlab.network.scores import Dense


class ImplicitMf(WeightedScorer):
    """x_u · y_v, fitted with confidence 1 + alpha · r (Hu, Koren and Volinsky, 2008)."""

    bipartite = True
    search_steps = (("factors",), ("alpha", "regularization"), ("factors",))

    factors: int = Field(default=64, ge=1)
    alpha: float = Field(default=40, ge=0)
    regularization: float = Field(default=150, gt=0)
    iterations: int = Field(default=15, ge=1)

    @classmethod
    def default_sweep(cls, facts: Facts) -> Grid:
        if facts.large or facts.task == "links":
            return {}
        return {"factors": [32, 128], "alpha": [10, 40], "regularization": [30, 150]}

    def fit(self, graph: Graph, threads: int) -> Dense:
        from implicit.cpu.als import AlternatingLeastSquares
        from implicit.recommender_base import ModelFitError

        class Model(AlternatingLeastSquares):  # type: ignore[misc]
            # A thread for each step, not for the whole fit, so that Ctrl-C still stops it.
            @property
            def solver(self) -> Any:
                return partial(on_new_thread, super().solver)

        def confidence(seen: Graph) -> Sparse:
            """The library's own is alpha · r, so it gets ours ready made."""
            links = self.links(seen, "out")[graph.sources][:, : graph.targets]
            matrix = sparse.csr_matrix(links, dtype=np.float32)
            matrix.data = (1 + self.alpha * links.data).astype(np.float32)
            return matrix

        new_model = partial(Model, alpha=1, num_threads=threads, random_state=graph.seed)
        with one_blas_thread():
            model = new_model(self.factors, self.regularization, iterations=self.iterations)
            try:
                model.fit(confidence(graph), show_progress=False)
                if graph.later:
                    on_new_thread(model.partial_fit_users, np.arange(len(graph.sources)), confidence(graph.later))
            except ModelFitError as error:
                raise KithlabError(f"the factorisation diverged at {self.params}; raise regularization") from error
        sources = np.zeros((graph.size, self.factors), np.float32)
        sources[graph.sources] = model.user_factors
        return Dense.of_factors(sources, model.item_factors)

    def shares(self, scores: Any, graph: Graph) -> Shares:
        """The paper's own explanation: x_u solves a system whose right side is a sum over u's links."""
        vectors = scores.rows.right.astype(np.float64)
        common = vectors.T @ vectors + self.regularization * np.eye(self.factors)

        def split(nodes: IntArray, values: FloatArray, targets: IntArray) -> FloatArray:
            own, extra = vectors[nodes], self.alpha * values
            pulls = np.linalg.solve(common + (own.T * extra) @ own, own.T * (1 + extra))
            return np.asarray(pulls.T @ vectors[targets].T)

        return Shares(self.links(graph, "out"), split)

    def work(self, facts: Facts) -> float:
        per_round = facts.links * (150 + self.factors) + (facts.sources + facts.targets) * self.factors**2 / 4
        return self.iterations * per_round + facts.sources * facts.targets * (10 + self.factors / 25)

    def memory(self, facts: Facts) -> float:
        return 8 * self.factors * (facts.sources + facts.targets + 2 * self.factors)
