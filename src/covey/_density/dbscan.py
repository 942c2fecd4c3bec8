"""DBSCAN, and its result."""

import numpy as np

from covey._clusters.by_density import NearestCore
from covey._clusters.clustered import Clustered, Observations
from covey._clusters.clustering import Clustering
from covey._clusters.prediction import Predictor, Unpredictable
from covey._density.reach import Reach
from covey._distance.metrics.metric import MetricLike
from covey._inputs.graphs import stored_distances
from covey._inputs.lookalikes import matrix_advice
from covey._inputs.pair_tables import as_pair_matrix
from covey._inputs.sparse import is_sparse
from covey._inputs.sparse_distances import SparseDistances
from covey._neighbors.cores import ALMOST, neighborhood_weights
from covey._tree.problem import SEARCH_SHARE, Problem
from covey._utils.arguments import as_count, as_real, require, the_one_given
from covey._utils.arrays import Indices, Table
from covey._utils.thread_pool import ThreadPool


class DensityClustering(Clustering):
    """The clusters of `dbscan`, numbered by their first core row.

    ``predict`` gives a point the cluster of the nearest core row within the radius, or -1.

    Attributes
    ----------
    core_rows
        The positions of the rows that have ``min_samples`` within the radius. A cluster's other
        rows are its border.

    Examples
    --------
    >>> covey.dbscan([[0], [1], [2], [9]], 1, min_samples=3).core_rows
    array([1])
    """

    core_rows: Indices


def density_clustering(problem: Problem, reach: Reach) -> DensityClustering:
    params, given = problem.params, problem.given
    points = given.points if isinstance(given, Observations) else None
    params.cores = None  # with its lists
    (labels, cores), kept = reach.labels(params.sizes, points), problem.observations()
    predictor: Predictor = Unpredictable("dbscan had no points to compare X_new with")
    if kept is not None:
        may_have_missed = params.recall is not None and params.recall.is_used
        predictor = NearestCore(kept, labels, cores, params.max_height, may_have_missed)
    clustered = Clustered.of(kept, params.weights, problem.names)
    result = DensityClustering(labels, int(labels.max()) + 1, problem.names, predictor, clustered)
    result.core_rows = np.flatnonzero(reach.is_core)
    return result


def _require_whole_lists(problem: Problem, table: Table, name: str, radius: float) -> None:
    """A graph of each row's k nearest hides how many more are within the radius.

    It is known by its equally long lists, of which some have no way back.
    """
    assert isinstance(problem.given, SparseDistances)
    assert problem.params.density is not None
    lists = stored_distances(table.values, name, name, is_square=True)
    lengths = np.diff(lists.starts)
    if np.ptp(lengths) or 2 * len(problem.given.graph.columns) == len(lists.columns):
        return
    close = lists.where(lists.distances <= (radius if name == "distances" else -radius))
    totals = neighborhood_weights(close, problem.params.sizes, is_directed=True)
    count = problem.params.density.min_samples
    require(
        not np.any((np.diff(close.starts) == lengths) & (totals < ALMOST * count)),
        f"{name} stores too few neighbors for min_samples={count}: each row has {lengths[0]}, and "
        f"some may have more within the radius. Store k={count - 1} for each row, or all within "
        "the radius",
    )


def dbscan(
    X: Table | None = None,
    radius: float | None = None,
    *,
    min_samples: int = 5,
    metric: MetricLike = "euclidean",
    distances: Table | None = None,
    similarities: Table | None = None,
    weights: Table | None = None,
    recall: float = 1,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> DensityClustering:
    """Find the clusters that are dense at one scale, and give the rest -1 (Ester and others, 1996).

    Core rows that are within the radius of each other share a cluster. Any other row joins its
    nearest core row, if that is within the radius. It is exact, and its memory is linear in the
    rows at any radius. See `agglomerate` for the other arguments.

    Parameters
    ----------
    radius
        Neighbors are at a distance of at most this, or have a similarity of at least this. The
        pairs that a sparse matrix does not store are no neighbors.
    min_samples
        A core row has at least this many neighbors, itself among them.

    Examples
    --------
    >>> covey.dbscan([[0], [1], [2], [10], [11], [12], [50]], 1.5, min_samples=3).labels
    array([ 0,  0,  0,  1,  1,  1, -1])
    """
    name = the_one_given(X=X, distances=distances, similarities=similarities)
    if name == "similarities":
        limit = 1 - (radius := as_real(radius, "radius", least=-1, most=1))
    else:
        limit = radius = as_real(radius, "radius", least=0, infinite=True)
    table = similarities if distances is None else distances
    is_graph = table is not None and is_sparse((table := as_pair_matrix(table, name)).values)
    with ThreadPool(n_jobs, progress, SEARCH_SHARE) as pool:
        problem = Problem.of(
            pool,
            X,
            "single",
            distances=None if distances is None else table,
            similarities=None if similarities is None else table,
            metric=metric,
            weights=weights,
            max_height=limit,
            min_samples=as_count(min_samples, "min_samples"),
            recall=recall,
            absent=(np.inf if name == "distances" else -np.inf) if is_graph else None,
            max_memory=max_memory,
            for_matrix=matrix_advice("dbscan", "radius=radius"),
        )
        if isinstance(problem.given, SparseDistances):
            _require_whole_lists(problem, table, name, radius)
            reach = Reach.of_graph(problem.params, problem.given.graph)
        else:
            reach = Reach.of(problem.params, problem.dataset())
    return density_clustering(problem, reach)
