"""A damaged file gives a ValueError that names it, or the tree that it holds."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from covey import CFTree

from samples import blobs

FILE = Path(__file__).parents[1] / "birch" / "version_2.npz"
with np.load(FILE) as archive:
    ARRAYS = dict(archive)
MORE_ROWS = np.abs(blobs(300, 2))
MORE_ROWS /= np.linalg.norm(MORE_ROWS, axis=1, keepdims=True)  # as this tree takes them


def loaded_or_refused(path):
    try:
        return CFTree.load(path)
    except ValueError as error:
        message = str(error)
    assert message.startswith((f"{path} is truncated, damaged", "the tree was saved in a newer"))
    return None


def weight_and_sum(tree):
    parts = tree.features, tree.outliers
    return sum(np.append(part.weights.sum(), part.weights @ part.centroids) for part in parts)


@settings(max_examples=300)
@given(st.data())
def test_damaged_bytes(tmp_path, data):
    content = bytearray(FILE.read_bytes())
    for _ in range(data.draw(st.integers(1, 3))):
        at, length = (
            data.draw(st.integers(0, len(content) - 1)),
            data.draw(st.sampled_from([1, 1, 0, 9])),
        )
        content[at : at + length] = data.draw(st.binary(min_size=1, max_size=1))
    (tmp_path / "tree").write_bytes(content)
    if tree := loaded_or_refused(tmp_path / "tree"):
        assert_equal(tree.__getstate__(), ARRAYS)


@st.composite
def damaged(draw, array):
    if array.dtype.kind == "U":
        text, at = array.item(), draw(st.integers(0, len(array.item()) - 1))
        return text[:at] + draw(st.sampled_from(["", "0", "9", "-", "9" * 11])) + text[at + 1 :]
    if draw(st.booleans()):
        forms = [array.ravel()[1:], array[None], array.astype(str), array.T, np.empty(0)]
        return draw(st.sampled_from(forms))
    values = [0, -1, 1, 3, 2**40] + [np.nan, np.inf, 1e100] * (array.dtype.kind == "f")
    array = array.copy()
    array.flat[draw(st.integers(0, array.size - 1))] = draw(st.sampled_from(values))
    return array


@pytest.mark.parametrize("name", ARRAYS)
@given(data=st.data())
def test_damaged_arrays(tmp_path, name, data):
    arrays = ARRAYS | {name: data.draw(damaged(ARRAYS[name]))}
    np.savez(tmp_path / "tree.npz", **arrays)
    if tree := loaded_or_refused(tmp_path / "tree.npz"):
        for key in arrays.keys() - {"header"}:
            assert_array_equal(tree.__getstate__()[key], arrays[key])
        expected = weight_and_sum(tree) + np.append(len(MORE_ROWS), MORE_ROWS.sum(axis=0))
        assert_allclose(weight_and_sum(tree.insert(MORE_ROWS)), expected, rtol=1e-6)
        assert np.isfinite(tree.cluster(1).centers).all()
