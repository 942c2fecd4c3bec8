"""Medoids, silhouettes, centres and frames, of each kind of result."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import silhouette_samples

import covey
from covey import Clustering, Metric
from covey.estimators import AgglomerativeClustering

from reference import explaining as reference
from samples import blobs, polars_cases, texts

X = blobs(90, 3, centres=4)
D = cdist(X, X)
FRAME = pd.DataFrame(X, [f"row {i}" for i in range(90)], list("abc"))
WEIGHTS = 1 + np.arange(90) % 3
# With the arguments that it needs for want of points.
RESULTS = {
    "cut": lambda X, **how: (covey.agglomerate(X, **how).cut(n_clusters=9, min_size=6), {}),
    "dynamic": lambda X, **how: (covey.agglomerate(X, **how).cut_dynamic(min_size=5), {}),
    "flexible": lambda X, **how: (
        covey.agglomerate(X, covey.LanceWilliams.flexible(0), **how).cut(n_clusters=4),
        {},
    ),
    "matrix": lambda X, **how: (
        covey.agglomerate(distances=D, **how).cut(n_clusters=4),
        {"distances": pdist(X)},
    ),
    "affinity": lambda X, **how: (covey.affinity_propagation(X, metric="euclidean", **how), {}),
    "affinity of a matrix": lambda X, **how: (
        covey.affinity_propagation(similarities=-D, **how),
        {"X": X},
    ),
    "birch": lambda X, **how: (covey.birch(X, 4, outlier_factor=1.4, **how), {"X": X}),
    "labels": lambda X, **how: (Clustering.from_labels(np.arange(90) % 5 - 1, X, **how), {}),
}
each_result = pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)


@each_result
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_medoids_and_representatives(make, weights):
    result, source = make(X, weights=weights)
    ranked = reference.ranked_members(D, result.labels, weights)
    assert_array_equal(result.medoids(**source), [rows[0] for rows in ranked])
    for count in (3, 1000):
        found = result.representatives(count, **source)
        assert [rows.tolist() for rows in found] == [rows[:count].tolist() for rows in ranked]


@each_result
def test_silhouettes_are_scikit_learns(make):
    result, source = make(X)
    ours, is_in = result.silhouettes(**source), result.labels >= 0
    assert_allclose(ours[is_in], silhouette_samples(X[is_in], result.labels[is_in]), atol=1e-12)
    assert np.isnan(ours[~is_in]).all()


@each_result
def test_a_weight_is_a_count_of_copies(make):
    result, source = make(X, weights=WEIGHTS)
    copies = np.repeat(np.arange(90), WEIGHTS)
    expected = reference.silhouettes(D[np.ix_(copies, copies)], result.labels[copies])
    assert_allclose(result.silhouettes(**source)[copies], expected, atol=1e-12)


@pytest.mark.parametrize("metric", ["cityblock", "cosine", "sqeuclidean"])
@pytest.mark.parametrize(
    "sizes",
    [
        [1] * 1100,
        [2] * 600,
        [256, 256, 512, 1],
        [255, 1, 513, 700, 3],
        [1300, 2],
        [1, 1025],
        [9] * 130,
    ],
    ids=lambda sizes: f"{len(sizes)} from {sizes[0]}",
)
def test_silhouettes_of_clusters_that_end_anywhere_in_a_band(sizes, metric, rng):
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    points = rng.normal(size=(len(labels), 4)) + labels[:, None] % 3
    result = Clustering.from_labels(labels, points, metric=metric)
    ours = result.silhouettes(n_jobs=3)
    assert_array_equal(ours, result.silhouettes(n_jobs=1))
    theirs = silhouette_samples(points, labels, metric=metric) if max(sizes) > 1 else 0
    assert_allclose(ours, theirs, atol=1e-12)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=2, max_size=40),
    st.booleans(),
)
def test_tied_points(rows, is_squared):
    places, labels = np.array(rows).T
    metric = "sqeuclidean" if is_squared else "euclidean"
    result = Clustering.from_labels(labels, places[:, None] / 10, metric=metric)
    square = cdist(places[:, None], places[:, None], metric)
    if result.n_clusters > 1:
        assert_allclose(
            result.silhouettes(), reference.silhouettes(square, result.labels), atol=1e-12
        )
    whole = Clustering.from_labels(labels, places[:, None], metric=metric)
    expected = reference.ranked_members(square, whole.labels)
    assert [r.tolist() for r in whole.representatives(40)] == [r.tolist() for r in expected]


def test_the_first_of_equals_is_the_medoid_whatever_the_order_of_the_sums(rng):
    corners = np.array(np.meshgrid(*[[0, 0.1]] * 6)).reshape(6, -1).T
    for _ in range(5):
        result = Clustering.from_labels([0] * 64, rng.permutation(corners))
        assert_array_equal(result.representatives(64)[0], np.arange(64))


@pytest.mark.parametrize("scale", [1e-300, 1e306])
def test_any_unit(scale):
    labels = np.arange(90) % 4
    plain, scaled = (Clustering.from_labels(labels, X * s) for s in (1, scale))
    assert_allclose(scaled.silhouettes(), plain.silhouettes(), atol=1e-12)
    assert_array_equal(scaled.medoids(), plain.medoids())
    assert_allclose(scaled.centers / scale, plain.centers)


def test_infinite_distances():
    apart = np.array([[0, 1, np.inf], [1, 0, np.inf], [np.inf, np.inf, 0]])
    assert_array_equal(Clustering.from_labels([0, 0, 1]).silhouettes(distances=apart), [1, 1, 0])
    assert_array_equal(Clustering.from_labels([0, 0, 0]).medoids(distances=apart), [0])


def test_the_mean_is_the_score_of_the_cut():
    tree = covey.agglomerate(X, "average", metric="cosine")
    assert_allclose(tree.cut(n_clusters=4).silhouettes().mean(), tree.score_cuts(4).silhouette)


def test_rows_that_are_given_are_matched_by_name():
    result, order = covey.birch(FRAME, 4), np.random.default_rng(0).permutation(90)
    square = pd.DataFrame(D, FRAME.index, FRAME.index).iloc[order, order[::-1]]
    for source in ({"X": FRAME.iloc[order]}, {"distances": square}):
        assert_array_equal(result.medoids(**source), result.medoids(X=X))
        assert_allclose(result.silhouettes(**source), result.silhouettes(X=X))


def test_a_metric_for_rows_that_are_given():
    result = covey.agglomerate(X, "average", metric="cityblock").cut(n_clusters=4)
    for options, metric in (({}, "cityblock"), ({"metric": "chebyshev"}, "chebyshev")):
        expected = silhouette_samples(X, result.labels, metric=metric)
        assert_allclose(result.silhouettes(X=X, **options), expected)


@pytest.mark.parametrize("make", [RESULTS[name] for name in ("cut", "affinity", "labels")])
def test_the_points_are_a_copy(make):
    points = X.copy()
    result, _ = make(points)
    before = result.silhouettes()
    points[:] = 0
    assert_array_equal(result.silhouettes(), before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.medoids(), "keeps no points.*X=.*distances="),
        (lambda r: r.to_frame(), "keeps no points"),
        (lambda r: r.medoids(X=X, distances=D), "at most one of X and distances"),
        (lambda r: r.medoids(distances=D, metric="cosine"), "metric is for points"),
        (lambda r: r.medoids(X=X[:9]), "X is for 9 points, not 90"),
        (lambda r: r.silhouettes(distances=D[:9, :9]), "distances is for 9 points, not 90"),
        (lambda r: r.representatives(0, X=X), "count must be at least 1"),
        (lambda r: r.labels.fill(7) or r.medoids(X=X), "labels from -1 to n_clusters - 1"),
        (lambda r: r.labels.fill(0) or r.silhouettes(X=X), "at least 2 clusters.*not 1"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(covey.birch(X, 3))


def test_rows_with_no_distance_are_named_by_their_own_place():
    gaps = [[1, 2], [np.nan, 1], [3, 3], [1, np.nan]]
    for metric in ("gower", Metric("euclidean", missing="pairwise")):
        with pytest.raises(ValueError, match=r"rows (1 and 3|3 and 1) have no column"):
            Clustering.from_labels([1, 0, 1, 0], gaps, metric=metric).silhouettes()


def test_a_cluster_with_no_rows():
    result = covey.agglomerate(X).cut(n_clusters=3)
    result.labels[result.labels == 1] = 2
    assert result.medoids()[1] == -1
    assert len(result.representatives(2)[1]) == 0
    assert np.isnan(result.centers[1]).all()
    assert_allclose(result.silhouettes(), silhouette_samples(X, result.labels))


def test_no_clusters():
    result = covey.agglomerate(X).cut(height=0, min_size=2)
    assert (result.medoids().shape, result.representatives(2)) == ((0,), [])
    assert result.centers.shape == (0, 3)
    assert result.to_frame().medoid.isna().all()


def test_rows_of_weight_0_count_for_nothing():
    weights = (np.arange(90) < 70) * WEIGHTS
    cut = AgglomerativeClustering(4).fit(X, sample_weight=weights).clustering_
    alone = Clustering.from_labels(cut.labels[:70], X[:70], weights=weights[:70])
    assert_allclose(cut.silhouettes()[:70], alone.silhouettes())
    assert_allclose(cut.centers, alone.centers)


@pytest.mark.parametrize("name", ["cut", "flexible", "affinity", "labels"])
def test_centers_are_weighted_means(name):
    result, _ = RESULTS[name](FRAME, weights=WEIGHTS)
    members = map(result.members, range(result.n_clusters))
    assert_allclose(result.centers, [np.average(X[rows], 0, WEIGHTS[rows]) for rows in members])


@pytest.mark.usefixtures("natively")
def test_centers_are_in_the_users_columns():
    labels, words = np.arange(90) % 4 - 1, texts(90, 40)
    gaps = np.where(np.eye(90, 3), np.nan, X)
    for table, dense, metric in (
        (X, X, "mahalanobis"),
        (X.astype(np.float32), X.astype(np.float32).astype(float), "cosine"),
        (words, words.toarray(), "cosine"),
        (X > 0, X > 0, "jaccard"),
        (gaps, gaps, "gower"),
    ):
        expected = [np.nanmean(dense[labels == label], axis=0) for label in range(3)]
        assert_allclose(Clustering.from_labels(labels, table, metric=metric).centers, expected)
    across = Clustering.from_labels([0, 0], [[0, 179], [0, -177]], metric="great_circle")
    assert_allclose(across.centers, [[0, -179]], atol=1e-12)


def test_results_that_have_no_centers():
    for result, message in (
        (covey.agglomerate(distances=D).cut(n_clusters=2), "keeps no points"),
        (Clustering.from_labels([0], pd.DataFrame({"a": ["x"]}), metric="gower"), "use medoids"),
        (Clustering.from_labels([0], [[np.datetime64(9, "D").item()]], metric="gower"), "medoids"),
        (Clustering.from_labels([0], ["x"], metric=lambda a, b: 1), "use medoids"),
    ):
        assert not hasattr(result, "centers")
        with pytest.raises(ValueError, match=message):
            _ = result.centers


@each_result
def test_frame(make):
    result, source = make(FRAME)
    frame = result.to_frame(silhouette=True, **source).drop(columns="class", errors="ignore")
    names, is_in = np.arange(90) if result.names is None else result.names, result.labels >= 0
    assert list(frame) == ["cluster", "size", "medoid", "silhouette"]
    assert_array_equal(frame.index, names)
    assert_array_equal(frame.cluster, result.labels)
    assert_array_equal(frame["size"], np.append(result.sizes, 0)[result.labels])
    assert_array_equal(frame.medoid[is_in], names[result.medoids(**source)][result.labels[is_in]])
    assert frame.medoid[~is_in].isna().all()
    assert_array_equal(frame.silhouette, result.silhouettes(**source))
    assert list(result.to_frame(medoid=False))[-1] == "size"


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([2**60 + 1, 7, 3, 5]),
        pd.date_range("2020-01-01", periods=4),
        pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
        pd.Index(["a", "a", "$b", 4]),
    ],
)
def test_a_frame_keeps_any_names(index):
    tree = covey.agglomerate(pd.DataFrame({"x": [0, 1, 3, 50]}, index))
    frame = tree.cut(n_clusters=2, min_size=2).to_frame()
    assert frame.index.equals(index)
    assert frame.medoid.tolist()[:3] == [index[1]] * 3
    assert pd.isna(frame.medoid.iloc[3])


@pytest.mark.parametrize(
    ("labels", "classes", "places"),
    [
        ([7, 3, -1, 7], [3, 7], [1, 0, -1, 1]),
        (np.array([7, 3, -1, -2], np.int8), [-2, 3, 7], [2, 1, -1, 0]),
        (np.array([255, 3, 0, 255], np.uint8), [0, 3, 255], [2, 1, 0, 2]),
        (np.array([0.5, np.nan, -1, 0.5]), [0.5], [0, -1, -1, 0]),
        ([True, False, None, True], [False, True], [1, 0, -1, 1]),
        (["b", "a", -1, "-1"], ["-1", "a", "b"], [2, 1, -1, 0]),
        (np.array(["b", "a", "", "b"]), ["", "a", "b"], [2, 1, 0, 2]),
        (["b", 1, (2, 3), np.nan], ["b", 1, (2, 3)], [0, 1, 2, -1]),
        (np.ma.array([4, 5, 6, 4], mask=[0, 0, 1, 0]), [4, 5], [0, 1, -1, 0]),
        (pd.Series(["b", None, "a", "b"]), ["a", "b"], [1, -1, 0, 1]),
        (
            pd.Series([2**60 + 1, None, 2**60, -1], dtype="Int64"),
            [2**60, 2**60 + 1],
            [1, -1, 0, -1],
        ),
        (pd.Categorical(["b", None, "a", "b"], ["z", "b", "a"]), ["a", "b"], [1, -1, 0, 1]),
        *polars_cases(lambda pl: [(pl.Series(["b", None, "a", "b"]), ["a", "b"], [1, -1, 0, 1])]),
        ([-1] * 4, [], [-1] * 4),
    ],
)
def test_from_labels(labels, classes, places):
    result = Clustering.from_labels(labels, X[:4])
    assert (result.classes.tolist(), result.labels.tolist()) == (classes, places)
    assert result.n_clusters == len(classes)
    shown = result.to_frame()["class"]
    assert shown.dropna().tolist() == [classes[place] for place in places if place >= 0]


def test_labels_are_matched_by_name_and_lend_theirs():
    labels = pd.Series(np.arange(90) % 3, FRAME.index)
    assert_array_equal(Clustering.from_labels(labels[::-1], FRAME).labels, labels)
    assert_array_equal(Clustering.from_labels(labels, X).names, FRAME.index)
    assert_array_equal(Clustering.from_labels(labels).names, FRAME.index)


@pytest.mark.parametrize("method", ["single", "complete", "average", "centroid", "ward"])
def test_labels_predict_as_a_cut_does(method):
    cut, new = covey.agglomerate(X, method).cut(n_clusters=7), blobs(200, 3)
    assert_array_equal(
        Clustering.from_labels(cut.labels, X, method=method).predict(new), cut.predict(new)
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Clustering.from_labels([0, 1], X), ValueError, "labels has 2 rows, but X has 90"),
        (lambda: Clustering.from_labels([]), ValueError, "one value a row"),
        (lambda: Clustering.from_labels(np.eye(2)), ValueError, "one value a row"),
        (lambda: Clustering.from_labels(FRAME), ValueError, "one value a row"),
        (lambda: Clustering.from_labels([[0], [1]]), TypeError, "one value a row"),
        (lambda: Clustering.from_labels("ab"), TypeError, "a sequence, not one str"),
        (lambda: Clustering.from_labels([0]).predict([[0]]), ValueError, "had no X"),
        (lambda: Clustering.from_labels([0], metric="cosine"), ValueError, "metric is for X"),
        (lambda: Clustering.from_labels([0], method="median"), ValueError, "unknown method"),
        (
            lambda: Clustering.from_labels([0], [[1]], metric="cosine", method="ward"),
            ValueError,
            "needs a metric that is Euclidean",
        ),
    ],
)
def test_bad_labels(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_lazy_labels_are_read_too():
    import dask.array as da

    result = covey.distributed.birch(da.from_array(X, chunks=(40, 3)), 4)
    assert_allclose(result.silhouettes(X=X), silhouette_samples(X, result.labels.compute()))


def test_a_sparse_matrix_has_no_silhouettes():
    with pytest.raises(TypeError, match="distances is sparse"):
        covey.birch(X, 3).silhouettes(distances=sparse.csr_array(D))


def test_a_renamed_result_takes_its_old_names_or_its_new():
    tree, square = covey.agglomerate(FRAME), pd.DataFrame(D, FRAME.index, FRAME.index)
    expected = tree.cut(n_clusters=4).medoids()
    tree.names = new = [f"new {i}" for i in range(90)]
    (result := covey.Clustering.from_labels(tree.cut(n_clusters=4).labels, FRAME)).names = new
    for renamed in (tree.cut(n_clusters=4), result):
        for source in ({"X": FRAME}, {"X": FRAME.set_axis(new)}, {"distances": square}):
            turned = {argument: table[::-1] for argument, table in source.items()}
            assert_array_equal(renamed.medoids(**turned), expected)
