"""The workers as a `Finder`, and as the `Passes` of a linkage."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import dask
import numpy as np

from covey._core.arrays import Floats, Indices, group_rows, index_range, renumbered
from covey._core.graph import Graph
from covey._core.memory import Budget
from covey._core.team import Team
from covey._hierarchy.groups import Groups
from covey._hierarchy.passes import Passes
from covey._hierarchy.stores.screened import ScreenedCentres
from covey._inputs.points import PointSet
from covey._neighbors.finder import Components, Finder, Portion
from covey._neighbors.kd.finder import KdFinder
from covey._neighbors.listed import ListedComponents
from covey._neighbors.scan import ScanComponents, ScanFinder
from covey._pairs.grouping import Grouping, Reduction
from covey._pairs.pairs import Pairs
from covey._spaces.space import Space
from covey.distributed import _searches
from covey.distributed._blocks import Block, CentreBlock, GroupBlock, Lists
from covey.distributed._searches import Placed
from covey.distributed._tables import Measuring, Rows, as_it_is

# Of a block that is to be a side of a matrix, whose cells are then 134 MB.
_MOST_SIDE = 1 << 12


def _made(kind: type[Block], points: PointSet, fields: tuple[Any, ...]) -> Block:
    return kind(points, *fields)


@dataclass(frozen=True)
class Workers(Passes):
    """They hold the table. The items of a search are some of its rows, or stand for some."""

    table: Rows
    measuring: Measuring
    # The table's row for each point.
    rows: Indices

    def _placed(self, kind: type[Block], numbers: Indices, points: Indices, *more: Any) -> Placed:
        fields = as_it_is((numbers, self.measuring, *more))
        block = dask.delayed(_made)(kind, self.table.take(self.rows[points]), fields)
        return Placed(block, numbers)

    def points(self, numbers: Indices) -> Placed:
        return self._placed(Block, numbers, numbers)

    def nearest(
        self,
        place: Callable[[Indices], Placed],
        queries: Indices,
        items: Indices,
        k: int,
        labels: Indices | None = None,
    ) -> Lists:
        """For some of the items, which both ascend."""
        others = np.setdiff1d(items, queries, assume_unique=True)
        wanting, rest = (list(map(place, self.table.in_blocks(part))) for part in (queries, others))
        return _searches.nearest(wanting, rest, k, labels)

    def _cuts(self, starts: Indices, most_items: float) -> list[tuple[int, int]]:
        """Stretches of the points of some items, which start there. Only an item that is larger
        than a block is ever cut."""
        counts, size = np.diff(starts), self.table.block_size
        loads = np.cumsum([0, *np.maximum(counts, size / most_items)])
        marks = np.linspace(0, loads[-1], self.table.count_blocks(loads[-1]), endpoint=False)
        items = loads.searchsorted(marks, "right") - 1
        inside = np.where(counts[items] > size, marks - loads[items], 0).astype(np.intp)
        return list(pairwise(np.unique([*(starts[items] + inside), starts[-1]])))

    def _groups(self, groups: Groups, most_items: float) -> list[Placed]:
        labels, count, shares = groups.grouping
        (members, starts), placed = group_rows(labels, count), []
        for first, end in self._cuts(starts, most_items):
            points = members[first:end]
            numbers, counts = np.unique(labels[points], return_counts=True)
            about = counts, shares[points], groups.reduction
            placed.append(self._placed(GroupBlock, numbers, points, *about))
        return placed

    def take(self, rows: Indices) -> "Workers":
        return replace(self, rows=self.rows[rows])

    def finder(self, space: Space, team: Team, budget: Budget) -> Finder:
        local = space.finder(team, budget)
        # A kd-tree is far from quadratic, and its rounds have ties of their own.
        return local if isinstance(local, KdFinder) else SpreadFinder(self, local)

    def fill(self, pairs: Pairs, square: Floats, team: Team) -> None:
        cuts = self._cuts(index_range(len(square) + 1), _MOST_SIDE)
        placed = [self.points(np.arange(*cut)) for cut in cuts]
        _searches.fill(placed, Reduction.LEAST, square, team)  # though no point spans blocks

    def nearest_groups(self, groups: Groups, k: int) -> Lists:
        largest = np.bincount(groups.grouping.labels + 1)[1:].max()
        if groups.is_pruned or largest > self.table.block_size:  # which no task could hold
            return super().nearest_groups(groups, k)
        return _searches.nearest(self._groups(groups, math.inf), [], k)

    def fill_groups(self, groups: Groups, square: Floats) -> None:
        placed = self._groups(groups, _MOST_SIDE)
        _searches.fill(placed, groups.reduction, square, groups.team)

    def nearest_centres(
        self, centres: ScreenedCentres, space: Space, slots: Indices, k: int
    ) -> Lists:
        if len(slots) <= 2 * self.table.block_size:  # a task's worth, and no centres to send
            return centres.nearest(slots, k)
        coordinates = space.coordinates()
        assert coordinates is not None
        frame = centres.origin, coordinates.formula.factor

        def place(some: Indices) -> Placed:
            return self._placed(CentreBlock, some, some, *centres.state_of(some), *frame)

        return self.nearest(place, slots, centres.live, k)


@dataclass
class SpreadFinder(Finder):
    """Among the points alone."""

    workers: Workers
    # The search that it stands in for, if the points are here too.
    local: Finder | None = None

    @property
    def _points(self) -> Indices:
        return index_range(len(self.workers.rows))

    def _lists(self, rows: Indices, k: int, labels: Indices | None = None) -> Lists:
        order, workers = np.argsort(rows), self.workers
        others, distances = workers.nearest(workers.points, rows[order], self._points, k, labels)
        others[order], distances[order] = others.copy(), distances.copy()
        return others, distances

    def nearest(self, k: int) -> Lists:
        return self.workers.nearest(self.workers.points, self._points, self._points, k)

    def nearest_to(self, rows: Indices, k: int) -> Lists:
        return self._lists(rows, k)

    def nearest_for(self, portion: Portion) -> Lists:
        return self._lists(portion.rows, portion.k, portion.labels)

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        placed = list(map(self.workers.points, self.workers.table.in_blocks(self._points)))
        graph = Graph.of_pairs(*_searches.close_pairs(placed, radius, budget), len(self._points))
        return graph if once else graph.both_ways()

    def components(self, radius: float) -> Components:
        """By the rounds that the local search would make, so that ties fall as they would."""
        n = len(self._points)
        if isinstance(self.local, ScanFinder):
            return ScanComponents(self, n, self._nearest_components)
        return ListedComponents(_Apart(self), n, radius)

    def _nearest_components(self, grouping: Grouping) -> tuple[Indices, Floats]:
        """With the points sorted by component, the lowest of equally near ones is in the lowest."""
        order, starts = group_rows(grouping.labels, grouping.n_groups)
        labels, in_order = grouping.labels[order], SpreadFinder(self.workers.take(order))
        others, distances = in_order._lists(self._points, 1, labels)
        reached = renumbered(others[:, 0], labels)
        best = np.lexsort((reached, distances[:, 0], labels))[starts[:-1]]
        return reached[best], distances[best, 0]

    def share_measured(self, k: int) -> float:
        return 1.0


@dataclass
class _Apart:
    finder: SpreadFinder
    labels: Indices | None = None

    def keep_apart(self, labels: Indices) -> None:
        self.labels = labels

    def nearest(self, queries: Indices, k: int) -> Lists:
        ceilings = np.full(len(queries), np.inf)
        return self.finder.nearest_for(Portion(k, queries, ceilings, self.labels))
