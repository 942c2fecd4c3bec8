"""The spaces of prepared rows of floats."""

from dataclasses import dataclass, replace

import numpy as np

from covey._core.arrays import Floats, Indices
from covey._core.origin import exact_origin
from covey._core.vectors import Rows, Vectors, as_vectors, first_copies, group_moments, widened
from covey._metrics.formula import Formula
from covey._metrics.table import EUCLIDEAN, PRODUCT, SQUARES, Definition
from covey._pairs.pairs import Pairs
from covey._spaces.centres import DenseCentres
from covey._spaces.dense.tiles import GappedPairs, TilePairs, VectorPairs
from covey._spaces.space import CentreSpace, Coordinates, FormulaSpace, GroupMeans, Space, is_bulky


@dataclass
class DenseSpace(FormulaSpace[Rows]):
    """The formula alone gives the distances."""

    # The order of the largest distance.
    magnitude: float = 1.0
    feature_weights: Floats | None = None

    def _pairs_of(self, formula: Formula, weights: Floats | None, magnitude: float) -> Pairs:
        sources, points = self._sources, self.points
        if isinstance(sources, Vectors) or isinstance(points, Vectors):
            return VectorPairs(formula, sources, points, weights, magnitude)
        return TilePairs(formula, sources, points, weights, magnitude)

    def _pairs(self) -> Pairs:
        return self._pairs_of(self.formula, self.feature_weights, self.magnitude)

    def products(self) -> Pairs:
        return self._pairs_of(Formula(PRODUCT), None, 1.0)

    def among(self, rows: Indices) -> Space:
        """Bulky rows are read where they lie."""
        points = as_vectors(self.points) if is_bulky(self.points.shape) else self.points
        return replace(self, points=points).take(rows)

    def _first_copies(self) -> Indices:
        return first_copies(self.points)

    def coordinates(self) -> Coordinates:
        return Coordinates(self.points, self.queries, self.formula)

    def centres(self, labels: Indices, count: int, weights: Floats) -> GroupMeans:
        sizes, means, _ = group_moments(self.points, labels, count, weights)
        return GroupMeans(sizes, DenseSpace(means, self.queries, self.formula))

    @property
    def has_spreads(self) -> bool:
        return bool(self.formula.square_gain)

    def as_centres(
        self, lightness: Floats | None, spread: Floats | None, has_offset: bool = True
    ) -> CentreSpace:
        """Among themselves they lose their offset, as means are rounded at the size of that."""
        points, queries, formula = self.coordinates()
        is_shifted = has_offset and queries is None
        origin = exact_origin(points) if is_shifted else np.zeros(points.shape[1])
        table = DenseCentres(points, queries, origin, lightness, spread)
        return CentreSpace(table, Coordinates(table.means, queries, formula))

    def squares(self) -> Pairs | None:
        if self.formula != EUCLIDEAN:
            return None
        return self._pairs_of(SQUARES, None, self.magnitude**2)


@dataclass
class GappedSpace(FormulaSpace[Rows]):
    """Some rows hold NaN, so what is left of the transform is done pair by pair."""

    magnitude: float
    feature_weights: Floats | None
    definition: Definition
    rescale: float
    far: float

    refuses_pairs = True

    def _pairs(self) -> Pairs:
        rows = widened(self._sources), widened(self.points), self.feature_weights
        gaps = self.definition, self.rescale, self.far
        return GappedPairs(self.formula, *rows, self.magnitude, *gaps)
