"""Lloyd's iteration, swaps of medoids, and a taxonomy's choice of a leaf, by their definitions."""

import numpy as np


def squares(X, centres):
    return ((X[:, None] - centres) ** 2).sum(axis=2)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def means(X, labels, weights=None, spherical=False):
    weights = np.ones(len(X)) if weights is None else weights
    found = np.array(
        [np.average(X[labels == at], 0, weights[labels == at]) for at in range(labels.max() + 1)]
    )
    return unit(found) if spherical else found


def lloyd(X, labels, passes=None, weights=None, spherical=False):
    """The centres and the labels. No cluster may lose all its rows."""
    centres = means(X, labels, weights, spherical)
    while True:
        before, labels = labels, squares(X, centres).argmin(axis=1)
        if passes == 0 or np.array_equal(before, labels):
            return centres, labels
        centres, passes = means(X, labels, weights, spherical), passes and passes - 1


def medoid_cost(D, medoids, weights=1):
    return (weights * D[:, medoids].min(axis=1)).sum()


def least_cost_after_a_swap(D, medoids, weights=1):
    return min(
        medoid_cost(D, [*np.delete(medoids, going), row], weights)
        for going in range(len(medoids))
        for row in range(len(D))
    )


def paths(parents, n_leaves):
    """For each leaf, its cluster at each level."""
    columns = [np.arange(n_leaves)]
    for above in reversed(parents):
        columns.append(above[columns[-1]])
    return np.column_stack(columns[::-1])


def path_costs(X, centres, parents):
    """By row and leaf, the sum over the levels of the squared distances."""
    along = paths(parents, len(centres[-1])).T
    return sum(squares(X, level)[:, path] for level, path in zip(centres, along, strict=True))
