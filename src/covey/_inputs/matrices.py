"""Checks of a user's matrix of distances or similarities."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._inputs.labelled import Labelled
from covey._inputs.matrix_stats import matrix_stats
from covey._inputs.names import in_order_of, square_names
from covey._inputs.pair_tables import as_pair_matrix, mirrored
from covey._inputs.rounding import ROOT_SHARE, half_rounding, rounding, rounding_in
from covey._inputs.sparse import checked_sparse, is_sparse
from covey._inputs.tables import as_numbers
from covey._utils.arrays import Mask, Names, Table, contiguous
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import is_ready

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
        return rounding_in(self.values, self.magnitude)

    def rounding_at(self, size: Any) -> Any:
        return rounding(size, self.magnitude)

    def _is_asymmetric(self, m: NDArray[Any]) -> Mask:
        with np.errstate(invalid="ignore", over="ignore"):
            slack = self.rounding + self.rounding_at(np.minimum(np.abs(m), np.abs(m.T)))
            return np.asarray(np.abs(m - m.T) > slack)

    def is_about_symmetric(self) -> bool:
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
        if self.asymmetry and not self.is_about_symmetric():
            m, name = self.values, self.argument
            way = f"({name} + {name}.T) / 2"
            if ((m == 0) | (m.T == 0))[self._is_asymmetric(m)].all():  # which that would halve
                way = (
                    f"np.where({name} == 0, {name}.T, {name}), or if 0 stands for a pair that is "
                    f"not known, scipy.sparse.csr_array({name})"
                )
            self.refuse(
                self._is_asymmetric,
                "another value at its mirror image: it is asymmetric. Linkage needs a "
                f"symmetric matrix; pass {way}",
            )


def _as_cells(table: Table, argument: str) -> NDArray[Any]:
    """float32 stays so, to spare a copy."""
    if is_sparse(table):
        checked_sparse(table, argument)
        raise TypeError(
            f"{argument} is sparse, or lacks some pairs, but here every pair is needed; give them "
            "all, with inf for the distance of pairs that must stay apart"
        )
    values = as_numbers(table, argument)
    is_narrow = values.itemsize <= 4 and values.dtype.kind == "f"
    return contiguous(values, np.float32 if is_narrow else np.float64)


def by_row_and_column(
    values: NDArray[Any], given: Labelled, names: Names | None, argument: str
) -> tuple[NDArray[Any], Names | None]:
    """A square argument's values with both axes in the order of `names`, or else of its own rows,
    and those names."""
    own, columns = square_names(values, given.names, given.columns, argument)
    return in_order_of(values if columns is None else values.take(columns, 1), own, names, argument)


def as_matrix(
    table: Table,
    argument: str,
    pool: ThreadPool,
    names: Names | None = None,
    is_symmetric: bool = True,
) -> Matrix:
    """If it has names, in the order of the rows with these. `is_symmetric` is what it must be."""
    given = None if is_ready(table) else as_pair_matrix(table, argument)
    values = table if given is None else _as_cells(given.values, argument)
    shape = values.shape
    n = shape[0] if len(shape) == 2 else (1 + math.isqrt(1 + 8 * values.size)) // 2
    if n == 0 or (shape != (n * (n - 1) // 2,) and shape != (n, n)):
        raise ValueError(
            f"{argument} must be square, or condensed with n(n - 1)/2 values, not of shape "
            f"{shape}; points go in X"
        )
    own = None
    if given is not None and given.columns is not None and values.ndim == 1:
        condensed, values = values, np.full((n, n), np.nan, values.dtype)
        values[np.triu_indices(n, 1)] = condensed
    if values.ndim == 2:
        if given is not None:
            values, own = by_row_and_column(values, given, None, argument)
        if given is None or not given.is_declared:
            values = mirrored(values, argument, is_symmetric)
        values, own = in_order_of(values, own, names, argument)
    names = own
    least, greatest, magnitude, asymmetry, has_nan = matrix_stats(values, pool)
    matrix = Matrix(values, n, argument, names, least, greatest, magnitude, asymmetry)
    if has_nan:
        matrix.refuse(np.isnan, "NaN and masked cells are not allowed; fill them in")
    return matrix


def as_distances(
    table: Table, pool: ThreadPool, names: Names | None = None, is_symmetric: bool = True
) -> Matrix:
    matrix = as_matrix(table, "distances", pool, names, is_symmetric)
    if matrix.values.ndim == 2 and (diagonal := np.diagonal(matrix.values)).any():
        slack = ROOT_SHARE * matrix.magnitude + matrix.rounding_at(0)
        slack += math.sqrt(half_rounding(matrix.values, matrix.magnitude) * matrix.magnitude)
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


def as_similarities(table: Table, pool: ThreadPool) -> Matrix:
    matrix = as_matrix(table, "similarities", pool, is_symmetric=False)
    if matrix.greatest == math.inf:
        matrix.refuse(np.isposinf, "only -inf is allowed, for a pair that must stay apart")
    return matrix


def as_linkage_similarities(table: Table, pool: ThreadPool, names: Names | None) -> Matrix:
    """Symmetric, and within [-1, 1]."""
    matrix = replace(as_matrix(table, "similarities", pool, names), magnitude=1.0)
    slack = matrix.rounding_at(1)
    if max(-matrix.least, matrix.greatest) > 1 + slack:
        slack += half_rounding(matrix.values, 1)
    if matrix.least < -1 - slack or matrix.greatest > 1 + slack:
        matrix.refuse(lambda m: np.abs(m) > 1 + slack, SIMILARITY_RANGE)
    if matrix.asymmetry > slack:
        matrix.require_symmetry()
    return matrix
