"""Groups: clusters as their members, under the least, greatest or mean distance of those."""

from dataclasses import dataclass, replace
from functools import cached_property

from covey._core.arrays import Floats, Indices, group_rows, renumbered
from covey._core.team import Team
from covey._neighbors.choice import is_pruned
from covey._neighbors.kd.regions import regions_of
from covey._neighbors.scan import ScanFinder
from covey._pairs.group_pairs import GroupPairs, contract
from covey._pairs.grouping import Grouping, Reduction
from covey._pairs.near_regions import nearest_in_regions
from covey._pairs.pairs import Pairs
from covey._spaces.space import Space


@dataclass
class Groups:
    space: Space
    grouping: Grouping
    reduction: Reduction
    team: Team

    @cached_property
    def _in_order(self) -> tuple[Space, Grouping]:
        """Points are sorted by cluster, so that a pass writes its sums in sequence."""
        labels, count, shares = self.grouping
        if self.space.is_stored and labels.min() >= 0:
            return self.space, self.grouping
        order = group_rows(labels, count)[0]
        return self.space.take(order), Grouping(labels[order], count, shares[order])

    def pairs(self) -> Pairs:
        space, grouping = self._in_order
        return GroupPairs(space.pairs(), grouping, grouping, self.reduction, self.team)

    def finder(self) -> ScanFinder:
        return ScanFinder(self.pairs(), self.team, skip_diagonal=True)

    @cached_property
    def is_pruned(self) -> bool:
        """Whether boxes spare its lists most pairs."""
        coordinates = self.space.coordinates()
        return bool(coordinates and is_pruned(*coordinates, self.team))

    def nearest(self, k: int) -> tuple[Indices, Floats]:
        """The lists of its finder, ties included."""
        coordinates, (labels, count, shares) = self.space.coordinates(), self.grouping
        if not (coordinates and self.is_pruned):
            return self.finder().nearest(k)
        regions = regions_of(coordinates.points, coordinates.formula, self.grouping, self.team)
        by_region = Grouping(renumbered(labels, regions.order.argsort()), count, shares)
        return nearest_in_regions(replace(self, grouping=by_region).pairs(), regions, k, self.team)

    def fill(self, square: Floats) -> None:
        space, grouping = self._in_order
        contract(space.pairs(), grouping, self.reduction, square, self.team)
