"""The choice of engine. docs/linkage.md gives the rule and each engine's cost."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from covey._core.arrays import Indices, identity
from covey._core.rows import first_copies
from covey._hierarchy.connectivity import by_connectivity
from covey._hierarchy.contraction import by_scans, by_shortlists
from covey._hierarchy.geometric import by_centres, by_spanning_tree, has_centres
from covey._hierarchy.matrix import by_matrix
from covey._hierarchy.methods import Update
from covey._hierarchy.task import Merges, Source, Task, by_height
from covey._proximity.search import has_boxes
from covey._proximity.space import Space

Engine = Callable[[Task, Any], Merges]

# Up to these sizes a matrix stays in cache, and nothing else repays its setting up.
_FEW_POINTS = 300
_FEW_FOR_SHORTLISTS = 2500


def choose_engine(task: Task, source: Source) -> Engine:
    method, is_space = task.method, isinstance(source, Space)
    prefers_matrix = task.algorithm == "auto" and task.allows_square(task.n)
    if (task.algorithm == "matrix" and is_space) or (prefers_matrix and task.n <= _FEW_POINTS):
        return by_matrix
    if method.update == Update.SINGLE:
        return by_spanning_tree if isinstance(source, Space) and has_boxes(source) else by_scans
    if isinstance(source, Space) and has_centres(method, source):
        return by_centres
    # Shortlists read each pair more than once, which a Python function makes costly.
    is_function = isinstance(source, Space) and source.function is not None
    if method.reduction is None or (
        prefers_matrix and (task.n <= _FEW_FOR_SHORTLISTS or is_function)
    ):
        return by_matrix
    return by_shortlists


def _by_engine(task: Task, source: Source) -> Merges:
    if task.n == 1:
        return Merges.none()
    merges = choose_engine(task, source)(task, source)
    return by_height(merges, task.method, task.n) if task.method.reducible else merges


def _copies_first(task: Task, space: Space) -> Merges:
    """Equal rows merge at height 0, and go on as one row with their weight."""
    first = first_copies(space.points)
    is_copy = first != identity(task.n)
    if not is_copy.any():
        del first
        return _by_engine(task, space)
    copies, distinct = np.flatnonzero(is_copy), np.flatnonzero(~is_copy)
    sizes = np.bincount(first, task.sizes)[distinct].astype(np.float64)
    later = _by_engine(replace(task, sizes=sizes), space.take(distinct)).renamed(distinct)
    return Merges.joined([Merges(first[copies], copies, np.zeros(len(copies))), later])


def find_merges(task: Task, source: Source, edges: Indices | None) -> Merges:
    """The merges in order, up to the first that is above the task's greatest height."""
    if edges is not None and task.n > 1:
        merges = by_connectivity(task, source, edges)
    elif isinstance(source, Space) and source.is_plain and task.method.is_standard:
        merges = _copies_first(task, source)
    else:
        merges = _by_engine(task, source)
    above = merges.heights > task.max_height
    return merges.take(identity(int(above.argmax()))) if above.any() else merges
