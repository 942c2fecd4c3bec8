"""The engines for merges that are restricted to a graph: a heap over its edges, on some store."""

import math
from collections.abc import Callable
from dataclasses import replace

from covey._data.dataset import Dataset
from covey._distance.grouping import Grouping
from covey._linkage import plan
from covey._linkage.engines.centres import centres_of, costs_of_centres
from covey._linkage.engines.forest import by_spanning_tree
from covey._linkage.engines.matrix import clusters_on_pairs
from covey._linkage.merges import Costs, Merges
from covey._linkage.params import LinkageParams
from covey._linkage.plan import Engine
from covey._linkage.stores.centres import CentreStore
from covey._linkage.stores.graph import (
    ConnectedCentres,
    ConnectedMembers,
    ConnectedStore,
    OutgoingEdges,
)
from covey._linkage.stores.neighbor_lists import Members
from covey._utils.graph import Graph


def _edges(params: LinkageParams, costs: Costs) -> tuple[Graph, float]:
    """The graph, and the cost above which an edge may be dropped."""
    assert params.connectivity is not None
    ceiling = costs.limit(params.max_height) if params.has_close_pairs else math.inf
    return params.connectivity, ceiling


def _on_centres(params: LinkageParams, dataset: Dataset) -> Merges:
    costs, table = costs_of_centres(dataset), centres_of(params, dataset).centre_table
    given = params.method.update, params.sizes, params.pool, table
    return params.merge_by_heap(ConnectedCentres(*given, *_edges(params, costs)), costs)


def _on_members(params: LinkageParams, dataset: Dataset) -> Merges:
    (graph, ceiling), pairs, outgoing = _edges(params, Costs()), dataset.pairs(), None
    if not params.has_close_pairs:
        graph = replace(graph, distances=pairs.at(graph.rows, graph.columns, params.pool))
    if plan.bounds_by_spanning_tree(params, dataset, graph):
        outgoing = OutgoingEdges(params.n, by_spanning_tree(params, dataset), params.max_height)
    members = Members(
        params.method, params.sizes, params.pool, pairs, Grouping.singletons(params.n)
    )
    return params.merge_by_heap(ConnectedMembers(members, graph, ceiling, outgoing), Costs())


def _on_sparse_centres(params: LinkageParams, dataset: Dataset) -> Merges:
    costs, table = costs_of_centres(dataset), centres_of(params, dataset).centre_table
    centres = CentreStore(params.method.update, params.sizes, params.pool, table)
    return params.merge_by_heap(ConnectedStore(centres, *_edges(params, costs)), costs)


def _on_matrix(params: LinkageParams, dataset: Dataset) -> Merges:
    clusters, costs = clusters_on_pairs(params, dataset)
    return params.merge_by_heap(ConnectedStore(clusters, *_edges(params, costs)), costs)


ENGINES: dict[Engine, Callable[[LinkageParams, Dataset], Merges]] = {
    Engine.CONNECTED_CENTRES: _on_centres,
    Engine.CONNECTED_SPARSE_CENTRES: _on_sparse_centres,
    Engine.CONNECTED_MEMBERS: _on_members,
    Engine.CONNECTED_MATRIX: _on_matrix,
}
