"""The definitions, written densely and slowly."""

import warnings

import numpy as np
from ripser import ripser

from kithlab.base.hashing import pair_hash


def ratio(a, b):
    return np.divide(a, b, out=np.zeros(np.shape(a)), where=np.abs(b) > 1e-9)


def cosine(a, b):
    return ratio(a @ b, np.linalg.norm(a) * np.linalg.norm(b))


def triangle(a, b):
    return ratio(np.linalg.norm(a - b), np.linalg.norm(a) + np.linalg.norm(b))


MEASURES = {
    "ntj": lambda a, b: 1 - 2 * triangle(a, b),
    "triangle_jaccard": lambda a, b: 1 - triangle(a, b),
    "cosine": cosine,
    "centered_cosine": cosine,
    "pearson_baseline": cosine,
    "pearson": lambda a, b: cosine(a - a.mean(), b - b.mean()),
    "bhattacharyya": lambda a, b: np.sqrt(a / a.sum() * b / b.sum()).sum(),
    "euclidean": lambda a, b: 1 / (1 + np.linalg.norm(a - b)),
    "manhattan": lambda a, b: 1 / (1 + abs(a - b).sum()),
    "sorensen": lambda a, b: 1 / (1 + ratio(abs(a - b).sum(), (abs(a) + abs(b)).sum())),
    "canberra": lambda a, b: 1 / (1 + ratio(abs(a - b), abs(a) + abs(b)).sum()),
    "lorentzian": lambda a, b: 1 / (1 + np.log(1 + abs(a - b)).sum()),
    "divergence": lambda a, b: 1 / (1 + 2 * ratio((a - b) ** 2, (abs(a) + abs(b)) ** 2).sum()),
}


def baseline(table, penalty=5):
    rows, columns = np.nonzero(~np.isnan(table))
    design = np.hstack([np.eye(len(table))[rows], np.eye(table.shape[1])[columns]])
    mean = np.nanmean(table)
    normal = design.T @ design + penalty * np.eye(design.shape[1])
    biases = np.linalg.solve(normal, design.T @ (table[rows, columns] - mean))
    return mean + biases[: len(table), None] + biases[len(table) :]


def row_means(table):
    with warnings.catch_warnings(action="ignore"):
        return np.nanmean(table, axis=1, keepdims=True) + np.zeros(table.shape)


def similarities(table, levels, name, input, shrinkage=0):
    """Between the rows of the table."""
    rated = ~np.isnan(table)
    centres = {"centered_cosine": row_means, "pearson_baseline": baseline}.get(name, np.zeros_like)(table)
    vectors = np.nan_to_num(table - centres)
    if name == "bhattacharyya" or input == "channels":
        input, nearest = "channels", abs(vectors[..., None] - levels).argmin(axis=2)
        channels = np.eye(len(levels))[nearest] * rated[..., None]
    result = np.zeros((len(table), len(table)))
    for a, b in np.argwhere(np.outer(rated.any(axis=1), rated.any(axis=1))):
        both = rated[a] & rated[b]
        if name in ("jaccard", "constant"):
            result[a, b] = 1
        elif input == "channels":
            result[a, b] = MEASURES[name](channels[a].sum(axis=0), channels[b].sum(axis=0))
        elif (positions := both if input == "corated" else rated.any(axis=0)).any():
            result[a, b] = MEASURES[name](vectors[a, positions], vectors[b, positions])
        if name in ("ntj", "triangle_jaccard", "jaccard"):
            result[a, b] *= both.sum() / (rated[a] | rated[b]).sum()
        if shrinkage:
            result[a, b] *= max(both.sum() - 1, 0) / (max(both.sum() - 1, 0) + shrinkage)
    return result


def knn(table, similarity, hashes, predictor, k):
    """Every cell from the nearest other rows, unclipped, and whether it had any."""
    centres = {"centered": row_means, "weighted": np.zeros_like, "baseline": baseline}[predictor](table)
    values = row_means(table)
    values = np.where(np.isnan(values), row_means(table.T).T, values)
    values, covered = np.nan_to_num(values, nan=np.nanmean(table)), np.zeros(table.shape, bool)
    for row, weights in enumerate(similarity):
        order = np.lexsort([pair_hash(hashes[[row]], hashes), weights.astype(np.float32)])[::-1]
        order = order[(weights[order] > 1e-12) & (order != row)]
        for column, deviations in enumerate((table - centres).T):
            if len(nearest := order[~np.isnan(deviations[order])][:k]):
                mean = np.average(deviations[nearest], weights=weights[nearest])
                values[row, column], covered[row, column] = centres[row, column] + mean, True
    return values, covered


def barcode(points, max_dimension):
    """Plain ripser's finite bars in each dimension, sorted."""
    distances = np.sqrt(((points[:, None] - points) ** 2).sum(axis=2))
    diagrams = ripser(distances, max_dimension, distance_matrix=True)["dgms"]
    return [np.array(sorted(map(tuple, bars[np.isfinite(bars[:, 1])]))).reshape(-1, 2) for bars in diagrams]


def overlap(a, b):
    if not len(a) or not len(b):
        return float(len(a) == len(b))
    shared = np.maximum(np.minimum.outer(a[:, 1], b[:, 1]) - np.maximum.outer(a[:, 0], b[:, 0]), 0)
    jaccard = shared / (np.diff(a) + np.diff(b).T - shared)
    return (jaccard.max(axis=0).sum() + jaccard.max(axis=1).sum()) / (len(a) + len(b))
