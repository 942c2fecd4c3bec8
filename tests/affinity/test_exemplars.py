"""Counts, polishing, ranges, predictions and hard inputs."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey

from reference.affinity import best_net_similarity, net_similarity
from samples import R_POINT_SETS, blobs, grid, same_partition

unconverged = pytest.mark.filterwarnings("ignore::covey.ConvergenceWarning")
each_engine = pytest.mark.parametrize("algorithm", ["matrix", "low_memory"])
propagate = covey.affinity_propagation


@each_engine
def test_pairs_that_tie_exactly(algorithm):
    result = propagate([[0], [1], [20], [21], [40], [41]], preference=-10, algorithm=algorithm)
    assert_array_equal(result.exemplars, [0, 2, 4])
    assert (result.preference, result.net_similarity) == (-10, -33)


@each_engine
@pytest.mark.parametrize("preference", [None, -1, 0, 5])
def test_equal_rows_share_a_label(algorithm, preference):
    X = np.tile([[0, 0], [5, 5], [9, 0]], (10, 1))
    assert_array_equal(
        propagate(X, preference=preference, algorithm=algorithm).labels, [0, 1, 2] * 10
    )
    assert propagate(np.ones((30, 2)), preference=preference, algorithm=algorithm).n_clusters == 1
    with pytest.raises(ValueError, match="from 1 to 3"):
        propagate(X, n_clusters=4)


@unconverged
@pytest.mark.parametrize("damping", [0.5, 0.9])
@pytest.mark.parametrize("exponent", [2.5, 3, 4, 6, 9, 12, 20, 100])
def test_ever_lower_preferences(exponent, damping):
    X = np.repeat(np.eye(3) * 20, 90, axis=0) + blobs(270, 3, centres=1) / 2
    assert 1 <= propagate(X, preference=-(10.0**exponent), damping=damping).n_clusters <= 3


def test_stopping_early_warns_and_gives_usable_labels():
    with pytest.warns(covey.ConvergenceWarning, match="5 iterations"):
        result = propagate(blobs(100, 2), max_iter=5)
    assert (result.converged, result.n_iter) == (False, 5)
    assert_array_equal(result.labels[result.exemplars], range(result.n_clusters))
    assert result.labels.min() == 0


@each_engine
def test_a_point_with_no_neighbors_is_its_own_exemplar(algorithm):
    S = sparse.csr_array([[0, -1, -1, 0], [-1, 0, -4, 0], [-1, -4, 0, 0], [0, 0, 0, 0]])
    result = propagate(similarities=S, preference=-9, algorithm=algorithm)
    assert_array_equal(result.exemplars[result.labels], [0, 0, 0, 3])
    assert_array_equal(result.predict(sparse.csr_array([[0, 0, 0, -5], [0, -1, 0, 0]])), [1, -1])
    with pytest.raises(ValueError, match="from 2 to 4"):
        propagate(similarities=S, n_clusters=1, algorithm=algorithm)
    assert propagate([[7]], algorithm=algorithm).exemplars == [0]


@unconverged
@pytest.mark.parametrize("k", range(1, 37))
def test_every_count_on_a_grid(k):
    assert_array_equal(np.unique(propagate(grid(6), n_clusters=k).labels), range(k))


@pytest.mark.parametrize("k", [1, 7, 60])
def test_a_count_on_blobs(k):
    X = blobs(400, 3)
    plain, polished = (propagate(X, n_clusters=k, polish=polish) for polish in (False, True))
    assert plain.n_clusters == polished.n_clusters == k
    assert plain.net_similarity <= polished.net_similarity <= 0.9 * plain.net_similarity


@unconverged
@given(seed=st.integers(0, 10**6), max_iter=st.sampled_from([1, 1000]), forbid=st.booleans())
def test_polish_ends_where_no_single_move_helps(seed, max_iter, forbid):
    rng = np.random.default_rng(seed)
    S, preference, weights = (
        rng.normal(0, 3, (14, 14)),
        rng.uniform(-9, 1, 14),
        rng.uniform(0.5, 2, 14),
    )
    S[rng.random(S.shape) < 0.5 * forbid] = -np.inf
    options = {"preference": preference, "weights": weights, "max_iter": max_iter}
    result = propagate(similarities=S, polish=True, **options)
    assert result.net_similarity >= propagate(similarities=S, **options).net_similarity
    chosen = set(result.exemplars)
    assert result.net_similarity == pytest.approx(net_similarity(S, preference, chosen, weights))
    for added, dropped in itertools.product([None, *range(14)], [None, *chosen]):
        if moved := (chosen | {added}) - {dropped, None}:
            assert net_similarity(S, preference, moved, weights) <= result.net_similarity + 1e-9


@pytest.mark.parametrize("name", [*R_POINT_SETS, "ap_toy", "ap_faces"])
def test_preference_ranges_equal_rs(public, name):
    data = public(f"reference/{name}")
    source = {"X": data["X"]} if "X" in data else {"similarities": data["S"]}
    assert_allclose(covey.preference_range(**source), data["ap_prefrange_bound"], rtol=1e-10)
    assert_allclose(
        covey.preference_range(**source, exact=True), data["ap_prefrange_exact"], rtol=1e-10
    )


def test_the_exact_range_is_where_one_cluster_stops_being_best():
    X = blobs(9, 2)
    S, (low, high) = -covey.distance_matrix(X, "sqeuclidean"), covey.preference_range(X, exact=True)
    assert covey.preference_range(X)[0] <= low
    for preference, is_best in ((low * 1.001, True), (low * 0.999, False)):
        one = max(net_similarity(S, preference, [k]) for k in range(9))
        assert (one == best_net_similarity(S, preference)) == is_best
    assert propagate(X, preference=high * 0.99).n_clusters == 9


def test_predict():
    X, new = blobs(150, 3), blobs(200, 3, seed=1)
    metric = covey.Metric("mahalanobis", cov=np.cov(X.T))
    D, to_new = covey.distance_matrix(X, metric), covey.cdist(new, X, metric)
    from_points = pickle.loads(pickle.dumps(propagate(X, metric="mahalanobis")))
    expected = to_new[:, from_points.exemplars].argmin(axis=1)
    assert same_partition(from_points.predict(X), from_points.labels)
    assert_array_equal(from_points.predict(new), expected)
    assert_array_equal(propagate(distances=D).predict(to_new), expected)
    assert_array_equal(propagate(similarities=-D).predict(-to_new), expected)
    with pytest.raises(ValueError, match="to the 150 training points"):
        propagate(distances=D).predict(new)
