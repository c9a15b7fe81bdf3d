"""Seeded hashes of ids. Splits, ties and random scores come from these, never from row order."""

from typing import Any

import numpy as np

from kithlab.base.arrays import FloatArray, HashArray

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def pair_hash(first: Any, second: Any) -> Any:
    """Mix two uint64 hashes, in order (the SplitMix64 finaliser). Takes arrays; kernels compile it too."""
    mixed = first * _GOLDEN + second
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def tie_hash(source: Any, target: Any) -> Any:
    """32 bits that order equal scores. One multiplication is enough, as both inputs are hashes already."""
    return ((source | np.uint64(1)) * (target ^ _GOLDEN)) >> np.uint64(32)


def salted(hashes: HashArray, purpose: str) -> HashArray:
    """Hashes unrelated to the given ones, so that two uses of one id do not correlate."""
    salt = np.uint64(int.from_bytes(purpose.encode(), "big") % (2**64 - 59))
    result: HashArray = pair_hash(hashes, salt)
    return result


def uniform(hashes: HashArray) -> FloatArray:
    """Hashes as numbers in [0, 1)."""
    return (hashes >> np.uint64(11)) * 2.0**-53
