import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import ward_tree
from sklearn.feature_extraction.image import grid_to_graph

import covey

from reference.linkage import check_by_replay, naive_linkage
from samples import METHODS, blobs, embeddings, hubs, tied


def chain(n):
    return sparse.eye(n, k=1)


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


@pytest.mark.parametrize(
    ("method", "metric"),
    [*((m, "euclidean") for m in METHODS), ("average", "sqeuclidean"), ("weighted", "sqeuclidean")],
)
@pytest.mark.parametrize(("dims", "levels"), [(1, None), (3, None), (2, 3)])
@pytest.mark.parametrize("n_hubs", [1, 4])
def test_hubs(method, metric, dims, levels, n_hubs, rng):
    X = tied(260, dims, levels) if levels else blobs(260, dims, centres=2)
    adjacent, weights = hubs(260, n_hubs, rng, 0.001), rng.choice([1, 1, 1, 2, 300], 260)
    weights[adjacent.sum(axis=0) + adjacent.sum(axis=1) > 100] = 50
    tree = covey.agglomerate(X, method, metric=metric, weights=weights, connectivity=adjacent)
    D = covey.distance_matrix(X, metric)
    check_by_replay(tree.linkage_matrix, D, method, weights, adjacent)


@pytest.mark.parametrize("levels", [None, 1, 20])
def test_an_image_that_is_mostly_blank_equals_the_matrixs_tree(levels, rng):
    """The blank is one hub, and with few levels most of its neighbors are twins."""
    shades = rng.random(48 * 48) if levels is None else rng.integers(1, levels + 1, 48 * 48)
    X, graph = (shades * (rng.random(48 * 48) < 0.2))[:, None], grid_to_graph(48, 48)
    by_centres, by_matrix = (
        covey.agglomerate(X, connectivity=graph, algorithm=algorithm).linkage_matrix[:, 2]
        for algorithm in ("auto", "matrix")
    )
    assert_allclose(by_centres @ by_centres / 2, len(X) * X.var())
    if levels != 20:  # whose ties matter
        assert_allclose(np.sort(by_centres), np.sort(by_matrix), atol=1e-7)


@pytest.mark.parametrize("method", ["single", "complete", "average"])
@pytest.mark.parametrize("k", [1, 3, 15])
@pytest.mark.parametrize("max_height", [None, 1.05])
def test_a_neighbor_graph_gives_the_matrixs_tree(method, k, max_height, rng):
    X = embeddings(1500, 24)
    graph = covey.proximity_graph(X + 0.1 * rng.standard_normal(X.shape), k=k)
    options = {"connectivity": graph, "max_height": max_height}
    by_members, by_matrix = (
        covey.agglomerate(X, method, algorithm=algorithm, **options).linkage_matrix
        for algorithm in ("auto", "matrix")
    )
    assert_allclose(by_members, by_matrix, rtol=1e-12)


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
def test_no_pair_is_measured_twice(method):
    X, seen = blobs(120, 2), []

    def distance(u, v):
        seen.append(frozenset((u[0], v[0])))
        return np.abs(u - v).sum()

    covey.agglomerate(X, method, metric=distance, connectivity=covey.proximity_graph(X, k=40))
    assert len(seen) == len(set(seen)) > 0


def test_equal_rows_merge_first_only_if_they_are_adjacent():
    tree = covey.agglomerate([[1], [1], [4], [1], [1]], "complete", connectivity=chain(5))
    assert_array_equal(tree.linkage_matrix[:, 2], [0, 0, 3, 3])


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
