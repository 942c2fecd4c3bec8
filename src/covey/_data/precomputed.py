"""The dataset of a user's matrix, which is read where it lies."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._data.dataset import PairwiseDataset
from covey._distance.pairwise import RootDistances
from covey._distance.scans import MatrixDistances
from covey._inputs.matrices import Matrix, as_distances, as_linkage_similarities, as_similarities
from covey._inputs.pair_tables import as_pair_matrix, names_of_rows
from covey._inputs.points import require_rows
from covey._utils.arrays import Floats, Names, Table
from covey._utils.thread_pool import ThreadPool


class PrecomputedDataset(PairwiseDataset):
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
    ) -> "PrecomputedDataset":
        """A distance is max(floor, shift + sign * cell)."""
        values, n, magnitude = matrix.values, matrix.n, matrix.magnitude
        pairs = MatrixDistances(values, n, is_symmetric, magnitude, floor, sign, shift)
        dataset = cls(pairs, is_symmetric)
        dataset.matrix = matrix
        return dataset

    @classmethod
    def of_square(cls, square: Floats) -> "PrecomputedDataset":
        """Of symmetric distances that covey has measured, and so need no check."""
        n, top = len(square), min(float(square.max()), 1e308)
        dataset = cls(MatrixDistances(square, n, False, top))
        dataset.matrix = Matrix(square, n, "distances", None, 0.0, top, top, 0.0)
        return dataset

    def reads(self, array: NDArray[Any]) -> bool:
        return np.may_share_memory(array, self.matrix.values)


def symmetric_dataset(
    table: Table,
    argument: str,
    pool: ThreadPool,
    names: Names | None = None,
    as_chords: bool = False,
) -> PrecomputedDataset:
    """Distances that are never negative. Similarities s become 1 - s, which of cosines is half a
    squared distance; so for a method that squares them, they become the chords sqrt(2 - 2 s)."""
    if argument == "similarities":
        matrix = as_linkage_similarities(table, pool, names)
        dataset = PrecomputedDataset.of(matrix, True, 0.0, -1.0, 1.0)
        return dataset.with_pairs(RootDistances(dataset.pairs(), 2)) if as_chords else dataset
    matrix = as_distances(table, pool, names)
    matrix.require_symmetry()
    return PrecomputedDataset.of(matrix, True, 0.0)


def dataset_of_rows(
    table: Table,
    argument: str,
    n: int,
    names_for: Callable[[Names | None], Names | None],
    pool: ThreadPool,
    as_chords: bool = False,
) -> PrecomputedDataset:
    """That of a matrix that is given for a result's n rows, whose names `names_for` chooses."""
    given = as_pair_matrix(table, argument)
    dataset = symmetric_dataset(
        given, argument, pool, names_of_rows(given, argument, names_for), as_chords
    )
    require_rows(dataset.shape[0], n, argument)
    return dataset


def oriented_dataset(table: Table, argument: str, pool: ThreadPool) -> PrecomputedDataset:
    """Distances that may be asymmetric; similarities s become -s."""
    if argument == "similarities":
        matrix = as_similarities(table, pool)
        return PrecomputedDataset.of(matrix, matrix.values.ndim == 1, sign=-1.0)
    matrix = as_distances(table, pool, is_symmetric=False)
    return PrecomputedDataset.of(matrix, matrix.values.ndim == 1, floor=0.0)
