"""Long means are compared in 16 bits first, which must not change the tree."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from covey import CFTree
from covey._birch import rebuilding

from reference.birch import check_invariants
from samples import STRAINS, embeddings

KINDS = ["D0", "D1", "D2", "D3", "D4"]
SHORT = embeddings(900, 127).astype(float)


@pytest.fixture(autouse=True)
def same_steps(monkeypatch):
    """A threshold's least rise would follow the number of columns."""
    step = rebuilding._next_threshold
    monkeypatch.setattr(rebuilding, "_next_threshold", lambda t, s, f: step(t, s, max(f, 1.01)))


def check_against_short_rows(X, **options):
    """A column of zeros makes the rows long, and changes no distance."""
    padded = np.pad(X, ((0, 0), (0, 1)))
    short, long = (CFTree(**options).insert(rows).__getstate__() for rows in (X, padded))
    assert_array_equal(long["node_sizes"], short["node_sizes"])
    assert_array_equal(long["entry_numbers"], short["entry_numbers"])
    assert_allclose(long["means"][:, :-1], short["means"], atol=1e-12 * np.abs(X).max())
    assert_allclose(long["squares"], short["squares"], rtol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("limits", [{"max_entries": 150}, {"max_entry_weight": 3, "threshold": 1}])
def test_every_distance_gives_the_tree_of_short_rows(kind, limits):
    check_against_short_rows(SHORT, distance=kind, branching=6, leaf_capacity=9, **limits)


@pytest.mark.parametrize("strain", sorted(set(STRAINS) - {"outlier", "near ties", "copies"}))
def test_so_do_strained_rows(strain, rng):
    check_against_short_rows(STRAINS[strain](SHORT, rng), max_entries=200, branching=5)


@pytest.mark.parametrize("scale", [1e-125, 1, 1e125])
@pytest.mark.parametrize("nearer", [0, 1])
def test_of_two_entries_a_hair_apart_the_nearer_absorbs(nearer, scale, rng):
    for _ in range(20):
        point, steps = rng.normal(size=200), rng.normal(size=(2, 200))
        steps /= np.linalg.norm(steps, axis=1, keepdims=True)
        steps[nearer] *= 1 - 1e-11
        tree = CFTree(threshold=0.51 * scale).insert(scale * np.vstack([point + steps, point]))
        assert tree.features.weights[nearer] == 2


@pytest.mark.parametrize("dims", [128, 141, 384])
def test_invariants_hold_and_a_break_changes_no_bit(dims, rng):
    X, weights = embeddings(1500, dims).astype(float), rng.uniform(1, 3, 1500)
    options = {"max_memory": 3000 * dims, "branching": 4, "outlier_fraction": 0.3}
    whole = CFTree(**options).insert(X, weights)
    check_invariants(whole.__getstate__(), X, weights)
    assert whole._state.nodes.nbytes <= options["max_memory"]
    half = pickle.loads(pickle.dumps(CFTree(**options).insert(X[:701], weights[:701])))
    assert_equal(half.insert(X[701:], weights[701:]).__getstate__(), whole.__getstate__())
