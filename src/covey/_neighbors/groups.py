"""Groups: clusters as their members, under the least, greatest or mean distance of those."""

from typing import NamedTuple

from covey._core.arrays import Floats, group_rows
from covey._core.team import Team
from covey._pairs.grouping import Grouping, Reduction
from covey._pairs.pairs import Pairs
from covey._pairs.scans import GroupPairs, contract
from covey._spaces.space import Space


class Groups(NamedTuple):
    grouping: Grouping
    reduction: Reduction

    def _in_order(self, space: Space) -> tuple[Pairs, Grouping]:
        """Points are sorted by cluster, so that a pass writes its sums in sequence."""
        labels, n_groups, shares = self.grouping
        if space.is_stored and labels.min() >= 0:
            return space.pairs(), self.grouping
        order = group_rows(labels, n_groups)[0]
        return space.take(order).pairs(), Grouping(labels[order], n_groups, shares[order])

    def pairs(self, space: Space, team: Team) -> Pairs:
        pairs, grouping = self._in_order(space)
        return GroupPairs(pairs, grouping, grouping, self.reduction, team)

    def fill(self, space: Space, square: Floats, team: Team) -> None:
        contract(*self._in_order(space), self.reduction, square, team)
