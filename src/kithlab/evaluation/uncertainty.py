"""Intervals and paired tests, by the jackknife.

A unit is a user, or for one overall list a group of nodes. Its shift is how far the metric moves when
the unit is left out. For a mean over users this gives exactly Student's interval and paired t-test.
"""

from collections.abc import Sequence

import numpy as np

from kithlab.base.arrays import FloatArray, IntArray, ratio


def ratio_shifts(numerators: FloatArray, denominators: FloatArray, root: bool = False) -> FloatArray:
    """The shifts of Σ numerators / Σ denominators, or of its square root."""
    top, bottom = numerators.sum(keepdims=True), denominators.sum(keepdims=True)
    return ratio(top - numerators, bottom - denominators, root) - ratio(top, bottom, root)


def standard_error(shifts: FloatArray) -> float:
    return float(np.sqrt((len(shifts) - 1) * shifts.var()))


def margin(shifts: FloatArray) -> float:
    """Half the width of the 95 % interval; one unit gives no bound."""
    from scipy.special import stdtrit

    return float(stdtrit(len(shifts) - 1, 0.975) * standard_error(shifts)) if len(shifts) > 1 else np.inf


def paired_p_value(difference: float, shifts: FloatArray) -> float:
    """Two-sided, from the difference of two algorithms' metrics and of their shifts."""
    from scipy.special import stdtr

    if len(shifts) < 2 or abs(difference) < 1e-12:
        return 1.0
    if (error := standard_error(shifts)) < 1e-12 * abs(difference):
        # Every unit differs by the same amount: all that is left is the sign test.
        return min(2 * 0.5 ** len(shifts), 1.0)
    return float(2 * stdtr(len(shifts) - 1, -abs(difference) / error))


def holm(p_values: Sequence[float]) -> FloatArray:
    """Corrected so that the chance of any false finding among them is at most the level."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def by_activity(
    activity: IntArray, numerators: FloatArray, denominators: FloatArray, root: bool = False
) -> dict[str, FloatArray | IntArray]:
    """The metric within bands of activity 0, 1, 2–3, 4–7 and so on."""
    bands, band = np.unique(np.frexp(activity)[1], return_inverse=True)
    value = ratio(np.bincount(band, numerators).astype(float), np.bincount(band, denominators).astype(float), root)
    return {"least": 2**bands // 2, "most": 2**bands - 1, "units": np.bincount(band), "value": value}
