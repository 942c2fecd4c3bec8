"""Reading SciPy's linkage matrix: `cophenet`, and the cuts of `cut_tree` in linear time each."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._distance.pairwise import fill
from covey._tree.shape import Shape
from covey._tree.walks import TreeDistances, correlation, flat_labels, sum_from_root
from covey._utils.arguments import require
from covey._utils.arrays import Indices, Table, index_full, index_range
from covey._utils.thread_pool import ThreadPool
from covey.scipy._calls import as_array, as_tree, stored_pairs


def cophenet_of(Z: Table, Y: Table | None = None) -> Any:
    with ThreadPool() as pool:
        tree = TreeDistances(as_tree(Z))
        heights = np.empty(math.comb(tree.n_rows, 2))
        if Y is None:
            return fill(tree, heights, pool)
        agreement = correlation(tree, stored_pairs(Y, tree.n_rows, pool), pool)
        require(not math.isnan(agreement), "the correlation is undefined")
        return np.float64(agreement), fill(tree, heights, pool)


def _turns(shape: Shape) -> Indices:
    """By merge, when it is made. Of equal heights SciPy makes the deeper first, and then the left.

    A merge waits for all those below it, which under an inversion SciPy's does not.
    """
    depths = sum_from_root(shape.children, index_full(shape.n - 1, 2, fill=1))[shape.n :]
    return np.argsort(np.lexsort((shape.starts[shape.n :], -depths, shape.peaks)))


def _merges_made(shape: Shape, n_clusters: Any, height: Any) -> Indices:
    require(n_clusters is None or height is None, "both n_clusters and height are given")
    if height is not None:
        return np.asarray(np.sort(shape.peaks).searchsorted(as_array(height)))
    if n_clusters is not None:
        return np.asarray(shape.n - index_range(shape.n).searchsorted(as_array(n_clusters)))
    return index_range(shape.n)


def cuts_of(shape: Shape, n_clusters: Any, height: Any) -> NDArray[np.int64]:
    counts, turns = np.atleast_1d(_merges_made(shape, n_clusters, height)), _turns(shape)
    require(counts.ndim == 1, "the cuts are not in one list")
    labels = np.empty((len(counts), shape.n), np.int64)
    for row, count in zip(labels, counts, strict=True):
        row[:] = flat_labels(shape.children, turns < count)[0]
    return labels.T
