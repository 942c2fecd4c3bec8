"""save does to a path what opening it for writing would."""

import os
import stat
import tempfile
from pathlib import Path

import pytest

import covey

from samples import blobs, run_python

TREE = covey.agglomerate(blobs(9, 2))
posix = pytest.mark.skipif(os.name != "posix", reason="needs owners and pipes")
as_root = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs to be root")

AS_NOBODY = """
import os, zipfile, covey
tree = covey.agglomerate([[0], [1]])
tree.save({folder!r} + "/first")  # which imports all that it needs
if os.geteuid() == 0:
    os.seteuid(65534)
try:
    tree.save({folder!r} + "/file")
except PermissionError as error:
    print(error)
"""


@pytest.fixture
def open_folder():
    """One that another user can reach, as pytest's own are private."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


@posix
def test_a_read_only_file_stays(open_folder):
    (file := open_folder / "file").write_text("old")
    file.chmod(0o444)
    assert "Permission denied" in run_python(AS_NOBODY.format(folder=str(open_folder))).stdout
    assert file.read_text() == "old"


@as_root
def test_anothers_file_keeps_its_owner(open_folder):
    (file := open_folder / "file").write_text("old")
    file.chmod(0o666)
    os.chown(file, 1234, 5678)
    for save in (
        lambda: TREE.save(file),
        lambda: run_python(AS_NOBODY.format(folder=str(open_folder))),
    ):
        save()
        assert (file.stat().st_uid, file.stat().st_gid, file.stat().st_mode & 0o777) == (
            1234,
            5678,
            0o666,
        )
    assert covey.load(file).n_leaves == 2
    assert sorted(os.listdir(open_folder)) == ["file", "first"]


@posix
def test_a_file_with_two_names_keeps_both(tmp_path):
    (tmp_path / "one").write_text("old")
    os.link(tmp_path / "one", tmp_path / "two")
    TREE.save(tmp_path / "one")
    assert covey.load(tmp_path / "two").n_leaves == 9


@posix
def test_a_pipe_is_written_to_and_never_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(OSError, match="pipe"):
        TREE.save(pipe)  # which nobody reads
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        TREE.save(pipe)
        (tmp_path / "file").write_bytes(reader.read())
    assert stat.S_ISFIFO(pipe.stat().st_mode)
    assert covey.load(tmp_path / "file").n_leaves == 9


@posix
def test_a_writable_file_in_a_read_only_folder(open_folder):
    for name in ("first", "file"):
        (open_folder / name).touch()
        (open_folder / name).chmod(0o666)
    open_folder.chmod(0o555)
    assert not run_python(AS_NOBODY.format(folder=str(open_folder))).stdout
    assert covey.load(open_folder / "file").n_leaves == 2
