"""The engines for a stated recall. Each gives None where the exact search would be as quick.

Their merges follow lists that may miss neighbors, but each has its true cost.
"""

import math
from dataclasses import replace

import numpy as np

from covey._data.centres import DenseCentres
from covey._data.dataset import Dataset, coordinates_of
from covey._linkage import plan
from covey._linkage.engines.centres import centres_of, costs_of_centres, merge_centres
from covey._linkage.merges import Merges
from covey._linkage.params import LinkageParams
from covey._linkage.stores.centres import EstimatedCentres
from covey._neighbors.components import LIST_LENGTH, ListedComponents
from covey._neighbors.index import NeighborIndex
from covey._neighbors.recall import TREE_NEAREST
from covey._utils.arrays import index_range
from covey._utils.graph_walks import spanning_edges

# A union of fewer points has no row of its own, and is worked out from theirs when it is read.
_MIN_STORED = 8
# An estimate exceeds its cost by at most this share of it, over the root of the features.
_ESTIMATE_ERROR = 0.6
# After lists that leave more than this share of the clusters, the exact engine takes over.
_MAX_SHARE_LEFT = 0.95


def _index_of(params: LinkageParams, dataset: Dataset) -> NeighborIndex | None:
    index = params.index_of(dataset, is_approximate=True)
    if not index.may_approximate(TREE_NEAREST):
        return None
    params.budget.require(
        plan.approximate_bytes(params.method, params.n, coordinates_of(dataset).points.shape[1]),
        f"{params.method.name} linkage of {params.n} points at a recall",
        "summarise the points with birch first",
    )
    return index


def by_found_centres(params: LinkageParams, dataset: Dataset) -> Merges | None:
    """Merge all that the lists allow, and search the clusters that are left. Once those are few,
    the exact engine merges them."""
    pool, costs, centres = params.pool, costs_of_centres(dataset), centres_of(params, dataset)
    table, live, limit = centres.centre_table, index_range(params.n), costs.limit(params.max_height)
    assert isinstance(table, DenseCentres)
    if (index := _index_of(params, centres)) is None:
        return None
    with pool.part(0.45):
        search = index.approximate_dynamic(live, limit < math.inf)
    if search is None:
        return None
    table.means.replay_under(_MIN_STORED)
    store = EstimatedCentres(params.method.update, params.sizes, pool, table)
    ceiling = limit * (1 + _ESTIMATE_ERROR / math.sqrt(table.means.shape[1]))
    merger = params.merger(store, costs, ceiling)
    while search is not None:
        store.index, before, search = search, len(live), None
        merger.reopen(live)
        with pool.part(0.3):
            pool.stage("merging", params.n - len(live) // 2)
            merger.run_rounds()
            merger.run_rounds()  # as the first round, which searches all, may seem not to pay
            if plan.is_stalled(before, len(store.live())):
                merger.run_heap(passes_over=True)
        store.index, live = None, store.live(ceiling)
        if 1 < len(live) <= _MAX_SHARE_LEFT * before:
            with pool.part(0.3):
                search = index.approximate_dynamic(live, limit < math.inf)
    kept, absorbed, _ = merger.merges()
    merges, sizes = costs.merges_at(kept, absorbed, store.costs_of(absorbed)), store.sizes_of(live)
    del merger, store
    if len(live) < 2:
        return merges
    if len(live) * _MIN_STORED < params.n:
        table.means.store(live)
    rest = replace(params.among(sizes), make_index=None)
    return Merges.joined(
        [merges, merge_centres(rest, centres.among(live), costs, limit).renamed(live)]
    )


def by_found_edges(params: LinkageParams, dataset: Dataset) -> Merges | None:
    """Single linkage: the spanning tree of the edges that Boruvka's rounds find.

    A later round may find a shorter edge than an earlier one, so each keeps its own two ends.
    """
    if (index := _index_of(params, dataset)) is None:
        return None
    with params.pool.part(0.65):
        lists = index.approximate(params.list_length(LIST_LENGTH))
    if lists is None:
        return None
    cores = params.find_cores(index.nearest, LIST_LENGTH, lists)
    components = ListedComponents(index, params.max_height, dataset, cores, lists)
    found, count = [], params.n
    while count > 1:
        with params.pool.part(1 / 4):
            neighbors, distances = components.nearest()
            params.pool.stage("merging", None)
        joining = np.flatnonzero((neighbors >= 0) & (distances <= params.max_height))
        found.append(Merges(*components.ends, distances).take(joining))
        if not len(joining):
            break
        first = spanning_edges(count, joining, neighbors[joining])[1]
        numbers = np.cumsum(first == index_range(count)) - 1
        if (count := int(numbers[-1]) + 1) > 1:
            components.join(numbers[first])
    edges = Merges.joined(found)
    edges = edges.take(np.argsort(edges.heights, kind="stable"))
    return edges.take(spanning_edges(params.n, edges.first, edges.second)[0])
