"""`scipy.cluster.hierarchy`, with covey's linkage, cophenetic distances, `cut_tree` and leaf order.

All other names are SciPy's own.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.cluster import hierarchy as _theirs
from scipy.cluster.hierarchy import *  # noqa: F403

from covey._clusters.by_linkage import CENTRE_METHODS
from covey._tree.ordering import optimal_flips
from covey._utils.arguments import require
from covey._utils.arrays import Table
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey.scipy._calls import UNMATCHED, as_array, as_points_or_distances, as_tree, stored_pairs
from covey.scipy._linkage import linkage_of, scipys_distances
from covey.scipy._trees import cophenet_of, cuts_of
from covey.scipy.distance import pdist as _pdist

__all__ = list(_theirs.__all__)


def __getattr__(name: str) -> Any:
    return getattr(_theirs, name)


def linkage(
    y: Table,
    method: str = "single",
    metric: Any = "euclidean",
    optimal_ordering: bool = False,
    preserve_input: bool = True,
    *,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Any:
    """`scipy.cluster.hierarchy.linkage`, with SciPy's ties while its matrix fits in ``max_memory``.

    ``preserve_input`` is fastcluster's, and has no effect: y is never changed. The last three
    arguments are those of `covey.agglomerate`.

    >>> covey.scipy.hierarchy.linkage([[0], [1], [2]], "complete")
    array([[0., 1., 1., 2.],
           [2., 3., 2., 3.]])
    """
    with ThreadPool(n_jobs, progress) as pool:
        Z = _linkage(y, method, metric, Budget.of(max_memory), pool)
        return _in_optimal_order(Z, y, metric, pool) if optimal_ordering else Z


def single(y: Table) -> Any:
    """``linkage(y, "single")``."""
    return linkage(y, "single")


def complete(y: Table) -> Any:
    """``linkage(y, "complete")``."""
    return linkage(y, "complete")


def average(y: Table) -> Any:
    """``linkage(y, "average")``."""
    return linkage(y, "average")


def weighted(y: Table) -> Any:
    """``linkage(y, "weighted")``."""
    return linkage(y, "weighted")


def centroid(y: Table) -> Any:
    """``linkage(y, "centroid")``."""
    return linkage(y, "centroid")


def median(y: Table) -> Any:
    """``linkage(y, "median")``."""
    return linkage(y, "median")


def ward(y: Table) -> Any:
    """``linkage(y, "ward")``."""
    return linkage(y, "ward")


def fclusterdata(
    X: Table,
    t: Any,
    criterion: str = "inconsistent",
    metric: Any = "euclidean",
    depth: int = 2,
    method: str = "single",
    R: Table | None = None,
) -> Any:
    """`scipy.cluster.hierarchy.fclusterdata`: `linkage` and then `fcluster`.

    >>> covey.scipy.hierarchy.fclusterdata([[0], [1], [9]], 2, "distance")
    array([1, 1, 2], dtype=int32)
    """
    try:
        rows = as_array(X)
        require(rows.ndim == 2, "X is no table")
    except UNMATCHED:
        return _theirs.fclusterdata(X, t, criterion, metric, depth, method, R)
    # Unlike `linkage`, it takes a square table with no warning, and Ward under any metric.
    if len(rows) == rows.shape[1] or (metric != "euclidean" and method in CENTRE_METHODS):
        rows = _pdist(np.ascontiguousarray(rows, np.float64), metric)
    return _theirs.fcluster(linkage(rows, method, metric), t, criterion, depth, R)


def cophenet(Z: Table, Y: Table | None = None) -> Any:
    """`scipy.cluster.hierarchy.cophenet`: the heights at which the pairs meet, condensed.

    Given their distances Y, it returns the correlation of the two first.

    >>> covey.scipy.hierarchy.cophenet([[0, 1, 1.0, 2], [2, 3, 4.0, 3]])
    array([1., 4., 4.])
    """
    with suppress(*UNMATCHED):
        return cophenet_of(Z, Y)
    return _theirs.cophenet(Z, Y)


def cut_tree(Z: Table, n_clusters: Any = None, height: Any = None) -> Any:
    """`scipy.cluster.hierarchy.cut_tree`: a column of labels for each count or height.

    Unlike SciPy's, it gives clusters of the tree under inversions too.

    >>> covey.scipy.hierarchy.cut_tree([[0, 1, 1.0, 2], [2, 3, 4.0, 3]], [1, 2]).T
    array([[0, 0, 0],
           [0, 0, 1]])
    """
    with suppress(*UNMATCHED):
        return cuts_of(as_tree(Z), n_clusters, height)
    return _theirs.cut_tree(Z, n_clusters, height)


def optimal_leaf_ordering(Z: Table, y: Table, metric: Any = "euclidean") -> Any:
    """`scipy.cluster.hierarchy.optimal_leaf_ordering`, but the order is always the shortest.

    >>> covey.scipy.hierarchy.optimal_leaf_ordering([[0, 2, 1.0, 2], [1, 3, 8.0, 3]], [9, 1, 8])
    array([[2., 0., 1., 2.],
           [1., 3., 8., 3.]])
    """
    with ThreadPool() as pool:
        return _in_optimal_order(Z, y, metric, pool)


def _linkage(y: Table, method: Any, metric: Any, budget: Budget, pool: ThreadPool) -> Any:
    try:
        Z = linkage_of(y, method, metric, budget, pool)
    except UNMATCHED:
        return _theirs.linkage(y, method, metric)
    return _linkage(scipys_distances(y, metric), method, metric, budget, pool) if Z is None else Z


def _in_optimal_order(Z: Table, y: Table, metric: Any, pool: ThreadPool) -> Any:
    with suppress(*UNMATCHED):
        shape, values = as_tree(Z), as_points_or_distances(y)
        if values.ndim == 2:
            values = _pdist(np.ascontiguousarray(values, np.float64), metric)
        flips = optimal_flips(shape, stored_pairs(values, shape.n, pool), pool)
        ordered = np.array(Z)
        ordered[flips, :2] = ordered[flips, 1::-1]
        return ordered
    return _theirs.optimal_leaf_ordering(Z, y, metric)
