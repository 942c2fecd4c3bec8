"""Groups: clusters as their members, under the least, greatest or mean distance of those."""

from typing import NamedTuple

from covey._data.dataset import Dataset
from covey._distance.grouping import Grouping, Reduction
from covey._distance.pairwise import PairwiseDistances, ReachabilityDistances
from covey._distance.scans import GroupDistances, contract
from covey._utils.arrays import Floats, group_rows, index_range
from covey._utils.thread_pool import ThreadPool


class Groups(NamedTuple):
    grouping: Grouping
    reduction: Reduction
    # By point, if the members are apart by their mutual reachability.
    cores: Floats | None = None

    def _in_order(self, dataset: Dataset) -> tuple[PairwiseDistances, Grouping]:
        """Points are sorted by cluster, so that a pass writes its sums in sequence."""
        labels, n_groups, shares = self.grouping
        if dataset.is_stored and labels.min() >= 0:
            order, pairs = index_range(len(labels)), dataset.pairs()
        else:
            pairs = dataset.take(order := group_rows(labels, n_groups)[0]).pairs()
        if self.cores is not None:
            pairs = ReachabilityDistances(pairs, self.cores[order])
        return pairs, Grouping(labels[order], n_groups, shares[order])

    def pairs(self, dataset: Dataset, pool: ThreadPool) -> PairwiseDistances:
        pairs, grouping = self._in_order(dataset)
        return GroupDistances(pairs, grouping, grouping, self.reduction, pool)

    def fill(self, dataset: Dataset, square: Floats, pool: ThreadPool) -> None:
        contract(*self._in_order(dataset), self.reduction, square, pool)
