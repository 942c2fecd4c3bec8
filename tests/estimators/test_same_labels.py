"""The linkage estimators give scikit-learn's labels, with its ties and its numbering."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster
from sklearn.datasets import load_digits, load_iris
from sklearn.feature_extraction.image import grid_to_graph

import covey
from covey._utils import thread_pool
from covey._utils.memory import Budget
from covey.estimators import (
    AffinityPropagation,
    AgglomerativeClustering,
    Birch,
    FeatureAgglomeration,
    _trees,
)

from reference.linkage import check_by_replay
from samples import (
    assert_close_and_of_one_type,
    blobs,
    rounds_as_scipy,
    same_partition,
    texts,
    tied,
)

IRIS, DIGITS = load_iris().data, load_digits().data[:600]
TABLES = {"iris": IRIS, "digits": DIGITS, "tied": tied(80, 4), "untied": blobs(700, 3)}
LINKAGES = ["single", "complete", "average"]


def assert_same(kind, X, **options):
    ours, theirs = kind(**options).fit(X), getattr(cluster, kind.__name__)(**options).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    children, expected = ours.children_[: len(theirs.children_)], theirs.children_.copy()
    if X is TABLES["untied"] and options.get("linkage") == "single":
        expected[: len(X) - ours.n_clusters_].sort()  # below the cut, the lower child is first
    assert_array_equal(children, expected)
    assert ours.n_clusters_ == theirs.n_clusters_
    return ours, theirs


@rounds_as_scipy
@pytest.mark.parametrize("X", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize(
    ("linkage", "metric"),
    [("ward", "euclidean"), *[(m, d) for m in LINKAGES for d in ("euclidean", "l1", "cosine")]],
)
def test_points(X, linkage, metric):
    options = {"linkage": linkage, "metric": metric, "compute_distances": True}
    ours, theirs = assert_same(AgglomerativeClustering, X, n_clusters=23, **options)
    assert_allclose(ours.distances_, theirs.distances_, rtol=1e-9, atol=1e-15)
    threshold = np.unique(theirs.distances_.round(9))[-3:-1].mean()
    assert_same(
        AgglomerativeClustering, X, n_clusters=None, distance_threshold=threshold, **options
    )


@pytest.mark.parametrize("count", [1, 2, 9, 200, 700])
def test_the_sides_of_single_linkage(count):
    X, options = TABLES["untied"], {"n_clusters": count, "linkage": "single"}
    ours, theirs = assert_same(AgglomerativeClustering, X, **options)
    assert_array_equal(ours.children_[700 - count :], theirs.children_[700 - count :])
    ours, theirs = assert_same(AgglomerativeClustering, np.round(X), **options)
    assert_array_equal(ours.children_, theirs.children_)


@rounds_as_scipy
@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("shift", [0, -2])
def test_a_tied_matrix(linkage, shift):
    D = covey.distance_matrix(TABLES["tied"], "cityblock") + shift
    assert_same(AgglomerativeClustering, D, n_clusters=9, linkage=linkage, metric="precomputed")


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 9},
        {"n_clusters": 120},
        {"n_clusters": 120, "compute_full_tree": True},
        *({"n_clusters": k, "compute_full_tree": False} for k in (1, 9, 399)),
        {"n_clusters": None, "distance_threshold": 3},
    ],
    ids=str,
)
def test_ward_along_a_graph(options):
    graph = grid_to_graph(20, 20)
    assert_same(AgglomerativeClustering, blobs(400, 3, 1), connectivity=graph, **options)


@pytest.mark.parametrize("linkage", ["ward", *LINKAGES])
def test_weights_of_one_change_nothing(linkage):
    model = AgglomerativeClustering(9, linkage=linkage)
    assert_array_equal(model.fit_predict(IRIS, sample_weight=np.ones(150)), model.fit_predict(IRIS))


@pytest.mark.parametrize("linkage", ["ward", "single"])
def test_where_the_matrix_does_not_fit_ties_are_free(linkage, monkeypatch):
    monkeypatch.setattr(_trees.Budget, "of", lambda _: Budget(1e5))
    Z = AgglomerativeClustering(linkage=linkage).fit(X := tied(150, 3)).dendrogram_.linkage_matrix
    monkeypatch.undo()
    check_by_replay(Z, covey.distance_matrix(X), linkage)
    assert not np.array_equal(Z, covey.scipy.hierarchy.linkage(X, linkage))


def test_only_a_small_sparse_table_pays_for_ties():
    model = AgglomerativeClustering(9, linkage="average", metric="cosine")
    assert_array_equal(model.fit_predict(sparse.csr_array(IRIS)), model.fit_predict(IRIS))
    X = sparse.vstack([texts(2000, 3000)] * 2).tocsr()
    expected = covey.linkage(X, "average", "cosine")
    assert_array_equal(model.fit(X).dendrogram_.linkage_matrix, expected)


@rounds_as_scipy
@pytest.mark.parametrize("pooling_func", [np.mean, np.median, np.max])
@pytest.mark.parametrize("linkage", ["ward", *LINKAGES])
def test_features(linkage, pooling_func):
    options = {"n_clusters": 12, "linkage": linkage, "pooling_func": pooling_func}
    ours, theirs = assert_same(FeatureAgglomeration, DIGITS, **options)
    pooled = theirs.transform(DIGITS)
    assert_close_and_of_one_type(ours.transform(DIGITS), pooled)
    assert_close_and_of_one_type(ours.transform(sparse.csr_array(DIGITS)), pooled)
    assert_array_equal(ours.inverse_transform(pooled), theirs.inverse_transform(pooled))
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_the_features_of_a_frame_and_of_sparse_rows():
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    model = FeatureAgglomeration().set_output(transform="pandas")
    assert list(model.fit_transform(frame)) == ["featureagglomeration0", "featureagglomeration1"]
    assert list(model.dendrogram_.names) == list(model.clustering_.names) == list("abcd")
    assert same_partition(FeatureAgglomeration().fit(sparse.csr_array(IRIS)).labels_, model.labels_)
    assert not hasattr(model, "fit_predict")


def test_bad_input_to_the_features():
    with pytest.raises(TypeError, match="pooling_func must be a function, not 'mean'"):
        FeatureAgglomeration(pooling_func="mean").fit(IRIS)
    model = FeatureAgglomeration().fit(IRIS)
    with pytest.raises(ValueError, match="a column for each of 2 clusters"):
        model.inverse_transform(IRIS)
    model.labels_ = model.labels_[:3]
    with pytest.raises(ValueError, match="a label for each of 4 columns"):
        model.transform(IRIS)


@pytest.mark.filterwarnings("ignore:the number of connected")
@pytest.mark.parametrize(
    "model",
    [
        AgglomerativeClustering(),
        AgglomerativeClustering(linkage="single"),
        AgglomerativeClustering(connectivity=np.eye(150, k=2)),
        FeatureAgglomeration(),
        AffinityPropagation(damping=0.9),
        Birch(),
    ],
    ids=repr,
)
def test_n_jobs_reaches_all_the_work(model, monkeypatch):
    """A thread pool with no count of its own asks for one with None."""
    asked = []
    monkeypatch.setattr(thread_pool, "thread_count", lambda n_jobs: asked.append(n_jobs) or 1)
    weights = (
        {} if isinstance(model, FeatureAgglomeration) else {"sample_weight": np.arange(150) > 0}
    )
    model.set_params(n_jobs=3).fit(IRIS, **weights)
    for method in ("predict", "transform"):
        getattr(model, method, len)(IRIS)
    assert set(asked) - {1} == {3}
