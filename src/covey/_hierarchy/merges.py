"""Merges: what every engine returns."""

from typing import NamedTuple

import numpy as np

from covey._core.arrays import Floats, Indices, index_range, index_zeros
from covey._core.graph_walks import spanning_edges
from covey._hierarchy.merging import raise_parents
from covey._hierarchy.methods import Method, Update


class Merges(NamedTuple):
    """Each merge names its two clusters by a point of each."""

    first: Indices
    second: Indices
    heights: Floats

    @classmethod
    def none(cls) -> "Merges":
        return cls(index_zeros(0), index_zeros(0), np.empty(0))

    @classmethod
    def joined(cls, parts: list["Merges"]) -> "Merges":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def renamed(self, points: Indices) -> "Merges":
        return Merges(points.take(self.first), points.take(self.second), self.heights)

    def take(self, which: Indices) -> "Merges":
        return Merges(self.first.take(which), self.second.take(which), self.heights.take(which))

    def completed_at(self, height: float, n: int) -> "Merges":
        """With the clusters that are left joined to that of row 0."""
        first = spanning_edges(n, self.first, self.second)[1]
        left = np.flatnonzero(first == index_range(n))[1:]
        last = Merges(index_zeros(len(left)), left, np.full(len(left), height))
        return Merges.joined([self, last])


def by_height(merges: Merges, method: Method, n: int) -> Merges:
    """Put a reducible method's merges, found children first, in the order of the textbook."""
    if method.update != Update.SINGLE:  # whose heights are not computed, and are edges of a tree
        raise_parents(n, *merges)
    # Two unstable sorts, which are vectorised, are several times quicker than a stable one.
    order = np.argsort(merges.heights)
    rises = np.diff(merges.heights[order], prepend=-1) > 0
    if not rises.all():
        order = np.sort(np.cumsum(rises) * n + order) % n
    return merges.take(order)
