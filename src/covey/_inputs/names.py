"""The names of rows and columns, and the one rule that matches them. See docs/input.md."""

import contextlib
import itertools
import re
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey._inputs.rounding import is_about
from covey._utils.arrays import Indices, Names, index_levels, index_range, with_index_levels

# Which names may differ, with the two sides still going by position: none of them, none but in
# their case, all of them together, or any of them, so long as the rest are in their places.
Renamed: TypeAlias = Literal["none", "case", "all", "any"]

_MAX_SHOWN = 6
# What pandas, polars and R call the columns of a table that has no names, and from which number.
_AUTOMATIC_NAMES = (("{}", 0), ("column_{}", 0), ("column_{}", 1), ("V{}", 1))
_NUMERAL = re.compile(r" *-?\d+(\.\d*)? *")
_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def _levels(index: Any) -> list[dict[str, Any]]:
    """What a pandas index is beside its labels, in plain values."""
    levels = []
    for name, level in zip(index.names, getattr(index, "levels", [index]), strict=True):
        levels.append({"name": name, "dtype": str(level.dtype)})
        if hasattr(level.dtype, "categories"):
            levels[-1] |= {"categories": list(level.categories), "ordered": level.ordered}
    return levels


def as_names(labels: Any) -> Names:
    names = np.fromiter(labels, dtype=object, count=len(labels))
    return with_index_levels(names, _levels(labels)) if hasattr(labels, "nlevels") else names


def listed_names(labels: Iterable[Any] | None) -> Names | None:
    """Of a `names` argument, which may have no length. A pandas index keeps its levels."""
    if labels is None:
        return None
    return as_names(labels if hasattr(labels, "nlevels") else list(labels))


def counting_names(n: int, levels: list[dict[str, Any]] | None = None) -> Names:
    """Those of an index that runs 0, 1, 2. They are matched like any, but a result shows none."""
    return with_index_levels(index_range(n), levels or [{"name": None, "dtype": "int64"}])


def index_names(index: Any) -> Names:
    counts = index.dtype.kind in "iu" and not index.hasnans
    if counts and np.array_equal(index, np.arange(len(index))):
        return counting_names(len(index), _levels(index))
    return as_names(index)


def is_counting(names: Names | None) -> bool:
    return names is not None and names.dtype.kind == "i" and index_levels(names) is not None


def shown(names: Names | None) -> Names | None:
    return None if is_counting(names) else names


def or_counting(present: Names | None, first: Names | None) -> Names | None:
    """A result's public names; or with none, those that it does not show."""
    return first if present is None and is_counting(first) else present


def joined_names(parts: list[Names]) -> Names:
    """Of frames that follow one another, as `pandas.concat` gives them."""
    names = np.concatenate(parts)
    levels = index_levels(parts[0])
    if is_counting(parts[0]) and np.array_equal(names, index_range(len(names))):
        return counting_names(len(names), levels)
    return with_index_levels(names.astype(object), levels) if levels else names


def on_one_line(name: Any) -> str:
    """For figures, and for formats that have no way to write a line break."""
    return _LINE_BREAK.sub(" ", str(name))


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


def is_automatic(names: Names) -> bool:
    return is_counting(names) or any(_is_counted(names, *style) for style in _AUTOMATIC_NAMES)


def _as_given(name: Any) -> Hashable:
    return name if isinstance(name, Hashable) else str(name)


def _as_written(name: Any) -> Hashable:
    """What a name has in common with its form in a file: 7 with "007", and a day with its date."""
    text = str(name).removesuffix(" 00:00:00")
    return Decimal(text) if _NUMERAL.fullmatch(text) else text


def _in_any_case(name: Any) -> Hashable:
    return _as_written(str(name).casefold())


def _some(names: Names) -> str:
    return f"[{', '.join(map(repr, names[:_MAX_SHOWN]))}{', ...' * (len(names) > _MAX_SHOWN)}]"


def name_order(
    own: Names | None, theirs: Names | None, argument: str, axis: str, renamed: Renamed = "none"
) -> Indices | None:
    """Where each of our names stands among an argument's, or None if they go by position."""
    if own is None or theirs is None or (is_counting(own) and is_counting(theirs)):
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

    if is_automatic(own) or is_automatic(theirs):
        return None
    is_lacking, is_foreign = order < 0, ~np.isin(unmoved, order)
    if renamed in ("all", "any") and is_lacking.all():
        return None
    if renamed == "any" and len(own) == len(theirs) and np.all(is_foreign | (order == unmoved)):
        return None
    if is_lacking.any():
        cause = f"it lacks {own[is_lacking.argmax()]!r}"
    else:
        cause = "it has others too" if is_foreign.any() else "some names repeat"
    raise ValueError(
        f"{argument} must have the {axis} {_some(own)}, not {_some(theirs)}: {cause}. Names are "
        "matched in any order; to go by position, pass an array, as from .to_numpy()"
    )


def places_among(own: Names, theirs: Names, argument: str) -> Indices:
    """Where each of our names stands among an argument's, or -1. Either side may have others."""
    if is_counting(own) and is_counting(theirs):
        return np.where(own < len(theirs), own, -1).astype(np.intp)
    with contextlib.suppress(TypeError):  # pandas' NA refuses to be compared
        if own.tolist() == theirs.tolist():
            return index_range(len(own))
    for key in (_as_given, str, _as_written):
        ours, position = list(map(key, own)), dict(zip(map(key, theirs), itertools.count()))
        places = np.fromiter(map(position.get, ours, itertools.repeat(-1)), np.intp, len(own))
        if places.max(initial=-1) >= 0:
            if len(position) < len(theirs) or len(set(ours)) < len(ours):
                raise ValueError(f"rows are matched to {argument} by name, but some names repeat")
            break
    return places


def names_to_match(
    present: Names | None, first: Names | None, theirs: Names | None
) -> Names | None:
    """Of rows that may have been renamed: their present names, if an argument has any of those."""
    if present is None or theirs is None or present is first:
        return first
    if is_counting(first) and is_counting(theirs):
        return first
    return first if set(map(str, present)).isdisjoint(map(str, theirs)) else present


def columns_as_rows(rows: Names | None, columns: Names | None) -> Indices | None:
    """The order that makes a square table's columns follow its rows, if they have the same names
    in another."""
    with contextlib.suppress(ValueError):
        return name_order(rows, columns, "", "")
    return None


def _signs_of_order(square: NDArray[Any]) -> tuple[bool, bool]:
    return is_about(square, square.T), is_about(np.diagonal(square), square[0, 0])


def square_names(
    values: NDArray[Any], rows: Names | None, columns: Names | None, argument: str
) -> tuple[Names | None, Indices | None]:
    """The names of a square frame's rows, and the order that makes its columns follow them."""
    if rows is None or columns is None:
        return rows if columns is None else columns, None
    order = name_order(rows, columns, argument, "columns", "any")
    # An axis that runs 0, 1, 2 beside one that runs 2, 0, 1 may be named so, or just be counted.
    if order is not None and (is_counting(rows) or _is_counted(columns)):
        order = order if _signs_of_order(values[:, order]) > _signs_of_order(values) else None
    if is_counting(rows) and order is None and columns.tolist() != rows.tolist():
        return columns, None
    return rows, order


def in_order_of(
    square: Any, own: Names | None, names: Names | None, argument: str
) -> tuple[Any, Names | None]:
    """A square matrix whose axes both have its `own` names, in the order of `names` if those match
    them, and its names then."""
    rows = name_order(names, own, argument, "rows")
    if rows is None:
        return square, own
    return square[np.ix_(rows, rows)], names
