"""A damaged, foreign or crafted file gives a clear error, or a result that is safe to use."""

import io
import json
import pickle
import struct
import tracemalloc
import warnings
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import covey
from covey._utils.saving import FORMAT_VERSION

from released.make import CASES, SAVED, answers_of

REFUSAL = "is truncated, damaged or not a result that covey saved"


@pytest.fixture
def path(tmp_path):
    CASES["cut_ward"][0]().save(tmp_path / "file.npz")
    return tmp_path / "file.npz"


def arrays_in(path):
    with np.load(path) as archive:
        return dict(archive)


@settings(max_examples=300)
@given(st.data())
def test_damaged_bytes(path, data):
    content, at = bytearray(path.read_bytes()), data.draw(st.integers(0, path.stat().st_size - 1))
    content[at : at + data.draw(st.sampled_from([1, 0, 9, 10**6]))] = data.draw(
        st.binary(max_size=1)
    )
    (damaged := path.with_name("damaged")).write_bytes(content)
    try:
        loaded = covey.load(damaged)
    except ValueError as error:
        loaded = str(error)
    if isinstance(loaded, str):
        assert loaded.startswith(f"{damaged} {REFUSAL}")
    else:
        assert answers_of("cut_ward", loaded) == answers_of("cut_ward", covey.load(path))


def test_foreign_files(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    np.savez(tmp_path / "arrays.npz", X=np.eye(2))
    np.savez(tmp_path / "objects.npz", result=np.array([Trap()]), format_version=FORMAT_VERSION)
    np.savez(tmp_path / "number.npz", result=np.frombuffer(b"7", "u1"), format_version=5)
    np.save(tmp_path / "array.npy", np.eye(2))
    (tmp_path / "pickle").write_bytes(pickle.dumps(Trap()))
    (tmp_path / "empty").touch()
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("text", "words of some length")
    for file in list(tmp_path.iterdir()):
        with pytest.raises(ValueError, match=REFUSAL):
            covey.load(file)
    with pytest.raises(FileNotFoundError):
        covey.load(tmp_path / "sprung")


def test_a_newer_file(path):
    np.savez(path, **arrays_in(path) | {"format_version": FORMAT_VERSION + 1, "result": 0})
    with pytest.raises(ValueError, match=r"^the file was saved in a newer format.*upgrade covey"):
        covey.load(path)


@pytest.mark.parametrize("load", [covey.load, covey.CFTree.load])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("zip_agrees", [False, True])
def test_a_huge_claim_is_refused_before_it_is_allocated(tmp_path, load, compression, zip_agrees):
    header = io.BytesIO()
    about = {"descr": "<f8", "fortran_order": False, "shape": (2**28,)}
    np.lib.format.write_array_header_1_0(header, about)
    with zipfile.ZipFile(path := tmp_path / "file", "w", compression) as archive:
        archive.writestr("0.npy", header.getvalue())
    if zip_agrees:
        content = bytearray(path.read_bytes())
        struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, header.tell() + 2**31)
        path.write_bytes(content)
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"claims the shape \(268435456,\), 2.15 GB"):
        load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_a_file_that_unpacks_beyond_the_budget(path):
    np.savez_compressed(path, **arrays_in(path), padding=np.zeros(10**6))
    with pytest.raises(MemoryError, match=r"needs 8.*MB, but max_memory is 1 MB"):
        covey.load(path, max_memory=1e6)
    assert covey.load(path).n_clusters


def array_damages(array):
    yield from (array[1:], array[..., 1:], array[None], array[:0], array.astype(np.float32))
    for value in (-2, 0, 2**40) + (np.nan, np.inf) * (array.dtype.kind == "f"):
        edited = array.copy()
        edited.flat[-1:] = np.array(value).astype(array.dtype)
        yield edited


def state_damages(value):
    """Each with one value replaced."""
    if isinstance(value, dict):
        ((tag, content),) = value.items()
        yield from ({tag: other} for other in state_damages(content))
        yield None
    elif isinstance(value, list):
        is_field = len(value) == 2 and isinstance(value[0], str)
        for at in range(is_field, len(value)):
            yield from (
                [*value[:at], other, *value[at + 1 :]] for other in state_damages(value[at])
            )
    elif isinstance(value, str):
        yield from ["0", "3"] if value.isdigit() else ["gower", "cosine", "ward"]
    else:
        yield from [{"array": "1"}] if value is None else [0, 2**40]


def damages(arrays):
    for name in sorted(arrays.keys() - {"result", "format_version"}):
        yield from ({name: array} for array in array_damages(arrays[name]))
    for state in state_damages(json.loads(arrays["result"].tobytes())):
        yield {"result": np.frombuffer(json.dumps(state).encode(), np.uint8)}


@pytest.mark.parametrize("name", SAVED)
def test_crafted_contents(name, tmp_path, rng):
    """With a bounds-checked build, an IndexError would show a kernel reading beyond an array."""
    CASES[name][0]().save(path := tmp_path / "file.npz")
    arrays, refused = arrays_in(path), 0
    cases = list(damages(arrays))
    for at in rng.permutation(len(cases))[:40]:
        np.savez(path, **arrays | cases[at])
        try:
            item = covey.load(path)
        except ValueError:
            refused += 1
            continue
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            cut = item.cut(n_clusters=4) if isinstance(item, covey.Dendrogram) else item
            if vars(item).get("dendrogram", True):  # which BIRCH need not have
                answers_of(name, item)
            if isinstance(cut, covey.TreeClustering):
                cut.to_frame(silhouette=True), cut.dendrogram, cut.stability(1)
    assert refused
