"""Any `IndexSearch` as a Finder."""

from collections.abc import Callable
from dataclasses import dataclass

from covey._core.arrays import Floats, Indices, index_range
from covey._core.graph import Graph
from covey._core.memory import Budget
from covey._core.team import Team
from covey._neighbors.finder import Components, Finder, Portion
from covey._neighbors.listed import ListedComponents
from covey._neighbors.scan import PAIRS_AN_ENTRY, ScanBacked
from covey._neighbors.wishes import IndexSearch
from covey._pairs.edges import Edges


@dataclass
class IndexFinder(ScanBacked):
    search: IndexSearch
    team: Team
    scan: Callable[[Team], Finder]

    def nearest(self, k: int) -> tuple[Indices, Floats]:
        return self.search.nearest(index_range(self.search.n_queries), k)

    def nearest_to(self, rows: Indices, k: int) -> tuple[Indices, Floats]:
        if k * PAIRS_AN_ENTRY >= self.search.n_points:
            return self._scan.nearest_to(rows, k)
        return self.search.nearest(rows, k)

    def nearest_for(self, portion: Portion) -> tuple[Indices, Floats]:
        if portion.labels is not None:
            self.search.keep_apart(portion.labels)
        return self.search.nearest(portion.rows, portion.k)

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        edges = Edges(self.team.size, budget)
        self.search.within(radius, edges, once)
        return edges.graph(self.search.n_queries, self.search.n_points)

    def components(self, radius: float) -> Components:
        return ListedComponents(self.search, self.search.n_points, radius)

    def share_measured(self, k: int) -> float:
        return 1.0
