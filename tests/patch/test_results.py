"""Under the patch a call gives what it gives without, whether covey takes it or leaves it."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial import distance
from sklearn import cluster
from sklearn.base import clone

import covey
from covey._utils.memory import Budget

from samples import METHODS, assert_close_and_of_one_type, blobs, grid, rounds_as_scipy, tied

pytestmark = rounds_as_scipy

X = blobs(600, 3)
TABLES = {
    "untied": X,
    "float32": X.astype(np.float32),
    "decimals": X.round(1),
    "whole": tied(300, 4),
    "copies": X[np.arange(600) % 450],
    "wide": blobs(200, 20),
}
each_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


def outcome(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
        except (ValueError, TypeError, AssertionError) as error:
            result = repr(error), error.__context__ is None
    return result, [(warning.category, str(warning.message)) for warning in caught]


def assert_alike(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        assert_alike([ours[key] for key in theirs], list(theirs.values()))
    elif isinstance(theirs, tuple | list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif sparse.issparse(theirs):
        assert_alike(ours.toarray(), theirs.toarray())
    elif isinstance(theirs, np.ndarray | np.floating) and theirs.dtype.kind in "fiu":
        assert_close_and_of_one_type(ours, theirs, rtol=1e-10, atol=1e-15)
    else:
        assert np.array_equal(ours, theirs) if isinstance(theirs, np.ndarray) else ours == theirs


@pytest.fixture
def reason(calls):
    """Checks a call, and gives the reason for which covey left that name; "" if it took it."""

    def check(name, call):
        expected = outcome(call)
        with covey.patch():
            assert_alike(outcome(call), expected)
        (found,) = {why for label, why in calls() if label.endswith(name)}
        return found

    return check


def fitting(model, table, **options):
    return lambda: vars(clone(model).fit(table, **options))


@each_table
@pytest.mark.parametrize("method", METHODS)
def test_linkage(method, table, reason):
    assert not reason("linkage", lambda: hierarchy.linkage(table, method))
    assert not reason("linkage", lambda: getattr(hierarchy, method)(distance.pdist(table)))


def test_the_other_functions_of_scipy(reason):
    Z, y = hierarchy.average(X), distance.pdist(X)
    assert not reason("linkage", lambda: hierarchy.fclusterdata(X, 4, "maxclust", method="ward"))
    assert not reason("linkage", lambda: hierarchy.linkage(tied(80, 3), "average", "seuclidean"))
    assert not reason("cophenet", lambda: hierarchy.cophenet(Z, Y=y))
    assert not reason("cut_tree", lambda: hierarchy.cut_tree(Z, [600, 3, 20]))
    assert not reason("pdist", lambda: distance.pdist(pd.DataFrame(X), metric="cosine"))
    assert not reason("cdist", lambda: distance.cdist(X, X[::2], "minkowski", p=1))


FEW = X[:60]
INVERTED = hierarchy.centroid(FEW)


@pytest.mark.parametrize(
    ("name", "call", "why"),
    [
        ("ordering", lambda: hierarchy.linkage(FEW, optimal_ordering=True), "can be shorter"),
        ("cut_tree", lambda: hierarchy.cut_tree(INVERTED), "inversion"),
        ("cut_tree", lambda: hierarchy.cut_tree(hierarchy.ward(FEW), [2, 60]), "merges nothing"),
        ("pdist", lambda: distance.pdist(X, "mahalanobis"), "rounds"),
        ("pdist", lambda: distance.pdist(X, "minkowski", p=3), "rounds"),
        ("pdist", lambda: distance.pdist(X, w=np.ones(3)), "rounds"),
        ("pdist", lambda: distance.pdist(FEW, np.dot), "a function"),
        ("pdist", lambda: distance.pdist(np.zeros((3, 2)), "cosine"), ""),
        ("cdist", lambda: distance.cdist(X[:1], X), "so few rows"),
        ("linkage", lambda: hierarchy.linkage(1 - np.eye(5)), "looks like distances"),
        ("linkage", lambda: hierarchy.linkage([1, np.nan, 2]), "nan"),
        ("linkage", lambda: hierarchy.linkage(X, "ward", "cosine"), "Euclidean"),
        ("linkage", lambda: hierarchy.linkage(X, "wart"), "unknown method"),
        ("linkage", lambda: hierarchy.median(distance.pdist(FEW) * 1e-200), "underflow"),
        ("linkage", lambda: hierarchy.linkage(blobs(4, 2000)), "so few rows"),
        ("cophenet", lambda: hierarchy.cophenet(INVERTED, np.float16(distance.pdist(FEW))), "type"),
    ],
)
def test_what_is_left_to_scipy(name, call, why, reason):
    assert why in (found := reason(name, call))
    assert found


def test_ties_are_scipys_wherever_its_matrix_fits_in_the_machine(reason, monkeypatch):
    rows, budget = tied(900, 3), Budget(5 * 900**2)
    monkeypatch.setattr(Budget, "of", lambda figure: budget)
    assert not reason("linkage", lambda: hierarchy.average(rows))
    assert not np.allclose(covey.scipy.hierarchy.average(rows), hierarchy.average(rows))


@pytest.mark.parametrize("method", METHODS)
def test_fastcluster(method, reason):
    fastcluster = pytest.importorskip("fastcluster")
    assert not reason("linkage", lambda: fastcluster.linkage(X, method))
    assert not reason("linkage", lambda: getattr(fastcluster, method)(distance.pdist(X)))
    why = reason("linkage", lambda: fastcluster.linkage(tied(99, 3), method))
    assert ("tie" in why) == (method != "single")
    if method in ("single", "ward", "centroid", "median"):
        assert not reason("vector", lambda: fastcluster.linkage_vector(X, method))
    assert reason("vector", lambda: fastcluster.linkage_vector(X > 0, method, "hamming"))


@each_table
@pytest.mark.parametrize(
    ("method", "metric"),
    [("ward", "euclidean"), ("single", "l2"), ("single", "cosine"), ("average", "manhattan")],
)
def test_agglomerative_clustering(method, metric, table, reason):
    model = cluster.AgglomerativeClustering(None, metric=metric, linkage=method)
    assert not reason("Clustering", fitting(model.set_params(distance_threshold=0.7), table + 1))


def test_other_trees_of_scikit_learn(reason):
    model = cluster.AgglomerativeClustering(4, metric="precomputed", linkage="complete")
    assert not reason("Clustering", fitting(model, distance.cdist(FEW, FEW)))
    assert not reason("Clustering", fitting(cluster.FeatureAgglomeration(3), TABLES["wide"]))
    chain = sparse.eye(60, k=1, format="csr")
    assert "connectivity" in reason(
        "Clustering", lambda: cluster.ward_tree(FEW, connectivity=chain)
    )
    assert "subclusters" in reason("Birch", lambda: cluster.Birch().fit_predict(X))


@each_table
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_dbscan_with_its_border_rows(metric, table, reason, rng):
    table = table + np.ones(1) if metric == "cosine" else table  # whose float32 is left in doubt
    near = np.sort(distance.cdist(table, table, metric.replace("manhattan", "cityblock")))[:, 6]
    model = cluster.DBSCAN(1.003 * np.median(near[near > 1e-9]), min_samples=7, metric=metric)
    assert not reason("DBSCAN", fitting(model, table))
    weights = rng.integers(3, size=len(table))
    assert not reason("DBSCAN", fitting(model, sparse.csr_array(table), sample_weight=weights))


def test_a_border_row_goes_to_the_first_cluster_and_not_the_nearest(reason):
    rows = np.array([[0, 0.1, 0.2, 0.3, 1.25, 2.15, 2.3, 2.4, 2.5]]).T
    assert covey.dbscan(rows, 1, min_samples=4).labels[4] == 1
    assert cluster.DBSCAN(1, min_samples=4).fit_predict(rows)[4] == 0
    assert not reason("DBSCAN", fitting(cluster.DBSCAN(1, min_samples=4), rows))


def test_dbscan_at_the_very_radius(reason):
    assert not reason("DBSCAN", fitting(cluster.DBSCAN(1), grid(12)))
    assert "rounding" in reason("DBSCAN", fitting(cluster.DBSCAN(0.1), grid(12) / 10))


def test_other_calls_of_dbscan(reason):
    places = cluster.DBSCAN(0.01, metric="haversine", algorithm="ball_tree")
    assert not reason("DBSCAN", fitting(places, np.radians(X[:, :2])))
    assert not reason("DBSCAN", fitting(cluster.DBSCAN(1e-9), pd.DataFrame(X, columns=[*"abc"])))
    assert not reason("DBSCAN", lambda: cluster.dbscan(X, 0.8))
    assert not reason("DBSCAN", fitting(cluster.DBSCAN(metric="cosine"), np.uint8([[16, 0]])))
    assert reason("DBSCAN", fitting(cluster.DBSCAN(metric="cosine"), np.zeros((9, 2))))
    assert reason("DBSCAN", fitting(cluster.DBSCAN(metric="cosine", algorithm="kd_tree"), X))
    assert reason("DBSCAN", fitting(cluster.DBSCAN(), X, sample_weight=np.full(600, 0.1)))
    assert reason("DBSCAN", fitting(cluster.DBSCAN(), [[np.nan]]))


def test_dbscan_of_a_sparse_table_that_is_not_in_order(reason):
    table = sparse.csr_array(([2.0, 1, 1, 3], [1, 0, 1, 0], [0, 2, 4]), shape=(2, 2))
    assert not reason("DBSCAN", fitting(cluster.DBSCAN(metric="cosine"), table))
    assert table.data.tolist() == [2, 1, 1, 3]
    table = sparse.csr_array((np.ones(4), [0, 0, 1, 1], [0, 2, 4]), shape=(2, 2))
    assert "twice" in reason("DBSCAN", fitting(cluster.DBSCAN(2.5, min_samples=2), table))


@each_table
@pytest.mark.parametrize(("metric", "count"), [("euclidean", None), ("l1", 3), ("chebyshev", 1)])
def test_hdbscan_with_its_ties(metric, count, table, reason):
    model = cluster.HDBSCAN(8, min_samples=count, metric=metric, copy=True)
    assert not reason("HDBSCAN", fitting(model, table))


def test_hdbscan_of_other_metrics(reason):
    assert "ties" in reason("HDBSCAN", fitting(cluster.HDBSCAN(metric="cosine", copy=True), FEW))
    assert "alpha" in reason("HDBSCAN", fitting(cluster.HDBSCAN(alpha=2.0, copy=True), FEW))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_affinity_propagation_leaves_the_same_random_numbers(dtype, reason):
    def fit():
        numbers = np.random.RandomState(0)
        model = cluster.AffinityPropagation(damping=0.8, random_state=numbers)
        attributes = vars(model.fit(X[:150].astype(dtype)))
        return attributes | {"random_state": numbers.random()}

    assert not reason("Propagation", fit)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_near_ties_in_affinity_propagation(dtype, reason):
    """A cluster of two rows ties but for the rounding of their distance."""
    model = cluster.AffinityPropagation(random_state=0)
    tables = (np.random.default_rng(seed).normal(size=(12, 2)) for seed in range(60, 160))
    reasons = {reason("Propagation", fitting(model, table.astype(dtype))) for table in tables}
    assert "" in reasons
    assert any("ties" in why for why in reasons)


def test_what_affinity_propagation_leaves(reason):
    model = cluster.AffinityPropagation(random_state=0)
    assert "ties" in reason("Propagation", fitting(model, [[0], [1], [10], [11], [30], [32]]))
    assert "converge" in reason("Propagation", fitting(model.set_params(max_iter=5), FEW))


def test_a_library_that_was_imported_earlier(calls):
    def orders():
        figure = seaborn.clustermap(FEW)
        plt.close(figure.figure)
        return figure.dendrogram_row.linkage

    expected = outcome(orders)[0]
    with covey.patch():
        assert_allclose(outcome(orders)[0], expected)
    assert [why for label, why in calls() if label.endswith("linkage")] == ["", ""]
