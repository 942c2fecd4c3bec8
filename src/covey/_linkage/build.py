"""Carrying out the plan: from a task and a space to SciPy's linkage matrix."""

import math
from collections.abc import Callable

import numpy as np

from covey._data.dataset import Space
from covey._inputs.sparse_distances import KnownPairs
from covey._linkage import plan
from covey._linkage.engines import connectivity
from covey._linkage.engines.centres import by_centres, centres_of, merge_centres
from covey._linkage.engines.close_pairs import by_close_pairs
from covey._linkage.engines.forest import by_shortlists, by_spanning_tree
from covey._linkage.engines.matrix import by_matrix, linkage_in_cache
from covey._linkage.engines.sparse_graph import by_known_pairs
from covey._linkage.merges import Costs, Merges, by_height
from covey._linkage.merging import Tied, linkage_matrix
from covey._linkage.methods import METHODS
from covey._linkage.params import Task
from covey._linkage.plan import Engine
from covey._linkage.stores.graph import BYTES_A_NODE, BYTES_AN_EDGE
from covey._utils.arrays import Floats, Indices, index_range
from covey._utils.graph import Graph
from covey._utils.graph_walks import spanning_edges
from covey._utils.memory import Budget
from covey._utils.thread_pool import Team


def _by_close_pairs(task: Task, space: Space) -> Merges:
    merges = by_close_pairs(task, space)
    if merges is None:
        return _ENGINES[plan.engine_for_all_pairs(task, space)](task, space)
    return merges


_ENGINES: dict[Engine, Callable[[Task, Space], Merges]] = {
    Engine.CLOSE_PAIRS: _by_close_pairs,
    Engine.MATRIX: by_matrix,
    Engine.SPANNING_TREE: by_spanning_tree,
    Engine.CENTRES: by_centres,
    Engine.SHORTLISTS: by_shortlists,
    **connectivity.ENGINES,
}


def _by_engine(task: Task, space: Space) -> Merges:
    if task.n == 1:
        return Merges.none()
    engine = plan.choose_engine(task, space)
    if plan.remembers_pairs(task, engine):
        space = space.remembering(task.budget)
    merges = _ENGINES[engine](task, space)
    is_any_order = task.method.reducible and task.connectivity is None
    return by_height(merges, task.method, task.n) if is_any_order else merges


def _merges_of_copies(first: Indices, graph: Graph | None) -> tuple[Merges, Indices]:
    """Those that the graph allows, and for each row the first of the pool that they put it in."""
    if graph is None:
        copies = np.flatnonzero(first != index_range(len(first)))
        return Merges(first[copies], copies, np.zeros(len(copies))), first
    equal = graph.where(first[graph.rows] == first[graph.columns])
    edges = Merges(equal.rows, equal.columns, np.zeros(len(equal.columns)))
    joining, first = spanning_edges(len(first), edges.first, edges.second)
    return edges.take(joining), first


def _copies_first(task: Task, space: Space) -> Merges:
    """Equal points merge at height 0, and go on as one with their weight."""
    first = space.first_copies()
    if first is None or np.array_equal(first, index_range(task.n)):
        del first
        return _by_engine(task, space)
    copies, first = _merges_of_copies(first, task.connectivity)
    if task.slack is not None and len(copies.heights) > 1:
        raise Tied
    distinct = np.flatnonzero(first == index_range(task.n))
    pooled = task.among(np.bincount(first, task.weights)[distinct].astype(np.float64))
    pooled.rows = distinct
    if task.connectivity is not None:
        pooled.connectivity = task.connectivity.renamed(distinct.searchsorted(first), pooled.n)
    return Merges.joined([copies, _by_engine(pooled, space.take(distinct)).renamed(distinct)])


def up_to_max_height(task: Task, merges: Merges, keeps_sides: bool = False) -> Floats:
    above = merges.heights > task.max_height
    if above.any():
        merges = merges.take(index_range(int(above.argmax())))
    return linkage_matrix(task.n, *merges, keeps_sides=keeps_sides)


def merges_of(task: Task, space: Space) -> Merges:
    return _copies_first(task, space) if plan.pools_copies(task) else _by_engine(task, space)


def build_linkage(task: Task, space: Space) -> Floats:
    """The merges go up to the first that is above the task's greatest height."""
    if plan.tries_cache(task, space):
        return linkage_in_cache(task, space)
    return up_to_max_height(task, merges_of(task, space))


def linkage_of_known(task: Task, known: KnownPairs) -> Floats:
    n_pairs = len(known.graph.columns)
    task.budget.require(
        BYTES_AN_EDGE * n_pairs + BYTES_A_NODE * task.n,
        f"{task.method.name} linkage of {n_pairs} stored pairs",
        "store fewer",
    )
    return up_to_max_height(task, by_height(by_known_pairs(task, known), task.method, task.n))


def average_of_summaries(means: Space, sizes: Floats, spread: Floats, team: Team) -> Floats:
    """The linkage matrix of clusters under the root mean square distance between their points.

    `spread` is each cluster's own mean square radius.
    """
    task = Task(METHODS["average"], len(sizes), Budget(math.inf), team, sizes)
    merges = merge_centres(task, centres_of(task, means, spread), Costs(squared=True), math.inf)
    return linkage_matrix(task.n, *by_height(merges, task.method, task.n))
