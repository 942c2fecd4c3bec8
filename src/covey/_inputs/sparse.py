"""The one check of a sparse matrix. SciPy's routines trust its arrays, which anyone can edit."""

from typing import Any

import numpy as np

from covey._inputs.rounding import is_about
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Names, Table


def is_sparse(table: Table) -> bool:
    return hasattr(table, "tocsr")


def _integers(array: Any, name: str, length: int) -> Any:
    array = np.asarray(array)
    is_list = array.shape == (length,) and array.dtype.kind in "iu"
    require(is_list, f"its {name} must be {length} integers, not {array.dtype} {array.shape}")
    return array


def _check_range(places: Any, axis: str, count: int) -> None:
    if len(places):
        for place in (places.min(), places.max()):
            require(0 <= place < count, f"it has the {axis} index {place}, but {count} {axis}s")


def _data(matrix: Table, ndim: int) -> Any:
    data = np.asarray(matrix.data)
    is_numbers = data.ndim == ndim and data.dtype.kind in "biufc"
    require(is_numbers, f"its data must be {ndim}-D numbers, not {data.dtype} {data.shape}")
    return data


def _compressed(matrix: Table) -> tuple[Any, ...]:
    data, axis = _data(matrix, 3 if matrix.format == "bsr" else 1), "column"
    height, width = matrix.shape if matrix.ndim == 2 else (1, *matrix.shape)
    if matrix.format == "csc":
        height, width, axis = width, height, "row"
    elif matrix.format == "bsr":
        tall, wide = data.shape[1:]
        require(tall and wide and not (height % tall or width % wide), "its blocks do not tile it")
        height, width, axis = height // tall, width // wide, "block column"
    starts = _integers(matrix.indptr, "indptr", height + 1)
    places = _integers(matrix.indices, "indices", len(data))
    require(
        starts[0] == 0 and np.all(starts[:-1] <= starts[1:]) and starts[-1] <= len(data),
        f"its indptr must run from 0 to at most {len(data)}, and never fall",
    )
    _check_range(places[: starts[-1]], axis, width)
    return data, places, starts


def _coordinates(matrix: Table) -> tuple[Any, ...]:
    data, given = _data(matrix, 1), getattr(matrix, "coords", None) or (matrix.row, matrix.col)
    coordinates = tuple(_integers(places, "coordinates", len(data)) for places in given)
    require(len(coordinates) == matrix.ndim, "it needs coordinates for each axis")
    for axis, places in enumerate(coordinates):
        _check_range(places, "column" if axis else "row", matrix.shape[axis])
    return data, coordinates


def _diagonals(matrix: Table) -> tuple[Any, ...]:
    data = _data(matrix, 2)
    offsets = _integers(matrix.offsets, "offsets", len(data))
    is_inside = (-matrix.shape[0] < offsets) & (offsets < matrix.shape[1])
    return data[is_inside], offsets[is_inside]


_CHECKED_ARRAYS = {"coo": _coordinates, "dia": _diagonals} | dict.fromkeys(
    ("csr", "csc", "bsr"), _compressed
)


def _rebuilt(matrix: Table) -> Table:
    from scipy.sparse import issparse  # which whoever has such a matrix has loaded

    if not issparse(matrix):
        matrix = matrix.tocsr()
    elif matrix.format == "lil":
        lengths = list(map(len, matrix.rows))
        is_even = len(lengths) == matrix.shape[0] and lengths == list(map(len, matrix.data))
        require(is_even, "its rows and its data must be lists of the same lengths")
        matrix = matrix.tocsr()
    elif matrix.format == "dok":
        matrix = matrix.tocoo()
    return type(matrix)(_CHECKED_ARRAYS[matrix.format](matrix), shape=matrix.shape)


def checked_sparse(matrix: Table, name: str) -> Table:
    """A sound matrix of the same entries, which may share the user's arrays.

    It has none of the original's cached claims, such as sorted indices. The zeros that pad the
    blocks of a BSR matrix are not entries.
    """
    try:
        sound = _rebuilt(matrix)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{name} is a damaged sparse matrix: {error}") from error
    if sound.format == "bsr" and sound.blocksize != (1, 1):
        sound = sound.tocsr()
        sound.eliminate_zeros()
    return sound


def summed_entries(checked: Table) -> Table:
    """A CSR copy with each place once, in order. Repeated entries are summed, and zeros stay."""
    rows = checked.tocsr(copy=True)
    rows.sum_duplicates()
    return rows


def each_cell_once(
    cells: Indices, values: Floats, width: int, argument: str, names: Names | None = None
) -> tuple[Indices, Floats]:
    """The rising cells of a matrix of pairs, with their values. Those of one cell must agree."""
    order = np.lexsort((values, cells))
    cells, values = cells[order], values[order]
    again = np.flatnonzero(np.diff(cells) == 0)
    if not is_about(values[again], values[again + 1]):
        at = next(at for at in again if not is_about(values[at], values[at + 1]))
        ends = [
            end if names is None else names.tolist()[end] for end in divmod(int(cells[at]), width)
        ]
        raise ValueError(
            f"{argument} holds the pair ({ends[0]!r}, {ends[1]!r}) twice, as {values[at]} and as "
            f"{values[at + 1]}; keep one of them"
        )
    return np.delete(cells, again + 1), np.delete(values, again + 1)


def each_pair_once(checked: Table, argument: str) -> Table:
    """A matrix of distances or similarities as CSR, in order. Unlike points, pairs never add up."""
    rows = checked.tocsr()
    if rows.has_canonical_format and (checked.format != "coo" or rows.nnz == checked.nnz):
        return rows
    if (rows := summed_entries(rows)).nnz == checked.nnz:
        return rows
    stored, width = checked.tocoo(), checked.shape[1]
    cells = stored.row.astype(np.intp) * width + stored.col
    cells, values = each_cell_once(cells, stored.data.astype(np.float64), width, argument)
    return type(rows)((values, np.divmod(cells, width)), shape=checked.shape)
