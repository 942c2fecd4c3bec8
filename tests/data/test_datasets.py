"""Every kind of Dataset keeps the same promises, and so serves every entry point."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy

import covey
from covey._data.precomputed import symmetric_dataset
from covey._distance.pairwise import fill
from covey._neighbors.registry import index_of

from samples import blobs, dataset_of

X = blobs(60, 30)
X[40:50] = X[:10]
GAPPED = np.where(np.arange(30) == np.arange(60)[:, None] % 40, np.nan, X)
KINDS = {
    "norm": (X, "euclidean"),
    "no boxes": (X, "canberra"),
    "absolute": (X, covey.Metric("correlation", absolute=True)),
    "ranks": (X, covey.Metric("spearman", w=np.arange(2, 32) ** 0.5)),
    "gaps": (GAPPED, covey.Metric("spearman", missing="pairwise", w=np.arange(2, 32) ** 0.5)),
    "function": (X, lambda u, v: np.abs(u - v).sum()),
}


def matrix_of(dataset, pool):
    return fill(dataset.pairs(), np.empty(dataset.shape), pool)


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(("X", "metric"), KINDS.values(), ids=KINDS)
def test_pairs_parts_copies_and_search_agree(X, metric, is_stored, pool):
    D = covey.distance_matrix(X, metric)
    dataset = symmetric_dataset(D, "distances", pool) if is_stored else dataset_of(X, metric, pool)
    assert_array_equal(matrix_of(dataset, pool), D)

    rows = np.array([7, 3, 59, 20])
    assert_array_equal(matrix_of(dataset.take(rows), pool), D[np.ix_(rows, rows)])
    assert_array_equal(index_of(dataset, pool).nearest(3)[1], np.sort(D)[:, 1:4])
    if (first := dataset.first_copies()) is not None:
        assert_array_equal(first, D.argmin(axis=1))
    if (squares := dataset.squares()) is not None:
        assert_array_equal(np.sqrt(fill(squares, np.empty(D.shape), pool)), D)
    assert not dataset.reads(np.empty(3))


@pytest.mark.parametrize(("X", "metric"), KINDS.values(), ids=KINDS)
def test_every_entry_point_agrees_with_the_matrix(X, metric):
    X, new = X[:40], X[50:]
    D, to_new = covey.distance_matrix(X, metric), covey.cdist(new, X, metric)
    for method in ("average", "single"):
        expected = hierarchy.linkage(covey.pdist(X, metric), method)
        for algorithm in ("auto", "matrix", "low_memory"):
            tree = covey.agglomerate(X, method, metric=metric, algorithm=algorithm)
            assert_allclose(tree.linkage_matrix, expected, rtol=1e-9)
    cut = tree.cut(n_clusters=4)
    assert_array_equal(cut.predict(new), cut.labels[to_new.argmin(axis=1)])

    result = covey.affinity_propagation(X, metric=metric)
    assert_array_equal(result.exemplars, covey.affinity_propagation(distances=D).exemplars)
    if not callable(metric):  # a lambda does not pickle
        result = pickle.loads(pickle.dumps(result))
    assert_array_equal(result.predict(new), to_new[:, result.exemplars].argmin(axis=1))
    assert_allclose(covey.cluster_distance(new, X, "average", metric=metric), to_new.mean())
