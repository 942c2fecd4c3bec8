"""Neighbor graphs."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from covey._data.dataset import Dataset
from covey._data.kinds import beside_copies, fit_metric
from covey._data.precomputed import oriented_dataset
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._distance.pairwise import fill
from covey._inputs.graphs import as_csr_array, as_neighbor_lists, stored_distances
from covey._inputs.lookalikes import matrix_advice
from covey._inputs.pair_tables import as_pair_matrix
from covey._inputs.sparse import is_sparse
from covey._neighbors.index import NeighborIndex
from covey._neighbors.recall import Recall
from covey._neighbors.registry import index_of
from covey._utils.arguments import as_count, as_real, the_one_given
from covey._utils.arrays import Table, index_range
from covey._utils.extras import needs_extra
from covey._utils.graph import Graph
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BYTES_PER_EDGE = 36
FOR_MATRIX = matrix_advice("proximity_graph")


class Limits(NamedTuple):
    """Which edges a graph of n points keeps, and the budget that it leaves for their search."""

    n: int
    k: int | None
    limit: float
    budget: Budget

    @classmethod
    def of(
        cls,
        n: int,
        k: int | None,
        radius: float | None,
        symmetric: bool,
        budget: Budget,
        sign: int = 1,
    ) -> "Limits":
        """Distances are `sign` times the user's values."""
        limit, need = math.inf, 0
        if radius is not None:
            limit = sign * as_real(radius, "radius", least=0 if sign > 0 else None, infinite=True)
        if k is not None:
            k = as_count(k, "k", most=n - 1)
        if k is not None or radius is None:
            need = n * (k or n) * _BYTES_PER_EDGE * (3 if symmetric else 1)
            budget.require(need, f"a graph of {n} points", "set a smaller k, or a radius")
        return cls(n, k, limit, budget if k is None else budget.less(need))

    def search(self, index_within: Callable[[Budget], NeighborIndex]) -> Graph:
        index = index_within(self.budget)
        if self.k is None:
            return index.within(self.limit, self.budget)
        graph = Graph.of_lists(*index.lists(self.k), self.n)
        return graph.where(graph.distances <= self.limit)


def _complete(dataset: Dataset, pool: ThreadPool) -> Graph:
    n = dataset.shape[0]
    distances = fill(dataset.pairs(), np.empty((n, n)), pool)
    np.fill_diagonal(distances, np.inf)
    return Graph.of_lists(np.where(distances < np.inf, index_range(n), -1), distances, n)


def _of_stored(graph: Graph, limits: Limits) -> Graph:
    if limits.k is not None:
        graph = Graph.of_lists(*graph.nearest_among(index_range(limits.n), limits.k), limits.n)
    return graph.where(graph.distances <= limits.limit)


def proximity_graph(
    X: Table | None = None,
    *,
    distances: Table | None = None,
    similarities: Table | None = None,
    metric: MetricLike = "euclidean",
    k: int | None = None,
    radius: float | None = None,
    symmetric: bool = False,
    recall: float = 1,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> "csr_array":
    """A sparse matrix whose row i holds the distances, or similarities, to i's neighbors.

    The graph has no self-loops, and is complete unless ``k`` or ``radius`` limits it.
    Edges of weight 0 are stored; pairs that are infinitely distant have no edge. Needs SciPy.

    Parameters
    ----------
    X, distances, similarities
        Exactly one of points and the two kinds of matrix, square or condensed. An asymmetric matrix
        gives a directed graph, and a sparse one has only the edges that it stores.
    k
        Keep each point's k closest, the lower row first among equals. The graph is then directed.
    radius
        Keep distances of at most this, or similarities of at least this. With ``k``, an edge must
        meet both limits.
    symmetric
        Also keep the reverse of each edge. If the two directions differ in weight, both get the
        closer one.
    recall
        By default the graph is exact. Under 1, the search may miss neighbors, so long as it finds
        this share of each row's on average. That is many times quicker for many long dense rows
        under a Euclidean metric or an angle. The distances stay exact.

    Examples
    --------
    >>> covey.proximity_graph([[0], [1], [5]], k=1).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 4., 0.]])
    """
    with needs_extra("sparse", "proximity_graph"):
        import scipy.sparse  # noqa: F401
    given = the_one_given(X=X, distances=distances, similarities=similarities)
    sign, budget = -1 if given == "similarities" else 1, Budget.of(max_memory)
    wanted = Recall.of(recall)
    matrix = (
        None if given == "X" else as_pair_matrix(distances if sign > 0 else similarities, given)
    )
    if matrix is not None and is_sparse(matrix.values):
        graph = stored_distances(matrix.values, given, given, is_square=True)
        limit = math.inf * sign if radius is None else radius
        graph = _of_stored(graph, Limits.of(graph.n_rows, k, limit, symmetric, budget, sign))
    else:
        with ThreadPool(n_jobs, progress) as pool:
            if matrix is None:
                points, _, measure = fit_metric(
                    X, as_metric(metric), None, budget, for_matrix=FOR_MATRIX
                )
                budget = beside_copies(points, budget)
                dataset = measure.dataset(points, pool).remembering(budget)
            else:
                dataset = oriented_dataset(matrix, given, pool)
            limits = Limits.of(dataset.shape[0], k, radius, symmetric, budget, sign)
            if k is None and radius is None:
                graph = _complete(dataset, pool)
            else:
                graph = limits.search(partial(index_of, dataset, pool, recall=wanted))
    if symmetric:
        graph = graph.both_ways()
    return as_csr_array(graph, graph.distances if sign > 0 else 0.0 - graph.distances)


def neighbor_graph(indices: Table, values: Table) -> "csr_array":
    """The square sparse matrix of another library's search of some rows among themselves.

    It suits `agglomerate`, as ``distances=``, ``similarities=`` or ``connectivity=``. Values of 0
    are stored, and a row's own entry is left out. Needs SciPy.

    Parameters
    ----------
    indices, values
        For each row, its neighbors and their distances or similarities, as faiss and
        scikit-learn's ``kneighbors`` return them, though in this order. An index of -1 is no
        neighbor, and one that a row repeats counts once.

    Examples
    --------
    >>> covey.neighbor_graph([[0, 1], [1, 0], [2, -1]], [[0, 3], [0, 3], [0, 9]]).toarray()
    array([[0., 3., 0.],
           [3., 0., 0.],
           [0., 0., 0.]])
    """
    with needs_extra("sparse", "neighbor_graph"):
        import scipy.sparse  # noqa: F401
    graph = as_neighbor_lists(indices, values)
    return as_csr_array(graph, graph.distances)
