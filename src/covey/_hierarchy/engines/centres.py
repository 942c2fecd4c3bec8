"""The engine that searches the clusters' centres in a kd-tree, in linear memory."""

import math

from covey._core.arrays import Floats
from covey._core.memory import Budget
from covey._core.origin import exact_origin
from covey._core.team import Team
from covey._core.vectors import widened
from covey._hierarchy.costs import Costs
from covey._hierarchy.merge_list import linkage_matrix
from covey._hierarchy.merges import Merges, by_height
from covey._hierarchy.methods import METHODS
from covey._hierarchy.stores.centres import SearchedCentres
from covey._hierarchy.task import Task
from covey._spaces.space import Space


def centred(space: Space) -> tuple[Floats, Costs]:
    """The coordinates without their offset, as means are rounded at the size of those."""
    coordinates = space.coordinates()
    assert coordinates is not None
    points, _, formula = coordinates
    points = widened(points)
    origin = exact_origin(points)
    return points - origin if origin.any() else points, Costs(formula.root, 1 / formula.factor)


def by_centres(task: Task, space: Space) -> Merges:
    means, costs = centred(space)
    limit = costs.limit(task.max_height)
    clusters = SearchedCentres(task.method.update, task.sizes, task.team, means, limit)
    del means  # which the clusters have copied
    return task.merge_centres(clusters, costs, limit).renamed(clusters.order)


def average_of_summaries(means: Floats, sizes: Floats, spread: Floats, team: Team) -> Floats:
    """The linkage matrix of clusters under the root mean square distance between their points.

    `spread` is each cluster's own mean square radius.
    """
    method = METHODS["average"]
    clusters = SearchedCentres(method.update, sizes, team, means, math.inf, spread)
    task = Task(method, len(means), Budget.of(None), team)
    merges = task.merge_centres(clusters, Costs(squared=True), math.inf).renamed(clusters.order)
    return linkage_matrix(task.n, *by_height(merges, method, task.n))
