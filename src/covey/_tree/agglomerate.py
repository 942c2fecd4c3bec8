"""The public functions of agglomerative clustering."""

import math
from functools import partial
from typing import Any

from covey._clusters.clustered import Observations
from covey._data.dataset import Dataset
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import beside_copies, fit_metric
from covey._data.precomputed import symmetric_dataset
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.graphs import as_connectivity
from covey._inputs.labelled import labelled
from covey._inputs.lookalikes import matrix_advice
from covey._inputs.pair_tables import as_pair_matrix, is_ragged_triangle
from covey._inputs.points import PointSet
from covey._inputs.sparse import is_sparse
from covey._inputs.sparse_distances import as_sparse_distances
from covey._inputs.tables import as_numbers
from covey._inputs.weights import as_weights
from covey._linkage.build import build_linkage, linkage_of_sparse
from covey._linkage.methods import METHODS, LanceWilliams, Method, as_method
from covey._linkage.params import LinkageParams
from covey._linkage.ties import scipys_linkage
from covey._neighbors.recall import Recall
from covey._tree.dendrogram import Dendrogram
from covey._tree.recipe import Recipe
from covey._utils.arguments import as_algorithm, as_choice, as_real, the_one_given
from covey._utils.arrays import Floats, Table
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import is_ready

# About the share of its time that a linkage spends before it merges.
SEARCH_SHARE = 0.55
# By method.
_FOR_MATRIX = {name: matrix_advice("agglomerate", f"method={name!r}") for name in METHODS}
_FOR_MATRIX |= dict.fromkeys(("flexible", "custom"), matrix_advice("agglomerate", "method=method"))


def as_max_height(max_height: float | None) -> tuple[float | None, float]:
    """For the tree, and for the engines."""
    if max_height is None:
        return None, math.inf
    height = as_real(max_height, "max_height", least=0, infinite=True)
    return height, height


def fitted_for(
    rule: Method, X: Table, metric: MetricLike, budget: Budget, weights: Table | None = None
) -> tuple[PointSet, Floats | None, FittedMetric]:
    advice = _FOR_MATRIX[rule.name]
    points, sizes, measure = fit_metric(X, as_metric(metric), weights, budget, for_matrix=advice)
    if rule.squared and rule.is_standard:
        measure.require_euclidean(rule.name)
    return points, sizes, measure


def _require_meaning_on_graph(
    rule: Method, absent: object, connectivity: object, name: str
) -> None:
    if rule.reduction is None:
        raise ValueError(
            f"{rule.name} linkage needs every pair, but {name} lacks some; pass the points as X, "
            "with the graph as connectivity=, or use single, complete, average or weighted linkage"
        )
    if connectivity is not None:
        raise ValueError(
            f"sparse {name} are a graph already, and take no connectivity; leave out the pairs "
            "that must not merge, or pass points or a dense matrix"
        )
    if absent is None and not rule.is_extreme:
        raise ValueError(
            f"{rule.name} linkage must know what the pairs that {name} does not store count as: "
            "pass absent='skip' to take the mean of the stored pairs alone, or their value as "
            "absent=, such as 1 for cosine distances or 0 for similarities"
        )


