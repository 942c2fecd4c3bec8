"""What a graph or a tree that may have missed neighbors must still get right."""

import numpy as np


def share_of_nearest(graph, D, k):
    """Of each row's k nearest, on average. Of neighbors that tie, any will do."""
    D = D + np.diag(np.full(len(D), np.inf))
    radii = np.partition(D, k - 1, axis=1)[:, k - 1]
    rows = np.repeat(np.arange(len(D)), np.diff(graph.indptr))
    return np.count_nonzero(D[rows, graph.indices] <= radii[rows]) / (len(D) * k)


def true_heights(Z, X, method, weights=None):
    """From each cluster's members alone: under Ward, or under the mean of cosine distances."""
    X = np.asarray(X, np.longdouble)
    if method != "ward":
        X = X / np.sqrt((X * X).sum(axis=1, keepdims=True))
    sizes = list(np.ones(len(X)) if weights is None else weights)
    members, heights = [([row], np.ones(1)) for row in range(len(X))], []
    for a, b in Z[:, :2].astype(int):
        (own, of_own), (others, of_others) = members[a], members[b]
        if method == "ward":
            gap = of_own @ (X[own] - X[own[0]]) - of_others @ (X[others] - X[own[0]])
            heights.append(np.sqrt(2 * sizes[a] * sizes[b] / (sizes[a] + sizes[b]) * (gap @ gap)))
        else:
            heights.append(1 - (of_own @ X[own]) @ (of_others @ X[others]))
        share = 0.5 if method == "weighted" else sizes[b] / (sizes[a] + sizes[b])
        members.append((own + others, np.append((1 - share) * of_own, share * of_others)))
        members[a] = members[b] = None
        sizes.append(sizes[a] + sizes[b])
    return np.array(heights, float)


def raised(Z, heights):
    """Each to its children's, as they are in Z."""
    below = np.append(np.zeros(len(Z) + 1), Z[:, 2])[Z[:, :2].astype(int)]
    return np.maximum(heights, below.max(axis=1))


def cross_distances(Z, D):
    """For each merge that was made, the distances between the members of its two clusters."""
    members = [[row] for row in range(len(D))]
    for a, b in Z[np.isfinite(Z[:, 2]), :2].astype(int):
        yield D[np.ix_(members[a], members[b])]
        members.append(members[a] + members[b])
        members[a] = members[b] = None


def sum_of_squares(X, labels):
    sums = np.zeros((labels.max() + 1, X.shape[1]))
    np.add.at(sums, labels, X)
    return ((X - (sums / np.bincount(labels)[:, None])[labels]) ** 2).sum()
