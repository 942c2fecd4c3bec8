"""Checks of a user's matrix of distances or similarities."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Mask, Names, Table, contiguous
from covey._core.compact import BitRows, SparseRows
from covey._core.table_rows import is_ready
from covey._core.team import Team
from covey._core.warn import warn
from covey._inputs.names import by_row_and_column
from covey._inputs.points import PointSet
from covey._inputs.rounding import ROOT_SHARE, is_about, rounding, typical_rounding
from covey._inputs.sparse import checked_sparse, is_sparse
from covey._inputs.survey import survey
from covey._inputs.tables import as_numbers

# Rules that errors quote, for dense and sparse matrices alike.
_IF_SIMILAR = "if it is a similarity matrix, pass it as similarities=, or subtract it from 1"
NO_NEGATIVES = f"distances cannot be negative; {_IF_SIMILAR}"
SIMILARITY_RANGE = "linkage takes similarities within [-1, 1]; rescale them, or pass distances="


@dataclass
class Matrix:
    """A square or condensed matrix with no NaN off its diagonal. May be the user's own array."""

    values: NDArray[Any]
    n: int
    argument: str
    names: Names | None
    least: float
    greatest: float
    magnitude: float
    asymmetry: float

    @cached_property
    def rounding(self) -> float:
        return typical_rounding(self.values, self.magnitude)

    def rounding_at(self, size: Any) -> Any:
        return rounding(size, self.magnitude)

    def _is_asymmetric(self, m: NDArray[Any]) -> Mask:
        with np.errstate(invalid="ignore", over="ignore"):
            slack = self.rounding + self.rounding_at(np.minimum(np.abs(m), np.abs(m.T)))
            return np.asarray(np.abs(m - m.T) > slack)

    def _is_about_symmetric(self) -> bool:
        if self.asymmetry <= self.rounding:
            return True
        is_doubtful = bool(self.asymmetry <= self.rounding + self.rounding_at(self.magnitude))
        return is_doubtful and not self._is_asymmetric(self.values).any()

    def refuse(self, is_bad: Callable[[NDArray[Any]], Mask], rule: str) -> None:
        bad = is_bad(self.values)
        if bad.ndim == 2:
            np.fill_diagonal(bad, False)
        at = int(bad.argmax())
        row, column = divmod(at, self.n)
        if bad.ndim == 1:
            ends = np.cumsum(np.arange(self.n - 1, 0, -1))
            row = int(np.searchsorted(ends, at, side="right"))
            column = self.n - int(ends[row] - at)
        raise ValueError(
            f"{self.argument} holds {self.values.flat[at]} at row {row}, column {column}, "
            f"but {rule}"
        )

    def require_symmetry(self) -> None:
        if self.asymmetry and not self._is_about_symmetric():
            self.refuse(
                self._is_asymmetric,
                "another value at its mirror image: it is asymmetric. Linkage needs a "
                "symmetric matrix; use (M + M.T) / 2",
            )


def _as_cells(table: Table, argument: str) -> NDArray[Any]:
    """float32 stays so, to spare a copy."""
    if is_sparse(table):
        checked_sparse(table, argument)
        raise TypeError(
            f"{argument} is sparse, which leaves its absent pairs undefined here; make it dense, "
            "with inf for the distance of pairs that must stay apart"
        )
    values = as_numbers(table, argument)
    is_narrow = values.itemsize <= 4 and values.dtype.kind == "f"
    return contiguous(values, np.float32 if is_narrow else np.float64)


def as_matrix(table: Table, argument: str, team: Team, names: Names | None = None) -> Matrix:
    """If it is a frame, in the order of the rows with these names."""
    values = table if is_ready(table) else _as_cells(table, argument)
    shape = values.shape
    n = shape[0] if len(shape) == 2 else (1 + math.isqrt(1 + 8 * values.size)) // 2
    if n == 0 or (shape != (n * (n - 1) // 2,) and shape != (n, n)):
        raise ValueError(
            f"{argument} must be square, or condensed with n(n - 1)/2 values, not of shape "
            f"{shape}; points go in X"
        )
    if values.ndim == 2:
        values, names = by_row_and_column(values, table, names, argument)
    least, greatest, magnitude, asymmetry, has_nan = survey(values, team)
    matrix = Matrix(values, n, argument, names, least, greatest, magnitude, asymmetry)
    if has_nan:
        matrix.refuse(np.isnan, "NaN and masked cells are not allowed; fill them in")
    return matrix


def as_distances(table: Table, team: Team, names: Names | None = None) -> Matrix:
    matrix = as_matrix(table, "distances", team, names)
    if matrix.values.ndim == 2:
        diagonal = np.diagonal(matrix.values)
        slack = ROOT_SHARE * matrix.magnitude + matrix.rounding_at(0)
        off = ~(np.abs(diagonal) <= slack)
        if off.any():
            row = int(off.argmax())
            raise ValueError(
                f"distances holds {diagonal[row]} on its diagonal at row {row}, not 0; "
                + _IF_SIMILAR
            )
    if matrix.least < 0 and matrix.least < -matrix.rounding:
        matrix.refuse(lambda m: m < -matrix.rounding, NO_NEGATIVES)
    return matrix


def warn_if_matrix(points: PointSet) -> None:
    """For a table of numbers."""
    values, n, magnitude = points.values, len(points), points.magnitude
    if values.shape != (n, n) or n == 1 or isinstance(values, BitRows):
        return
    if isinstance(values, SparseRows):  # a graph may be directed, and join each point to itself
        looks, is_loop = "square and sparse, like a graph", values.rows == values.columns
        diagonal = values.sums(values.values * is_loop)
        is_like = bool(not is_loop.all() and np.all(diagonal == diagonal[0]))
    else:
        looks = "square and symmetric with a zero diagonal, like a distance matrix"
        is_like = (
            is_about(np.diagonal(values).astype(np.float64), 0, magnitude)
            and magnitude > rounding(0, magnitude)
            and is_about(points.floats, values.T, magnitude)
        )
    if is_like:
        warn(f"X is {looks}, but is taken as points; pass distances= if it is a matrix")


def as_similarities(table: Table, team: Team) -> Matrix:
    matrix = as_matrix(table, "similarities", team)
    if matrix.greatest == math.inf:
        matrix.refuse(np.isposinf, "only -inf is allowed, for a pair that must stay apart")
    return matrix


def as_linkage_similarities(table: Table, team: Team, names: Names | None = None) -> Matrix:
    """Symmetric, and within [-1, 1]."""
    matrix = replace(as_matrix(table, "similarities", team, names), magnitude=1.0)
    slack = matrix.rounding_at(1)
    if matrix.least < -1 - slack or matrix.greatest > 1 + slack:
        matrix.refuse(lambda m: np.abs(m) > 1 + slack, SIMILARITY_RANGE)
    if matrix.asymmetry > slack:
        matrix.require_symmetry()
    return matrix
