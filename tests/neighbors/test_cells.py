"""Graphs at a stated recall."""

import hashlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey._neighbors.cells import cells, effort, partition
from covey._neighbors.cells.index import CellIndex
from covey._neighbors.cells.search import CellSearch
from covey._neighbors.quantized import quantizer
from covey._neighbors.quantized.rows import tile_rates
from covey._neighbors.recall import Recall
from covey._neighbors.registry import index_of
from covey._utils.thread_pool import supported_instruction_sets

from reference.recall import share_of_nearest
from samples import HARD_FOR_CELLS, dataset_of, embeddings, run_python, texts

N = 3000
X = embeddings(N, 40)


def check_graph(graph, rows, metric, k, recall):
    """Returns the share that it found."""
    D = covey.distance_matrix(rows, metric)
    assert_array_equal(np.diff(graph.indptr), k)
    owners, others = np.repeat(np.arange(len(D)), k), graph.indices
    assert len(np.unique(owners * len(D) + others)) == len(others)
    assert (owners != others).all()
    assert_array_equal(graph.data, D[owners, others])
    share = share_of_nearest(graph, D, k)
    assert share >= recall - 0.01
    return share


@pytest.mark.usefixtures("in_cells")
class TestInCells:
    @pytest.mark.parametrize("recall", [0.5, 0.9, 0.97])
    @pytest.mark.parametrize("k", [1, 15, 40])
    def test_the_recall_is_met_with_little_to_spare(self, k, recall):
        graph = covey.proximity_graph(X, k=k, recall=recall)
        assert check_graph(graph, X, "euclidean", k, recall) < max(recall + 0.3, 0.999)

    @pytest.mark.parametrize(
        "metric",
        [
            *(
                "sqeuclidean",
                "seuclidean",
                "cosine",
                "correlation",
                "chord",
                "geodesic",
                "spearman",
            ),
            covey.Metric("cosine", absolute=True),
            covey.Metric("euclidean", w=np.linspace(0.5, 2, 40)),
        ],
        ids=str,
    )
    def test_metrics(self, metric, rng):
        rows = X * rng.choice([-1, 1], (N, 1))
        graph = covey.proximity_graph(rows, metric=metric, k=10, recall=0.8)
        assert check_graph(graph, rows, metric, 10, 0.8) < 0.99

    @pytest.mark.parametrize("name", HARD_FOR_CELLS)
    def test_hard_tables(self, name, rng):
        rows = HARD_FOR_CELLS[name](embeddings(4000, 40), rng)
        check_graph(covey.proximity_graph(rows, k=15, recall=0.9), rows, "euclidean", 15, 0.9)

    @pytest.mark.parametrize("name", ["plain", *HARD_FOR_CELLS])
    @pytest.mark.parametrize("share", [1e-4, 2e-3])
    def test_a_radius(self, name, share, rng):
        rows = X if name == "plain" else HARD_FOR_CELLS[name](X.copy(), rng)
        D = covey.distance_matrix(rows) + np.diag(np.full(N, np.inf))
        radius = np.quantile(D[::3, ::2], share)
        found = covey.proximity_graph(rows, radius=radius, recall=0.9).tocoo()
        assert_array_equal(found.data, D[found.row, found.col])
        assert found.data.max(initial=0) <= radius
        counts, wanted = np.bincount(found.row, minlength=N), (radius >= D).sum(axis=1)
        assert (counts <= wanted).all()
        assert counts.sum() >= 0.89 * wanted.sum()
        assert np.mean(counts[wanted > 0] / wanted[wanted > 0]) >= 0.89

    def test_pairs_between_tight_groups(self, rng):
        centres = np.vstack([X[:5], X[:5] + 0.03 * rng.normal(size=(5, 40))])
        rows = centres.repeat(300, axis=0) + 1e-6 * rng.normal(size=X.shape)
        wanted = covey.proximity_graph(rows, radius=0.3).nnz
        assert wanted > 1.9 * N * 299
        assert covey.proximity_graph(rows, radius=0.3, recall=0.9).nnz >= 0.89 * wanted
        check_graph(covey.proximity_graph(rows, k=450, recall=0.9), rows, "euclidean", 450, 0.9)

    def test_centres_that_are_in_cells_themselves(self, monkeypatch):
        monkeypatch.setattr(cells, "_MAX_FLAT", 20)
        monkeypatch.setattr(cells, "_CENTRES_PER_CELL", 4)
        monkeypatch.setattr(cells, "_CACHED_ROWS", 700)
        monkeypatch.setattr(partition, "PROBES_AT_ONCE", 9000)
        for recall in (0.7, 0.98):
            check_graph(covey.proximity_graph(X, k=15, recall=recall), X, "euclidean", 15, recall)

    def test_joins_make_up_for_few_probes(self, monkeypatch):
        monkeypatch.setattr(effort, "_JOIN_NS", -2199 * effort.Effort(N, 40, 0).pair_ns)
        joins, join = [], CellSearch._join
        monkeypatch.setattr(CellSearch, "_join", lambda *given: joins.append(1) or join(*given))
        check_graph(covey.proximity_graph(X, k=15, recall=0.9), X, "euclidean", 15, 0.9)
        assert joins

    def test_more_probes_follow_joins_that_stall(self, monkeypatch):
        monkeypatch.setattr(effort, "_JOIN_NS", -2199 * effort.Effort(N, 40, 0).pair_ns)
        monkeypatch.setattr(CellSearch, "_join", lambda self, lists, excess, left: left)
        assert check_graph(covey.proximity_graph(X, k=15, recall=0.7), X, "euclidean", 15, 0.7) < 1

    def test_no_cell_grows_without_bound(self, pool, rng):
        rows = HARD_FOR_CELLS["copies of one row"](embeddings(12_000, 24), rng)
        index = index_of(dataset_of(rows, "euclidean", pool), pool, recall=Recall(0.9))
        assert index.approximate(5) is not None
        assert np.diff(index._search.partition.starts).max() < 20 * index._effort.cell_size

    def test_other_labels(self, pool, rng):
        labels, rows = (X[:, :3] > 0) @ [1, 2, 4], np.sort(rng.choice(N, 900, replace=False))
        index = index_of(dataset_of(X, "euclidean", pool), pool, recall=Recall(0.9))
        index.approximate(5)
        D = np.where(labels[:, None] == labels, np.inf, covey.distance_matrix(X))
        for asked, least in ((rows, 0.8), (rows[:50], 1)):
            found, distances = index.nearest(5, asked, labels)
            assert_array_equal(distances, D[asked[:, None], found])
            assert np.mean(distances[:, 0] == D[asked].min(axis=1)) >= least

    @pytest.mark.parametrize("limit", [{"k": 15}, {"radius": 0.8}], ids=str)
    def test_threads_and_types_change_nothing(self, limit):
        rows = X.astype(np.float16)
        first = covey.proximity_graph(rows, recall=0.8, n_jobs=1, **limit)
        assert first.nnz > 0
        for table, n_jobs in ((rows, 2), (np.asfortranarray(rows, float), 7)):
            assert (
                covey.proximity_graph(table, recall=0.8, n_jobs=n_jobs, **limit) != first
            ).nnz == 0

    @pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e30, 1e200])
    def test_scale_changes_nothing(self, scale):
        scale = 2.0 ** round(np.log2(scale))
        plain, scaled = (covey.proximity_graph(X * s, k=5, recall=0.8) for s in (1, scale))
        assert_array_equal(plain.indices, scaled.indices)
        assert_allclose(plain.data * scale, scaled.data, rtol=1e-15)

    def test_symmetric_and_both_limits(self):
        graph = covey.proximity_graph(X, k=10, radius=0.9, symmetric=True, recall=0.8)
        assert (graph != graph.T).nnz == 0
        assert 0 < graph.data.max() <= 0.9

    @pytest.mark.parametrize(
        ("rows", "metric"),
        [(X, "cityblock"), (X[:, :5], "euclidean"), (texts(N, 5000), "cosine"), (X > 0, "jaccard")],
    )
    def test_other_kinds_stay_exact(self, rows, metric):
        exact, asked = (covey.proximity_graph(rows, metric=metric, k=5, recall=r) for r in (1, 0.5))
        assert (exact != asked).nnz == 0

    def test_a_search_that_cannot_fit_says_so(self):
        with pytest.raises(MemoryError, match=r"at a recall needs [\d.]+ MB.*raise max_memory"):
            covey.proximity_graph(X, k=5, recall=0.9, max_memory=1e6)