def _require_meaning_in_scipy(rule: Method, others: dict[str, bool]) -> None:
    if not rule.reducible:
        raise ValueError(
            "ties='scipy' is for single, complete, average, weighted and Ward linkage, "
            f"not {rule.name}; use ties='any'"
        )
    for name, is_given in others.items():
        if is_given:
            raise ValueError(f"SciPy has no linkage with {name}, and so no ties; use ties='any'")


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
    recall: float = 1,
    absent: float | str | None = None,
    ties: str = "any",
    algorithm: str = "auto",
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Dendrogram:
    """Merge the closest two clusters until one is left. Returns the tree, by default the exact one.

    Parameters
    ----------
    X, distances, similarities
        Exactly one of a table of points, a square or condensed matrix of distances, and one of
        similarities s within [-1, 1], which are clustered as 1 - s; by Ward, centroid and median as
        sqrt(2 - 2 s). A matrix may also be one triangle, or a list of pairs by name. A sparse one
        holds the pairs that are known, in either direction.
    method
        "single", "complete", "average", "weighted", "centroid", "median", "ward" or a
        `LanceWilliams`. Centroid, median and Ward need Euclidean distances.
    metric
        A name, a `Metric` or a function of two points. It is ignored with a matrix.
    weights
        A positive weight for each row; an integer equals repeating it.
    connectivity
        An adjacency matrix; only clusters joined by one of its edges may merge. Their distance
        keeps its meaning, so the tree can have inversions.
    max_height
        Stop at the first merge above this. Clusters that never join, for this or any other reason,
        end with merges at height inf. If few pairs are this close, most work is saved.
    recall
        Under 1, the search may miss neighbors, so long as it finds this share of each row's 15
        nearest on average, or of the pairs within a low ``max_height``. That is many times quicker
        for many long rows under Ward and single linkage, average and weighted under cosine, and
        with ``max_height``, complete. Any other call stays exact. See `Dendrogram.recall`.
    absent
        What the pairs that a sparse matrix does not store count as: a value in its units, and no
        nearer than any stored; "skip", to leave them out of the least, greatest or mean; or None,
        which is infinitely far, for single and complete linkage.
    ties
        "any", or "scipy" for SciPy's own choice among equally close pairs, under single, complete,
        average, weighted and Ward linkage: from a matrix, or from points whose distances covey
        rounds as SciPy does. A tie then takes quadratic time and memory.
    algorithm
        "auto", "matrix" to store every pair, or "low_memory".
    max_memory
        The bytes that matrices, neighbor lists and a search's index may take; by default half of
        the machine's.
    n_jobs, progress
        The threads to use (default all), and whether to show a progress bar.

    Examples
    --------
    >>> tree = covey.agglomerate([[0], [1], [5], [7]], "average")
    >>> tree.linkage_matrix[:, 2]
    array([1. , 2. , 5.5])
    >>> tree.cut(n_clusters=2).labels
    array([0, 0, 1, 1])
    """
    given = the_one_given(X=X, distances=distances, similarities=similarities)
    rule, algorithm, budget = as_method(method), as_algorithm(algorithm), Budget.of(max_memory)
    (max_height, top), wanted = as_max_height(max_height), Recall.for_tree(recall)
    table = similarities if distances is None else distances
    matrix = None if table is None or is_ready(table) else as_pair_matrix(table, given)
    is_graph = matrix is not None and is_sparse(matrix.values)
    if as_scipy := ties != "any":
        as_choice(ties, "ties", ("any", "scipy"))
        extras = {"weights": weights is not None, "connectivity": connectivity is not None}
        _require_meaning_in_scipy(rule, extras | {f"sparse {given}": is_graph})
    if matrix is not None and is_graph:
        known = as_sparse_distances(matrix.values, given, absent)
        _require_meaning_on_graph(rule, absent, connectivity, given)
        n = known.graph.n_rows
        sizes = as_weights(weights, n, matrix.names)
        with ThreadPool(n_jobs, progress) as pool:
            Z = linkage_of_sparse(LinkageParams(rule, n, budget, pool, sizes, None, top), known)
        recipe = Recipe.of(rule, graph_argument=given, absent=absent)
        return Dendrogram(Z, matrix.names, rule.name, None, sizes, max_height, recipe)
    if absent is not None and not (matrix is not None and matrix.lists_pairs):
        raise ValueError(f"absent is for sparse distances or similarities, not for this {given}")

    dataset: Dataset
    with ThreadPool(n_jobs, progress, SEARCH_SHARE) as pool:
        if X is None:
            dataset = symmetric_dataset(matrix or table, given, pool, as_chords=rule.squared)
            n, names = dataset.matrix.n, dataset.matrix.names
            sizes = as_weights(weights, n, names)
        else:
            points, sizes, measure = fitted_for(rule, X, metric, budget, weights)
            budget = beside_copies(points, budget)
            dataset, n, names = measure.dataset(points, pool), len(points), points.names
        graph = None if connectivity is None else as_connectivity(connectivity, n, names)
        params = LinkageParams(rule, n, budget, pool, sizes, graph, top, algorithm, recall=wanted)
        if as_scipy:
            pairs = dataset.pairs if X is None else partial(measure.scipys_pairs, points, pool)
            Z = scipys_linkage(params, dataset, pairs).Z
        else:
            Z = build_linkage(params, dataset)
    del dataset  # so that its rows and the tree's copy are never held together
    if X is not None and points.is_read_in_place:
        budget.make_room(budget.limit)
    observations = None if X is None else Observations(points.copy(), measure)
    recipe = Recipe.of(rule, wanted, connectivity=graph)
    return Dendrogram(Z, names, rule.name, observations, sizes, max_height, recipe)


def _points_or_distances(y: Table, metric: MetricLike) -> tuple[Table | None, Table | None]:
    """Distances are plain numbers in one dimension, or what no table of points can be."""
    if is_ready(y):
        return (None, y) if y.ndim == 1 else (y, None)
    given = labelled(y)
    if given.is_declared or len(getattr(given.values, "shape", ())) > 1:
        return given, None
    try:
        numbers = as_numbers(given, "y")
    except (TypeError, ValueError):  # the metric may read what these are, and else says so
        is_triangle = is_ragged_triangle(given) and not callable(as_metric(metric).name)
        return (None, given) if is_triangle else (given, None)
    if numbers.ndim == 1:
        return None, given
    # A function may want the objects themselves, and hamming integers that floats would round.
    is_read = numbers.ndim == 2 and as_metric(metric)._reads_floats
    return numbers if is_read else given, None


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
    X, distances = _points_or_distances(y, metric)
    if optimal_ordering:
        shared: dict[str, Any] = {"max_memory": max_memory, "n_jobs": n_jobs, "progress": progress}
        tree = agglomerate(X, method, distances=distances, metric=metric, **shared)
        return tree.optimally_ordered(distances=distances, **shared).linkage_matrix
    rule, budget = as_method(method), Budget.of(max_memory)
    dataset: Dataset
    with ThreadPool(n_jobs, progress, SEARCH_SHARE) as pool:
        if X is None:
            dataset = symmetric_dataset(distances, "distances", pool)
            n = dataset.matrix.n
        else:
            points, _, measure = fitted_for(rule, X, metric, budget)
            budget = beside_copies(points, budget)
            dataset, n = measure.dataset(points, pool), len(points)
        return build_linkage(LinkageParams(rule, n, budget, pool), dataset)
