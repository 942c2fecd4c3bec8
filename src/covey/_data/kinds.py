"""The one place where a table and a metric are given their kind of dataset."""

from dataclasses import dataclass

import numpy as np

from covey._data.bits.dataset import BitDataset, bit_dataset, suits_bits
from covey._data.dataset import Dataset, is_bulky
from covey._data.dense.as_scipy import unfused_pairs
from covey._data.dense.dataset import dense_dataset, dense_rows
from covey._data.fitted_metric import FittedMetric
from covey._data.function import FunctionMetric, ObjectMetric
from covey._data.mixed import GowerMetric, LabelMetric
from covey._data.places import PlaceMetric
from covey._data.ranges import PLAIN_RANGE
from covey._data.sparse.dataset import (
    SparseDataset,
    sparse_dataset,
    sparse_rows,
    stays_sparse,
    suits_sparse,
)
from covey._data.transform import Transform
from covey._distance.metrics.metric import Metric, as_metric
from covey._distance.metrics.table import METRICS, Reads
from covey._distance.pairwise import PairwiseDistances
from covey._inputs import lookalikes
from covey._inputs.bits import Bits
from covey._inputs.compact import CompactPoints
from covey._inputs.frames import Frame
from covey._inputs.labelled import labelled
from covey._inputs.mapped import is_mapped
from covey._inputs.mixed import MixedPoints, are_labels
from covey._inputs.objects import are_objects
from covey._inputs.points import PointSet
from covey._inputs.weights import as_weights
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Table
from covey._utils.compact import SparseRows
from covey._utils.memory import Budget
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool
from covey._utils.vectors import is_ready

# Its rows as the metric sees them, and those sorted by cluster; each also packed for the tile.
_COPIES, _COPIES_SHARE = 4, 1 / 8


@saved_as("dense_measure")
@dataclass
class NumericMetric(Transform):
    """It chooses for each call, as new points may be stored in another way than the first."""

    def dataset(
        self, points: PointSet, pool: ThreadPool, queries: PointSet | None = None
    ) -> Dataset:
        tables = [points] if queries is None else [points, queries]
        if self.formula.term.suits_bits and suits_bits(self, tables):
            return bit_dataset(self, points, queries)
        if CompactPoints in (type(points), type(queries)) and suits_sparse(self, tables):
            return sparse_dataset(self, points, queries)
        return dense_dataset(self, points, queries, pool)

    def dataset_like(self, model: Dataset, points: PointSet, pool: ThreadPool) -> Dataset:
        if not points.has_gaps:
            if isinstance(model, BitDataset) and (self.formula.term.is_counted or points.is_binary):
                return bit_dataset(self, points, None)
            if isinstance(model, SparseDataset) and stays_sparse(self, [points]):
                return sparse_dataset(self, points, None, keeps_columns=True)
        return dense_dataset(self, points, None, pool)

    def scipys_pairs(
        self, points: PointSet, pool: ThreadPool, queries: PointSet | None = None
    ) -> PairwiseDistances:
        dataset = self.dataset(points, pool, queries)  # which refuses rows that have no distance
        return unfused_pairs(self, points, queries) or dataset.pairs()

    def coordinates(self, points: PointSet, pool: ThreadPool) -> PointSet:
        if self.keeps_coordinates:
            return points
        if suits_sparse(self, [points]) and not self.definition.centre:
            return CompactPoints(sparse_rows(self, points, self.formula)[0])
        return PointSet(dense_rows(self, points, False, pool))

    def sparse_rows(self, points: PointSet) -> SparseRows:
        return sparse_rows(self, points, self.formula)[0]


_FITTED_METRICS: dict[Reads, type[FittedMetric]] = {
    Reads.NUMBERS: NumericMetric,
    Reads.RADIANS: PlaceMetric,
    Reads.DEGREES: PlaceMetric,
    Reads.MIXED: GowerMetric,
    Reads.LABELS: NumericMetric,
}


def kind_for(metric: Metric, *tables: Table) -> type[FittedMetric]:
    if callable(metric.name):
        return ObjectMetric if any(map(are_objects, tables)) else FunctionMetric
    reads = METRICS[metric.name].reads
    return (
        LabelMetric
        if reads is Reads.LABELS and any(map(are_labels, tables))
        else _FITTED_METRICS[reads]
    )


