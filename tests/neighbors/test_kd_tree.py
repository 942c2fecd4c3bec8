"""The kd-tree and the scan give the answer of a sorted matrix, to the last bit."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._data.dataset import PairwiseDataset
from covey._distance.scans import MatrixDistances
from covey._neighbors.kd_tree import index as kd
from covey._neighbors.kd_tree.index import KdTreeIndex
from covey._utils.memory import Budget

from reference.components import check_rounds
from samples import blobs, brute_force, dataset_of, index_as, tied

FORMS = {"brute force": brute_force, "kd-tree": partial(index_as, KdTreeIndex)}
POINTS = {"distinct": blobs(400, 3), "tied": tied(400, 3, levels=6), "few": blobs(9, 3)}
# Sums of their squares differ in the last bit, and have the same root.
POINTS["decimals"] = tied(400, 3, levels=12) * 0.1


@pytest.fixture(params=FORMS.values(), ids=FORMS)
def form(request):
    return request.param


@pytest.fixture(params=["euclidean", "cityblock", "cosine"])
def metric(request):
    return request.param


@pytest.fixture(params=POINTS.values(), ids=POINTS)
def X(request):
    return request.param


def distances(X, metric, queries=None):
    """With inf from a point to itself."""
    if queries is not None:
        return covey.cdist(queries, X, metric)
    return covey.distance_matrix(X, metric) + np.diag(np.full(len(X), np.inf))


@pytest.mark.parametrize("queries", [None, tied(150, 3, seed=1)], ids=["own", "queries"])
def test_nearest_and_within(form, metric, X, queries, pool):
    D, index = distances(X, metric, queries), form(dataset_of(X, metric, pool, queries), pool)
    order = np.argsort(D, axis=1, kind="stable")
    for k in (1, 4, 5, 8, 9, 17, 129, 257):
        D_k = np.pad(np.sort(D), ((0, 0), (0, k)), constant_values=np.inf)[:, :k]
        neighbors, found = index.nearest(k)
        assert_array_equal(found, D_k)
        assert_array_equal(
            neighbors, np.where(D_k < np.inf, np.pad(order, (0, k))[: len(D), :k], -1)
        )

    for radius in (0, np.sort(D, axis=None)[3 * len(D)], np.inf):
        graph, dense = index.within(radius, Budget.of(None)), np.full(D.shape, np.inf)
        dense[graph.rows, graph.columns] = graph.distances
        assert_array_equal(dense, np.where(radius >= D, D, np.inf))
        assert len(graph.columns) == np.isfinite(dense).sum()


@pytest.mark.parametrize("n", [3, 40, 400])
def test_the_nearest_of_squares_with_one_root_is_the_lowest_row(form, n, pool, rng):
    X = rng.normal(size=(n, 3))
    X *= 1.1 / np.linalg.norm(X, axis=1, keepdims=True)
    queries = 1e-16 * rng.normal(size=(500, 3))
    expected = distances(X, "euclidean", queries).argmin(axis=1)
    assert (distances(X, "sqeuclidean", queries).argmin(axis=1) != expected).any()
    neighbors, _ = form(dataset_of(X, "euclidean", pool, queries), pool).nearest(1)
    assert_array_equal(neighbors[:, 0], expected)


@pytest.mark.parametrize("pairs_an_entry", [1, 1000])
def test_nearest_to_some_rows(form, metric, X, pairs_an_entry, pool, rng, monkeypatch):
    monkeypatch.setattr(kd, "PAIRS_PER_ENTRY", pairs_an_entry)
    index = form(dataset_of(X, metric, pool), pool)
    for k in (1, 2, 8, 33, 150, len(X) - 1, len(X) + 3):
        rows = rng.permutation(len(X))[: rng.integers(1, len(X))]
        for ours, theirs in zip(index.nearest(k, rows), index.nearest(k), strict=True):
            assert_array_equal(ours, theirs[rows])


def test_long_lists_where_the_sample_misleads(pool, rng):
    """Near points come at regular steps, and some pairs are infinitely far."""
    D = rng.random((700, 700)) + (np.arange(700) % 15 > 0)
    D[rng.random(D.shape) < np.linspace(0, 1, 700)[:, None]] = np.inf
    scan = brute_force(
        PairwiseDataset(MatrixDistances(D, 700, symmetric=False), is_symmetric=False), pool
    )
    for k in (40, 60, 160, 600):
        assert_array_equal(scan.nearest(k, np.arange(700)), scan.nearest(k))


def test_close_pairs_are_all_found_from_their_lower_row(form, metric, X, pool):
    D = distances(X, metric)
    radius = np.sort(D, axis=None)[3 * len(D)]
    found = form(dataset_of(X, metric, pool), pool).within(radius, Budget.of(None), once=True)
    assert_array_equal(found.distances, D[found.rows, found.columns])
    cells = (found.rows * len(D) + found.columns)[found.rows < found.columns]
    assert_array_equal(np.sort(cells), np.flatnonzero(np.triu(radius >= D)))


def test_nearest_in_another_component(form, metric, X, pool, rng):
    D, components = distances(X, metric), form(dataset_of(X, metric, pool), pool).components(np.inf)
    check_rounds(components, D, lambda between: np.argsort(rng.random(len(between))) // 3)
