"""Turning whatever holds a table of numbers into a plain array."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._inputs.frames import Frame
from covey._inputs.labelled import labelled
from covey._inputs.sparse import checked_sparse, is_sparse
from covey._utils.arrays import Floats, Table, contiguous
from covey._utils.memory import Budget
from covey._utils.vectors import is_ready

_MISSING_TYPES = ("NoneType", "NAType", "NaTType", "MaskedConstant")


def as_numbers(table: Table, name: str) -> NDArray[Any]:
    """An array of real numbers, in its own dtype and layout, with NaN for every missing cell."""
    if type(table) is np.ndarray and table.dtype.kind in "biuf":
        return table
    table = labelled(table).values
    if isinstance(table, Frame):
        return _frame_numbers(table, name)
    if is_sparse(table):
        need = 8 * np.prod(table.shape, dtype=float)
        if not Budget.of(None).fits(need):
            raise MemoryError(f"{name} is too large to make dense; reduce its dimensions first")
        table = checked_sparse(table, name).toarray()
    try:
        if isinstance(table, (list, tuple)) and np.ma.MaskedArray in map(type, table):
            table = np.ma.array(table)
        array = np.asarray(table)
    except ValueError as error:
        raise ValueError(f"{name} must be a table with rows of equal length") from error
    if isinstance(table, np.ma.MaskedArray) and np.ma.is_masked(table):
        return np.where(table.mask, np.nan, _real(array, name))
    return _real(array, name)


def as_floats(table: Table, name: str) -> Floats:
    """A float64 array that kernels can read; the input itself when it already is one."""
    return table if is_ready(table) else contiguous(as_numbers(table, name), np.float64)


def is_missing_type(kind: type) -> bool:
    return kind.__name__ in _MISSING_TYPES


def is_missing(cell: Any) -> bool:
    return is_missing_type(type(cell)) or bool(cell != cell)


def is_number_type(kind: type) -> bool:
    return issubclass(kind, Real | Decimal | np.bool_)


def _frame_numbers(frame: Frame, name: str) -> NDArray[Any]:
    if (block := frame.block()) is not None:
        return block
    if frame.columns is None:
        return _real(frame.column(0).values, name)
    columns = []
    for at, title in enumerate(frame.columns):
        columns.append(_real(frame.column(at).values, f"column {title!r} of {name}"))
        if columns[-1].ndim != 1:
            raise TypeError(f"column {title!r} of {name} holds lists; pass that column alone")
    return np.column_stack(columns) if columns else np.empty(frame.shape)


def _real(array: NDArray[Any], name: str) -> NDArray[Any]:
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "c":
        raise TypeError(f"{name} holds complex numbers; pass real and imaginary parts as columns")
    if array.dtype.kind == "O":
        kinds = set(map(type, array.flat))
        missing = set(filter(is_missing_type, kinds))
        others = [kind for kind in kinds - missing if not is_number_type(kind)]
        if not others:
            cells = (np.nan if type(cell) in missing else cell for cell in array.flat)
            return np.fromiter(cells, np.float64, array.size).reshape(array.shape)
        if any(issubclass(kind, list | tuple | np.ndarray) for kind in others):
            raise TypeError(
                f"{name} holds lists; they must be equally long, with none missing, and be the "
                "only column"
            )
        found = min(kind.__name__ for kind in others)
    else:
        found = "text" if array.dtype.kind in "SUT" else str(array.dtype)
    found = "text" if found == "str" else found
    hint = "; points may have text under 'gower' or 'hamming', or be objects under a function"
    raise TypeError(
        f"{name} must hold real numbers, not {found}; drop or encode what is not"
        + hint * (found == "text")
    )
