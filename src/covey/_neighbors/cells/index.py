"""CellIndex: the index that may miss neighbors, so long as it finds a stated share of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from covey._data.dataset import Dataset, coordinates_of
from covey._distance.scans import add_to_lists
from covey._neighbors.cells.cells import Cells, numbers
from covey._neighbors.cells.effort import Effort
from covey._neighbors.cells.joins import KeyedLists, ListedSearch
from covey._neighbors.cells.partition import Partition, tight_groups
from covey._neighbors.cells.sample import SEED, sample_size
from covey._neighbors.cells.scanner import Rounding, Scanner
from covey._neighbors.cells.search import CellSearch, search_bytes
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.index import NeighborIndex
from covey._neighbors.kd_tree.index import share_in_boxes
from covey._neighbors.quantized.index import is_quantizable
from covey._neighbors.recall import Recall
from covey._utils.arrays import Indices, Lists, index_range, no_neighbors
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# The rows from which the cells are made: for each, and as a share of all.
_TRAINED_PER_CELL, _MAX_TRAINED_SHARE = 48, 1 / 8
# A pair that a kd-tree measures takes as long as this many in a tile.
_BOXED_PAIR = 10
# A tight group with fewer rows than so many cells, or lists, is not searched apart.
_MIN_TIGHT_CELLS, _MIN_TIGHT_LISTS = 2, 4
# A tight group with more than this share of the rows would be no clearer from its own origin.
_MAX_TIGHT_SHARE = 0.9
# Beyond these, rows have no 32-bit number, and weights no float32.
_MAX_ROWS, _MAX_WEIGHT_RATIO = 1 << 31, 2.0**30
# So few are always searched exactly.
_FEW_ROWS = 5000
# Enough for a tight group that has become too small to be searched apart.
_MIN_LATER_PROBES = 4
# A centre may merge beyond its list's last cost, by this many times the share that may be missed,
# up to that. Each search then serves half as many merges again.
_SLACK_PER_MISS, _MAX_SLACK = 3, 0.3


@dataclass
class CellIndex(NeighborIndex):
    """Among the points alone. `exact` gives the index for what it would do no quicker."""

    recall: Recall
    exact: Callable[[Dataset, ThreadPool, Budget], NeighborIndex]
    # Once it has been searched: that, and each tight group's rows with their own index.
    _search: CellSearch | None = field(default=None, init=False)
    _tight: list[tuple[Indices, "CellIndex"]] = field(default_factory=list, init=False)
    # Those that the first search of centres took.
    _n_probes: int = field(default=0, init=False)

    def _part(self, rows: Indices) -> Dataset:
        """In this process."""
        return self.dataset.among(rows)

    def _among(self, rows: Indices) -> "CellIndex":
        return CellIndex(self._part(rows), self.pool, self.budget, replace(self.recall), self.exact)

    def _scanner(self, rounding: Rounding) -> Scanner:
        return Scanner(self.dataset, self.pool, rounding)

    @cached_property
    def _exact(self) -> NeighborIndex:
        return self.exact(self.dataset, self.pool, self.budget)

    @cached_property
    def _effort(self) -> Effort | None:
        """None unless the points can be bytes."""
        n, one = self.dataset.shape[0], self._part(index_range(1))
        if not _FEW_ROWS < n < _MAX_ROWS or not is_quantizable(one):
            return None
        return Effort(n, coordinates_of(one).points.shape[1], n / 2, self.recall.scale)

    def may_approximate(self, k: int) -> bool:
        return self._effort is not None and self._effort.may_pay(sample_size(self.recall.asked), k)

    def _trained(self, effort: Effort) -> Dataset | None:
        """The rows from which the cells are made, unless they cannot be bytes."""
        count = effort.n * _trained_per_cell(effort) // effort.cell_size
        drawn = np.random.default_rng([SEED, 0]).choice(effort.n, count, replace=False)
        return trained if is_quantizable(trained := self._part(np.sort(drawn))) else None

    def _steered(self, k: int, radius: float = 0) -> CellSearch | None:
        """For the k nearest, or with 0, for a radius. A sample will choose its probes."""
        if (effort := self._effort) is None or not self.may_approximate(k):
            return None
        if (trained := self._trained(effort)) is None:
            return None
        (points, _, formula), centres = coordinates_of(trained), trained.centre_table
        boxed = _BOXED_PAIR * share_in_boxes(points, formula, self.pool)
        effort = replace(effort, exact_pairs=effort.exact_pairs * min(2 * boxed, 1))
        weights = np.ones(1) if centres is None else centres.lightness
        if not effort.may_pay(0, k) or weights.max() > _MAX_WEIGHT_RATIO * weights.min():
            return None
        return self._in_cells(trained, effort, k, radius)

    def _with_probes(self, k: int, n_probes: int) -> CellSearch | None:
        """None if so many would cover a quarter of the rows."""
        if (effort := self._effort) is None or effort.n <= 4 * n_probes * effort.cell_size:
            return None
        trained = self._trained(effort)
        return None if trained is None else self._in_cells(trained, effort, k)

    def _in_cells(
        self, trained: Dataset, effort: Effort, k: int, radius: float = 0
    ) -> CellSearch | None:
        n, n_trained = effort.n, trained.shape[0]
        scanner = self._scanner(rounding := Rounding.of(trained))
        self.budget.require(
            search_bytes(n, effort.dims * scanner.holds_rows, k, self.recall.asked),
            f"a search of {n} points at a recall",
            "pass fewer rows or columns",
        )
        with self.pool.part(0.05):
            self.pool.stage("cells", None)
            table = rounding.bytes_of(trained, self.pool)
            cells, counts = Cells.of(table, numbers(n_trained), _trained_per_cell(effort))
        sizes = counts.astype(float) * (n / n_trained)
        min_size = max(_MIN_TIGHT_CELLS * effort.cell_size, _MIN_TIGHT_LISTS * k)
        groups = tight_groups(scanner, cells, sizes, min_size, radius)
        partition = Partition(scanner, cells, sizes, effort.cell_size, groups)
        if partition.largest_tight_group > _MAX_TIGHT_SHARE * n:
            return None
        return CellSearch(partition, effort, self.recall.asked, self.recall.is_judged)

    def _parts(self, search: CellSearch) -> list[tuple[Indices, "CellIndex"]]:
        return [(rows, self._among(rows)) for rows in search.partition.tight_rows()]

    def _record(self, search: CellSearch, tight: list[tuple[Indices, "CellIndex"]]) -> None:
        self.recall.is_used = True
        if self.recall.is_judged:
            gains = (len(rows) * (part.recall.reached - search.reached) for rows, part in tight)
            self.recall.reached = min(search.reached + sum(gains) / self.dataset.shape[0], 1.0)

    def approximate(self, k: int) -> Lists | None:
        sought = max(k, self.recall.n_nearest)
        search = self._steered(sought)
        if search is None or (lists := search.nearest(sought, k)) is None:
            return None
        self._search, self._tight = search, self._parts(search)
        for rows, part in self._tight:
            _add(lists, rows, part.lists(min(k, len(rows) - 1)), rows)
        self._record(search, self._tight)
        return lists

    def lists(self, k: int) -> Lists:
        """Copies need no pass of their own, as many make a tight group."""
        return self.approximate(k) or self._exact.lists(k)

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        if rows is None and labels is None:
            return self.lists(k)
        if self._search is None or labels is None:
            return self._exact.nearest(k, rows, labels)
        rows = index_range(len(labels)) if rows is None else rows
        lists = no_neighbors(len(rows), k)
        for members, part in self._tight:
            _, places, own = np.intersect1d(rows, members, True, return_indices=True)
            if len(own) and np.ptp(labels[members]):
                _add(lists, places, part.nearest(k, own, labels[members]), members)
        left = np.flatnonzero(lists[0][:, -1] < 0)
        lists[0][left], lists[1][left] = self._search.nearest_apart(k, rows[left], labels)
        return lists

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        search = self._steered(0, radius)
        if search is None or (graph := search.within(radius, budget)) is None:
            return self._exact.within(radius, budget, once)
        parts, tight = [(graph.rows, graph.columns, graph.distances)], self._parts(search)
        for rows, part in tight:
            budget = budget.less(3 * sum(array.nbytes for array in parts[-1]))
            found = part.within(radius, budget, once=True)
            parts.append((rows[found.rows], rows[found.columns], found.distances))
        if tight:
            graph = Graph.of_parts(parts, graph.n_rows)
        self._record(search, tight)
        return graph if once else graph.both_ways()

    def approximate_dynamic(self, slots: Indices, is_limited: bool) -> DynamicSearch | None:
        """Only the first search is steered by a sample. The later ones take as many probes."""
        is_first, k = not self._n_probes, self.recall.n_nearest
        index = self if is_first else self._among(slots)
        search = index._steered(k) if is_first else index._with_probes(k, self._n_probes)
        if search is None:
            return None
        if (lists := search.keyed(k) if is_first else search.probed(self._n_probes)) is None:
            return None
        tight, centres = index._parts(search), self.dataset.centre_table
        assert centres is not None
        dynamic = search.scanner.listed(lists, centres, slots)
        for rows, part in tight:
            _add_keys(lists, dynamic, part.lists(min(lists.length, len(rows) - 1)), rows)
        if is_first:
            self._record(search, tight)
            self._n_probes = max(search.n_probes, _MIN_LATER_PROBES)
        slack = min(_SLACK_PER_MISS * (1 - self.recall.asked), _MAX_SLACK)
        dynamic.begin(1 if is_limited else 1 + slack)
        return dynamic


def _trained_per_cell(effort: Effort) -> int:
    return min(_TRAINED_PER_CELL, int(_MAX_TRAINED_SHARE * effort.cell_size))


def _add(lists: Lists, places: Indices, found: Lists, rows: Indices) -> None:
    """To the lists in these places, those that were found among these rows."""
    edges = Graph.of_lists(*found, len(rows))
    add_to_lists(*lists, places[edges.rows], rows[edges.columns], edges.distances)


def _add_keys(lists: KeyedLists, search: ListedSearch, found: Lists, rows: Indices) -> None:
    edges, places = Graph.of_lists(*found, len(rows)), rows.astype(np.int32)
    keys = (edges.distances * search.key_per_cost).astype(np.float32)
    lists.add(places[edges.rows], keys, places[edges.columns])
