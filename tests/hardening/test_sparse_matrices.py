"""A sparse matrix, at every entry point: damaged arrays, and what a stored zero means."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import covey
from covey.estimators import AffinityPropagation, AgglomerativeClustering, Birch

from errors import clear_errors
from reference.sparse import entries
from samples import blobs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

N = 12
X = blobs(N, N)
DENSE = np.abs(X) * (np.random.default_rng(0).random((N, N)) < 0.5)
FORMATS = {
    "csr": sparse.csr_array,
    "csc": sparse.csc_matrix,
    "coo": sparse.coo_array,
    "bsr": lambda dense: sparse.bsr_array(dense, blocksize=(2, 3)),
    "dia": sparse.dia_array,
    "lil": sparse.lil_array,
}
ENTRY_POINTS = {
    "pdist": covey.pdist,
    "linkage": covey.linkage,
    "birch": lambda M: covey.CFTree().insert(M).cluster(2).centers,
    "predict": lambda M: covey.agglomerate(X).cut(n_clusters=3).predict(M),
    "similarities": lambda M: covey.affinity_propagation(similarities=M).net_similarity,
    "distances": lambda M: covey.affinity_propagation(distances=M).net_similarity,
    "new distances": lambda M: covey.affinity_propagation(distances=DENSE * 0).predict(M),
    "connectivity": lambda M: covey.agglomerate(X, connectivity=M).linkage_matrix,
    "estimator's connectivity": lambda M: AgglomerativeClustering(connectivity=M).fit(X).children_,
    "Birch": lambda M: Birch().fit(M).subcluster_centers_,
    "Birch.transform": lambda M: Birch().fit(X).transform(M),
    "AffinityPropagation": lambda M: AffinityPropagation(damping=0.9).fit_predict(M),
    "precomputed": lambda M: AffinityPropagation(affinity="precomputed").fit_predict(M),
}
each_entry_point = pytest.mark.parametrize("call", ENTRY_POINTS.values(), ids=ENTRY_POINTS)


@pytest.mark.parametrize(
    "call",
    [*ENTRY_POINTS.values(), lambda M: covey.agglomerate(distances=M)],
    ids=[*ENTRY_POINTS, "linkage's distances"],
)
@pytest.mark.parametrize(
    ("array", "value", "message"),
    [
        ("indices", N, "column index 12, but 12 columns"),
        ("indices", 2**30, "column index 1073741824"),
        ("indices", -1, "column index -1"),
        ("indptr", 0, "indptr must .* never fall"),
        ("indptr", 2**30, "indptr must .* never fall"),
    ],
)
def test_damage_is_named(call, array, value, message):
    matrix = sparse.csr_array(DENSE)
    getattr(matrix, array)[5] = value
    with pytest.raises(ValueError, match=rf"^\w+ is a damaged sparse matrix: .*{message}"):
        call(matrix)


@st.composite
def damaged_matrices(draw):
    matrix = FORMATS[draw(st.sampled_from(list(FORMATS)))](DENSE)
    getattr(matrix, "has_canonical_format", None)  # which SciPy then remembers
    number = draw(st.integers(-2, N + 2) | st.sampled_from([2**31 - 1, -(2**31), 999]))
    if matrix.format == "lil":
        cells = draw(st.sampled_from([matrix.rows, matrix.data]))[draw(st.integers(0, N - 1))]
        cells[: draw(st.integers(0, 2))] = [number]
        return matrix
    names = [
        n for n in ("indices", "indptr", "row", "col", "offsets", "data") if hasattr(matrix, n)
    ]
    name = draw(st.sampled_from(names))
    array = getattr(matrix, name)
    if draw(st.integers(0, 2)) < 2:
        array.flat[draw(st.integers(0, array.size - 1))] = number
    else:
        changes = [array[1:], array[::-1], array[:0], array[None], np.concatenate([array, array])]
        setattr(matrix, name, draw(st.sampled_from([*changes, array + 0.5, array.astype("u1")])))
    return matrix


@each_entry_point
@given(damaged_matrices())
def test_damage_gives_an_error_or_the_answer_for_what_is_stored(call, matrix):
    with clear_errors(ValueError):
        answer = call(matrix)
        stored = entries(matrix)
        places = np.array(list(stored), np.int32).reshape(-1, 2).T
        clean = sparse.csr_array((np.array(list(stored.values()), float), places), shape=(N, N))
        assert_allclose(answer, call(clean))


@each_entry_point
@pytest.mark.parametrize("make", [*FORMATS.values(), sparse.dok_array], ids=[*FORMATS, "dok"])
def test_every_format_gives_one_result_and_padding_is_no_entry(call, make):
    matrix = make(DENSE)
    before = matrix.copy()
    assert_allclose(call(matrix), call(sparse.csr_array(DENSE)))
    assert matrix.nnz == before.nnz
    assert_array_equal(matrix.toarray(), DENSE)


def test_a_stored_zero_is_an_edge_except_for_the_estimator():
    points, graph = [[0], [1], [10]], sparse.csr_array(1 - np.eye(3))
    graph[0, 1] = graph[1, 0] = 0
    assert graph.nnz == 6
    labels = AgglomerativeClustering(connectivity=graph).fit_predict(points)
    assert labels[0] != labels[1] == labels[2]
    labels = covey.agglomerate(points, connectivity=graph).cut(n_clusters=2).labels
    assert_array_equal(labels, [0, 0, 1])


def test_a_missing_cell_is_not_taken_for_an_edge():
    with pytest.raises(ValueError, match="connectivity holds a NaN"):
        covey.agglomerate([[0], [1]], connectivity=[[0, np.nan], [0, 0]])


@pytest.mark.filterwarnings("error")
def test_other_square_sparse_points_do_not():
    assert_array_equal(covey.linkage(sparse.csr_array(DENSE)), covey.linkage(DENSE))
