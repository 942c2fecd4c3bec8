"""The kd-tree as an index. It falls back on brute force where its boxes would not prune."""

from functools import cached_property

import numpy as np

from covey._data.dataset import Dataset, is_bulky
from covey._distance.metrics.formula import Formula
from covey._distance.pairwise import Edges
from covey._distance.scans import nearest_in_regions
from covey._neighbors.components import Components
from covey._neighbors.cores import Cores
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.groups import Groups
from covey._neighbors.index import PAIRS_PER_ENTRY, NeighborIndex
from covey._neighbors.kd_tree.packets import PacketSearch
from covey._neighbors.kd_tree.regions import regions_of
from covey._neighbors.kd_tree.tree import DynamicKdSearch, ForeignSearch, KdTree
from covey._utils.arrays import Floats, Indices, Lists, Mask, index_range, renumbered
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import Rows, float_blocks, sample_of, widened

# A tree repays its building only over more queries than this.
_SCANNED_QUERIES = 100
# This many points are searched quickest as one leaf, by queries in any order.
_ONE_LEAF = 256
# In this many dimensions or fewer, boxes always prune.
_PRUNED_DIMS = 6
# Shares of the pairs. Brute force measures half of those of one set of points, for both their ends.
_SCAN_SHARE, _SUBQUADRATIC_SHARE = 0.6, 0.1
# The rows on which pruning is tried, and the cells to which they are cut down.
_MIN_SAMPLE, _SAMPLED_SHARE = 2048, 1 / 8
_MAX_SAMPLED_CELLS, _MIN_ROWS = 1 << 21, 256


def _tree_of(points: Rows, pool: ThreadPool) -> KdTree:
    return KdTree(widened(points), pool, leaf_size=_ONE_LEAF if len(points) <= _ONE_LEAF else None)


