"""The calls whose results equal the local ones."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import dask

from covey._clusters.clustered import Observations
from covey._data.dataset import Dataset
from covey._data.kinds import beside_copies
from covey._density.dbscan import DensityClustering, density_clustering
from covey._density.reach import Reach
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.graphs import as_csr_array
from covey._inputs.lookalikes import matrix_advice
from covey._linkage.build import build_linkage
from covey._linkage.methods import LanceWilliams, as_method
from covey._linkage.params import LinkageParams
from covey._neighbors.index import NeighborIndex
from covey._neighbors.recall import Recall
from covey._proximity.graph import Limits
from covey._tree.dendrogram import Dendrogram, TreeClustering
from covey._tree.problem import (
    SEARCH_SHARE,
    Problem,
    as_density,
    as_max_height,
    fitted_for,
    require_samples,
)
from covey._tree.rules import Persistent
from covey._utils.arguments import as_count, as_real
from covey._utils.arrays import index_range
from covey._utils.extras import needs_extra
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool
from covey.distributed._cells import at_recall
from covey.distributed._index import DaskDataset, DaskIndex
from covey.distributed._tables import Partitions, SentMetric

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_Solution = TypeVar("_Solution")


def proximity_graph(
    X: Any,
    *,
    metric: MetricLike = "euclidean",
    k: int | None = None,
    radius: float | None = None,
    symmetric: bool = False,
    recall: float = 1,
    max_memory: float | None = None,
) -> "csr_array":
    """`covey.proximity_graph` of a Dask array or frame, with the same result. Needs SciPy.

    The workers search pairs of blocks, or at a ``recall``, shares of the cells. Only the graph
    comes here, within ``max_memory``, and at a recall a sample of the rows. A metric that is fitted
    to the table, such as seuclidean or gower, fetches it once for that.

    >>> import dask.array as da
    >>> X = da.from_array(np.array([[0], [1], [5]]), chunks=2)
    >>> covey.distributed.proximity_graph(X, k=1).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 4., 0.]])
    """
    with needs_extra("sparse", "proximity_graph"):
        import scipy.sparse  # noqa: F401
    budget, wanted = Budget.of(max_memory), Recall.of(recall)
    partitions = Partitions(X, as_metric(metric), "proximity_graph")
    table = partitions.in_blocks()
    limits = Limits.of(len(table), k, radius, symmetric, budget)
    workers = DaskDataset(table, partitions.fitted(table, budget), index_range(len(table)))
    del partitions
    with table.blamed(workers.measuring), ThreadPool(1) as pool:
        graph = limits.search(lambda left: at_recall(DaskIndex(workers, pool, left), wanted))
    graph = graph.both_ways() if symmetric else graph
    return as_csr_array(graph, graph.distances)


def _index_for(workers: DaskDataset, params: LinkageParams, dataset: Dataset) -> NeighborIndex:
    return at_recall(workers.index_for(params, dataset), params.recall)


def _solved(
    solve: Callable[[LinkageParams, Dataset], _Solution],
    name: str,
    X: Any,
    method: str | LanceWilliams = "single",
    max_height: float | None = None,
    *,
    min_samples: int | None,
    metric: MetricLike,
    weights: Any,
    recall: float,
    max_memory: float | None,
    pool: ThreadPool,
    for_matrix: str | None = None,
) -> tuple[Problem, _Solution]:
    """The workers' rows are let go before a result copies the points."""
    rule, budget = as_method(method), Budget.of(max_memory)
    (max_height, top), wanted = as_max_height(max_height), Recall.for_tree(recall)
    density, partitions = as_density(min_samples, rule), Partitions(X, as_metric(metric), name)
    (weights,) = dask.compute(weights, traverse=False)
    table = partitions.in_blocks()
    points, sizes, measure = fitted_for(
        rule, partitions.gathered(), metric, budget, weights, for_matrix, density
    )
    del partitions
    n, budget = len(points), beside_copies(points, budget)
    params = LinkageParams(rule, n, budget, pool, sizes, None, top, recall=wanted, density=density)
    require_samples(params)
    params.make_index = partial(_index_for, DaskDataset(table, SentMetric(measure), index_range(n)))
    with pool:
        solution = solve(params, measure.dataset(points, pool))
    params.make_index = None
    return Problem(params, Observations(points, measure), points.names, max_height), solution


