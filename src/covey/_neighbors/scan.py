"""The search that reads every pair: quadratic time, under any metric or matrix."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey._core.arrays import Floats, Indices, index_full, index_range, renumbered
from covey._core.graph import Graph
from covey._core.memory import Budget
from covey._core.team import Team
from covey._neighbors.finder import Components, Finder, Portion
from covey._pairs.between import scan_between
from covey._pairs.edges import Edges
from covey._pairs.group_pairs import GroupPairs
from covey._pairs.grouping import Grouping, Reduction
from covey._pairs.long_lists import long_lists
from covey._pairs.nearest import scan_both_ways, scan_nearest
from covey._pairs.pairs import Pairs
from covey._pairs.views import ApartPairs, SubsetPairs, rectangle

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

    def nearest_for(self, portion: Portion) -> tuple[Indices, Floats]:
        k, rows, _, labels, beyond = portion
        pairs = self.pairs if labels is None else ApartPairs(self.pairs, labels)
        if beyond is None:
            others, distances = scan_nearest(pairs, k, self.team, True, self.symmetric)
            return others[rows], distances[rows]
        blocks = np.flatnonzero(~beyond), np.flatnonzero(beyond)
        others, distances = index_full(len(beyond), k, fill=-1), np.full((len(beyond), k), np.inf)
        if self.symmetric:
            lists = scan_both_ways(rectangle(pairs, *blocks), k, self.team)
        else:
            ways = (rectangle(pairs, *way) for way in (blocks, blocks[::-1]))
            lists = [scan_nearest(way, k, self.team, False) for way in ways]
        for own, other, (found, values) in zip(blocks, blocks[::-1], lists, strict=True):
            others[own], distances[own] = renumbered(found, other), values
        return others[rows], distances[rows]

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        edges, beyond = Edges(self.team.size, budget), math.nextafter(radius, math.inf)
        once = once and self.symmetric
        scan_between(self.pairs, -math.inf, beyond, edges, self.team, self.skip_diagonal, once)
        return edges.graph(self.pairs.n_rows, self.pairs.n_columns)

    def components(self, radius: float) -> Components:
        return ScanComponents(self, self.pairs.n_rows, self._nearest_components)

    def _nearest_components(self, grouping: Grouping) -> tuple[Indices, Floats]:
        groups = GroupPairs(self.pairs, grouping, grouping, Reduction.LEAST, self.team)
        others, distances = scan_nearest(groups, 1, self.team, skip_diagonal=True)
        return others[:, 0], distances[:, 0]

    def share_measured(self, k: int) -> float:
        return 1.0


class ScanBacked(Finder):
    """A search by some index, which hands to a scan whatever is quicker there."""

    team: Team
    scan: Callable[[Team], Finder]

    @cached_property
    def _scan(self) -> Finder:
        return self.scan(self.team)


class ScanComponents(Components):
    """Each round searches the components afresh, under the least distance of their members."""

    def __init__(
        self, points: Finder, n: int, search: Callable[[Grouping], tuple[Indices, Floats]]
    ) -> None:
        self.points, self.search = points, search
        self.order = self.labels = index_range(n)

    def nearest(self) -> tuple[Indices, Floats]:
        if self.labels is not self.order:
            return self.search(Grouping.of(self.labels, int(self.labels.max()) + 1))
        neighbours, distances = self.points.nearest(1)
        return neighbours[:, 0], distances[:, 0]

    def join(self, successor: Indices) -> None:
        self.labels = successor[self.labels]

    def measures_over(self, share: float) -> bool:
        return share < 1


def among_columns(pairs: Pairs, rows: Indices, columns: Indices, team: Team) -> Finder:
    """Searches some of the columns for some of the rows, both named by their place in the list."""
    return ScanFinder(SubsetPairs(pairs, rows, columns), team)
