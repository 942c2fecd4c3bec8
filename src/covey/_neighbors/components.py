"""Each component's nearest other, round after round of Boruvka's algorithm."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Protocol

import numpy as np

from covey._data.dataset import Dataset
from covey._distance.pairwise import ReachabilityDistances
from covey._neighbors.cores import BYTES_PER_ENTRY, Cores, search_until_settled
from covey._neighbors.projections import can_project, may_be_nearest
from covey._utils.arrays import (
    Floats,
    Indices,
    Lists,
    Mask,
    index_range,
    least_in_groups,
    renumbered,
)
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

LIST_LENGTH = 8
# Projections are tried if over one in so many of the points would search, and over this many for
# each piece. With fewer, the search takes hardly longer than they do.
_WORTH_AXES, _SEARCHES_PER_PIECE = 16, 100


class Components(ABC):
    """A division of the points that only ever gets coarser."""

    # At first each point is a component, and these are their rows.
    order: Indices

    @abstractmethod
    def nearest(self) -> tuple[Indices, Floats]:
        """For each component, the nearest other (-1 if none is found) and their least distance.

        One component may be passed over, as each of its edges is some other's too.
        """

    @abstractmethod
    def join(self, successor: Indices) -> None:
        """Give each component its new number, which it shares with those that it joins."""

    @abstractmethod
    def measures_over(self, share: float) -> bool:
        """Whether the next `nearest` is likely to measure more than this share of all pairs."""


class _Index(Protocol):
    pool: ThreadPool
    budget: Budget

    def nearest(
        self, k: int, rows: Indices | None = None, labels: Indices | None = None
    ) -> Lists: ...

    def share_measured(self, k: int) -> float: ...


def _projecting_pays(is_open: Mask, pieces: Indices) -> bool:
    fewest = max(len(is_open) / _WORTH_AXES, _SEARCHES_PER_PIECE * (int(pieces.max()) + 1))
    return bool(is_open.sum() > fewest)


class ListedComponents(Components):
    """From a list of each point's nearest, whose first entry in another component is the point's
    nearest such. If there is none, the last entry bounds them all, and the point searches again
    only when that is below its component's best edge, and the `points` do not rule it out.

    With core distances the index still goes by plain ones, which bound the edges. An edge exceeds
    that bound only if the far end has the near one among its `min_samples`, which is so for few.
    So a point whose list shows no edge as short as its bound asks for a longer list.
    """

    def __init__(
        self,
        index: _Index,
        radius: float,
        points: Dataset,
        cores: Cores | None,
        lists: Lists | None = None,
    ) -> None:
        n = points.shape[1]
        self.index, self.radius, self.points = index, radius, points
        self.cores = None if cores is None else cores.distances
        k = int(np.clip(index.budget.limit / (BYTES_PER_ENTRY * n), 1, LIST_LENGTH))
        self.order = self.labels = index_range(n)
        # The components of the first round that had few enough to project.
        self.pieces: Indices | None = None
        lists = (lists or index.nearest(k)) if cores is None else cores.lists
        self.k = lists[0].shape[1]
        self.others, self.distances, self.bounds = self._edges(self.order, lists)
        self._start_round()

    def _edges(self, rows: Indices, lists: Lists) -> tuple[Indices, Floats, Floats]:
        """The k shortest that these rows' lists show, and a bound under the others."""
        others, distances = lists
        if self.cores is None:
            return others, distances, distances[:, -1].copy()
        distances = np.maximum(distances, self.cores[rows, None])
        bounds = distances[:, -1].copy()
        np.maximum(distances, self.cores.take(others), out=distances)
        if others.shape[1] > self.k:
            order = np.argsort(distances, axis=1, kind="stable")[:, : self.k]
            others = np.take_along_axis(others, order, axis=1)
            distances = np.take_along_axis(distances, order, axis=1)
            np.minimum(bounds, distances[:, -1], out=bounds)
        return others, distances, bounds

    def _best_edges(self) -> tuple[Indices, Floats]:
        """By component; (-1, inf) where the lists hold none."""
        reached = renumbered(self.others, self.labels)
        foreign = np.where(reached != self.labels[:, None], self.distances, np.inf)
        first = foreign.argmin(axis=1)
        least = foreign[self.order, first]
        rows = least_in_groups(least, self.labels, int(self.labels.max()) + 1)
        # The points at the ends of those edges.
        self.ends = rows, self.others[rows, first[rows]]
        return np.where(least[rows] < np.inf, reached[rows, first[rows]], -1), least[rows]

    def _start_round(self) -> None:
        self.best = self._best_edges()
        is_open = (self.bounds < self.best[1][self.labels]) & (self.bounds <= self.radius)
        if self.pieces is None and can_project(self.points, len(self.best[1]), self.index.budget):
            self.pieces = self.labels
        if self.pieces is not None and _projecting_pays(is_open, self.pieces):
            pairs = self.points.pairs()
            pairs = pairs if self.cores is None else ReachabilityDistances(pairs, self.cores)
            given = self.pieces, self.labels, self.best[1], self.index.pool
            is_open &= may_be_nearest(self.points, pairs, *given)
        # The others will find the component that has most to search, for less than it would take.
        self.resting = np.bincount(self.labels[is_open]).argmax() if is_open.any() else None
        self.is_open = is_open & (self.labels != self.resting)

    def _settle(self, rows: Indices, lists: Lists) -> Mask:
        others, distances, bounds = self._edges(rows, lists)
        self.others[rows], self.distances[rows], self.bounds[rows] = others, distances, bounds
        np.minimum.at(self.best[1], self.labels[rows], distances.min(axis=1))
        is_open = (bounds < self.best[1][self.labels[rows]]) & (bounds <= self.radius)
        return np.asarray(~(is_open & self.is_open[rows]))

    def nearest(self) -> tuple[Indices, Floats]:
        rows, n = np.flatnonzero(self.is_open), len(self.order)
        if len(rows):
            rows = self.order if 2 * len(rows) > n else rows  # one pass serves both ends of a pair
            search = partial(self.index.nearest, labels=self.labels)
            search_until_settled(search, (n, n), rows, self.k, self._settle, self.index.budget)
        neighbors, distances = self._best_edges() if len(rows) else self.best
        if self.resting is not None:
            neighbors[self.resting], distances[self.resting] = -1, np.inf
        return neighbors, distances

    def join(self, successor: Indices) -> None:
        self.labels = successor[self.labels]
        self._start_round()

    def measures_over(self, share: float) -> bool:
        return bool(self.is_open.mean() * self.index.share_measured(self.k) > share)
