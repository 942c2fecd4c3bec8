import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey

from samples import METHODS, blobs

X = blobs(70, 3)
D = covey.distance_matrix(X)


def Z_of(**matrix):
    return covey.agglomerate(method="average", **matrix).linkage_matrix


def changed(matrix, place, value):
    matrix = matrix.copy()
    matrix[place] = value
    return matrix


def test_similarities_are_clustered_as_one_minus_s():
    S = covey.similarity_matrix(X, scale=20)
    assert_array_equal(Z_of(similarities=S), Z_of(distances=1 - S))


@pytest.mark.parametrize("method", METHODS)
def test_float32_and_other_layouts(method):
    single = D.astype(np.float32)
    expected = covey.agglomerate(None, method, distances=single.astype(float)).linkage_matrix
    for matrix in (single, np.asfortranarray(single), single.astype(">f4"), single.tolist()):
        assert_array_equal(
            covey.agglomerate(None, method, distances=matrix).linkage_matrix, expected
        )


def test_rounding_is_forgiven():
    assert_allclose(
        Z_of(distances=changed(D / 100, (5, 2), D[5, 2] / 100 + 1e-16))[:, 2] * 100,
        Z_of(distances=D)[:, 2],
    )
    far = changed(changed(D, (5, 2), 1e20), (2, 5), np.nextafter(1e20, 0))
    assert np.isfinite(Z_of(distances=far)).all()
    near_zero = changed(changed(D / 100, (0, 1), -2e-16), (1, 0), 0)
    assert Z_of(distances=changed(near_zero, (3, 3), -2e-16))[0, 2] == 0


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ({"distances": changed(D, (40, 3), 99)}, "row 3, column 40.*asymmetric"),
        ({"distances": changed(D, (40, 3), np.inf)}, "asymmetric"),
        ({"distances": changed(np.where(D > 3, 1e30, D), (2, 3), 1)}, "asymmetric"),
        ({"distances": np.array([[0, 1, 1e6], [9, 0, 1e6], [1e6, 1e6, 0]], "f4")}, "asymmetric"),
        ({"distances": [-1, 1e12, 1e12]}, "negative"),
        ({"distances": np.exp(-D)}, "similarity matrix"),
        ({"distances": -D}, "negative"),
        ({"distances": changed(D, (69, 2), np.nan)}, "nan at row 69, column 2"),
        ({"distances": changed(covey.pdist(X), 70, np.nan)}, "nan at row 1, column 3"),
        ({"distances": np.ones(4)}, "square, or condensed"),
        ({"distances": X}, "points go in X"),
        ({"similarities": D}, r"within \[-1, 1\]"),
    ],
)
def test_bad_matrices_are_named(matrix, message):
    with pytest.raises(ValueError, match=message):
        Z_of(**matrix)


@pytest.mark.parametrize("metric", ["precomputed", None, "dice"])
def test_the_metric_of_a_matrix_is_ignored(metric):
    assert_array_equal(
        covey.linkage(covey.pdist(X), "average", metric), Z_of(distances=covey.pdist(X))
    )
    assert_array_equal(Z_of(distances=D, metric=metric), Z_of(distances=D))


def test_precomputed_points_get_the_remedy():
    with pytest.raises(ValueError, match="pass that as distances="):
        covey.linkage(D, metric="precomputed")
