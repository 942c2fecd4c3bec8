"""SciPy's linkage matrix, by the quickest way that is sure to give it."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import distance

from covey._data.dataset import Dataset
from covey._data.precomputed import PrecomputedDataset
from covey._distance.pairwise import PairwiseDistances
from covey._linkage import plan
from covey._linkage.build import build_linkage
from covey._linkage.merging import Tied
from covey._linkage.methods import METHODS, Method
from covey._linkage.params import LinkageParams
from covey._linkage.signed import SIGNED_METHODS
from covey._linkage.ties import scipys_linkage
from covey._utils.arguments import as_choice, require
from covey._utils.arrays import Floats, Table
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey.scipy._calls import (
    UNMATCHED,
    Measured,
    as_condensed,
    as_points_or_distances,
    rounds_alike,
    scipys_metric,
)

ScipysPairs: TypeAlias = Callable[[], PairwiseDistances]
# It takes the arguments of `scipys_linkage`, and decides what becomes of ties.
Build: TypeAlias = Callable[[LinkageParams, Dataset | None, ScipysPairs], Floats]


def _with_ties_that_fit(
    params: LinkageParams, dataset: Dataset | None, pairs: ScipysPairs
) -> Floats:
    if dataset is None or plan.affords_scipys_ties(
        params.method, params.n, dataset.is_stored, params.budget
    ):
        return scipys_linkage(params, dataset, pairs).Z
    return build_linkage(params, dataset)


def _of_distances(
    y: NDArray[Any], method: Method, budget: Budget, pool: ThreadPool, build: Build
) -> Floats:
    matrix = as_condensed(y, pool)
    # As in 1 - corrcoef(X), rounding may leave some just below 0.
    require(matrix.least >= 0 or method.name in SIGNED_METHODS, "y holds a negative distance")
    params = LinkageParams(method, matrix.n, budget, pool)
    dataset = PrecomputedDataset.of(matrix, is_symmetric=True)
    return build(params, dataset if matrix.least >= 0 else None, dataset.pairs)


def _of_points(
    X: NDArray[Any], metric: Any, method: Method, budget: Budget, pool: ThreadPool, build: Build
) -> Floats | None:
    try:
        tables = Measured.of(X, None, scipys_metric(metric, {}))
        dataset = tables.measure.dataset(tables.points, pool)
    except UNMATCHED:
        return None

    def scipys_pairs() -> PairwiseDistances:
        if not rounds_alike(tables.measure.metric):
            raise Tied
        return tables.pairs(pool)

    try:
        return build(LinkageParams(method, len(X), budget, pool), dataset, scipys_pairs)
    except Tied:
        return None


def linkage_of(
    y: Table,
    method: Any,
    metric: Any,
    budget: Budget,
    pool: ThreadPool,
    build: Build = _with_ties_that_fit,
) -> Floats | None:
    """None if it needs the `scipys_distances` of these rows."""
    values, rule = as_points_or_distances(y), METHODS[as_choice(method, "method", METHODS)]
    if values.ndim == 1:
        return _of_distances(values, rule, budget, pool, build)
    require(not rule.squared or metric == "euclidean", "the method needs Euclidean distances")
    return _of_points(values, metric, rule, budget, pool, build)


def scipys_distances(X: Table, metric: Any) -> Any:
    """Its errors may be those of a user's function, and so say nothing of what covey can match."""
    return distance.pdist(np.ascontiguousarray(X, np.float64), metric)
