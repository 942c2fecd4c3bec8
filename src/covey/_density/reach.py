"""DBSCAN's core rows, their clusters and their borders (Ester and others, 1996).

Where few pairs are within the radius, they are read from the graph of those. Otherwise the core
rows' clusters are those of single linkage by mutual reachability, which stores no pairs.
"""

import sys
from typing import NamedTuple

import numpy as np

from covey._data.dataset import Dataset
from covey._inputs.points import PointSet
from covey._linkage import plan
from covey._linkage.build import by_engine
from covey._linkage.engines.close_pairs import close_pairs
from covey._linkage.merges import Merges
from covey._linkage.params import LinkageParams
from covey._neighbors.cores import ALMOST, neighborhood_weights, search_until_settled
from covey._utils.arrays import Floats, Indices, Lists, Mask, group_totals, index_full, index_range
from covey._utils.graph import Graph
from covey._utils.graph_walks import spanning_edges


def _radius(params: LinkageParams) -> float:
    """An infinite distance makes no neighbor."""
    return min(params.max_height, sys.float_info.max)


class Reach(NamedTuple):
    is_core: Mask
    # Edges that connect each cluster's core rows, and no others.
    links: Merges
    # From rows that are not core: edges to core rows within the radius, the shortest among them.
    borders: Merges
    # If there are copies, only the first of each has edges.
    first_copies: Indices | None = None

    @classmethod
    def of_graph(cls, params: LinkageParams, graph: Graph, is_directed: bool = False) -> "Reach":
        """It has each pair once, unless it `is_directed`. A weight may be 0, or negative."""
        assert params.density is not None
        graph = graph.where(graph.distances <= _radius(params))
        totals = neighborhood_weights(graph, params.sizes, is_directed)
        is_core = totals >= ALMOST * params.density.min_samples
        there = Merges(graph.rows, graph.columns, graph.distances)
        ways = [there] if is_directed else [there, Merges(there.second, there.first, there.heights)]
        is_link = is_core[there.first] & is_core[there.second]
        borders = [way.take(np.flatnonzero(~is_link & is_core[way.second])) for way in ways]
        return cls(is_core, there.take(np.flatnonzero(is_link)), Merges.joined(borders))

    @classmethod
    def of(cls, params: LinkageParams, dataset: Dataset) -> "Reach":
        """The radius is the `max_height`."""
        first = dataset.first_copies()
        if first is None or np.array_equal(first, index_range(params.n)):
            return cls._of_distinct(params, dataset)
        fewer = params.without_copies(first)
        assert fewer.rows is not None
        found = cls._of_distinct(fewer, dataset.take(fewer.rows))
        is_core = found.is_core[fewer.rows.searchsorted(first)]
        return cls(
            is_core, found.links.renamed(fewer.rows), found.borders.renamed(fewer.rows), first
        )

    @classmethod
    def _of_distinct(cls, params: LinkageParams, dataset: Dataset) -> "Reach":
        graph = close_pairs(params, dataset) if plan.has_few_close_pairs(params, dataset) else None
        if graph is not None:
            return cls.of_graph(params, graph)
        merges, radius = by_engine(params, dataset), _radius(params)
        assert params.cores is not None
        is_core, borders = params.cores.distances <= radius, [Merges.none()]

        def settle(rows: Indices, lists: Lists) -> Mask:
            others, distances = lists
            to_cores = np.where(is_core[others], distances, np.inf)
            least = to_cores.min(axis=1, initial=radius)
            is_sure = distances[:, -1] > least
            at = np.nonzero((to_cores == least[:, None]) & is_sure[:, None])
            borders.append(Merges(rows[at[0]], others[at], distances[at]))
            return np.asarray(is_sure)

        rows, (others, distances) = np.flatnonzero(~is_core), params.cores.lists
        rows, k = rows[~settle(rows, (others[rows], distances[rows]))], 2 * others.shape[1]
        if len(rows):
            search = params.index_of(dataset).nearest
            search_until_settled(search, dataset.shape, rows, k, settle, params.budget)
        links = merges.take(np.flatnonzero(merges.heights <= radius))
        return cls(is_core, links, Merges.joined(borders))

    def labels(self, weights: Floats, points: PointSet | None) -> tuple[Indices, Indices]:
        """Clusters are numbered by their first core row. With those come the core rows, in the
        order in which they take a border row that is equally near to several."""
        n, cores = len(self.is_core), np.flatnonzero(self.is_core)
        copies = index_range(n) if self.first_copies is None else self.first_copies
        first = spanning_edges(n, self.links.first, self.links.second)[1][copies]
        is_first = self.is_core & (first == index_range(n))
        labels = np.where(self.is_core, (np.cumsum(is_first) - 1)[first], -1)
        (rows, near, distances), least = self.borders, np.full(n, np.inf)
        np.minimum.at(least, rows, distances)
        rows, near, _ = self.borders.take(np.flatnonzero(distances == least[rows]))
        labels[rows] = labels[near]
        is_tied = np.isin(rows, rows[labels[rows] != labels[near]])
        rows, near = rows[is_tied], near[is_tied]
        tied = _in_order(
            np.unique(near), labels, group_totals(labels[cores], weights[cores]), points
        )
        ranks, best = index_full(n, fill=-1), index_full(n, fill=n)
        ranks[tied] = index_range(len(tied))
        np.minimum.at(best, rows, ranks[near])
        labels[rows] = labels[tied[best[rows]]]
        return labels[copies], np.append(tied, cores[ranks[cores] < 0])


def _in_order(rows: Indices, labels: Indices, totals: Floats, points: PointSet | None) -> Indices:
    """Those of the heavier clusters come first. Between equals the points' values decide, and only
    then their places, so that the order of the rows does not matter."""
    digests = np.array([0 if points is None else points.digest(row) for row in rows])
    return rows[np.lexsort((digests, -totals.astype(np.float32)[labels[rows]]))]
