"""Graph: the one sparse structure, for a user's matrix, connectivity or a search's answer."""

from dataclasses import dataclass

import numpy as np

from covey._utils.arguments import require
from covey._utils.arrays import (
    Floats,
    Indices,
    Lists,
    Mask,
    index_full,
    index_range,
    no_neighbors,
    run_starts,
)
from covey._utils.graph_walks import pairs_once, spanning_edges
from covey._utils.saving import saved_as


@saved_as("graph")
@dataclass(frozen=True)
class Graph:
    """Row i's edges lead to ``columns[starts[i]:starts[i + 1]]``, in any order.

    Kernels trust these arrays, so no graph exists without being checked.
    """

    starts: Indices
    columns: Indices
    distances: Floats
    n_columns: int

    def __post_init__(self) -> None:
        starts, columns = self.starts, self.columns
        require(
            starts.dtype == columns.dtype == np.intp
            and self.distances.dtype == np.float64
            and starts[0] == 0
            and (starts[-1],) == columns.shape == self.distances.shape
            and np.all(starts[:-1] <= starts[1:]),
            "a graph's starts must rise from 0 to the number of its edges",
        )
        require(
            not len(columns) or 0 <= columns.min() <= columns.max() < self.n_columns,
            "a graph's edge leads beyond its columns",
        )

    @classmethod
    def of_lists(cls, columns: Indices, distances: Floats, n_columns: int) -> "Graph":
        """From a list of equal length for each row, in which -1 is no edge."""
        is_edge = columns >= 0
        if is_edge.all():
            starts = index_range(len(columns) + 1) * columns.shape[1]
            return cls(starts, columns.ravel(), distances.ravel(), n_columns)
        starts = run_starts(is_edge.sum(axis=1))
        return cls(starts, columns[is_edge], distances[is_edge], n_columns)

    @classmethod
    def of_pairs(cls, rows: Indices, columns: Indices, distances: Floats, n: int) -> "Graph":
        """Each pair once, from its lower row, in order, and with no loops: an undirected graph."""
        return cls(*pairs_once(n, rows, columns, distances, (np.inf, 0, 0))[0], n)

    @classmethod
    def of_parts(cls, parts: list[tuple[Indices, Indices, Floats]], n: int) -> "Graph":
        """As `of_pairs`, from several lists of those."""
        rows, columns, distances = map(np.concatenate, zip(*parts, strict=True))
        return cls.of_pairs(rows, columns, distances, n)

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @property
    def rows(self) -> Indices:
        """By edge."""
        return np.repeat(index_range(self.n_rows), np.diff(self.starts))

    @property
    def degrees(self) -> Indices:
        """The edges from and to each row of a square graph."""
        return np.diff(self.starts) + np.bincount(self.columns, minlength=self.n_rows)

    def components(self) -> Indices:
        """For each row of a square graph, the first that it is connected to."""
        return spanning_edges(self.n_rows, self.rows, self.columns)[1]

    def renamed(self, numbers: Indices, n: int) -> "Graph":
        """The undirected graph of n rows in which row i has become numbers[i]."""
        return Graph.of_pairs(numbers[self.rows], numbers[self.columns], self.distances, n)

    def take(self, rows: Indices) -> "Graph":
        """The undirected graph of these rows alone."""
        numbers = index_full(self.n_rows, fill=-1)
        numbers[rows] = index_range(len(rows))
        inside = self.where((numbers[self.rows] >= 0) & (numbers[self.columns] >= 0))
        return inside.renamed(numbers, len(rows))

    def among(self, start: int, stop: int) -> "Graph":
        """These rows, whose edges must all stay among them."""
        starts, edges = self.starts[start : stop + 1], slice(self.starts[start], self.starts[stop])
        columns = self.columns[edges] - start
        return Graph(starts - starts[0], columns, self.distances[edges], stop - start)

    def where(self, keep: Mask) -> "Graph":
        if keep.all():
            return self
        starts = run_starts(keep)[self.starts]
        return Graph(starts, self.columns[keep], self.distances[keep], self.n_columns)

    def both_ways(self) -> "Graph":
        """With each edge's reverse; where both exist, the shorter counts."""
        n, rows = self.n_rows, self.rows
        cells, place = np.unique(
            np.concatenate([rows * n + self.columns, self.columns * n + rows]), return_inverse=True
        )
        distances = np.full(len(cells), np.inf)
        np.minimum.at(distances, place, np.tile(self.distances, 2))
        return Graph(np.searchsorted(cells, index_range(n + 1) * n), cells % n, distances, n)

    def nearest_among(self, chosen: Indices, k: int) -> Lists:
        """Each row's k nearest of the chosen columns, by their place in that list, or (-1, inf)."""
        n, place = self.n_rows, index_full(self.n_columns, fill=-1)
        place[chosen] = index_range(len(chosen))
        edges = self.where(place[self.columns] >= 0)
        rows = edges.rows
        order = np.lexsort((edges.distances, rows))
        ranks = index_range(len(rows)) - edges.starts[rows]
        (nearest, distances), kept = no_neighbors(n, k), ranks < k
        nearest[rows[kept], ranks[kept]] = place[edges.columns[order[kept]]]
        distances[rows[kept], ranks[kept]] = edges.distances[order[kept]]
        return nearest, distances
