"""The names of rows and columns, and the one rule that matches them. See docs/input.md."""

import contextlib
import re
from collections.abc import Callable, Hashable
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Indices, Names, Table, index_range
from covey._inputs.rounding import is_about
from covey._inputs.tables import is_frame

# Which names may differ, with the two sides still going by position: none of them, all of them
# together, or any of them, so long as the rest are in their places.
Renamed: TypeAlias = Literal["none", "all", "any"]

_MOST_SHOWN = 6
# What pandas, polars and R call the columns of a table that has no names, and from which number.
_AUTOMATIC_NAMES = (("{}", 0), ("column_{}", 0), ("column_{}", 1), ("V{}", 1))
_NUMERAL = re.compile(r" *-?\d+(\.\d*)? *")


def as_names(labels: Any) -> Names:
    return np.fromiter(labels, dtype=object, count=len(labels))


def _has_index(table: Table) -> bool:
    return hasattr(table, "axes") and hasattr(table, "to_numpy")


def row_names(table: Table) -> Names | None:
    """Those of `Bits`, or the index of a pandas frame or series unless it merely counts rows."""
    if hasattr(table, "n_bits"):
        return checked_names(table.names, len(table))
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


def _is_counted(names: Names, pattern: str = "{}", first: int = 0) -> bool:
    return all(str(name) == pattern.format(at) for at, name in enumerate(names, first))


def _is_automatic(names: Names) -> bool:
    return any(_is_counted(names, *style) for style in _AUTOMATIC_NAMES)


def _as_given(name: Any) -> Hashable:
    return name if isinstance(name, Hashable) else str(name)


def _as_written(name: Any) -> Hashable:
    """What a name has in common with its form in a file: 7 with "007", and a day with its date."""
    text = str(name).removesuffix(" 00:00:00")
    return Decimal(text) if _NUMERAL.fullmatch(text) else text


def _in_any_case(name: Any) -> Hashable:
    return _as_written(str(name).casefold())


def _some(names: Names) -> str:
    return f"[{', '.join(map(repr, names[:_MOST_SHOWN]))}{', ...' * (len(names) > _MOST_SHOWN)}]"


def name_order(
    own: Names | None, theirs: Names | None, argument: str, axis: str, renamed: Renamed = "none"
) -> Indices | None:
    """Where each of our names stands among an argument's, or None if they go by position."""
    if own is None or theirs is None:
        return None
    with contextlib.suppress(TypeError):  # pandas' NA refuses to be compared
        if own.tolist() == theirs.tolist():
            return None
    keys: list[Callable[[Any], Hashable]] = [_as_given, str, _as_written]
    if renamed != "none":  # or LON and LAT would go by position, as lat and lon
        keys.append(_in_any_case)
    for key in keys:
        position = {key(name): at for at, name in enumerate(theirs)}
        order, unmoved = (
            np.array([position.get(key(name), -1) for name in names], np.intp)
            for names in (own, theirs)
        )
        if np.array_equal(order, unmoved):
            return None
        if np.array_equal(np.sort(order), index_range(len(theirs))):
            return order

    if _is_automatic(own) or _is_automatic(theirs):
        return None
    is_lacking, is_foreign = order < 0, ~np.isin(unmoved, order)
    if renamed != "none" and is_lacking.all():
        return None
    if renamed == "any" and len(own) == len(theirs) and np.all(is_foreign | (order == unmoved)):
        return None
    if is_lacking.any():
        cause = f"it lacks {own[is_lacking.argmax()]!r}"
    else:
        cause = "it has others too" if is_foreign.any() else "some names repeat"
    raise ValueError(
        f"{argument} must have the {axis} {_some(own)}, not {_some(theirs)}: {cause}. Names are "
        "matched in any order; to go by position, pass an array"
    )


def names_to_match(
    present: Names | None, first: Names | None, theirs: Names | None
) -> Names | None:
    """Of rows that may have been renamed: their present names, if an argument has any of those."""
    if present is None or theirs is None or present is first:
        return first
    return first if set(map(str, present)).isdisjoint(map(str, theirs)) else present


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
    if columns is None:
        return None, None
    own = as_names(range(len(columns))) if rows is None else rows
    order = name_order(own, columns, argument, "columns", "any") if _has_index(table) else None
    # An axis that runs 0, 1, 2 beside one that runs 2, 0, 1 may be named so, or just be counted.
    if order is not None and (rows is None or _is_counted(columns)):
        order = order if _signs_of_order(values[:, order]) > _signs_of_order(values) else None
    if rows is None and order is None:
        return None if columns.tolist() == own.tolist() else columns, None
    return own, order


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
