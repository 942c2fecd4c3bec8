import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph

import covey

from reference.linkage import check_by_replay, naive_linkage
from samples import METHODS, blobs, tied


def chain(n):
    return sparse.eye_array(n, k=1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("algorithm", ["auto", "matrix"])
@pytest.mark.parametrize("X", [blobs(90, 3), tied(90, 2)], ids=["tie-free", "tied"])
@pytest.mark.parametrize("density", [0.01, 0.1], ids=["in pieces", "connected"])
def test_only_adjacent_clusters_merge_at_their_true_distance(method, algorithm, X, density, rng):
    adjacent, weights = rng.random((90, 90)) < density, rng.integers(1, 4, 90)
    D = covey.distance_matrix(X)
    options = {"method": method, "weights": weights, "algorithm": algorithm}
    for source, graph in (({"X": X}, sparse.csr_array(adjacent)), ({"distances": D}, adjacent)):
        tree = covey.agglomerate(**source, connectivity=graph, **options)
        check_by_replay(tree.linkage_matrix, D, method, weights, adjacent)


def test_custom_methods_and_other_metrics():
    X, adjacent = blobs(50, 3), chain(50).toarray() > 0
    flexible = covey.agglomerate(X, covey.LanceWilliams.flexible(0.2), connectivity=chain(50))
    expected = naive_linkage(
        covey.distance_matrix(X), lambda *_: (0.4, 0.4, 0.2, 0), None, adjacent
    )
    assert_allclose(flexible.linkage_matrix, expected)
    tree = covey.agglomerate(X, "average", metric="cosine", connectivity=chain(50), max_height=0.7)
    check_by_replay(
        tree.linkage_matrix, covey.distance_matrix(X, "cosine"), "average", None, adjacent, 0.7
    )


def test_ward_on_an_image_equals_scikit_learns():
    X, graph = blobs(40 * 40, 3), grid_to_graph(40, 40)
    children, *_, heights = ward_tree(X, connectivity=graph, return_distance=True)
    Z = covey.agglomerate(X, connectivity=graph).linkage_matrix
    assert_array_equal(Z[:, :2], np.sort(children))
    assert_allclose(Z[:, 2], heights)


def test_large_clusters_are_measured_alike_on_any_number_of_threads():
    X = np.cumsum(blobs(3000, 2, centres=1), axis=0)
    one, seven, stored = (
        covey.agglomerate(X, "average", connectivity=chain(3000), **options).linkage_matrix
        for options in ({"n_jobs": 1}, {"n_jobs": 7}, {"algorithm": "matrix"})
    )
    assert_array_equal(one, seven)
    assert_allclose(one, stored)


def test_no_cluster_on_a_line_is_wider_than_its_cut(rng):
    x = np.sort(rng.random(200))
    tree = covey.agglomerate(x[:, None], "complete", connectivity=chain(200))
    for height in (0.01, 0.1, 0.5):
        labels = tree.cut(height=height).labels
        assert max(np.ptp(x[labels == label]) for label in set(labels)) <= height


def test_an_inversion_keeps_its_order():
    tree = covey.agglomerate([[0], [10], [1]], "single", connectivity=chain(3))
    assert_array_equal(tree.linkage_matrix[:, 2], [9, 1])


def test_an_edge_of_weight_zero_is_an_edge():
    X = [[0], [0], [5]]
    tree = covey.agglomerate(X, connectivity=covey.proximity_graph(X, radius=1))
    assert_array_equal(tree.linkage_matrix[:, 2], [0, np.inf])


def test_wrong_shape():
    with pytest.raises(ValueError, match=r"connectivity must be of shape \(5, 5\)"):
        covey.agglomerate(blobs(5, 2), connectivity=chain(4))
