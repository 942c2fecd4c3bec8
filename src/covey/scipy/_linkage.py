"""SciPy's linkage matrix, by the quickest way that is sure to give it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial import distance

from covey._core.arguments import as_choice, require
from covey._core.arrays import Floats, Table
from covey._core.memory import Budget
from covey._core.team import Team
from covey._hierarchy import plan
from covey._hierarchy.build import build_linkage, up_to_max_height
from covey._hierarchy.methods import METHODS, Method
from covey._hierarchy.task import Task
from covey._hierarchy.ties import scipys_linkage, scipys_merges, untied_linkage
from covey._pairs.fill import fill
from covey._pairs.pairs import Pairs
from covey._spaces.space import Space
from covey._spaces.stored import StoredSpace
from covey.scipy._calls import UNMATCHED, Measured, as_condensed, as_points_or_distances

# A tie under centroid or median linkage goes to SciPy in the end, some 0.1 ms late. Of fewer
# points, that is over a quarter of its time.
_WORTH_A_TRY = 128


def _merged(
    task: Task, space: Space, pairs: Callable[[], Pairs], condensed: Callable[[], NDArray[Any]]
) -> Any:
    """Both functions give the distances as SciPy rounds them."""
    if not plan.affords_scipys_ties(task.method, task.n, space.is_stored, task.budget):
        return build_linkage(task, space)
    if task.method.reducible:
        return scipys_linkage(task, space, pairs)
    # The ties of centroid and median fall as SciPy's heap happens to be arranged.
    Z = untied_linkage(task, space)
    return hierarchy.linkage(condensed(), task.method.name) if Z is None else Z


def _of_distances(y: NDArray[Any], method: Method, budget: Budget, team: Team) -> Any:
    try:
        matrix = as_condensed(y, team)
        require(matrix.least >= 0 or method.reducible, "y holds a negative distance")
    except UNMATCHED:
        return hierarchy.linkage(y, method.name)
    task, space = Task(method, matrix.n, budget, team), StoredSpace.of(matrix, is_symmetric=True)
    if matrix.least < 0:  # as in 1 - corrcoef(X), by rounding
        return up_to_max_height(task, scipys_merges(task, space.pairs()))
    return _merged(task, space, space.pairs, lambda: y)


def _of_points(X: NDArray[Any], metric: Any, method: Method, budget: Budget, team: Team) -> Any:
    def by_scipy() -> Any:
        return distance.pdist(np.ascontiguousarray(X, np.float64), metric)

    def stored() -> Pairs:
        return StoredSpace.of(as_condensed(by_scipy(), team), is_symmetric=True).pairs()

    def filled() -> Floats:
        return fill(tables.pairs(team), np.empty(math.comb(len(X), 2)), team)

    try:
        tables = Measured.of(X, None, metric, {})
        space = tables.measure.space(tables.points, team)
    except UNMATCHED:
        return _of_distances(by_scipy(), method, budget, team)
    task = Task(method, len(X), budget, team)
    if tables.rounds_alike:
        return _merged(task, space, partial(tables.pairs, team), filled)
    return _merged(task, space, stored, by_scipy)


def linkage_of(y: Table, method: Any, metric: Any, budget: Budget, team: Team) -> Any:
    try:
        values, rule = as_points_or_distances(y), METHODS[as_choice(method, "method", METHODS)]
        fewest = _WORTH_A_TRY if values.ndim == 2 else math.comb(_WORTH_A_TRY, 2)
        require(rule.reducible or len(values) >= fewest, "SciPy is about as quick")
        if values.ndim == 2:
            require(not rule.squared or metric == "euclidean", f"{method} needs 'euclidean'")
    except UNMATCHED:
        return hierarchy.linkage(y, method, metric)
    if values.ndim == 1:
        return _of_distances(values, rule, budget, team)
    return _of_points(values, metric, rule, budget, team)
