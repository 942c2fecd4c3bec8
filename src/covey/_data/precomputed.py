"""The space of a user's matrix, which is read where it lies."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._data.dataset import PairSpace
from covey._distance.pairwise import ChordPairs
from covey._distance.scans import MatrixPairs
from covey._inputs.matrices import Matrix, as_distances, as_linkage_similarities, as_similarities
from covey._inputs.pair_tables import as_pair_matrix, names_of_rows
from covey._inputs.points import require_rows
from covey._utils.arrays import Floats, Names, Table
from covey._utils.thread_pool import Team


class StoredSpace(PairSpace):
    matrix: Matrix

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
        space = cls(pairs, is_symmetric)
        space.matrix = matrix
        return space

    @classmethod
    def of_square(cls, square: Floats) -> "StoredSpace":
        """Of symmetric distances that covey has measured, and so need no survey."""
        n, top = len(square), min(float(square.max()), 1e308)
        space = cls(MatrixPairs(square, n, False, top))
        space.matrix = Matrix(square, n, "distances", None, 0.0, top, top, 0.0)
        return space

    def reads(self, array: NDArray[Any]) -> bool:
        return np.may_share_memory(array, self.matrix.values)


def symmetric_space(
    table: Table,
    argument: str,
    team: Team,
    names: Names | None = None,
    as_chords: bool = False,
) -> StoredSpace:
    """Distances that are never negative. Similarities s become 1 - s, which of cosines is half a
    squared distance; so for a method that squares them, they become the chords sqrt(2 - 2 s)."""
    if argument == "similarities":
        matrix = as_linkage_similarities(table, team, names)
        space = StoredSpace.of(matrix, True, 0.0, -1.0, 1.0)
        return space.with_pairs(ChordPairs(space.pairs())) if as_chords else space
    matrix = as_distances(table, team, names)
    matrix.require_symmetry()
    return StoredSpace.of(matrix, True, 0.0)


def space_of_rows(
    table: Table,
    argument: str,
    n: int,
    names_for: Callable[[Names | None], Names | None],
    team: Team,
    as_chords: bool = False,
) -> StoredSpace:
    """That of a matrix that is given for a result's n rows, whose names `names_for` chooses."""
    given = as_pair_matrix(table, argument)
    space = symmetric_space(
        given, argument, team, names_of_rows(given, argument, names_for), as_chords
    )
    require_rows(space.shape[0], n, argument)
    return space


def oriented_space(table: Table, argument: str, team: Team) -> StoredSpace:
    """Distances that may be asymmetric; similarities s become -s."""
    if argument == "similarities":
        matrix = as_similarities(table, team)
        return StoredSpace.of(matrix, matrix.values.ndim == 1, sign=-1.0)
    matrix = as_distances(table, team, is_symmetric=False)
    return StoredSpace.of(matrix, matrix.values.ndim == 1, floor=0.0)
