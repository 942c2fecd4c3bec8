"""The engines that work on a matrix, under any method."""

from covey._data.dataset import Space
from covey._distance.scans import MatrixPairs
from covey._linkage import plan
from covey._linkage.engines.chain import merge_in_cache
from covey._linkage.merges import Costs, Merges
from covey._linkage.params import BYTES_A_CLUSTER, Task, empty_square
from covey._linkage.stores.matrix import RowClusters
from covey._utils.arrays import Floats


def clusters_on_square(task: Task, square: Floats, costs: Costs) -> RowClusters:
    """Clusters that use up a symmetric matrix of our own."""
    pairs = MatrixPairs(square, task.n, symmetric=False)
    return RowClusters(task.method, task.sizes, task.team, costs.scale, pairs, square)


def clusters_on_pairs(task: Task, space: Space) -> tuple[RowClusters, Costs]:
    pairs = space.pairs()
    costs = Costs.within_range(task.method.squared, pairs.magnitude)
    if plan.fills_matrix(task, space):
        square = empty_square(task.n)
        task.index_of(space).fill(square)
        return clusters_on_square(task, square, costs), costs
    task.budget.require(
        task.n * (4 * task.n + BYTES_A_CLUSTER),
        f"{task.method.name} linkage on the distance matrix of {task.n} points",
        "pass points and a standard method with algorithm='auto', which needs no matrix",
    )
    return RowClusters(task.method, task.sizes, task.team, costs.scale, pairs), costs


def by_matrix(task: Task, space: Space) -> Merges:
    return task.merge_by_heap(*clusters_on_pairs(task, space))


def linkage_in_cache(task: Task, space: Space) -> Floats:
    """The finished linkage matrix, as making it from a list of merges would double the time."""
    squares = space.squares()
    return merge_in_cache(space.pairs() if squares is None else squares, squares is not None, task)
