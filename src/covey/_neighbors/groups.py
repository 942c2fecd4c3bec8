"""Groups: clusters as their members, under the least, greatest or mean distance of those."""

from typing import NamedTuple

from covey._data.dataset import Space
from covey._distance.grouping import Grouping, Reduction
from covey._distance.pairwise import Pairs
from covey._distance.scans import GroupPairs, contract
from covey._utils.arrays import Floats, group_rows
from covey._utils.thread_pool import Team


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
