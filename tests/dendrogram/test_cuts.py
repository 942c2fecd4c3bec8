import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy
from sklearn.metrics import calinski_harabasz_score, silhouette_score

import covey

from reference.linkage import State
from samples import METHODS, blobs, same_partition


@pytest.mark.parametrize("method", METHODS)
def test_height_cuts_equal_fcluster_and_keep_a_merge_at_the_height(method):
    tree = covey.agglomerate(blobs(60, 2), method)
    for height in tree.linkage_matrix[:, 2]:
        expected = hierarchy.fcluster(tree.linkage_matrix, height, "distance")
        assert same_partition(tree.cut(height=height).labels, expected)


@pytest.mark.parametrize(
    ("X", "method"), [(np.arange(8.0)[:, None], "single"), (blobs(40, 8, centres=1), "centroid")]
)
def test_every_count_is_exact_under_ties_and_inversions(X, method):
    tree, n = covey.agglomerate(X, method), len(X)
    assert (np.diff(tree.linkage_matrix[:, 2]) <= 0).any()
    for k in range(1, n + 1):
        labels = tree.cut(n_clusters=k).labels
        assert_array_equal(list(dict.fromkeys(labels)), np.arange(k))
    for k in (0, n + 1):
        with pytest.raises(ValueError, match="n_clusters"):
            tree.cut(n_clusters=k)


def test_one_point():
    tree = covey.agglomerate([[1, 2]], "single")
    assert tree.linkage_matrix.shape == (0, 4)
    assert_array_equal(tree.cut(n_clusters=1).labels, [0])


def test_branch_length_keeps_outliers_apart():
    tree = covey.agglomerate([[-100], [0], [1], [101.5]], "single")
    assert_array_equal(tree.cut(branch_length=10).labels, [0, 1, 1, 2])
    assert_array_equal(tree.cut(branch_length=10, min_size=2).labels, [-1, 0, 0, -1])
    assert tree.cut(branch_length=100.5).n_clusters == 1


@pytest.mark.parametrize("method", METHODS)
def test_longest_branch(method):
    X = np.repeat(np.eye(4) * 50, 10, axis=0) + blobs(40, 4, centres=1)
    groups = covey.agglomerate(X, method).cut_longest_branch()
    assert_array_equal(groups.labels, np.repeat(range(4), 10))
    assert_array_equal(groups.members(2), range(20, 30))
    assert_array_equal(groups.sizes, [10] * 4)


def test_no_cut_keeps_a_merge_that_never_happened():
    tree = covey.agglomerate([[0], [1], [50], [100], [103]], "single", max_height=5)
    for groups in (
        tree.cut(height=np.inf),
        tree.cut(branch_length=np.inf),
        tree.cut(n_clusters=3),
    ):
        assert_array_equal(groups.labels, [0, 0, 1, 2, 2])
    assert_array_equal(tree.cut_longest_branch().labels, [0, 0, 1, 2, 3])
    assert_array_equal(tree.score_cuts().n_clusters, [3, 4])
    with pytest.raises(ValueError, match="at least 3"):
        tree.cut(n_clusters=2)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [4, 300])
def test_predict_follows_the_trees_method(method, k, rng):
    X, new, weights = blobs(330, 2), rng.uniform(-10, 10, (120, 2)), rng.uniform(1, 5, 330)
    tree = covey.agglomerate(X, method, weights=weights)
    # The recurrence, on the tree's own merges, gives each new point's distance to each cluster.
    state = State(covey.distance_matrix(np.vstack([X, new])), method, np.append(weights, [1] * 120))
    state.ids[330:], state.next_id = [None] * 120, 330
    for a, b, *_ in tree.linkage_matrix[: 330 - k]:
        state.merge(state.ids.index(a), state.ids.index(b))
    groups = tree.cut(n_clusters=k)
    assert_array_equal(
        groups.predict(new), groups.labels[state.heights()[330:, :330].argmin(axis=1)]
    )


def test_predict_keeps_the_metric_and_the_columns():
    frame = pd.DataFrame(blobs(100, 3) * [1, 100, 1e4], columns=list("abc"))
    groups = covey.agglomerate(frame, "single", metric="mahalanobis").cut(n_clusters=9, min_size=3)
    rows = np.flatnonzero(groups.labels >= 0)[:2]
    new = frame.iloc[rows][["c", "a", "b"]].copy()
    frame[:] = 0
    assert_array_equal(pickle.loads(pickle.dumps(groups)).predict(new), groups.labels[rows])
    assert groups.predict(np.empty((0, 3))).shape == (0,)
    with pytest.raises(ValueError, match="2 columns"):
        groups.predict([[0, 0]])


def test_predict_says_where_it_cannot():
    X = blobs(9, 2)
    for tree in (
        covey.agglomerate(distances=covey.pdist(X)),
        covey.agglomerate(X, covey.LanceWilliams.flexible(0)),
        covey.Dendrogram.from_linkage(covey.linkage(X), X=X),
    ):
        with pytest.raises(ValueError, match="cannot predict"):
            tree.cut(n_clusters=2).predict(X)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_scores_equal_scikit_learns(metric, rng):
    X, weights = blobs(300, 3), rng.integers(1, 3, 300)
    repeated = np.repeat(X, weights, axis=0)
    tree = covey.agglomerate(X, "average", metric=metric, weights=weights)
    scores = tree.score_cuts([7, 2, 40])
    for k, gap, silhouette, variance_ratio in scores:
        labels = np.repeat(tree.cut(n_clusters=k).labels, weights)
        assert gap == np.diff(tree.linkage_matrix[:, 2])[1 - k]
        assert silhouette == pytest.approx(silhouette_score(repeated, labels, metric=metric))
        assert variance_ratio == pytest.approx(calinski_harabasz_score(repeated, labels))
    if metric == "euclidean":
        from_matrix = tree.score_cuts([7, 2, 40], distances=covey.pdist(X))
        np.testing.assert_allclose(from_matrix.tolist(), scores.tolist())


@pytest.mark.parametrize(
    "cut",
    [
        lambda tree: tree.cut(height=0.5),
        lambda tree: tree.cut(branch_length=0.09),
        lambda tree: tree.cut_dynamic(cut_height=0.5),
        lambda tree: tree.optimally_ordered().cut(height=0.5),
        lambda tree: pickle.loads(pickle.dumps(tree)).cut(height=0.5),
    ],
)
def test_a_cut_above_max_height_draws_a_warning(cut):
    X = [[0], [0.08], [0.2], [0.28]]
    with pytest.warns(UserWarning, match=r"stopped at its max_height, 0\.1,"):
        cut(covey.agglomerate(X, "single", max_height=0.1))
    cut(covey.agglomerate(X, "single", max_height=0.2))  # which is whole


def test_a_cut_that_max_height_cannot_affect_does_not():
    tree = covey.agglomerate([[0], [0.08], [0.2], [0.28]], "single", max_height=0.1)
    assert tree.max_height == 0.1
    assert tree.cut(height=0.1).n_clusters == 2
    assert tree.cut(branch_length=0.01).n_clusters == 4
