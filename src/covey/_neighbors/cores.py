"""Core distances: how far each point must look to find `min_samples` rows, itself among them.

The mutual reachability of two points is the greatest of their distance and their core distances
(Campello, Moulavi and Sander, 2013). A weight counts as that many rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from covey._distance.scans import nearest_first
from covey._utils.arguments import as_count, as_real, require
from covey._utils.arrays import (
    Floats,
    Indices,
    Lists,
    Mask,
    group_totals,
    index_full,
    index_range,
    no_neighbors,
)
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

# From k and some rows, or None for all, to the k nearest of each.
Search: TypeAlias = Callable[[int, Indices | None], Lists]

# Of a list, with the copies that a search and its caller make.
BYTES_PER_ENTRY = 64
# A sum of weights reaches a count if it has this share of it, so their order does not matter.
ALMOST = 1 - 1e-12
# Of each list, at most so many entries outlast the search.
_MAX_KEPT = 32
_SAMPLED_WEIGHTS = 1000


@saved_as("density")
@dataclass
class Density:
    min_samples: int
    # scikit-learn divides the distances by this. Here the core distances are multiplied.
    alpha: float = 1.0
    # By row, once they are found; inf for a row that has too few others at a finite distance.
    cores: Floats | None = None

    def _check(self) -> None:
        as_count(self.min_samples, "min_samples")
        as_real(self.alpha, "alpha", above=0)
        require(self.cores is None or np.all(self.cores >= 0), "a core distance is damaged")

    def cores_of(self, n: int) -> Floats:
        cores = self.cores
        if cores is None or cores.shape != (n,):
            raise ValueError(f"the core distances are not those of {n} rows")
        return cores

    def list_length(self, weights: Floats | None) -> int:
        """That of the lists which show most rows' core distances."""
        usual = 1.0
        if weights is not None:
            sample = np.sort(weights[:: len(weights) // _SAMPLED_WEIGHTS + 1])
            usual = max(sample[len(sample) // 4], sample.mean() / 4) or 1.0
        return max(math.ceil(self.min_samples / usual) - 1, 1)

    def cores_in(self, lists: Lists, own: Floats | None, weights: Floats | None) -> Floats:
        """Of points with these lists and `own` weights; NaN where a list is too short to tell."""
        others, distances = lists
        if weights is None and distances.shape[1] >= self.min_samples - 1 > 0:
            return np.asarray(self.alpha * distances[:, self.min_samples - 2])
        lacking = np.full(len(others), ALMOST * self.min_samples) - (1 if own is None else own)
        found = np.ones(others.shape) if weights is None else weights.take(others)
        is_enough = (found.cumsum(axis=1, out=found) >= lacking[:, None]) | (others < 0)
        cores = self.alpha * distances[index_range(len(others)), is_enough.argmax(axis=1)]
        return np.asarray(np.where(lacking <= 0, 0, np.where(is_enough[:, -1], cores, np.nan)))


def search_until_settled(
    search: Search,
    shape: tuple[int, int],
    rows: Indices,
    k: int,
    settle: Callable[[Indices, Lists], Mask],
    budget: Budget,
) -> None:
    """Give `settle` the rows' lists, in parts that fit, and then lists that are twice as long for
    those that it could not settle. It must settle a list that has every point."""
    while len(rows):
        step, left = int(np.clip(budget.limit / (BYTES_PER_ENTRY * k), 1, len(rows))), []
        for part in np.split(rows, range(step, len(rows), step)):
            left.append(part[~settle(part, search(k, None if len(part) == shape[0] else part))])
        rows, k = np.concatenate(left), min(2 * k, shape[1] + 1)


class Cores(NamedTuple):
    """Each point's core distance, and the first of its nearest, which were found with that."""

    distances: Floats
    lists: Lists

    @classmethod
    def of(
        cls,
        density: Density,
        weights: Floats | None,
        search: Search,
        n: int,
        k: int,
        radius: float,
        budget: Budget,
        first: Lists | None = None,
    ) -> "Cores":
        """It begins with lists of k, unless the `first` are given. One above `radius` is inf."""
        k = min(k, n)
        kept = int(np.clip(budget.limit / (BYTES_PER_ENTRY * n), 1, min(k, _MAX_KEPT)))
        cores = cls(np.empty(n), (np.empty((n, kept), np.intp), np.empty((n, kept))))

        def settle(rows: Indices, lists: Lists) -> Mask:
            own, where = None if weights is None else weights[rows], rows if len(rows) < n else ...
            found = density.cores_in(lists, own, weights)
            least = np.where(np.isnan(found), density.alpha * lists[1][:, -1], found)
            found[least > radius] = np.inf
            cores.distances[where] = found
            for whole, part in zip(cores.lists, lists, strict=True):
                whole[where] = part[:, :kept]
            return ~np.isnan(found)

        rows = index_range(n)
        if first is not None:
            rows, k = rows[~settle(rows, first)], 2 * k
        search_until_settled(search, (n, n), rows, k, settle, budget)
        return cores

    def of_copies(self, numbers: Indices) -> "Cores":
        """Those of points that are copies of these, with no lists."""
        return Cores(self.distances[numbers], no_neighbors(len(numbers), 0))

    def first_denser(self) -> Indices:
        """For each point, the first in its list that it reaches at its own core distance, which no
        edge from it can be under; or -1."""
        cores, denser = self.distances, index_full(len(self.distances), fill=-1)
        rows = index_range(len(cores))
        for others, distances in zip(*(lists.T for lists in self.lists), strict=True):
            found = others[rows]
            is_denser = np.maximum(cores[found], distances[rows]) <= cores[rows]
            denser[rows[is_denser]], rows = found[is_denser], rows[~is_denser]
        return denser


def neighborhood_weights(graph: Graph, weights: Floats, is_directed: bool = False) -> Floats:
    """Each row's own, and those at the other ends of its edges."""
    ends = graph.rows, graph.columns
    ways = [ends] if is_directed else [ends, ends[::-1]]
    return weights + sum(group_totals(a, weights[b], len(weights)) for a, b in ways)


def search_in(graph: Graph, pool: ThreadPool) -> Search:
    """Among the edges of an undirected graph."""
    edges = nearest_first(graph.both_ways(), pool)

    def search(k: int, rows: Indices | None) -> Lists:
        rows = index_range(edges.n_rows) if rows is None else rows
        places = edges.starts[rows, None] + index_range(k)
        is_edge = places < edges.starts[rows + 1, None]
        others, distances = no_neighbors(len(rows), k)
        others[is_edge], distances[is_edge] = (
            of[places[is_edge]] for of in (edges.columns, edges.distances)
        )
        return others, distances

    return search
