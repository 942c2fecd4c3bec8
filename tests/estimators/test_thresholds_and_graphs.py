"""The linkage estimator where it stops at its threshold, or is given a sparse matrix."""

import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey
from covey._tree import completion
from covey.estimators import AgglomerativeClustering, _agglomerative

from reference.linkage import check_by_replay
from samples import blobs, same_partition, tied

REDUCIBLE = ["single", "complete", "average", "weighted", "ward"]


def below(threshold, linkage, **options):
    return AgglomerativeClustering(None, distance_threshold=threshold, linkage=linkage, **options)


@pytest.fixture
def completions(monkeypatch):
    """An entry for each tree that was completed, where a few rows are enough to stop."""
    seen = []
    monkeypatch.setattr(_agglomerative, "_WHOLE_TREE_ROWS", 10)
    monkeypatch.setattr(
        _agglomerative, "completed", lambda *given: seen.append(1) or completion.completed(*given)
    )
    return seen


@pytest.mark.parametrize("linkage", REDUCIBLE)
@pytest.mark.parametrize("attribute", ["dendrogram_", "children_", "distances_"])
def test_the_rest_of_the_tree_is_built_when_it_is_first_read(linkage, attribute, completions):
    X = pd.DataFrame(blobs(300, 3), index=np.arange(300) * 2)
    model, whole = below(0.8, linkage).fit(X), below(0.8, linkage, compute_full_tree=True).fit(X)
    assert same_partition(model.labels_, whole.labels_)
    assert_array_equal(model.labels_, whole.dendrogram_.cut(height=0.8).labels)
    assert (model.n_clusters_, model.n_leaves_) == (whole.n_clusters_, 300)
    assert same_partition(model.clustering_.predict(X + 0.1), whole.clustering_.predict(X + 0.1))
    model = copy.deepcopy(model)
    dir(model), repr(model), model._repr_html_()
    assert not completions

    getattr(model, attribute)
    assert_array_equal(model.children_, np.sort(whole.children_))
    assert_allclose(model.distances_, whole.distances_)
    assert_array_equal(model.dendrogram_.names, X.index)
    assert model.dendrogram_.max_height is None
    assert len(completions) == 1


def test_many_rows_stop_by_default():
    model = below(0.05, "complete").fit(blobs(15_001, 3))
    assert "dendrogram_" not in vars(model)
    assert np.count_nonzero(model.distances_ >= 0.05) + 1 == model.n_clusters_ < 15_001


@pytest.mark.parametrize("linkage", REDUCIBLE[1:])
def test_under_ties_the_whole_tree_keeps_the_labels_clusters(linkage, completions, monkeypatch):
    X, weights = tied(150, 3, 6), np.tile([1, 2], 75)
    model = below(1.9, linkage).fit(X, sample_weight=weights)
    order = np.arange(150)[::-1].copy()

    def with_other_ties(params, dataset):
        Z = covey.agglomerate(X[order], linkage, weights=weights[order]).linkage_matrix
        Z[:, :2] = np.append(order, np.arange(150, 299))[Z[:, :2].astype(int)]
        assert not same_partition(covey.Dendrogram.from_linkage(Z).cut(height=1.9).labels, labels)
        return Z

    labels = model.labels_
    monkeypatch.setattr(completion, "build_linkage", with_other_ties)
    assert_array_equal(model.dendrogram_.cut(n_clusters=model.n_clusters_).labels, labels)
    check_by_replay(model.dendrogram_.linkage_matrix, covey.distance_matrix(X), linkage, weights)


@pytest.mark.parametrize(("threshold", "n_clusters"), [(0, 24), (1, 12), (1.5, 1), (np.inf, 1)])
def test_a_merge_at_the_threshold_is_not_kept(threshold, n_clusters, completions):
    model = below(threshold, "single").fit(np.repeat(np.arange(12), 2)[:, None])
    assert model.n_clusters_ == len(set(model.labels_)) == n_clusters
    assert_array_equal(model.distances_, [0] * 12 + [1] * 11)


