"""A quantile by the 16-bit bounds is that of all the distances."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._core.memory import Budget
from covey._neighbors import choice
from covey._neighbors.screen.sides import SidedPairs
from covey._pairs.between import scan_between
from covey._pairs.edges import Edges

from samples import STRAINS, embeddings, space_of

EMBEDDINGS = embeddings(1203, 101)
METRICS = ["euclidean", "sqeuclidean", "cosine", "geodesic", covey.Metric("cosine", absolute=True)]


def between(pairs, low, high, team):
    edges = Edges(team.size, Budget.of(None))
    counts = scan_between(pairs, low, high, edges, team, True, True)
    return counts, np.sort(edges.graph(pairs.n_rows, pairs.n_rows).distances)


def check(X, metric, team):
    space, distances = space_of(X, metric, team), np.sort(covey.pdist(X, metric))
    places = [(0, 0), (0, 50), (200_000, 200_000), (360_000, 361_000), (-9, -1)]
    for low, high in [*distances[places], (-np.inf, distances[9]), (distances[-9], np.inf)]:
        sided = space.pairs_between(low, high, team, Budget.of(None))
        assert isinstance(sided, SidedPairs)
        ours, theirs = (between(pairs, low, high, team) for pairs in (sided, space.pairs()))
        assert ours[0] == theirs[0]
        assert_array_equal(ours[1], theirs[1])


@pytest.mark.parametrize("metric", METRICS, ids=str)
def test_each_metric(metric, team):
    check(EMBEDDINGS.astype(np.float32), metric, team)


@pytest.mark.parametrize("strain", STRAINS)
def test_strained_rows(strain, team, rng):
    check(STRAINS[strain](EMBEDDINGS.astype(np.float64), rng), "euclidean", team)


@pytest.mark.parametrize("scale", [1e-170, 1e153, 1e200])
def test_distances_at_the_ends_of_the_range(scale, team):
    check(EMBEDDINGS.astype(np.float64) * scale * 10, "sqeuclidean", team)


def test_when_nearly_all_distances_tie(team):
    check(np.eye(101)[np.arange(1203) % 101], "cosine", team)


def test_errors_that_all_lie_along_the_pairs(team, rng):
    """Only one column is rounded, so a bound is as tight as it can be."""
    X = np.zeros((1203, 101))
    X[:, 1] = rng.uniform(-1e-3, 1e-3, len(X))
    X[np.arange(len(X)), rng.integers(2, 5, len(X))] = 1
    check(X, "euclidean", team)


@pytest.mark.filterwarnings("ignore::covey.ConvergenceWarning")
@pytest.mark.parametrize("q", [0, 0.5, 0.93, 1])
def test_the_preference_is_the_same_to_the_last_bit(q, monkeypatch):
    options = {"metric": "cosine", "quantile": q, "max_iter": 1}
    bounded = covey.affinity_propagation(EMBEDDINGS, **options).preference
    monkeypatch.setattr(choice, "_LEAST_FINE_DIMS", 1000)
    assert bounded == covey.affinity_propagation(EMBEDDINGS, **options).preference
    assert -bounded == pytest.approx(np.quantile(covey.pdist(EMBEDDINGS, "cosine"), 1 - q))
