"""The array types that cross into kernels, and their allocation."""

import ctypes
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
# For each query, its neighbors and their distances, nearest first; (-1, inf) fills a lack. So the
# last distance is a lower bound on that of every point that is left out.
Lists: TypeAlias = tuple[Indices, Floats]
Names: TypeAlias = NDArray[Any]
# Names that came from a pandas index have its levels' names and types under this key of their
# dtype's metadata, which NumPy keeps through indexing, copying and pickling.
_INDEX = "index"
# Anything that holds a table of numbers: arrays, nested lists, frames, sparse matrices.
Table: TypeAlias = Any

# Points of these types are kept as they are.
NARROW_TYPES = tuple(map(np.dtype, ("float32", "float16", "int8", "uint8")))

_CACHE_LINE = 64


def aligned_empty(*shape: int) -> Floats:
    """An uninitialised array that starts on a cache line, so that vector loads never split."""
    buffer = np.empty(math.prod(shape) + _CACHE_LINE // 8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer.data))
    return np.ndarray(shape, np.float64, buffer, -address % _CACHE_LINE)


def contiguous(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """As a kernel can read it: the array itself, if it already is so."""
    array = np.asarray(array, dtype, "C")
    return array if array.flags.aligned else array.copy()


def index_levels(names: Names) -> list[dict[str, Any]] | None:
    about: Any = names.dtype.metadata
    return None if about is None else about.get(_INDEX)


def with_index_levels(names: Names, levels: list[dict[str, Any]]) -> Names:
    described = np.empty(names.shape, np.dtype(names.dtype.str, metadata={_INDEX: levels}))
    described[:] = names
    return described


def index_zeros(*shape: int) -> Indices:
    return np.zeros(shape, np.intp)


def index_full(*shape: int, fill: int) -> Indices:
    array = np.empty(shape, np.intp)
    array.fill(fill)
    return array


def index_range(n: int) -> Indices:
    return np.arange(n, dtype=np.intp)


def no_neighbors(n: int, k: int) -> Lists:
    return index_full(n, k, fill=-1), np.full((n, k), np.inf)


def run_starts(lengths: NDArray[Any]) -> Indices:
    return np.concatenate([[0], np.cumsum(lengths)], dtype=np.intp)


def runs(firsts: Indices, lengths: Indices) -> Indices:
    """One after another, the runs of whole numbers that start there."""
    starts = run_starts(lengths)
    return np.repeat(firsts - starts[:-1], lengths) + index_range(int(starts[-1]))


def renumbered(places: Indices, numbers: Indices) -> Indices:
    """``numbers[places]``, except that the place -1, which is none, stays -1."""
    return np.asarray(np.append(numbers, -1).take(places))


def ones_for_none(weights: Floats | None, n: int) -> Floats:
    return np.ones(n) if weights is None else weights


def least_in_groups(values: Floats, labels: Indices, n_groups: int) -> Indices:
    """The first row with each group's least value. No group may be empty."""
    least = np.full(n_groups + 1, np.inf)
    np.minimum.at(least, labels, values)
    rows = np.flatnonzero(values == least[labels])
    first = index_full(n_groups + 1, fill=len(labels))
    np.minimum.at(first, labels[rows], rows)
    return first[:-1]


def group_rows(labels: Indices, n_groups: int) -> tuple[Indices, Indices]:
    """``members[starts[g]:starts[g + 1]]`` are group g's rows, ascending; label -1 is left out."""
    counts = np.bincount(labels + 1, minlength=n_groups + 1)
    return np.argsort(labels, kind="stable")[counts[0] :], np.cumsum(counts) - counts[0]


def sorted_groups(labels: Indices) -> tuple[Indices, Indices, Indices]:
    """The rows whose labels are not negative, sorted by those; each one's group, numbered with no
    gap; and each group's label."""
    rows = np.flatnonzero(labels >= 0)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    is_first = np.diff(labels[rows], prepend=-1) > 0
    return rows, np.cumsum(is_first) - 1, labels[rows[is_first]]


def group_totals(labels: Indices, values: NDArray[Any], n_groups: int = 0) -> Floats:
    """Each group's values, added in order."""
    return np.bincount(labels, values, n_groups).astype(np.float64, copy=False)


def group_sizes(labels: Indices, n_groups: int) -> Indices:
    """Label -1 is left out."""
    return np.bincount(labels + 1, minlength=n_groups + 1)[1:]
