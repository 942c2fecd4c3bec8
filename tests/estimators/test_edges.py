"""The estimators at the edges of what scikit-learn accepts."""

from functools import partial

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import manhattan_distances, pairwise_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import covey
from covey.estimators import AffinityPropagation, AgglomerativeClustering, Birch

from samples import blobs, same_partition

X = blobs(60, 3)
SIGNED = ["single", "complete", "average", "weighted"]


def below(threshold, linkage, **options):
    return AgglomerativeClustering(None, distance_threshold=threshold, linkage=linkage, **options)


@pytest.mark.parametrize(
    ("model", "points"),
    [
        (below(0.95, "centroid"), [[0, 0], [1, 0], [0.5, 0.9]]),
        (below(7, "single", connectivity=np.eye(3, k=1)), [[0], [10], [1]]),
    ],
)
def test_a_subtree_is_kept_only_if_all_its_merges_are_below_the_threshold(model, points):
    assert sorted(model.fit_predict(points)) == [0, 1, 2]
    assert model.n_clusters_ == 3


@pytest.mark.parametrize(
    "options", [{"linkage": "median"}, {"linkage": "average", "connectivity": np.eye(60, k=1)}]
)
def test_every_threshold_cuts_as_scipy_does_under_inversions(options):
    Z = AgglomerativeClustering(**options).fit(X).dendrogram_.linkage_matrix
    assert not hierarchy.is_monotonic(Z)
    for threshold in Z[:, 2]:
        model = below(threshold, **options).fit(X)
        expected = hierarchy.fcluster(Z, np.nextafter(threshold, 0), "distance")
        assert same_partition(model.labels_, expected)
        assert model.n_clusters_ == expected.max() == model.labels_.max() + 1


@pytest.mark.parametrize("linkage", SIGNED)
@pytest.mark.parametrize("least", [-0.6, -1e20])
def test_negative_distances_round_no_height(linkage, least):
    model = below(0.3, linkage, metric="precomputed").fit(squareform([least, 0.3, 0.3]))
    assert_array_equal(model.distances_, [least, 0.3])
    assert model.n_clusters_ == 2


@pytest.mark.parametrize("linkage", SIGNED)
@pytest.mark.parametrize("connectivity", [None, np.eye(60, k=1)], ids=["free", "chain"])
def test_negative_distances_give_the_tree_of_positive_ones(linkage, connectivity):
    D, weights = covey.distance_matrix(X), np.arange(60) % 4
    lower, upper = (
        below(threshold, linkage, metric="precomputed", connectivity=connectivity)
        for threshold in (1, 6)
    )
    for model, matrix in ((lower, D - 5), (upper, D)):
        model.fit(matrix, sample_weight=weights + (connectivity is not None))
    assert_array_equal(lower.labels_, upper.labels_)
    assert_array_equal(lower.children_, upper.children_)
    assert_allclose(lower.distances_ + 5, upper.distances_)


@pytest.mark.parametrize(
    "metric",
    [
        manhattan_distances,
        partial(pairwise_distances, metric="l1"),
        lambda X: covey.cdist(X, X, "l1"),
    ],
)
def test_a_function_of_a_table_is_called_once(metric):
    options = {"n_clusters": 7, "metric": metric, "linkage": "average"}
    expected = cluster.AgglomerativeClustering(**options).fit_predict(X)
    assert_array_equal(AgglomerativeClustering(**options).fit_predict(X), expected)


@pytest.mark.parametrize(
    "metric",
    [
        lambda u, v: abs(u - v).sum(),
        lambda *rows: abs(np.subtract(*rows)).sum(),
        lambda u, v=None: abs(u - v).sum(),
        lambda u, v=0: abs(u - v).sum(),
    ],
)
def test_a_function_of_two_rows_gets_rows(metric):
    model = AgglomerativeClustering(7, metric=metric, linkage="average")
    assert_array_equal(model.fit_predict(X), model.set_params(metric="l1").fit_predict(X))


