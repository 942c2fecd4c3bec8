"""The quantized index gives the answer of brute force to the last bit, on every tile."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._neighbors.quantized import index, quantizer, tight_groups
from covey._neighbors.quantized.index import QuantizedIndex
from covey._neighbors.quantized.rows import tile_rates
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

from reference.components import check_rounds
from samples import STRAINS, brute_force, dataset_of, embeddings, index_as

EMBEDDINGS = embeddings(900, 70)
ABSOLUTE = covey.Metric("cosine", absolute=True)


@pytest.fixture(params=tile_rates())
def tile(request, monkeypatch):
    monkeypatch.setattr(quantizer, "tile_rates", lambda: {request.param: 100})


@pytest.fixture(params=["plain", "axes"])
def axes(request, monkeypatch):
    if request.param == "axes":
        monkeypatch.setattr(quantizer, "_WORTH_AXES", 0)
        monkeypatch.setattr(quantizer, "_quickest_width", lambda *_: 32)
        assert quantizer.quantizer_for(EMBEDDINGS, 600).axes is not None


def quantized_index(dataset, pool):
    index = index_as(QuantizedIndex, dataset, pool)
    assert index.share_measured(12) < 1  # so it hands no list to brute force
    return index


def edges(graph):
    order = np.lexsort((graph.columns, graph.rows))
    return graph.rows[order], graph.columns[order], graph.distances[order]


def check(dataset, pool, ks=(1, 12)):
    scan = brute_force(dataset, pool)
    for k in ks:
        quantized, expected = quantized_index(dataset, pool), scan.nearest(k)
        for ours, theirs in zip(quantized.nearest(k), expected, strict=True):
            assert_array_equal(ours, theirs)
        if dataset.queries is None:
            assert_array_equal(quantized.nearest(k, np.arange(9)), [a[:9] for a in expected])
    for radius in (0, np.quantile(expected[1], 0.3, method="lower")):
        found = (edges(form.within(radius, Budget.of(None))) for form in (quantized, scan))
        for ours, theirs in zip(*found, strict=True):
            assert_array_equal(ours, theirs)


@pytest.mark.parametrize("strain", STRAINS)
@pytest.mark.parametrize("has_queries", [False, True], ids=["own", "queries"])
def test_strained_embeddings(strain, has_queries, tile, axes, pool, rng, monkeypatch):
    monkeypatch.setattr(index, "_QUERIES_AT_ONCE", 500)
    X = STRAINS[strain](EMBEDDINGS, rng)
    queries = X[:600] * (1 + 1e-7) if has_queries else None
    check(dataset_of(X, "euclidean", pool, queries), pool)


@pytest.mark.parametrize(
    "metric", ["sqeuclidean", "cosine", "correlation", "geodesic", "mahalanobis", ABSOLUTE], ids=str
)
@pytest.mark.parametrize("strain", ["clean", "tight clumps"])
def test_each_metric(metric, strain, tile, axes, pool, rng):
    X = STRAINS[strain](EMBEDDINGS, rng) * rng.choice([1, 1, 1, -1], (len(EMBEDDINGS), 1))
    check(dataset_of(X, metric, pool), pool)


AWKWARD = {
    "bits": lambda rng: rng.integers(2, size=(700, 40)),
    "simplex": lambda rng: np.eye(450),
    "all equal": lambda rng: np.ones((450, 20)),
    "one column": lambda rng: rng.standard_normal((700, 1)),
    "antipodes": lambda rng: np.outer(rng.choice([-1, 1], 450, p=[0.01, 0.99]), np.ones(17)),
    "very long rows": lambda rng: embeddings(420, 5000),
    "squares that overflow": lambda rng: EMBEDDINGS * 10 ** rng.uniform(140, 160, (900, 1)),
    "squares that underflow": lambda rng: EMBEDDINGS * 10 ** rng.uniform(-170, -130, (900, 1)),
    "the ends of float64": lambda rng: EMBEDDINGS * 10 ** rng.uniform(-300, 308, (900, 1)),
}


@pytest.mark.parametrize("points", AWKWARD)
@pytest.mark.parametrize("metric", ["sqeuclidean", "chord"])
def test_awkward_points(points, metric, pool, rng):
    check(dataset_of(AWKWARD[points](rng), metric, pool), pool)


def test_axes_from_a_subspace(pool, monkeypatch):
    monkeypatch.setattr(quantizer, "_WORTH_AXES", 0)
    monkeypatch.setattr(quantizer, "_MAX_DECOMPOSED", 40)
    assert len(quantizer.quantizer_for(EMBEDDINGS, 600).axes) == 32
    check(dataset_of(EMBEDDINGS, "euclidean", pool), pool)


@pytest.mark.parametrize("n_jobs", [1, 2, 7])
def test_any_number_of_threads(n_jobs, rng):
    with ThreadPool(n_jobs) as pool:
        X = STRAINS["tight clumps"](embeddings(5000, 20), rng)
        check(dataset_of(X, "euclidean", pool), pool)
        check(dataset_of(X, "euclidean", pool, X[:3] + 0.01), pool)


@pytest.mark.parametrize("strain", ["tight clumps", "loose clumps"])
def test_a_tight_group_gets_a_quantizer_of_its_own(strain, pool, rng, monkeypatch):
    sizes, search = [], tight_groups._nearest_among

    def counted(outer, queries, points, k):
        sizes.append(len(points))
        return search(outer, queries, points, k)

    monkeypatch.setattr(tight_groups, "_nearest_among", counted)
    check(dataset_of(STRAINS[strain](embeddings(3000, 70), rng), "euclidean", pool), pool, ks=[5])
    assert len(sizes) == 3
    assert max(sizes) < 1000


@pytest.mark.parametrize("strain", STRAINS)
def test_nearest_in_another_component(strain, pool, rng):
    X = STRAINS[strain](EMBEDDINGS, rng)
    D = covey.distance_matrix(X)
    components = quantized_index(dataset_of(X, "euclidean", pool), pool).components(np.inf)
    # Near points join, so that lists run out.
    check_rounds(components, D, lambda between: np.argsort(np.argsort(between[0])) // 4)
