"""covey where scikit-learn, SciPy and seaborn would be."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import covey
from covey.estimators import (
    AffinityPropagation,
    AgglomerativeClustering,
    Birch,
    FeatureAgglomeration,
)

from samples import blobs, labelled_blobs, same_partition

X, TRUTH = labelled_blobs(150, 6)
CLASSES = [AgglomerativeClustering, AffinityPropagation, Birch, FeatureAgglomeration]


def expected_failures(estimator):
    if isinstance(estimator, AgglomerativeClustering):
        return {}
    checks = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    return dict.fromkeys(checks, "a weight is not a repeated row")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([kind() for kind in CLASSES], expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def both(kind, data=X, **options):
    return kind(**options).fit(data), getattr(cluster, kind.__name__)(**options).fit(data)


@pytest.mark.parametrize("kind", CLASSES)
def test_parameters_and_attributes_are_scikit_learns(kind):
    ours, theirs = both(kind)
    expected = theirs.get_params() | {"n_jobs": None}
    if kind is Birch:  # whose `copy` scikit-learn has dropped
        expected["copy"] = True
    if kind is AgglomerativeClustering:
        expected["absent"] = None
    assert ours.get_params() == expected
    assert all(hasattr(ours, name) for name in vars(theirs) if not name.startswith("_"))


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 9},
        {"n_clusters": None, "distance_threshold": 6},
        {"n_clusters": 7, "linkage": "complete", "metric": "l1"},
        {"n_clusters": 7, "linkage": "average", "metric": "cosine"},
        {"n_clusters": 7, "linkage": "average", "metric": "precomputed"},
    ],
    ids=str,
)
def test_agglomerative_gives_the_same_labels(options):
    data = np.triu(covey.distance_matrix(X)) - 9 if options.get("metric") == "precomputed" else X
    ours, theirs = both(AgglomerativeClustering, data, compute_distances=True, **options)
    for name in ("labels_", "children_", "distances_", "n_clusters_", "n_leaves_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name))


def test_a_metric_that_only_scikit_learn_has():
    ours, theirs = both(
        AgglomerativeClustering, X[:, :2] / 10, metric="haversine", linkage="single"
    )
    assert_array_equal(ours.labels_, theirs.labels_)


def test_a_graph_in_pieces_is_completed():
    options = {"n_clusters": 3, "connectivity": lambda X: kneighbors_graph(X, 3)}
    with pytest.warns(UserWarning, match="connected components"):
        ours, theirs = both(AgglomerativeClustering, **options)
    assert ours.n_connected_components_ == theirs.n_connected_components_ > 3
    assert same_partition(ours.labels_, theirs.labels_)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("preference", [None, -50, [-50], -40 - np.arange(150) / 9], ids=np.shape)
def test_affinity_gives_the_same_exemplars(layout, preference):
    ours, theirs = both(AffinityPropagation, layout(X), damping=0.8, preference=preference)
    assert_array_equal(ours.cluster_centers_indices_, theirs.cluster_centers_indices_)
    assert_array_equal(ours.predict(layout(X + 1)), theirs.predict(layout(X + 1)))
    assert ours.n_iter_ == theirs.n_iter_
    assert_allclose(ours.affinity_matrix_, theirs.affinity_matrix_, atol=1e-9)


def test_affinity_precomputed_and_unconverged():
    S = -covey.distance_matrix(X)
    ours, theirs = both(AffinityPropagation, S, affinity="precomputed", damping=0.8)
    assert_array_equal(ours.labels_, theirs.labels_)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        AffinityPropagation(max_iter=2).fit(X)


def test_birch():
    ours, theirs = both(Birch, threshold=2, n_clusters=5)
    assert_allclose(ours.subcluster_centers_, theirs.subcluster_centers_)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-6)
    assert same_partition(ours.labels_, theirs.labels_)
    assert_allclose(ours.dummy_leaf_.next_leaf_.centroids_, theirs.root_.centroids_)
    assert [s.n_samples_ for s in ours.root_.subclusters_] == [
        s.n_samples_ for s in theirs.root_.subclusters_
    ]
    with pytest.warns(ConvergenceWarning, match="only 1 subclusters"):
        Birch(threshold=99).fit(X)


def test_birch_in_parts_with_small_weights():
    weights = np.repeat([2, 0.5, 0.125], 50)
    whole, parts = (
        Birch(threshold=1.5).fit(X, sample_weight=weights),
        Birch(threshold=1.5, n_clusters=None),
    )
    for rows in np.split(np.arange(150), 3):
        parts.partial_fit(sparse.csr_array(X[rows]), sample_weight=weights[rows])
    assert_allclose(parts.subcluster_centers_, whole.subcluster_centers_)
    assert_array_equal(parts.set_params(n_clusters=3).partial_fit().predict(X), whole.labels_)


@pytest.mark.parametrize(
    "model",
    [
        AgglomerativeClustering(5),
        AgglomerativeClustering(5, metric="precomputed", linkage="median"),
        AffinityPropagation(damping=0.9),
        Birch(n_clusters=5),
    ],
)
def test_a_row_of_weight_zero_is_left_out_and_predicted(model):
    points = np.vstack([X, X[0] + 1e3, X[:9]])
    data = (
        covey.distance_matrix(points) if getattr(model, "metric", "") == "precomputed" else points
    )
    labels = model.fit_predict(data, sample_weight=[1] * 150 + [0] * 10)
    assert same_partition(labels[:150], TRUTH)
    assert_array_equal(labels[-9:], labels[:9])


def test_pipeline_search_and_pickle():
    pipeline = make_pipeline(StandardScaler(), Birch(threshold=0.3))
    search = GridSearchCV(pipeline, {"birch__n_clusters": [2, 5]}, scoring="adjusted_rand_score")
    best = pickle.loads(pickle.dumps(search.fit(X, TRUTH).best_estimator_))
    assert same_partition(best.predict(X), TRUTH)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
def test_linkage_feeds_scipy_and_seaborn():
    points = blobs(30, 4)
    Z, expected = covey.linkage(points, "ward"), hierarchy.linkage(points, "ward")
    assert_array_equal(
        hierarchy.fcluster(Z, 4, "maxclust"), hierarchy.fcluster(expected, 4, "maxclust")
    )
    leaves = hierarchy.dendrogram(Z, no_plot=True)["leaves"]
    grid = seaborn.clustermap(points, row_linkage=Z, col_linkage=covey.linkage(points.T))
    assert grid.dendrogram_row.reordered_ind == leaves == hierarchy.leaves_list(expected).tolist()
    plt.close("all")


def test_the_estimators_tree_keeps_the_columns_names():
    frame = pd.DataFrame({"a": [0, 0, 9, 9], "b": [9, 8, 0, 1]})
    metric = covey.Metric("segmental", dims=["a"])
    model = covey.estimators.AgglomerativeClustering(metric=metric, linkage="average").fit(frame)
    assert_array_equal(model.dendrogram_.cut(n_clusters=2).predict(frame[["b", "a"]]), [0, 0, 1, 1])


@pytest.mark.parametrize("name", ["AgglomerativeClustering", "AffinityPropagation", "Birch"])
def test_masked_cells_are_not_data(name):
    with pytest.raises(ValueError, match="NaN"):
        getattr(covey.estimators, name)().fit(np.ma.masked_equal([[0], [1], [999], [10]], 999))


def test_ward_refuses_scikit_learns_other_metrics():
    with pytest.raises(ValueError, match="Euclidean"):
        covey.estimators.AgglomerativeClustering(metric="haversine").fit([[0, 0], [1, 1], [0, 1]])


def test_an_error_counts_the_rows_of_weight_zero():
    model = covey.estimators.AgglomerativeClustering(metric="cosine", linkage="average")
    with pytest.raises(ValueError, match="row 3 of X is zero"):
        model.fit([[1, 0], [1, 1], [0, 1], [0, 0]], sample_weight=[0, 1, 1, 1])


def test_refused_weights_leave_birch_as_it_was():
    rows = np.arange(20.0).reshape(10, 2)
    model = covey.estimators.Birch().fit(rows)
    with pytest.raises(ValueError, match="sample_weight spans"):
        model.partial_fit(rows, sample_weight=[1e-40] + [1] * 9)
    assert model.partial_fit(rows).tree_.total_weight == 20


def test_the_fitted_affinity_matrix_is_a_copy_in_floats():
    S = -np.array([[0, 1, 9], [1, 0, 7], [9, 7, 0]])
    model = covey.estimators.AffinityPropagation(affinity="precomputed", preference=-2.5).fit(S)
    S[:] = 0
    assert_array_equal(model.affinity_matrix_[0], [-2.5, -1, -9])
