"""Checks of a user's matrix of distances or similarities."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Names, Table
from covey._core.points import Points
from covey._core.tables import as_numbers, column_names, is_sparse, row_names
from covey._core.team import Team
from covey._core.warn import warn
from covey._proximity.matrix_pairs import MatrixPairs
from covey._proximity.pairs import Pairs
from covey._proximity.survey import survey

_SAMPLED_CELLS = 1000


@dataclass(frozen=True)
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
        """The largest error that arithmetic could have left in a typical cell.

        The greatest value is not taken as typical, as it often just keeps pairs apart.
        """
        sample = np.random.default_rng(0).integers(self.values.size, size=_SAMPLED_CELLS)
        sizes = np.abs(self.values.take(sample))
        sizes = np.sort(sizes[(sizes > 0) & (sizes < self.magnitude)])
        return float(self.rounding_at(float(sizes[len(sizes) // 2]) if len(sizes) else 0))

    def rounding_at(self, size: Any) -> Any:
        epsilon = float(np.finfo(self.values.dtype).eps)
        # 1 - s carries the rounding of 1, however small the result.
        return epsilon**0.625 * size + (8 * epsilon if self.magnitude >= epsilon / 4 else 0)

    def _is_asymmetric(self, m: NDArray[Any]) -> NDArray[np.bool_]:
        with np.errstate(invalid="ignore", over="ignore"):
            slack = self.rounding + self.rounding_at(np.minimum(np.abs(m), np.abs(m.T)))
            return np.asarray(np.abs(m - m.T) > slack)

    @cached_property
    def is_symmetric(self) -> bool:
        if not self.asymmetry or self.asymmetry <= self.rounding:
            return True
        is_doubtful = bool(self.asymmetry <= self.rounding + self.rounding_at(self.magnitude))
        return is_doubtful and not self._is_asymmetric(self.values).any()

    def refuse(self, is_bad: Callable[[NDArray[Any]], NDArray[np.bool_]], rule: str) -> None:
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
        if not self.is_symmetric:
            self.refuse(
                self._is_asymmetric,
                "another value at its mirror image: it is asymmetric. Linkage needs a "
                "symmetric matrix; use (M + M.T) / 2",
            )

    def pairs(self, symmetric: bool, **mapping: float) -> MatrixPairs:
        return MatrixPairs(
            self.values, self.n, symmetric=symmetric, magnitude=self.magnitude, **mapping
        )


def as_matrix(table: Table, argument: str, team: Team) -> Matrix:
    if is_sparse(table):
        raise TypeError(
            f"{argument} is sparse, which leaves its absent pairs undefined here; make it dense, "
            "with inf for the distance of pairs that must stay apart"
        )
    values = as_numbers(table, argument)
    dtype = np.float32 if values.dtype.kind == "f" and values.itemsize <= 4 else np.float64
    values = np.require(values, dtype, ["C", "A", "E"])
    n = len(values) if values.ndim == 2 else (1 + math.isqrt(1 + 8 * values.size)) // 2
    if n == 0 or values.shape not in ((n, n), (n * (n - 1) // 2,)):
        raise ValueError(
            f"{argument} must be square, or condensed with n(n - 1)/2 values, not of shape "
            f"{values.shape}; points go in X"
        )
    names, columns = row_names(table), column_names(table)
    if names is not None and columns is not None and list(names) != list(columns):
        position = {name: at for at, name in enumerate(columns)}
        if len(position) == n and position.keys() == set(names):
            values = values.take([position[name] for name in names], axis=1)
    if names is None and columns is not None and list(columns) != list(range(n)):
        names = columns
    least, greatest, magnitude, has_nan, asymmetry = survey(values, team)
    matrix = Matrix(values, n, argument, names, least, greatest, magnitude, asymmetry)
    if has_nan:
        matrix.refuse(np.isnan, "NaN and masked cells are not allowed; fill them in")
    return matrix


def as_distances(table: Table, team: Team, argument: str = "distances") -> Matrix:
    matrix = as_matrix(table, argument, team)
    if matrix.values.ndim == 2:
        diagonal = np.diagonal(matrix.values)
        # The root of a cancelled square leaves the root of the rounding error.
        slack = 4 * math.sqrt(np.finfo(diagonal.dtype).eps) * matrix.magnitude + matrix.rounding_at(
            0
        )
        off = ~(np.abs(diagonal) <= slack)
        if off.any():
            row = int(off.argmax())
            raise ValueError(
                f"{argument} holds {diagonal[row]} on its diagonal at row {row}, not 0; if it is a "
                "similarity matrix, pass it as similarities="
            )
    if matrix.least < 0 and matrix.least < -matrix.rounding:
        matrix.refuse(
            lambda m: m < -matrix.rounding,
            "distances cannot be negative; if it is a similarity matrix, pass it as similarities=",
        )
    return matrix


def warn_if_matrix(points: Points) -> None:
    values = points.values
    n = len(values)
    if (
        values.shape == (n, n)
        and n > 1
        and not np.diagonal(values).any()
        and values.any()
        and np.allclose(values, values.T, rtol=1e-9, atol=0)
    ):
        warn(
            "X is square and symmetric with a zero diagonal, like a distance matrix, but is taken "
            "as points; pass distances= if it is a matrix",
        )


def linkage_pairs(
    distances: Table | None, similarities: Table | None, team: Team, argument: str = "distances"
) -> tuple[Pairs, Names | None]:
    """Symmetric distances that are never negative; similarities s become 1 - s."""
    if similarities is None:
        matrix = as_distances(distances, team, argument)
        matrix.require_symmetry()
        return matrix.pairs(symmetric=True, floor=0), matrix.names
    matrix = replace(as_matrix(similarities, "similarities", team), magnitude=1.0)
    slack = matrix.rounding_at(1)
    if matrix.least < -slack or matrix.greatest > 1 + slack:
        matrix.refuse(
            lambda m: (m < -slack) | (m > 1 + slack),
            "linkage takes similarities within [0, 1]; rescale them, or pass distances=",
        )
    if matrix.asymmetry > slack:
        matrix.require_symmetry()
    return matrix.pairs(symmetric=True, sign=-1, shift=1, floor=0), matrix.names


def oriented_pairs(
    distances: Table | None, similarities: Table | None, team: Team
) -> tuple[MatrixPairs, Matrix]:
    """Distances that may be asymmetric; similarities s become -s."""
    if similarities is None:
        matrix = as_distances(distances, team)
        return matrix.pairs(matrix.values.ndim == 1, floor=0), matrix
    matrix = as_matrix(similarities, "similarities", team)
    if matrix.greatest == math.inf:
        matrix.refuse(np.isposinf, "only -inf is allowed, for a pair that must stay apart")
    return matrix.pairs(matrix.values.ndim == 1, sign=-1), matrix
