"""`agglomerate(ties="scipy")`, against SciPy itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import covey
from covey._linkage import plan, ties
from covey._linkage.methods import METHODS

from reference.linkage import check_by_replay
from samples import blobs, fingerprints, grid, packed, peak_bytes, rounds_as_scipy, tied

SQUARED = "centroid", "median", "ward"
pytestmark = [
    rounds_as_scipy,
    pytest.mark.parametrize("method", ["single", "complete", "average", "weighted", *SQUARED]),
]


def linkage(X, method, **options):
    return covey.agglomerate(X, method, ties="scipy", **options).linkage_matrix


@pytest.mark.parametrize("dims", [3, 40], ids=["by rows", "by the matrix"])
def test_many_rows_on_any_number_of_threads(method, dims):
    X = tied(2100, dims) / 10
    expected = hierarchy.linkage(X, method)
    assert_array_equal(linkage(X, method, n_jobs=1), expected)
    assert_array_equal(linkage(X, method, n_jobs=3), expected)
    assert_array_equal(linkage(None, method, distances=pdist(X), n_jobs=3), expected)


def test_every_form_of_a_matrix(method):
    D = pdist(tied(90, 4), "cityblock") / 16
    expected = hierarchy.linkage(D, method)
    for distances in (D.astype(np.float32), squareform(D), np.asfortranarray(squareform(D))):
        assert_array_equal(linkage(None, method, distances=distances), expected)
    expected = hierarchy.linkage(np.sqrt(2 * D), method) if method in SQUARED else expected
    assert_array_equal(linkage(None, method, similarities=1 - squareform(D)), expected)


@pytest.mark.parametrize("metric", ["euclidean", "jaccard", "hamming", "russellrao"])
def test_every_form_of_a_table(method, metric, natively):
    table, metric = fingerprints(600, 40, 0.3), "euclidean" if method in SQUARED else metric
    expected = hierarchy.linkage(table, method, metric)
    for X in (table, table.astype(np.float32), packed(table), sparse.csr_array(table)):
        assert_array_equal(linkage(X, method, metric=metric), expected)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("n_bits", [40, 1400], ids=["small", "large"])
def test_the_angles_of_booleans(method, metric, n_bits):
    table, method = fingerprints(200, n_bits, 0.4), "average" if method in SQUARED else method
    for X in (table, packed(table) if n_bits > 40 else sparse.csr_array(table)):
        assert_array_equal(
            linkage(X, method, metric=metric), hierarchy.linkage(table, method, metric)
        )


def test_a_function_is_called_once_for_each_pair(method):
    X, calls = tied(40, 3), []
    method = "average" if method in SQUARED else method
    Z = linkage(X, method, metric=lambda u, v: calls.append(1) or np.abs(u - v).sum())
    assert_array_equal(Z, hierarchy.linkage(X, method, "cityblock"))
    assert len(calls) == 40 * 39 // 2


def test_a_long_chain(method):
    X = np.arange(400.0)[::-1, None] ** 2
    assert_array_equal(linkage(X, method), hierarchy.linkage(X, method))


def test_ties_that_only_rounding_decides(method):
    """A mean of these can round below both its parts."""
    rng = np.random.default_rng(0)
    for _ in range(300):
        D = 0.7 + rng.integers(3, size=190) * np.spacing(0.7)
        Z, expected = linkage(None, method, distances=D), hierarchy.linkage(D, method)
        assert hierarchy.is_valid_linkage(Z)
        assert np.array_equal(Z, expected) or not hierarchy.is_valid_linkage(expected)


@pytest.mark.parametrize("power", [-900, 900])
def test_distances_whose_squares_leave_the_range(method, power):
    D, scale = pdist(grid(6)), [1, 1, 2.0**power, 1]
    assert_array_equal(
        linkage(None, method, distances=D * scale[2]), hierarchy.linkage(D, method) * scale
    )


def test_max_height_keeps_scipys_merges_up_to_it(method):
    X = grid(55)
    Z, expected = linkage(X, method, max_height=1.5), hierarchy.linkage(X, method)
    count = np.argmax(np.append(expected[:, 2], np.inf) > 1.5)
    assert_array_equal(Z[:count], expected[:count])
    assert np.isinf(Z[count:, 2]).all()


def test_infinite_distances_keep_clusters_apart(method):
    D, group = squareform(pdist(tied(40, 3))), np.arange(40) % 3
    D[group[:, None] != group] = np.inf
    check_by_replay(linkage(None, method, distances=D), D, method)


def test_one_and_two_rows(method):
    assert linkage([[1]], method).shape == (0, 4)
    assert_array_equal(linkage([[1], [4]], method), [[0, 1, 3, 2]])


def test_untied_rows_need_no_chain(method, monkeypatch):
    monkeypatch.setattr(ties, "_scipys_merges", None)
    X = blobs(3000, 3)
    assert_allclose(linkage(X, method), covey.linkage(X, method), rtol=1e-12)
    stopped = covey.agglomerate(X, method, max_height=0.05).linkage_matrix
    assert_allclose(linkage(X, method, max_height=0.05), stopped, rtol=1e-12)


def test_the_budget_holds(method):
    X = tied(2000, 40)
    enough = plan.chain_bytes(METHODS[method], 2000) + 3e6
    assert peak_bytes(lambda: linkage(X, method, max_memory=enough)) <= enough
    assert_array_equal(linkage(X, method, max_memory=enough), hierarchy.linkage(X, method))
    if method != "single":
        with pytest.raises(MemoryError, match=r"SciPy's ties needs 16\.9 MB.*ties='any'"):
            linkage(X, method, max_memory=1e7)


def test_what_scipy_does_not_have_is_refused(method):
    X = tied(9, 2)
    with pytest.raises(ValueError, match="SciPy has no linkage with weights"):
        linkage(X, method, weights=np.ones(9))
    with pytest.raises(ValueError, match="SciPy has no linkage with connectivity"):
        linkage(X, method, connectivity=np.ones((9, 9)))
    with pytest.raises(ValueError, match="SciPy has no linkage with sparse distances"):
        linkage(None, method, distances=sparse.eye(9, k=1))
    with pytest.raises(ValueError, match="no flexible linkage, and so no ties; use ties='any'"):
        linkage(X, covey.LanceWilliams.flexible(-0.25))
    with pytest.raises(ValueError, match="unknown ties 'SciPy'"):
        covey.agglomerate(X, method, ties="SciPy")
