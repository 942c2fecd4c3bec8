"""The public functions of agglomerative clustering."""

import math
from typing import Any

import numpy as np

from covey._core.arguments import as_algorithm, as_real, the_one_given
from covey._core.arrays import Floats, Table
from covey._core.memory import Budget
from covey._core.points import Points, as_points, as_weights
from covey._core.sparse import is_sparse
from covey._core.tables import as_numbers, is_frame
from covey._core.team import Team
from covey._core.threads import thread_count
from covey._dendrogram.dendrogram import Dendrogram
from covey._dendrogram.observations import Observations
from covey._hierarchy.connectivity import as_edges
from covey._hierarchy.engines import find_merges
from covey._hierarchy.merge_list import linkage_matrix
from covey._hierarchy.methods import LanceWilliams, Method, as_method
from covey._hierarchy.small import MOST_POINTS, small_linkage
from covey._hierarchy.task import Source, Task
from covey._proximity.matrices import linkage_pairs, warn_if_matrix
from covey._proximity.measure import Measure
from covey._proximity.metric import MetricLike, as_metric

_MOST_CELLS_AT_ONCE = 1 << 16


def is_few(n: int, dims: int) -> bool:
    return 1 < n <= MOST_POINTS and n * dims <= _MOST_CELLS_AT_ONCE


def linkage_at_once(points: Points, rule: Method) -> Floats | None:
    """The Euclidean linkage matrix, if the problem is small enough for a single kernel."""
    if is_few(*points.values.shape) and points.is_moderate and rule.is_standard:
        return small_linkage(points.values, rule.update, rule.reducible)
    return None


def agglomerate(
    X: Table | None = None,
    method: str | LanceWilliams = "ward",
    *,
    distances: Table | None = None,
    similarities: Table | None = None,
    metric: MetricLike = "euclidean",
    weights: Table | None = None,
    connectivity: Table | None = None,
    max_height: float | None = None,
    algorithm: str = "auto",
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Dendrogram:
    """Merge the closest two clusters until one is left, and return the exact tree.

    Parameters
    ----------
    X, distances, similarities : exactly one of a table of points, a square or condensed matrix of
        distances, and one of similarities s within [-1, 1], which are clustered as 1 - s.
    method : "single", "complete", "average", "weighted", "centroid", "median", "ward" or a
        `LanceWilliams`. Centroid, median and Ward need Euclidean distances.
    metric : a name, a `Metric` or a function of two rows. It is ignored with a matrix.
    weights : a positive weight for each row; an integer equals repeating it.
    connectivity : an adjacency matrix; only clusters joined by one of its edges may merge. Their
        distance keeps its meaning, so the tree can have inversions.
    max_height : stop at the first merge above this. Clusters that never join, for this or any other
        reason, end with merges at height inf.
    algorithm : "auto", "matrix" to store every pair, or "low_memory".
    max_memory : the bytes that matrices and neighbour lists may take; by default half of the
        machine's.
    n_jobs, progress : the threads to use (default all), and whether to show a progress bar.

    Examples
    --------
    >>> tree = covey.agglomerate([[0], [1], [5], [7]], "average")
    >>> tree.linkage_matrix[:, 2]
    array([1. , 2. , 5.5])
    >>> tree.cut(n_clusters=2).labels
    array([0, 0, 1, 1])
    """
    the_one_given(X=X, distances=distances, similarities=similarities)
    rule, metric = as_method(method), as_metric("euclidean" if X is None else metric)
    points = None if X is None else as_points(X, allow_gaps=metric.allows_gaps)
    if points is not None:
        warn_if_matrix(X, points)
        is_plain = weights is connectivity is max_height is max_memory is None
        is_plain = is_plain and metric.name == "euclidean" and not metric.params
        if is_plain and algorithm == "auto" and (Z := linkage_at_once(points, rule)) is not None:
            if n_jobs is not None:
                thread_count(n_jobs)
            return Dendrogram(Z, points.names, rule.name, Observations(points, metric))

    algorithm, budget = as_algorithm(algorithm), Budget.of(max_memory)
    if max_height is not None:
        max_height = as_real(max_height, "max_height", least=0, infinite=True)
    top = math.inf if max_height is None else max_height
    source: Source
    with Team(n_jobs, progress) as team:
        if points is None:
            source, names = linkage_pairs(distances, similarities, team)
            n = source.n_rows
            sizes = as_weights(weights, n, names)
        else:
            n, names = len(points), points.names
            sizes = as_weights(weights, n, names)
            measure = Measure(metric, points, sizes)
            if rule.squared and rule.is_standard:
                measure.require_euclidean(rule.name)
            source = measure.space(points, team)
        edges = None if connectivity is None else as_edges(connectivity, n, names)
        task = Task(rule, np.ones(n) if sizes is None else sizes, top, algorithm, budget, team)
        merges = find_merges(task, source, edges)
    del source
    observations = None if points is None else Observations(points, metric, measure)
    return Dendrogram(linkage_matrix(n, *merges), names, rule.name, observations, sizes, max_height)


def linkage(
    y: Table,
    method: str | LanceWilliams = "single",
    metric: MetricLike = "euclidean",
    optimal_ordering: bool = False,
    *,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Floats:
    """SciPy's call and result: the linkage matrix of points, or of condensed distances if 1-D.

    ``optimal_ordering`` is `Dendrogram.optimally_ordered`. See `agglomerate` for the rest.

    >>> covey.linkage([[0], [1], [5]], "complete")
    array([[0., 1., 1., 2.],
           [2., 3., 5., 3.]])
    """
    table = y if is_frame(y) or (is_sparse(y) and y.ndim == 2) else as_numbers(y, "y")
    X, distances = (None, table) if len(table.shape) == 1 else (table, None)
    shared: dict[str, Any] = {"max_memory": max_memory, "n_jobs": n_jobs, "progress": progress}
    tree = agglomerate(X, method, distances=distances, metric=metric, **shared)
    if optimal_ordering:
        tree = tree.optimally_ordered(distances=distances, **shared)
    return tree.linkage_matrix
