"""The workers as a `Finder`, and as the `Passes` of a linkage."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import dask
import numpy as np

from covey._core.arrays import Floats, Indices, group_rows, index_range
from covey._core.graph import Graph
from covey._core.memory import Budget
from covey._core.team import Team
from covey._hierarchy.groups import Groups
from covey._hierarchy.passes import Passes
from covey._hierarchy.stores.screened import ScreenedCentres
from covey._inputs.points import Points
from covey._neighbors.choice import is_pruned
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


def _made(kind: type[Block], points: Points, fields: tuple[Any, ...]) -> Block:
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
        return Placed(
            dask.delayed(_made)(kind, self.table.take(self.rows[points]), fields), numbers
        )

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

    def _cuts(self, counts: Indices, most_items: float) -> list[tuple[int, int]]:
        """Stretches of the items that have so many points each."""
        loads = np.cumsum(np.maximum(counts, self.table.block_size / most_items))
        shares = np.linspace(0, loads[-1], self.table.count_blocks(loads[-1]) + 1)[1:-1]
        return list(pairwise(np.unique([0, *loads.searchsorted(shares, "right"), len(counts)])))

    def groups(
        self,
        grouping: Grouping,
        reduction: Reduction,
        is_screened: bool = False,
        ceiling: float = math.inf,
        most_items: float = math.inf,
    ) -> list[Placed]:
        members, starts = group_rows(grouping.labels, grouping.n_groups)
        counts, placed = np.diff(starts), []
        for first, end in self._cuts(counts, most_items):
            points = members[starts[first] : starts[end]]
            about = counts[first:end], grouping.shares[points], reduction, is_screened, ceiling
            placed.append(self._placed(GroupBlock, np.arange(first, end), points, *about))
        return placed

    def take(self, rows: Indices) -> "Workers":
        return replace(self, rows=self.rows[rows])

    def finder(self, space: Space, team: Team, budget: Budget) -> Finder:
        coordinates, local = space.coordinates(), space.finder(team, budget)
        if coordinates and is_pruned(*coordinates, team):  # far from quadratic, so quicker here
            return local
        return SpreadFinder(self, local)

    def fill(self, pairs: Pairs, square: Floats, team: Team) -> None:
        cuts = self._cuts(np.ones(len(square), np.intp), _MOST_SIDE)
        _searches.fill([self.points(np.arange(*cut)) for cut in cuts], square)

    def nearest_groups(self, groups: Groups, k: int, ceiling: float) -> Lists:
        placed = self.groups(groups.grouping, groups.reduction, groups.is_screened, ceiling)
        return _searches.nearest(placed, [], k, ceiling=ceiling)

    def fill_groups(self, groups: Groups, square: Floats) -> None:
        about = groups.grouping, groups.reduction, groups.is_screened
        _searches.fill(self.groups(*about, most_items=_MOST_SIDE), square)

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

    def close_pairs(self, radius: float, budget: Budget) -> Graph:
        placed = list(map(self.workers.points, self.workers.table.in_blocks(self._points)))
        return Graph.of_pairs(*_searches.close_pairs(placed, radius, budget), len(self._points))

    def within(self, radius: float, budget: Budget) -> Graph:
        return self.close_pairs(radius, budget).both_ways()

    def components(self, radius: float) -> Components:
        """By the rounds that the local search would make, so that ties fall as they would."""
        n = len(self._points)
        if isinstance(self.local, KdFinder):
            return self.local.components(radius)
        if isinstance(self.local, ScanFinder):
            return ScanComponents(self.nearest, n, self._nearest_components)
        return ListedComponents(_Apart(self), n, radius)

    def _nearest_components(self, grouping: Grouping, k: int) -> Lists:
        return _searches.nearest(self.workers.groups(grouping, Reduction.LEAST), [], k)

    def share_measured(self, k: int) -> float:
        return 1.0


@dataclass
class _Apart:
    finder: SpreadFinder
    labels: Indices | None = None

    def keep_apart(self, labels: Indices) -> None:
        self.labels = labels

    def nearest(self, queries: Indices, k: int) -> Lists:
        return self.finder.nearest_for(
            Portion(k, queries, np.full(len(queries), np.inf), self.labels)
        )
