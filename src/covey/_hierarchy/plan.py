"""The whole choice of engine, in the order in which it is made. docs/linkage.md has it as a table.

Nothing here merges, and no choice depends on the threads or the clock. The figures were measured on
the machine of docs/benchmarks.md.
"""

import math
from enum import Enum, auto

from covey._hierarchy.methods import Update
from covey._hierarchy.task import Task, square_bytes
from covey._neighbors.finder import Components
from covey._spaces.space import Space

_CACHED_POINTS = 512
_CACHED_BYTES = square_bytes(_CACHED_POINTS)
_MATRIX_POINTS = 300
_UNLISTED_POINTS = 2500
_FEATURES_IN_ROUNDS, _FEATURES_BY_HEAP = 100, 24
_LARGEST_OPTIONAL_MATRIX = 4e9
_LOW_MEMORY_BYTES_A_POINT = 1000
_MATRIX_COST = 1.5


class Engine(Enum):
    MATRIX = auto()
    SPANNING_TREE = auto()
    CENTRES = auto()
    SHORTLISTS = auto()
    # Under connectivity, by the store that gives the edges their costs.
    CONNECTED_CENTRES = auto()
    CONNECTED_MEMBERS = auto()
    CONNECTED_MATRIX = auto()


def tries_cache(task: Task, space: Space) -> bool:
    """First: a few points are merged by one kernel, which needs no setting up."""
    return (
        task.n <= _CACHED_POINTS
        and task.algorithm == "auto"
        and task.connectivity is None
        and task.method.coefficients is None
        and not space.is_costly
        and task.budget.limit >= _CACHED_BYTES
    )


def breaks_ties_in_cache(task: Task) -> bool:
    """For Euclidean points. Every other tie is handed on to the engines, which break it otherwise:
    a tied tree must stay the one that earlier releases gave."""
    return task.method.is_standard and task.weights is None and task.max_height == math.inf


def pools_copies(task: Task) -> bool:
    """Second: equal points merge at once, and the engine is chosen for those that are left."""
    return task.method.is_standard and task.connectivity is None


def choose_engine(task: Task, space: Space) -> Engine:
    method, wants_matrix = task.method, task.algorithm == "matrix"
    if task.connectivity is not None:
        if _has_centres(task, space) and not wants_matrix:
            return Engine.CONNECTED_CENTRES
        if method.reduction is not None and not wants_matrix:
            return Engine.CONNECTED_MEMBERS
        return Engine.CONNECTED_MATRIX

    may_fill = task.algorithm == "auto" and allows_square(task, task.n)
    if (wants_matrix and not space.is_stored) or (may_fill and task.n <= _MATRIX_POINTS):
        return Engine.MATRIX
    if method.update == Update.SINGLE:
        return Engine.SPANNING_TREE
    if _has_centres(task, space):
        return Engine.MATRIX if may_fill and _is_search_slow(task, space) else Engine.CENTRES
    if method.reduction is None:
        return Engine.MATRIX
    # Shortlists read each pair more than once.
    if may_fill and (task.n <= _UNLISTED_POINTS or space.is_costly):
        return Engine.MATRIX
    return Engine.SHORTLISTS


def _has_centres(task: Task, space: Space) -> bool:
    """Whether a cluster's weight, mean and spread give its distances."""
    method, coordinates = task.method, space.coordinates()
    if coordinates is None or not (coordinates.sums_squares and method.is_standard):
        return False
    return method.squared if coordinates.formula.root else method.update == Update.AVERAGE


def _is_search_slow(task: Task, space: Space) -> bool:
    """Whether searching for centres would take much longer than a matrix, by a sample."""
    coordinates = space.coordinates()
    assert coordinates is not None
    dims = coordinates.points.shape[1]
    most = _FEATURES_IN_ROUNDS if task.method.reducible else _FEATURES_BY_HEAP
    return (
        dims > most
        and square_bytes(task.n) <= _LARGEST_OPTIONAL_MATRIX
        and space.finder(task.team).share_measured(1) * dims > most
    )


# What follows is asked by the engines as they go.


def allows_square(task: Task, n_clusters: int) -> bool:
    """Whether these clusters' matrix fits; under "low_memory", in memory linear in n."""
    need = square_bytes(n_clusters)
    return task.budget.fits(need) and (
        task.algorithm != "low_memory" or need <= _LOW_MEMORY_BYTES_A_POINT * task.n
    )


def fills_matrix(task: Task, space: Space) -> bool:
    """Whether a matrix is measured beforehand. A user's own is read where it lies."""
    return not space.is_stored and allows_square(task, task.n)


def leaves_spanning_tree(task: Task, n_clusters: int, components: Components) -> bool:
    """Whether to finish on the clusters' matrix, which costs one pass over half of the pairs."""
    if n_clusters == task.n or not allows_square(task, n_clusters):
        return False
    # A matrix of more than a third of the points is worth it only in place of a whole pass.
    return components.measures_over(0.25 if 3 * n_clusters < task.n else 0.99)


def is_stalled(before: int, after: int) -> bool:
    """Whether a set of shortlists merged so few clusters that the next must be longer."""
    return after > 0.7 * before


def leaves_shortlists(task: Task, before: int, after: int, pair_cost: float) -> bool:
    """Whether to finish on the clusters' matrix, now that the lists have run out."""
    is_small = _MATRIX_COST * after**2 < pair_cost * task.n**2
    return (is_stalled(before, after) or is_small) and allows_square(task, after)
