"""The one place where a table and a metric are given their kind of space."""

from dataclasses import dataclass

from covey._core.arguments import require
from covey._core.arrays import Floats, Table
from covey._core.memory import Budget
from covey._core.saving import saved_as
from covey._core.team import Team
from covey._inputs.compact import CompactPoints
from covey._inputs.matrices import warn_if_matrix
from covey._inputs.mixed import MixedPoints
from covey._inputs.objects import are_objects
from covey._inputs.points import PointSet
from covey._inputs.weights import as_weights
from covey._metrics.metric import Metric, as_metric
from covey._metrics.table import METRICS, Reads
from covey._pairs.pairs import Pairs
from covey._spaces.bits.space import bit_space, suits_bits
from covey._spaces.dense.as_scipy import unfused_pairs
from covey._spaces.dense.prepare import dense_rows, dense_space
from covey._spaces.dense.space import DenseSpace
from covey._spaces.function.space import FunctionMeasure, ObjectMeasure
from covey._spaces.measure import Measure
from covey._spaces.mixed.space import GowerMeasure
from covey._spaces.places.measure import PlaceMeasure
from covey._spaces.space import Coordinates, Space
from covey._spaces.sparse.prepare import sparse_rows, sparse_space, suits_sparse
from covey._spaces.transform import Transform


@saved_as("dense_measure")
@dataclass
class NumberMeasure(Transform):
    """It chooses for each call, as new points may be stored in another way than the first."""

    def space(self, points: PointSet, team: Team, queries: PointSet | None = None) -> Space:
        tables = [points] if queries is None else [points, queries]
        if self.formula.term.suits_bits and suits_bits(self, tables):
            return bit_space(self, points, queries)
        if CompactPoints in (type(points), type(queries)) and suits_sparse(self, tables):
            return sparse_space(self, points, queries)
        return dense_space(self, points, queries, team)

    def scipys_pairs(self, points: PointSet, team: Team, queries: PointSet | None = None) -> Pairs:
        space = self.space(points, team, queries)  # which refuses rows that have no distance
        return unfused_pairs(self, points, queries) or space.pairs()

    def coordinates(self, points: PointSet, team: Team) -> PointSet:
        if self.keeps_coordinates:
            return points
        if suits_sparse(self, [points]) and not self.definition.centre:
            return CompactPoints(sparse_rows(self, points, self.formula)[0])
        return PointSet(dense_rows(self, points, False, team))


_MEASURES: dict[Reads, type[Measure]] = {
    Reads.NUMBERS: NumberMeasure,
    Reads.RADIANS: PlaceMeasure,
    Reads.DEGREES: PlaceMeasure,
    Reads.MIXED: GowerMeasure,
}


def kind_for(metric: Metric, *tables: Table) -> type[Measure]:
    if callable(metric.name):
        return ObjectMeasure if any(map(are_objects, tables)) else FunctionMeasure
    return _MEASURES[METRICS[metric.name].reads]


def check_together(measure: Measure, points: PointSet | None) -> None:
    """For what was read from a file."""
    require(type(measure) is kind_for(measure.metric), "the metric is of the wrong kind")
    if points is not None:
        is_same_kind = isinstance(points, MixedPoints) == isinstance(measure, GowerMeasure)
        is_whole = len(points) and points.layout.count == measure.layout.count
        require(is_same_kind and is_whole, "the points do not match their metric")


def measure_for(metric: Metric, points: PointSet) -> Measure:
    return kind_for(metric, points).fitted(metric, points, None, Budget.of(None))


def space_at(coordinates: Coordinates) -> Space:
    return DenseSpace(*coordinates)


def space_of_squares(measure: Measure, points: PointSet, team: Team) -> Space | None:
    """Where to take sums of squares, unless that is in the measure's own space."""
    if measure.is_euclidean or points.has_gaps or not measure.reads_numbers:
        return None
    return measure_for(as_metric("euclidean"), points).space(points, team)


def fit_measure(
    X: Table,
    metric: Metric,
    weights: Table | None = None,
    budget: Budget | None = None,
    *,
    may_be_matrix: bool = False,
) -> tuple[PointSet, Floats | None, Measure]:
    """Check points and their weights, and fit the metric to them.

    `may_be_matrix` is for a call that takes ``distances=`` too, for which X could be mistaken.
    """
    kind = kind_for(metric, X)
    points = kind.read(X, metric)
    checked = None if weights is None else as_weights(weights, len(points), points.names)
    measure = kind.fitted(metric, points, checked, budget or Budget.of(None))
    if may_be_matrix and kind.reads_numbers:
        warn_if_matrix(points)
    return points, checked, measure


def fit_to_both(
    X: Table, Y: Table, metric: Metric, names: str = "XY", budget: Budget | None = None
) -> tuple[PointSet, PointSet, Measure]:
    """Check two tables, match their columns, and fit the metric to them together."""
    kind = kind_for(metric, X, Y)
    first = kind.read(X, metric, names[0])
    second = first.layout.align(kind.read(Y, metric, names[1]))
    both = first.followed_by(second)
    return first, second, kind.fitted(metric, both, None, budget or Budget.of(None))
