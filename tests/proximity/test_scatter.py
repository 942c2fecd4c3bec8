"""scatter and cluster_distance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import to_tree

import covey

from samples import blobs, labelled_blobs, tied


@given(seed=st.integers(0, 10**6), n=st.integers(1, 900), dims=st.integers(1, 8))
def test_scatter_follows_its_definition(seed, n, dims):
    X, labels = labelled_blobs(n, dims, seed=seed)
    result = covey.scatter(X, labels)
    groups = [X[labels == label] for label in np.unique(labels)]
    deviations = [group - group.mean(axis=0) for group in groups]
    close = {"atol": 1e-12 * (1 + result.total_trace)}
    assert_allclose(result.means, [group.mean(axis=0) for group in groups], **close)
    assert_allclose(result.per_cluster, [d.T @ d for d in deviations], **close)
    assert_allclose(result.within, result.per_cluster.sum(axis=0), **close)
    assert_allclose(result.total, result.within + result.between, **close)
    assert_allclose(result.total_trace, result.within_trace + result.between_trace, **close)
    assert_allclose(
        result.covariance(ddof=0), np.atleast_2d(np.cov(X.T, ddof=0)) if n > 1 else 0, **close
    )


def test_weights_offsets_text_and_unassigned_rows(rng):
    X, labels, weights = tied(50, 2, 99), rng.integers(-1, 3, 50), rng.integers(1, 4, 50)
    rows = np.repeat(np.arange(50), weights * (labels >= 0))
    expected = covey.scatter(X[rows], np.array(["a", "b", "c"])[labels[rows]])
    actual = covey.scatter(X + 1.7e9, labels, weights=weights)
    assert_array_equal(expected.labels, ["a", "b", "c"])
    for name in ("total", "within", "between", "per_cluster"):
        assert_allclose(getattr(actual, name), getattr(expected, name), rtol=1e-12)
    assert_allclose(actual.covariance(), np.cov(X[rows].T))


@pytest.mark.parametrize(
    "labels", [[0, 1], [0, np.nan, 1], [-1, -1, -1], ["a", None, "b"], ["a", np.nan, "b"]]
)
def test_bad_labels(labels):
    with pytest.raises((ValueError, TypeError), match="labels"):
        covey.scatter([[0], [1], [2]], labels)


@pytest.mark.parametrize(
    "metric", ["euclidean", "chord", covey.Metric("seuclidean", V=[1, 2, 3])], ids=str
)
@pytest.mark.parametrize(
    ("method", "linkage"),
    [
        ("nearest", "single"),
        ("farthest", "complete"),
        ("average", "average"),
        ("mean", "centroid"),
        ("statistical", "ward"),
    ],
)
def test_cluster_distance_gives_the_merge_heights(method, linkage, metric):
    X = blobs(700, 3)
    _, nodes = to_tree(covey.linkage(X, linkage, metric), rd=True)
    for node in nodes[700::40] + nodes[-5:]:
        A, B = X[node.left.pre_order()], X[node.right.pre_order()]
        expected = node.dist**2 / 2 if method == "statistical" else node.dist
        assert covey.cluster_distance(A, B, method, metric=metric) == pytest.approx(
            expected, rel=1e-9
        )


def test_centroids_under_other_metrics():
    A, B = [[0, 0], [2, np.nan]], [[4, 4]]
    metric = covey.Metric("cityblock", missing="pairwise")
    assert covey.cluster_distance(A, B, "mean", metric=metric) == 7
    assert covey.cluster_distance([[0], [2]], [[4]], "statistical", metric="sqeuclidean") == 6


def test_the_centroid_of_copies_is_exact():
    assert covey.cluster_distance([[0.1]] * 10, [[0.1]] * 7, "mean", metric="hamming") == 0


def test_a_list_of_text_can_leave_rows_out():
    result = covey.scatter([[0], [2], [50]], ["a", "a", -1])
    assert result.labels.tolist() == ["a"]
    assert result.total_trace == 2
    assert covey.scatter([[0], [2], [50]], ["a", "a", "-1"]).labels.tolist() == ["-1", "a"]
