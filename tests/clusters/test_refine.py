"""refine: Lloyd's iteration where there are centres, and swaps of medoids elsewhere."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import rankdata

import covey
from covey import Clustering, Metric
from covey._clusters import active, batches

from reference import refining as reference
from samples import blobs, embeddings, texts, tied

X = blobs(300, 4, centres=9) + 5
LABELS = covey.agglomerate(X, "complete").cut(n_clusters=7).labels
WEIGHTS = np.random.default_rng(1).integers(1, 5, len(X)).astype(float)
W = np.array([1, 2, 0.5, 3])
FRAME = pd.DataFrame(X, [f"row {at}" for at in range(len(X))], list("abcd"))


def centred(rows):
    return reference.unit(rows - rows.mean(axis=1, keepdims=True))


# With the coordinates in which each is Euclidean, and whether those have length 1.
WITH_CENTRES = {
    "euclidean": ("euclidean", X, False),
    "sqeuclidean": ("sqeuclidean", X, False),
    "seuclidean": (Metric("seuclidean", V=1 / W), X * np.sqrt(W), False),
    "weighted": (Metric("minkowski", w=[1, 0, 4, 1]), X * [1, 0, 2, 1], False),
    "mahalanobis": (Metric("mahalanobis", VI=np.diag(W)), X * np.sqrt(W), False),
    "cosine": ("cosine", reference.unit(X), True),
    "weighted cosine": (Metric("cosine", w=W), reference.unit(X * np.sqrt(W)), True),
    "chord": ("chord", reference.unit(X), True),
    "geodesic": ("geodesic", reference.unit(X), True),
    "correlation": ("correlation", centred(X), True),
}


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("passes", [0, 2, None])
@pytest.mark.parametrize("name", WITH_CENTRES)
def test_it_is_lloyds_iteration(name, passes, weights):
    metric, rows, is_spherical = WITH_CENTRES[name]
    labels = covey.agglomerate(rows, "complete").cut(n_clusters=5).labels
    start = Clustering.from_labels(labels, X, metric=metric, weights=weights)
    result = start.refine(passes=passes)
    centres, expected = reference.lloyd(rows, labels, passes, weights, is_spherical)
    assert type(result) is covey.CentroidClustering
    assert_array_equal(result.labels, expected)
    found, distances = result.predict(X, return_distance=True)
    assert_array_equal(found, expected)
    if passes is None:
        own = covey.cdist(X, result.centers, metric)[np.arange(len(X)), found]
        assert_allclose(distances, own, rtol=1e-8, atol=1e-12)
        cost = reference.squares(rows, centres).min(axis=1) @ (
            X[:, 0] ** 0 if weights is None else weights
        )
        assert_allclose(result.weights @ result.radii**2, cost)


LATE_PASSES = {
    "plane": np.random.default_rng(0).random((3000, 2)),
    "tied": np.random.default_rng(0).integers(40, size=(3000, 2)).astype(float),
    "long": embeddings(2000, 100).astype(np.float32),
    "sparse": texts(1500, 400),
}


@pytest.mark.parametrize("outlier_factor", [None, 1.5])
@pytest.mark.parametrize("passes", [12, None])
@pytest.mark.parametrize("name", LATE_PASSES)
def test_late_passes_skip_nothing_that_matters(name, passes, outlier_factor, monkeypatch):
    """Those on a table search only the centres that moved, and those on batches search all."""
    table = LATE_PASSES[name]
    metric = "euclidean" if table.shape[1] == 2 else "cosine"
    start = Clustering.from_labels(np.arange(table.shape[0]) % 60, table, metric=metric)
    start, options = start.refine(passes=1), {"passes": passes, "outlier_factor": outlier_factor}
    monkeypatch.setattr(active, "_MAX_ACTIVE", 1)
    monkeypatch.setattr(batches, "_ROWS_AT_ONCE", 1100)
    result, expected = start.refine(table, **options), start.refine([table], **options)
    assert np.any(result.labels != start.refine(table, passes=5).labels)
    for part in ("labels", "weights", "radii"):
        assert_array_equal(getattr(result, part), getattr(expected, part))


def test_ranks_have_centres():
    table = embeddings(200, 12)
    rows, labels = centred(rankdata(table, axis=1)), np.arange(200) % 4
    result = Clustering.from_labels(labels, table, metric="spearman").refine()
    assert_array_equal(result.labels, reference.lloyd(rows, labels, spherical=True)[1])


def test_places_have_centres_on_the_globe():
    places = pd.DataFrame({"lon": [179, -179, 178, 10, 12], "lat": [0, 0, 0, 50, 50]})
    result = Clustering.from_labels([0, 1, 0, 1, 1], places, metric="great_circle").refine()
    assert_array_equal(result.labels, [0, 0, 0, 1, 1])
    assert_allclose(result.centers, [[179.333, 0], [11, 50.004]], atol=1e-3)
    assert_allclose(result.predict(places, return_distance=True)[1][1], 185.3, atol=0.1)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_long_rows(metric):
    table = embeddings(2500, 100).astype(np.float32)
    rows = reference.unit(table.astype(float)) if metric == "cosine" else table.astype(float)
    labels = covey.agglomerate(table).cut(n_clusters=70).labels
    result = Clustering.from_labels(labels, table, metric=metric).refine(passes=3)
    assert_array_equal(result.labels, reference.lloyd(rows, labels, 3, None, metric == "cosine")[1])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", Metric("cosine", zero="far")], ids=str)
def test_sparse_rows_have_sparse_centres(metric):
    table, labels = texts(400, 1500, length=12), np.arange(400) % 6
    ours, dense = (
        Clustering.from_labels(labels, rows, metric=metric).refine()
        for rows in (table, table.toarray())
    )
    assert_array_equal(ours.labels, dense.labels)
    assert len(pickle.dumps(ours._without_points(None))) < dense.centers.nbytes
    assert_allclose(ours.centers, dense.centers, atol=1e-14)
    assert_allclose(ours.radii, dense.radii)
    for new in (table, table.toarray(), [table[:1], table[1:]]):
        assert_array_equal(ours.predict(new), ours.labels)


def test_a_sparse_column_with_an_offset_loses_nothing():
    times = 1e9 + np.repeat([0, 9.0], 200)[:, None]
    table = sparse.hstack([sparse.csr_array(times), texts(400, 1500) / 99]).tocsr()
    result = Clustering.from_labels(np.arange(400) >= 150, table).refine()
    assert_array_equal(result.labels, np.arange(400) >= 200)


RESULTS = {
    "cut": lambda **options: covey.agglomerate(X, **options).cut(n_clusters=7),
    "with small ones left out": lambda **options: covey.agglomerate(X, "average", **options).cut(
        n_clusters=5, min_size=9
    ),
    "affinity": lambda **options: covey.affinity_propagation(X, n_clusters=7, **options),
    "refined": lambda **options: RESULTS["cut"](**options).refine(passes=0),
    "level": lambda **options: covey.taxonomy(X, (3, 7), **options).levels[1],
}


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_every_result_is_refined_with_its_weights(make, weights):
    start = make(weights=weights)
    result = start.refine()
    assert_array_equal(result.labels, reference.lloyd(X, start.labels, weights=weights)[1])
    assert_allclose(result.centers, reference.means(X, result.labels, weights))
    assert len(result.medoids()) == start.n_clusters


def test_birchs_default_is_three_passes():
    model = covey.CFTree().insert(X[:20]).cluster(14)
    three, rest = model.refine(X), model.refine(X, passes=None)
    assert_array_equal(three.centers, model.refine(X, passes=3).centers)
    assert_allclose(rest.centers, reference.means(X, rest.labels))
    assert not np.allclose(three.centers, rest.centers)
    with pytest.raises(ValueError, match="keeps no points; pass the rows"):
        three.refine()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "seuclidean"])
@pytest.mark.parametrize("keeps_points", [False, True])
def test_batches_maps_and_dask_give_the_same_bits(metric, keeps_points, tmp_path, monkeypatch):
    monkeypatch.setattr("covey._clusters.batches._CELLS_PER_BLOCK", 100)
    start = Clustering.from_labels(LABELS, X, metric=metric, weights=WEIGHTS)
    expected = start.refine()
    options = {} if keeps_points else {"metric": metric}
    start = start if keeps_points else Clustering.from_labels(LABELS, weights=WEIGHTS)
    np.save(tmp_path / "X.npy", X)
    ends = [0, 7, 7, 200]
    batches = list(zip(np.split(X, ends), np.split(WEIGHTS, ends), strict=True))
    mapped = [np.load(tmp_path / "X.npy", mmap_mode=mode) for mode in ("r", "r+")]
    for table in (X, batches, np.split(X, ends), da.from_array(X, (70, 2)), *mapped):
        result = start.refine(table, **options)
        assert_array_equal(result.labels, expected.labels)
        if keeps_points or metric != "seuclidean":  # which is fitted again, with no weights
            assert_array_equal(result.centers, expected.centers)


def test_the_tree_of_a_sample_is_refined_on_all_the_rows():
    result = covey.agglomerate(FRAME[::5]).cut(n_clusters=6).refine(FRAME)
    assert_array_equal(result.names, FRAME.index)
    assert_allclose(result.centers, reference.means(X, result.labels))


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_rows_are_matched_by_name(metric):
    start = Clustering.from_labels(pd.Series(LABELS, FRAME.index), weights=WEIGHTS)
    shuffled = FRAME.sample(frac=1, random_state=0)
    result, expected = (start.refine(table, metric=metric, passes=0) for table in (shuffled, FRAME))
    assert_array_equal(result.labels, result.predict(shuffled))
    assert_array_equal(result.to_frame(medoid=False).cluster[FRAME.index], expected.labels)


def test_a_cluster_that_empties_starts_again():
    rows = [[0], [1], [10], [11], [30], [34]]
    for passes in (0, 1, None):
        result = Clustering.from_labels([0, 1, 1, 2, 3, 3], rows).refine(passes=passes)
        assert result.sizes.all()
        assert_array_equal(result.labels, result.predict(rows))
    assert_array_equal(result.labels[:4], [0, 0, 2, 2])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_more_clusters_than_distinct_rows(metric):
    rows = np.tile([[1.0, 2], [3, 1]], (3, 1))
    result = Clustering.from_labels([0, 1, 2, 3, 0, 1], rows, metric=metric).refine()
    assert result.n_clusters == 4
    assert_array_equal(result.labels, result.predict(rows))
    assert result.labels[0] != result.labels[1]
    assert_allclose(result.predict(rows, return_distance=True)[1], 0, atol=1e-15)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_outliers(metric, tmp_path):
    rows = np.vstack([blobs(200, 2, centres=1), blobs(200, 2, centres=1) + 30, [[15, 60]]])
    start = Clustering.from_labels(np.arange(401) >= 200, rows, metric=metric)
    result = start.refine(outlier_factor=4)
    assert_array_equal(result.labels, [0] * 200 + [1] * 200 + [-1])
    result.save(tmp_path / "file", points=False)
    assert_array_equal(covey.load(tmp_path / "file").predict(rows), result.labels)


@given(
    st.integers(0, 999),
    st.integers(1, 9),
    st.sampled_from(["euclidean", "cosine", "cityblock", "gower"]),
    st.booleans(),
)
def test_the_cost_never_rises(seed, count, metric, has_ties):
    rng = np.random.default_rng(seed)
    rows, weights = (
        tied(40, 3, seed=seed) if has_ties else blobs(40, 3, seed=seed),
        rng.uniform(1, 9, 40),
    )
    start = Clustering.from_labels(
        rng.permutation(40) % count, rows, metric=metric, weights=weights
    )
    costs = []
    for passes in (0, 1, 2, 3, None):
        result = start.refine(passes=passes)
        labels, distances = result.predict(rows, return_distance=True)
        assert_array_equal(labels, result.labels)
        assert result.n_clusters == count
        costs.append(weights @ distances ** (2 if metric == "euclidean" else 1))
    assert result.sizes.all()
    assert np.all(np.diff(costs) <= 1e-12 * costs[0])


@pytest.mark.parametrize("count", [1, 2, 6])
@pytest.mark.parametrize("weights", [None, WEIGHTS[:230]], ids=["plain", "weighted"])
@pytest.mark.parametrize("rows", [X[:230], tied(230, 3)], ids=["blobs", "tied"])
def test_no_swap_gains_at_the_end(rows, weights, count):
    D, labels = covey.distance_matrix(rows, "cityblock"), np.arange(230) % count
    start = Clustering.from_labels(labels, rows, metric="cityblock", weights=weights)
    sizes = 1 if weights is None else weights
    for result, new in ((start.refine(), rows), (start.refine(distances=D), D)):
        assert type(result) is covey.ExemplarClustering
        cost = reference.medoid_cost(D, result.exemplars, sizes)
        assert cost <= reference.least_cost_after_a_swap(D, result.exemplars, sizes) * (1 + 1e-12)
        assert_allclose(-result.net_similarity, cost)
        assert_array_equal(result.labels, D[:, result.exemplars].argmin(axis=1))
        assert_array_equal(result.labels, result.predict(new))
        assert result.converged


@pytest.mark.parametrize("spread", [0, 1e-4])
def test_swaps_end_on_tight_clusters(spread, rng):
    rows, labels = np.repeat([[0], [0.1], [0.7]], 100, axis=0), np.arange(300) // 100
    start = Clustering.from_labels(
        labels, rows + spread * rng.normal(size=(300, 1)), metric="cityblock"
    )
    assert_array_equal(start.refine().labels, labels)


def test_outliers_do_not_eat_the_clusters(rng):
    result = Clustering.from_labels([0] * 2000, rng.normal(size=(2000, 1))).refine(
        outlier_factor=1.5
    )
    assert 0.13 < np.mean(result.labels < 0) < 0.4


@pytest.mark.parametrize("form", [np.asarray, lambda rows: pd.DataFrame(rows, rows[:, 0])])
def test_other_rows_do_not_take_its_weights(form):
    start = Clustering.from_labels(LABELS, form(X), weights=WEIGHTS)
    assert start.refine(form(X + 0.1)).weights.sum() == len(X)
    assert start.refine(form(X)).weights.sum() == WEIGHTS.sum()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, lambda rows: np.split(rows, 3), da.from_array])
def test_centres_keep_their_weights_for_their_own_rows(form, metric):
    rested = Clustering.from_labels(LABELS, X, metric=metric, weights=WEIGHTS).refine()
    again = rested.refine(form(X))
    assert_array_equal(again.weights, rested.weights)
    assert_allclose(again.centers, rested.centers)
    assert rested.refine(form(X + 0.1)).weights.sum() == len(X)
    assert rested.refine(X, weights=2 * WEIGHTS).weights.sum() == 2 * WEIGHTS.sum()


def test_centres_match_their_weights_by_name():
    frame = pd.DataFrame(X, [f"row {i}" for i in range(len(X))])
    rested = Clustering.from_labels(LABELS, frame, weights=WEIGHTS).refine()
    assert_array_equal(rested.refine(frame[::-1]).weights, rested.weights)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_it_keeps_the_classes_and_the_rows(metric):
    start = Clustering.from_labels(np.array(list("abcdefg"))[LABELS], X, metric=metric)
    assert set(start.refine(X).refine().to_frame()["class"]) == set("abcdefg")


def test_sparse_rows_that_cancel():
    rows = sparse.csr_array(np.outer([1, -1], np.eye(1, 3000, 5)))
    for table in (rows, rows.toarray()):
        result = Clustering.from_labels([0, 0], table, metric="cosine").refine()
        assert_allclose(result.predict(table, return_distance=True)[1], 1)


def test_labels_stay_with_their_medoids():
    rows = [[30], [31], [33], [0], [1], [2], [15], [16], [17]]
    start = Clustering.from_labels([1, 1, 1, 2, 2, 0, 0, 0, 0], rows, metric="cityblock")
    assert_array_equal(start.refine().exemplars, [7, 1, 4])
    assert not start.refine(passes=0).converged


def test_infinite_distances_keep_clusters_apart():
    D = covey.distance_matrix(X[:60], "cityblock")
    D[:30, 30:] = D[30:, :30] = np.inf
    result = Clustering.from_labels(np.arange(60) // 15).refine(distances=D)
    assert reference.medoid_cost(D, result.exemplars) <= reference.least_cost_after_a_swap(
        D, result.exemplars
    ) * (1 + 1e-12)


def test_rows_with_gaps_have_medoids():
    rows = np.where(np.eye(300, 4, dtype=bool), np.nan, X)
    start = Clustering.from_labels(LABELS, rows, metric=Metric("euclidean", missing="pairwise"))
    assert_array_equal(start.refine().predict(rows), start.refine().labels)
    assert type(start.refine()) is covey.ExemplarClustering


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_the_threads_change_nothing(metric):
    rows = embeddings(3000, 40)
    start = Clustering.from_labels(np.arange(3000) % 11, rows, metric=metric)
    one, many = (start.refine(n_jobs=count, passes=2, progress=count > 1) for count in (1, 5))
    assert_array_equal(*(result.predict(rows, return_distance=True) for result in (one, many)))


@pytest.mark.parametrize("metric", ["euclidean", "seuclidean", "cityblock"])
def test_it_is_saved_without_its_rows(metric, tmp_path):
    result = covey.agglomerate(X, "average", metric=metric).cut(n_clusters=5).refine()
    result.save(tmp_path / "slim", points=False)
    assert (tmp_path / "slim").stat().st_size < X.nbytes / 3
    assert_array_equal(covey.load(tmp_path / "slim").predict(X), result.labels)


@pytest.mark.parametrize("metric", ["euclidean", "seuclidean"])
def test_edited_centres_are_used(metric):
    result = Clustering.from_labels(LABELS, X, metric=metric).refine()
    assert result.predict(X[:1]) == result.labels[0]
    result.centers[result.labels[0]] += 99
    assert result.predict(X[:1]) != result.labels[0]


BARE = Clustering.from_labels(LABELS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (BARE.refine, "keeps no points and no matrix"),
        (lambda: BARE.refine(X[:9]), "X is for 9 points, not 300"),
        (lambda: BARE.refine([X[:9], X[9:99]]), "X is for 99 points, not 300"),
        (lambda: BARE.refine([X[:9], X[9:, :3]]), "3 columns, but 4 are expected"),
        (lambda: BARE.refine(iter([X])), "one-shot iterator"),
        (lambda: BARE.refine([X[:9], X[9:]], metric="cityblock"), "medoids need all the rows"),
        (lambda: BARE.refine(X, distances=np.eye(300)), "at most one of X and distances"),
        (lambda: BARE.refine(X, passes=-1), "passes must be"),
        (lambda: BARE.refine(X, outlier_factor=0), "outlier_factor must be"),
        (lambda: BARE.refine(X * 1e150), "rescale it"),
        (lambda: Clustering.from_labels([-1, -1], X[:2]).refine(X), "no clusters to refine"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
