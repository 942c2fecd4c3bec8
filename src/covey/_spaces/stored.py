"""The space of a user's matrix, which is read where it lies."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Floats, Indices, Names, Table
from covey._core.memory import Budget
from covey._core.team import Team
from covey._inputs.matrices import Matrix, as_distances, as_linkage_similarities, as_similarities
from covey._neighbors.finder import Finder
from covey._neighbors.scan import ScanFinder
from covey._pairs.matrix_pairs import MatrixPairs
from covey._pairs.pairs import Pairs
from covey._pairs.views import SubsetPairs
from covey._spaces.space import Space


@dataclass
class StoredSpace(Space):
    matrix: Matrix
    stored: Pairs
    is_symmetric: bool

    is_stored = True

    @classmethod
    def of(
        cls,
        matrix: Matrix,
        is_symmetric: bool,
        floor: float = -np.inf,
        sign: float = 1.0,
        shift: float = 0.0,
    ) -> "StoredSpace":
        """A distance is max(floor, shift + sign * cell)."""
        values, n, magnitude = matrix.values, matrix.n, matrix.magnitude
        pairs = MatrixPairs(values, n, is_symmetric, magnitude, floor, sign, shift)
        return cls(matrix, pairs, is_symmetric)

    @classmethod
    def of_square(cls, square: Floats) -> "StoredSpace":
        """Of symmetric distances that covey has measured, and so need no survey."""
        n, top = len(square), min(float(square.max()), 1e308)
        matrix = Matrix(square, n, "distances", None, 0.0, top, top, 0.0)
        return cls(matrix, MatrixPairs(square, n, False, top), True)

    @property
    def shape(self) -> tuple[int, int]:
        return self.stored.n_rows, self.stored.n_columns

    def pairs(self) -> Pairs:
        return self.stored

    def take(self, rows: Indices) -> Space:
        return replace(self, stored=SubsetPairs(self.stored, rows, rows))

    def finder(self, team: Team, budget: Budget | None = None) -> Finder:
        return ScanFinder(self.stored, team, skip_diagonal=True, symmetric=self.is_symmetric)

    def reads(self, array: NDArray[Any]) -> bool:
        return np.may_share_memory(array, self.matrix.values)


def symmetric_space(
    distances: Table | None, similarities: Table | None, team: Team, names: Names | None = None
) -> StoredSpace:
    """Distances that are never negative; similarities s become 1 - s."""
    if similarities is not None:
        matrix = as_linkage_similarities(similarities, team, names)
        return StoredSpace.of(matrix, True, 0.0, -1.0, 1.0)
    matrix = as_distances(distances, team, names)
    matrix.require_symmetry()
    return StoredSpace.of(matrix, True, 0.0)


def oriented_space(distances: Table | None, similarities: Table | None, team: Team) -> StoredSpace:
    """Distances that may be asymmetric; similarities s become -s."""
    if similarities is not None:
        matrix = as_similarities(similarities, team)
        return StoredSpace.of(matrix, matrix.values.ndim == 1, sign=-1.0)
    matrix = as_distances(distances, team)
    return StoredSpace.of(matrix, matrix.values.ndim == 1, floor=0.0)
