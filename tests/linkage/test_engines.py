"""Every engine, forced in turn, against the naive algorithm."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy

import covey

from reference.linkage import check_by_replay, naive_linkage
from samples import METHODS, blobs, force_engine, grid, tied

MEMBERS = ("complete", "average", "weighted")
CASES = [
    *[("MATRIX", method, "euclidean") for method in METHODS],
    *[("CENTRES:KdTree", method, "euclidean") for method in ("ward", "centroid", "median")],
    *[("CENTRES:KdTree", "average", metric) for metric in ("sqeuclidean", "cosine")],
    *[("CENTRES:Quantized", method, "euclidean") for method in ("ward", "centroid", "median")],
    ("CENTRES:Quantized", "average", "sqeuclidean"),
    ("CENTRES:Quantized", "weighted", "cosine"),
    ("CENTRES:KdTree", "weighted", "cosine"),
    *[("SPANNING_TREE", "single", m) for m in ("euclidean", "chebyshev", "geodesic", "canberra")],
    *[("NEIGHBOR_LISTS", m, metric) for m in MEMBERS for metric in ("euclidean", "canberra")],
]
# Under "low_memory" these run to the end instead of finishing on a matrix, or read it by rows.
CASES = [(*case, "auto") for case in CASES] + [
    (*case, "low_memory") for case in CASES if not case[0].startswith("CENTRES")
]


class Case:
    def __init__(self, method, metric, algorithm):
        self.method, self.metric, self.algorithm = method, metric, algorithm

    def run(self, X, **options):
        options = {"metric": self.metric, "algorithm": self.algorithm} | options
        return covey.agglomerate(X, self.method, **options).linkage_matrix

    def check(self, X, **options):
        D = covey.distance_matrix(X, self.metric)
        check_by_replay(self.run(X, **options), D, self.method, **options)


@pytest.fixture(params=CASES, ids="-".join)
def case(request, monkeypatch):
    engine, method, metric, algorithm = request.param
    force_engine(engine, monkeypatch)
    return Case(method, metric, algorithm)


@pytest.mark.parametrize(("n", "dims"), [(2, 2), (150, 2), (150, 12)])
def test_tie_free_trees_equal_the_naive_algorithms(case, n, dims, rng):
    # Canberra saturates, and so ties, where signs differ.
    X, weights = blobs(n, dims) + 15, rng.uniform(0.1, 10, n)
    expected = naive_linkage(covey.distance_matrix(X, case.metric), case.method, weights)
    assert_allclose(case.run(X, weights=weights), expected, rtol=1e-9)


@pytest.mark.parametrize(("dims", "centres"), [(3, 20), (40, 20), (110, 1)])
def test_larger_trees_equal_scipys_on_any_number_of_threads(case, dims, centres):
    X = blobs(2300 if dims < 100 else 700, dims, centres) + 15
    Z = case.run(X, n_jobs=1)
    assert_allclose(Z, hierarchy.linkage(covey.pdist(X, case.metric), case.method), rtol=1e-9)
    for n_jobs in (2, 7):
        assert_array_equal(case.run(X, n_jobs=n_jobs), Z)


@pytest.mark.parametrize(
    "X",
    [
        tied(140, 3),
        tied(120, 9, levels=2),
        grid(11) + 1,
        np.eye(70) + 1,
        np.column_stack([np.arange(100.0) ** 2, np.ones(100)]),
        np.vstack([np.diag(1 + np.arange(60) / 600), np.zeros(60)]) + 0.01,
    ],
    ids=["duplicates", "corners", "grid", "simplex", "growing gaps", "hub"],
)
def test_ties_duplicates_and_weights_pass_the_replay(case, X, rng):
    case.check(X)
    case.check(X, weights=rng.integers(1, 4, len(X)))


def test_ties_are_broken_alike_on_any_number_of_threads(case):
    X = tied(4000, 4, levels=7)
    assert_array_equal(case.run(X, n_jobs=1), case.run(X, n_jobs=7))


@pytest.mark.parametrize("share", [0, 0.5, 0.95])
def test_max_height_keeps_the_merges_up_to_the_first_above_it(case, share):
    X = blobs(400, 3)
    full = case.run(X)
    max_height = np.sort(full[:, 2])[int(share * 399) :][:2].mean()
    count = np.argmax(full[:, 2] > max_height)
    Z = case.run(X, max_height=max_height)
    assert_allclose(Z[:count], full[:count], rtol=1e-9)
    assert np.isinf(Z[count:, 2]).all()
    assert hierarchy.is_valid_linkage(Z)


def test_a_merge_exactly_at_max_height_is_made(case):
    X = blobs(400, 2)
    first = case.run(X)[0]
    assert_array_equal(case.run(X, max_height=first[2])[0], first)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [60, 400])
@pytest.mark.parametrize("algorithm", ["auto", "low_memory"])
def test_infinite_distances(method, n, algorithm, rng):
    D = covey.distance_matrix(blobs(n, 2))
    side, apart = rng.integers(3, size=n), rng.random((n, n)) < 2 / n
    D[(side[:, None] != side) | ((apart | apart.T) & (D > 0))] = np.inf
    tree = covey.agglomerate(None, method, distances=D, algorithm=algorithm)
    check_by_replay(tree.linkage_matrix, D, method)


@pytest.mark.parametrize("method", MEMBERS)
@pytest.mark.parametrize("max_memory", [8e5, 4e6, None])
def test_a_small_budget_trades_time_for_memory(method, max_memory):
    X = blobs(2600, 5)
    condensed = covey.pdist(X, "braycurtis")
    expected = hierarchy.linkage(condensed, method)
    for source in ({"X": X, "metric": "braycurtis"}, {"distances": condensed}):
        tree = covey.agglomerate(method=method, max_memory=max_memory, **source)
        assert_allclose(tree.linkage_matrix, expected, rtol=1e-9)
    with pytest.raises(MemoryError, match="max_memory"):
        covey.agglomerate(X, method, max_memory=1e4)


@pytest.mark.parametrize("method", METHODS)
def test_an_offset_changes_nothing(method):
    X = np.round(blobs(500, 2) * 2**20) / 2**20
    assert_allclose(covey.linkage(X + 2**31, method), covey.linkage(X, method), rtol=1e-9)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "X",
    [np.ones((100_000, 3)), grid(100), np.arange(10_000.0)[:, None] ** 2],
    ids=["equal rows", "grid", "growing gaps"],
)
def test_large_degenerate_inputs_give_valid_trees(method, X):
    Z = covey.linkage(X, method)
    assert_array_equal(np.sort(Z[:, :2], axis=None), np.arange(2 * len(X) - 2))
    assert np.isfinite(Z).all()
    assert Z[0, 2] == (len(X) < 100_000)
    assert method in ("centroid", "median") or (np.diff(Z[:, 2]) >= 0).all()


@pytest.mark.parametrize("name", ["sipu_birch1", "uci_letter"])
def test_ward_on_public_data_accounts_for_all_the_scatter(public, name):
    X = public(f"data/{name}")["X"]
    heights = covey.linkage(X, "ward")[:, 2]
    assert np.sum(heights**2 / 2) == pytest.approx(covey.scatter(X).total_trace, rel=1e-10)


def test_average_on_letter_ends_with_the_mean_distance_of_its_halves(public):
    X = public("data/uci_letter")["X"]
    tree = covey.agglomerate(X, "average")
    halves = tree.cut(n_clusters=2).labels == 0
    top = covey.cluster_distance(X[halves], X[~halves], "average")
    assert tree.linkage_matrix[-1, 2] == pytest.approx(top, rel=1e-10)
