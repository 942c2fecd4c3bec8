"""DBSCAN against the paper, by each of its ways."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.cluster import DBSCAN

import covey
from covey._linkage import plan
from covey._neighbors.quantized import index as quantized

from reference.density import check_dbscan
from samples import (
    blobs,
    embeddings,
    fingerprints,
    grid,
    packed,
    peak_bytes,
    same_partition,
    texts,
    tied,
)

RNG = np.random.default_rng(0)
HOLED = grid(30)[RNG.random(900) < 0.7]
TABLES = {
    "plane": (blobs(900, 2), "euclidean"),
    "grid with holes": (HOLED, "euclidean"),
    "tied": (tied(900, 4, 6), "cityblock"),
    "copies": (blobs(300, 2)[RNG.integers(300, size=900)], "euclidean"),
    "few": (blobs(80, 3), "chebyshev"),
    "embeddings": (embeddings(900, 48), "cosine"),
    "text": (texts(700, 200), "cosine"),
    "bits": (packed(fingerprints(700, 64)), "tanimoto"),
    "russellrao": (np.unique(fingerprints(400, 32, 0.4), axis=0), "russellrao"),
}


@pytest.fixture(params=["spanning tree", "close pairs"])
def way(request, monkeypatch):
    monkeypatch.setattr(quantized, "_MIN_PAIRS", 0)
    monkeypatch.setattr(plan, "has_few_close_pairs", lambda *_: request.param == "close pairs")
    monkeypatch.setattr(plan, "max_close_pairs", lambda params: params.n**2)


@pytest.mark.usefixtures("way", "natively")
@pytest.mark.parametrize(("X", "metric"), TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("min_samples", [1, 5, 60])
def test_the_papers_clusters(X, metric, min_samples):
    D = covey.distance_matrix(X, metric)
    for weights in (None, RNG.integers(1, 9, len(D)) / 4):
        for share in (0.1, 0.6):
            levels = np.unique(D)
            at = levels.searchsorted(np.quantile(np.sort(D)[:, min_samples], share))
            radius = np.mean(levels[at : at + 2])
            how = {"min_samples": min_samples, "weights": weights}
            result = covey.dbscan(X, radius, metric=metric, **how)
            check_dbscan(result.labels, result.core_rows, D.round(14), radius, **how)
            assert_array_equal(result.predict(X), result.labels)


@given(
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2), st.integers(1, 4)), min_size=1),
    st.sampled_from([0, 1, 2, np.inf]),
    st.integers(1, 9),
)
def test_a_weight_is_that_many_copies(rows, radius, min_samples):
    X, weights = np.array(rows)[:, :2] + [0, 20], np.array(rows)[:, 2]
    how = {"radius": radius, "min_samples": min(min_samples, weights.sum())}
    result = covey.dbscan(X, weights=weights, **how)
    check_dbscan(result.labels, result.core_rows, covey.distance_matrix(X), **how, weights=weights)
    repeated = covey.dbscan(np.repeat(X, weights, axis=0), **how)
    assert_array_equal(np.repeat(result.labels, weights), repeated.labels)


@pytest.mark.parametrize(("radius", "min_samples"), [(1, 4), (1, 5), (2, 10)])
def test_scikit_learns_core_rows_clusters_and_noise(radius, min_samples):
    ours = covey.dbscan(HOLED, radius, min_samples=min_samples)
    theirs = DBSCAN(radius, min_samples=min_samples).fit(HOLED)
    assert_array_equal(ours.core_rows, theirs.core_sample_indices_)
    assert_array_equal(ours.labels[ours.core_rows], theirs.labels_[ours.core_rows])
    assert_array_equal(ours.labels < 0, theirs.labels_ < 0)


# Crosses in a line. Every second centre lacks its arms, and is as near to two equal clusters.
CROSSES = np.array([(x, y) for x in range(41) for y in (-1, 0, 1) if x % 2 or not y])


@pytest.mark.usefixtures("way")
@pytest.mark.parametrize(
    ("X", "options"),
    [
        (HOLED, {"radius": 1}),
        (CROSSES, {"radius": 1}),
        (sparse.csr_array(CROSSES), {"radius": 1}),
        (
            pd.DataFrame(CROSSES).assign(kind="a"),
            {"radius": 0.02, "metric": covey.Metric("gower", w=[40, 2, 8])},
        ),
    ],
)
def test_the_order_of_the_rows_does_not_matter(X, options, rng):
    options = options | {"radius": options["radius"] * 1.01}
    result = covey.dbscan(X, **options)
    assert result.n_clusters > 5
    for _ in range(4):
        order = rng.permutation(X.shape[0])
        shuffled = covey.dbscan(rows := getattr(X, "iloc", X)[order], **options)
        assert same_partition(shuffled.labels, result.labels[order])
        assert_array_equal(shuffled.labels < 0, result.labels[order] < 0)
        assert_array_equal(shuffled.predict(rows), shuffled.labels)


def test_a_tied_border_row_goes_to_the_heavier_cluster():
    X = np.array([[-2], [-1], [0], [1], [2]])
    for weights, label in (([4, 1, 1, 1, 3], 0), ([3, 1, 1, 1, 4], 1)):
        for given_as in ({"X": X}, {"distances": covey.pdist(X)}):
            assert covey.dbscan(radius=1, weights=weights, **given_as).labels[2] == label


def test_matrices_and_graphs():
    X, radius = blobs(500, 3), 0.002
    labels = covey.dbscan(X, radius, metric="cosine").labels
    assert labels.max() > 2
    S = covey.cosine_similarity(X)
    for source in (
        {"distances": covey.pdist(X, "cosine"), "radius": radius},
        {"distances": covey.proximity_graph(X, metric="cosine", radius=radius), "radius": radius},
        {"distances": covey.proximity_graph(X, metric="cosine", k=100), "radius": radius},
        {"similarities": S, "radius": 1 - radius},
        {"similarities": covey.proximity_graph(similarities=S, radius=0.9), "radius": 1 - radius},
    ):
        assert_array_equal(covey.dbscan(**source).labels, labels)
    assert covey.dbscan(distances=sparse.csr_array((9, 9)), radius=1).n_clusters == 0


@pytest.mark.usefixtures("in_cells", "way")
def test_at_a_recall():
    X = embeddings(3000, 48)
    exact, found = (covey.dbscan(X, 0.5, metric="cosine", recall=r) for r in (1, 0.9))
    assert np.isin(found.core_rows, exact.core_rows).all()
    assert 0.8 * len(exact.core_rows) < len(found.core_rows) < len(exact.core_rows)
    assert_array_equal(found.predict(X), found.labels)


@pytest.mark.parametrize("X", [blobs(30_000, 2), embeddings(8000, 32)])
def test_a_radius_that_holds_most_pairs_stores_none(X):
    def call():
        assert covey.dbscan(X, 20).sizes.tolist() == [len(X)]

    assert peak_bytes(call) < 1000 * len(X)


@pytest.mark.parametrize(
    "options",
    [{"min_samples": 2000}, {"weights": np.where(np.arange(10_000) < 5, 1e4, 1e-4)}],
)
@pytest.mark.parametrize("radius", [0.01, 0.2])
def test_nothing_far_beyond_the_radius_is_listed(options, radius):
    X = blobs(10_000, 2)
    assert peak_bytes(lambda: covey.dbscan(X, radius, **options)) < 8000 * len(X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: covey.dbscan(X, -1), "radius must be at least 0, not -1"),
        (lambda X: covey.dbscan(X, np.nan), "radius must be a number"),
        (lambda X: covey.dbscan(X), "radius must be a number, not None"),
        (lambda X: covey.dbscan(X, 1, min_samples=31), "at most the number of rows, 30"),
        (lambda X: covey.dbscan(similarities=np.eye(9), radius=2), "radius must be at most 1"),
        (lambda X: covey.dbscan(covey.distance_matrix(X), 1), r"dbscan\(distances=X, radius=rad"),
        (lambda X: covey.dbscan(distances=covey.proximity_graph(X, k=2), radius=9), "too few nei"),
        (lambda X: covey.dbscan(distances=covey.pdist(X), radius=1).predict(X), "had no points"),
    ],
)
def test_errors(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(blobs(30, 2))
