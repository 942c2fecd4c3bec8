"""scikit-learn's numberings of the clusters of a tree."""

import heapq

import numpy as np

from covey._distance.pairwise import PairwiseDistances
from covey._distance.scans import nearest_column
from covey._tree.shape import Shape
from covey._utils.arrays import Indices, Mask, index_range
from covey._utils.thread_pool import ThreadPool


def sklearn_labels(shape: Shape, is_kept: Mask) -> Indices:
    """A cluster's number is its place in a heap of nodes, as the other merges are undone."""
    undone, rank = np.flatnonzero(~is_kept), index_range(2 * shape.n - 1)
    rank[shape.n + undone] += len(rank)  # under inversions, they need not be the latest
    heap = [-int(rank[-1])]
    for first, second in rank[shape.children[undone[::-1]]].tolist():
        heapq.heappush(heap, -first)
        heapq.heapreplace(heap, -second)
    return _numbered(shape, np.negative(heap))


def prims_sides(shape: Shape, is_kept: Mask, pairs: PairwiseDistances, pool: ThreadPool) -> Indices:
    """The children of an untied single linkage; above the cut, as Prim's algorithm reaches them.

    It enters the root at row 0, finishes the child that it is in, and then enters the other at
    the row that is nearest to that.
    """
    n, children = shape.n, shape.children.copy()
    entry_of = {2 * n - 2: 0}

    def rows_of(node: int) -> Indices:
        return shape.leaves[shape.starts[node] :][: shape.counts[node]]

    for merge in np.flatnonzero(~is_kept)[::-1].tolist():
        (first, second), entry = children[merge].tolist(), entry_of[n + merge]
        if shape.starts[entry] >= shape.starts[second]:
            first, second = second, first
        children[merge], entry_of[first] = (first, second), entry
        if second >= n and not is_kept[second - n]:
            places, distances = nearest_column(pairs, rows_of(first), rows_of(second), pool)
            entry_of[second] = rows_of(second)[places[distances.argmin()]]
    return children


def labels_by_age(shape: Shape, is_kept: Mask) -> Indices:
    """Single rows come first, and then the unions as they were made."""
    undone = np.flatnonzero(~is_kept)
    below = np.append(shape.children[undone], 2 * shape.n - 2)
    return _numbered(shape, np.setdiff1d(below, shape.n + undone))


def _numbered(shape: Shape, tops: Indices) -> Indices:
    """Each leaf by the place of its cluster's node among these."""
    along = np.argsort(shape.starts[tops])
    return np.repeat(along, shape.counts[tops[along]])[shape.starts[: shape.n]]
