"""The screen's farthest pairs are those of float64 to the last bit, on every tile."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._neighbors.screen import frame
from covey._neighbors.screen.codes import tile_rates
from covey._pairs.fill import fill
from covey._pairs.grouping import Grouping

from samples import STRAINS, embeddings, space_of

# The groups' sizes. The last has more rows than are screened together.
SIZES = [1] * 70 + [2, 3, 5] * 10 + [12, 30] * 5 + [64, 65, 391]
EMBEDDINGS = embeddings(sum(SIZES), 70)


@pytest.fixture(params=tile_rates(), autouse=True)
def tile(request, monkeypatch):
    monkeypatch.setattr(frame, "tile_rates", lambda: {request.param: 100})


def filled(pairs, team):
    return fill(pairs, np.empty((pairs.n_rows, pairs.n_columns)), team)


def check(X, metric, team, rng):
    space, sizes = space_of(X, metric, team), rng.permutation(SIZES)
    starts = np.cumsum(sizes) - sizes
    by_rows = np.maximum.reduceat(filled(space.pairs(), team), starts)
    expected = np.maximum.reduceat(by_rows, starts, axis=1)
    up_to = space.farthest(Grouping.of(np.repeat(np.arange(len(sizes)), sizes), len(sizes)), team)
    for ceiling in (np.inf, *np.quantile(expected, [0.05, 0.6], method="lower")):
        assert_array_equal(
            filled(up_to(ceiling), team), np.where(expected > ceiling, np.inf, expected)
        )
    rows, columns = rng.integers(len(sizes), size=(2, 50))
    assert_array_equal(up_to(np.inf).at(rows, columns, team), expected[rows, columns])


@pytest.mark.parametrize("strain", STRAINS)
def test_strained_embeddings(strain, team, rng):
    check(STRAINS[strain](EMBEDDINGS, rng), "euclidean", team, rng)


@pytest.mark.parametrize(
    "metric",
    ["sqeuclidean", "cosine", "correlation", "geodesic", covey.Metric("cosine", absolute=True)],
    ids=str,
)
@pytest.mark.parametrize("strain", ["clean", "tight clumps"])
def test_each_metric(metric, strain, team, rng):
    signs = rng.choice([1, 1, 1, -1], (len(EMBEDDINGS), 1))
    check((STRAINS[strain](EMBEDDINGS, rng) * signs).astype(np.float32), metric, team, rng)


AWKWARD = {
    "bits": lambda n, rng: rng.integers(2, size=(n, 40), dtype=np.uint8),
    "all equal": lambda n, rng: np.ones((n, 20)),
    "squares that overflow": lambda n, rng: EMBEDDINGS * 10 ** rng.uniform(140, 160, (n, 1)),
    "squares that underflow": lambda n, rng: EMBEDDINGS * 10 ** rng.uniform(-170, -130, (n, 1)),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_rows(name, team, rng):
    check(AWKWARD[name](len(EMBEDDINGS), rng), "euclidean", team, rng)
