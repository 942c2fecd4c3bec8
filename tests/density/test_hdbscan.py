"""Trees of mutual reachability, and their persistent clusters, against the paper."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.cluster import HDBSCAN

import covey
from covey._neighbors.quantized import index as quantized

from reference import density as reference
from reference.linkage import check_by_replay
from samples import (
    STRAINS,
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
TABLES = {
    "blobs": blobs(120, 2),
    "uniform": RNG.random((120, 3)),
    "tied": tied(120, 3, 6),
    "grid with holes": grid(14)[RNG.random(196) < 0.65],
    "copies": blobs(40, 2)[RNG.integers(40, size=130)],
    "many copies": np.repeat(blobs(12, 2), RNG.integers(1, 20, 12), axis=0),
    "equal": np.ones((20, 2)),
}
OPTIONS = [
    {},
    {"method": "leaf"},
    {"allow_single": True},
    {"max_size": 20},
    {"method": "leaf", "max_size": 9, "allow_single": True},
    {"method": "leaf", "epsilon": 1},
    {"epsilon": 2.0, "allow_single": True},
]


@pytest.fixture(params=TABLES.values(), ids=TABLES)
def table(request):
    return request.param


def described(result):
    return result.labels, result.probabilities, result.persistence, result.outlier_scores


def assert_same(ours, theirs):
    assert_array_equal(ours[0], theirs[0])
    for pair in zip(ours[1:], theirs[1:], strict=True):
        assert_allclose(*pair, rtol=1e-10, atol=1e-14)


@pytest.mark.parametrize(("min_size", "min_samples"), [(2, 1), (5, 5), (3, 8), (8, 3)])
def test_the_papers_clusters(table, min_size, min_samples):
    R = reference.reachability(covey.distance_matrix(table), min_samples)
    for options in OPTIONS:
        result = covey.hdbscan(table, min_size, min_samples=min_samples, **options)
        assert_same(described(result), reference.hdbscan(R, min_size, **options))
        assert_array_equal(result.predict(table), result.labels)


@given(
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2), st.integers(1, 4)), min_size=1),
    st.integers(2, 6),
    st.integers(1, 6),
    st.sampled_from(OPTIONS),
    st.sampled_from(["auto", "low_memory"]),
)
def test_a_weight_is_that_many_copies(rows, min_size, min_samples, options, algorithm):
    X, weights = np.array(rows)[:, :2] + [0, 20], np.array(rows)[:, 2]
    min_samples, firsts = min(min_samples, weights.sum()), np.cumsum(weights) - weights
    D = covey.distance_matrix(np.repeat(X, weights, axis=0))
    labels, strengths, persistence, scores = reference.hdbscan(
        reference.reachability(D, min_samples), min_size, **options
    )
    tree = covey.agglomerate(
        X, "single", weights=weights, min_samples=min_samples, algorithm=algorithm
    )
    result = tree.cut_persistent(min_size, **options)
    assert_same(described(result), (labels[firsts], strengths[firsts], persistence, scores[firsts]))
    assert_array_equal(result.predict(X), result.labels)


def test_weights_under_one():
    X, parts = blobs(400, 2), RNG.integers(1, 5, 400)
    ours = covey.hdbscan(X, 3, min_samples=2, weights=parts / 10)
    assert ours.n_clusters > 2
    assert_array_equal(ours.labels, covey.hdbscan(X, 30, min_samples=20, weights=parts).labels)


@pytest.mark.parametrize(
    "X", [grid(40)[RNG.random(1600) < 0.6], tied(1500, 4, 7), tied(700, 30, 2), blobs(900, 2)]
)
@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_the_order_of_the_rows_does_not_matter(X, method, rng):
    result = covey.hdbscan(X, 4, method=method)
    for _ in range(3):
        shuffled = covey.hdbscan(X[order := rng.permutation(len(X))], 4, method=method)
        assert same_partition(shuffled.labels, result.labels[order])
        assert_array_equal(shuffled.labels < 0, result.labels[order] < 0)
        assert_array_equal(shuffled.probabilities, result.probabilities[order])
        assert_array_equal(shuffled.outlier_scores, result.outlier_scores[order])


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "gower"])
def test_nor_does_it_change_what_a_metric_is_fitted_to(metric, rng):
    X, weights = tied(200, 3, 9) / 7, rng.integers(1, 3, 200) / 3
    tree = covey.hdbscan(X, metric=metric, weights=weights).tree
    order = rng.permutation(200)
    shuffled = covey.hdbscan(X[order], metric=metric, weights=weights[order]).tree
    assert_array_equal(shuffled.linkage_matrix[:, 2], tree.linkage_matrix[:, 2])


@pytest.mark.parametrize("min_samples", [1, 2, 15, 50])
@pytest.mark.parametrize("X", [blobs(1500, 2), blobs(600, 40), tied(800, 3, 12)])
def test_scikit_learns_heights(X, min_samples):
    theirs = HDBSCAN(min_samples=min_samples, copy=True).fit(X)._single_linkage_tree_["value"]
    tree = covey.agglomerate(X, "single", min_samples=min_samples)
    assert_allclose(tree.linkage_matrix[:, 2], theirs, rtol=1e-13)


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_scikit_learns_clusters_where_nothing_ties(method):
    X = blobs(1000, 2, 12)
    theirs = HDBSCAN(8, 1, copy=True, cluster_selection_method=method).fit(X)
    ours = covey.hdbscan(X, 8, min_samples=1, method=method)
    assert same_partition(ours.labels, theirs.labels_)
    assert_allclose(ours.probabilities, theirs.probabilities_)


SEARCHED = {
    "plane": (blobs(1500, 2, 9), "euclidean"),
    "tied": (tied(1500, 3, 14), "cityblock"),
    "eight columns": (blobs(1200, 8), "sqeuclidean"),
    "places": (blobs(1200, 2) * 4, "great_circle"),
    "no boxes": (np.abs(blobs(900, 12, 20)), "canberra"),
    "text": (texts(900, 300), "cosine"),
    "bits": (packed(fingerprints(900, 128)), "tanimoto"),
    "far groups": (embeddings(1600, 48) + 100 * (np.arange(1600)[:, None] % 3), "euclidean"),
    "a hub": (np.vstack([np.zeros(300), np.diag(RNG.uniform(1, 1.2, 300))] * 2), "euclidean"),
} | {name: (strain(embeddings(900, 48), RNG), "euclidean") for name, strain in STRAINS.items()}


@pytest.mark.parametrize(("X", "metric"), SEARCHED.values(), ids=SEARCHED)
@pytest.mark.parametrize(
    ("min_samples", "options"),
    [(4, {}), (12, {"algorithm": "low_memory"}), (45, {}), (20, {"max_memory": 1e6})],
)
@pytest.mark.usefixtures("natively")
def test_every_index(X, metric, min_samples, options, monkeypatch):
    """A tree of single linkage is known by its cophenetic distances, whatever its ties."""
    monkeypatch.setattr(quantized, "_MIN_PAIRS", 0)
    monkeypatch.setattr(quantized, "_SCANNED_CELLS", 0)
    how = {"metric": metric, "min_samples": min_samples} | options
    tree = covey.agglomerate(X, "single", n_jobs=3, **how)
    D = covey.distance_matrix(X, metric)
    assert_allclose(tree.core_distances, reference.core_distances(D, min_samples), rtol=1e-12)
    Z = hierarchy.linkage(squareform(reference.reachability(D, min_samples), checks=False))
    assert_allclose(tree.cophenetic(), hierarchy.cophenet(Z), rtol=1e-12)
    alone = covey.agglomerate(X, "single", n_jobs=1, **how)
    assert_array_equal(alone.linkage_matrix, tree.linkage_matrix)


@pytest.mark.parametrize("algorithm", ["auto", "matrix", "low_memory"])
@pytest.mark.parametrize("X", [tied(60, 2, 7), blobs(60, 3)])
def test_with_the_other_arguments(X, algorithm):
    R, chain = (
        reference.reachability(covey.distance_matrix(X), 4),
        np.eye(60, k=1) + np.eye(60, k=7),
    )
    for options, oracle in (
        ({"max_height": np.median(R.diagonal()) * 1.01},) * 2,
        ({"connectivity": chain}, {"adjacent": chain + chain.T > 0}),
    ):
        tree = covey.agglomerate(X, "single", min_samples=4, algorithm=algorithm, **options)
        check_by_replay(tree.linkage_matrix, R * (1 - np.eye(60)), "single", **oracle)
        is_known = R.diagonal() <= options.get("max_height", np.inf)
        assert_array_equal(tree.core_distances, np.where(is_known, R.diagonal(), np.inf))


@pytest.mark.parametrize("n", [50, 700])
def test_matrices(n):
    D = covey.distance_matrix(X := blobs(n, 3))
    for matrix in (D, squareform(D), pd.DataFrame(D)):
        assert_same(described(covey.hdbscan(distances=matrix)), described(covey.hdbscan(X)))
    cosines = covey.hdbscan(similarities=covey.cosine_similarity(X))
    assert_array_equal(cosines.labels, covey.hdbscan(X, metric="cosine").labels)
    D[:3], D[:, :3], D[np.diag_indices(n)] = np.inf, np.inf, 0
    assert_array_equal(covey.hdbscan(distances=D).labels[3:], covey.hdbscan(X[3:]).labels)


@pytest.mark.parametrize(
    ("limits", "absent"), [({"k": 4}, None), ({"radius": 1.0}, np.inf), ({"radius": 1.0}, 1.5)]
)
def test_graphs(limits, absent):
    graph = covey.proximity_graph(blobs(120, 2), **limits)
    stored = graph.maximum(graph.T).toarray()
    R = reference.reachability(np.where(stored > 0, stored, absent or np.inf), 5)
    result = covey.hdbscan(distances=graph, absent=absent)
    assert_same(described(result), reference.hdbscan(R, 5))
    assert_array_equal(result.tree.core_distances, R.diagonal())
    assert result.stability(3, distances=graph).shape == (result.n_clusters,)


@pytest.mark.usefixtures("in_cells")
@pytest.mark.parametrize("min_samples", [5, 40])
def test_at_a_recall(min_samples):
    X = embeddings(3000, 48)
    exact, tree = (covey.hdbscan(X, min_samples=min_samples, recall=r).tree for r in (1, 0.9))
    assert 0.88 < tree.recall < 1 == exact.recall
    for ours, true in (
        (tree.core_distances, exact.core_distances),
        (tree.linkage_matrix[:, 2], exact.linkage_matrix[:, 2]),
    ):
        assert np.all(ours >= true)
        assert ours.mean() < 1.02 * true.mean()


@pytest.mark.parametrize("method", ["single", "average", "centroid", "ward"])
def test_any_tree_can_be_cut_so(method):
    tree = covey.agglomerate(X := blobs(100, 2), method)
    Z = tree.linkage_matrix.copy()
    Z[:, 2] = hierarchy.maxdists(Z)
    result = tree.cut_persistent(6)
    assert_same(described(result), reference.hdbscan(squareform(hierarchy.cophenet(Z)), 6))
    assert_array_equal(result.predict(X), result.labels)


def test_memory_follows_max_memory_and_not_min_samples():
    X = blobs(20_000, 2)
    assert peak_bytes(lambda: covey.hdbscan(X, 400, max_memory=2e7)) < 2e7 < 8 * 400 * len(X)


def test_heavy_weights_need_short_lists():
    def call():
        result = covey.hdbscan(X, 5000, weights=np.full(len(X), 1000))
        assert_array_equal(result.predict(X), covey.hdbscan(X, 5).labels)

    X = blobs(10_000, 2)
    assert peak_bytes(call) < 2000 * len(X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda X: covey.hdbscan(X, 31),
            r"min_samples \(31\) must be at most the number of rows, 30",
        ),
        (lambda X: covey.hdbscan(X, weights=np.full(30, 0.1)), "the sum of the weights, 3$"),
        (lambda X: covey.hdbscan(X, 1), "min_size must be at least 2"),
        (lambda X: covey.hdbscan(X, min_samples=0), "min_samples must be at least 1"),
        (lambda X: covey.hdbscan(X, epsilon=-1), "epsilon must be at least 0"),
        (lambda X: covey.hdbscan(X, max_size=4), "max_size must be at least 5"),
        (lambda X: covey.hdbscan(X, method="leaves"), "unknown method 'leaves'"),
        (lambda X: covey.hdbscan(covey.distance_matrix(X)), r"covey.hdbscan\(distances=X\)"),
        (lambda X: covey.agglomerate(X, min_samples=3), "for single linkage, not ward"),
        (lambda X: covey.agglomerate(X, "single", min_samples=3, ties="scipy"), "min_samples"),
        (lambda X: covey.agglomerate(X, max_height=1).cut_persistent(), "stopped at its max_h"),
        (lambda X: covey.agglomerate(X).cut(n_clusters=2).probabilities, "only the result of hdb"),
        (lambda X: covey.hdbscan(distances=covey.proximity_graph(X, k=2)), "too few neighbors"),
        (lambda X: covey.hdbscan(distances=sparse.csr_array((9, 9))), "row 0 and its neighbors"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(blobs(30, 2))
