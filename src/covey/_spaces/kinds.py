"""The one place where a table and a metric are given their kind of space."""

from covey._core.arrays import Floats, Table
from covey._inputs.points import Points, as_points, as_weights
from covey._metrics.metric import Metric
from covey._spaces.dense.measure import DenseMeasure
from covey._spaces.dense.space import DenseSpace
from covey._spaces.function.space import FunctionMeasure
from covey._spaces.measure import Measure
from covey._spaces.space import Coordinates, Space


def measure_for(metric: Metric, points: Points, weights: Floats | None = None) -> Measure:
    if callable(metric.name):
        return FunctionMeasure(metric, points.layout)
    return DenseMeasure.fitted(metric, points, weights)


def space_at(coordinates: Coordinates) -> Space:
    return DenseSpace(*coordinates)


def fit_measure(
    X: Table, metric: Metric, weights: Table | None = None
) -> tuple[Points, Floats | None, Measure]:
    """Check points and their weights, and fit the metric to them."""
    points = as_points(X, allow_gaps=metric.allows_gaps)
    checked = None if weights is None else as_weights(weights, len(points), points.names)
    return points, checked, measure_for(metric, points, checked)


def fit_to_both(
    X: Table, Y: Table, metric: Metric, names: str = "XY"
) -> tuple[Points, Points, Measure]:
    """Check two tables, match their columns, and fit the metric to them together."""
    first = as_points(X, names[0], allow_gaps=metric.allows_gaps)
    second = first.layout.align(as_points(Y, names[1], allow_gaps=metric.allows_gaps))
    return first, second, measure_for(metric, first.followed_by(second))
