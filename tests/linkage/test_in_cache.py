"""Small calls of every shape, which one kernel serves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import covey
from covey._linkage import build

from reference.linkage import SQUARED, check_by_replay, naive_linkage
from samples import METHODS, blobs, tied


def shapes_of_call(X, method):
    metric = "chord" if method in SQUARED else "cosine"
    yield {"X": X}, covey.distance_matrix(X)
    yield {"X": X, "metric": metric, "max_memory": 1e9}, covey.distance_matrix(X, metric)
    for distances in (covey.pdist(X), covey.distance_matrix(X)):
        yield {"distances": distances}, covey.distance_matrix(X)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [2, 3, 16, 17, 70])
def test_tie_free_trees_need_no_other_engine(method, n, monkeypatch, rng):
    monkeypatch.delattr(build, "by_engine")
    for source, D in shapes_of_call(blobs(n, 4), method):
        for weights in (None, rng.uniform(0.1, 10, n)):
            Z = covey.agglomerate(method=method, weights=weights, **source).linkage_matrix
            assert_allclose(Z, naive_linkage(D, method, weights), rtol=1e-9)
            top = np.median(Z[:, 2]) * (1 + 1e-6)
            tree = covey.agglomerate(method=method, weights=weights, max_height=top, **source)
            check_by_replay(tree.linkage_matrix, D, method, weights, max_height=top)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_so_do_tied_ones(method, seed, monkeypatch, rng):
    monkeypatch.delattr(build, "by_engine")
    for source, D in shapes_of_call(tied(40, 3, levels=4, seed=seed), method):
        for options in ({}, {"weights": rng.integers(1, 4, 40)}, {"max_height": np.median(D) / 2}):
            tree = covey.agglomerate(method=method, **source, **options)
            check_by_replay(tree.linkage_matrix, D, method, **options)


@pytest.mark.parametrize("method", METHODS)
def test_the_largest_input(method):
    X = blobs(512, 3)
    expected = covey.agglomerate(X, method, algorithm="matrix").linkage_matrix
    assert_allclose(covey.linkage(X, method), expected, rtol=1e-9)