def test_the_exact_search_runs_where_it_is_as_quick(pool, rng):
    for rows in (X, rng.normal(size=(40_000, 256)).astype(np.float32)):
        index = index_of(dataset_of(rows, "euclidean", pool), pool, recall=Recall(0.9))
        assert isinstance(index, CellIndex)
        assert index.approximate(15) is None


def test_every_instruction_set_finds_the_same_neighbors(in_cells):
    code = """
import hashlib, sys
sys.path.insert(0, {folder!r})
import covey
from covey._neighbors.cells import effort, index
from samples import embeddings
effort._EXACT_NS, index._FEW_ROWS = 1e6, 300
graph = covey.proximity_graph(embeddings(3000, 40), k=15, recall=0.8)
graph.sort_indices()
print(hashlib.sha256(graph.indices.tobytes()).hexdigest())
""".format(folder=__file__.rpartition("neighbors")[0])
    graph = covey.proximity_graph(X, k=15, recall=0.8)
    graph.sort_indices()
    for name in supported_instruction_sets():
        printed = run_python(code, COVEY_SIMD=name).stdout.strip()
        assert printed == hashlib.sha256(graph.indices.tobytes()).hexdigest()


@pytest.mark.usefixtures("in_cells")
@pytest.mark.parametrize("tile", tile_rates())
def test_every_tile_finds_the_same_neighbors(tile, monkeypatch):
    expected = covey.proximity_graph(X, k=15, recall=0.8)
    monkeypatch.setattr(quantizer, "tile_rates", lambda: {tile: 100})
    assert (covey.proximity_graph(X, k=15, recall=0.8) != expected).nnz == 0


@pytest.mark.parametrize("call", [covey.proximity_graph, covey.agglomerate, covey.estimate])
@pytest.mark.parametrize("recall", [0, -0.5, 1.01, 90, np.nan, np.inf, None, "0.9", True])
def test_a_recall_outside_its_range(call, recall):
    with pytest.raises((ValueError, TypeError), match="recall must be"):
        call(X[:5], recall=recall)
