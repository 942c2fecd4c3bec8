"""The engines for merges that are restricted to a graph: a heap over its edges, on some store."""

from covey._hierarchy.engines.centres import centred
from covey._hierarchy.engines.matrix import clusters_on_pairs
from covey._hierarchy.stores.centres import Centres
from covey._hierarchy.stores.clusters import Clusters
from covey._hierarchy.stores.connected import Connected
from covey._hierarchy.stores.members import Members
from covey._hierarchy.task import Costs, Merges, Task
from covey._pairs.grouping import Grouping
from covey._spaces.space import Space


def _along_edges(task: Task, clusters: Clusters, costs: Costs) -> Merges:
    assert task.connectivity is not None
    return task.merge_by_heap(Connected(clusters, task.connectivity), costs)


def on_centres(task: Task, space: Space) -> Merges:
    means, costs = centred(space)
    return _along_edges(
        task, Centres(task.method.update, task.sizes, task.team, means.copy()), costs
    )


def on_members(task: Task, space: Space) -> Merges:
    members = Members(
        task.method,
        task.sizes,
        task.team,
        space.pairs(),
        Grouping.singletons(task.n),
        threaded=True,
    )
    return _along_edges(task, members, Costs())


def on_matrix(task: Task, space: Space) -> Merges:
    return _along_edges(task, *clusters_on_pairs(task, space))
