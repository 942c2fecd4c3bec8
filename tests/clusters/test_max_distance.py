"""predict(max_distance=) compares the very distance that chose the cluster."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import covey

from samples import METHODS, blobs

X, NEW = blobs(60, 3, centres=4), 3 * np.random.default_rng(1).normal(size=(40, 3))


def assert_limits(result, costs, new=NEW, chosen=None):
    """`costs` has a row for each new point, and a column for each cluster."""
    chosen = costs.argmin(axis=1) if chosen is None else chosen
    least = costs[np.arange(len(costs)), chosen]
    for limit in np.outer(np.sort(least)[::9], [1 - 1e-9, 1 + 1e-9]).flat:
        expected = np.where(least <= limit, chosen, -1)
        assert_array_equal(result.predict(new, max_distance=limit), expected)
    assert_array_equal(result.predict(new, max_distance=np.inf), result.predict(new))
    assert result.predict(new[:0], max_distance=1).shape == (0,)


def joining_heights(tree, cut, weights):
    """By the recurrence itself: a new point's distance to each node, up to the clusters."""
    n, sizes, method = len(X), list(weights), tree.method
    power = 2 if method in ("centroid", "median", "ward") else 1
    gain = 2 * weights / (weights + 1) if method == "ward" else 1
    costs, labels = list((cdist(NEW, X) ** power * gain).T), list(cut.labels)
    for i, j, height, _ in tree.linkage_matrix[: n - cut.n_clusters]:
        (a, b), (p, q) = ((values[int(i)], values[int(j)]) for values in (costs, sizes))
        costs.append(
            {
                "single": np.minimum(a, b),
                "complete": np.maximum(a, b),
                "average": (p * a + q * b) / (p + q),
                "weighted": (a + b) / 2,
                "centroid": (p * a + q * b) / (p + q) - p * q * height**2 / (p + q) ** 2,
                "median": (a + b) / 2 - height**2 / 4,
                "ward": ((p + 1) * a + (q + 1) * b - height**2) / (p + q + 1),
            }[method]
        )
        sizes.append(p + q)
        labels.append(labels[int(i)])
    top = {label: node for node, label in enumerate(labels)}
    return np.column_stack([costs[top[label]] for label in range(cut.n_clusters)]) ** (1 / power)


@pytest.mark.parametrize("method", METHODS)
def test_a_cut(method):
    weights = 1.0 + np.arange(60) % 3
    tree = covey.agglomerate(X, method, weights=weights)
    cut = tree.cut(n_clusters=9)
    heights = joining_heights(tree, cut, weights)
    assert_limits(cut, heights, chosen=cut.labels[cdist(NEW, X).argmin(axis=1)])
    assert_limits(tree.cut(n_clusters=9, predict="linkage"), heights)


def test_exemplars():
    result = covey.affinity_propagation(X)
    assert_limits(result, cdist(NEW, X[result.exemplars], "sqeuclidean"))
    for argument, sign in (("distances", 1), ("similarities", -1)):
        result = covey.affinity_propagation(**{argument: sign * cdist(X, X)})
        for layout in (np.array, sparse.csr_array):
            assert_limits(result, cdist(NEW, X[result.exemplars]), layout(sign * cdist(NEW, X)))


def test_a_similarity_is_a_negative_distance():
    result = covey.affinity_propagation(similarities=[[1, 0.1], [0.1, 1]], preference=1)
    assert_array_equal(result.predict([[0.2, 0.8], [0.4, 0.3]], max_distance=-0.5), [1, -1])


def test_centres():
    result = covey.birch(X, 4)
    assert_limits(result, cdist(NEW, result.centers))
    strict = covey.birch(X, 4, outlier_factor=1)
    assert_array_equal(strict.predict(X, max_distance=99), strict.labels)


def test_a_point_at_the_limit_is_kept():
    cut = covey.agglomerate([[0], [1], [10]], "single").cut(n_clusters=2)
    assert_array_equal(cut.predict([[3], [3.5], [10]], max_distance=2), [0, -1, 1])


@pytest.mark.parametrize("limit", [-1, np.nan])
def test_a_bad_limit(limit):
    with pytest.raises(ValueError, match="max_distance must be"):
        covey.birch(X, 2).predict(X, max_distance=limit)
