"""Neighbour graphs."""

import math
from typing import TYPE_CHECKING

import numpy as np

from covey._core.arguments import as_count, as_real, the_one_given
from covey._core.arrays import Table, identity
from covey._core.extras import needs_extra
from covey._core.memory import Budget
from covey._core.team import Team
from covey._proximity.fill import fill
from covey._proximity.matrices import oriented_pairs, warn_if_matrix
from covey._proximity.measure import fit_measure
from covey._proximity.metric import MetricLike, as_metric
from covey._proximity.pairs import Pairs
from covey._proximity.search import Neighbourhoods, nearest, scan_within, within
from covey._proximity.selection import scan_nearest

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BYTES_AN_EDGE = 36


def _complete(pairs: Pairs, team: Team) -> Neighbourhoods:
    n = pairs.n_rows
    distances = fill(pairs, np.empty((n, n)), team)
    np.fill_diagonal(distances, np.inf)
    return Neighbourhoods.of_lists(np.where(distances < np.inf, identity(n), -1), distances)


def _both_ways(edges: Neighbourhoods) -> Neighbourhoods:
    """Add each edge's reverse where it is absent; where both exist, the closer weight wins."""
    n, rows = len(edges.starts) - 1, edges.rows
    keys, place = np.unique(
        np.concatenate([rows * n + edges.columns, edges.columns * n + rows]), return_inverse=True
    )
    distances = np.full(len(keys), np.inf)
    np.minimum.at(distances, place, np.tile(edges.distances, 2))
    return Neighbourhoods(np.searchsorted(keys, identity(n + 1) * n), keys % n, distances)


def proximity_graph(
    X: Table | None = None,
    *,
    distances: Table | None = None,
    similarities: Table | None = None,
    metric: MetricLike = "euclidean",
    k: int | None = None,
    radius: float | None = None,
    symmetric: bool = False,
    max_memory: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> "csr_array":
    """A sparse matrix whose row i holds the distances, or similarities, to i's neighbours.

    The graph is exact, has no self-loops, and is complete unless ``k`` or ``radius`` limits it.
    Edges of weight 0 are stored; pairs that are infinitely distant have no edge. Needs SciPy.

    Parameters
    ----------
    X, distances, similarities : exactly one of points and the two kinds of matrix, square or
        condensed. An asymmetric matrix gives a directed graph.
    k : keep each point's k closest, the lower row first among equals. The graph is then directed.
    radius : keep distances of at most this, or similarities of at least this. With ``k``, an edge
        must meet both limits.
    symmetric : also keep the reverse of each edge. If the two directions differ in weight, both
        get the closer one.

    Examples
    --------
    >>> covey.proximity_graph([[0], [1], [5]], k=1).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 4., 0.]])
    """
    with needs_extra("sparse", "proximity_graph"):
        from scipy.sparse import csr_array
    given = the_one_given(X=X, distances=distances, similarities=similarities)
    sign, budget = -1 if given == "similarities" else 1, Budget.of(max_memory)
    reach = math.inf
    if radius is not None:
        reach = sign * as_real(radius, "radius", least=0 if sign > 0 else None, infinite=True)

    with Team(n_jobs, progress) as team:
        if given == "X":
            points, _, measure = fit_measure(X, as_metric(metric))
            warn_if_matrix(X, points)
            space, n = measure.space(points, team), len(points)
        else:
            pairs, matrix = oriented_pairs(distances, similarities, team)
            n = matrix.n
        if k is not None:
            k = as_count(k, "k", most=n - 1)
        if k is not None or radius is None:
            need = n * (k or n) * _BYTES_AN_EDGE * (3 if symmetric else 1)
            budget.require(need, f"a graph of {n} points", "set a smaller k, or a radius")

        if k is not None:
            lists = nearest(space, k, team) if given == "X" else scan_nearest(pairs, k, team, True)
            edges = Neighbourhoods.of_lists(*lists)
            edges = edges.where(edges.distances <= reach)
        elif radius is None:
            edges = _complete(space.pairs() if given == "X" else pairs, team)
        elif given == "X":
            edges = within(space, reach, team, budget)
        else:
            edges = scan_within(pairs, reach, team, budget)
    if symmetric:
        edges = _both_ways(edges)
    # Most of SciPy's graph routines and scikit-learn take 32-bit indices only.
    index = np.int32 if max(n, len(edges.columns)) < 2**31 else np.int64
    weights = edges.distances if sign > 0 else 0.0 - edges.distances
    graph = csr_array((weights, edges.columns.astype(index), edges.starts.astype(index)), (n, n))
    graph.sort_indices()
    return graph
