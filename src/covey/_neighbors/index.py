"""NeighborIndex: the one interface to a search, and the brute force from which each starts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from covey._data.dataset import Coordinates, Dataset, coordinates_of
from covey._distance.pairwise import ApartDistances, Edges, PairwiseDistances, fill, rectangle
from covey._distance.scans import (
    long_lists,
    scan_between,
    scan_both_ways,
    scan_nearest,
    with_copies,
)
from covey._neighbors.components import Components, ListedComponents
from covey._neighbors.cores import Cores
from covey._neighbors.dynamic import DynamicSearch
from covey._neighbors.groups import Groups
from covey._utils.arrays import (
    Floats,
    Indices,
    Lists,
    Mask,
    group_rows,
    index_range,
    no_neighbors,
    renumbered,
)
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

_Built = TypeVar("_Built")

# An entry of a long list takes an index about as long as this many pairs take brute force.
PAIRS_PER_ENTRY = 300
# Fewer queries do not repay the pass that finds copies, and so few copies slow no search.
_MIN_QUERIES, _FEW_COPIES = 256, 8


@dataclass
class NeighborIndex:
    """Searches a dataset's points for each of its queries, or for each point among the others.

    This class reads every pair. An index says which datasets it `suits`, overrides what it can do
    sooner, and is listed in registry.py. All give the same answer: of equal distances the lower row
    is nearer, and an infinite distance makes no neighbor.

    The points may be the centres of clusters, whose distances are the costs of merging them.
    """

    dataset: Dataset
    pool: ThreadPool
    # For structures that the search could do without.
    budget: Budget
    # Under a `KeptIndex`, what it has built from the points alone.
    built: dict[str, Any] | None = field(default=None, init=False)

    # One query takes it nearly as long as many, so linkage asks for lists, and keeps them.
    is_batched: ClassVar[bool] = False

    @classmethod
    def suits(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        return True

    @classmethod
    def suits_few_queries(cls, dataset: Dataset, pool: ThreadPool, budget: Budget) -> bool:
        """Whether it beats brute force for even one, once it has been built."""
        return False

    def nearest(self, k: int, rows: Indices | None = None, labels: Indices | None = None) -> Lists:
        """For every query. Among the points alone, it may be for these distinct `rows`, and only
        points with different `labels` may be neighbors."""
        pairs, dataset = self._pairs(labels), self.dataset
        if rows is not None:
            return long_lists(pairs, rows, k, self.pool)
        return scan_nearest(pairs, k, self.pool, not dataset.has_queries, dataset.is_symmetric)

    def within(self, radius: float, budget: Budget, once: bool = False) -> Graph:
        """Those at a distance of at most `radius`.

        Among the points alone, `once` says that a pair is needed only from its lower row.
        """
        edges, beyond = Edges(self.pool.size, budget), math.nextafter(radius, math.inf)
        parts = not self.dataset.has_queries, once and self.dataset.is_symmetric
        scan_between(self.dataset.pairs(), -math.inf, beyond, edges, self.pool, *parts)
        return edges.graph(*self.dataset.shape)

    def update(self, kept: int, absorbed: int) -> None:
        """Two centres have merged: the first has moved, and the second is gone."""

    # An index for a stated recall may miss neighbors. It gives None where that is no quicker.

    def may_approximate(self, k: int) -> bool:
        """Whether the next two are worth trying, by the shape alone."""
        return False

    def approximate(self, k: int) -> Lists | None:
        """As `nearest`."""
        return None

    def approximate_dynamic(self, slots: Indices, is_limited: bool) -> DynamicSearch | None:
        """Of these centres, which at first are all. It estimates costs, and names no nearest for a
        centre whose list has run out. If merging `is_limited`, its bounds may retire a centre."""
        return None

    # The rest follows from those, or from the pairs.

    def lists(self, k: int) -> Lists:
        """As `nearest`, for points that may have many copies. Those tie, and no bound can tell ties
        apart, so only the first of each is searched."""
        if (first := self.many_copies(k)) is None:
            return self.nearest(k)
        is_first = first == index_range(len(first))
        distinct, numbers = np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first]
        found = replace(self, dataset=self.dataset.among(distinct)).nearest(k)
        own = None if self.dataset.has_queries else numbers
        return with_copies(*found, *group_rows(numbers, len(distinct)), own)

    def many_copies(self, k: int) -> Indices | None:
        """Each point's first copy, if some point's copies would fill a list."""
        first = self.dataset.first_copies() if self.dataset.shape[0] >= _MIN_QUERIES else None
        return None if first is None or np.bincount(first).max() <= max(k, _FEW_COPIES) else first

    def dynamic(self, k: int) -> DynamicSearch:
        """For the merge loops, on centres. It calls `nearest` and `update`, unless it is compiled.

        It may reorder the centres, before any has merged.
        """
        return DynamicSearch(self)

    def dynamic_bytes(self, k: int) -> float:
        """What that takes, where it is more than a few copies of narrow rows; or 0."""
        return 0

    def components(self, radius: float, cores: Cores | None = None) -> Components:
        """Among the points alone; with `cores`, by their mutual reachability. What lies beyond
        `radius` need not be found. Its lists may take as much again as the budget."""
        return ListedComponents(self, radius, self.dataset, cores)

    def nearest_across(
        self, k: int, is_second: Mask, radii: Floats, labels: Indices | None = None
    ) -> Lists:
        """For points in two blocks: lists that hold all of each point's k nearest that are in the
        other block and within its radius. They may hold any other neighbors too."""
        pairs, blocks = self._pairs(labels), (np.flatnonzero(~is_second), np.flatnonzero(is_second))
        others, distances = no_neighbors(len(is_second), k)
        if self.dataset.is_symmetric:
            lists = scan_both_ways(rectangle(pairs, *blocks), k, self.pool)
        else:
            ways = (rectangle(pairs, *way) for way in (blocks, blocks[::-1]))
            lists = [scan_nearest(way, k, self.pool, False) for way in ways]
        for own, other, (found, values) in zip(blocks, blocks[::-1], lists, strict=True):
            others[own], distances[own] = renumbered(found, other), values
        return others, distances

    def nearest_groups(self, groups: Groups, k: int) -> Lists:
        return scan_nearest(groups.pairs(self.dataset, self.pool), k, self.pool, skip_diagonal=True)

    def fill(self, square: Floats, groups: Groups | None = None) -> None:
        """With the distances among the points, or among groups of them."""
        if groups is None:
            fill(self.dataset.pairs(), square, self.pool, symmetric=True)
        else:
            groups.fill(self.dataset, square, self.pool)

    @property
    def is_subquadratic(self) -> bool:
        """Whether it searches these points in far less than quadratic time."""
        return False

    def share_measured(self, k: int) -> float:
        """About what share of the pairs a search for the k nearest among the points measures."""
        return 1.0

    def in_half_the_budget(self) -> Self:
        """The other half is for the lists that its caller keeps."""
        return replace(self, budget=Budget(self.budget.limit / 2))

    def _kept(self, name: str, build: Callable[[], _Built]) -> _Built:
        built = {} if self.built is None else self.built
        return built[name] if name in built else built.setdefault(name, build())  # type: ignore[no-any-return]

    @cached_property
    def _coordinates(self) -> Coordinates:
        """For an index that suits only the datasets that have them."""
        return coordinates_of(self.dataset)

    def _pairs(self, labels: Indices | None) -> PairwiseDistances:
        return (
            self.dataset.pairs() if labels is None else ApartDistances(self.dataset.pairs(), labels)
        )
