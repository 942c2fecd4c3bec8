"""The plan for each row of the table of engines in docs/performance.md, and for the cliffs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import covey
from covey._linkage import build
from covey._linkage.engines.centres import centres_of
from covey._neighbors.kd_tree.index import KdTreeIndex

from samples import blobs, peak_bytes, texts


class Chosen(Exception):
    pass


@pytest.fixture
def plan_of(monkeypatch):
    """The name of the engine that a call would run, which is stopped there."""

    def stop_as(name):
        def stop(params, dataset):
            if name != "CENTRES":
                raise Chosen(name)
            index = params.index_of(centres_of(params, dataset))
            raise Chosen(f"CENTRES by {type(index).__name__}")

        return stop

    monkeypatch.setattr(build, "linkage_in_cache", stop_as("CACHE"))
    monkeypatch.setattr(build, "_ENGINES", {key: stop_as(key.name) for key in build._ENGINES})

    def plan_of(shape, method, centres=5, as_matrix=False, connected=False, **options):
        X = shape if sparse.issparse(shape) else blobs(*shape, centres)
        options |= {"distances": covey.pdist(X)} if as_matrix else {"X": X}
        graph = sparse.eye(X.shape[0], k=1) if connected else None
        with pytest.raises(Chosen) as chosen:
            covey.agglomerate(method=method, connectivity=graph, **options)
        return str(chosen.value)

    return plan_of


def cityblock(u, v):
    return np.abs(u - v).sum()


FLEXIBLE = covey.LanceWilliams.flexible(-0.25)
CUSTOM = covey.LanceWilliams(lambda n_i, n_j, n_k: (0.5, 0.5, 0, 0))
ABSOLUTE = covey.Metric("cosine", absolute=True)
BY_BOXES, BY_CODES, BY_POSTINGS = (
    f"CENTRES by {name}Index" for name in ("KdTree", "Quantized", "Inverted")
)
ROWS = {
    "connectivity": [
        ("CONNECTED_CENTRES", (50, 3), "ward", {"connected": True}),
        ("CONNECTED_MEMBERS", (50, 3), "complete", {"connected": True}),
        ("CONNECTED_MATRIX", (50, 3), "ward", {"connected": True, "as_matrix": True}),
    ],
    "up to 512": [
        ("CACHE", (512, 3), "ward", {}),
        ("CACHE", (50, 3), "average", {"metric": "cosine", "max_memory": 1e9, "max_height": 1}),
        ("CACHE", (50, 3), FLEXIBLE, {"as_matrix": True, "weights": np.arange(1, 51)}),
    ],
    "up to 300": [
        ("MATRIX", (300, 3), "single", {"metric": cityblock}),
        ("MATRIX", (300, 3), "ward", {"max_memory": 1e6}),
    ],
    "few pairs within max_height": [
        *[("CLOSE_PAIRS", (2501, 3), m, {"max_height": 0.1}) for m in ("complete", "average")],
        *[
            ("CLOSE_PAIRS", (2501, 32), m, {"centres": 1, "max_height": 3})
            for m in ("single", "ward")
        ],
        ("CLOSE_PAIRS", (2501, 3), "ward", {"as_matrix": True, "max_height": 0.1}),
        ("NEIGHBOR_LISTS", (2501, 3), "complete", {"max_height": 2}),
        ("SPANNING_TREE", (2501, 3), "single", {"max_height": 0.1}),
        (BY_BOXES, (2501, 3), "ward", {"max_height": 0.1}),
        (BY_CODES, (2501, 32), "centroid", {"centres": 1, "max_height": 3}),
    ],
    "single": [
        ("SPANNING_TREE", (513, 3), "single", {}),
        ("SPANNING_TREE", (513, 3), "single", {"metric": "canberra"}),
        ("SPANNING_TREE", (513, 3), "single", {"as_matrix": True}),
    ],
    "quantized centres": [
        *[(BY_CODES, (2500, 16), m, {"centres": 1}) for m in ("ward", "median")],
        (BY_CODES, (2500, 48), "weighted", {"centres": 1, "metric": "cosine"}),
        (BY_CODES, (4000, 384), "ward", {"centres": 30}),
    ],
    "centres that a search cannot prune": [
        ("MATRIX", (2000, 128), "ward", {"centres": 1}),
        ("MATRIX", (2000, 32), "centroid", {"centres": 1}),
    ],
    "centres": [
        *[(BY_BOXES, (513, 3), method, {}) for method in ("ward", "centroid", "median")],
        *[(BY_BOXES, (513, 30), "average", {"metric": m}) for m in ("cosine", "spearman")],
        (BY_BOXES, (2000, 48), "ward", {"centres": 1}),
        (BY_BOXES, (4000, 128), "ward", {"centres": 30}),
        (BY_BOXES, (2000, 128), "ward", {"centres": 1, "max_memory": 1e7}),
    ],
    "neighbor_lists": [
        *[
            ("NEIGHBOR_LISTS", (2501, 3), method, {})
            for method in ("complete", "average", "weighted")
        ],
        ("NEIGHBOR_LISTS", (2501, 3), "average", {"metric": ABSOLUTE}),
        ("NEIGHBOR_LISTS", (600, 3), "average", {"max_memory": 1e6}),
    ],
    "anything else": [
        ("MATRIX", (2500, 3), "complete", {}),
        ("MATRIX", (2501, 3), "complete", {"metric": cityblock}),
        ("MATRIX", (513, 3), "ward", {"as_matrix": True}),
        ("MATRIX", (513, 3), FLEXIBLE, {}),
        ("MATRIX", (50, 3), CUSTOM, {}),
    ],
    "algorithm": [
        ("MATRIX", (3000, 3), "ward", {"algorithm": "matrix"}),
        (BY_BOXES, (50, 3), "ward", {"algorithm": "low_memory"}),
        ("NEIGHBOR_LISTS", (50, 3), "average", {"algorithm": "low_memory"}),
    ],
}


@pytest.mark.parametrize(
    ("engine", "shape", "method", "options"),
    [pytest.param(*case, id=row) for row, cases in ROWS.items() for case in cases],
)
def test_each_row_of_the_manual(engine, shape, method, options, plan_of):
    assert plan_of(shape, method, **options) == engine


@pytest.mark.parametrize(
    ("engine", "n", "method", "options"),
    [
        *[(BY_POSTINGS, 2600, m, {"metric": "cosine"}) for m in ("average", "weighted")],
        *[(BY_POSTINGS, 2600, m, {}) for m in ("ward", "centroid", "median")],
        ("MATRIX", 2500, "ward", {}),
        ("NEIGHBOR_LISTS", 2600, "complete", {"metric": "cosine"}),
        ("CLOSE_PAIRS", 3000, "average", {"metric": "cosine", "max_height": 0.01}),
        ("CONNECTED_SPARSE_CENTRES", 600, "ward", {"connected": True}),
    ],
)
def test_the_rows_for_sparse_points(engine, n, method, options, plan_of):
    assert plan_of(texts(n, 4000, 20), method, **options) == engine


def test_one_stall_of_the_neighbor_lists_fills_no_large_matrix():
    t = np.linspace(1, 100, 10_000)
    spiral = np.column_stack([t * np.cos(t), t * np.sin(t)])
    peak = peak_bytes(lambda: covey.linkage(spiral, "average"))
    assert peak < 5e7  # the matrix after the first lists would take 5e8
    lean = covey.agglomerate(spiral, "average", algorithm="low_memory")
    assert_allclose(covey.linkage(spiral, "average"), lean.linkage_matrix, rtol=1e-9)


@pytest.mark.parametrize("method", ["average", "complete"])
def test_lists_that_skip_far_regions_fill_no_large_matrix(method, monkeypatch):
    points = blobs(25_000, 6, centres=50)
    assert peak_bytes(lambda: covey.linkage(points, method)) < 1.5e8  # that matrix takes over 3e8
    found = covey.linkage(points, method)
    monkeypatch.setattr(KdTreeIndex, "is_subquadratic", False)
    lean = covey.agglomerate(points, method, algorithm="low_memory")
    assert_allclose(found, lean.linkage_matrix, rtol=1e-9)
