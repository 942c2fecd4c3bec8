from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey._inputs.points import as_points

from samples import tied

CALLS = {
    "pdist": covey.pdist,
    "cdist": lambda X: covey.cdist(X, X, "cityblock"),
    "linkage": lambda X: covey.linkage(X, "ward"),
    "affinity": lambda X: covey.affinity_propagation(X).labels,
    "birch": lambda X: covey.birch(X, 3).centers,
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def misaligned(X):
    copy = np.empty(X.nbytes + 1, np.uint8)[1:].view(np.float64).reshape(X.shape)
    copy[:] = X
    return copy


def read_only(X):
    return np.frombuffer(X.tobytes()).reshape(X.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "big-endian": lambda X: X.astype(">f8"),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "misaligned": misaligned,
    "read-only": read_only,
    "list": lambda X: X.tolist(),
    "decimal": lambda X: [[Decimal(cell) for cell in row] for row in X.tolist()],
    "unmasked": np.ma.array,
    **{kind: (lambda X, kind=kind: X.astype(kind)) for kind in ("u1", "i8", "f2", "f4", "g", "O")},
}


@each_call
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_gives_the_same_result(call, layout):
    X = tied(40, 3, levels=200)
    assert_array_equal(call(layout(X)), call(X))


@each_call
def test_memory_map(call, tmp_path):
    X = tied(40, 3, levels=200)
    np.save(tmp_path / "X.npy", X)
    assert_array_equal(call(np.load(tmp_path / "X.npy", mmap_mode="r")), call(X))


@each_call
@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([[0, 1], [2, np.nan]], ValueError, "NaN.*row 1, column 1"),
        ([[0, None], [2, 3]], ValueError, "NaN.*row 0, column 1"),
        ([[0, 1], [-np.inf, 3]], ValueError, "infinite.*row 1, column 0"),
        (np.ma.masked_equal([[0, 1], [2, 3]], 2), ValueError, "masked.*row 1, column 0"),
        (np.zeros((2, 2, 2)), ValueError, "2-D"),
        (np.zeros((0, 2)), ValueError, "empty|no rows"),
        (np.zeros((2, 0)), ValueError, "empty"),
        ([[0, 1], [2]], ValueError, "equal length"),
        ([[1j, 0]], TypeError, "complex"),
        ([["1", "2"]], TypeError, "text"),
    ],
)
def test_bad_points_are_named(call, X, error, message):
    with pytest.raises(error, match=message):
        call(X)


@pytest.mark.parametrize("weights", [[1, 0, 1], [1, -1, 1], [1, np.nan, 1], [1, np.inf, 1], [1, 1]])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weights must"):
        covey.agglomerate([[0], [1], [3]], weights=weights)


def test_unknown_names_list_the_choices():
    X = [[0], [1]]
    with pytest.raises(ValueError, match=r"unknown metric 'euclidian'.*euclidean"):
        covey.pdist(X, "euclidian")
    with pytest.raises(ValueError, match=r"unknown method 'wards'.*ward"):
        covey.agglomerate(X, "wards")
    with pytest.raises(ValueError, match=r"unknown algorithm.*low_memory"):
        covey.agglomerate(X, algorithm="fast")
    with pytest.raises(TypeError, match="no parameter 'q'"):
        covey.pdist(X, "minkowski", q=3)


@pytest.mark.parametrize("call", [covey.agglomerate, covey.affinity_propagation])
def test_exactly_one_input(call):
    with pytest.raises(ValueError, match="exactly one"):
        call()
    with pytest.raises(ValueError, match="X and distances"):
        call([[0]], distances=[[0]])


def test_a_matrix_that_cannot_fit_is_refused_beforehand():
    X = np.arange(3e6)[:, None]
    with pytest.raises(MemoryError, match=r"36 TB.*max_memory"):
        covey.pdist(X)
    with pytest.raises(MemoryError, match=r"TB.*max_memory"):
        covey.agglomerate(X, "average", algorithm="matrix")
    with pytest.raises(MemoryError, match=r"MB.*max_memory is 1 MB"):
        covey.affinity_propagation(X[:1000], algorithm="matrix", max_memory=1e6)


def test_joined_points_keep_their_magnitude():
    small, large = as_points([[0.25]]), as_points([[-1e200]])
    assert small.followed_by(small).magnitude == 0.25
    assert small.followed_by(large).magnitude == large.followed_by(small).magnitude == 1e200
