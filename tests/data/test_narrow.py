"""Tables of float32, float16, int8 and uint8 stay so, and give the float64 table's results."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._distance.metrics.table import METRICS
from covey._neighbors.kd_tree.index import KdTreeIndex
from covey._neighbors.registry import index_of
from covey.estimators import AgglomerativeClustering

from samples import METHODS, brute_force, dataset_of, embeddings, peak_bytes

TYPES = [np.float32, np.float16, np.int8, np.uint8]


def table(n, dims, kind):
    X = embeddings(n, dims)
    if np.issubdtype(kind, np.floating):
        return X.astype(kind)
    return np.rint(X / np.abs(X).max() * 127 + 128 * (kind == np.uint8)).astype(kind)


@pytest.fixture(params=TYPES)
def X(request, monkeypatch):
    monkeypatch.setattr("covey._data.dataset._COPIED_CELLS", 0)
    return table(600, 21, request.param)


def same(call, X):
    assert_array_equal(call(X), call(X.astype(np.float64)), strict=True)


NOT_FOR_ANY_TABLE = ("jensenshannon", "tanimoto", "haversine", "great_circle")
WEIGHTS = np.arange(21.0)
OPTIONS = [
    *(name for name in METRICS if name not in ("segmental", *NOT_FOR_ANY_TABLE)),
    covey.Metric("segmental", dims=range(1, 20)),
    *(covey.Metric(name, w=WEIGHTS) for name in ("euclidean", "correlation", "hamming")),
    covey.Metric("euclidean", w=WEIGHTS * 1e300),
    covey.Metric("minkowski", p=2.5),
    covey.Metric("cosine", absolute=True),
]


@pytest.mark.parametrize("metric", ["jensenshannon", "tanimoto"])
def test_counts(X, metric):
    same(lambda X: covey.pdist(covey.Points(np.abs(X)), metric), X)


@pytest.mark.parametrize("metric", OPTIONS, ids=lambda metric: str(metric)[:30])
def test_distances_and_graphs(X, metric):
    same(lambda X: covey.pdist(covey.Points(X), metric), X)
    same(lambda X: covey.cdist(covey.Points(X[:70]), X[70:].astype(float), metric), X)
    same(lambda X: covey.proximity_graph(covey.Points(X), metric=metric, k=3).toarray(), X)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("algorithm", ["auto", "low_memory"])
def test_trees_and_what_is_asked_of_them(X, method, algorithm):
    def results(X):
        tree = pickle.loads(pickle.dumps(covey.agglomerate(X[:550], method, algorithm=algorithm)))
        labels, scores = tree.cut(n_clusters=9).predict(X[400:]), tree.score_cuts([3, 9])
        return np.concatenate([tree.linkage_matrix.ravel(), labels, *scores.tolist()])

    same(results, X)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_a_kd_tree_searches_narrow_rows_that_it_can_prune(metric, rng, pool, monkeypatch):
    monkeypatch.setattr("covey._data.dataset._COPIED_CELLS", 0)
    X = (rng.standard_normal((20_000, 2)) @ rng.standard_normal((2, 20))).astype(np.float32)
    dataset = dataset_of(X[:4000], metric, pool, X)
    index = index_of(dataset, pool)
    assert isinstance(index, KdTreeIndex)
    assert_array_equal(index.nearest(2), brute_force(dataset, pool).nearest(2))


OTHER_CALLS = {
    "affinity": lambda X: covey.affinity_propagation(X[:200]).predict(X),
    "birch": lambda X: covey.birch(X, 5).predict(X),
    "scatter": lambda X: covey.scatter(X).total,
    "cosine_similarity": covey.cosine_similarity,
    "centroids": lambda X: covey.cluster_distance(X[:90], X[90:], "mean"),
    "manhattan centroids": lambda X: covey.cluster_distance(X[:90], X[90:], "mean", metric="l1"),
    "function": lambda X: covey.pdist(X[:20], lambda u, v: np.abs(u * 3 - v).sum()),
    "connectivity": lambda X: covey.agglomerate(X, connectivity=np.eye(600, k=1)).linkage_matrix,
    "fortran": lambda X: covey.pdist(np.asfortranarray(X)[::2]),
    "big-endian": lambda X: covey.pdist(X.astype(X.dtype.newbyteorder(">"))),
}


@pytest.mark.parametrize("call", OTHER_CALLS)
def test_other_calls(X, call):
    same(OTHER_CALLS[call], X)


@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_bad_cells_are_named_and_gaps_skipped(kind, monkeypatch):
    monkeypatch.setattr("covey._data.dataset._COPIED_CELLS", 0)
    X = table(9000, 21, kind)
    X[8000, 3] = np.nan
    same(lambda X: covey.pdist(X[7990:8010], covey.Metric("cosine", missing="pairwise")), X)
    with pytest.raises(ValueError, match="NaN or masked cell at row 8000, column 3"):
        covey.linkage(X)
    X[8000, 3] = np.inf
    with pytest.raises(ValueError, match="infinite value at row 8000, column 3"):
        covey.linkage(X)
    X[8000] = 0
    with pytest.raises(ValueError, match="row 8000 of X is zero"):
        covey.linkage(X, metric="cosine")


def test_out_may_not_overlap_a_narrow_table(monkeypatch):
    monkeypatch.setattr("covey._data.dataset._COPIED_CELLS", 0)
    X = table(40, 40, np.float32)
    with pytest.raises(ValueError, match="overlaps"):
        covey.cdist(X, X, dtype=np.float32, out=X)


LEAN_CALLS = {
    "single": lambda X: covey.agglomerate(X, "single").cut(n_clusters=9).predict(X),
    "complete": lambda X: covey.agglomerate(X, "complete", algorithm="low_memory", max_height=0.5),
    "graph": lambda X: covey.proximity_graph(X, metric="correlation", k=5),
    "manhattan": lambda X: covey.cdist(X, X[:10], "cityblock"),
    "estimator": lambda X: AgglomerativeClustering(linkage="single").fit(X),
}


@pytest.mark.parametrize("call", LEAN_CALLS)
def test_a_memory_map_is_never_copied_to_float64(call, tmp_path):
    # Whole numbers tie, and for the estimator's ties the matrix is stored.
    kind = np.float16 if call == "estimator" else np.uint8
    np.save(tmp_path / "X.npy", table(6000, 1024, kind))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert peak_bytes(lambda: LEAN_CALLS[call](X)) < 8 * X.size


def test_scipys_ties_take_the_matrix_of_bytes_but_no_copy():
    X = table(1500, 2048, np.uint8).repeat(2, axis=0)
    assert (
        peak_bytes(lambda: covey.agglomerate(X, "single", ties="scipy")) < 4 * 3000**2 + 4 * X.size
    )


def test_one_query_keeps_a_byte_for_each_cell():
    X = table(9000, 1024, np.float32)
    cut = covey.Clustering.from_labels(np.arange(9000) % 9, X)
    assert peak_bytes(lambda: cut.predict(X[:1])) < 1.4 * X.size
    assert peak_bytes(lambda: cut.predict(X[1:2])) < X.size / 5


def test_a_tree_keeps_its_points_in_their_type():
    X = table(300, 1000, np.int8)
    assert len(pickle.dumps(covey.agglomerate(X))) < 1.2 * X.nbytes
