"""The similarities to be clustered, held as distances d = -s, and the sums asked of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey._affinity.duplicates import Pools
from covey._affinity.messages import ClippedPairs, ImplicitMessages
from covey._data.dataset import Space
from covey._distance.grouping import Grouping, Reduction
from covey._distance.pairwise import Pairs, fill, within_sums
from covey._distance.quantile import pair_quantile
from covey._distance.scans import GroupPairs
from covey._neighbors.registry import index_of
from covey._utils.arrays import Floats, Indices, index_full, index_range
from covey._utils.memory import Budget
from covey._utils.thread_pool import Team

_CELLS_A_BLOCK = 1 << 22
_BANDS = 16
# Of the budget, for a search's index.
_INDEX_SHARE = 1 / 4


class Clip(NamedTuple):
    """Row i's cost with exemplar k is clip(w(i) d(i, k), low, high) - offset, and 0 if k is i."""

    low: Floats
    high: Floats
    offset: Floats


@dataclass(frozen=True)
class Problem(ABC):
    """d(i, k) is inf where k may not represent i."""

    weights: Floats
    team: Team
    budget: Budget
    # For each row, the first that is equal to it.
    first_copy: Indices
    # The order of the largest finite distance.
    magnitude: float

    @property
    def n(self) -> int:
        return len(self.weights)

    def similarity_quantile(self, q: float) -> float | None:
        distance = self.distance_quantile(1 - q)
        return None if distance is None else 0.0 - distance

    @abstractmethod
    def distance_quantile(self, q: float) -> float | None:
        """Of the finite distances off the diagonal, if there are any."""

    @abstractmethod
    def nearest(self, exemplars: Indices, k: int) -> tuple[Indices, Floats]:
        """Each row's k nearest exemplars, by their place in the list. A row may find itself."""

    @abstractmethod
    def column(self, k: int) -> Floats:
        """d(., k), with any value on the diagonal."""

    @abstractmethod
    def within_sums(self, labels: Indices, n_clusters: int) -> Floats:
        """For each k, the weighted distances to it from the others in its cluster."""

    @abstractmethod
    def column_sums(self, clip: Clip) -> Floats:
        """For each k, the cost of all rows."""

    @abstractmethod
    def cheapest_columns(
        self, clip: Clip, labels: Indices, n_clusters: int, extra: Floats
    ) -> tuple[Indices, Floats]:
        """For each cluster, the k with the least cost of its rows plus extra[k], and that sum."""

    @abstractmethod
    def implicit_messages(self, pools: Pools, *limits: float) -> ImplicitMessages: ...

    @abstractmethod
    def dense_pairs(self, pools: Pools) -> Pairs: ...


@dataclass(frozen=True)
class SpaceProblem(Problem):
    """From points or a dense matrix."""

    space: Space
    pairs: Pairs
    symmetric: bool

    def distance_quantile(self, q: float) -> float | None:
        return pair_quantile(self.pairs, self.symmetric, q, self.team, self.budget)

    def nearest(self, exemplars: Indices, k: int) -> tuple[Indices, Floats]:
        return index_of(self.space.against(exemplars), self.team, self.budget).nearest(k)

    def column(self, k: int) -> Floats:
        return self.pairs.at(index_range(self.n), index_full(self.n, fill=k), self.team)

    def within_sums(self, labels: Indices, n_clusters: int) -> Floats:
        return within_sums(self.pairs, labels, n_clusters, self.weights, self.team)

    def _group_sums(self, clip: Clip, labels: Indices, count: int) -> Floats:
        groupings = Grouping(labels, count, np.ones(self.n)), Grouping.singletons(self.n)
        costs = ClippedPairs(self.pairs, self.weights, *clip)
        sums = GroupPairs(costs, *groupings, Reduction.MEAN, self.team)
        return fill(sums, np.empty((count, self.n)), self.team)

    def column_sums(self, clip: Clip) -> Floats:
        bands = index_range(self.n) * _BANDS // self.n
        return np.asarray(self._group_sums(clip, bands, _BANDS).sum(axis=0))

    def cheapest_columns(
        self, clip: Clip, labels: Indices, n_clusters: int, extra: Floats
    ) -> tuple[Indices, Floats]:
        columns, costs, step = [], [], max(1, _CELLS_A_BLOCK // self.n)
        for first in range(0, n_clusters, step):
            count = min(step, n_clusters - first)
            block = np.where((labels >= first) & (labels < first + count), labels - first, -1)
            sums = self._group_sums(clip, block, count) + extra
            columns.append(sums.argmin(axis=1))
            costs.append(sums.min(axis=1))
        return np.concatenate(columns), np.concatenate(costs)

    def implicit_messages(self, pools: Pools, *limits: float) -> ImplicitMessages:
        team, budget = self.team, Budget(_INDEX_SHARE * self.budget.limit)
        space = self.space if pools.are_rows else self.space.among(pools.leaders)
        return ImplicitMessages(index_of(space, team, budget), pools.weights, team, *limits)

    def dense_pairs(self, pools: Pools) -> Pairs:
        return self.pairs if pools.are_rows else self.space.among(pools.leaders).pairs()
