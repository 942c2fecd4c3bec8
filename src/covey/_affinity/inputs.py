"""From the user's points or matrix to a problem, and to the way of placing new points."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from covey._affinity.problem import DatasetProblem, Problem
from covey._affinity.sparse import SparseProblem
from covey._clusters.by_exemplar import BestColumn, NearestExemplar
from covey._clusters.clustered import Clustered
from covey._clusters.prediction import Predictor
from covey._data.kinds import fit_metric
from covey._data.precomputed import oriented_dataset
from covey._distance.metrics.metric import MetricLike, as_metric
from covey._inputs.graphs import stored_distances
from covey._inputs.layout import Layout
from covey._inputs.lookalikes import matrix_advice
from covey._inputs.pair_tables import as_pair_matrix
from covey._inputs.sparse import is_sparse
from covey._inputs.weights import as_weights
from covey._utils.arguments import the_one_given
from covey._utils.arrays import Floats, Indices, Names, Table, index_range, ones_for_none
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

_FOR_MATRIX = matrix_advice("affinity_propagation")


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
