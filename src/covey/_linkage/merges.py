"""Merges, which every engine returns, and Costs, which it compares in place of their heights."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey._linkage.merging import Merger, raise_parents
from covey._linkage.methods import Method, Update
from covey._utils.arrays import Floats, Indices, index_range, index_zeros
from covey._utils.graph_walks import spanning_edges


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
        """With the clusters that are left joined to that of row 0, unless the height is inf."""
        if height == math.inf:
            return self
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


def safe_scale(squared: bool, magnitude: float) -> float:
    """A power of two that keeps the updates of distances of this order within float64."""
    if squared and not 2.0**-100 <= magnitude < 2.0**349:
        return 2.0 ** min(350 - math.frexp(magnitude)[1], 1000)
    if 0 < magnitude <= 2.0**-800:
        return 2.0**200
    return 2.0**-200 if magnitude >= 2.0**800 else 1.0


@dataclass(slots=True)
class Costs:
    """Engines compare costs: cost = (scale * height), squared if `squared`."""

    squared: bool = False
    scale: float = 1.0
    # Centroid and custom updates can go below 0, where no height may be.
    least: float = 0.0

    @classmethod
    def within_range(cls, squared: bool, magnitude: float) -> "Costs":
        return cls(squared, safe_scale(squared, magnitude))

    def limit(self, height: float) -> float:
        """A little above the height's cost; the exact cut is made on the heights."""
        cost = height * self.scale * (1 + 1e-9)
        return cost * cost if self.squared else cost

    def limit_under(self, greatest: float, height: float) -> float:
        """The height's limit, but below the cost of the greatest distance by a mean's rounding.

        Most pairs may be that far apart, and merging them one by one would search through all
        those ties each time. `Merges.completed_at` joins what is left.
        """
        return min(self.limit(height), greatest * self.scale * (1 - 1e-14))

    def merges(self, merger: Merger) -> Merges:
        return self.merges_at(*merger.merges())

    def merges_at(self, kept: Indices, absorbed: Indices, costs: Floats) -> Merges:
        costs = np.maximum(costs, self.least)
        with np.errstate(over="ignore"):  # a height beyond float64 is inf, as a distance is
            return Merges(kept, absorbed, (np.sqrt(costs) if self.squared else costs) / self.scale)
