"""The methods, from points and from matrices, with the default choice of engine."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import covey

from reference.linkage import check_by_replay, coefficients, naive_linkage
from samples import METHODS, R_POINT_SETS, blobs, tied

each_method = pytest.mark.parametrize("method", METHODS)


def Z_of(*args, **options):
    return covey.agglomerate(*args, **options).linkage_matrix


@each_method
@pytest.mark.parametrize(("n", "dims"), [(2, 1), (3, 2), (100, 4), (2500, 2), (2500, 20)])
def test_tie_free_trees_equal_scipys(method, n, dims):
    X = blobs(n, dims)
    condensed = pdist(X)
    expected = hierarchy.linkage(condensed, method)
    assert_allclose(covey.linkage(X, method), expected, rtol=1e-9)
    assert_allclose(covey.linkage(condensed, method), expected, rtol=1e-9)
    assert_allclose(Z_of(None, method, distances=squareform(condensed)), expected, rtol=1e-9)
    assert_array_equal(condensed, pdist(X))


@each_method
@pytest.mark.parametrize("seed", range(3))
def test_tied_trees_are_legal(method, seed):
    X = tied(80, 3, seed=seed)
    D = squareform(pdist(X))
    check_by_replay(Z_of(X, method), D, method)
    check_by_replay(Z_of(None, method, distances=D), D, method)


@each_method
def test_an_integer_weight_repeats_the_row(method, rng):
    X, weights = blobs(40, 3), rng.integers(1, 5, 40)
    expected = hierarchy.linkage(np.repeat(X, weights, axis=0), method)[-39:, 2]
    assert_allclose(Z_of(X, method, weights=weights)[:, 2], expected)
    assert_allclose(Z_of(None, method, distances=pdist(X), weights=weights)[:, 2], expected)


@each_method
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales(method, scale):
    X = blobs(50, 3)
    expected = hierarchy.linkage(X, method) * [1, 1, scale, 1]
    assert_allclose(covey.linkage(X * scale, method), expected, rtol=1e-9)
    assert_allclose(covey.linkage(pdist(X) * scale, method), expected, rtol=1e-9)


@pytest.mark.parametrize("method", ["average", "centroid", "ward"])
def test_custom_coefficients_reproduce_a_method(method):
    calls = []

    def rule(n_i, n_j, n_k):
        calls.append(len(n_k))
        return coefficients(method, n_i, n_j, n_k)

    X = blobs(60, 3)
    custom = covey.LanceWilliams(rule, squared=method != "average")
    assert_allclose(covey.linkage(X, custom), hierarchy.linkage(X, method))
    assert calls == list(range(58, 0, -1))


def test_custom_gamma_and_weights(rng):
    def rule(n_i, n_j, n_k):
        return n_i / (n_i + n_j), 0.6, -0.1, 0.2 / n_k

    X, weights = blobs(50, 2), rng.uniform(1, 3, 50)
    expected = naive_linkage(squareform(pdist(X)), rule, weights)
    assert_allclose(Z_of(X, covey.LanceWilliams(rule), weights=weights), expected)


@pytest.mark.parametrize("beta", [-0.25, 0.5])
def test_flexible(beta):
    X = blobs(70, 3)
    alpha = (1 - beta) / 2
    expected = naive_linkage(squareform(pdist(X)), lambda *sizes: (alpha, alpha, beta, 0))
    assert_allclose(covey.linkage(X, covey.LanceWilliams.flexible(beta)), expected)


@pytest.mark.parametrize("result", [(1, 2), (0.5, 0.5, np.nan, 0), None, (np.ones(99), 1, 1, 1)])
def test_bad_coefficients(result):
    with pytest.raises(ValueError, match="coefficients"):
        covey.linkage(blobs(5, 2), covey.LanceWilliams(lambda *sizes: result))


@pytest.mark.parametrize("name", R_POINT_SETS)
def test_against_r(public, name):
    def generalised_average(n_i, n_j, n_k):
        return 1.1 * n_i / (n_i + n_j), 1.1 * n_j / (n_i + n_j), -0.1, 0

    data = public(f"reference/{name}")
    for method, key in (
        ("average", "hclust_height"),
        (covey.LanceWilliams.flexible(-0.25), "agnes_flexible_heights"),
        (covey.LanceWilliams(generalised_average), "agnes_gaverage_heights"),
    ):
        assert_allclose(np.sort(covey.linkage(data["X"], method)[:, 2]), data[key], rtol=1e-12)


@pytest.mark.parametrize("method", ["centroid", "median", "ward"])
def test_geometric_methods_need_a_euclidean_metric(method):
    X = blobs(30, 3)
    with pytest.raises(ValueError, match="Euclidean"):
        covey.linkage(X, method, "cityblock")
    expected = hierarchy.linkage(pdist(X, "mahalanobis"), method)
    assert_allclose(covey.linkage(X, method, "mahalanobis"), expected)
