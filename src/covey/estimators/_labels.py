"""scikit-learn's numberings of the clusters of a tree."""

import heapq

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Indices, index_range
from covey._dendrogram.shape import Shape


def sklearn_labels(shape: Shape, is_kept: NDArray[np.bool_]) -> Indices:
    """A cluster's number is its place in a heap of nodes, as the other merges are undone."""
    undone, rank = np.flatnonzero(~is_kept), index_range(2 * shape.n - 1)
    rank[shape.n + undone] += len(rank)  # under inversions, they need not be the latest
    heap = [-int(rank[-1])]
    for first, second in rank[shape.children[undone[::-1]]].tolist():
        heapq.heappush(heap, -first)
        heapq.heapreplace(heap, -second)
    return _numbered(shape, np.negative(heap))


def labels_by_age(shape: Shape, is_kept: NDArray[np.bool_]) -> Indices:
    """Single rows come first, and then the unions as they were made."""
    undone = np.flatnonzero(~is_kept)
    below = np.append(shape.children[undone], 2 * shape.n - 2)
    return _numbered(shape, np.setdiff1d(below, shape.n + undone))


def _numbered(shape: Shape, tops: Indices) -> Indices:
    """Each leaf by the place of its cluster's node among these."""
    along = np.argsort(shape.starts[tops])
    return np.repeat(along, shape.counts[tops[along]])[shape.starts[: shape.n]]
