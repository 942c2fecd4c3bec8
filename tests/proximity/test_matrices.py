"""pdist, cdist and distance_matrix: shapes, types and the edges of the tiles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance

import covey

from samples import blobs

METRICS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine"]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("n", "dims"), [(1, 3), (2, 2), (5, 1), (33, 7), (67, 130), (600, 3)])
def test_against_scipy(metric, n, dims):
    X, Y = blobs(n, dims), blobs(n + 3, dims, seed=1)
    close = {"rtol": 1e-13, "atol": 1e-14}
    condensed = covey.pdist(X, metric)
    assert_allclose(condensed, distance.pdist(X, metric), **close)
    assert_allclose(covey.cdist(X, Y, metric), distance.cdist(X, Y, metric), **close)
    assert_array_equal(covey.distance_matrix(X, metric), distance.squareform(condensed))
    assert_array_equal(covey.cdist(X, X, metric), distance.squareform(condensed))


@pytest.mark.parametrize("dims", [3, 130])
@pytest.mark.parametrize("call", [covey.pdist, covey.distance_matrix])
def test_float32_is_float64_rounded_and_threads_change_nothing(call, dims):
    X = blobs(1100, dims)
    exact = call(X, n_jobs=1)
    assert_array_equal(call(X, n_jobs=7), exact)
    assert_array_equal(call(X, dtype=np.float32), exact.astype(np.float32), strict=True)


def test_out():
    X, out = blobs(10, 2), np.empty(45)
    assert covey.pdist(X, out=out, max_memory=1) is out
    assert_array_equal(out, covey.pdist(X))
    for bad in (np.empty(44), np.empty(45, np.float32), np.empty(90)[::2]):
        with pytest.raises(ValueError, match="out must be"):
            covey.pdist(X, out=bad)
    square = blobs(4, 4)
    with pytest.raises(ValueError, match="overlaps"):
        covey.cdist(square, square, out=square)
    with pytest.raises(ValueError, match="dtype"):
        covey.pdist(X, dtype=int)


def test_cdist_needs_matching_columns():
    with pytest.raises(ValueError, match="Y has 3 columns, but 2"):
        covey.cdist(blobs(4, 2), blobs(4, 3))
