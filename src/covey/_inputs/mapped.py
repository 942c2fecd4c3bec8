"""MappedTable: a read-only memory map, to which a result refers in place of a copy."""

import os
import zlib
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

# At a time, so that Ctrl-C can come between.
_SUMMED_BYTES = 1 << 26


def read_only_map(array: Any) -> "np.memmap[Any, Any] | None":
    """The one that an array is a view of, if any."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and array.mode == "r":
            return array
        array = array.base
    return None


def is_mapped(array: Any) -> bool:
    return read_only_map(array) is not None


class MappedTable:
    """A file's times do not show every write to it, so its cells are summed at each use."""

    def __init__(self, values: NDArray[Any], path: str | os.PathLike[str] | None) -> None:
        self._values, self.shape = values, values.shape
        self._path = path if path is not None and os.path.exists(path) else None
        self._file, self._checksum = self._identity(), self._summed()

    def _identity(self) -> tuple[int, int] | None:
        if self._path is None or not os.path.exists(self._path):
            return None
        about = os.stat(self._path)
        return about.st_ino, about.st_size

    def _summed(self) -> int:
        cells, checksum = self._values.reshape(-1).view(np.uint8), 0
        for start in range(0, len(cells), _SUMMED_BYTES):
            checksum = zlib.crc32(cells[start : start + _SUMMED_BYTES].data, checksum)
        return checksum

    def checked(self) -> NDArray[Any]:
        """The size comes first, as to read beyond the end of a file would end the process."""
        if self._identity() != self._file or self._summed() != self._checksum:
            raise ValueError(
                f"the points have changed since the call, as {self._path or 'their file'} has been "
                "written to, moved or deleted. Cluster them again; a result of np.array(X) keeps a "
                "copy of its own"
            )
        return self._values

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self
