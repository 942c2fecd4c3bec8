"""Carrying out the plan: from a task and a space to SciPy's linkage matrix."""

from collections.abc import Callable

import numpy as np

from covey._core.arrays import Floats, index_range
from covey._hierarchy import plan
from covey._hierarchy.engines import connectivity
from covey._hierarchy.engines.centres import by_centres
from covey._hierarchy.engines.forest import by_shortlists, by_spanning_tree
from covey._hierarchy.engines.matrix import by_matrix, linkage_in_cache
from covey._hierarchy.engines.screened import by_screen
from covey._hierarchy.merge_list import linkage_matrix
from covey._hierarchy.plan import Engine
from covey._hierarchy.task import Merges, Task, by_height
from covey._spaces.space import Space

_ENGINES: dict[Engine, Callable[[Task, Space], Merges]] = {
    Engine.MATRIX: by_matrix,
    Engine.SPANNING_TREE: by_spanning_tree,
    Engine.CENTRES: by_centres,
    Engine.SCREENED_CENTRES: by_screen,
    Engine.SHORTLISTS: by_shortlists,
    Engine.CONNECTED_CENTRES: connectivity.on_centres,
    Engine.CONNECTED_MEMBERS: connectivity.on_members,
    Engine.CONNECTED_MATRIX: connectivity.on_matrix,
}


def _by_engine(task: Task, space: Space) -> Merges:
    if task.n == 1:
        return Merges.none()
    merges = _ENGINES[plan.choose_engine(task, space)](task, space)
    is_any_order = task.method.reducible and task.connectivity is None
    return by_height(merges, task.method, task.n) if is_any_order else merges


def _copies_first(task: Task, space: Space) -> Merges:
    """Equal points merge at height 0, and go on as one with their weight."""
    first = space.first_copies()
    if first is None or not (is_copy := first != index_range(task.n)).any():
        del first
        return _by_engine(task, space)
    copies, distinct = np.flatnonzero(is_copy), np.flatnonzero(~is_copy)
    sizes = np.bincount(first, task.weights)[distinct].astype(np.float64)
    later = _by_engine(task.among(sizes), space.take(distinct)).renamed(distinct)
    return Merges.joined([Merges(first[copies], copies, np.zeros(len(copies))), later])


def build_linkage(task: Task, space: Space) -> Floats:
    """The merges go up to the first that is above the task's greatest height."""
    if plan.tries_cache(task, space) and (Z := linkage_in_cache(task, space)) is not None:
        return Z
    merges = _copies_first(task, space) if plan.pools_copies(task) else _by_engine(task, space)
    above = merges.heights > task.max_height
    if above.any():
        merges = merges.take(index_range(int(above.argmax())))
    return linkage_matrix(task.n, *merges)
