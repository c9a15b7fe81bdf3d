from kithlab.config.algorithm import Sweep
from kithlab.config.registry import NETWORK
from kithlab.study.loop import best, search


def test_the_staged_search_takes_factors_then_alpha_by_regularization_then_factors():
    grid = {"factors": [10, 20, 30], "alpha": [1, 10], "regularization": [1, 10]}

    def measure(settings):
        # 20 factors are best at the starting point, and 30 at the best alpha and regularization.
        return [
            (s, {"m": -abs(s.factors - 20) if s.alpha == 40 else s.factors + s.alpha - s.regularization})
            for s in settings
        ]

    tried = search(Sweep(NETWORK["implicit_mf"], grid, "m"), measure)
    assert [(s.factors, s.alpha, s.regularization) for s in tried] == [
        *[(10, 40, 150), (20, 40, 150), (30, 40, 150)],
        *[(20, 1, 1), (20, 1, 10), (20, 10, 1), (20, 10, 10)],
        *[(10, 10, 1), (30, 10, 1)],
    ]
    assert best(tried, "m").factors == 30


def test_errors_are_minimised_and_a_tie_goes_to_the_first():
    assert best({"a": {"rmse": 2}, "b": {"rmse": 1}, "c": {"rmse": 1}}, "rmse") == "b"
