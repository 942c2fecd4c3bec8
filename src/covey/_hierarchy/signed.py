"""Linkage of dissimilarities that may be negative, which scikit-learn allows."""

import math
from dataclasses import replace

import numpy as np

from covey._core.arrays import Floats, Indices, Table
from covey._core.memory import Budget
from covey._core.points import as_weights
from covey._core.team import Team
from covey._hierarchy.connected import Connected
from covey._hierarchy.matrix import clusters_on_pairs
from covey._hierarchy.merge_list import linkage_matrix
from covey._hierarchy.methods import METHODS
from covey._hierarchy.task import Costs, Task
from covey._proximity.matrices import as_matrix

# Adding a constant to every distance adds it to every height, so these have a meaning below 0.
SIGNED_METHODS = ("single", "complete", "average", "weighted")


def signed_linkage(
    condensed: Table, method: str, weights: Floats | None, edges: Indices | None
) -> Floats:
    """The linkage matrix, by the one engine that needs no shift to 0, which would round."""
    with Team() as team:
        matrix = as_matrix(condensed, "distances", team)
        n, sizes = matrix.n, as_weights(weights, matrix.n, None)
        sizes = np.ones(n) if sizes is None else sizes
        task = Task(METHODS[method], sizes, math.inf, "matrix", Budget.of(None), team)
        costs = replace(Costs.within_range(False, matrix.magnitude), least=-math.inf)
        clusters = clusters_on_pairs(task, matrix.pairs(symmetric=True), costs)
        merges = task.merge_by_heap(
            clusters if edges is None else Connected(clusters, edges), costs
        )
    return linkage_matrix(n, *merges)
