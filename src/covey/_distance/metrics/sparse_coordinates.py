"""Sparse rows as the kernels of overlaps.pxd take them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey._distance.metrics.formula import Formula, Overlap
from covey._utils.arrays import Floats, Indices
from covey._utils.compact import SparseRows


@dataclass
class WeighedRows:
    """A row's mass is its overlap with itself.

    Centred rows stay sparse: each is its entries less a level times one unit vector, the same for
    all. So a product is that of the entries, less that of the levels.
    """

    entries: SparseRows
    masses: Floats
    levels: Floats

    @classmethod
    def of(
        cls, entries: SparseRows, overlap: Overlap | None, levels: Floats | None = None
    ) -> "WeighedRows":
        levels, sizes = np.zeros(len(entries)) if levels is None else levels, np.abs(entries.values)
        with np.errstate(over="ignore", under="ignore"):
            masses = entries.sums(sizes * sizes if overlap is Overlap.PRODUCTS else sizes)
        return cls(entries, np.maximum(masses - levels * levels, 0), levels)

    def __len__(self) -> int:
        return len(self.entries)

    def take(self, rows: Indices, axis: int = 0) -> "WeighedRows":
        return WeighedRows(self.entries.take(rows), self.masses[rows], self.levels[rows])


class SparseCoordinates(NamedTuple):
    """Rows whose formula's term has an overlap."""

    points: WeighedRows
    queries: WeighedRows | None
    formula: Formula
    # Of all the columns, for the binary metrics.
    total_weight: float
