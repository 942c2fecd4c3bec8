from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal

from covey import CFTree

from reference.birch import check_invariants
from samples import blobs

# Written by the first release from FIXTURE_ROWS, with the columns a and b. Never write it again.
VERSION_1 = Path(__file__).with_name("version_1.npz")
FIXTURE_ROWS = np.column_stack([np.arange(400.0) ** 2 % 101, np.arange(400.0) * 7 % 53])


def saved(tree, path):
    tree.save(path)
    with np.load(path) as archive:
        return dict(archive)


@pytest.mark.parametrize("first", [0, 1, 3000])
def test_a_break_changes_no_bit(first, tmp_path):
    X, options = blobs(6000, 3), {"max_entries": 200, "outlier_fraction": 0.3, "branching": 5}
    CFTree(**options).insert(X[:first]).save(tmp_path / "half")
    resumed = CFTree.load(tmp_path / "half").insert(X[first:])
    assert_equal(saved(resumed, tmp_path / "a"), saved(CFTree(**options).insert(X), tmp_path / "b"))
    assert {path.name for path in tmp_path.iterdir()} == {"half", "a", "b"}


def test_version_1_opens_whole(tmp_path):
    tree = CFTree.load(VERSION_1)
    assert len(tree.outliers) > 0
    with np.load(VERSION_1) as original:
        assert_equal(saved(tree, tmp_path / "again"), dict(original))
    tree.insert(pd.DataFrame(FIXTURE_ROWS[:, ::-1], columns=["b", "a"]))
    check_invariants(saved(tree, tmp_path / "more"), np.tile(FIXTURE_ROWS, (2, 1)), np.ones(800))


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def half_written(file, **arrays):
        file.write(b"PK")
        raise OSError("disk full")

    CFTree().insert([[1]]).save(tmp_path / "tree")
    monkeypatch.setattr(np, "savez", half_written)
    with pytest.raises(OSError, match="disk full"):
        CFTree().save(tmp_path / "tree")
    assert [CFTree.load(path).n_seen for path in tmp_path.iterdir()] == [1]


@pytest.mark.parametrize("size", [0, 3, 500, -1])
def test_a_truncated_file(size, tmp_path):
    (tmp_path / "tree").write_bytes(VERSION_1.read_bytes()[:size])
    with pytest.raises(ValueError, match="truncated"):
        CFTree.load(tmp_path / "tree")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "newer format"), ({"header": np.array([Trap()])}, "damaged")],
)
def test_a_newer_or_pickled_file(change, message, tmp_path):
    with np.load(VERSION_1) as original:
        np.savez(tmp_path / "tree.npz", **(dict(original) | change))
    with pytest.raises(ValueError, match=message):
        CFTree.load(tmp_path / "tree.npz")


def load_or_refuse(path):
    try:
        tree = CFTree.load(path)
    except ValueError as error:
        assert str(error).startswith((str(path), "the tree was saved"))  # noqa: PT017
    else:
        assert np.isfinite(tree.insert(FIXTURE_ROWS).cluster(1).centers).all()


@given(st.data())
def test_damaged_bytes_never_crash(tmp_path, data):
    content = bytearray(VERSION_1.read_bytes())
    for _ in range(3):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    (tmp_path / "tree").write_bytes(content)
    load_or_refuse(tmp_path / "tree")


@pytest.mark.parametrize("name", CFTree().__getstate__())
@given(data=st.data())
def test_damaged_arrays_never_crash(tmp_path, name, data):
    with np.load(VERSION_1) as original:
        arrays = dict(original)
    array = arrays[name].copy()
    if name == "header":
        text, at = array.item(), data.draw(st.integers(0, len(array.item()) - 1))
        array = (
            text[:at]
            + data.draw(st.sampled_from(["", "0", "9", "-", "99999999999"]))
            + text[at + 1 :]
        )
    elif data.draw(st.booleans()):
        values = [0, -1, 1, 3, 2**40] + [np.nan, np.inf, 1e100] * (array.dtype.kind == "f")
        array.flat[data.draw(st.integers(0, array.size - 1))] = data.draw(st.sampled_from(values))
    else:
        array = data.draw(
            st.sampled_from(
                [array.ravel()[1:], array[None], array.astype(str), array.T, np.empty(0)]
            )
        )
    np.savez(tmp_path / "tree.npz", **(arrays | {name: array}))
    load_or_refuse(tmp_path / "tree.npz")