def agglomerate(
    X: Any,
    method: str | LanceWilliams = "ward",
    *,
    metric: MetricLike = "euclidean",
    weights: Any = None,
    max_height: float | None = None,
    min_samples: int | None = None,
    recall: float = 1,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Dendrogram:
    """`covey.agglomerate` of a Dask array or frame, with the same result.

    The workers make the passes over all pairs. The merges are made here, so this process fetches
    the table, and needs the memory of the local call; ``max_memory``, ``n_jobs`` and ``progress``
    are about that part. ``weights`` may be lazy too.

    >>> import dask.array as da
    >>> X = da.from_array(np.array([[0], [1], [5], [7]]), chunks=2)
    >>> covey.distributed.agglomerate(X, "average").linkage_matrix[:, 2]
    array([1. , 2. , 5.5])
    """
    problem, Z = _solved(
        build_linkage,
        "agglomerate",
        X,
        method,
        max_height,
        min_samples=min_samples,
        metric=metric,
        weights=weights,
        recall=recall,
        max_memory=max_memory,
        pool=ThreadPool(n_jobs, progress, SEARCH_SHARE),
    )
    return problem.tree(Z)


def hdbscan(
    X: Any,
    min_size: int = 5,
    *,
    min_samples: int | None = None,
    metric: MetricLike = "euclidean",
    method: str = "eom",
    epsilon: float = 0,
    max_size: int | None = None,
    allow_single: bool = False,
    weights: Any = None,
    recall: float = 1,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> TreeClustering:
    """`covey.hdbscan` of a Dask array or frame, with the same result. See `agglomerate`.

    >>> import dask.array as da
    >>> X = da.from_array(np.array([[0], [1], [10], [11], [50]]), chunks=2)
    >>> covey.distributed.hdbscan(X, 2).labels
    array([ 0,  0,  1,  1, -1])
    """
    rule = Persistent(min_size, method, epsilon, max_size, allow_single)
    problem, Z = _solved(
        build_linkage,
        "hdbscan",
        X,
        min_samples=rule.min_size if min_samples is None else min_samples,
        metric=metric,
        weights=weights,
        recall=recall,
        max_memory=max_memory,
        pool=ThreadPool(n_jobs, progress, SEARCH_SHARE),
        for_matrix=matrix_advice("hdbscan"),
    )
    return problem.tree(Z)._persistent_cut(rule)


def dbscan(
    X: Any,
    radius: float,
    *,
    min_samples: int = 5,
    metric: MetricLike = "euclidean",
    weights: Any = None,
    recall: float = 1,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> DensityClustering:
    """`covey.dbscan` of a Dask array or frame, with the same result. See `agglomerate`.

    >>> import dask.array as da
    >>> X = da.from_array(np.array([[0], [1], [10], [11], [50]]), chunks=2)
    >>> covey.distributed.dbscan(X, 2, min_samples=2).labels
    array([ 0,  0,  1,  1, -1])
    """
    problem, reach = _solved(
        Reach.of,
        "dbscan",
        X,
        max_height=as_real(radius, "radius", least=0, infinite=True),
        min_samples=as_count(min_samples, "min_samples"),
        metric=metric,
        weights=weights,
        recall=recall,
        max_memory=max_memory,
        pool=ThreadPool(n_jobs, progress, SEARCH_SHARE),
        for_matrix=matrix_advice("dbscan", "radius=radius"),
    )
    return density_clustering(problem, reach)
