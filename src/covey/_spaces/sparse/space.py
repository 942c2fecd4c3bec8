"""The spaces of prepared sparse rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from covey._core.arrays import Floats, Indices
from covey._metrics.formula import Formula, Overlap
from covey._metrics.sparse_coordinates import SparseCoordinates, WeighedRows
from covey._metrics.table import EUCLIDEAN, PRODUCT, SQUARES
from covey._pairs.grouping import Grouping
from covey._pairs.pairs import Pairs
from covey._spaces.centres import SparseCentres
from covey._spaces.space import CentreSpace, FormulaSpace, GroupMeans
from covey._spaces.sparse.sparse_table import OverlapPairs, WalkedPairs


@dataclass
class SparseSpace(FormulaSpace[WeighedRows]):
    """Under any term."""

    # The order of the largest distance.
    magnitude: float
    # Of its columns, for the terms that no scaling can weight; and of all that the table had.
    feature_weights: Floats | None
    total_weight: float

    def _pairs(self) -> Pairs:
        weights = self.feature_weights, self.total_weight
        return WalkedPairs(self.formula, self._sources, self.points, *weights, self.magnitude)

    def _first_copies(self) -> Indices:
        return self.points.entries.first_copies()

    def centres(self, labels: Indices, count: int, weights: Floats) -> GroupMeans:
        shares = Grouping.of(labels, count, weights).shares
        entries = self.points.entries.group_sums(labels, count, shares)
        levels = np.bincount(labels, shares * self.points.levels, count).astype(np.float64)
        means = WeighedRows.of(entries, Overlap.PRODUCTS, levels)
        sizes = np.bincount(labels, weights, count).astype(np.float64)
        return GroupMeans(sizes, replace(self, points=means))

    @property
    def has_spreads(self) -> bool:
        return bool(self.formula.square_gain)

    def as_centres(
        self, lightness: Floats | None, spread: Floats | None, has_offset: bool = True
    ) -> CentreSpace:
        """A spread must be 0."""
        means = SparseCoordinates(self.points, self.queries, self.formula, self.total_weight)
        table = SparseCentres(means._replace(formula=SQUARES), lightness, spread is not None)
        return CentreSpace(table, means)


@dataclass
class OverlapSpace(SparseSpace):
    """Under a term that follows from the rows' overlap."""

    # The distance of rows that share no column, if that is always the same, and the greatest.
    of_strangers: float = math.inf

    def sparse_coordinates(self) -> SparseCoordinates:
        return SparseCoordinates(self.points, self.queries, self.formula, self.total_weight)

    def _pairs_of(self, formula: Formula, magnitude: float) -> Pairs:
        return OverlapPairs(self.sparse_coordinates()._replace(formula=formula), magnitude)

    def _pairs(self) -> Pairs:
        return self._pairs_of(self.formula, self.magnitude)

    def products(self) -> Pairs:
        return self._pairs_of(Formula(PRODUCT), 1.0)

    def squares(self) -> Pairs | None:
        return self._pairs_of(SQUARES, self.magnitude**2) if self.formula == EUCLIDEAN else None

    def greatest(self) -> float:
        return self.of_strangers
