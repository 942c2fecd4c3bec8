"""The engine for a graph of stored pairs, in memory linear in their number."""

import math
from dataclasses import replace

import numpy as np

from covey._inputs.sparse_distances import SparseDistances
from covey._linkage.merges import Costs, Merges
from covey._linkage.merging import ClusterStore
from covey._linkage.methods import Update
from covey._linkage.params import LinkageParams
from covey._linkage.stores.graph import AbsentFilled, AbsentForbidden, AbsentSkipped
from covey._neighbors.cores import search_in
from covey._utils.graph import Graph
from covey._utils.graph_walks import spanning_edges


def _by_shortest_edges(graph: Graph) -> Merges:
    """Single linkage, by the algorithm of Kruskal (1956)."""
    edges = Merges(graph.rows, graph.columns, graph.distances).take(np.argsort(graph.distances))
    return edges.take(spanning_edges(graph.n_rows, edges.first, edges.second)[0])


def _reachabilities(params: LinkageParams, graph: Graph, absent: float) -> Graph:
    """A row that stores too few others finds the rest as far as the absent pairs are."""
    found = params.find_cores(search_in(graph, params.pool))
    assert found is not None
    cores = np.minimum(found.distances, absent, out=found.distances)
    lengths = np.maximum(graph.distances, np.maximum(cores[graph.rows], cores[graph.columns]))
    return replace(graph, distances=lengths).where(lengths < np.inf)


def _store(params: LinkageParams, graph: Graph, absent: float | None) -> ClusterStore:
    given = params.method.update, params.sizes, params.pool, graph
    if absent is None:
        return AbsentSkipped(*given)
    if absent == math.inf or params.method.update == Update.COMPLETE:
        return AbsentForbidden(*given)
    return AbsentFilled(*given, absent)


def by_sparse_graph(params: LinkageParams, stored: SparseDistances) -> Merges:
    graph, absent = stored
    if params.density is not None:
        graph = _reachabilities(params, graph, math.inf if absent is None else absent)
    if params.method.update == Update.SINGLE:
        merges = _by_shortest_edges(graph.where(graph.distances <= params.max_height))
    else:
        merges = params.merge_by_heap(_store(params, graph, absent), Costs())
    if absent is None or absent > params.max_height:
        return merges
    return merges.completed_at(absent, params.n)
