"""Rounding of float32's size is forgiven in any dtype, and real flaws are not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

import covey

from samples import blobs

ROUNDED = [[[1.2e-7, 1], [1, 0]], [-1.2e-7, 1, 1], [[0, 0.5], [0.50000006, 0]]]
READERS = {
    "linkage": lambda D: covey.agglomerate(distances=D).linkage_matrix[:, 2],
    "affinity": lambda D: covey.affinity_propagation(distances=D, preference=-9).net_similarity,
    "graph": lambda D: covey.proximity_graph(distances=D, k=1).data,
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize("distances", ROUNDED)
def test_distances_made_in_float32(read, distances):
    assert_allclose(read(distances), read(np.round(distances, 5)), atol=1e-7)


@pytest.mark.parametrize("spread", [1, 1e-5], ids=["apart", "near copies"])
def test_widening_changes_nothing(spread):
    X = (1 + spread * blobs(40, 300)).astype(np.float32)[[*range(40), 0, 1, 2]]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    S = X @ X.copy().T
    assert S.max() > 1
    for argument, matrix in (("distances", 1 - S), ("similarities", S)):
        narrow, wide = (
            covey.agglomerate(method="average", **{argument: m})
            for m in (matrix, matrix.astype(float))
        )
        assert_array_equal(wide.linkage_matrix, narrow.linkage_matrix)


@pytest.mark.parametrize("unit", [1e-30, 1e-9, 1e-7, 1, 1e9])
@pytest.mark.parametrize(
    ("distances", "message"),
    [
        ([[0, 1.1], [1.3, 0]], "asymmetric"),
        ([-0.1, 1.1, 1.1], "negative"),
        ([[0.3, 1.1], [1.1, 0]], "diagonal"),
    ],
)
def test_a_real_flaw_is_refused_in_any_unit(distances, message, unit):
    with pytest.raises(ValueError, match=message):
        covey.agglomerate(distances=np.multiply(distances, unit))


def test_sparse_distances():
    matrix = sparse.csr_array([[0, -1.2e-7, 1], [-1.2e-7, 0, 1], [1, 1, 0]])
    assert covey.affinity_propagation(distances=matrix, preference=-9).net_similarity == -10
    matrix[0, 1] = -1e-3
    with pytest.raises(ValueError, match=r"distances holds -0\.001 at row 0, column 1"):
        covey.affinity_propagation(distances=matrix)


def test_a_function_a_linkage_matrix_and_a_matrix_given_as_points():
    assert covey.pdist([[0], [1]], lambda u, v: -1.2e-7) == 0
    tree = covey.Dendrogram.from_linkage([[0, 1, -1.2e-7, 2], [2, 3, 1, 3]])
    assert_array_equal(tree.cophenetic(), [0, 1, 1])
    with pytest.raises(ValueError, match="distances="):
        covey.linkage([[1.2e-7, 0.5], [0.50000006, 0]])


@pytest.mark.parametrize("seed", range(4))
def test_a_singular_covariance_made_in_float32(seed):
    X = blobs(50, 2, seed=seed) @ blobs(2, 6, seed=seed)
    cov = np.cov(X.T).astype(np.float32)
    assert np.linalg.eigvalsh(cov.astype(float))[0] < 0
    given = covey.pdist(X, "mahalanobis", cov=cov, singular="subspace")
    assert_allclose(given, covey.pdist(X, "mahalanobis", singular="subspace"), rtol=1e-4)


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
def test_negative_cosines_are_similarities(method):
    X = blobs(60, 3)
    S = cosine_similarity(X)
    assert S.min() < -0.5
    assert_allclose(
        covey.agglomerate(similarities=S, method=method).linkage_matrix,
        covey.linkage(X, method, "cosine"),
        atol=1e-14,
    )
