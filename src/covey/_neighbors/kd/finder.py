"""The search of a kd-tree, which falls back on a scan where its boxes would not prune."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey._core.arrays import Floats, Indices
from covey._core.graph import Graph
from covey._core.memory import Budget
from covey._core.team import Team
from covey._core.vectors import Rows, float_blocks, widened
from covey._metrics.formula import Formula
from covey._metrics.table import SQUARES
from covey._neighbors.finder import Components, Finder, Portion
from covey._neighbors.kd.components import ForeignSearch
from covey._neighbors.kd.packets import PacketSearch
from covey._neighbors.kd.tree import KdTree
from covey._neighbors.scan import PAIRS_AN_ENTRY, ScanBacked
from covey._pairs.edges import Edges

# A tree repays its building only over more queries than this.
SCANNED_QUERIES = 100
# This many points are searched quickest as one leaf, by queries in any order.
_ONE_LEAF = 256
# In this many dimensions or fewer, boxes always prune.
_PRUNED_DIMS = 6
# A scan measures half of the pairs of one set of points, each for both its ends.
SCAN_SHARE = 0.6


def search_of(points: Rows, formula: Formula, team: Team) -> PacketSearch:
    leaf_size = _ONE_LEAF if len(points) <= _ONE_LEAF else None
    return PacketSearch(KdTree(widened(points), team, leaf_size=leaf_size), formula)


def _query_order(points: Rows, queries: Floats | None, team: Team) -> Indices | None:
    """One that keeps close queries together, where that matters."""
    return None if queries is None or len(points) <= _ONE_LEAF else KdTree(queries, team).order


@dataclass
class KdFinder(ScanBacked):
    """For a formula whose term `has_boxes`."""

    points: Rows
    queries: Rows | None
    formula: Formula
    team: Team
    scan: Callable[[Team], Finder]

    @cached_property
    def _search(self) -> PacketSearch:
        return search_of(self.points, self.formula, self.team)

    @property
    def _n_queries(self) -> int:
        return len(self.points if self.queries is None else self.queries)

    def _is_scan_quicker(self, k: int) -> bool:
        if self._n_queries <= SCANNED_QUERIES:
            return True
        may_not_prune = self.queries is None and self.points.shape[1] > _PRUNED_DIMS
        return may_not_prune and self.share_measured(k) >= SCAN_SHARE

    def _nearest(self, k: int, finishes: bool) -> tuple[Indices, Floats]:
        found = [
            self._search.nearest(k, part, _query_order(self.points, part, self.team), finishes)
            for part in ([None] if self.queries is None else float_blocks(self.queries))
        ]
        neighbours, costs = map(np.vstack, zip(*found, strict=True)) if found[1:] else found[0]
        return neighbours, costs

    def nearest(self, k: int) -> tuple[Indices, Floats]:
        return self._scan.nearest(k) if self._is_scan_quicker(k) else self._nearest(k, True)

    @cached_property
    def _share_spared(self) -> float:
        return 1.0 if self.points.shape[1] <= _PRUNED_DIMS else 1 - self.share_measured(1)

    def nearest_to(self, rows: Indices, k: int) -> tuple[Indices, Floats]:
        entries = len(self.points) / PAIRS_AN_ENTRY
        if k >= entries or k >= entries * self._share_spared:
            return self._scan.nearest_to(rows, k)
        queries = widened(self.points.take(rows, axis=0))
        order = KdTree(queries, self.team).order
        found, distances = self._search.nearest(k + 1, queries, order, finishes=True)
        is_other = found != rows[:, None]
        is_other[is_other.all(axis=1), k] = False  # enough copies of the row come before it
        return found[is_other].reshape(-1, k), distances[is_other].reshape(-1, k)

    def nearest_for(self, portion: Portion) -> tuple[Indices, Floats]:
        if portion.labels is not None or self._is_scan_quicker(portion.k):
            return self._scan.nearest_for(portion)
        neighbours, distances = self._nearest(portion.k, True)
        return neighbours[portion.rows], distances[portion.rows]

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        if once and self._is_scan_quicker(1):
            return self._scan.within(radius, budget, once)
        edges = Edges(self.team.size, budget)
        queries = None if self.queries is None else widened(self.queries)
        order = _query_order(self.points, queries, self.team)
        self._search.within(self.formula.term_above(radius), edges, once, queries, order)
        found = edges.graph(self._n_queries, len(self.points))
        distances = self.formula.finish(found.distances)
        return found.where((distances <= radius) & (distances < np.inf))

    def components(self, radius: float) -> Components:
        search = PacketSearch(KdTree(widened(self.points), self.team), self.formula)
        return _KdComponents(search, self.formula, radius)

    def share_measured(self, k: int) -> float:
        return self._search.share_measured(k)


class _KdComponents(Components):
    def __init__(self, search: PacketSearch, formula: Formula, radius: float) -> None:
        self.search, self.formula, self.order = search, formula, search.tree.order
        self.foreign = ForeignSearch(search, formula.term_above(radius))

    def nearest(self) -> tuple[Indices, Floats]:
        neighbours, terms = self.foreign.nearest()
        return neighbours, self.formula.finish(terms.copy())

    def join(self, successor: Indices) -> None:
        self.foreign.join(successor)

    def measures_over(self, share: float) -> bool:
        tree, places = self.search.tree, self.foreign.open_places
        return (
            tree.dims > _PRUNED_DIMS
            and len(places) > share * tree.n
            and len(places) * self.search.share_measured(1, places) > share * tree.n
        )


def nearest_by_ward(centres: Floats, sizes: Floats, queries: Rows, team: Team) -> Indices:
    """For each query, the centre of that size whose sum of squares it would raise least."""
    search = search_of(centres, SQUARES, team)
    search.tree.set_weights(0.5 / sizes[search.tree.order], np.zeros(len(sizes)))
    parts = float_blocks(queries)
    return np.concatenate([search.cheapest(p, _query_order(centres, p, team)) for p in parts])
