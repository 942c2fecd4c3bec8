"""The quantized index's two bounds, on points whose rounding errors are the most harmful."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import covey
from covey._data.dense.tiles import VectorDistances
from covey._distance.metrics.table import EUCLIDEAN
from covey._distance.pairwise import Edges
from covey._neighbors.quantized.quantizer import Quantizer
from covey._neighbors.quantized.rows import QuantizedRows, tile_rates
from covey._neighbors.quantized.scan import Within, nearest_by_ranks, terms_by_field
from covey._utils.memory import Budget

DIMS = 80
LARGEST_BYTE = dict.fromkeys(tile_rates(), 127) | {"avx2": 90}


@pytest.fixture(params=tile_rates())
def tile(request):
    return request.param


@pytest.fixture(params=[1, 2.0**-300, 2.0**300], ids=["1", "tiny", "huge"])
def scale(request):
    return request.param


def opposed(pin, size, count=30):
    """Two points that share one feature, which sets their scale, and are opposite in others."""
    X = np.zeros((2, DIMS))
    X[:, 1], X[0, 2 : 2 + count], X[1, 2 : 2 + count] = pin, size, -size
    return X


def finds_pair(X, quantizer, pool):
    """At a radius of exactly their distance."""
    edges = Edges(pool.size, Budget.of(None))
    search = Within(
        QuantizedRows(X, quantizer, pool), None, VectorDistances(EUCLIDEAN, X, X), EUCLIDEAN
    )
    search.find(covey.pdist(X)[0], edges)
    return len(edges.graph(2, 2).columns) == 2


@pytest.mark.parametrize("size", [1, 300, 5000])
def test_the_fine_bound_holds_with_under_one_percent_of_its_error_to_spare(size, scale, tile, pool):
    X = opposed(32767, size - 0.4999) * scale  # each is rounded away from the other
    quantizer = Quantizer(np.zeros(DIMS), 1 / scale, False, tile)
    quantized = QuantizedRows(X, quantizer, pool)
    (low,), (high,) = quantized.distances(0, quantized, np.array([1]))
    assert low <= covey.pdist(X)[0] < low + 0.01 * (high - low) / 2
    assert finds_pair(X, quantizer, pool)


@pytest.mark.parametrize("axes", [None, np.eye(DIMS)[:48]], ids=["plain", "axes"])
def test_the_coarse_bound_holds_and_would_not_with_one_percent_less_error(axes, scale, tile, pool):
    # 15.51 is rounded to 16, so the errors are 1/32 of the gap, where the bound is an equality.
    fine_step = LARGEST_BYTE[tile] / 32767
    X = opposed(LARGEST_BYTE[tile], round(15.51 / fine_step) * fine_step) * scale
    quantizer = Quantizer(np.zeros(DIMS), 1 / scale, False, tile)
    quantizer = quantizer if axes is None else quantizer.along(axes)
    assert finds_pair(X, quantizer, pool)
    assert not finds_pair(X, replace(quantizer, stretch=quantizer.stretch / (1 + 0.01 / 32)), pool)


@pytest.mark.parametrize("place", [1, 256], ids=["beside it", "after it has been measured"])
def test_a_nearest_point_that_is_rounded_farther_than_its_rival(place, scale, tile, pool):
    pin = LARGEST_BYTE[tile]
    fine_step = pin / 32767
    below, above = (round(15.5 / fine_step) + np.array([-1, 1])) * fine_step
    query, nearest = opposed(pin, above)
    rival = opposed(pin, below)[1]
    rival[40] = 1.001 * np.sqrt(np.sum((query - nearest) ** 2) - np.sum((query - rival) ** 2))
    points = np.tile(opposed(pin, pin)[1], (place + 63, 1))
    points[:place], points[place] = rival, nearest
    quantizer = Quantizer(np.zeros(DIMS), 1 / scale, False, tile)
    quantized = QuantizedRows(points * scale, quantizer, pool, two_sided=True)
    pairs_of = partial(VectorDistances, EUCLIDEAN, columns=points * scale)
    found = nearest_by_ranks(
        quantized, terms_by_field(quantized), query[None] * scale, 1, pairs_of, EUCLIDEAN, pool
    )
    assert found[0].item() == place


def full_rows():
    """Those whose bytes have the largest sums, in every arrangement of a tile's runs."""
    places = np.arange(DIMS)
    yield from (np.where(places < count, 1.0, 0) for count in (1, 2, 3, 4, 5, 8, 64, DIMS))
    yield from (np.where(places // run % 2, low, 1.0) for run in (1, 2, 4) for low in (0, -1))
    yield from (np.where((places // 2 % 2 == 1) & (places < end), 1.0, 0) for end in (4, 8, 12, 64))


@pytest.mark.parametrize("signs", [(1, 1), (-1, -1), (1, -1)])
def test_no_sum_of_a_tile_overflows(signs, tile, pool):
    quantizer = Quantizer(np.zeros(DIMS), 1.0, False, tile, lead=DIMS - 1)
    for row in full_rows():
        X = np.outer(signs, row) * [[1], [1.001]]
        assert finds_pair(X, quantizer, pool)
        # The tile alone must see that a little less is out of reach.
        assert signs[0] == signs[1] or not finds_pair(X, replace(quantizer, stretch=0.9), pool)


def test_the_bounds_hold_along_any_axes(tile, pool, rng):
    """Axes that repeat stretch their own direction most, and the rest lies in the tails."""
    for _ in range(200):
        directions = rng.standard_normal((3, DIMS))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        plain = Quantizer(rng.standard_normal(DIMS) * rng.integers(2), 1.0, False, tile)
        quantizer = plain.along(directions[rng.integers(2, size=2)])
        assert quantizer.axes is not None
        X = quantizer.origin + rng.standard_normal((2, 1)) * directions[rng.integers(3)]
        assert finds_pair(X, quantizer, pool)


@pytest.mark.parametrize("axes", [None, np.eye(DIMS)[:48]], ids=["plain", "axes"])
@pytest.mark.parametrize("ratio", [1, 2.0**-4, 2.0**-12])
@pytest.mark.parametrize("size", [3.49, 15.49, 63.49])
def test_the_bound_for_uneven_lengths_holds(size, ratio, axes, scale, tile, pool):
    """Both points are rounded towards 0, so the bytes lose as much of their product as they can."""
    X = abs(opposed(LARGEST_BYTE[tile], size, 45)) * [[1], [ratio]]
    X[1, 1] *= -1
    quantizer = Quantizer(np.zeros(DIMS), 1 / scale, False, tile, is_uneven=True)
    assert finds_pair(X * scale, quantizer if axes is None else quantizer.along(axes), pool)
