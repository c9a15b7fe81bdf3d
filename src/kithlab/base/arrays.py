"""Names for the array types that cross module borders, and the ratio that most metrics are."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]
HashArray: TypeAlias = NDArray[np.uint64]
BoolArray: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
# An integer inside a kernel, where Python's and NumPy's are the same thing.
Index: TypeAlias = Any
# A scipy.sparse.csr_array; SciPy ships no types.
Sparse: TypeAlias = Any
Derived = TypeVar("Derived")


def kept(derive: Callable[[Any], Derived]) -> Callable[[Any], Derived]:
    """Works something out once, and keeps it on the object that it follows from."""
    name = f"{derive.__module__}.{derive.__name__}"
    return lambda owner: vars(owner)[name] if name in vars(owner) else vars(owner).setdefault(name, derive(owner))


def ratio(numerator: FloatArray, denominator: FloatArray, root: bool = False) -> FloatArray:
    """0 / 0 is 0."""
    value: FloatArray = numerator / np.where(denominator > 0, denominator, 1)
    return np.sqrt(np.maximum(value, 0)) if root else value
