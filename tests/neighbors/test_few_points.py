"""The nearest of a few long points, by their bytes, is a scan's to the last bit and tie."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._neighbors.quantized import quantizer
from covey._neighbors.quantized.index import FewPointsIndex
from covey._neighbors.quantized.rows import tile_rates
from covey._neighbors.registry import index_of
from covey._utils.memory import Budget

from samples import STRAINS, brute_force, dataset_of, embeddings

EMBEDDINGS = embeddings(1203, 101).astype(float)
METRICS = ["euclidean", "sqeuclidean", "cosine", "geodesic", covey.Metric("cosine", absolute=True)]


def check(points, queries, metric, pool):
    dataset = dataset_of(points, metric, pool, queries)
    index = index_of(dataset, pool)
    assert isinstance(index, FewPointsIndex)
    for k in (1, 2)[: len(points)]:
        assert_array_equal(index.nearest(k), brute_force(dataset, pool).nearest(k))


@pytest.mark.parametrize("metric", METRICS, ids=str)
@pytest.mark.parametrize("count", [1, 2, 9, 64, 77, 1024])
@pytest.mark.parametrize("tile", tile_rates())
def test_each_metric(metric, count, tile, pool, monkeypatch):
    monkeypatch.setattr(quantizer, "tile_rates", lambda: {tile: 100})
    check(EMBEDDINGS[-count:], EMBEDDINGS, metric, pool)


@pytest.mark.parametrize("strain", STRAINS)
@pytest.mark.parametrize("step", [3, 500, 2000])
def test_strained_rows(strain, step, pool, rng):
    X = STRAINS[strain](EMBEDDINGS, rng)
    check(X[1::step], X, "euclidean", pool)


def test_points_a_hair_apart(pool, rng):
    twins = np.repeat(EMBEDDINGS[:100], 2, axis=0) + 1e-12 * rng.normal(size=(200, 101))
    check(twins, EMBEDDINGS, "euclidean", pool)


@pytest.mark.parametrize("scale", [1e-170, 1e153, 1e200])
def test_distances_at_the_ends_of_the_range(scale, pool):
    check(EMBEDDINGS[:99] * scale * 10, EMBEDDINGS * scale * 10, "sqeuclidean", pool)


def test_when_all_distances_tie(pool):
    check(np.eye(101)[1:], np.eye(101)[np.arange(1203) % 3], "cosine", pool)


@pytest.mark.parametrize("k", [1, 7, 300])
@pytest.mark.parametrize("n_queries", [1, 30])
@pytest.mark.parametrize("n_copies", [0, 40, 900])
def test_a_kept_index_whose_lists_fill(n_copies, n_queries, k, pool, rng):
    """The points come ever nearer to the first query, and some are copies of the nearest."""
    queries, points = EMBEDDINGS[:n_queries], EMBEDDINGS[30:]
    points = points[np.argsort(-np.linalg.norm(points - queries[0], axis=1))]
    points[rng.permutation(len(points))[:n_copies]] = points[-1]
    dataset = dataset_of(points, "euclidean", pool, queries)
    index = FewPointsIndex(dataset, pool, Budget.of(None))
    index.built = {}
    assert_array_equal(index.nearest(k), brute_force(dataset, pool).nearest(k))
