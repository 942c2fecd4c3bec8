"""The engines for merges that are restricted to a graph: a heap over its edges, on some store."""

import math
from collections.abc import Callable
from dataclasses import replace

from covey._data.dataset import Space
from covey._distance.grouping import Grouping
from covey._linkage import plan
from covey._linkage.engines.centres import centres_of, costs_of_centres
from covey._linkage.engines.forest import by_spanning_tree
from covey._linkage.engines.matrix import clusters_on_pairs
from covey._linkage.merges import Costs, Merges
from covey._linkage.params import Task
from covey._linkage.plan import Engine
from covey._linkage.stores.centres import CentreStore
from covey._linkage.stores.graph import Connected, ConnectedCentres, ConnectedMembers, Exits
from covey._linkage.stores.neighbor_lists import Members
from covey._utils.graph import Graph


def _edges(task: Task, costs: Costs) -> tuple[Graph, float]:
    """The graph, and the cost above which an edge may be dropped."""
    assert task.connectivity is not None
    return task.connectivity, costs.limit(task.max_height) if task.has_close_pairs else math.inf


def _on_centres(task: Task, space: Space) -> Merges:
    costs, table = costs_of_centres(space), centres_of(task, space).centre_table
    given = task.method.update, task.sizes, task.team, table
    return task.merge_by_heap(ConnectedCentres(*given, *_edges(task, costs)), costs)


def _on_members(task: Task, space: Space) -> Merges:
    (graph, ceiling), pairs, exits = _edges(task, Costs()), space.pairs(), None
    if not task.has_close_pairs:
        graph = replace(graph, distances=pairs.at(graph.rows, graph.columns, task.team))
    if plan.finds_exits(task, space, graph):
        exits = Exits(task.n, by_spanning_tree(task, space), task.max_height)
    members = Members(task.method, task.sizes, task.team, pairs, Grouping.singletons(task.n))
    return task.merge_by_heap(ConnectedMembers(members, graph, ceiling, exits), Costs())


def _on_sparse_centres(task: Task, space: Space) -> Merges:
    costs, table = costs_of_centres(space), centres_of(task, space).centre_table
    centres = CentreStore(task.method.update, task.sizes, task.team, table)
    return task.merge_by_heap(Connected(centres, *_edges(task, costs)), costs)


def _on_matrix(task: Task, space: Space) -> Merges:
    clusters, costs = clusters_on_pairs(task, space)
    return task.merge_by_heap(Connected(clusters, *_edges(task, costs)), costs)


ENGINES: dict[Engine, Callable[[Task, Space], Merges]] = {
    Engine.CONNECTED_CENTRES: _on_centres,
    Engine.CONNECTED_SPARSE_CENTRES: _on_sparse_centres,
    Engine.CONNECTED_MEMBERS: _on_members,
    Engine.CONNECTED_MATRIX: _on_matrix,
}
