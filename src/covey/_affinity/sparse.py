"""The problem for a sparse matrix, in which an absent pair is forbidden."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey._affinity.duplicates import DistinctRows
from covey._affinity.messages import ImplicitMessages
from covey._affinity.problem import Clip, Problem
from covey._distance.pairwise import PairwiseDistances
from covey._distance.scans import MatrixDistances, nearest_first
from covey._utils.arrays import (
    Floats,
    Indices,
    index_full,
    index_range,
    index_zeros,
    least_in_groups,
)
from covey._utils.graph import Graph


@dataclass(frozen=True)
class SparseProblem(Problem):
    edges: Graph

    @cached_property
    def _rows(self) -> Indices:
        return self.edges.rows

    @cached_property
    def _weighted(self) -> Floats:
        return self.edges.distances * self.weights[self._rows]

    def distance_quantile(self, q: float) -> float | None:
        return float(np.quantile(self.edges.distances, q)) if len(self._rows) else None

    def nearest(self, exemplars: Indices, k: int) -> tuple[Indices, Floats]:
        return self.edges.nearest_among(exemplars, k)

    def column(self, k: int) -> Floats:
        return self.nearest(index_full(1, fill=k), 1)[1][:, 0]

    def within_sums(self, labels: Indices, n_clusters: int) -> Floats:
        inside = labels[self._rows] == labels[self.edges.columns]
        columns = self.edges.columns[inside]
        reaches_all = np.bincount(columns, minlength=self.n) == np.bincount(labels)[labels] - 1
        return np.where(reaches_all, np.bincount(columns, self._weighted[inside], self.n), np.inf)

    def _sums(self, clip: Clip, labels: Indices) -> tuple[Indices, Indices, Floats]:
        """(cluster, k, cost) wherever some row of the cluster is k or may take k."""
        n, rows = self.n, np.concatenate([self._rows, index_range(self.n)])
        low, high, offset = (values[self._rows] for values in clip)
        costs = np.concatenate([np.clip(self._weighted, low, high) - offset, np.zeros(n)])
        keys = labels[rows] * n + np.concatenate([self.edges.columns, index_range(n)])
        keys, place = np.unique(keys, return_inverse=True)
        clusters, columns = np.divmod(keys, n)
        # A row with no pair to k pays its highest cost. Infinite ones are counted, not summed.
        is_stuck = np.isinf(clip.high)
        absent = np.where(is_stuck, 0, clip.high - clip.offset)
        sums = np.bincount(labels, absent)[clusters] + np.bincount(place, costs - absent[rows])
        stuck = np.bincount(labels, is_stuck)[clusters] - np.bincount(place, is_stuck[rows])
        return clusters, columns, np.where(stuck > 0, np.inf, sums)

    def column_sums(self, clip: Clip) -> Floats:
        return self._sums(clip, index_zeros(self.n))[2]

    def cheapest_columns(
        self, clip: Clip, labels: Indices, n_clusters: int, extra: Floats
    ) -> tuple[Indices, Floats]:
        clusters, columns, costs = self._sums(clip, labels)
        costs += extra[columns]
        best = least_in_groups(costs, clusters, n_clusters)
        return columns[best], costs[best]

    def implicit_messages(self, distinct: DistinctRows, *limits: float) -> ImplicitMessages:
        messages = ImplicitMessages(None, self.weights, self.pool, *limits)
        messages.store(nearest_first(self.edges, self.pool))
        return messages

    def dense_pairs(self, distinct: DistinctRows) -> PairwiseDistances:
        matrix = np.full((self.n, self.n), np.inf)
        matrix[self._rows, self.edges.columns] = self.edges.distances
        return MatrixDistances(matrix, self.n, symmetric=False)
