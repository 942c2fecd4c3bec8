"""BIRCH under cosine, and on sparse or narrow rows."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from sklearn.metrics import silhouette_samples

import covey
from covey import CFTree
from covey._clusters import batches

from samples import embeddings, peak_bytes, texts

X = embeddings(3000, 70).astype(float) * np.geomspace(1e-3, 1e3, 3000)[:, None]
UNITS = X / np.linalg.norm(X, axis=1, keepdims=True)
WORDS = sparse.csr_array(texts(1500, 300) + sparse.eye(1500, 300, k=-1200))
WORDS = WORDS[np.diff(WORDS.indptr) > 0]


def unit_means(labels, weights=1):
    sums = pd.DataFrame(UNITS * np.reshape(weights, (-1, 1))).groupby(labels).sum().to_numpy()
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def test_the_tree_is_that_of_the_rows_at_length_1():
    ours, theirs = CFTree(metric="cosine").insert(X), CFTree().insert(UNITS)
    assert (ours.metric, theirs.metric) == ("cosine", "euclidean")
    assert_allclose(ours.features.centroids, theirs.features.centroids, atol=1e-12)
    start, plain = ours.cluster(9), theirs.cluster(9)
    lengths = np.linalg.norm(plain.centers, axis=1)
    assert_allclose(start.centers, plain.centers / lengths[:, None], atol=1e-12)
    assert_allclose(start.radii**2, 2 - 2 * lengths)


@pytest.mark.parametrize("max_entries", [200, 5000])
def test_a_pass_is_a_step_of_spherical_k_means(max_entries, rng):
    weights, options = rng.uniform(1, 3, len(X)), {"metric": "cosine", "max_entries": max_entries}
    start = covey.birch(X, 9, weights=weights, refine_passes=0, **options)
    assert_array_equal(start.labels, (X @ start.centers.T).argmax(axis=1))
    moved = covey.birch(X, 9, weights=weights, refine_passes=1, **options)
    assert_allclose(moved.centers, unit_means(start.labels, weights), atol=1e-13)
    chords = ((UNITS - moved.centers[start.labels]) ** 2).sum(axis=1)
    assert_allclose(moved.radii**2 * moved.weights, np.bincount(start.labels, weights * chords))


def test_the_result_measures_by_cosine(tmp_path):
    covey.birch(X, 9, metric="cosine").save(tmp_path / "result")
    result = covey.load(tmp_path / "result")
    assert_array_equal(result.predict(X * 7), result.labels)
    least = covey.cdist(X, result.centers, "cosine").min(axis=1)
    limit = np.median(least)
    assert_array_equal(result.predict(X, max_distance=limit) < 0, least > limit)
    assert_allclose(result.outlier_score(X) * result.radii[result.labels], np.sqrt(2 * least))
    expected = silhouette_samples(X, result.labels, metric="cosine")
    assert_allclose(result.silhouettes(X=X), expected, atol=1e-12)
    result.centers = result.centers[::-1] * np.arange(1, 10)[:, None]
    assert_array_equal(result.predict(X), 8 - result.labels)
    result.centers[3] = 0
    with pytest.raises(ValueError, match="centers is zero"):
        result.predict(X)


def test_rows_that_cancel_still_have_a_centre_of_length_1():
    result = covey.birch([[0, 1], [0, -1]], 1, metric="cosine")
    assert_allclose([np.linalg.norm(result.centers), *result.radii], [1, np.sqrt(2)])


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_any_length_will_do(size):
    expected = covey.birch(X[:300], 5, metric="cosine").labels
    assert_array_equal(covey.birch(X[:300] * size, 5, metric="cosine").labels, expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_batches_are_the_dense_table(form, metric, monkeypatch):
    options = {"metric": metric, "max_entries": 100}
    expected = covey.birch(WORDS.toarray(), 7, **options)
    monkeypatch.setattr(batches, "_CELLS_PER_BLOCK", 30_000)
    for given in (form(WORDS), [form(WORDS[:700]), form(WORDS[:0]), form(WORDS[700:])]):
        result = covey.birch(given, 7, **options)
        assert_array_equal(result.labels, expected.labels)
        assert_allclose(result.centers, expected.centers, atol=1e-14)
        assert_array_equal(expected.predict(given), expected.labels)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_narrow_rows_are_read_in_place_and_change_no_bit(metric, rng):
    narrow, options = embeddings(60_000, 96).astype(np.float32), {"max_entries": 300}
    weights, found = rng.uniform(1, 2, len(narrow)), []

    def run(table):
        found.append(covey.birch(table, 70, weights=weights, metric=metric, **options))

    assert peak_bytes(lambda: run(narrow)) < narrow.nbytes / 2
    run(narrow.astype(float))
    assert_equal(*[(result.labels, result.centers) for result in found])


def test_sparse_rows_are_made_dense_a_few_at_a_time():
    wide = sparse.csr_array(texts(20_000, 2000) + sparse.eye(20_000, 2000))
    assert peak_bytes(lambda: CFTree(max_entries=20).insert(wide)) < 8 * 20_000 * 2000 / 2


def test_on_dask():
    result = covey.distributed.birch(da.from_array(X, chunks=(1100, 70)), 9, metric="cosine")
    assert_allclose(np.linalg.norm(result.centers, axis=1), 1)
    assert_array_equal(result.labels.compute(), (X @ result.centers.T).argmax(axis=1))


@pytest.mark.parametrize(("cell", "message"), [(0, "of X is zero"), (np.nan, "column 0")])
def test_a_bad_row_is_named_and_changes_nothing(cell, message):
    frame = pd.DataFrame(X[:9, :1] * np.ones(2), index=list("abcdefghi"))
    frame.iloc[7] = cell
    tree = CFTree(metric="cosine")
    with pytest.raises(ValueError, match=rf"row 7 \('h'\),? {message}"):
        tree.insert(frame)
    assert tree.n_seen == 0
    with pytest.raises(ValueError, match=rf"row 7 \('h'\),? {message}"):
        covey.birch([frame[:5], frame[5:]], 2, metric="cosine")


def test_a_metric_is_its_name_unless_it_has_parameters():
    expected = covey.birch(X, 3, metric="cosine").labels
    assert_array_equal(covey.birch(X, 3, metric=covey.Metric("cosine")).labels, expected)
    with pytest.raises(ValueError, match=r"absolute=True.*euclidean, cosine"):
        CFTree(metric=covey.Metric("cosine", absolute=True))


def test_other_metrics_are_refused_and_trees_must_agree():
    with pytest.raises(ValueError, match="euclidean, cosine"):
        covey.birch(X, 3, metric="cityblock")
    with pytest.raises(ValueError, match="same metric, cosine"):
        CFTree(metric="cosine").merge(CFTree().insert(X[:9]))
