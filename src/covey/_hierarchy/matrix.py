"""The engine that works on a matrix, under any method."""

from covey._core.arrays import Floats
from covey._hierarchy.rows import RowClusters
from covey._hierarchy.task import (
    BYTES_A_CLUSTER,
    Costs,
    Merges,
    Source,
    Task,
    empty_square,
    pairs_of,
)
from covey._proximity.fill import fill
from covey._proximity.matrix_pairs import MatrixPairs
from covey._proximity.pairs import Pairs


def clusters_on_square(task: Task, square: Floats, costs: Costs) -> RowClusters:
    """Clusters that use up a symmetric matrix of our own."""
    pairs = MatrixPairs(square, task.n, symmetric=False)
    return RowClusters(task.method, task.sizes, task.team, costs.scale, pairs, square)


def clusters_on_pairs(task: Task, pairs: Pairs, costs: Costs) -> RowClusters:
    """A user's matrix is read where it lies. Points are measured beforehand, if that fits."""
    if not isinstance(pairs, MatrixPairs) and task.allows_square(task.n):
        square = fill(pairs, empty_square(task.n), task.team, symmetric=True)
        return clusters_on_square(task, square, costs)
    task.budget.require(
        task.n * (4 * task.n + BYTES_A_CLUSTER),
        f"{task.method.name} linkage on the distance matrix of {task.n} points",
        "pass points and a standard method with algorithm='auto', which needs no matrix",
    )
    return RowClusters(task.method, task.sizes, task.team, costs.scale, pairs)


def by_matrix(task: Task, source: Source) -> Merges:
    pairs = pairs_of(source)
    costs = Costs.within_range(task.method.squared, pairs.magnitude)
    return task.merge_by_heap(clusters_on_pairs(task, pairs, costs), costs)
