"""What a result remembers of the rows that were clustered."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from covey._data.dataset import Dataset
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import check_together, dataset_of_squares, fit_metric
from covey._data.precomputed import dataset_of_rows
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.names import checked_names, name_order, names_to_match, or_counting
from covey._inputs.points import PointSet, require_rows
from covey._inputs.weights import as_weights
from covey._neighbors.kept import KeptIndex, are_few
from covey._neighbors.registry import index_of
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Lists, Names, Table, index_range, ones_for_none
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

# What a result does with a matrix, which it never keeps.
FOR_ROWS = (
    "Leave X out, and pass distances={0} to each method that measures rows; what agglomerate "
    "takes as similarities={0} is there distances=1 - {0}"
)


class _Kept(KeptIndex):
    dataset: Dataset | None = None


@saved_as("observations")
@dataclass
class Observations:
    """Points that nobody else holds, with their metric."""

    points: PointSet
    measure: FittedMetric

    def _check(self) -> None:
        check_together(self.measure, self.points)

    def dataset(self, pool: ThreadPool, queries: PointSet | None = None) -> Dataset:
        return self.measure.dataset(self.points, pool, queries)

    @cached_property
    def _kept(self) -> "_Kept":
        return _Kept()

    def _kept_dataset(
        self, points: PointSet, queries: PointSet, pool: ThreadPool
    ) -> Dataset | None:
        """For a few queries, the points stay prepared until the next call."""
        if points.has_gaps or not are_few(len(queries), len(points)):
            return None
        if (model := self._kept.dataset) is None:
            model = self._kept.dataset = self.measure.dataset(points, pool)
        return model.queried_by(self.measure.dataset_like(model, queries, pool))

    def dataset_from(self, queries: PointSet, pool: ThreadPool) -> Dataset:
        points = self.points.unchanged()
        return self._kept_dataset(points, queries, pool) or self.measure.dataset(
            points, pool, queries
        )

    def nearest(self, queries: PointSet, k: int, pool: ThreadPool) -> Lists:
        points = self.points.unchanged()
        if (dataset := self._kept_dataset(points, queries, pool)) is not None:
            return self._kept.nearest(dataset, k, pool)
        return index_of(self.measure.dataset(points, pool, queries), pool).lists(k)

    def dataset_of_squares(self, pool: ThreadPool) -> Dataset | None:
        return dataset_of_squares(self.measure, self.points, pool)


class Measured(NamedTuple):
    """A result's rows, ready to be measured."""

    dataset: Dataset
    labels: Indices
    n_clusters: int
    weights: Floats
    pool: ThreadPool


@saved_as("clustered")
@dataclass
class Clustered:
    """A result that has no points may still know their metric and weights."""

    points: PointSet | None = None
    measure: FittedMetric | None = None
    weights: Floats | None = None
    # The rows' own, which a frame still has when the result's have been changed.
    names: Names | None = None

    @classmethod
    def of(
        cls, observations: Observations | None, weights: Floats | None, names: Names | None = None
    ) -> "Clustered":
        if observations is None:
            return cls(None, None, weights, names)
        return cls(observations.points, observations.measure, weights, names)

    @property
    def table(self) -> PointSet | None:
        """Its points, if they have columns."""
        return None if self.measure is None or self.measure.reads_objects else self.points

    def names_for(self, present: Names | None, theirs: Names | None) -> Names | None:
        return names_to_match(present, present if self.names is None else self.names, theirs)

    def _check(self) -> None:
        if self.measure is not None:
            check_together(self.measure, self.points)

    def check_rows(self, n: int) -> None:
        require(self.points is None or len(self.points) == n, f"the points are not {n} rows")
        as_weights(self.weights, n, None)
        checked_names(self.names, n)

    def copy(self) -> "Clustered":
        """One that shares nothing with the user."""
        return replace(self, points=None if self.points is None else self.points.copy())

    def take(self, rows: Indices) -> "Clustered":
        points = None if self.points is None else self.points.take(rows)
        weights, names = (None if of is None else of[rows] for of in (self.weights, self.names))
        return Clustered(points, self.measure, weights, names)

    def weighted(self, weights: Table | None, names: Names | None, n: int) -> "Clustered":
        """With these in place of its own, if there are any."""
        if weights is None:
            return self
        return replace(self, weights=as_weights(weights, n, or_counting(names, self.names)))

    def sizes(self, n: int) -> Floats:
        return ones_for_none(self.weights, n)

    def observations_of(
        self, X: Table, metric: MetricLike | None, names: Names | None
    ) -> Observations:
        if metric is None and self.measure is not None:
            points, measure = self.measure.admit(X, "X", allow_empty=False), self.measure
        else:
            points, _, measure = fit_metric(
                X, as_metric(metric or "euclidean"), for_matrix=FOR_ROWS
            )
        order = name_order(self.names_for(names, points.names), points.names, "X", "rows")
        return Observations(points if order is None else points.take(order), measure)

    def dataset(
        self,
        X: Table | None,
        distances: Table | None,
        metric: MetricLike | None,
        names: Names | None,
        n: int,
        pool: ThreadPool,
    ) -> Dataset:
        """Of the n rows with these names: from what the user gives, and else from its own."""
        if X is not None and distances is not None:
            raise ValueError("give at most one of X and distances")
        if X is None and metric is not None:
            raise ValueError("metric is for points that are given as X")
        if distances is not None:
            return dataset_of_rows(distances, "distances", n, partial(self.names_for, names), pool)
        if X is not None:
            dataset = self.observations_of(X, metric, names).dataset(pool)
        elif self.points is not None and self.measure is not None:
            dataset = self.measure.dataset(self.points, pool)
        else:
            raise ValueError(
                "this result keeps no points and no matrix; pass the rows that were clustered as "
                "X=, or their distances=; to_frame(medoid=False) needs neither"
            )
        require_rows(dataset.shape[0], n, "X")
        return dataset


class LabelledRows(NamedTuple):
    """A result's rows, to which other tables are matched."""

    labels: Indices
    names: Names | None
    clustered: Clustered

    def order_in(self, count: int, names: Names | None, argument: str) -> Indices:
        """Where each stands among the rows of an argument."""
        order = name_order(self.clustered.names_for(self.names, names), names, argument, "rows")
        require_rows(count, len(self.labels), argument)
        return index_range(count) if order is None else order