def test_a_function_of_a_table_must_give_a_square():
    with pytest.raises(ValueError, match=r"must return shape \(60, 60\), not \(60, 3\)"):
        AgglomerativeClustering(metric=lambda X: X, linkage="average").fit(X)


@pytest.mark.parametrize(
    "model",
    [
        below(1, "ward"),
        below(1, "average", metric="precomputed"),
        AgglomerativeClustering(1, connectivity=[[1]]),
    ],
)
def test_one_row(model):
    assert_array_equal(model.fit_predict([[0.0]]), [0])
    assert (model.n_clusters_, model.children_.shape) == (1, (0, 2))


@pytest.mark.parametrize("linkage", SIGNED)
@pytest.mark.parametrize("near", [1, -1])
def test_infinitely_distant_rows_never_join(linkage, near):
    D = squareform([near, np.inf, np.inf, np.inf, np.inf, 2])
    model = below(np.inf, linkage, metric="precomputed")
    assert same_partition(model.fit_predict(D), [0, 0, 1, 1])
    assert_array_equal(model.fit_predict(D, sample_weight=[1, 1, 0, 0]), [0, 0, -1, -1])
    with pytest.raises(ValueError, match=r"n_clusters must be at least 2.*infinitely distant"):
        model.set_params(n_clusters=1, distance_threshold=None).fit(D)


def test_nor_under_affinity():
    S = -squareform([1, np.inf, np.inf, np.inf, np.inf, 2])
    model = AffinityPropagation(affinity="precomputed", preference=-9)
    assert_array_equal(model.fit_predict(S), [0, 0, 1, 1])
    assert_array_equal(model.predict(S), [0, 0, 1, 1])
    labels = model.set_params(preference=None).fit_predict(S)
    assert not set(labels[:2]) & set(labels[2:])


@pytest.mark.parametrize(
    ("model", "value", "message"),
    [
        (below(1, "single", metric="precomputed"), np.nan, "X holds NaN"),
        (below(1, "single", metric="precomputed"), -np.inf, "X holds -inf"),
        (AffinityPropagation(affinity="precomputed"), np.nan, "X holds NaN"),
        (AffinityPropagation(affinity="precomputed"), np.inf, "X holds inf"),
    ],
)
def test_other_values_that_are_not_finite(model, value, message):
    with pytest.raises(ValueError, match=message):
        model.fit(squareform([1, value, 1]))


def test_birch_takes_copy():
    given = X.copy()
    assert_array_equal(Birch(copy=False).fit_predict(given), Birch().fit_predict(X))
    assert_array_equal(given, X)


@pytest.mark.parametrize("shape", [(60, 1), (1, 60)])
def test_a_preference_as_a_table(shape):
    options = {"preference": -40 - np.arange(60.0).reshape(shape), "damping": 0.8}
    expected = cluster.AffinityPropagation(**options).fit(X).cluster_centers_indices_
    assert_array_equal(AffinityPropagation(**options).fit(X).cluster_centers_indices_, expected)
    assert_array_equal(covey.affinity_propagation(X, **options).exemplars, expected)


@pytest.mark.parametrize("kind", [AgglomerativeClustering, AffinityPropagation, Birch])
def test_routed_weights_pass_an_estimator_by_unless_it_asks(kind):
    weights = np.arange(60.0) % 7 + 1
    scaled = StandardScaler().fit(X, sample_weight=weights).transform(X)
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        for model, own in ((kind(), None), (kind().set_fit_request(sample_weight=True), weights)):
            labels = make_pipeline(scaler, model).fit_predict(X, sample_weight=weights)
            assert_array_equal(labels, kind().fit_predict(scaled, sample_weight=own))


def test_converged():
    model = AffinityPropagation(damping=0.8)
    assert not hasattr(model, "converged_")
    assert model.fit(X).converged_ is True
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 iterations"):
        assert model.set_params(max_iter=2).fit(X).converged_ is False
