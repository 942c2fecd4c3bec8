"""The similarities to be clustered, held as distances d = -s, and the sums asked of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey._affinity.duplicates import DistinctRows
from covey._affinity.messages import ClippedDistances, ImplicitMessages
from covey._data.dataset import Dataset
from covey._distance.group_table import group_table
from covey._distance.grouping import Grouping
from covey._distance.pairwise import PairwiseDistances, within_sums
from covey._distance.quantile import pair_quantile
from covey._neighbors.registry import index_of
from covey._utils.arrays import Floats, Indices, index_full, index_range
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

_CELLS_PER_BLOCK = 1 << 22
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
    pool: ThreadPool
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
    def implicit_messages(self, distinct: DistinctRows, *limits: float) -> ImplicitMessages: ...

    @abstractmethod
    def dense_pairs(self, distinct: DistinctRows) -> PairwiseDistances: ...


@dataclass(frozen=True)
class DatasetProblem(Problem):
    """From points or a dense matrix."""

    dataset: Dataset
    pairs: PairwiseDistances
    symmetric: bool

    def distance_quantile(self, q: float) -> float | None:
        return pair_quantile(self.pairs, self.symmetric, q, self.pool, self.budget)

    def nearest(self, exemplars: Indices, k: int) -> tuple[Indices, Floats]:
        return index_of(self.dataset.against(exemplars), self.pool, self.budget).nearest(k)

    def column(self, k: int) -> Floats:
        return self.pairs.at(index_range(self.n), index_full(self.n, fill=k), self.pool)

    def within_sums(self, labels: Indices, n_clusters: int) -> Floats:
        return within_sums(self.pairs, labels, n_clusters, self.weights, self.pool)

    def _group_sums(self, clip: Clip, labels: Indices, count: int) -> Floats:
        summed = Grouping(labels, count, np.ones(self.n))
        costs = ClippedDistances(self.pairs, self.weights, *clip)
        return group_table(costs, summed, Grouping.singletons(self.n), self.pool)

    def column_sums(self, clip: Clip) -> Floats:
        bands = index_range(self.n) * _BANDS // self.n
        return np.asarray(self._group_sums(clip, bands, _BANDS).sum(axis=0))

    def cheapest_columns(
        self, clip: Clip, labels: Indices, n_clusters: int, extra: Floats
    ) -> tuple[Indices, Floats]:
        columns, costs, step = [], [], max(1, _CELLS_PER_BLOCK // self.n)
        for first in range(0, n_clusters, step):
            count = min(step, n_clusters - first)
            block = np.where((labels >= first) & (labels < first + count), labels - first, -1)
            sums = self._group_sums(clip, block, count) + extra
            columns.append(sums.argmin(axis=1))
            costs.append(sums.min(axis=1))
        return np.concatenate(columns), np.concatenate(costs)

    def implicit_messages(self, distinct: DistinctRows, *limits: float) -> ImplicitMessages:
        pool, budget = self.pool, Budget(_INDEX_SHARE * self.budget.limit)
        dataset = self.dataset if distinct.are_rows else self.dataset.among(distinct.firsts)
        return ImplicitMessages(index_of(dataset, pool, budget), distinct.weights, pool, *limits)

    def dense_pairs(self, distinct: DistinctRows) -> PairwiseDistances:
        return self.pairs if distinct.are_rows else self.dataset.among(distinct.firsts).pairs()
