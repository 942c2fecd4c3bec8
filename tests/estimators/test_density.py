"""The estimators HDBSCAN and DBSCAN, beyond scikit-learn's own tests of them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

import covey
from covey.estimators import DBSCAN, HDBSCAN

from samples import blobs, edit_distance, fingerprints, packed, same_partition, texts

X = blobs(400, 2)
WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]


def expected_failures(estimator):
    reason = "the check shuffles the rows, and clusters are numbered by their first"
    return dict.fromkeys(WEIGHT_CHECKS, reason) if isinstance(estimator, HDBSCAN) else {}


@parametrize_with_checks([HDBSCAN(), DBSCAN()], expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("kind", "options"), [(HDBSCAN, {"copy": True, "store_centers": "both"}), (DBSCAN, {})]
)
def test_parameters_and_attributes_are_scikit_learns(kind, options):
    ours, theirs = kind(**options).fit(X), getattr(cluster, kind.__name__)(**options).fit(X)
    assert ours.get_params() == theirs.get_params()
    assert all(hasattr(ours, name) for name in vars(theirs) if not name.startswith("_"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "manhattan", "cluster_selection_method": "leaf", "max_cluster_size": 9},
        {"metric": "minkowski", "metric_params": {"p": 3}, "max_cluster_size": 40},
        {"metric": "mahalanobis", "metric_params": {"VI": np.diag([1.0, 3])}},
    ],
)
def test_hdbscan_is_scikit_learns_where_nothing_ties(options):
    options = options | {"min_samples": 1, "copy": True, "store_centers": "both"}
    ours, theirs = HDBSCAN(**options).fit(X), cluster.HDBSCAN(**options).fit(X)
    assert same_partition(ours.labels_, theirs.labels_)
    assert_allclose(ours.probabilities_, theirs.probabilities_)
    order = theirs.labels_[ours.clustering_.medoids()]
    assert_allclose(ours.centroids_, theirs.centroids_[order])
    assert_array_equal(ours.medoids_, theirs.medoids_[order])


@pytest.mark.parametrize("alpha", [0.5, 1.0, 2.0])
def test_alpha_divides_the_distances_and_not_the_cores(alpha):
    ours, theirs = (kind(alpha=alpha, copy=True).fit(X) for kind in (HDBSCAN, cluster.HDBSCAN))
    heights = ours.clustering_.tree.linkage_matrix[:, 2] / alpha
    assert_allclose(heights, theirs._single_linkage_tree_["value"])
    assert same_partition(ours.dbscan_clustering(0.5), theirs.dbscan_clustering(0.5))
    assert_array_equal(ours.predict(X), ours.labels_)


def test_rows_that_are_not_finite_or_have_no_weight_are_left_out():
    rows, weights = X.copy(), np.arange(400) % 5
    rows[[3, 8], 0], rows[[8, 9], 1] = np.inf, np.nan
    kept = np.flatnonzero(np.isfinite(rows).all(axis=1) & (weights > 0))
    expected = covey.hdbscan(X[kept], 15, weights=weights[kept])
    for table in (rows, sparse.csr_array(rows), pd.DataFrame(rows)):
        model = HDBSCAN(15).fit(table, sample_weight=weights)
        assert_array_equal(model.labels_[kept], expected.labels)
        assert_array_equal(model.labels_[::5], expected.predict(X[::5]))
        assert_array_equal(model.labels_[[3, 8, 9]], [-2, -3, -3])
        assert_array_equal(
            model.predict(table[:11] if table is not rows else rows[:11]), model.labels_[:11]
        )


@pytest.mark.parametrize(
    ("table", "metric", "radius"),
    [
        (texts(300, 80, length=2), "cosine", 0.2),
        (packed(fingerprints(300, 128)), "tanimoto", 0.5),
        (X * 5, "great_circle", 400),
        (
            pd.DataFrame(X).mask(X > 9).assign(kind=list("ab") * 200).rename(columns=str),
            "gower",
            0.03,
        ),
        ([word + end for word in ("hold", "bring", "see") for end in "abcdefg"], edit_distance, 1),
    ],
)
def test_any_kind_of_point(table, metric, radius):
    for model, result in (
        (HDBSCAN(metric=metric), covey.hdbscan(table, metric=metric)),
        (DBSCAN(radius, metric=metric), covey.dbscan(table, radius, metric=metric)),
    ):
        assert result.n_clusters > 1
        assert_array_equal(model.fit_predict(table), result.labels)
        assert_array_equal(pickle.loads(pickle.dumps(model)).predict(table), result.labels)


def test_empty_texts_are_far_from_the_others():
    table = sparse.vstack([texts(300, 80), sparse.csr_array((3, 80))]).tocsr()
    table = sparse.csr_matrix(table.toarray())
    ours, theirs = (kind(0.3, metric="cosine").fit(table) for kind in (DBSCAN, cluster.DBSCAN))
    assert_array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)
    assert_array_equal(ours.components_.toarray(), theirs.components_.toarray())


@pytest.mark.parametrize(
    ("table", "metric"),
    [
        (X, "euclidean"),
        (covey.distance_matrix(X), "precomputed"),
        (
            covey.distance_matrix(X) * np.random.default_rng(0).uniform(1, 2, (400, 400)),
            "precomputed",
        ),
        (kneighbors_graph(X, 9, mode="distance"), "precomputed"),
    ],
)
@pytest.mark.parametrize("least", [1, 0, -1])
def test_dbscan_has_scikit_learns_core_rows(table, metric, least, rng):
    weights = rng.integers(least, 3, 400)
    ours, theirs = (
        kind(0.5, metric=metric).fit(table, sample_weight=weights)
        for kind in (DBSCAN, cluster.DBSCAN)
    )
    assert_array_equal(cores := ours.core_sample_indices_, theirs.core_sample_indices_)
    if metric == "euclidean":
        assert_array_equal(ours.labels_[cores], theirs.labels_[cores])
        assert_array_equal(ours.labels_ < 0, theirs.labels_ < 0)
    assert hasattr(ours, "predict") == (metric == "euclidean")


@pytest.mark.parametrize("n", [50, 400])
def test_rows_of_weight_0_can_be_core_rows(n):
    weights = np.arange(n) % 3
    ours, theirs = (kind(3).fit(X[:n], sample_weight=weights) for kind in (DBSCAN, cluster.DBSCAN))
    assert_array_equal(cores := ours.core_sample_indices_, theirs.core_sample_indices_)
    assert_array_equal(ours.labels_[cores], theirs.labels_[cores])
    assert weights[cores].min() == 0


def test_a_pickle_of_dbscan_holds_only_the_core_rows():
    model = DBSCAN().fit(X)
    is_held = [row.tobytes() in pickle.dumps(model) for row in X]
    assert_array_equal(np.flatnonzero(is_held), model.core_sample_indices_)


def test_a_float32_distance_at_the_radius_is_within_it():
    D = np.float32(0.3) * (1 - np.eye(3, dtype=np.float32))
    for table in (D, sparse.csr_array(D)):
        assert (
            DBSCAN(0.3, min_samples=2, metric="precomputed").fit_predict(table).tolist() == [0] * 3
        )


def test_weights_and_names_reach_what_hdbscan_gives():
    weights, frame = 1 + np.arange(400) % 3, pd.DataFrame(X, [f"row {i}" for i in range(400)])
    model = HDBSCAN().fit(frame, sample_weight=weights)
    repeated = HDBSCAN().fit(np.repeat(X, weights, axis=0)).dbscan_clustering(0.3, 8)
    assert_array_equal(np.repeat(model.dbscan_clustering(0.3, 8), weights), repeated)
    assert_array_equal(model.clustering_.names, frame.index)
