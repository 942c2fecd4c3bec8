"""The problem for a sparse matrix, in which an absent pair is forbidden."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey._affinity.implicit import ImplicitMessages
from covey._affinity.problem import Clip, Problem
from covey._core.arrays import Floats, Indices, Table, identity, indices, least_in_groups
from covey._core.points import as_floats
from covey._core.rounding import largest_finite, typical_rounding
from covey._core.sparse import checked_sparse, summed_entries
from covey._proximity.matrix_pairs import MatrixPairs
from covey._proximity.pairs import Pairs
from covey._proximity.search import Neighbourhoods


def stored_distances(
    matrix: Table, kind: str, argument: str, skip_diagonal: bool
) -> Neighbourhoods:
    """The stored entries that allow a pair, zeros included, with similarities negated."""
    rows = summed_entries(checked_sparse(matrix, argument))
    values = as_floats(rows.data, argument)
    edges = Neighbourhoods(
        rows.indptr.astype(np.intp),
        rows.indices.astype(np.intp),
        values if kind == "distances" else 0.0 - values,
    )
    if skip_diagonal:
        edges = edges.where(edges.rows != edges.columns)
    distances, least = edges.distances, -float(np.finfo(np.float64).max)
    if kind == "distances":
        least = -typical_rounding(distances, largest_finite(distances))
    bad = ~(distances >= least)
    if bad.any():
        at = bad.argmax()
        row, column = edges.rows[at], edges.columns[at]
        raise ValueError(
            f"{argument} holds {rows[row, column]} at row {row}, column {column}; NaN, a negative "
            "distance and a similarity of inf are not allowed"
        )
    if kind == "distances":
        np.maximum(distances, 0, out=distances)
    return edges.where(distances < np.inf)


def nearest_stored(
    edges: Neighbourhoods, chosen: Indices, width: int, k: int
) -> tuple[Indices, Floats]:
    """Each row's k nearest among the chosen columns, by their place in that list."""
    n, place = len(edges.starts) - 1, indices(width, fill=-1)
    place[chosen] = identity(len(chosen))
    edges = edges.where(place[edges.columns] >= 0)
    rows = edges.rows
    order, ranks = np.lexsort((edges.distances, rows)), identity(len(rows)) - edges.starts[rows]
    nearest, distances, kept = indices(n, k, fill=-1), np.full((n, k), np.inf), ranks < k
    nearest[rows[kept], ranks[kept]] = place[edges.columns[order[kept]]]
    distances[rows[kept], ranks[kept]] = edges.distances[order[kept]]
    return nearest, distances


@dataclass(frozen=True)
class SparseProblem(Problem):
    edges: Neighbourhoods

    @cached_property
    def _rows(self) -> Indices:
        return self.edges.rows

    @cached_property
    def _weighted(self) -> Floats:
        return self.edges.distances * self.weights[self._rows]

    def distance_quantile(self, q: float) -> float | None:
        return float(np.quantile(self.edges.distances, q)) if len(self._rows) else None

    def nearest(self, exemplars: Indices, k: int) -> tuple[Indices, Floats]:
        return nearest_stored(self.edges, exemplars, self.n, k)

    def column(self, k: int) -> Floats:
        return self.nearest(indices(1, fill=k), 1)[1][:, 0]

    def within_sums(self, labels: Indices, n_clusters: int) -> Floats:
        inside = labels[self._rows] == labels[self.edges.columns]
        columns = self.edges.columns[inside]
        reaches_all = np.bincount(columns, minlength=self.n) == np.bincount(labels)[labels] - 1
        return np.where(reaches_all, np.bincount(columns, self._weighted[inside], self.n), np.inf)

    def _sums(self, clip: Clip, labels: Indices) -> tuple[Indices, Indices, Floats]:
        """(cluster, k, cost) wherever some row of the cluster is k or may take k."""
        n, rows = self.n, np.concatenate([self._rows, identity(self.n)])
        low, high, offset = (values[self._rows] for values in clip)
        costs = np.concatenate([np.clip(self._weighted, low, high) - offset, np.zeros(n)])
        keys = labels[rows] * n + np.concatenate([self.edges.columns, identity(n)])
        keys, place = np.unique(keys, return_inverse=True)
        clusters, columns = np.divmod(keys, n)
        # A row with no pair to k pays its highest cost. Infinite ones are counted, not summed.
        is_stuck = np.isinf(clip.high)
        absent = np.where(is_stuck, 0, clip.high - clip.offset)
        sums = np.bincount(labels, absent)[clusters] + np.bincount(place, costs - absent[rows])
        stuck = np.bincount(labels, is_stuck)[clusters] - np.bincount(place, is_stuck[rows])
        return clusters, columns, np.where(stuck > 0, np.inf, sums)

    def column_sums(self, clip: Clip) -> Floats:
        return self._sums(clip, indices(self.n))[2]

    def cheapest_columns(
        self, clip: Clip, labels: Indices, n_clusters: int, extra: Floats
    ) -> tuple[Indices, Floats]:
        clusters, columns, costs = self._sums(clip, labels)
        costs += extra[columns]
        best = least_in_groups(costs, clusters, n_clusters)
        return columns[best], costs[best]

    def implicit_messages(self, damping: float, most_stored: float) -> ImplicitMessages:
        messages = ImplicitMessages(None, self.weights, damping, self.team, most_stored)
        messages.store(*self.edges)
        return messages

    def dense_pairs(self) -> Pairs:
        matrix = np.full((self.n, self.n), np.inf)
        matrix[self._rows, self.edges.columns] = self.edges.distances
        return MatrixPairs(matrix, self.n, symmetric=False)
