"""The dataset of a binary metric with no weights or gaps, however the table was given."""

import math
from dataclasses import dataclass

from covey._data.bits.slices import BitDistances
from covey._data.dataset import Dataset, FormulaDataset
from covey._data.transform import Transform
from covey._distance.metrics.table import ON_BITS
from covey._distance.pairwise import PairwiseDistances
from covey._inputs.points import PointSet
from covey._utils.arrays import Indices
from covey._utils.compact import BitRows

# The dense tile measures this many pairs of cells in the time that packing takes.
_MIN_CELLS = 200_000
# Sparse rows are packed if they set this share of their bits, as that takes no more memory.
_PACKED_SHARE = 1 / 128
# Counts and columns are 32-bit.
_MAX_BITS = 1 << 30


@dataclass
class BitDataset(FormulaDataset[BitRows]):
    def _pairs(self) -> PairwiseDistances:
        return BitDistances(self.formula, self._sources, self.points)

    def _first_copies(self) -> Indices:
        return self.points.first_copies()

    def greatest(self) -> float:
        return 1.0 if self.formula.term.saturates else math.inf


def suits_bits(transform: Transform, tables: list[PointSet]) -> bool:
    """Under a term that does."""
    term, cells = transform.formula.term, len(tables[0]) * len(tables[-1]) * transform.layout.count
    if cells < _MIN_CELLS or transform.feature_weights is not None:
        return False
    if any(table.has_gaps or table.layout.count > _MAX_BITS for table in tables):
        return False
    if any(table.is_sparser(_PACKED_SHARE) for table in tables):
        return False
    return term.is_counted or all(table.is_binary for table in tables)


def bit_dataset(transform: Transform, points: PointSet, queries: PointSet | None) -> Dataset:
    formula = transform.formula
    formula = formula._replace(term=ON_BITS.get(formula.term, formula.term))
    sources = None if queries is None else BitRows.of(queries.values)
    return BitDataset(BitRows.of(points.values), sources, formula)
