"""The search that reads every pair: quadratic time, under any metric or matrix."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from covey._core.arrays import Floats, Indices, index_range
from covey._core.graph import Graph
from covey._core.memory import Budget
from covey._core.team import Team
from covey._neighbors.finder import Components, Finder
from covey._pairs.edges import Edges
from covey._pairs.group_pairs import GroupPairs
from covey._pairs.grouping import Grouping, Reduction
from covey._pairs.long_lists import long_lists
from covey._pairs.pairs import Pairs, SubsetPairs
from covey._pairs.selection import scan_between, scan_nearest

# An entry of a long list takes a tree or an index about as long as this many pairs take a scan.
PAIRS_AN_ENTRY = 300


@dataclass
class ScanFinder(Finder):
    pairs: Pairs
    team: Team
    # Row i and column i are the same point.
    skip_diagonal: bool = False
    # Each pair need be read only once.
    symmetric: bool = False

    def nearest(self, k: int) -> tuple[Indices, Floats]:
        return scan_nearest(self.pairs, k, self.team, self.skip_diagonal, self.symmetric)

    def nearest_to(self, rows: Indices, k: int) -> tuple[Indices, Floats]:
        return long_lists(self.pairs, rows, k, self.team)

    def _edges(self, radius: float, budget: Budget, once: bool) -> Graph:
        edges, beyond = Edges(self.team.size, budget), math.nextafter(radius, math.inf)
        scan_between(self.pairs, -math.inf, beyond, edges, self.team, self.skip_diagonal, once)
        return edges.graph(self.pairs.n_rows, self.pairs.n_columns)

    def within(self, radius: float, budget: Budget) -> Graph:
        return self._edges(radius, budget, once=False)

    def close_pairs(self, radius: float, budget: Budget) -> Graph:
        return self._edges(radius, budget, once=self.symmetric)

    def components(self, radius: float) -> Components:
        return _ScanComponents(self)

    def share_measured(self, k: int) -> float:
        return 1.0


class ScanBacked(Finder):
    """A search by some index, which hands to a scan whatever is quicker there."""

    team: Team
    scan: Callable[[Team], Finder]

    @cached_property
    def _scan(self) -> Finder:
        return self.scan(self.team)


class _ScanComponents(Components):
    def __init__(self, points: ScanFinder) -> None:
        self.points = points
        self.finder: Finder = points
        self.order = self.labels = index_range(points.pairs.n_rows)

    def nearest(self) -> tuple[Indices, Floats]:
        neighbours, distances = self.finder.nearest(1)
        return neighbours[:, 0], distances[:, 0]

    def join(self, successor: Indices) -> None:
        self.labels = successor[self.labels]
        grouping = Grouping.of(self.labels, int(successor.max()) + 1)
        self.finder = among_groups(self.points.pairs, grouping, Reduction.LEAST, self.points.team)

    def measures_over(self, share: float) -> bool:
        return share < 1


def among_groups(pairs: Pairs, grouping: Grouping, reduction: Reduction, team: Team) -> Finder:
    """Searches the groups, under the least, greatest or mean distance of their members."""
    groups = GroupPairs(pairs, grouping, grouping, reduction, team)
    return ScanFinder(groups, team, skip_diagonal=True)


def among_columns(pairs: Pairs, rows: Indices, columns: Indices, team: Team) -> Finder:
    """Searches some of the columns for some of the rows, both named by their place in the list."""
    return ScanFinder(SubsetPairs(pairs, rows, columns), team)
