"""The nearest of a few long points, by their bytes, is a scan's to the last bit and tie."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._neighbors.quantized import quantizer
from covey._neighbors.quantized.index import FewPointsIndex
from covey._neighbors.quantized.rows import tile_rates
from covey._neighbors.registry import index_of

from samples import STRAINS, brute_force, embeddings, space_of

EMBEDDINGS = embeddings(1203, 101).astype(float)
METRICS = ["euclidean", "sqeuclidean", "cosine", "geodesic", covey.Metric("cosine", absolute=True)]


def check(points, queries, metric, team):
    space = space_of(points, metric, team, queries)
    index = index_of(space, team)
    assert isinstance(index, FewPointsIndex)
    for k in (1, 2):
        assert_array_equal(index.nearest(k), brute_force(space, team).nearest(k))


@pytest.mark.parametrize("metric", METRICS, ids=str)
@pytest.mark.parametrize("count", [64, 77, 1024])
@pytest.mark.parametrize("tile", tile_rates())
def test_each_metric(metric, count, tile, team, monkeypatch):
    monkeypatch.setattr(quantizer, "tile_rates", lambda: {tile: 100})
    check(EMBEDDINGS[-count:], EMBEDDINGS, metric, team)


@pytest.mark.parametrize("strain", STRAINS)
def test_strained_rows(strain, team, rng):
    X = STRAINS[strain](EMBEDDINGS, rng)
    check(X[1::3], X, "euclidean", team)


def test_points_a_hair_apart(team, rng):
    twins = np.repeat(EMBEDDINGS[:100], 2, axis=0) + 1e-12 * rng.normal(size=(200, 101))
    check(twins, EMBEDDINGS, "euclidean", team)


@pytest.mark.parametrize("scale", [1e-170, 1e153, 1e200])
def test_distances_at_the_ends_of_the_range(scale, team):
    check(EMBEDDINGS[:99] * scale * 10, EMBEDDINGS * scale * 10, "sqeuclidean", team)


def test_when_all_distances_tie(team):
    check(np.eye(101)[1:], np.eye(101)[np.arange(1203) % 3], "cosine", team)
