"""The other forms of a matrix of distances or similarities: a list of pairs, and one triangle."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._inputs.frames import Frame
from covey._inputs.labelled import Labelled, is_frame, labelled
from covey._inputs.lookalikes import refuse_column_of_names
from covey._inputs.names import as_names, counting_names, is_automatic, is_counting, shown
from covey._inputs.rounding import HALF_SHARE, is_about
from covey._inputs.sparse import each_cell_once
from covey._inputs.tables import as_floats, is_missing
from covey._utils.arrays import Floats, Indices, Names, Table, index_range
from covey._utils.extras import needs_extra

# The pairs at distance 0 that are looked at, to see whether their rows are copies.
_SAMPLED_ZEROS = 32


def _own_value(argument: str) -> float:
    return 0.0 if argument == "distances" else 1.0


def _holds_names(frame: Frame, at: int) -> bool:
    return frame.column(at).values.dtype.kind not in "fb"


def _is_square_of_three(given: Labelled) -> bool:
    """Three pairs of whole numbers have the shape of a matrix too."""
    if len(given.values) != 3 or given.columns is None:
        return False
    try:
        cells = as_floats(given, "")
    except TypeError:
        return False
    is_named = given.names is not None and set(map(str, given.names)) == {*map(str, given.columns)}
    is_like = is_about(cells, cells.T) or is_about(cells.diagonal(), cells[0, 0])
    return is_named or is_like or is_automatic(given.columns)


def _listed_pairs(given: Labelled, argument: str) -> tuple[list[Any], list[Any], Floats] | None:
    """The two names and the value of each, if that is what it holds."""
    table, names = given.values, given.names
    if is_frame(table) and table.shape[1] == 3 and len(table):
        if not (_holds_names(table, 0) and _holds_names(table, 1)) or _is_square_of_three(given):
            return None
        first, second = table.items(0), table.items(1)
        if isinstance(first[0], str) != isinstance(second[0], str):
            return None
        return first, second, as_floats(table.column(2).values, f"the last column of {argument}")
    is_column = getattr(table, "shape", (0,))[1:] in ((), (1,))
    if names is None or not (is_column and len(names)):
        return None
    if not all(isinstance(name, tuple) and len(name) == 2 for name in names):
        return None
    return [name[0] for name in names], [n[1] for n in names], as_floats(table, argument).ravel()


def _numbered(first: list[Any], second: list[Any]) -> tuple[Names, Indices, Indices, bool]:
    """A matrix that was listed row by row keeps its order. Other names are sorted, so that the
    order of the pairs plays no part. Last is whether it kept one."""

    def places(names: list[Any]) -> list[Indices]:
        place = {name: at for at, name in enumerate(names)}
        return [np.fromiter(map(place.get, ends), np.intp, len(ends)) for ends in (first, second)]

    names = list(dict.fromkeys(name for pair in zip(first, second, strict=True) for name in pair))
    rows, columns = places(names)
    is_whole = 2 * len(rows) >= len(names) * (len(names) - 1)
    is_kept = is_whole and bool(np.all(np.diff(rows * len(names) + columns) > 0))
    is_counted = set(names) == set(range(len(names)))
    if is_counted or not is_kept:
        with suppress(TypeError):
            rows, columns = places(names := sorted(names))
    return counting_names(len(names)) if is_counted else as_names(names), rows, columns, is_kept


def _of_pairs(first: list[Any], second: list[Any], values: Floats, argument: str) -> Labelled:
    """A pair that is given in one direction serves for both. With some missing, it is sparse."""
    if any(map(is_missing, {*first, *second})):
        raise ValueError(f"{argument} has a pair with a missing name; drop it")
    names, rows, columns, is_kept = _numbered(first, second)
    n, is_known = len(names), ~np.isnan(values)
    cells, values = each_cell_once(
        (rows * n + columns)[is_known], values[is_known], n, argument, names
    )
    mirrors = cells % n * n + cells // n
    is_lone = ~np.isin(mirrors, cells)
    cells, values = np.append(cells, mirrors[is_lone]), np.append(values, values[is_lone])
    rows, columns = np.divmod(cells, n)
    if np.count_nonzero(rows != columns) == n * (n - 1):
        matrix: Table = np.full((n, n), _own_value(argument))
        matrix[rows, columns] = values
    else:
        with needs_extra("sparse", f"{argument} with some pairs missing"):
            from scipy.sparse import coo_array
        matrix = coo_array((values, (rows, columns)), (n, n))
    return Labelled(matrix, names, lists_pairs=True, is_unordered=not is_kept)


def _of_ragged(rows: Any, argument: str) -> Floats | None:
    """Lists that are each one longer than the last, or each one shorter, as a triangle with NaN
    for the rest. They hold the diagonal if each has its value at that end."""
    if not (isinstance(rows, list | tuple) and len(rows) > 1 and hasattr(rows[0], "__len__")):
        return None
    lengths = [len(row) if hasattr(row, "__len__") else -1 for row in rows]
    is_upper, n = lengths[0] > lengths[-1], len(rows)
    if (lengths[::-1] if is_upper else lengths) not in (list(range(n)), list(range(1, n + 1))):
        return None
    lower = [as_floats(row, argument) for row in rows]
    lower = [row[::-1] for row in lower[::-1]] if is_upper else lower
    if len(lower[0]) and not all(abs(r[-1] - _own_value(argument)) <= _slack(r) for r in lower):
        lower.insert(0, np.empty(0))
    square = np.full((len(lower), len(lower)), np.nan)
    for cells, row in zip(square, lower, strict=True):
        cells[: len(row)] = row
    return square[::-1, ::-1] if is_upper else square


def _slack(row: Floats) -> float:
    return HALF_SHARE * float(np.abs(row[np.isfinite(row)]).max(initial=0))


def is_ragged_triangle(given: Labelled) -> bool:
    """Whether it is ragged lists of numbers, enough of them to show that they are a triangle."""
    try:
        return _of_ragged(given.values, "distances") is not None and len(given.values) > 2
    except (TypeError, ValueError):
        return False


def as_pair_matrix(table: Table, argument: str) -> Labelled:
    """In the form of a matrix, dense or sparse. That is still to be checked."""
    given = labelled(table)
    if given.lists_pairs or (isinstance(given.values, np.ndarray) and given.names is None):
        return given
    if (pairs := _listed_pairs(given, argument)) is not None:
        return _of_pairs(*pairs, argument)
    if (square := _of_ragged(given.values, argument)) is not None:
        return replace(given, values=square)
    refuse_column_of_names(given, argument)
    return given


def names_of_rows(
    given: Labelled, argument: str, names_for: Callable[[Names | None], Names | None]
) -> Names | None:
    """Those of a result, to which this matrix is to be matched."""
    names = names_for(given.columns if given.names is None else given.names)
    if given.is_unordered and shown(names) is None and not is_counting(given.names):
        raise ValueError(
            f"{argument} lists pairs by name, but the rows that were clustered have no names; "
            "assign them to the result's names, or list the pairs by the rows' positions"
        )
    return names


def _is_blank(triangle: NDArray[Any], is_blank: Any) -> bool:
    """Above the diagonal. It ends at the first row that is not."""
    return all(is_blank(row[at + 1 :]).all() for at, row in enumerate(triangle))


def _are_zeros_copies(square: NDArray[Any]) -> bool:
    """Two points at distance 0 have the same distances to the rest."""
    pairs = np.argwhere(np.tril(square == 0, -1))
    pairs = pairs[:: len(pairs) // _SAMPLED_ZEROS + 1]
    return is_about(square[pairs[:, 0]], square[pairs[:, 1]])


def mirrored(square: NDArray[Any], argument: str, must_be_symmetric: bool) -> NDArray[Any]:
    """The whole matrix, if this is one triangle with NaN or 0 for the other; else itself."""
    if len(square) < 2 or (abs(square[0, -1]) > 0 and abs(square[-1, 0]) > 0):
        return square
    for lower in (square, square.T):
        has_gaps = _is_blank(lower, np.isnan)
        if not (has_gaps or _is_blank(lower, np.logical_not)):
            continue
        if _is_blank(lower.T, np.logical_not if not has_gaps else np.isnan):
            return square
        whole = np.where(
            index_range(len(square))[:, None] >= index_range(len(square)), lower, lower.T
        )
        if has_gaps:
            np.fill_diagonal(whole, np.nan_to_num(whole.diagonal(), nan=_own_value(argument)))
        elif not (argument == "distances" and must_be_symmetric and _are_zeros_copies(whole)):
            raise ValueError(
                f"{argument} is all 0 on one side of its diagonal, and here zeros could be values. "
                f"If it is one triangle of a matrix, pass {argument} + {argument}.T; if 0 stands "
                f"for a pair that is not known, pass scipy.sparse.csr_array({argument})"
            )
        return np.ascontiguousarray(whole)
    return square
