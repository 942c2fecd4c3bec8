"""The public functions of agglomerative clustering."""

from typing import Any

from covey._data.dataset import Dataset
from covey._data.kinds import beside_copies
from covey._data.precomputed import symmetric_dataset
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.labelled import labelled
from covey._inputs.pair_tables import is_ragged_triangle
from covey._inputs.tables import as_numbers
from covey._linkage.build import build_linkage
from covey._linkage.methods import LanceWilliams, as_method
from covey._linkage.params import LinkageParams
from covey._tree.dendrogram import Dendrogram
from covey._tree.problem import SEARCH_SHARE, Problem, fitted_for
from covey._utils.arrays import Floats, Table
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import is_ready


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
    min_samples: int | None = None,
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
        `LanceWilliams`. Centroid, median and Ward need Euclidean distances; of gower they take the
        root, which is one if no cell is missing.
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
    min_samples
        For single linkage, as in HDBSCAN: no row merges below its core distance, within which it
        has this many rows, itself among them. See `Dendrogram.cut_persistent`.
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
        "any", or "scipy" for SciPy's own choice among equally close pairs, under its seven methods:
        from a matrix, or from points whose distances covey rounds as SciPy does. A tie then takes
        quadratic time and memory.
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
    with ThreadPool(n_jobs, progress, SEARCH_SHARE) as pool:
        problem = Problem.of(
            pool,
            X,
            method,
            distances=distances,
            similarities=similarities,
            metric=metric,
            weights=weights,
            connectivity=connectivity,
            max_height=max_height,
            min_samples=min_samples,
            recall=recall,
            absent=absent,
            ties=ties,
            algorithm=algorithm,
            max_memory=max_memory,
        )
        Z = problem.linkage_matrix()
    return problem.tree(Z)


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
    # Not through `Problem`, whose checks would add a tenth to a call on 50 rows.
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
