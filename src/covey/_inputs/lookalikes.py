"""Tables that would pass for points, but look like something else. `Points` gets past each."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._inputs.frames import Frame
from covey._inputs.labelled import Labelled, is_frame, labelled
from covey._inputs.names import as_names, columns_as_rows
from covey._inputs.points import PointSet, as_points
from covey._inputs.rounding import EXACT_INTEGERS, HALF_SHARE, ROOT_SHARE
from covey._utils.arrays import Indices, Table
from covey._utils.compact import SparseRows

# Also as in PassengerId, and what pandas and R call the column that they wrote their index to.
_ID_NAME = re.compile(
    r"(?i:|index|(.*[\W_])?id|unnamed: \d+|row\.?names|level_0|__index_level_\d+__)|.*[a-z](Id|ID)"
)
_SAMPLED_ROWS = 256
# Under this many set bits, the highest bit of a byte may be unused by chance.
_FEW_BITS = 64


def _or_points(points: PointSet, what: str) -> str:
    return f"If {what}, pass covey.Points({points.argument})"


def matrix_advice(function: str, *others: str) -> str:
    """How to give a function a matrix, with {0} for that."""
    calls = (", ".join([f"{kind}={{0}}", *others]) for kind in ("distances", "similarities"))
    return "Call " + " or ".join(f"covey.{function}({arguments})" for arguments in calls)


def _is_graph(rows: SparseRows) -> bool:
    """It may be directed, and join each point to itself."""
    is_loop = rows.rows == rows.columns
    diagonal = rows.sums(rows.values * is_loop)
    return bool(not is_loop.all() and np.ptp(diagonal) <= HALF_SHARE * np.abs(diagonal).max())


def _is_matrix(square: NDArray[Any], magnitude: float) -> bool:
    """With a constant diagonal, and symmetric or one triangle.

    With one value all around the diagonal, the rows are equally far apart under either reading.
    """
    diagonal, slack = np.diagonal(square).astype(np.float64), HALF_SHARE * magnitude
    if not np.all(np.abs(diagonal - diagonal[0]) <= slack):
        return False
    above, below = (np.triu(side.astype(np.float64), 1) for side in (square, square.T))
    if not (above.any() and below.any()):
        filled = (above + below)[np.triu_indices(len(square), 1)]
        return bool(len(square) > 3 and np.mean(filled != 0) > 1 / 2 and np.ptp(filled))
    with np.errstate(over="ignore"):
        is_symmetric = np.allclose(above, below, HALF_SHARE, ROOT_SHARE * magnitude, equal_nan=True)
    if len(square) == 2:
        return is_symmetric and bool(abs(diagonal[0]) <= slack or diagonal[0] > square[0, 1])
    return is_symmetric and bool(np.any(square[~np.eye(len(square), dtype=bool)] != square[0, 1]))


def looks_like_matrix(points: PointSet) -> bool:
    n = len(points)
    if points.values.shape != (n, n) or n == 1 or not points.are_numbers:
        return False
    if isinstance(points.values, SparseRows):
        return _is_graph(points.values)
    square = points.values if isinstance(points.values, np.ndarray) else points.floats
    if _is_matrix(square, points.magnitude):
        return True
    order = columns_as_rows(points.names, points.columns)
    return order is not None and _is_matrix(square[:, order], points.magnitude)


def refuse_matrix(points: PointSet, advice: str) -> None:
    if looks_like_matrix(points):
        name = points.argument
        raise ValueError(
            f"{name} looks like a square matrix of distances or similarities, and not like points. "
            f"{advice.format(name)}. {_or_points(points, 'its rows are points')}"
        )


def refuse_column_of_names(given: Labelled, argument: str, advice: str = "") -> None:
    """A matrix as it is read from CSV. `advice` is for one that was passed as points."""
    frame, columns = given.values, given.columns
    if columns is None or not is_frame(frame) or not 2 < len(columns) == len(frame) + 1:
        return
    names, title = as_names(frame.items(0)), columns[0]
    is_same = set(map(str, names)) == set(map(str, columns[1:]))
    if not (is_same or (not advice and isinstance(names[0], str))):
        return
    if given.names is not None:
        way = f"{argument}.set_index({title!r})"
    elif (order := columns_as_rows(names, columns[1:])) is None:
        way = f"{argument}.drop([{title!r}])"
    else:
        way = f"{argument}.select({columns[1:][order].tolist()!r})"
    raise ValueError(
        f"{argument} is a square matrix with its rows' names as its first column, {title!r}. "
        + (advice.format(way) if advice else f"Pass {way}")
    )


def refuse_other_forms(given: Labelled, advice: str) -> None:
    """Those of a matrix that could not be read as points at all, with an error that says less."""
    names, table = given.names, given.values
    refuse_column_of_names(given, "X", advice)
    is_series = isinstance(table, Frame) and given.columns is None and len(table)
    first = names[0] if is_series and names is not None else None
    if isinstance(first, tuple) and len(first) == 2 and table.block() is not None:
        raise ValueError(f"X is a series of pairs, and not points. {advice.format('X')}")


def refuse_ids(points: PointSet, measured: Indices) -> None:
    """Among the columns that are measured as numbers."""
    if points.columns is None or len(points) < 2:
        return
    for at, name in zip(measured, points.columns[measured], strict=True):
        if isinstance(name, str) and _ID_NAME.fullmatch(name) and at in points.numeric_columns():
            cells = points.with_columns(np.array([at])).floats
            are_rounded = np.abs(cells).max() >= EXACT_INTEGERS
            if np.all(cells % 1 == 0) and (are_rounded or len(np.unique(cells)) == len(cells)):
                raise ValueError(
                    f"column {name!r} of {points.argument} looks like the rows' ids, and would "
                    f"decide their distances. Drop it, or in pandas use {points.argument}"
                    f".set_index({name!r}). {_or_points(points, 'it is a measurement')}"
                )


def as_measurements(X: Table) -> PointSet:
    """Dense points, for a call that takes no metric and so measures every column."""
    points = as_points(given := labelled(X))
    if not given.is_declared:
        refuse_ids(points, points.numeric_columns())
    return points


def looks_packed(table: Any) -> bool:
    """Counts and codes seldom set the highest bit of a byte, and a mask has one value beside 0."""
    if not isinstance(table, np.ndarray) or table.dtype not in (np.uint8, np.int8):
        return False
    sample = table[:: len(table) // _SAMPLED_ROWS + 1].ravel()
    if len(np.unique(sample[sample != 0])) < 2:
        return False
    if table.dtype == np.int8:  # less 128, most bytes are far from 0
        return bool(np.mean((sample < -64) | (sample >= 64)) > 1 / 4)
    counts = np.unpackbits(sample[:, None], axis=1).sum(axis=0)
    if counts.sum() < _FEW_BITS and 3 * counts[:3].sum() > counts.sum():
        return True
    return bool(counts.max() < 8 * counts[0])


def refuse_packed(points: PointSet, metric: str) -> None:
    if looks_packed(points.values):
        name = points.argument
        raise ValueError(
            f"{name} looks like packed bits, but {metric} would take each byte as one column. Pass "
            f"covey.Bits({name}). {_or_points(points, 'each byte is a number')}"
        )
