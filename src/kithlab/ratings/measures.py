"""The measures between two vectors, each as a term summed over positions and a formula on that sum."""

import math

from kithlab.base.compiled import kernel

# Up to EUCLIDEAN the term is the product.
COSINE, PEARSON, NTJ, TRIANGLE_JACCARD, EUCLIDEAN = range(5)
MANHATTAN, SORENSEN, CANBERRA, LORENTZIAN, DIVERGENCE = range(5, 10)

MEASURES = {
    "cosine": COSINE,
    "pearson": PEARSON,
    "ntj": NTJ,
    "triangle_jaccard": TRIANGLE_JACCARD,
    "euclidean": EUCLIDEAN,
    "manhattan": MANHATTAN,
    "sorensen": SORENSEN,
    "canberra": CANBERRA,
    "lorentzian": LORENTZIAN,
    "divergence": DIVERGENCE,
    # Cosines of other vectors: the roots of the counts, and the ratings less their centres.
    "bhattacharyya": COSINE,
    "centered_cosine": COSINE,
    "pearson_baseline": COSINE,
}

# A difference of two sums that is this small beside them is rounding error.
_CANCELLED = 1e-13


@kernel(allocates=False, forceinline=True)
def term(measure: int, a: float, b: float) -> float:
    if measure <= EUCLIDEAN:
        return a * b
    gap = abs(a - b)
    if measure <= SORENSEN or gap == 0:
        return gap
    if measure == LORENTZIAN:
        return math.log(1 + gap)
    share = gap / (abs(a) + abs(b))
    return share if measure == CANBERRA else 2 * share * share


@kernel(allocates=False, forceinline=True)
def size_term(measure: int, a: float) -> float:
    """What one position adds to the size of its own vector."""
    return abs(a) if measure == SORENSEN else a * a


@kernel(allocates=False, forceinline=True)
def from_sums(
    measure: int, total: float, positions: float, sum_a: float, sum_b: float, size_a: float, size_b: float
) -> float:
    """The similarity, before any Jaccard factor, from the sums of the terms, the values and the size terms."""
    if measure == COSINE:
        return total / math.sqrt(size_a * size_b) if size_a * size_b > 0 else 0.0
    if measure == PEARSON:
        spread_a, spread_b = positions * size_a - sum_a * sum_a, positions * size_b - sum_b * sum_b
        noise = _CANCELLED * positions * (1 + 0.01 * positions)
        if spread_a <= noise * size_a or spread_b <= noise * size_b:
            return 0.0
        return (positions * total - sum_a * sum_b) / math.sqrt(spread_a * spread_b)

    distance = max(total, 0.0)
    if measure <= EUCLIDEAN:
        squared = size_a + size_b - 2 * total
        distance = math.sqrt(squared) if squared > _CANCELLED * (size_a + size_b) else 0.0
    if distance == 0:
        return 1.0
    if measure <= TRIANGLE_JACCARD:
        return 1 - (2 if measure == NTJ else 1) * distance / (math.sqrt(size_a) + math.sqrt(size_b))
    if measure == SORENSEN:
        distance /= size_a + size_b
    return 1 / (1 + distance)
