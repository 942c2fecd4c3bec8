"""The spaces of prepared rows of floats."""

from dataclasses import dataclass

from covey._core.arrays import Floats, Indices
from covey._core.table_rows import first_copies
from covey._core.team import Team
from covey._metrics.formula import Formula
from covey._metrics.table import EUCLIDEAN, SQUARES, Definition
from covey._neighbors.finder import Finder
from covey._neighbors.kd.finder import KdFinder
from covey._pairs.pairs import Pairs
from covey._spaces.dense.gapped import GappedPairs
from covey._spaces.dense.tiles import TilePairs
from covey._spaces.space import Coordinates, RowSpace


@dataclass
class DenseSpace(RowSpace):
    """The formula alone gives the distances."""

    formula: Formula
    # The order of the largest distance.
    magnitude: float = 1.0
    feature_weights: Floats | None = None

    def pairs(self) -> Pairs:
        weights = self.feature_weights
        return TilePairs(self.formula, self._sources, self.points, weights, self.magnitude)

    def finder(self, team: Team) -> Finder:
        if self.formula.term.has_boxes:
            return KdFinder(self.points, self.queries, self.formula, team, self.scan)
        return self.scan(team)

    def first_copies(self) -> Indices:
        return first_copies(self.points)

    def coordinates(self) -> Coordinates:
        return Coordinates(self.points, self.queries, self.formula)

    def squares(self) -> Pairs | None:
        if self.formula != EUCLIDEAN:
            return None
        return TilePairs(SQUARES, self._sources, self.points, None, self.magnitude**2)


@dataclass
class GappedSpace(RowSpace):
    """Some rows hold NaN, so what is left of the transform is done pair by pair."""

    formula: Formula
    magnitude: float
    feature_weights: Floats | None
    definition: Definition
    rescale: float

    def pairs(self) -> Pairs:
        rows = self._sources, self.points, self.feature_weights
        return GappedPairs(self.formula, *rows, self.magnitude, self.definition, self.rescale)