def test_fitting_again_forgets_the_last_tree(completions):
    model = below(1, "average").fit(blobs(50, 2))
    assert len(model.children_) == 49
    assert len(model.fit(blobs(30, 2)).children_) == 29
    model.fit(blobs(20, 2)).set_params(n_clusters=2, distance_threshold=None).fit(blobs(40, 2))
    assert not hasattr(model, "distances_")
    assert len(model.children_) == 39


@pytest.mark.parametrize("model", [AgglomerativeClustering(4), below(9, "ward")])
def test_the_cut_has_the_labels_of_every_row_and_predicts(model, completions):
    X, weights = blobs(80, 3), np.arange(80) % 5
    cut = model.fit(X, sample_weight=weights).clustering_
    assert isinstance(cut, covey.TreeClustering)
    assert not hasattr(model, "predict")
    assert_array_equal(cut.labels, model.labels_)
    assert_array_equal(cut.predict(X[::5]), model.labels_[::5])
    assert same_partition(model.dendrogram_.cut(height=cut.height).labels, cut.labels[weights > 0])


@pytest.mark.parametrize("linkage", REDUCIBLE[:4])
@pytest.mark.parametrize("absent", ["skip", 30])
def test_a_sparse_matrix_is_precomputed(linkage, absent):
    X = blobs(200, 3)
    X[1] = X[0]
    graph = covey.proximity_graph(X, k=6)
    model = below(1.5, linkage, metric="precomputed", absent=absent).fit(sparse.coo_matrix(graph))
    tree = covey.agglomerate(distances=graph, method=linkage, absent=absent)
    assert_array_equal(model.dendrogram_.linkage_matrix, tree.linkage_matrix)
    assert same_partition(model.labels_, tree.cut(height=1.5).labels)
    assert model.distances_[0] == 0


def test_a_row_of_weight_zero_follows_its_nearest_stored_pair():
    graph = sparse.csr_array(([1.0, 5, 2, 3], ([0, 1, 3, 1], [1, 2, 2, 3])), shape=(5, 5))
    model = below(4, "single", metric="precomputed").fit(graph, sample_weight=[1, 1, 1, 0, 0])
    assert same_partition(model.labels_[:4], [0, 0, 1, 1])
    assert model.labels_[4] == -1


def test_an_error_names_a_pair_by_its_place_among_all_rows():
    graph = sparse.csr_array(([1.0, 9], ([1, 3], [2, 4])), shape=(5, 5))
    model = below(4, "single", metric="precomputed", absent=5)
    with pytest.raises(ValueError, match="at row 3, column 4"):
        model.fit(graph, sample_weight=[0, 1, 1, 1, 1])
    with pytest.raises(ValueError, match="absent is for a sparse X"):
        model.fit(graph.toarray())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"linkage": "average"}, "absent='skip'"),
        ({"linkage": "ward"}, "connectivity="),
        ({"linkage": "single", "connectivity": np.ones((3, 3))}, "takes no connectivity"),
        ({"linkage": "single", "n_clusters": 1}, "n_clusters must be at least 2"),
    ],
)
def test_errors_on_a_sparse_matrix(options, message):
    with pytest.raises(ValueError, match=message):
        AgglomerativeClustering(metric="precomputed", **options).fit(sparse.eye(3, k=2))


def test_a_pickle_of_a_stopped_fit_has_the_whole_tree(completions):
    X = blobs(300, 3)
    opened = pickle.loads(pickle.dumps(below(0.8, "ward").fit(X)))
    assert_allclose(opened.distances_, covey.linkage(X, "ward")[:, 2])
    assert len(completions) == 1


def test_threads_that_first_read_the_tree_together_both_get_it(completions, monkeypatch):
    model, meeting = below(0.8, "ward").fit(blobs(300, 3)), threading.Barrier(2, timeout=60)
    complete = _agglomerative.completed
    monkeypatch.setattr(_agglomerative, "completed", lambda *a: (meeting.wait(), complete(*a))[1])
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: model.children_, range(2))
    assert first is second
    assert first.shape == (299, 2)
