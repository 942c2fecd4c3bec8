"""From the user's points or matrix to a problem, and to the way of placing new points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from covey._affinity.problem import DatasetProblem, Problem
from covey._affinity.sparse import SparseProblem
from covey._clusters.clustered import Clustered
from covey._clusters.prediction import Placed, Predictor
from covey._data.fitted_metric import FittedMetric
from covey._data.kinds import check_together, fit_metric
from covey._data.precomputed import oriented_dataset
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.graphs import stored_distances
from covey._inputs.labelled import labelled
from covey._inputs.layout import Layout
from covey._inputs.lookalikes import matrix_advice
from covey._inputs.names import checked_names, name_order, names_to_match
from covey._inputs.pair_tables import as_pair_matrix
from covey._inputs.points import PointSet
from covey._inputs.sparse import is_sparse
from covey._inputs.tables import as_floats
from covey._inputs.weights import as_weights
from covey._utils.arguments import require, the_one_given
from covey._utils.arrays import Floats, Indices, Names, Table, index_range, ones_for_none
from covey._utils.memory import Budget
from covey._utils.saving import saved_as
from covey._utils.thread_pool import ThreadPool

_FOR_MATRIX = matrix_advice("affinity_propagation")


@saved_as("nearest_exemplar")
@dataclass
class NearestExemplar(Predictor):
    measure: FittedMetric
    exemplars: PointSet

    def _check(self) -> None:
        check_together(self.measure, self.exemplars)

    def place(self, X: Table, pool: ThreadPool, measures: bool) -> Placed:
        queries = self.measure.admit(X)
        if not len(queries):
            return Placed.nowhere(0)
        return Placed.by(self.measure.dataset(self.exemplars, pool, queries), pool)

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


class Input(NamedTuple):
    problem: Problem
    names: Names | None
    # Given the exemplars.
    predictor: Callable[[Indices], Predictor]
    # Its points may be the user's own.
    clustered: Clustered


def _weights(weights: Table | None, n: int, names: Names | None) -> Floats:
    return ones_for_none(as_weights(weights, n, names), n)


def read_input(
    X: Table | None,
    similarities: Table | None,
    distances: Table | None,
    metric: MetricLike,
    weights: Table | None,
    pool: ThreadPool,
    budget: Budget,
) -> Input:
    given = the_one_given(X=X, similarities=similarities, distances=distances)
    problem: Problem
    if X is not None:
        points, sizes, measure = fit_metric(
            X, as_metric(metric), weights, budget, for_matrix=_FOR_MATRIX
        )
        dataset = measure.dataset(points, pool).remembering(budget)
        pairs, first = dataset.pairs(), measure.first_copies(points)
        common = ones_for_none(sizes, len(points)), pool, budget, first, pairs.magnitude
        problem = DatasetProblem(*common, dataset, pairs, symmetric=True)
        return Input(
            problem,
            points.names,
            lambda rows: NearestExemplar(measure, points.take(rows)),
            Clustered(points, measure, sizes),
        )

    table = as_pair_matrix(similarities if distances is None else distances, given)
    if is_sparse(table.values):
        edges = stored_distances(table.values, given, given, is_square=True)
        n, names = edges.n_rows, table.names
        magnitude = float(np.abs(edges.distances).max(initial=0))
        problem = SparseProblem(
            _weights(weights, n, names), pool, budget, index_range(n), magnitude, edges
        )
    else:
        dataset = oriented_dataset(table, given, pool)
        pairs, matrix = dataset.pairs(), dataset.matrix
        n, names = matrix.n, matrix.names
        common = _weights(weights, n, names), pool, budget, index_range(n), pairs.magnitude
        problem = DatasetProblem(*common, dataset, pairs, symmetric=matrix.asymmetry == 0)
    clustered = Clustered(weights=None if weights is None else problem.weights)
    columns = table.columns
    if names is None or columns is None or set(map(str, names)) == set(map(str, columns)):
        columns = None
    predictor = partial(BestColumn, given, Layout(n, names), columns=columns)
    return Input(problem, names, predictor, clustered)
