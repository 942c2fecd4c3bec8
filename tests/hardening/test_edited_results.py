"""Results whose public attributes are assigned or edited: a clear error, or the edit is used."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import covey
from covey.estimators import AffinityPropagation, Birch

from errors import clear_errors
from samples import METHODS, blobs, same_partition

X = blobs(30, 2, centres=3)


def axes():
    return Figure().add_subplot()


USES_OF_PER_TREE = {
    "cut": lambda tree: tree.cut(n_clusters=2).predict(X),
    "longest branch": lambda tree: tree.cut_longest_branch(),
    "dynamic": lambda tree: tree.cut_dynamic(min_size=2),
    "dynamic tree": lambda tree: tree.cut_dynamic(method="tree", min_size=2),
    "scores": lambda tree: tree.score_cuts(),
    "cophenetic": lambda tree: tree.cophenetic(),
    "correlation": lambda tree: tree.cophenetic_correlation(),
    "order": lambda tree: tree.optimally_ordered(),
    "support": lambda tree: tree.support(1),
    "compare": lambda tree: covey.agglomerate(X).compare(tree),
    "newick": lambda tree: tree.to_newick(),
    "dendrogram": lambda tree: covey.plot.dendrogram(tree, ax=axes()),
    "heatmap": lambda tree: covey.plot.heatmap(X, rows=tree, ax=axes()),
}


@pytest.mark.parametrize("use", USES_OF_PER_TREE.values(), ids=USES_OF_PER_TREE)
@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"linkage_matrix": covey.linkage(X[:9])}, "linkage_matrix has 9 leaves.*30"),
        ({"linkage_matrix": covey.linkage(blobs(900, 2))}, "linkage_matrix has 900 leaves.*30"),
        ({"linkage_matrix": covey.linkage(X[:9]), "n_leaves": 9}, "has 9 leaves.*30"),
        ({"linkage_matrix": covey.linkage(X)[:, :2]}, r"linkage_matrix must .*\(29, 2\)"),
        ({"n_leaves": 900}, "n_leaves.*900"),
    ],
)
def test_a_tree_of_another_size(use, edits, message):
    tree = covey.agglomerate(X, "average")
    for name, value in edits.items():
        setattr(tree, name, value)
    with pytest.raises(ValueError, match=message):
        use(tree)


@pytest.mark.parametrize("use", ["newick", "cut", "dendrogram", "heatmap"])
def test_too_few_names(use):
    tree = covey.agglomerate(X)
    tree.names = ["a", "b"]
    with pytest.raises(ValueError, match="names must have a name for each of 30 rows, not 2"):
        USES_OF_PER_TREE[use](tree)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Index, lambda n: dict(enumerate(n))])
def test_names_can_be_assigned(kind):
    tree = covey.agglomerate([[0], [1], [5]], "single")
    tree.names = kind(["a", "b", "c"])
    assert tree.to_newick() == "(c:4.0,(a:1.0,b:1.0):3.0);"
    ticks = covey.plot.dendrogram(tree, ax=axes()).get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["c", "a", "b"]


def test_an_edit_counts_even_after_the_tree_was_used():
    tree = covey.agglomerate([[0], [1], [5]], "single")
    assert tree.cut(height=2).n_clusters == 2
    tree.linkage_matrix[:, 2] /= 4
    assert tree.cut(height=2).n_clusters == 1
    tree.linkage_matrix = [[1, 2, 7, 2], [0, 3, 8, 3]]
    assert_array_equal(tree.cophenetic(), [8, 8, 7])


@settings(max_examples=200)
@given(st.sampled_from(["from_linkage", "assigned", "in place"]), st.data())
def test_a_damaged_linkage_matrix_gives_an_error_or_scipys_answer(way, data):
    points = X[:8]
    tree = covey.agglomerate(points, "average")
    tree.cut(n_clusters=2)
    Z = tree.linkage_matrix if way == "in place" else tree.linkage_matrix.copy()
    a, b = (data.draw(st.integers(0, Z.size - 1)) for _ in range(2))
    if data.draw(st.booleans()):
        Z.flat[[a, b]] = Z.flat[[b, a]]
    else:
        Z.flat[a] = data.draw(st.integers(-1, 16) | st.floats(width=32))
    with clear_errors(ValueError):
        if way == "from_linkage":
            tree = covey.Dendrogram.from_linkage(Z, X=points)
        else:
            tree.linkage_matrix = Z
        heights = tree.cophenetic()
        sizes = [1] * 8  # which a tree counts for itself
        for first, second in Z[:, :2]:
            sizes.append(sizes[int(first)] + sizes[int(second)])
        sound = np.column_stack([Z[:, :2], np.maximum(Z[:, 2], 0), sizes[8:]])
        assert_array_equal(heights, hierarchy.cophenet(sound))
        assert_array_equal(tree.leaves, hierarchy.leaves_list(sound))
        assert same_partition(tree.cut(height=3).labels, hierarchy.fcluster(sound, 3, "distance"))
        assert_allclose(tree.cophenetic_correlation(), hierarchy.cophenet(sound, pdist(points))[0])


@pytest.mark.parametrize("method", METHODS)
def test_predict_follows_labels_that_are_edited_in_place(method):
    points = np.array([[0.0], [1], [10], [11], [30], [31]]) - 20
    groups = covey.agglomerate(points, method).cut(n_clusters=3)
    groups.labels[:] = [2**40, 2**40, -7, -1, 5, 5]
    assert_array_equal(groups.predict([[-20], [1], [11]]), [2**40, 5, 5])
    groups.labels.resize(2, 3)
    with pytest.raises(ValueError, match=r"labels must keep one value a row, not shape \(2, 3\)"):
        groups.predict(points)


@pytest.mark.parametrize(("label", "n_clusters"), [(2**30, 3), (-2, 3), (2, 1)])
def test_a_picture_refuses_labels_beyond_the_clusters(label, n_clusters):
    result = covey.birch(X, 3)
    result.labels[0], result.n_clusters = label, n_clusters
    with pytest.raises(ValueError, match="labels from -1 to n_clusters - 1"):
        covey.plot.clusters(X[:, :1], result, ax=axes())


def test_assigned_centres_are_used():
    result = covey.birch(X, 3)
    result.centers, result.radii = X[:3].tolist(), [1, 2, 4]
    distances = covey.cdist(X, X[:3])
    nearest = distances.argmin(axis=1)
    assert_array_equal(result.predict(X), nearest)
    assert_array_equal(result.refine(X, passes=0).labels, nearest)
    assert_allclose(result.outlier_score(X), distances.min(axis=1) / 2.0**nearest)
    result.centers = X[:2]
    assert_array_equal(result.predict(X), distances[:, :2].argmin(axis=1))


@pytest.mark.parametrize("use", ["predict", "refine", "outlier_score"])
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda result: result.centers.resize(6, 1), "centers has 1 columns, but 2"),
        (lambda result: result.centers.fill(np.nan), "centers holds a NaN"),
        (lambda result: result.radii.resize(1, 3), "radii must hold a length for each of the 3"),
        (lambda result: setattr(result, "centers", X), "radii must .* each of the 30 centers"),
    ],
)
def test_centres_that_do_not_fit(use, edit, message):
    edit(result := covey.birch(X, 3, outlier_factor=9))
    with pytest.raises(ValueError, match=message):
        getattr(result, use)(X)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix])
def test_an_estimator_predicts_by_the_centres_assigned_to_it(layout):
    distances = covey.cdist(X, X[:7])
    affinity, birch = AffinityPropagation(damping=0.9).fit(X), Birch().fit(X)
    affinity.cluster_centers_ = birch.subcluster_centers_ = layout(X[:7])
    assert_array_equal(affinity.predict(X), distances.argmin(axis=1))
    assert_allclose(birch.transform(X), distances)
    with pytest.raises(ValueError, match="subcluster_labels_ must have a label for each of the 7"):
        birch.predict(X)
    birch.subcluster_labels_ = np.arange(7) + 10
    assert_array_equal(birch.predict(X), distances.argmin(axis=1) + 10)
    assert birch.partial_fit().subcluster_centers_.dtype == np.float64
    affinity.cluster_centers_ = layout(X[:7, :1])
    with pytest.raises(ValueError, match="cluster_centers_ has 1 columns, but 2"):
        affinity.predict(X)


def test_and_by_the_exemplars_assigned_to_it():
    S = -covey.distance_matrix(X)
    model = AffinityPropagation(affinity="precomputed", damping=0.9).fit(S)
    model.cluster_centers_indices_ = [4, 9]
    assert_array_equal(model.predict(S), S[:, [4, 9]].argmax(axis=1))
    model.cluster_centers_indices_ = [4, 30]
    with pytest.raises(ValueError, match="cluster_centers_indices_ must list rows, from 0 to 29"):
        model.predict(S)
