"""At a stated recall, the workers give the local result."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey.distributed import _blocks

from samples import HARD_FOR_CELLS, embeddings, texts

X = embeddings(3000, 32).astype(np.float32)
pytestmark = pytest.mark.usefixtures("in_cells")


def lazy(rows):
    return da.from_array(rows, chunks=(700, -1), asarray=False)


def check_graph(rows, **options):
    ours = covey.distributed.proximity_graph(lazy(rows), recall=0.8, **options)
    assert (ours != covey.proximity_graph(rows, recall=0.8, **options)).nnz == 0
    return ours


@pytest.mark.parametrize("limit", [{"k": 10}, {"radius": 0.3}], ids=str)
def test_no_task_and_no_client_has_all_the_rows_of_a_graph(limit, monkeypatch):
    sizes, own_copy = [], _blocks.Block.own_copy
    monkeypatch.setattr(
        _blocks.Block, "own_copy", lambda block: sizes.append(len(block.points)) or own_copy(block)
    )
    rows = embeddings(12_000, 24)
    graph = check_graph(rows, metric="cosine", **limit)
    assert (graph != covey.proximity_graph(rows, metric="cosine", **limit)).nnz > 0
    assert max(sizes) < 0.7 * len(rows)


@pytest.mark.parametrize("name", ["a clump", "copies of one row"])
def test_tight_groups(name, rng):
    check_graph(HARD_FOR_CELLS[name](embeddings(4000, 32), rng), k=5)


def test_blocks_that_are_scaled_apart():
    rows = X.astype(float)
    rows[17, 3] = 1e-200
    check_graph(rows, k=5)
    check_graph(rows, radius=0.7)


def test_sparse_rows_and_gaps_stay_exact():
    gapped, metric = X[:1000].copy(), covey.Metric("euclidean", missing="pairwise")
    gapped[900, 1] = np.nan
    for rows, options in ((gapped, {"metric": metric}), (texts(3000, 5000), {"metric": "cosine"})):
        ours = covey.distributed.proximity_graph(lazy(rows), k=3, recall=0.5, **options)
        assert np.allclose(
            ours.sum(axis=1), covey.proximity_graph(rows, k=3, **options).sum(axis=1)
        )


@pytest.mark.parametrize(
    "options",
    [
        {"weights": np.arange(3000) % 3 + 1},
        {"method": "single"},
        {"method": "average", "metric": "cosine"},
        {"method": "complete", "max_height": 0.65},
    ],
    ids=lambda options: options.get("method", "ward"),
)
def test_trees(options):
    rows = X.copy()
    rows[:20] = rows[-20:]
    ours = covey.distributed.agglomerate(lazy(rows), recall=0.8, **options)
    local = covey.agglomerate(rows, recall=0.8, **options)
    assert_array_equal(ours.linkage_matrix, local.linkage_matrix)
    assert ours.recall == local.recall < 1


def test_a_recall_outside_its_range():
    for call in (covey.distributed.agglomerate, covey.distributed.proximity_graph):
        with pytest.raises(ValueError, match="recall must be at most 1"):
            call(lazy(X), recall=90)


def test_density():
    ours, theirs = (
        module.hdbscan(rows, recall=0.8).tree
        for module, rows in ((covey.distributed, lazy(X)), (covey, X))
    )
    assert ours.recall == theirs.recall < 1
    assert_array_equal(ours.linkage_matrix, theirs.linkage_matrix)
    for radius in (0.6, 0.9):
        flat = covey.distributed.dbscan(lazy(X), radius, recall=0.8)
        assert_array_equal(flat.labels, covey.dbscan(X, radius, recall=0.8).labels)