def check_together(measure: FittedMetric, points: PointSet | None) -> None:
    """For what was read from a file."""
    kinds = kind_for(measure.metric), kind_for(measure.metric, [["text"]])
    require(type(measure) in kinds, "the metric is of the wrong kind")
    if points is not None:
        is_same_kind = isinstance(points, MixedPoints) == isinstance(measure, GowerMetric)
        is_whole = len(points) and points.layout.count == measure.layout.count
        require(is_same_kind and is_whole, "the points do not match their metric")


def fitted_metric_for(metric: Metric, points: PointSet) -> FittedMetric:
    return kind_for(metric).fitted(metric, points, None, Budget.of(None))


def dataset_of_squares(measure: FittedMetric, points: PointSet, pool: ThreadPool) -> Dataset | None:
    """Where to take sums of squares, unless that is in the metric's own dataset."""
    if measure.is_euclidean or points.has_gaps or not measure.reads_numbers:
        return None
    is_plain = PLAIN_RANGE[0] < points.magnitude < PLAIN_RANGE[1]  # so that squares stay in range
    return fitted_metric_for(as_metric("sqeuclidean" if is_plain else "euclidean"), points).dataset(
        points, pool
    )


def refuse_lookalikes(points: PointSet, measure: FittedMetric) -> None:
    """Those that depend on the metric."""
    if points.columns is not None:
        lookalikes.refuse_ids(points, measure.counted_columns())
    if measure.reads_bits:
        lookalikes.refuse_packed(points, str(measure.metric.name))


def _sorted(points: PointSet, weights: Floats | None) -> tuple[PointSet, Floats | None]:
    cells = points.floats if weights is None else np.column_stack([points.floats, weights])
    order = np.argsort(cells.view(f"V{cells[0].nbytes}").ravel())
    return points.take(order), None if weights is None else weights[order]


def fit_metric(
    X: Table,
    metric: Metric,
    weights: Table | None = None,
    budget: Budget | None = None,
    *,
    for_matrix: str = "",
    sorts: bool = False,
) -> tuple[PointSet, Floats | None, FittedMetric]:
    """Check points and their weights, and fit the metric to them.

    A clustering call gives `for_matrix`: what to do if X is a matrix, with {0} for that. If it
    `sorts`, the order of an array's rows changes no bit of what is fitted, and so no tie.
    """
    given = labelled(X)
    kind, may_be_matrix = kind_for(metric, given), for_matrix and not given.is_declared
    if may_be_matrix and isinstance(given.values, Frame) and not kind.reads_objects:
        lookalikes.refuse_other_forms(given, for_matrix)
    points = kind.read(given, metric)
    is_square = may_be_matrix and points.values.shape[0] == points.values.shape[-1]
    if is_square and kind is not PlaceMetric and not isinstance(given.values, Bits):
        lookalikes.refuse_matrix(points, for_matrix)
    checked = None if weights is None else as_weights(weights, len(points), points.names)
    rows = points, checked
    if sorts and type(points) is PointSet and kind.is_fitted_to_values(metric):
        rows = _sorted(points, checked)
    measure = kind.fitted(metric, *rows, budget or Budget.of(None))
    if not (given.is_declared or is_ready(given.values)):
        refuse_lookalikes(points, measure)
    return points, checked, measure


def beside_copies(points: PointSet, budget: Budget) -> Budget:
    """What is left for the work. A large table of float64 is quickest with a few copies, so it has
    them if they are a small share of the budget, and is else read in place as narrow ones are."""
    if type(points) is not PointSet or not is_bulky(points.values.shape):
        return budget
    if is_mapped(points.values) or not is_ready(points.values):
        return budget
    copies = _COPIES * points.values.nbytes
    points.is_read_in_place = not budget.fits(copies / _COPIES_SHARE)
    return budget if points.is_read_in_place else budget.less(copies)


def fit_to_both(
    X: Table, Y: Table, metric: Metric, names: str = "XY", budget: Budget | None = None
) -> tuple[PointSet, PointSet, FittedMetric]:
    """Check two tables, match their columns, and fit the metric to them together."""
    tables = labelled(X), labelled(Y)
    kind = kind_for(metric, *tables)
    first = kind.read(tables[0], metric, names[0])
    first.layout.refuse_one_point(tables[1], names[1])
    second = kind.read_like(first.layout, tables[1], metric, names[1], False, "all")
    are_plain = type(first) is type(second) is PointSet and not kind.is_fitted_to_values(metric)
    both = first if are_plain else first.followed_by(second)
    measure = kind.fitted(metric, both, None, budget or Budget.of(None))
    if not (tables[0].is_declared or tables[1].is_declared):
        refuse_lookalikes(first, measure)
        refuse_lookalikes(second, measure)
    return first, second, measure
