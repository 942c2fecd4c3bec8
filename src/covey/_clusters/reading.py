"""Reading: how tables become rows in the coordinates in which a metric has centres."""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from covey._data.dataset import is_bulky
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import NumericMetric
from covey._data.moments import AnyRows, Means
from covey._distance.metrics.metric import as_metric
from covey._distance.metrics.table import METRICS
from covey._inputs import lookalikes
from covey._inputs.labelled import Labelled
from covey._inputs.layout import Layout
from covey._inputs.points import PointSet, as_points
from covey._inputs.weights import WEIGHT_RANGE, as_weights
from covey._utils.arguments import located
from covey._utils.arrays import Floats, Table
from covey._utils.compact import SparseRows
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import as_vectors, is_ready, unit_rows

PLAIN_METRICS = ("euclidean", "cosine")
# Squares are summed over weights of up to 1e30 or so.
_SMALLEST, _LARGEST = 1e-130, 1e130
# Narrower or fuller rows are quicker with dense centres.
_MIN_SPARSE_COLUMNS, _MAX_SPARSE_SHARE = 1024, 1 / 40


def _from_row(first_row: int) -> AbstractContextManager[None]:
    """A measure counts the rows of a block from 0."""
    return located(f"among the rows from {first_row} on") if first_row else nullcontext()


class Block(NamedTuple):
    points: PointSet
    rows: AnyRows
    weights: Floats | None


class Reading(NamedTuple):
    """Rows have these columns, once those are known. Under cosine, rows and centres have length 1.

    Any other metric has a `measure`, in whose coordinates it is one of the two plain ones.
    """

    layout: Layout | None
    metric: str
    measure: FittedMetric | None = None
    is_sparse: bool = False
    least_weight: float = WEIGHT_RANGE[0]

    @classmethod
    def of(cls, measure: FittedMetric, is_sparse: bool) -> "Reading":
        metric = PLAIN_METRICS[measure.is_spherical]
        is_plain = measure.metric.name == metric and not (measure.metric.params or is_sparse)
        return cls(measure.layout, metric, None if is_plain else measure, is_sparse)

    @classmethod
    def suiting(cls, measure: FittedMetric, points: PointSet) -> "Reading":
        """Sparse sums are around the origin, so they are not for a column that has an offset."""
        rows, (n, dims) = points.values, points.shape
        is_thin = isinstance(rows, SparseRows) and len(rows.values) < _MAX_SPARSE_SHARE * n * dims
        is_sparse = is_thin and dims >= _MIN_SPARSE_COLUMNS and measure.keeps_zeros
        return cls.of(measure, is_sparse and not points.has_offset)

    @property
    def scales_rows(self) -> bool:
        return METRICS[self.metric].normalise

    @property
    def fitted_metric(self) -> FittedMetric:
        assert self.layout is not None
        return self.measure or NumericMetric(as_metric(self.metric), self.layout)

    def after(self, block: Block) -> "Reading":
        """The first block fixes the columns."""
        return self._replace(layout=self.layout or block.points.layout)

    def distances_at(self, squares: Floats) -> Floats:
        """In the metric's own units."""
        return self.fitted_metric.distances_at(squares)

    def points_at(self, means: Means) -> Floats | None:
        """In the columns of X, if the coordinates tell those."""
        dense = means.dense() if isinstance(means, SparseRows) else means
        return dense if self.measure is None else self.measure.points_at(dense)

    def block(self, given: Labelled, weights: Table | None, first_row: int = 0) -> Block:
        if self.measure is not None:
            with _from_row(first_row):
                points = self.measure.admit(given, "X")
        elif self.layout is not None:
            points = as_points(given, allow_empty=True, first_row=first_row).aligned(self.layout)
        else:
            points = as_points(given, allow_empty=True, first_row=first_row)
            if points.columns is not None and not given.is_declared:
                lookalikes.refuse_ids(points, points.numeric_columns())
            self.refuse_tiny(points)
        about = len(points), given.names
        counts = as_weights(weights, *about, least=self.least_weight, first_row=first_row)
        return Block(points, self.rows(points, first_row), counts)

    def _refuse_size(self, points: PointSet) -> None:
        if not self.scales_rows and (self.measure is None or self.measure.keeps_coordinates):
            raise ValueError(
                f"X has values of size {points.magnitude:g}, whose squares leave float64; "
                "rescale it"
            )

    def refuse_tiny(self, points: PointSet) -> None:
        """Of the first table. A later one is measured against centres."""
        if 0 < points.magnitude < _SMALLEST:
            self._refuse_size(points)

    def rows(self, points: PointSet, first_row: int = 0) -> AnyRows:
        """Of checked points, whose columns are in order."""
        if points.magnitude > _LARGEST:
            self._refuse_size(points)
        if points.has_gaps:
            raise ValueError(
                "X has gaps, and centres need every cell; fill them in or drop the rows"
            )
        if self.measure is not None:
            with _from_row(first_row), ThreadPool(1) as pool:
                if self.is_sparse:
                    return self.measure.sparse_rows(points)
                return self.measure.coordinates(points, pool).rows
        is_worked_out = self.scales_rows or not is_ready(points.values)
        rows = (
            as_vectors(points.rows) if is_worked_out and is_bulky(points.shape) else points.floats
        )
        if self.scales_rows and len(points):
            rows, flat = unit_rows(rows, None, METRICS[self.metric], False)
            if flat >= 0:
                raise ValueError(
                    f"{points.row_name(flat, first_row)} of X is zero, so it has no direction; "
                    "drop it, or use metric='euclidean'"
                )
        return rows
