"""The implicit engine against the dense one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey
from covey._neighbors.compact import index as compact
from covey._neighbors.compact.index import BitIndex, InvertedIndex
from covey._neighbors.kd_tree import index as kd
from covey._neighbors.kd_tree.index import KdTreeIndex
from covey._neighbors.quantized.index import QuantizedIndex

from samples import (
    blobs,
    embeddings,
    fingerprints,
    linux,
    packed,
    run_python,
    same_partition,
    texts,
)

pytestmark = pytest.mark.filterwarnings("ignore::covey.ConvergenceWarning")


@st.composite
def problems(draw, dampings):
    seed, n = draw(st.integers(0, 10**6)), draw(st.integers(2, 260))
    rng, X = np.random.default_rng(seed), blobs(n, draw(st.integers(2, 5)), 12, seed)
    metric = draw(st.sampled_from(["sqeuclidean", "euclidean", "cityblock", "cosine"]))
    S = -covey.distance_matrix(X, metric)
    source = draw(
        st.sampled_from(
            [
                {"X": X, "metric": metric},
                {"similarities": S * rng.uniform(0.5, 2, S.shape)},
                {"similarities": S + 7},
            ]
        )
    )
    preferences = [{}, {"quantile": 0.9}, {"preference": "min"}, {"preference": S[0] - 1}]
    weights = draw(st.sampled_from([None, rng.uniform(0.2, 5, n)]))
    options = {"damping": draw(st.sampled_from(dampings)), "weights": weights}
    return source | draw(st.sampled_from(preferences)) | options


def both(**options):
    return [covey.affinity_propagation(algorithm=a, **options) for a in ("matrix", "low_memory")]


@given(problems([0, 0.3, 0.5, 0.9, 0.97]))
def test_the_messages_agree_after_each_of_the_first_iterations(problem):
    for max_iter in range(1, 9):
        dense, implicit = both(max_iter=max_iter, keep_messages=True, **problem)
        for name in ("responsibility", "availability"):
            expected = getattr(dense, name)
            assert_allclose(
                getattr(implicit, name),
                expected,
                rtol=0,
                atol=1e-11 * max(np.abs(expected).max(), 1),
            )


@given(problems([0.8, 0.9]))
def test_converged_runs_agree(problem):
    dense, implicit = both(**problem)
    if dense.converged:
        assert implicit.n_iter == dense.n_iter
        assert_array_equal(implicit.exemplars, dense.exemplars)


@pytest.mark.parametrize(
    ("X", "metric", "index"),
    [
        (embeddings(2600, 100), "cosine", QuantizedIndex),
        (blobs(1500, 2), "sqeuclidean", KdTreeIndex),
        (texts(1500, 3000), covey.Metric("cosine", zero="far"), InvertedIndex),
        (packed(fingerprints(1500, 881, 0.03)), "jaccard", BitIndex),
    ],
    ids=["embeddings", "plane", "words", "bits"],
)
def test_lists_grow_through_each_search(X, metric, index, monkeypatch):
    lengths, search = set(), index.nearest
    monkeypatch.setattr(index, "nearest", lambda *a: lengths.add(a[2:] and a[1]) or search(*a))
    for module in (kd, compact):
        monkeypatch.setattr(module, "PAIRS_PER_ENTRY", 10)
    dense, implicit = both(X=X, metric=metric, preference="min", max_iter=25, keep_messages=True)
    assert len(lengths - {()}) > 1
    assert_allclose(implicit.criterion, dense.criterion, rtol=0, atol=-1e-11 * dense.preference)


def test_embeddings_end_on_the_dense_engines_exemplars():
    dense, implicit = both(X=embeddings(2600, 100), metric="cosine", convergence_iter=30)
    assert (implicit.converged, implicit.n_iter) == (True, dense.n_iter)
    assert_array_equal(implicit.exemplars, dense.exemplars)


def test_a_sparse_matrix_equals_a_dense_one_with_forbidden_pairs():
    X = np.vstack([blobs(300, 2)] * 2)[:310]
    graph = covey.proximity_graph(X, k=12, metric="sqeuclidean")
    S, edges = np.full(graph.shape, -np.inf), graph.tocoo()
    S[edges.row, edges.col] = -edges.data
    for options in ({}, {"polish": True}, {"n_clusters": 70}):
        expected = covey.affinity_propagation(similarities=S, **options)
        for result in (
            *both(similarities=-graph, **options),
            covey.affinity_propagation(distances=graph.tocoo(), **options),
        ):
            assert result.n_iter == expected.n_iter
            assert result.net_similarity == pytest.approx(expected.net_similarity)
            assert same_partition(result.labels, expected.labels)
    for exact in (False, True):
        dense = np.where(-np.inf < S, S, -99)[:40, :40]
        assert_allclose(
            covey.preference_range(similarities=sparse.csr_array(dense), exact=exact),
            covey.preference_range(similarities=dense, exact=exact),
        )


def test_the_default_turns_dense_or_says_why_it_cannot():
    X = blobs(900, 2, centres=2)
    options = {"preference": -1e5, "keep_messages": True}
    dense = covey.affinity_propagation(X, algorithm="matrix", **options)
    assert_array_equal(covey.affinity_propagation(X, **options).criterion, dense.criterion)
    with pytest.raises(MemoryError, match="max_memory, 3 MB"):
        covey.affinity_propagation(X, preference=-1e5, max_memory=3e6)


def test_many_small_clusters_need_a_fraction_of_the_matrices():
    X = blobs(3000, 8, centres=100)
    result = covey.affinity_propagation(X, preference=-100, max_memory=0.1 * 24 * 3000**2)
    assert result.converged


def test_near_the_budget_lists_grow_by_small_steps(rng):
    X = 5 * rng.normal(size=(12, 50))[np.arange(1200) % 12] + rng.normal(size=(1200, 50))
    assert covey.affinity_propagation(X, max_memory=5.5e6).n_clusters == 12
    path = sparse.diags([-np.ones(4999)] * 2, [1, -1], format="csr")
    assert covey.affinity_propagation(similarities=path, max_memory=3.4e6, max_iter=40).n_iter == 40


def test_longer_lists_leave_the_progress_bar_alone(capsys):
    covey.affinity_propagation(blobs(1000, 2), algorithm="low_memory", progress=True)
    shown = capsys.readouterr().err
    assert shown.rindex("neighbors", 0, shown.rindex("iterations")) < shown.index("iterations")


@linux
def test_letter_converges_in_a_gigabyte(public):
    code = f"""
        import numpy as np, covey
        result = covey.affinity_propagation(np.load({public("data/uci_letter").fid.name!r})["X"])
        print(result.converged, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    """
    converged, kilobytes = run_python(code).stdout.split()
    assert converged == "True"
    assert int(kilobytes) < 1e6
