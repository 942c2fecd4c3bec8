"""Each component's nearest foreign point, from a list of each point's nearest.

The first entry that is still foreign is the point's nearest such. If there is none, the last bounds
them all, and the point searches again only when that is below its component's best edge.
"""

from typing import Protocol

import numpy as np

from covey._core.arrays import Floats, Indices, index_range, least_in_groups, renumbered
from covey._neighbors.finder import Components

LIST_LENGTH = 8


class ListSearch(Protocol):
    def nearest(self, queries: Indices, k: int, /) -> tuple[Indices, Floats]: ...

    def keep_apart(self, labels: Indices, /) -> None:
        """From now on, no point finds one with its own label."""


class ListedComponents(Components):
    def __init__(self, search: ListSearch, n: int, radius: float) -> None:
        self.search, self.radius = search, radius
        self.order = self.labels = index_range(n)
        self.others, self.distances = search.nearest(self.order, LIST_LENGTH)

    def _best_edges(self) -> tuple[Indices, Floats]:
        """By component; (-1, inf) where the lists hold none."""
        reached = renumbered(self.others, self.labels)
        foreign = np.where(reached != self.labels[:, None], self.distances, np.inf)
        first = foreign.argmin(axis=1)
        least = foreign[self.order, first]
        rows = least_in_groups(least, self.labels, int(self.labels.max()) + 1)
        return np.where(least[rows] < np.inf, reached[rows, first[rows]], -1), least[rows]

    def nearest(self) -> tuple[Indices, Floats]:
        neighbours, distances = self._best_edges()
        floors = self.distances[:, -1]
        is_open = (floors < distances[self.labels]) & (floors <= self.radius)
        if not is_open.any():
            return neighbours, distances
        # The others will find it, for less than it would take to find them.
        resting = np.bincount(self.labels[is_open]).argmax()
        rows = np.flatnonzero(is_open & (self.labels != resting))
        if 2 * len(rows) > len(self.order):  # one sweep then serves both ends of a pair
            rows = self.order
        if len(rows):
            self.search.keep_apart(self.labels)
            self.others[rows], self.distances[rows] = self.search.nearest(rows, LIST_LENGTH)
        neighbours, distances = self._best_edges()
        neighbours[resting], distances[resting] = -1, np.inf
        return neighbours, distances

    def join(self, successor: Indices) -> None:
        self.labels = successor[self.labels]

    def measures_over(self, share: float) -> bool:
        return False
