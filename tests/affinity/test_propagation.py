"""Each engine against the formulas and against R."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import covey
from covey._distance.quantile import pair_quantile
from covey._distance.scans import MatrixDistances
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

from reference.affinity import messages_after, net_similarity, with_diagonal
from samples import R_POINT_SETS, blobs, embeddings, same_partition, tied

unconverged = pytest.mark.filterwarnings("ignore:affinity propagation did not converge")


@pytest.fixture(params=["matrix", "low_memory"])
def propagate(request):
    return lambda *X, **options: covey.affinity_propagation(*X, algorithm=request.param, **options)


def negated_squares(X):
    return -cdist(X, X, "sqeuclidean")


def off_diagonal(S):
    return S[~np.eye(len(S), dtype=bool)]


@unconverged
@pytest.mark.parametrize("damping", [0, 0.5, 0.9])
@pytest.mark.parametrize("n_iter", [1, 2, 12])
@pytest.mark.parametrize("kind", ["points", "ties", "asymmetric", "forbidden"])
def test_messages_follow_the_formulas(propagate, kind, n_iter, damping, rng):
    n = 45
    S = negated_squares(tied(n, 2) if kind == "ties" else blobs(n, 2))
    if kind in ("asymmetric", "forbidden"):
        S *= rng.uniform(0.5, 2, S.shape)
    if kind == "forbidden":
        S[rng.random(S.shape) < 0.6] = S[7] = -np.inf
    preference, weights = rng.uniform(-30, -10, n), rng.uniform(0.5, 2, n)
    result = propagate(
        similarities=S,
        preference=preference,
        weights=weights,
        damping=damping,
        max_iter=n_iter,
        keep_messages=True,
    )
    r, a = messages_after(n_iter, with_diagonal(S, preference, weights), damping)
    # Tight enough to see the tie rule, which moves the diagonal by about 1e-8.
    assert_allclose(result.responsibility, r, rtol=1e-12, atol=1e-10)
    assert_allclose(result.availability, a, rtol=1e-12, atol=1e-10)
    assert_allclose(result.criterion, r + a, rtol=1e-12, atol=1e-10)


@pytest.mark.parametrize(
    ("start", "dampings"), [(0.9, [0.9, 0.95, 0.975, 0.9875, 0.99]), (0.995, [0.995])]
)
def test_raised_damping_goes_on_from_the_messages(propagate, start, dampings):
    S, options = negated_squares(blobs(60, 2)), {"max_iter": 7, "keep_messages": True}
    with pytest.warns(covey.ConvergenceWarning, match="and raise_damping, or use polish"):
        result = propagate(
            similarities=S, preference=-20, damping=start, raise_damping=True, **options
        )
    assert (result.damping, result.n_iter) == (0.99 if dampings[1:] else start, 7 * len(dampings))
    r, a = messages_after(result.n_iter, with_diagonal(S, -20), np.repeat(dampings, 7))
    assert_allclose(result.responsibility, r, rtol=1e-12, atol=1e-10)
    assert_allclose(result.availability, a, rtol=1e-12, atol=1e-10)


def test_steady_iterations_count_across_a_rise_in_damping(propagate):
    result = propagate([[0], [1], [2], [10], [11], [12]], max_iter=100, raise_damping=True)
    assert (result.converged, result.damping) == (True, 0.95)


def test_by_default_damping_rises_until_the_run_converges():
    graph = covey.proximity_graph(embeddings(6000, 64), k=15)
    for fixed in ({"damping": 0.9}, {"max_iter": 1000}, {"raise_damping": False}):
        with pytest.warns(covey.ConvergenceWarning, match="leave out damping"):
            unsettled = covey.affinity_propagation(distances=graph, **fixed)
        assert (unsettled.damping, unsettled.n_iter) == (0.9, 1000)
    result = covey.affinity_propagation(distances=graph)
    assert result.converged
    assert result.net_similarity == pytest.approx(unsettled.net_similarity, rel=1e-3)
    rises = round(np.log2(0.1 / (1 - result.damping)))
    assert 0 < result.n_iter < 1000 * rises  # so it did not wait for max_iter


def test_raised_damping_settles_a_run_that_oscillates_and_no_other(propagate):
    X, options = blobs(250, 2), {"preference": "min", "max_iter": 300}
    with pytest.warns(covey.ConvergenceWarning, match="leave out damping"):
        assert propagate(X, damping=0, **options).damping == 0
    raised = propagate(X, damping=0, raise_damping=True, **options)
    assert raised.converged
    assert raised.damping == 1 - 0.5 ** (raised.n_iter // 300) > 0
    plain, allowed = (propagate(X, raise_damping=flag) for flag in (False, True))
    assert (allowed.damping, allowed.n_iter) == (0.9, plain.n_iter)


@pytest.mark.parametrize(
    ("name", "run"),
    [(name, run) for name in [*R_POINT_SETS, "ap_toy", "ap_faces"] for run in ("q50", "q0")]
    + [("ap_toy", "given"), ("ap_faces", "given")],
)
def test_against_r(propagate, public, name, run):
    data = public(f"reference/{name}")
    source = {"X": data["X"]} if "X" in data else {"similarities": data["S"]}
    preference = {"q50": None, "q0": "min", "given": data[f"ap_{run}_preference"]}[run]
    result = propagate(**source, preference=preference)
    assert result.converged
    assert result.n_iter == data[f"ap_{run}_iterations"]
    assert same_partition(result.labels, data[f"ap_{run}_idx"])
    assert result.preference == pytest.approx(data[f"ap_{run}_preference"], rel=1e-12)
    assert result.net_similarity == pytest.approx(data[f"ap_{run}_netsim"], rel=1e-12)
    if run == "given":
        assert result.n_clusters == {"ap_toy": 3, "ap_faces": 62}[name]


def test_result(propagate):
    X = blobs(120, 2)
    result = propagate(X, keep_messages=True)
    S = negated_squares(X)
    assert_array_equal(result.labels, S[:, result.exemplars].argmax(axis=1))
    assert (np.diff(result.exemplars) > 0).all()
    assert same_partition(result.labels, result.criterion.argmax(axis=1))
    assert result.net_similarity == pytest.approx(
        net_similarity(S, result.preference, result.exemplars)
    )
    assert_array_equal(propagate(distances=-S).exemplars, result.exemplars)
    assert propagate(X).criterion is None


@unconverged
@pytest.mark.parametrize("q", [0, 0.001, 0.3, 0.5, 1])
@pytest.mark.parametrize("X", [blobs(2, 2), blobs(31, 2), blobs(700, 3), tied(700, 2)], ids=len)
def test_quantiles_are_exact(X, q, rng):
    S = negated_squares(X)
    result = covey.affinity_propagation(X, quantile=q, max_iter=1)
    assert result.preference == pytest.approx(np.quantile(off_diagonal(S), q), rel=1e-12)
    S *= rng.integers(1, 3, S.shape)
    S[0, 1] = -np.inf
    np.fill_diagonal(S, np.nan)
    result = covey.affinity_propagation(similarities=S, quantile=q, max_iter=1)
    assert result.preference == pytest.approx(np.quantile(S[np.isfinite(S)], q), rel=1e-12)


@pytest.mark.parametrize("q", [0, 1e-4, 0.5, 0.77, 1])
@pytest.mark.parametrize("kind", ["blobs", "tied", "asymmetric"])
def test_and_when_the_budget_needs_more_passes(kind, q, rng):
    X = tied(3000, 3, levels=40) if kind == "tied" else blobs(3000, 3)
    D = covey.distance_matrix(X)
    if kind == "asymmetric":
        D = np.where(rng.random(D.shape) < 0.1, np.inf, D * rng.random(D.shape))
    values = off_diagonal(D)
    with ThreadPool() as pool:
        pairs = MatrixDistances(D, len(D), symmetric=False)
        found = pair_quantile(pairs, kind != "asymmetric", q, pool, Budget(1))
    assert found == pytest.approx(np.quantile(values[values < np.inf], q), rel=1e-12)


def test_threads_change_nothing(propagate):
    X = blobs(600, 3)
    one, seven = (propagate(X, n_jobs=n, keep_messages=True) for n in (1, 7))
    assert_array_equal(one.criterion, seven.criterion)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"damping": 1}, "damping"),
        ({"max_iter": 0}, "max_iter"),
        ({"quantile": 2}, "quantile"),
        ({"preference": "mean"}, "median, min"),
        ({"preference": np.nan}, "preference"),
        ({"preference": [1, 2]}, "preference"),
        ({"preference": [1, 2, np.inf]}, "row 2"),
        ({"preference": 1, "quantile": 0.5}, "preference and quantile"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        covey.affinity_propagation([[0], [1], [3]], **options)