def share_in_boxes(points: Rows, formula: Formula, pool: ThreadPool) -> float:
    """The share of a sample's pairs that a kd-tree measures."""
    n, dims = points.shape
    if not formula.term.has_boxes:
        return 1.0
    affordable = max(_MAX_SAMPLED_CELLS // dims, _MIN_ROWS)
    count = min(max(_MIN_SAMPLE, int(_SAMPLED_SHARE * n)), affordable)
    return PacketSearch(_tree_of(sample_of(points, count), pool), formula).share_measured(1)


def boxes_prune(points: Rows, formula: Formula, pool: ThreadPool, share: float) -> bool:
    return share_in_boxes(points, formula, pool) < share


class KdTreeIndex(NeighborIndex):
    @classmethod
    def suits(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        """The tree copies the rows as float64, so for bulky ones it must earn that."""
        if (coordinates := dataset.coordinates()) is None:
            return False
        points, queries, formula = coordinates
        if dataset.centre_table is not None or not is_bulky(points.shape):
            return formula.term.has_boxes
        are_few = queries is not None and len(queries) <= _SCANNED_QUERIES
        return not are_few and boxes_prune(points, formula, pool, _SCAN_SHARE)

    @classmethod
    def suits_few_queries(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        if (coordinates := dataset.coordinates()) is None or dataset.shape[1] <= _ONE_LEAF:
            return False
        points, _, formula = coordinates
        return formula.term.has_boxes and (
            not is_bulky(points.shape) or boxes_prune(points, formula, pool, _SCAN_SHARE)
        )

    def _new_tree(self) -> KdTree:
        tree = _tree_of(self._coordinates.points, self.pool)
        if (centres := self.dataset.centre_table) is not None:
            tree.set_weights(centres.lightness[tree.order], centres.spread[tree.order])
        return tree

    @cached_property
    def _search(self) -> PacketSearch:
        tree = self._kept("tree", self._new_tree)
        return PacketSearch(tree, self._coordinates.formula, self.pool)

    def _order_of(self, queries: Floats | None) -> Indices | None:
        """One that keeps close queries together, where that matters."""
        if queries is None or self.dataset.shape[1] <= _ONE_LEAF:
            return None
        return KdTree(queries, self.pool).order

    def _is_scan_quicker(self, k: int) -> bool:
        if self.dataset.shape[0] <= _SCANNED_QUERIES:
            return self.dataset.centre_table is None and self.built is None
        points, queries, _ = self._coordinates
        may_not_prune = queries is None and points.shape[1] > _PRUNED_DIMS
        return may_not_prune and self.share_measured(k) >= _SCAN_SHARE

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        if labels is None and rows is not None:
            return self._nearest_to(rows, k)
        if labels is not None or self._is_scan_quicker(k):
            return super().nearest(k, rows, labels)
        queries = self._coordinates.queries
        parts = [None] if queries is None else float_blocks(queries)
        found = [self._search.nearest(k, part, self._order_of(part)) for part in parts]
        neighbors, costs = map(np.vstack, zip(*found, strict=True)) if found[1:] else found[0]
        return neighbors, costs

    @cached_property
    def _share_spared(self) -> float:
        is_narrow = self._coordinates.points.shape[1] <= _PRUNED_DIMS
        return 1.0 if is_narrow else 1 - self.share_measured(1)

    def _nearest_to(self, rows: Indices, k: int) -> Lists:
        points = self._coordinates.points
        entries = len(points) / PAIRS_PER_ENTRY
        if k >= entries or k >= entries * self._share_spared or self.dataset.centre_table:
            return super().nearest(k, rows)
        queries = widened(points.take(rows, axis=0))
        found, distances = self._search.nearest(k + 1, queries, self._order_of(queries))
        is_other = found != rows[:, None]
        is_other[is_other.all(axis=1), k] = False  # enough copies of the row come before it
        return found[is_other].reshape(-1, k), distances[is_other].reshape(-1, k)

    def nearest_across(
        self, k: int, is_second: Mask, radii: Floats, labels: Indices | None = None
    ) -> Lists:
        if labels is not None or self._is_scan_quicker(k):
            return super().nearest_across(k, is_second, radii, labels)
        return self.nearest(k)

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        if once and self._is_scan_quicker(1):
            return super().within(radius, budget, once)
        (_, queries, formula), edges = self._coordinates, Edges(self.pool.size, budget)
        rows = None if queries is None else widened(queries)
        self._search.within(formula.term_above(radius), edges, once, rows, self._order_of(rows))
        found = edges.graph(*self.dataset.shape)
        distances = formula.finish(found.distances)
        return found.where((distances <= radius) & (distances < np.inf))

    def dynamic(self, k: int) -> DynamicSearch:
        assert self.dataset.centre_table is not None
        return DynamicKdSearch(self.dataset.centre_table, self.pool, PacketSearch)

    def components(self, radius: float, cores: Cores | None = None) -> Components:
        points, _, formula = self._coordinates
        search = PacketSearch(KdTree(widened(points), self.pool), formula)
        return _KdComponents(search, formula, radius, cores)

    def nearest_groups(self, groups: Groups, k: int) -> Lists:
        if not self.is_subquadratic:
            return super().nearest_groups(groups, k)
        (points, _, formula), grouping = self._coordinates, groups.grouping
        regions = regions_of(points, formula, grouping, self.pool)
        by_region = grouping._replace(labels=renumbered(grouping.labels, regions.order.argsort()))
        pairs = Groups(by_region, groups.reduction).pairs(self.dataset, self.pool)
        return nearest_in_regions(pairs, regions, k, self.pool)

    @cached_property
    def is_subquadratic(self) -> bool:
        points, _, formula = self._coordinates
        return boxes_prune(points, formula, self.pool, _SUBQUADRATIC_SHARE)

    def share_measured(self, k: int) -> float:
        return self._search.share_measured(k)


class _KdComponents(Components):
    def __init__(
        self, search: PacketSearch, formula: Formula, radius: float, cores: Cores | None
    ) -> None:
        self.search, self.order = search, search.tree.order
        self.formula = formula if cores is None else None
        if cores is None:
            self.foreign = ForeignSearch(search, formula.term_above(radius))
            return
        places = np.empty_like(self.order)
        places[self.order] = index_range(len(places))
        nearest = renumbered(cores.first_denser()[self.order], places)
        self.foreign = ForeignSearch(search, radius, cores.distances[self.order], nearest)

    def nearest(self) -> Lists:
        neighbors, costs = self.foreign.nearest()
        return neighbors, costs if self.formula is None else self.formula.finish(costs.copy())

    def join(self, successor: Indices) -> None:
        self.foreign.join(successor)

    def measures_over(self, share: float) -> bool:
        tree, places = self.search.tree, self.foreign.open_places
        return (
            tree.dims > _PRUNED_DIMS
            and len(places) > share * tree.n
            and len(places) * self.search.share_measured(1, places) > share * tree.n
        )
