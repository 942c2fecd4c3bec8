import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal

from covey import CFTree

from reference.birch import check_invariants
from samples import blobs

# Written by the first release from FIXTURE_ROWS, with the columns a and b. Never write it again.
VERSION_1 = Path(__file__).with_name("version_1.npz")
# Likewise, under cosine and with 1 added.
VERSION_2 = Path(__file__).with_name("version_2.npz")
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
    with np.load(VERSION_1) as archive:
        original, again = dict(archive), saved(tree, tmp_path / "again")
    header = json.loads(original.pop("header").item())
    header["settings"]["metric"] = "euclidean"
    assert json.loads(again.pop("header").item()) == header
    assert_equal(again, original | {"format_version": 2})
    tree.insert(pd.DataFrame(FIXTURE_ROWS[:, ::-1], columns=["b", "a"]))
    check_invariants(saved(tree, tmp_path / "more"), np.tile(FIXTURE_ROWS, (2, 1)), np.ones(800))


def test_version_2_opens_whole(tmp_path):
    tree = CFTree.load(VERSION_2)
    with np.load(VERSION_2) as original:
        assert_equal(saved(tree, tmp_path / "again"), dict(original))
    rows = np.tile(FIXTURE_ROWS + 1, (2, 1))
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    check_invariants(saved(tree.insert(rows[:400]), tmp_path / "more"), units, np.ones(800))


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
    [({"format_version": 3}, "newer format"), ({"header": np.array([Trap()])}, "damaged")],
)
def test_a_newer_or_pickled_file(change, message, tmp_path):
    with np.load(VERSION_1) as original:
        np.savez(tmp_path / "tree.npz", **(dict(original) | change))
    with pytest.raises(ValueError, match=message):
        CFTree.load(tmp_path / "tree.npz")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400], ids=oct)
def test_saving_over_a_file_keeps_its_mode(mode, tmp_path):
    path = tmp_path / "tree"
    path.touch()
    path.chmod(mode)
    CFTree().insert([[1]]).save(path)
    assert (path.stat().st_mode & 0o777, CFTree.load(path).n_seen) == (mode, 1)
