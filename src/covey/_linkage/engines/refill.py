"""The refill loop: merge from each cluster's list of neighbors, and refill those that run out."""

from typing import Protocol

from covey._linkage.merges import Costs, Merges
from covey._linkage.merging import ClusterStore, Merger
from covey._linkage.params import LinkageParams
from covey._linkage.stores.neighbor_lists import NeighborListStore
from covey._utils.arrays import Indices, Lists, index_range


class ListSource(Protocol):
    def nearest(self, slots: Indices) -> Lists: ...

    def to_refill(self, lists: NeighborListStore, merger: Merger) -> Indices | None:
        """The clusters that are to have new lists, after its merges; or None, to give up."""


def merge_from_lists(
    params: LinkageParams, store: ClusterStore, costs: Costs, limit: float, source: ListSource
) -> tuple[Merges, bool]:
    """For a reducible method. Returns the merges, and whether those are all up to the limit."""
    lists, slots = NeighborListStore(store, limit), index_range(store.n)
    lists.refill(slots, *source.nearest(slots))
    merger = params.merger(lists, costs, limit)
    while True:
        merger.run_rounds()
        merger.run_heap()
        if not merger.blocked or (wanting := source.to_refill(lists, merger)) is None:
            return costs.merges(merger), not merger.blocked
        lists.refill(wanting, *source.nearest(wanting))
        merger.reopen(wanting)
