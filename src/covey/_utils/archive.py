"""Files of named arrays, in NumPy's .npz form: written atomically, and never trusted when read."""

import contextlib
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from covey._utils.arguments import require
from covey._utils.arrays import contiguous
from covey._utils.files import FilePath, write_whole
from covey._utils.memory import Budget, format_bytes

Arrays: TypeAlias = dict[str, NDArray[Any]]
_Item = TypeVar("_Item")

# What reading a damaged archive can raise, between zipfile, NumPy and the checks of its contents.
_DAMAGE = (
    *(ValueError, TypeError, LookupError, AttributeError, EOFError, OSError, ArithmeticError),
    *(RuntimeError, MemoryError, SyntaxError, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)
# By method, the most bytes that one of the file can stand for.
_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
# The length of an axis of an array that has no cells, and so no bytes to vouch for it.
_MAX_UNUSED = 1 << 24
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


class _NewerFormatError(ValueError):
    pass


def require_known_version(version: int, newest: int, event: str) -> None:
    if version > newest:
        raise _NewerFormatError(
            f"{event} in a newer format, version {version}, and this covey reads up to version "
            f"{newest}; upgrade covey"
        )


def write(arrays: Arrays, path: FilePath, compress: bool = False) -> None:
    save: Any = np.savez_compressed if compress else np.savez
    write_whole(path, lambda file: save(file, **arrays))


def _bytes_held(archive: zipfile.ZipFile, file_size: int) -> int:
    """Those of its arrays, once each size that is claimed has been found to be possible."""
    members = archive.infolist()
    require(sum(m.compress_size for m in members) <= file_size, "it claims more than its length")
    for member in members:
        with archive.open(member) as stream:
            shape, _, dtype = _HEADER_READERS[npy.read_magic(stream)](stream)
            require(not dtype.hasobject, f"{member.filename} is a pickle")
            claimed = stream.tell() + math.prod(shape) * dtype.itemsize
        most = _EXPANSION[member.compress_type] * member.compress_size
        require(
            claimed == member.file_size <= most and max((*shape, 0)) <= max(claimed, _MAX_UNUSED),
            f"{member.filename} claims the shape {shape}, {format_bytes(claimed)}, which it lacks",
        )
    return sum(member.file_size for member in members)


def _array_in(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as stream:
        array = npy.read_array(stream, allow_pickle=False)
    return contiguous(array, array.dtype.newbyteorder("="))


@contextlib.contextmanager
def _blaming(path: FilePath, what: str) -> Iterator[None]:
    try:
        yield
    except _NewerFormatError:
        raise
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is truncated, damaged or not {what}: {cause}") from error


def read(path: FilePath, what: str, build: Callable[[Arrays], _Item], budget: Budget) -> _Item:
    """What `build` makes of the file's arrays. Whatever it raises is put down to the file."""
    with open(path, "rb") as file:
        with _blaming(path, what):
            archive = zipfile.ZipFile(file)
            need = _bytes_held(archive, os.fstat(file.fileno()).st_size)
        budget.require(need, f"loading {path}", "load it on a larger machine")
        with _blaming(path, what):
            names = archive.namelist()
            return build({name.removesuffix(".npy"): _array_in(archive, name) for name in names})
