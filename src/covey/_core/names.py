"""The names of rows and columns, and the one rule that matches them. See docs/input.md."""

import contextlib
import re
from collections.abc import Hashable
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Indices, Names, Table, identity
from covey._core.rounding import is_about
from covey._core.tables import is_frame

# How many names may differ for two sides still to go by position. A shared name may never move.
Renamed: TypeAlias = Literal["none", "all", "any"]

_MOST_SHOWN = 6
_NUMERAL = re.compile(r" *-?\d+(\.\d*)? *")


def as_names(labels: Any) -> Names:
    return np.fromiter(labels, dtype=object, count=len(labels))


def _has_index(table: Table) -> bool:
    return hasattr(table, "axes") and hasattr(table, "to_numpy")


def row_names(table: Table) -> Names | None:
    """The index of a pandas frame or series, unless it merely counts the rows."""
    if not _has_index(table):
        return None
    index = table.index
    counts = index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
    return None if counts else as_names(index)


def column_names(table: Table) -> Names | None:
    return as_names(table.columns) if is_frame(table) else None


def checked_names(names: Any, count: int) -> Names | None:
    """A result's `names`, to which any sequence may have been assigned."""
    if names is None:
        return None
    if len(names) != count:
        raise ValueError(f"names must have a name for each of {count} rows, not {len(names)}")
    if isinstance(names, dict):
        return as_names([names[row] for row in range(count)])
    return names if isinstance(names, np.ndarray) and names.ndim == 1 else as_names(names)


def _only_counts(names: Names) -> bool:
    return all(isinstance(name, int | np.integer) and name == at for at, name in enumerate(names))


def _as_given(name: Any) -> Hashable:
    return name if isinstance(name, Hashable) else str(name)


def _as_number(name: Any) -> Hashable:
    return Decimal(text) if _NUMERAL.fullmatch(text := str(name)) else text


def _some(names: Names) -> str:
    return f"[{', '.join(map(repr, names[:_MOST_SHOWN]))}{', ...' * (len(names) > _MOST_SHOWN)}]"


def name_order(
    own: Names | None, theirs: Names | None, argument: str, axis: str, renamed: Renamed = "none"
) -> Indices | None:
    """Where each of our names stands among an argument's, or None if they go by position.

    A CSV's header and a saved model hold names as text, so 7 matches "7", and failing that "007".
    """
    if own is None or theirs is None:
        return None
    with contextlib.suppress(TypeError):  # pandas' NA refuses to be compared
        if own.tolist() == theirs.tolist():
            return None
    for key in (_as_given, str, _as_number):
        position = {key(name): at for at, name in enumerate(theirs)}
        order, unmoved = (
            np.array([position.get(key(name), -1) for name in names], np.intp)
            for names in (own, theirs)
        )
        if np.array_equal(order, unmoved):
            return None
        if np.array_equal(np.sort(order), identity(len(theirs))):
            return order

    if _only_counts(own) or _only_counts(theirs):
        return None
    is_lacking = order < 0
    if renamed != "none" and is_lacking.all():
        return None
    if renamed == "any" and len(own) == len(theirs) and np.all(is_lacking | (order == unmoved)):
        return None
    if is_lacking.any():
        cause = f"it lacks {own[is_lacking.argmax()]!r}"
    else:
        cause = "it has others too" if len(set(order)) < len(position) else "some names repeat"
    raise ValueError(
        f"{argument} must have the {axis} {_some(own)}, not {_some(theirs)}: {cause}. Names are "
        "matched in any order; to go by position, pass an array"
    )


def by_row(values: NDArray[Any], table: Table, names: Names | None, argument: str) -> NDArray[Any]:
    """The values of a row-wise argument, `table`, in the order of the rows with these names."""
    order = None if names is None else name_order(names, row_names(table), argument, "rows")
    return values if order is None else values[order]


def _signs_of_order(square: NDArray[Any]) -> tuple[bool, bool]:
    return is_about(square, square.T), is_about(np.diagonal(square), square[0, 0])


def square_names(
    values: NDArray[Any], table: Table, argument: str
) -> tuple[Names | None, Indices | None]:
    """The names of a square frame's rows, and the order that makes its columns follow them."""
    rows, columns = row_names(table), column_names(table)
    if rows is not None or columns is None:
        return rows, name_order(rows, columns, argument, "columns", "any")
    numbers = as_names(range(len(columns)))
    order = name_order(numbers, columns, argument, "columns") if _has_index(table) else None
    # Rows 0, 1, 2 under the columns 2, 0, 1 may be named so or just counted; only the cells tell.
    if order is not None and _signs_of_order(values[:, order]) > _signs_of_order(values):
        return numbers, order
    return None if _only_counts(columns) else columns, None


def by_row_and_column(
    values: NDArray[Any], table: Table, names: Names | None, argument: str
) -> tuple[NDArray[Any], Names | None]:
    """A square argument's values with both axes in the order of `names`, or else of its own rows,
    and those names."""
    own, columns = square_names(values, table, argument)
    rows = name_order(names, own, argument, "rows")
    if rows is not None:
        return values[np.ix_(rows, rows if columns is None else columns[rows])], names
    return values if columns is None else values.take(columns, axis=1), own
