"""Medoids, silhouettes, sets of leaves and Jaccard indices, from a square matrix and by sets."""

import numpy as np


def ranked_members(D, labels, weights=None):
    """For each cluster, its rows by their summed distance to it; the first of equals first."""
    weights = np.ones(len(D)) if weights is None else weights
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    sums = [weights[rows] @ D[np.ix_(rows, rows)] for rows in members]
    return [
        rows[np.argsort([float(f"{value:.10e}") for value in own], kind="stable")]
        for rows, own in zip(members, sums, strict=True)
    ]


def silhouettes(D, labels):
    widths = np.full(len(D), np.nan)
    for row in np.flatnonzero(labels >= 0):
        is_own = labels == labels[row]
        inside = D[row, is_own].sum() / max(is_own.sum() - 1, 1)
        outside = min(D[row, labels == other].mean() for other in set(labels) - {labels[row], -1})
        is_defined = is_own.sum() > 1 and inside != outside
        widths[row] = (outside - inside) / max(inside, outside) if is_defined else 0
    return widths


def leaf_sets(Z):
    """For each merge."""
    sets = [frozenset([leaf]) for leaf in range(len(Z) + 1)]
    for first, second in Z[:, :2].astype(int):
        sets.append(sets[first] | sets[second])
    return sets[len(Z) + 1 :]


def best_jaccard(rows, labels):
    """Of a set of rows, with any of the clusters."""
    clusters = [set(np.flatnonzero(labels == label)) for label in set(labels) - {-1}]
    return max((len(rows & other) / len(rows | other) for other in clusters), default=0)
