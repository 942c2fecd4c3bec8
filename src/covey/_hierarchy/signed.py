"""Linkage of dissimilarities that may be negative, which scikit-learn allows."""

import math

from covey._core.arrays import Floats, Table
from covey._core.graph import Graph
from covey._core.memory import Budget
from covey._core.team import Team
from covey._hierarchy.engines.matrix import clusters_on_pairs
from covey._hierarchy.merging import linkage_matrix
from covey._hierarchy.methods import METHODS
from covey._hierarchy.stores.adjacent import Connected
from covey._hierarchy.task import Task
from covey._hierarchy.ties import scipys_linkage
from covey._inputs.matrices import as_matrix
from covey._inputs.weights import as_weights
from covey._spaces.stored import StoredSpace

# Adding a constant to every distance adds it to every height, so these have a meaning below 0.
SIGNED_METHODS = ("single", "complete", "average", "weighted")


def signed_linkage(
    condensed: Table,
    method: str,
    weights: Floats | None,
    connectivity: Graph | None,
    ties: str,
    n_jobs: int | None,
) -> Floats:
    """The linkage matrix, by the engines that need no shift to 0, which would round."""
    with Team(n_jobs) as team:
        matrix = as_matrix(condensed, "distances", team)
        weights = as_weights(weights, matrix.n, None)
        task = Task(METHODS[method], matrix.n, Budget.of(None), team, weights)
        space = StoredSpace.of(matrix, is_symmetric=True)
        if ties == "scipy":
            return scipys_linkage(task, None, space.pairs).Z
        clusters, costs = clusters_on_pairs(task, space)
        costs.least = -math.inf
        store = clusters if connectivity is None else Connected(clusters, connectivity)
        return linkage_matrix(matrix.n, *task.merge_by_heap(store, costs))
