import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn import metrics
from sklearn.metrics import calinski_harabasz_score, silhouette_score

import covey
from covey._tree import scores

from reference.explaining import leaf_sets
from reference.linkage import State
from samples import METHODS, blobs, same_partition, texts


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
    graph = covey.proximity_graph([[0], [1], [50], [100], [103]], radius=5)
    tree = covey.agglomerate(distances=graph, method="single")
    for groups in (
        tree.cut(height=np.inf),
        tree.cut(branch_length=np.inf),
        tree.cut(n_clusters=3),
    ):
        assert_array_equal(groups.labels, [0, 0, 1, 2, 2])
    assert_array_equal(tree.cut_longest_branch().labels, [0, 0, 1, 2, 3])
    assert_array_equal(
        tree.score_cuts(distances=covey.pdist(np.arange(5)[:, None])).n_clusters, [3, 4]
    )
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
    groups = tree.cut(n_clusters=k, predict="linkage")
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
            tree.cut(n_clusters=2, predict="linkage").predict(X)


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


def test_a_cut_that_max_height_cannot_affect_does_not():
    tree = covey.agglomerate([[0], [0.08], [0.2], [0.28]], "single", max_height=0.1)
    assert tree.max_height == 0.1
    assert tree.cut(height=0.1).n_clusters == 2
    assert tree.cut(branch_length=0.01).n_clusters == 4


def split_down(tree, cut, max_size):
    """The sets of rows, by splitting each large one as the tree does."""
    sets, Z = leaf_sets(tree.linkage_matrix), tree.linkage_matrix[:, :2].astype(int)
    nodes = [frozenset([leaf]) for leaf in range(tree.n_leaves)] + sets
    clusters = {frozenset(cut.members(label)) for label in range(cut.n_clusters)}
    while large := [rows for rows in clusters if len(rows) > max_size]:
        clusters ^= {large[0], *(nodes[child] for child in Z[sets.index(large[0])])}
    return clusters


@pytest.mark.parametrize("method", ["single", "centroid", "ward"])
@pytest.mark.parametrize("rule", [{}, {"height": 3}, {"branch_length": 1}])
@pytest.mark.parametrize("max_size", [1, 4, 25, 1000])
def test_max_size_splits_down_the_tree(method, rule, max_size):
    tree = covey.agglomerate(blobs(80, 2, centres=3), method)
    whole, cut = tree.cut(**rule or {"height": np.inf}), tree.cut(**rule, max_size=max_size)
    clusters = {frozenset(cut.members(label)) for label in range(cut.n_clusters)}
    assert clusters == split_down(tree, whole, max_size)
    assert cut.height == (whole.height if cut.n_clusters == whole.n_clusters else None)


@pytest.mark.parametrize("max_height", [None, 1.2])
@pytest.mark.parametrize("min_size", [1, 3, 9])
def test_small_clusters_need_not_count(max_height, min_size):
    tree = covey.agglomerate(blobs(120, 2, centres=4), "single", max_height=max_height)
    tree = covey.Dendrogram.from_linkage(tree.linkage_matrix)  # whose last clusters never join
    fewest = tree.cut(height=np.inf).n_clusters
    plain = [tree.cut(n_clusters=k, min_size=min_size) for k in range(fewest, 121)]
    counts, how = [cut.n_clusters for cut in plain], {"min_size": min_size, "count_small": False}
    for count in range(counts[0], max(counts) + 1):
        assert_array_equal(
            tree.cut(n_clusters=count, **how).labels, plain[counts.index(count)].labels
        )
    with pytest.raises(ValueError, match=f"at least {min_size} rows: the most is {max(counts)};"):
        tree.cut(n_clusters=max(counts) + 1, **how)
    if max_height:
        with pytest.raises(ValueError, match=f"must be at least {counts[0]}, not 1"):
            tree.cut(n_clusters=1, **how)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 2, "max_size": 3}, "max_size would change the count"),
        ({"max_size": 2, "min_size": 3}, "max_size must be at least 3"),
        ({"max_size": 0}, "max_size must be at least 1"),
        ({"height": 1, "count_small": False}, "count_small=False.*n_clusters"),
    ],
)
def test_sizes_that_have_no_meaning(options, message):
    with pytest.raises(ValueError, match=message):
        covey.agglomerate(blobs(9, 2)).cut(**options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "rule", [{"n_clusters": 12}, {"height": 1.5, "min_size": 4}, {"max_size": 9}]
)
def test_the_tree_above_a_cut_joins_clusters_where_the_whole_tree_does(method, rule):
    tree = covey.agglomerate(blobs(80, 2, centres=5), method)
    cut = tree.cut(**rule)
    firsts = [cut.members(label)[0] for label in range(cut.n_clusters)]
    above, heights = cut.dendrogram, squareform(tree.cophenetic())
    assert hierarchy.is_valid_linkage(above.linkage_matrix)
    assert_array_equal(squareform(above.cophenetic()), heights[np.ix_(firsts, firsts)])
    assert_array_equal(
        above.leaves, list(dict.fromkeys(k for k in cut.labels[tree.leaves] if k >= 0))
    )
    assert above.method == method


def test_the_tree_above_other_cuts():
    tree = covey.agglomerate(
        [[x + step / 100] for x in (0, 10, 30) for step in range(25)], "single"
    )
    assert_allclose(tree.cut_dynamic().dendrogram.linkage_matrix[:, 2], [9.76, 19.76])
    assert tree.cut(n_clusters=1).dendrogram.n_leaves == 1
    cut = tree.cut(n_clusters=2)
    tree.linkage_matrix[:, 2] = 0
    assert_allclose(cut.dendrogram.linkage_matrix, [[1, 0, 19.76, 2]])
    with pytest.raises(ValueError, match="no clusters"):
        _ = tree.cut(n_clusters=2, min_size=99).dendrogram


@pytest.mark.usefixtures("natively")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["cosine", "sqeuclidean"])
def test_scores_by_centres_read_no_pairs(metric, form, monkeypatch):
    X = texts(300, 80).toarray() + np.eye(300, 80)[np.arange(300) % 80]
    tree = covey.agglomerate(form(X), "complete", metric=metric)
    monkeypatch.setattr(scores._Sums, "of_pairs", None)
    for k, _, silhouette, ratio in tree.score_cuts([2, 5, 30]):
        labels = tree.cut(n_clusters=k).labels
        assert_allclose(silhouette, metrics.silhouette_score(X, labels, metric=metric))
        assert_allclose(ratio, metrics.calinski_harabasz_score(X, labels))
