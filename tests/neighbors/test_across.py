"""Across two blocks, each index finds all that is wanted, and nothing that is not so."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from covey._distance.pairwise import fill
from covey._distance.scans import add_to_lists
from covey._neighbors.compact.index import BitIndex, InvertedIndex
from covey._neighbors.index import NeighborIndex
from covey._neighbors.kd_tree.index import KdTreeIndex
from covey._neighbors.quantized import index as quantized
from covey._neighbors.quantized import quantizer
from covey._neighbors.quantized.index import QuantizedIndex
from covey._neighbors.quantized.rows import tile_rates
from covey._neighbors.registry import index_of

from samples import (
    STRAINS,
    dataset_of,
    embeddings,
    fingerprints,
    packed,
    texts,
    tied,
)

N, K = 900, 5
EMBEDDINGS = embeddings(N, 70)
SIDES = {
    "two blocks": np.arange(N) >= 501,
    "a few among the rest": np.arange(N) % 29 > 0,
}


@pytest.fixture(autouse=True)
def small_rows_quantized(monkeypatch):
    monkeypatch.setattr(quantized, "_MIN_PAIRS", 0)
    monkeypatch.setattr(quantized, "KD_SHARE", 0)


def check(dataset, kind, pool, rng, sides=SIDES):
    D = fill(dataset.pairs(), np.empty((N, N)), pool)
    for is_second in map(SIDES.get, sides):
        for labels in (None, rng.integers(3, size=N)):
            tags = np.arange(N) if labels is None else labels
            apart = np.where(tags[:, None] == tags, np.inf, D)
            order = np.argsort(apart, kind="stable")[:, : 3 * K]
            nearest = np.take_along_axis(apart, order, axis=1)
            radii = nearest[np.arange(N), rng.integers(3 * K, size=N)]
            radii[::7], radii[rng.random(N) < 0.4 * (labels is not None)] = np.inf, -1
            index = index_of(dataset, pool)
            assert type(index) is kind
            others, values = index.nearest_across(K, is_second, radii, labels)

            listed = np.take_along_axis(apart, others, axis=1)
            assert_array_equal(values, np.where(others < 0, np.inf, listed))
            is_across = is_second[order[:, :K]] != is_second[:, None]
            is_wanted = is_across & (nearest[:, :K] <= radii[:, None])
            counts = (order[:, :K, None] == others[:, None]).sum(axis=2)
            assert is_wanted.any()
            assert_array_equal(counts[is_wanted], 1)


@pytest.mark.usefixtures("natively")
@pytest.mark.parametrize(
    ("X", "metric", "kind"),
    [
        (tied(N, 3, levels=6), "euclidean", KdTreeIndex),
        (tied(N, 12), "cityblock", KdTreeIndex),
        (tied(N, 5) + 1, "canberra", NeighborIndex),
        (texts(N, 300), "cosine", InvertedIndex),
        (packed(fingerprints(N, 40, 0.3)), "jaccard", BitIndex),
        (tied(N, 40, levels=2), "euclidean", QuantizedIndex),
        (EMBEDDINGS, "cosine", QuantizedIndex),
    ],
)
def test_each_search(X, metric, kind, pool, rng):
    check(dataset_of(X, metric, pool), kind, pool, rng)


@pytest.mark.parametrize("strain", STRAINS)
@pytest.mark.parametrize("tile", tile_rates())
def test_strained_embeddings(strain, tile, pool, rng, monkeypatch):
    monkeypatch.setattr(quantizer, "tile_rates", lambda: {tile: 100})
    dataset = dataset_of(STRAINS[strain](EMBEDDINGS, rng), "sqeuclidean", pool)
    check(dataset, QuantizedIndex, pool, rng, ["two blocks"])


def test_lists_take_in_more_in_any_order(rng):
    D = rng.integers(9, size=(40, 30)).astype(float)
    rows, others = np.divmod(rng.permutation(D.size), 30)
    for k in (1, 7, 30):
        lists = np.full((40, k), -1), np.full((40, k), np.inf)
        add_to_lists(*lists, rows, others, D[rows, others])
        assert_array_equal(lists, [np.argsort(D, kind="stable")[:, :k], np.sort(D)[:, :k]])
