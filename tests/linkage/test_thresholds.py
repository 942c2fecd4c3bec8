"""`max_height` by a radius search, against the whole tree."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey._linkage import build, plan
from covey._linkage.engines import close_pairs

from reference.linkage import check_by_replay
from samples import blobs, embeddings, interrupted, peak_bytes, tied

CASES = [
    *[(method, "euclidean") for method in ("single", "complete", "average", "weighted", "ward")],
    *[(method, "cosine") for method in ("complete", "average", "weighted")],
    ("average", "canberra"),
]


@pytest.fixture
def forced(monkeypatch):
    """Any threshold goes by its close pairs, in parts of a few rows."""
    monkeypatch.setattr(plan, "tries_cache", lambda *_: False)
    monkeypatch.setattr(plan, "has_few_close_pairs", lambda params, _: params.max_height < np.inf)
    monkeypatch.setattr(plan, "max_close_pairs", lambda *_: 1e7)
    monkeypatch.setattr(close_pairs, "_PART_ROWS", 16)


@pytest.fixture
def outcomes(monkeypatch):
    """For each search of close pairs, whether it gave the merges."""
    seen = []

    def watched(*given):
        merges = close_pairs.by_close_pairs(*given)
        seen.append(merges is not None)
        return merges

    monkeypatch.setattr(build, "by_close_pairs", watched)
    return seen


def assert_begins(whole, stopped, height):
    count = np.count_nonzero(whole.linkage_matrix[:, 2] <= height)
    assert_allclose(stopped.linkage_matrix[:count], whole.linkage_matrix[:count], 1e-9, 1e-14)
    assert np.all(stopped.linkage_matrix[count:, 2] == np.inf)
    for level in (height, height / 2):
        assert_array_equal(stopped.cut(height=level).labels, whole.cut(height=level).labels)


def height_after(tree, share):
    heights = tree.linkage_matrix[:, 2]
    return heights[int(share * (len(heights) - 2)) :][:2].mean()


@pytest.mark.parametrize(("method", "metric"), CASES)
@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    n=st.integers(3, 300),
    dims=st.sampled_from([2, 5, 20]),
    share=st.floats(0, 1),
    lightest=st.sampled_from([None, 1, 0.01]),
    as_matrix=st.booleans(),
)
def test_a_stopped_tree_cuts_as_the_whole_one(
    forced, method, metric, seed, n, dims, share, lightest, as_matrix
):
    X = blobs(n, dims, 12, seed) + 15
    weights = lightest and lightest * 10 ** np.random.default_rng(seed).uniform(0, 2, n)
    source = {"distances": covey.pdist(X, metric)} if as_matrix else {"X": X, "metric": metric}
    whole = covey.agglomerate(**source, method=method, weights=weights)
    height = height_after(whole, share)
    stopped = covey.agglomerate(**source, method=method, weights=weights, max_height=height)
    assert_begins(whole, stopped, height)


@pytest.mark.parametrize(("method", "metric"), CASES)
@pytest.mark.parametrize("share", [0, 0.02, 0.3])
def test_under_ties_every_merge_is_of_a_closest_pair(forced, method, metric, share):
    X = tied(220, 4, 5)
    D, height = covey.distance_matrix(X, metric), np.quantile(covey.pdist(X, metric), share)
    height = height if method in ("single", "complete") else height * 1.0001 + 1e-12
    one, three = (
        covey.agglomerate(X, method, metric=metric, max_height=height, n_jobs=n).linkage_matrix
        for n in (1, 3)
    )
    check_by_replay(one, D, method, max_height=height)
    assert_array_equal(one, three)


@pytest.mark.parametrize(("method", "metric"), CASES[:-1])
@pytest.mark.parametrize(("share", "is_by_close_pairs"), [(0.1, True), (0.3, True), (0.999, False)])
def test_embeddings(method, metric, share, is_by_close_pairs, outcomes):
    X = embeddings(3000, 48).astype(np.float32)
    X[::50] = X[1::50]
    whole = covey.agglomerate(X, method, metric=metric)
    height = height_after(whole, share) * (1 if is_by_close_pairs else 1.2)
    assert_begins(whole, covey.agglomerate(X, method, metric=metric, max_height=height), height)
    assert outcomes == [True] * is_by_close_pairs


@pytest.mark.parametrize("method", ["complete", "average"])
def test_a_sample_that_misleads_costs_only_time(method, outcomes, monkeypatch):
    X = blobs(3000, 3)
    whole = covey.agglomerate(X, method)
    monkeypatch.setattr(plan, "has_few_close_pairs", lambda *_: True)
    for height in (0.85, 5):  # a few too many, and more than the search may hold
        assert_begins(whole, covey.agglomerate(X, method, max_height=height), height)
    assert outcomes == [False, False]


def test_a_component_whose_centres_do_not_fit_goes_to_the_other_engines(outcomes, monkeypatch):
    monkeypatch.setattr(plan, "has_few_close_pairs", lambda params, _: params.max_height < np.inf)
    monkeypatch.setattr(plan, "max_close_pairs", lambda *_: 1e7)
    X = embeddings(3000, 384).astype(np.float32)
    whole = covey.agglomerate(X, "ward")
    height = height_after(whole, 0.7)
    assert_begins(whole, covey.agglomerate(X, "ward", max_height=height, max_memory=2e7), height)
    assert outcomes == [False]


@pytest.mark.parametrize("method", ["complete", "average"])
@pytest.mark.parametrize("clump", [100, 800])
@pytest.mark.parametrize("as_matrix", [False, True])
def test_rows_that_cannot_merge_are_in_no_matrix(method, clump, as_matrix, rng):
    X = rng.standard_normal((4000, 8))
    X[:clump] = X[0] + 1e-5 * X[:clump]
    source = {"distances": covey.pdist(X)} if as_matrix else {"X": X}
    trees = []
    peak = peak_bytes(
        lambda: trees.append(covey.agglomerate(**source, method=method, max_height=1e-3))
    )
    assert peak < 1.5e7  # theirs would take 8e7 or more
    assert_begins(covey.agglomerate(X, method), trees[0], 1e-3)


def test_nothing_is_close(outcomes):
    tree = covey.agglomerate(blobs(3000, 3), "average", max_height=0)
    assert np.all(tree.linkage_matrix[:, 2] == np.inf)
    assert outcomes == [True]


def test_ctrl_c_stops_the_parts_on_every_thread(forced, monkeypatch):
    started = []

    def endless(params, dataset, rows, graph, pool):
        started.append(rows)
        while True:
            pool.advance(0)

    monkeypatch.setattr(close_pairs, "_merge_part", endless)
    X = np.repeat(np.arange(100.0), 2)[:, None] + np.tile([[0], [0.1]], (100, 1))
    interrupted(
        lambda: covey.agglomerate(X, "average", max_height=0.2, n_jobs=2), lambda: len(started) > 0
    )
