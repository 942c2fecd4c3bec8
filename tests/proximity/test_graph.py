import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey

from samples import blobs, grid, tied

METRICS = [
    *("euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "geodesic", "mahalanobis"),
    *("canberra", covey.Metric("minkowski", p=3), covey.Metric("minkowski", p=0.7)),
]


def as_dense(graph):
    """With inf where there is no edge, so that stored zeros show."""
    dense, edges = np.full(graph.shape, np.inf), graph.tocoo()
    dense[edges.row, edges.col] = edges.data
    return dense


def brute_force(D, k=None, radius=np.inf):
    D = D + np.diag(np.full(len(D), np.inf))
    ranks = np.argsort(np.argsort(D, axis=1, kind="stable"), axis=1)
    return np.where((ranks < (k or len(D))) & (radius >= D), D, np.inf)


@pytest.mark.parametrize("metric", METRICS, ids=str)
@pytest.mark.parametrize(
    ("n", "dims", "centres"), [(30, 3, 2), (700, 2, 9), (700, 20, 20), (700, 40, 1)]
)
def test_against_brute_force(metric, n, dims, centres):
    X = blobs(n, dims, centres)
    D = covey.distance_matrix(X, metric)
    radius = np.sort(D.ravel())[8 * n]  # the distance of an actual pair, which must be kept
    for limits in ({"k": 1}, {"k": 7}, {"radius": radius}, {"k": 3, "radius": radius}):
        graph = covey.proximity_graph(X, metric=metric, n_jobs=3, **limits)
        assert_array_equal(as_dense(graph), brute_force(D, **limits))


@pytest.mark.parametrize(
    "X", [grid(25), tied(600, 3), tied(600, 9, 2), np.ones((400, 2))], ids=np.shape
)
def test_ties_go_to_the_lower_row_and_zeros_stay_stored(X):
    D = covey.distance_matrix(X)
    for limits in ({"k": 1}, {"k": 6}, {"radius": 0}, {"radius": 1}):
        expected = brute_force(D, **limits)
        assert_array_equal(as_dense(covey.proximity_graph(X, **limits)), expected)
        assert_array_equal(as_dense(covey.proximity_graph(distances=D, **limits)), expected)


@pytest.mark.parametrize("k", [4, 5, 8, 9, 10, 17, 32, 128, 129, 256, 257])
@pytest.mark.parametrize("X", [blobs(400, 2), tied(400, 3)], ids=["distinct", "tied"])
def test_lists_of_every_length(X, k):
    D = covey.distance_matrix(X)
    for source in ({"X": X}, {"distances": D}):
        assert_array_equal(as_dense(covey.proximity_graph(**source, k=k)), brute_force(D, k))


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_extreme_scales(scale):
    X = blobs(300, 2)
    for limits, scaled in (({"k": 3}, {"k": 3}), ({"radius": 1}, {"radius": scale})):
        actual = covey.proximity_graph(X * scale, **scaled)
        assert_allclose(as_dense(actual) / scale, as_dense(covey.proximity_graph(X, **limits)))


def test_complete_and_symmetric():
    X = tied(50, 3)
    D = covey.distance_matrix(X)
    assert_array_equal(as_dense(covey.proximity_graph(X)), brute_force(D))
    directed = brute_force(D, k=2)
    both = covey.proximity_graph(distances=covey.pdist(X), k=2, symmetric=True)
    assert_array_equal(as_dense(both), np.minimum(directed, directed.T))


def test_asymmetric_similarities_give_a_directed_graph(rng):
    S = rng.random((40, 40))
    S[3, 5:] = -np.inf
    for limits, mirrored in (({}, {}), ({"k": 6}, {"k": 6}), ({"radius": 0.8}, {"radius": -0.8})):
        graph = covey.proximity_graph(similarities=S, **limits)
        assert_array_equal(as_dense(-graph), brute_force(-np.where(np.eye(40), 0, S), **mirrored))


def test_limits():
    X = blobs(2000, 2)
    with pytest.raises(ValueError, match="k must be from 1 to 1999"):
        covey.proximity_graph(X, k=2000)
    for limits in ({}, {"k": 500}, {"radius": 100}):
        with pytest.raises(MemoryError, match="max_memory"):
            covey.proximity_graph(X, max_memory=1e6, **limits)
    assert covey.proximity_graph([[1]]).nnz == 0
