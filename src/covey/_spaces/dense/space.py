"""The spaces of prepared rows of floats."""

from dataclasses import dataclass
from functools import partial

from covey._core.arrays import Floats, Indices
from covey._core.memory import Budget
from covey._core.moments import group_moments
from covey._core.table_rows import first_copies
from covey._core.team import Team
from covey._core.vectors import Rows, Vectors, widened
from covey._metrics.formula import Formula
from covey._metrics.table import EUCLIDEAN, PRODUCT, SQUARES, Definition
from covey._neighbors.choice import (
    nearest_by_ward,
    suits_few,
    suits_kd_tree,
    suits_screen,
)
from covey._neighbors.finder import Finder
from covey._neighbors.kd.finder import KdFinder
from covey._neighbors.screen.finder import FewFinder, ScreenFinder
from covey._pairs.pairs import Pairs
from covey._spaces.dense.gapped import GappedPairs
from covey._spaces.dense.tiles import TilePairs
from covey._spaces.dense.unpacked import VectorPairs
from covey._spaces.space import Centres, Coordinates, FormulaSpace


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

    def finder(self, team: Team, budget: Budget | None = None) -> Finder:
        points, queries, formula = self.coordinates()
        exact = partial(VectorPairs, formula)
        if queries is not None and suits_few(points, queries, formula):
            pairs = exact(queries, points)
            return FewFinder(
                pairs, team, points=points, queries=queries, formula=formula, pairs_of=exact
            )
        if suits_screen(points, queries, formula, team):
            budget = budget or Budget.of(None)
            return ScreenFinder(points, queries, formula, team, budget, exact, self.scan)
        if suits_kd_tree(points, queries, formula, team):
            return KdFinder(points, queries, formula, team, self.scan)
        return self.scan(team)

    def _first_copies(self) -> Indices:
        return first_copies(self.points)

    def coordinates(self) -> Coordinates:
        return Coordinates(self.points, self.queries, self.formula)

    def centres(self, labels: Indices, count: int, weights: Floats) -> Centres:
        sizes, means, _ = group_moments(self.points, labels, count, weights)
        return Centres(sizes, DenseSpace(means, self.queries, self.formula))

    @property
    def has_spreads(self) -> bool:
        return bool(self.formula.square_gain)

    def nearest_by_ward(self, sizes: Floats, team: Team) -> Indices:
        return nearest_by_ward(widened(self.points), sizes, self._sources, team)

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
