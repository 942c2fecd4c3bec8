"""Linkage of a sparse matrix, against the matrix that `absent` fills."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

import covey

from reference.linkage import SkippingState, check_by_replay
from samples import blobs, embeddings, hubs

METHODS = ["single", "complete", "average", "weighted"]


def stored(D, is_stored):
    return sparse.coo_array((D[is_stored], is_stored.nonzero()), shape=D.shape)


def check(D, is_stored, method, absent, weights=None, max_height=np.inf):
    options = {"absent": absent, "weights": weights, "max_height": max_height}
    Z = covey.agglomerate(distances=stored(D, is_stored), method=method, **options).linkage_matrix
    if absent == "skip":
        check_by_replay(Z, D, method, weights, is_stored, max_height, SkippingState)
    else:
        filled = np.where(is_stored | is_stored.T, D, absent)
        check_by_replay(Z, filled, method, weights, None, max_height)


def symmetric(values):
    return np.triu(values, 1) + np.triu(values, 1).T


@pytest.mark.parametrize("method", METHODS)
@given(
    seed=st.integers(0, 2**32),
    n=st.integers(1, 40),
    density=st.sampled_from([0, 0.03, 0.2, 0.7, 1]),
    levels=st.sampled_from([1, 4, 2**40]),
    absent=st.sampled_from(["skip", "skip", 1, 1.5, 1e6, np.inf]),
    is_weighted=st.booleans(),
    max_height=st.sampled_from([np.inf, np.inf, 0.437]),
)
def test_a_graphs_tree_replays(method, seed, n, density, levels, absent, is_weighted, max_height):
    rng = np.random.default_rng(seed)
    D = symmetric(rng.integers(levels + 1, size=(n, n)) / levels)
    weights = rng.uniform(0.1, 10, n) if is_weighted else None
    check(D, rng.random((n, n)) < density, method, absent, weights, max_height)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("absent", ["skip", 1, 3, np.inf])
@pytest.mark.parametrize(("n_hubs", "levels"), [(1, 2**40), (5, 2**40), (3, 6)])
def test_hubs(method, absent, n_hubs, levels, rng):
    D = symmetric(rng.integers(levels + 1, size=(250, 250)) / levels)
    check(D, hubs(250, n_hubs, rng), method, absent, rng.integers(1, 4, 250))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("ignore:invalid escape sequence")  # in its docstrings
def test_skipping_gives_higras_heights(method):
    higra = pytest.importorskip("higra")
    graph = covey.proximity_graph(embeddings(3000, 16), k=8, symmetric=True)
    edges, theirs = sparse.triu(graph).tocoo(), higra.UndirectedGraph(3000)
    theirs.add_edges(edges.row, edges.col)
    if method == "weighted":
        _, heights = higra.binary_partition_tree(theirs, halved(edges.data), edges.data)
    else:
        linkage = getattr(higra, f"binary_partition_tree_{method}_linkage")
        _, heights = linkage(theirs, edges.data)
    tree = covey.agglomerate(distances=graph, method=method, absent="skip")
    assert_allclose(tree.linkage_matrix[:, 2], np.sort(heights[3000:]), rtol=1e-12)


def halved(lengths):
    """Weighted linkage, as a rule for higra."""
    lengths = lengths.copy()

    def weigh(graph, fusion_edge, union, first, second, neighbors):
        for neighbor in neighbors:
            edges = [neighbor.first_edge_index(), neighbor.second_edge_index()]
            mean = lengths[edges[: neighbor.num_edges()]].mean()
            lengths[neighbor.new_edge_index()] = mean
            neighbor.set_new_edge_weight(mean)

    return weigh


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("absent", [1, 1e12, 1e300])
def test_a_large_graph_equals_the_filled_matrix(method, absent):
    graph = covey.proximity_graph(blobs(1500, 2) / 100, k=100, symmetric=True)
    filled = np.where(graph.toarray() > 0, graph.toarray(), absent) * (1 - np.eye(1500))
    ours = covey.agglomerate(distances=graph, method=method, absent=absent).linkage_matrix[:, 2]
    expected = covey.agglomerate(distances=filled, method=method).linkage_matrix[:, 2]
    # Beyond these, merges tie at the precision of the absent value.
    count = 1499 if absent == 1 else np.count_nonzero(expected < 1)
    assert count > 1400
    assert_allclose(ours[:count], expected[:count], rtol=1e-9)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("absent", ["skip", 0, -1, -np.inf])
def test_similarities_are_one_less_the_distances(method, absent, rng):
    S, is_stored = symmetric(rng.random((30, 30))), rng.random((30, 30)) < 0.3
    by_similarity = covey.agglomerate(
        similarities=stored(S, is_stored), method=method, absent=absent
    )
    far = absent if absent == "skip" else 1 - absent
    by_distance = covey.agglomerate(distances=stored(1 - S, is_stored), method=method, absent=far)
    assert_array_equal(by_similarity.linkage_matrix, by_distance.linkage_matrix)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok"])
def test_directions_formats_and_threads_change_nothing_even_under_ties(method, layout, rng):
    D, upper = symmetric(rng.integers(1, 4, (200, 200))), hubs(200, 2, rng)
    is_turned = rng.random(D.shape) < 0.5
    mixed = (upper & is_turned) | (upper & ~is_turned).T
    trees = [
        covey.agglomerate(
            distances=stored(D, is_stored).asformat(layout), method=method, absent=3, n_jobs=n_jobs
        ).linkage_matrix
        for is_stored, n_jobs in ((upper, 1), (upper.T, 2), (upper | upper.T, 3), (mixed, 1))
    ]
    for Z in trees[1:]:
        assert_array_equal(Z, trees[0])


def pairs(*entries, n=4):
    rows, columns, values = zip(*entries, strict=True)
    return sparse.csr_array((values, (rows, columns)), shape=(n, n))


def test_a_stored_zero_is_a_value_and_the_diagonal_is_ignored():
    graph = pairs((0, 1, 0.0), (2, 1, 5.0), (3, 3, np.nan), (2, 2, 99.0))
    before = graph.copy()
    tree = covey.agglomerate(distances=graph, method="average", absent=7)
    assert_array_equal(tree.linkage_matrix[:, 2], [0, 6, 7])
    tree = covey.agglomerate(distances=graph, method="single")
    assert_array_equal(tree.linkage_matrix[:, 2], [0, 5, np.inf])
    assert_array_equal(graph.data, before.data)


def test_rounding_is_forgiven():
    graph = pairs((0, 1, 0.5), (1, 0, 0.5000001), (1, 2, -1e-8), (2, 3, 1.0000001))
    tree = covey.agglomerate(distances=graph, method="single", absent=1)
    assert_array_equal(tree.linkage_matrix[:, 2], [0, 0.5, 1])


def test_the_roots_of_float32_squares_may_differ_near_zero():
    others = [(2, 3, 1.2), (1, 2, 1.3)]
    graph = pairs((0, 1, np.sqrt(4.8e-7)), (1, 0, 0.0), *others)
    assert covey.agglomerate(distances=graph, method="single").linkage_matrix[0, 2] < 1e-3
    with pytest.raises(ValueError, match="asymmetric"):
        covey.agglomerate(distances=pairs((0, 1, 0.005), (1, 0, 0.0), *others), method="single")


def test_a_stored_infinity_counts_when_the_absent_are_skipped():
    graph = pairs((0, 1, 1.0), (1, 2, 2.0), (0, 2, np.inf), n=3)
    heights = [
        covey.agglomerate(distances=graph, method=method, absent="skip").linkage_matrix[1, 2]
        for method in METHODS
    ]
    assert heights == [2, np.inf, np.inf, np.inf]


GOOD = pairs((0, 1, 0.5), (1, 2, 0.25))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"distances": pairs((1, 3, 0.5), (3, 1, 0.6))}, "0.5 at row 1, column 3, but 0.6 at its"),
        ({"distances": pairs((1, 3, 0.5), (3, 1, np.inf))}, "0.5 at row 1, column 3, but inf"),
        ({"distances": pairs((0, 1, 1), (3, 2, np.nan))}, "nan at row 3, column 2, but NaN"),
        ({"distances": pairs((0, 1, 1), (3, 2, -1))}, "row 3, column 2, but distances cannot be"),
        ({"distances": GOOD, "absent": 0.3}, r"0.5 at row 0, column 1, .* than absent=0.3"),
        ({"similarities": GOOD, "absent": 0.3}, r"0.25 at row 1, column 2, .* than absent=0.3"),
        ({"similarities": GOOD * 3}, r"1.5 at row 0, column 1, .* within \[-1, 1\]"),
        ({"similarities": GOOD, "absent": 2}, "absent must be at most 1"),
        ({"distances": GOOD, "absent": -1}, "absent must be at least 0"),
        ({"distances": GOOD, "absent": np.nan}, "absent must be a number"),
        ({"distances": GOOD, "absent": "drop"}, "absent must be a number, 'skip' or None"),
        ({"distances": GOOD[:3]}, r"must be square and have a row, not of shape \(3, 4\)"),
        ({"distances": GOOD, "connectivity": GOOD}, "take no connectivity"),
        ({"distances": [1, 2, 3], "absent": 5}, "absent is for sparse"),
        ({"X": GOOD, "absent": 5}, "absent is for sparse"),
        *[({"distances": GOOD, "method": m}, "absent='skip' .* absent=") for m in METHODS[2:]],
        *[
            ({"distances": GOOD, "method": m, "absent": 1}, "with the graph as connectivity=")
            for m in ("ward", "centroid", "median", covey.LanceWilliams.flexible(0))
        ],
    ],
)
def test_errors_name_the_pair_or_the_remedy(options, message):
    with pytest.raises(ValueError, match=message):
        covey.agglomerate(**{"method": "single"} | options)


def test_the_budget_counts_the_pairs():
    graph = covey.proximity_graph(blobs(1000, 2), k=50)
    with pytest.raises(MemoryError, match=r"stored pairs needs .* MB, but max_memory is 1 MB"):
        covey.agglomerate(distances=graph, method="average", absent="skip", max_memory=1e6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("absent", ["skip", 2])
@pytest.mark.parametrize("shape", ["star", "path"])
def test_a_long_star_or_path_beside_isolated_rows(method, absent, shape, rng):
    """Quadratic time would take minutes."""
    n = 200_000
    others, lengths = np.arange(1, n // 2), np.sort(rng.random(n // 2 - 1))
    ends = others * 0 if shape == "star" else others - 1
    graph = sparse.coo_array((lengths, (ends, others)), shape=(n, n))
    heights = covey.agglomerate(distances=graph, method=method, absent=absent).linkage_matrix[:, 2]
    assert np.all(heights[n // 2 - 1 :] == (np.inf if absent == "skip" else 2))
    if absent == "skip" or method == "single":
        assert_array_equal(heights[: n // 2 - 1], lengths)
    elif (shape, method) == ("star", "average"):
        assert_allclose(heights[: n // 2 - 1], 2 - (2 - lengths) / others, rtol=1e-12)


class TestNeighborGraph:
    def test_scikit_learns_neighbors_are_our_graph(self):
        X = blobs(300, 4)
        distances, indices = NearestNeighbors(n_neighbors=6).fit(X).kneighbors(X)
        graph, expected = covey.neighbor_graph(indices, distances), covey.proximity_graph(X, k=5)
        assert isinstance(graph, sparse.csr_array)
        assert_array_equal(graph.indices, expected.indices)
        assert_allclose(graph.data, expected.data)

    @pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64])
    def test_gaps_repeats_and_zeros(self, dtype):
        indices = np.array([[2, 1, 2], [1, -1, -1], [-1, 0, -1]]).astype(dtype)
        values = np.array([[4, 0, 4], [0, 3e38, np.nan], [-3e38, 4, np.inf]], np.float32)
        before = indices.copy()
        graph = covey.neighbor_graph(indices, values).tocoo()
        assert list(zip(graph.row, graph.col, graph.data, strict=True)) == [
            (0, 1, 0),
            (0, 2, 4),
            (2, 0, 4),
        ]
        assert_array_equal(indices, before)

    def test_no_neighbors(self):
        assert covey.neighbor_graph(np.zeros((3, 0), int), np.zeros((3, 0))).shape == (3, 3)

    @pytest.mark.parametrize(
        ("indices", "values", "error", "message"),
        [
            ([[0.5], [0.5]], [[1], [0]], TypeError, "they come first here"),
            ([[1], [0]], [[1, 2], [1, 2]], ValueError, r"one shape, .* \(2, 1\) and \(2, 2\)"),
            ([1, 0], [1, 1], ValueError, "one shape"),
            ([[1], [2]], [[1], [1]], ValueError, "of row 1 has 2, but .* one of the 2 rows"),
            ([[-2], [0]], [[1], [1]], ValueError, "of row 0 has -2"),
            ([[1], [0]], [[1], [np.nan]], ValueError, "of row 1 has nan"),
        ],
    )
    def test_errors(self, indices, values, error, message):
        with pytest.raises(error, match=message):
            covey.neighbor_graph(indices, values)
