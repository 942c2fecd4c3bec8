"""Every form in which people hold distances or similarities gives the tree of the whole matrix."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy

import covey
from covey._linkage import build, plan

from samples import METHODS, blobs, embeddings, polars_cases

X, NAMES = blobs(9, 3), list("abcdefghi")
D = covey.distance_matrix(X)
S = covey.cosine_similarity(X)
MATRICES = pytest.mark.parametrize(("argument", "M"), [("distances", D), ("similarities", S)])
BELOW = np.tri(9, k=-1, dtype=bool)


def tree_of(argument, M, **options):
    return covey.agglomerate(method="average", **{argument: M}, **options)


def pairs_of(M, seed=0):
    """In any order, and each in either direction."""
    rng = np.random.default_rng(seed)
    ends = rng.permuted(rng.permutation(list(combinations(range(9), 2))), axis=1)
    return pd.DataFrame([(NAMES[i], NAMES[j], M[i, j]) for i, j in ends], columns=["u", "v", "d"])


AS_PAIRS = {
    "frame": lambda pairs: pairs,
    "series": lambda pairs: pairs.set_index(["u", "v"])["d"],
    "indexed frame": lambda pairs: pairs.set_index(["u", "v"]),
    "both ways": lambda pairs: pd.concat([pairs, pairs.rename(columns={"u": "v", "v": "u"})]),
    "twice": lambda pairs: pd.concat([pairs, pairs]),
    "dict": lambda pairs: {(u, v): d for u, v, d in pairs.itertuples(index=False)},
    "pyarrow": pa.table,
    **dict(polars_cases(lambda pl: [("polars", pl.from_pandas)])),
}


@MATRICES
@pytest.mark.parametrize("form", AS_PAIRS)
def test_pairs_go_by_name(form, argument, M):
    given, whole = AS_PAIRS[form](pairs_of(M)), tree_of(argument, M)
    tree = tree_of(argument, given)
    assert list(tree.names) == NAMES
    assert_array_equal(tree.linkage_matrix, whole.linkage_matrix)
    exemplars = covey.affinity_propagation(**{argument: given}).exemplars
    assert_array_equal(exemplars, covey.affinity_propagation(**{argument: M}).exemplars)
    graphs = (covey.proximity_graph(**{argument: matrix}, k=2) for matrix in (given, M))
    assert_array_equal(*(graph.toarray() for graph in graphs))


def test_four_points_in_a_series():
    series = pd.Series(
        {("c", "d"): 2, ("a", "b"): 1, ("a", "c"): 9, ("d", "b"): 10, ("b", "c"): 9, ("a", "d"): 10}
    )
    assert_array_equal(tree_of("distances", series).linkage_matrix[:, 2], [1, 2, 9.5])
    assert_array_equal(covey.linkage(series, "average")[:, 2], [1, 2, 9.5])


def test_a_stacked_matrix_keeps_its_order():
    frame = pd.DataFrame(D, NAMES[::-1], NAMES[::-1])
    for series in (frame.stack(), frame.where(BELOW.T).stack().dropna()):
        assert list(tree_of("distances", series).names) == NAMES[::-1]
        assert_array_equal(covey.linkage(series), covey.linkage(covey.pdist(X)))


def test_pairs_of_numbers():
    three = pd.DataFrame({"i": [2, 0, 0], "j": [1, 2, 1], "d": [5, 7, 1]})
    tree = tree_of("distances", three)
    assert tree.names is None
    assert_array_equal(tree.cophenetic(), [1, 6, 6])
    square = pd.DataFrame([[0, 1, 7], [1, 0, 5], [7, 5, 0]], columns=list("abc"))
    for matrix in (square, square.astype(object), square * np.tri(3, dtype=int), pa.table(square)):
        assert_array_equal(tree_of("distances", matrix).cophenetic(), [1, 6, 6])


@pytest.mark.parametrize("absent", ["skip", 99])
def test_with_some_pairs_missing_it_is_sparse(absent):
    pairs = pairs_of(D)[8:]
    ends = [[NAMES.index(name) for name in pairs[end]] for end in "uv"]
    graph, weights = (
        sparse.coo_array((pairs["d"], ends), (9, 9)),
        pd.Series(np.arange(9) + 1, NAMES),
    )
    tree = tree_of("distances", pairs, absent=absent, weights=weights[::-1])
    expected = tree_of("distances", graph, absent=absent, weights=weights.to_numpy())
    assert list(tree.names) == NAMES
    assert_array_equal(tree.linkage_matrix, expected.linkage_matrix)
    assert_array_equal(
        tree.cut(n_clusters=3).stability(5, distances=pairs[::-1]),
        expected.cut(n_clusters=3).stability(5, distances=graph),
    )
    assert_array_equal(
        covey.affinity_propagation(distances=pairs).labels,
        covey.affinity_propagation(distances=graph + graph.T).labels,
    )
    assert tree_of("distances", pairs_of(D), absent=absent).n_leaves == 9


def test_pairs_are_matched_to_a_result():
    order = np.random.default_rng(0).permutation(9)
    cut = covey.agglomerate(pd.DataFrame(X, NAMES).iloc[order]).cut(n_clusters=3)
    assert_allclose(cut.silhouettes(distances=pairs_of(D)), cut.silhouettes())
    unnamed = covey.agglomerate(X[order]).cut(n_clusters=3)
    with pytest.raises(ValueError, match="have no names; assign them"):
        unnamed.silhouettes(distances=pairs_of(D))
    unnamed.names = cut.names
    assert_allclose(unnamed.silhouettes(distances=pairs_of(D)), cut.silhouettes())


def test_pairs_that_disagree():
    pairs = pairs_of(D)
    with pytest.raises(ValueError, match=r"holds the pair \('.', '.'\) twice"):
        tree_of("distances", pd.concat([pairs, pairs[:1].assign(d=1.0)]))
    with pytest.raises(ValueError, match="asymmetric"):
        tree_of(
            "distances",
            pd.concat([pairs, pairs[:1].rename(columns={"u": "v", "v": "u"}).assign(d=1.0)]),
        )


def twice(graph, factor=1):
    stored = graph.tocoo()
    ends = np.append(stored.row, stored.row[:5]), np.append(stored.col, stored.col[:5])
    return sparse.coo_array((np.append(stored.data, factor * stored.data[:5]), ends), graph.shape)


@pytest.mark.parametrize(
    "call",
    [
        lambda G: covey.agglomerate(distances=G, method="single").linkage_matrix,
        lambda G: covey.affinity_propagation(distances=G).net_similarity,
        lambda G: covey.affinity_propagation(distances=D).predict(G, max_distance=2),
        lambda G: covey.proximity_graph(distances=G).toarray(),
        lambda G: (
            covey.estimators.AgglomerativeClustering(
                None, metric="precomputed", linkage="single", distance_threshold=1
            )
            .fit(G)
            .distances_
        ),
    ],
)
def test_a_pair_that_is_stored_twice_is_not_summed(call):
    graph = covey.proximity_graph(X, k=4)
    assert_array_equal(call(twice(graph)), call(graph))
    with pytest.raises(ValueError, match=r"holds the pair \(0, \d\) twice"):
        call(twice(graph, 2))


def test_sparse_points_are_summed():
    points = twice(sparse.csr_array(X))
    assert_array_equal(covey.pdist(points), covey.pdist(points.toarray()))


TRIANGLES = {
    "NaN above": lambda M: np.where(BELOW.T, np.nan, M),
    "NaN below and on the diagonal": lambda M: np.where(BELOW.T, M, np.nan),
    "masked": lambda M: np.ma.array(M, mask=BELOW),
    "frame": lambda M: pd.DataFrame(M, NAMES, NAMES).where(BELOW).iloc[:, ::-1],
    "lower lists": lambda M: [list(row[:i]) for i, row in enumerate(M)],
    "lower lists, from the second": lambda M: [list(row[:i]) for i, row in enumerate(M)][1:],
    "lower lists with the diagonal": lambda M: [row[: i + 1] for i, row in enumerate(M)],
    "upper lists": lambda M: [list(row[i + 1 :]) for i, row in enumerate(M)],
    "upper lists with the diagonal": lambda M: [list(row[i:]) for i, row in enumerate(M)],
}


@MATRICES
@pytest.mark.parametrize("form", TRIANGLES)
def test_one_triangle_is_mirrored(form, argument, M):
    given = TRIANGLES[form](M)
    assert_array_equal(tree_of(argument, given).linkage_matrix, tree_of(argument, M).linkage_matrix)
    found = (covey.affinity_propagation(**{argument: matrix}).labels for matrix in (given, M))
    assert_array_equal(*found)


@pytest.mark.parametrize("triangle", [np.tril, np.triu])
def test_distances_with_zeros_for_the_other_triangle(triangle):
    whole = covey.distance_matrix(np.vstack([X, X[:2]]))  # with copies, which are 0 apart
    tree = tree_of("distances", triangle(whole))
    assert_array_equal(tree.linkage_matrix, tree_of("distances", whole).linkage_matrix)
    assert tree.cophenetic_correlation(distances=triangle(whole)) > 0.5


def test_lists_of_a_triangle_in_linkage():
    assert_array_equal(covey.linkage(TRIANGLES["lower lists"](D)), covey.linkage(covey.pdist(X)))


@pytest.mark.parametrize("data", [D, covey.pdist(X)])
def test_an_object_with_data_and_ids(data):
    matrix = SimpleNamespace(data=data, ids=tuple(NAMES))
    tree = tree_of("distances", matrix)
    assert list(tree.names) == NAMES
    assert_array_equal(tree.linkage_matrix, tree_of("distances", D).linkage_matrix)
    cut = covey.agglomerate(pd.DataFrame(X, NAMES)[::-1]).cut(n_clusters=3)
    assert_allclose(cut.silhouettes(distances=matrix), cut.silhouettes())


@pytest.mark.parametrize("n", [9, 700])
@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
def test_methods_that_square_take_similarities_as_chords(method, n):
    rows = embeddings(n, 12)
    cosines, expected = (
        covey.cosine_similarity(rows),
        covey.agglomerate(rows, method, metric="chord"),
    )
    tree = covey.agglomerate(similarities=cosines, method=method)
    assert_allclose(tree.linkage_matrix, expected.linkage_matrix, rtol=1e-9)
    stability = tree.cut(n_clusters=4).stability(3, similarities=cosines)
    assert_allclose(stability, expected.cut(n_clusters=4).stability(3))


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_the_rounding_of_float16_is_forgiven(dtype):
    rows = embeddings(60, 96)
    rows = np.vstack([rows, rows[:30]])
    units = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float16)
    cosines = units @ units.T
    cosines[0, 60] = cosines[3, 3] = 1.00098
    cosines = cosines.astype(dtype)
    heights = covey.linkage(rows, "average", "cosine")[:, 2]
    for given in ({"similarities": cosines}, {"distances": 1 - cosines}):
        found = covey.agglomerate(**given, method="average").linkage_matrix[:, 2]
        assert_allclose(found, heights, atol=2e-3)
    graph = sparse.csr_array(cosines.astype(np.float32))
    assert covey.agglomerate(similarities=graph, method="single").linkage_matrix[0, 2] == 0
    cosines[0, 60] = cosines[60, 0] = 1.02
    with pytest.raises(ValueError, match=r"within \[-1, 1\]"):
        covey.agglomerate(similarities=cosines)


@pytest.mark.parametrize("method", METHODS)
def test_the_matrix_engine_serves_a_given_matrix(method, monkeypatch):
    y = covey.pdist(blobs(2600, 3))
    monkeypatch.setattr(build, "_ENGINES", {plan.Engine.MATRIX: build._ENGINES[plan.Engine.MATRIX]})
    tree = covey.agglomerate(distances=y, method=method, algorithm="matrix")
    assert_allclose(tree.linkage_matrix, hierarchy.linkage(y, method))
