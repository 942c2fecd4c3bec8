"""The engine that searches the clusters' centres, in linear memory."""

import math
from dataclasses import dataclass

import numpy as np

from covey._data.dataset import CentreDataset, Dataset
from covey._linkage.engines.refill import merge_from_lists
from covey._linkage.merges import Costs, Merges
from covey._linkage.merging import Merger
from covey._linkage.methods import Update
from covey._linkage.params import BYTES_PER_CLUSTER, LinkageParams
from covey._linkage.plan import approximate_bytes
from covey._linkage.stores.centres import CentreStore, HeapLists
from covey._linkage.stores.neighbor_lists import BYTES_PER_ENTRY, NeighborListStore
from covey._neighbors.index import NeighborIndex
from covey._utils.arrays import Floats, Indices, Lists

# Longer lists spare later searches, and cost more in the first. Under the heap each union searches
# anyway.
_LENGTH_IN_ROUNDS, _LENGTH_BY_HEAP = 12, 4
# Lists are refilled for at most this many clusters a merge since the last time, the nearest to
# merging first, or for this share of all. Around a hub, the others' would soon run out again.
_REFILLED_PER_MERGE, _REFILLED_SHARE = 2, 1 / 128


@dataclass
class _CentreLists:
    index: NeighborIndex
    k: int
    n_merges: int | None = None  # at the last refill

    def nearest(self, slots: Indices) -> Lists:
        return self.index.nearest(self.k, None if self.n_merges is None else slots)

    def to_refill(self, lists: NeighborListStore, merger: Merger) -> Indices:
        live, n_merges = lists.live(), len(merger.merges()[0])
        for_merges = _REFILLED_PER_MERGE * (n_merges - (self.n_merges or 0))
        slots = np.sort(lists.waiting()[: max(for_merges, int(_REFILLED_SHARE * len(live)) + 1)])
        self.n_merges = n_merges
        return live if 2 * len(slots) > len(live) else slots  # one pass serves both ends of a pair


def costs_of_centres(dataset: Dataset) -> Costs:
    coordinates = dataset.coordinates() or dataset.sparse_coordinates()
    assert coordinates is not None
    return Costs(coordinates.formula.root, 1 / coordinates.formula.factor)


def centres_of(
    params: LinkageParams, dataset: Dataset, spread: Floats | None = None
) -> CentreDataset:
    update = params.method.update
    if spread is None and update in (Update.AVERAGE, Update.WEIGHTED):
        spread = np.zeros(params.n)
    return dataset.as_centres(0.5 / params.sizes if update == Update.WARD else None, spread)


def _way_out(params: LinkageParams, centres: CentreDataset) -> str:
    coordinates, method = centres.coordinates(), params.method
    if coordinates is not None and method.reducible and params.recall is None:
        need = approximate_bytes(method, *coordinates.points.shape)
        if params.budget.fits(need):
            return "pass recall=0.9"
    return "summarise the points with birch first"


def merge_centres(
    params: LinkageParams, centres: CentreDataset, costs: Costs, limit: float
) -> Merges:
    method, index, table = params.method, params.index_of(centres), centres.centre_table
    k = (_LENGTH_IN_ROUNDS if method.reducible else _LENGTH_BY_HEAP) if index.is_batched else 0
    if need := index.dynamic_bytes(k):
        params.budget.require(
            need + params.n * (BYTES_PER_ENTRY * k + BYTES_PER_CLUSTER),
            f"{method.name} linkage of {params.n} points",
            _way_out(params, centres),
        )
    search, order = index.dynamic(k), table.order
    sizes = params.sizes if order is None or params.weights is None else params.weights.take(order)
    given = method.update, sizes, params.pool, table, search, limit
    if not k:
        merges = params.merge_all(CentreStore(*given), costs, limit)
    elif method.reducible:
        merges, _ = merge_from_lists(
            params, CentreStore(*given), costs, limit, _CentreLists(index, k)
        )
    else:
        store = HeapLists(*given)
        store.keep_lists(*index.nearest(k))
        merges = params.merge_all(store, costs, limit)
    return merges if order is None else merges.renamed(order)


def by_centres(params: LinkageParams, dataset: Dataset) -> Merges:
    greatest = math.inf if params.method.reduction is None else dataset.greatest()
    costs = costs_of_centres(dataset)
    limit = costs.limit_under(greatest, params.max_height)
    merges = merge_centres(params, centres_of(params, dataset), costs, limit)
    return merges.completed_at(greatest, params.n)
