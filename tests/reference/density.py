"""HDBSCAN and DBSCAN from their papers, on a square matrix. A weight is given by repeating a row.

No tree is built. At each level, a cluster falls into the components of the graph under that level.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.csgraph import connected_components


def core_distances(D, min_samples):
    return np.sort(np.where(np.eye(len(D), dtype=bool), 0, D), axis=1)[:, min_samples - 1]


def reachability(D, min_samples, alpha=1):
    """With each row's core distance on the diagonal."""
    cores = alpha * core_distances(D, min_samples)
    return np.maximum(np.where(np.eye(len(D), dtype=bool), 0, D), np.maximum.outer(cores, cores))


def density(height):
    return np.inf if height == 0 else 1 / height


@dataclass
class Cluster:
    rows: np.ndarray
    birth: float
    death: float = np.inf
    stability: float = 0
    children: list = field(default_factory=list)
    # The rows that leave this one as noise, with their heights.
    left: dict = field(default_factory=dict)

    def all(self):
        return [self, *(below for child in self.children for below in child.all())]


def hierarchy(R, min_size, rows=None, birth=np.inf):
    """Campello, Moulavi and Sander (2013), algorithm 2: all edges of one weight go at once."""
    rows = np.arange(len(R)) if rows is None else rows
    cluster, level = Cluster(rows, birth), birth
    while len(rows):
        own = R[np.ix_(rows, rows)]
        level = lowest_that_connects(own)
        labels = connected_components(own < level, directed=False)[1]
        parts = [rows[labels == label] for label in np.unique(labels)]
        large = [part for part in parts if len(part) >= min_size]
        staying = large[0] if len(large) == 1 else rows[:0]
        cluster.stability += (len(rows) - len(staying)) * (density(level) - density(birth))
        cluster.left |= {row: level for part in parts if len(part) < min_size for row in part}
        if len(large) > 1:
            cluster.children = [hierarchy(R, min_size, part, level) for part in large]
        rows = staying
    cluster.death = level
    return cluster


def lowest_that_connects(R):
    levels = np.unique(R)
    low, high = 0, len(levels) - 1
    while low < high:
        middle = (low + high) // 2
        if connected_components(R <= levels[middle], directed=False)[0] == 1:  # noqa: SIM300
            high = middle
        else:
            low = middle + 1
    return levels[low]


def _best(cluster, is_allowed, method):
    below = [chosen for child in cluster.children for chosen in _best(child, is_allowed, method)]
    if method == "leaf":
        wins = not cluster.children
    else:
        wins = cluster.stability * (1 + 1e-11) >= sum(chosen.stability for chosen in below)
    return [cluster] if wins and is_allowed(cluster) else below


def hdbscan(R, min_size, method="eom", epsilon=0, max_size=None, allow_single=False):
    """The labels, numbered by first row, with the probabilities, persistence and outlier scores."""
    n, root = len(R), hierarchy(R, min_size)
    has_root = allow_single and n >= min_size and root.death < np.inf

    def is_allowed(cluster):
        return len(cluster.rows) <= (max_size or n) and (has_root or cluster is not root)

    chosen = _best(root, is_allowed, method)
    for cluster in root.all():  # from the top
        inside = [c for c in chosen if any(c is below for below in cluster.all())]
        if inside and 0 < epsilon >= cluster.death and (has_root or cluster is not root):
            chosen = [c for c in chosen if not any(c is other for other in inside)] + [cluster]
    exits, scores = np.zeros(n), np.zeros(n)
    for cluster in root.all():
        lowest = min(below.death for below in cluster.all())
        for row, height in cluster.left.items():
            exits[row], scores[row] = height, 0 if height == lowest else 1 - lowest / height
    root.rows = root.rows[exits <= max(root.death, epsilon)]
    chosen.sort(key=lambda cluster: cluster.rows[0])
    labels, probabilities = np.full(n, -1), np.zeros(n)
    for label, cluster in enumerate(chosen):
        labels[cluster.rows] = label
        for row in cluster.rows:
            probabilities[row] = 1 if exits[row] <= cluster.death else cluster.death / exits[row]
    return labels, probabilities, np.array([cluster.stability for cluster in chosen]), scores


def check_dbscan(labels, core_rows, D, radius, min_samples, weights=None):
    """Ester and others (1996). A border row is in the cluster of one of its nearest core rows."""
    D = np.where(np.eye(len(D), dtype=bool), 0, D)
    is_close = (radius >= D) & (np.inf > D)
    is_core = is_close @ (np.ones(len(D)) if weights is None else weights) >= min_samples
    assert core_rows.tolist() == np.flatnonzero(is_core).tolist()
    components = connected_components(is_close[is_core][:, is_core], directed=False)[1]
    assert labels[is_core].tolist() == components.tolist()
    for row in np.flatnonzero(~is_core):
        near = np.flatnonzero(is_core & is_close[row])
        nearest = near[D[row, near] == D[row, near].min(initial=np.inf)]
        assert labels[row] in (labels[nearest] if len(near) else [-1])
