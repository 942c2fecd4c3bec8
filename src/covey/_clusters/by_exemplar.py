"""Placing a new point with its nearest exemplar, from the points or from a matrix."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covey._clusters.clustered import Observations
from covey._clusters.prediction import Placed, Predictor
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import check_together
from covey._inputs.graphs import stored_distances
from covey._inputs.labelled import labelled
from covey._inputs.layout import Layout
from covey._inputs.names import checked_names, name_order, names_to_match
from covey._inputs.points import PointSet
from covey._inputs.sparse import is_sparse
from covey._inputs.tables import as_floats
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, Names, Table
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool


@saved_as("nearest_exemplar")
@dataclass
class NearestExemplar(Predictor):
    measure: FittedMetric
    exemplars: PointSet

    def _check(self) -> None:
        check_together(self.measure, self.exemplars)

    @cached_property
    def _observations(self) -> Observations:
        return Observations(self.exemplars, self.measure)

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        queries = self.measure.admit(X)
        if not len(queries):
            return Placed.nowhere(0)
        return Placed.of_lists(*self._observations.nearest(queries, 1, pool))

    def without_points(self, pool: ThreadPool) -> Predictor:
        return NearestExemplar(*self.measure.for_only(self.exemplars))


@saved_as("best_column")
@dataclass
class BestColumn(Predictor):
    """Takes the new points' similarities, or distances, to the training points."""

    argument: str
    layout: Layout
    exemplars: Indices
    # The matrix's own, if its columns are not named as its rows are.
    columns: Names | None = None

    def _check(self) -> None:
        checked_names(self.columns, self.layout.count)
        self.layout.chosen(self.exemplars, "exemplars")
        require(self.argument in ("distances", "similarities"), "the kind of matrix is unknown")

    @property
    def least_distance(self) -> float:
        """A similarity s is the distance -s."""
        return 0.0 if self.argument == "distances" else -np.inf

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        self.layout.refuse_one_point(given := labelled(X), "X_new")
        X, n = given.values, self.layout.count
        table = X if is_sparse(X) else as_floats(X, "X_new")
        if len(table.shape) != 2 or table.shape[1] != n:
            raise ValueError(
                f"X_new must hold each new point's {self.argument} to the {n} training points, "
                f"in shape (m, {n}), not {table.shape}"
            )
        if is_sparse(X):
            edges = stored_distances(X, self.argument, "X_new", is_square=False)
            return Placed.of_lists(*edges.nearest_among(self.exemplars, 1))
        names = names_to_match(self.columns, self.layout.names, given.columns)
        order = name_order(names, given.columns, "X_new", "columns", "case")
        columns = self.exemplars if order is None else order[self.exemplars]
        costs = table[:, columns] * (1 if self.argument == "distances" else -1)
        if np.isnan(costs).any():
            row, place = np.argwhere(np.isnan(costs))[0]
            raise ValueError(f"X_new holds a NaN at row {row}, column {columns[place]}")
        least = costs.min(axis=1)
        return Placed(np.where(least < np.inf, costs.argmin(axis=1), -1), least)


@saved_as("within_radii")
@dataclass
class WithinRadii(Predictor):
    """Another's choice, or -1 beyond that cluster's radius."""

    predictor: Predictor
    radii: Floats

    def limited(self, placed: Placed) -> Placed:
        require(placed.labels.max(initial=-1) < len(self.radii), "the radii are damaged")
        is_near = placed.distances <= self.radii[placed.labels]
        return placed._replace(labels=np.where(is_near, placed.labels, -1))

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        return self.limited(self.predictor.place(X, pool, measures=True))

    def without_points(self, pool: ThreadPool) -> Predictor:
        return replace(self, predictor=self.predictor.without_points(pool))

    @property
    def measure(self) -> FittedMetric | None:
        return getattr(self.predictor, "measure", None)
