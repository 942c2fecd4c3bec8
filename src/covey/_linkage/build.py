"""Carrying out the plan: from a dataset and its `LinkageParams` to SciPy's linkage matrix."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from covey._data.dataset import Dataset, PairwiseDataset
from covey._distance.pairwise import ReachabilityDistances
from covey._inputs.sparse_distances import SparseDistances
from covey._linkage import plan
from covey._linkage.engines import connectivity
from covey._linkage.engines.approximate import by_found_centres, by_found_edges
from covey._linkage.engines.centres import by_centres, centres_of, merge_centres
from covey._linkage.engines.close_pairs import by_close_pairs
from covey._linkage.engines.forest import by_neighbor_lists, by_spanning_tree
from covey._linkage.engines.matrix import by_matrix, linkage_in_cache
from covey._linkage.engines.sparse_graph import by_sparse_graph
from covey._linkage.merges import Costs, Merges, by_height
from covey._linkage.merging import Tied, linkage_matrix
from covey._linkage.methods import METHODS
from covey._linkage.params import LinkageParams
from covey._linkage.plan import Engine
from covey._linkage.stores.graph import BYTES_PER_EDGE, BYTES_PER_NODE
from covey._neighbors.index import NeighborIndex
from covey._utils.arrays import Floats, Indices, index_range
from covey._utils.graph import Graph
from covey._utils.graph_walks import spanning_edges
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool


def _by_close_pairs(params: LinkageParams, dataset: Dataset) -> Merges:
    merges = by_close_pairs(params, dataset)
    if merges is not None:
        return merges
    if params.recall is not None:  # of pairs that are not used
        params.recall.reached, params.recall.is_used = 1.0, False
    return _run(plan.engine_for_all_pairs(params, dataset), params, dataset)


_ENGINES: dict[Engine, Callable[[LinkageParams, Dataset], Merges]] = {
    Engine.CLOSE_PAIRS: _by_close_pairs,
    Engine.MATRIX: by_matrix,
    Engine.SPANNING_TREE: by_spanning_tree,
    Engine.CENTRES: by_centres,
    Engine.NEIGHBOR_LISTS: by_neighbor_lists,
    **connectivity.ENGINES,
}


_AT_A_RECALL = {Engine.CENTRES: by_found_centres, Engine.SPANNING_TREE: by_found_edges}


def _run(engine: Engine, params: LinkageParams, dataset: Dataset) -> Merges:
    may_miss = engine in _AT_A_RECALL and plan.may_miss_pairs(params, dataset)
    merges = _AT_A_RECALL[engine](params, dataset) if may_miss else None
    return _ENGINES[engine](params, dataset) if merges is None else merges


def by_engine(params: LinkageParams, dataset: Dataset) -> Merges:
    if params.n == 1:
        params.find_cores(NeighborIndex(dataset, params.pool, params.budget).nearest)
        return Merges.none()
    engine = plan.choose_engine(params, dataset)
    if plan.remembers_pairs(params, engine):
        dataset = dataset.remembering(params.budget)
    if params.density is not None and engine != Engine.SPANNING_TREE:  # which finds its own
        cores = params.find_cores(params.index_of(dataset).nearest)
        assert cores is not None
        dataset = PairwiseDataset(ReachabilityDistances(dataset.pairs(), cores.distances))
        params = replace(params, density=None, make_index=None)
    merges = _run(engine, params, dataset)
    is_any_order = params.method.reducible and params.connectivity is None
    return by_height(merges, params.method, params.n) if is_any_order else merges


def _merges_of_copies(first: Indices, graph: Graph | None) -> tuple[Merges, Indices]:
    """Those that the graph allows, and for each row the first of the pool that they put it in."""
    if graph is None:
        copies = np.flatnonzero(first != index_range(len(first)))
        return Merges(first[copies], copies, np.zeros(len(copies))), first
    equal = graph.where(first[graph.rows] == first[graph.columns])
    edges = Merges(equal.rows, equal.columns, np.zeros(len(equal.columns)))
    joining, first = spanning_edges(len(first), edges.first, edges.second)
    return edges.take(joining), first


def _copies_first(params: LinkageParams, dataset: Dataset) -> Merges:
    """Equal points merge at height 0, or at their core distance, and go on as one with their
    weight."""
    first = dataset.first_copies()
    if first is None or np.array_equal(first, index_range(params.n)):
        del first
        return by_engine(params, dataset)
    copies, first = _merges_of_copies(first, params.connectivity)
    if params.slack is not None and len(copies.heights) > 1:
        raise Tied
    fewer = params.without_copies(first)
    assert fewer.rows is not None
    later = by_engine(fewer, dataset.take(fewer.rows)).renamed(fewer.rows)
    if fewer.cores is None:
        return Merges.joined([copies, later])
    params.cores = fewer.cores.of_copies(fewer.rows.searchsorted(first))
    copies = copies._replace(heights=params.cores.distances[copies.first])
    copies = copies.take(np.flatnonzero(copies.heights < np.inf))
    return by_height(Merges.joined([copies, later]), params.method, params.n)


def up_to_max_height(params: LinkageParams, merges: Merges, keeps_sides: bool = False) -> Floats:
    above = merges.heights > params.max_height
    if above.any():
        merges = merges.take(index_range(int(above.argmax())))
    return linkage_matrix(params.n, *merges, keeps_sides=keeps_sides)


def merges_of(params: LinkageParams, dataset: Dataset) -> Merges:
    return (
        _copies_first(params, dataset)
        if plan.merges_copies_first(params)
        else by_engine(params, dataset)
    )


def build_linkage(params: LinkageParams, dataset: Dataset) -> Floats:
    """The merges go up to the first that is above `max_height`."""
    if (measured := params.measured(dataset)) is not dataset:  # which no other index knows
        params, dataset = replace(params, make_index=None), measured
    if plan.tries_cache(params, dataset):
        return linkage_in_cache(params, dataset)
    return up_to_max_height(params, merges_of(params, dataset))


def linkage_of_sparse(params: LinkageParams, stored: SparseDistances) -> Floats:
    n_pairs = len(stored.graph.columns)
    params.budget.require(
        BYTES_PER_EDGE * n_pairs + BYTES_PER_NODE * params.n,
        f"{params.method.name} linkage of {n_pairs} stored pairs",
        "store fewer",
    )
    return up_to_max_height(
        params, by_height(by_sparse_graph(params, stored), params.method, params.n)
    )


def average_of_summaries(means: Dataset, sizes: Floats, spread: Floats, pool: ThreadPool) -> Floats:
    """The linkage matrix of clusters under the root mean square distance between their points.

    `spread` is each cluster's own mean square radius.
    """
    params = LinkageParams(METHODS["average"], len(sizes), Budget(math.inf), pool, sizes)
    merges = merge_centres(params, centres_of(params, means, spread), Costs(squared=True), math.inf)
    return linkage_matrix(params.n, *by_height(merges, params.method, params.n))
