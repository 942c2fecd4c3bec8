"""SciPy's linkage matrix, by the quickest way that is sure to give it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial import distance

from covey._data.dataset import Dataset
from covey._data.precomputed import PrecomputedDataset
from covey._distance.pairwise import PairwiseDistances, fill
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
from covey.scipy._calls import UNMATCHED, Measured, as_condensed, as_points_or_distances

# A tie under centroid or median linkage goes to SciPy in the end, some 0.1 ms late. Of fewer
# points, that is over a quarter of its time.
_WORTH_A_TRY = 128


def _linkage(
    params: LinkageParams, dataset: Dataset, scipys_pairs: Callable[[], PairwiseDistances]
) -> Floats:
    if not plan.affords_scipys_ties(params.method, params.n, dataset.is_stored, params.budget):
        return build_linkage(params, dataset)
    return scipys_linkage(params, dataset, scipys_pairs).Z


def _of_distances(y: NDArray[Any], method: Method, budget: Budget, pool: ThreadPool) -> Any:
    try:
        matrix = as_condensed(y, pool)
        # As in 1 - corrcoef(X), rounding may leave some just below 0.
        require(matrix.least >= 0 or method.name in SIGNED_METHODS, "y holds a negative distance")
    except UNMATCHED:
        return hierarchy.linkage(y, method.name)
    params, dataset = (
        LinkageParams(method, matrix.n, budget, pool),
        PrecomputedDataset.of(matrix, is_symmetric=True),
    )
    if matrix.least < 0:
        return scipys_linkage(params, None, dataset.pairs).Z
    try:
        return _linkage(params, dataset, dataset.pairs)
    except Tied:
        return hierarchy.linkage(y, method.name)


def _of_points(
    X: NDArray[Any], metric: Any, method: Method, budget: Budget, pool: ThreadPool
) -> Any:
    def of_scipys_distances() -> Any:
        y = distance.pdist(np.ascontiguousarray(X, np.float64), metric)
        return _of_distances(y, method, budget, pool)

    try:
        tables = Measured.of(X, None, metric, {})
        dataset = tables.measure.dataset(tables.points, pool)
    except UNMATCHED:
        return of_scipys_distances()

    def scipys_pairs() -> PairwiseDistances:
        if not tables.rounds_alike:
            raise Tied
        return tables.pairs(pool)

    try:
        return _linkage(LinkageParams(method, len(X), budget, pool), dataset, scipys_pairs)
    except Tied:
        if not tables.rounds_alike:
            return of_scipys_distances()
    y = fill(tables.pairs(pool), np.empty(math.comb(len(X), 2)), pool)
    return hierarchy.linkage(y, method.name)


def linkage_of(y: Table, method: Any, metric: Any, budget: Budget, pool: ThreadPool) -> Any:
    try:
        values, rule = as_points_or_distances(y), METHODS[as_choice(method, "method", METHODS)]
    except UNMATCHED:
        return hierarchy.linkage(y, method, metric)
    is_condensed = values.ndim == 1
    is_few = len(values) < (math.comb(_WORTH_A_TRY, 2) if is_condensed else _WORTH_A_TRY)
    is_refused = rule.squared and not is_condensed and metric != "euclidean"
    if is_refused or (is_few and not rule.reducible):
        return hierarchy.linkage(y, method, metric)
    if is_condensed:
        return _of_distances(values, rule, budget, pool)
    return _of_points(values, metric, rule, budget, pool)
