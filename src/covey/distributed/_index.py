"""The workers' rows as a `Dataset`, and their search as a `NeighborIndex`."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import dask
import numpy as np

from covey._data.centres import DenseCentres
from covey._data.dataset import CentreDataset, Dataset
from covey._distance.grouping import Reduction
from covey._distance.pairwise import PairwiseDistances
from covey._inputs.points import PointSet
from covey._linkage.params import LinkageParams
from covey._neighbors.components import Components, ListedComponents
from covey._neighbors.cores import Cores
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.groups import Groups
from covey._neighbors.index import NeighborIndex
from covey._neighbors.kd_tree.index import KdTreeIndex
from covey._neighbors.registry import index_of
from covey._utils.arrays import Floats, Indices, Lists, group_rows, group_sizes, index_range
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey.distributed import _searches
from covey.distributed._blocks import Block, CentreBlock, GroupBlock
from covey.distributed._searches import Placed
from covey.distributed._tables import Rows, SentMetric, as_it_is

# Of a block that is to be a side of a matrix, whose cells are then 134 MB.
_MAX_SIDE = 1 << 12


def _made(kind: type[Block], points: PointSet, fields: tuple[Any, ...]) -> Block:
    return kind(points, *fields)


@dataclass
class DaskDataset(Dataset):
    """Some rows of a table that the workers hold. Only their tasks can measure a pair."""

    table: Rows
    measuring: SentMetric
    # The table's row for each point.
    rows: Indices

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows)

    def pairs(self) -> PairwiseDistances:
        raise NotImplementedError

    def take(self, rows: Indices) -> "DaskDataset":
        return replace(self, rows=self.rows[rows])

    def placed(self, kind: type[Block], numbers: Indices, points: Indices, *more: Any) -> Placed:
        """A block of some items, which are these points or stand for them."""
        fields = as_it_is((numbers, self.measuring, *more))
        block = dask.delayed(_made)(kind, self.table.take(self.rows[points]), fields)
        return Placed(block, numbers)

    def index_for(self, params: LinkageParams, dataset: Dataset) -> NeighborIndex:
        """For a linkage, whose points are here too. What is far from quadratic stays here."""
        local = index_of(dataset, params.pool, params.budget)
        given = self if params.rows is None else self.take(params.rows), params.pool, params.budget
        if dataset.centre_table is not None:
            return DaskCentreIndex(*given, local) if local.is_batched else local
        return local if local.is_subquadratic else DaskIndex(*given, local)


@dataclass
class DaskIndex(NeighborIndex):
    """Among the points alone. Its tasks each search two blocks, by the local indexes."""

    dataset: DaskDataset
    # The index that it stands in for, if the points are here too.
    local: NeighborIndex | None = None

    def place(self, numbers: Indices) -> Placed:
        return self.dataset.placed(Block, numbers, numbers)

    def _items(self) -> Indices:
        return index_range(self.dataset.shape[1])

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        items, in_blocks = self._items(), self.dataset.table.in_blocks
        queries = items if rows is None else np.sort(rows)
        others = np.setdiff1d(items, queries, assume_unique=True)
        wanting, rest = (list(map(self.place, in_blocks(part))) for part in (queries, others))
        found, distances = _searches.nearest(wanting, rest, k, labels)
        back = slice(None) if rows is None else queries.searchsorted(rows)
        return found[back], distances[back]

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        items = self._items()
        placed = list(map(self.place, self.dataset.table.in_blocks(items)))
        graph = Graph.of_pairs(*_searches.close_pairs(placed, radius, budget), len(items))
        return graph if once else graph.both_ways()

    def components(self, radius: float, cores: Cores | None = None) -> Components:
        """By the rounds that the local index would make, so that ties fall as they would."""
        assert self.local is not None
        if isinstance(self.local, KdTreeIndex):
            return self.local.components(radius, cores)
        return ListedComponents(self, radius, self.local.dataset, cores)

    def share_measured(self, k: int) -> float:
        return 1.0 if self.local is None else self.local.share_measured(k)

    def _cuts(self, starts: Indices, max_items: float) -> list[tuple[int, int]]:
        """Stretches of the points of some items, which start there. Only an item that is larger
        than a block is ever cut."""
        table = self.dataset.table
        counts, size = np.diff(starts), table.block_size
        loads = np.cumsum([0, *np.maximum(counts, size / max_items)])
        marks = np.linspace(0, loads[-1], table.count_blocks(loads[-1]), endpoint=False)
        items = loads.searchsorted(marks, "right") - 1
        inside = np.where(counts[items] > size, marks - loads[items], 0).astype(np.intp)
        return list(pairwise(np.unique([*(starts[items] + inside), starts[-1]])))

    def _place_groups(self, groups: Groups, max_items: float) -> list[Placed]:
        labels, count, shares = groups.grouping
        (members, starts), placed = group_rows(labels, count), []
        for first, end in self._cuts(starts, max_items):
            points = members[first:end]
            numbers, counts = np.unique(labels[points], return_counts=True)
            cores = None if groups.cores is None else groups.cores[points]
            about = counts, shares[points], groups.reduction, cores
            placed.append(self.dataset.placed(GroupBlock, numbers, points, *about))
        return placed

    def nearest_groups(self, groups: Groups, k: int) -> Lists:
        largest = group_sizes(groups.grouping.labels, groups.grouping.n_groups).max()
        if self.local and largest > self.dataset.table.block_size:  # which no task could hold
            return self.local.nearest_groups(groups, k)
        return _searches.nearest(self._place_groups(groups, math.inf), [], k)

    def fill(self, square: Floats, groups: Groups | None = None) -> None:
        if groups is None:
            cuts = self._cuts(index_range(len(square) + 1), _MAX_SIDE)
            placed, reduction = [self.place(np.arange(*cut)) for cut in cuts], Reduction.LEAST
        else:
            placed, reduction = self._place_groups(groups, _MAX_SIDE), groups.reduction
        _searches.fill(placed, reduction, square, self.pool)


@dataclass
class DaskCentreIndex(DaskIndex):
    """Centres merge here. A block has its slots' points from the table, and is sent the unions."""

    local: NeighborIndex

    is_batched = True

    def place(self, numbers: Indices) -> Placed:
        dataset, centres = self.local.dataset, self.local.dataset.centre_table
        assert isinstance(dataset, CentreDataset)
        assert isinstance(centres, DenseCentres)
        weights = centres.lightness[numbers], centres.spread[numbers]
        about = *centres.means.unions_of(numbers), *weights, centres.origin, dataset.formula.factor
        return self.dataset.placed(CentreBlock, numbers, numbers, *about)

    def _items(self) -> Indices:
        assert self.local.dataset.centre_table is not None
        return self.local.dataset.centre_table.live

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        count = self.dataset.shape[0] if rows is None else len(rows)
        is_small = count <= 2 * self.dataset.table.block_size  # a task's worth, and nothing to send
        return self.local.nearest(k, rows) if is_small else super().nearest(k, rows)

    def dynamic(self, k: int) -> DynamicSearch:
        return self.local.dynamic(k)

    def dynamic_bytes(self, k: int) -> float:
        return self.local.dynamic_bytes(k)
