"""Sample: the rows given to the linkage estimator, as points or as their distances, all or some."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.metrics import pairwise_distances

from covey._clusters.by_linkage import CENTRE_METHODS
from covey._data.kinds import fit_metric
from covey._data.precomputed import PrecomputedDataset
from covey._distance.metrics.metric import as_metric
from covey._distance.pairwise import PairwiseDistances
from covey._distance.scans import nearest_column
from covey._inputs.labelled import Labelled
from covey._inputs.matrices import as_matrix, by_row_and_column
from covey._inputs.sparse import is_sparse
from covey._inputs.sparse_distances import as_sparse_distances
from covey._inputs.tables import as_floats
from covey._utils.arrays import Floats, Indices, Names, Table
from covey._utils.thread_pool import ThreadPool
from covey.estimators._inputs import is_foreign, relabelled, require_precomputed, rows_of


def _can_take(function: Any, n_arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * n_arguments)
    except (TypeError, ValueError):
        return False
    return True


def _called_on_table(function: Any, X: Table) -> Floats | None:
    """scikit-learn calls a function once, on the table. None if this one needs two rows."""
    if not _can_take(function, 1) or _can_take(function, 99):  # as f(*rows) can
        return None
    may_want_rows = _can_take(function, 2)  # f(u, v=None) and f(X, Y=None) look alike
    try:
        square = function(X)
    except TypeError:
        if may_want_rows:
            return None
        raise
    if np.shape(square) == (shape := (X.shape[0],) * 2):
        return as_floats(square, "metric's result")
    if may_want_rows:
        return None
    raise ValueError(
        f"metric takes one argument, so it is called on X and must return shape "
        f"{shape}, not {np.shape(square)}"
    )


def _measured_by_others(X: Table, metric: Any, linkage: Any) -> Floats | None:
    """The square of distances, unless covey can measure them itself."""
    if linkage in CENTRE_METHODS:
        if is_foreign(metric):
            raise ValueError(f"{linkage} linkage needs a Euclidean metric, not {metric!r}")
        return None
    if is_foreign(metric):
        return np.asarray(pairwise_distances(X, metric=metric))
    return _called_on_table(metric, X) if callable(metric) else None


@dataclass(frozen=True)
class Sample:
    X: Table
    names: Names | None
    columns: Names | None
    metric: Any
    # scikit-learn reads a matrix above its diagonal alone, and lets values be negative.
    condensed: Floats | None
    n_jobs: int | None
    is_declared: bool = True

    def __len__(self) -> int:
        return int(self.X.shape[0])

    @property
    def is_graph(self) -> bool:
        return self.metric == "precomputed" and is_sparse(self.X)

    @property
    def is_points(self) -> bool:
        return self.condensed is None and not self.is_graph

    def points(self, rows: Indices | None = None) -> Labelled:
        X = self.X if rows is None else rows_of(self.X, rows)
        return relabelled(X, self.columns, self.is_declared)

    @classmethod
    def of(
        cls, X: Table, given: Labelled, metric: Any, linkage: Any, n_jobs: int | None
    ) -> "Sample":
        """`X` is what scikit-learn made of `given`."""
        square: Floats | None
        if metric == "precomputed":
            if is_sparse(X):
                return cls(X, None, None, metric, None, n_jobs)
            require_precomputed(X, "metric", np.inf)
            square, names = by_row_and_column(X, given, None, "X")
            X = square
        else:
            square, names = _measured_by_others(X, metric, linkage), given.names
        condensed = None if square is None else squareform(square, checks=False)
        return cls(X, names, given.columns, metric, condensed, n_jobs, given.is_declared)

    def pairs(self, pool: ThreadPool) -> PairwiseDistances:
        if self.condensed is not None:
            matrix = as_matrix(self.condensed, "distances", pool)
            return PrecomputedDataset.of(matrix, is_symmetric=True).pairs()
        points, _, measure = fit_metric(self.points(), as_metric(self.metric))
        return measure.dataset(points, pool).pairs()

    def nearest_among(self, rows: Indices, others: Indices) -> Indices:
        """For each of the others, the place of its nearest in `rows`, or -1 if it has none."""
        if self.is_graph:
            graph = as_sparse_distances(self.X, "distances", "skip").graph
            return graph.both_ways().nearest_among(rows, 1)[0][:, 0].take(others)
        with ThreadPool(self.n_jobs) as pool:
            return nearest_column(self.pairs(pool), others, rows, pool)[0]

    def source(self, rows: Indices, absent: object) -> dict[str, Any]:
        """These rows alone, as arguments of `agglomerate`."""
        is_whole = len(rows) == len(self)
        if self.is_graph:
            if not is_whole:  # so that an error names a pair by its place in all of X
                as_sparse_distances(self.X, "distances", absent)
            return {"distances": self.X if is_whole else self.X[rows][:, rows], "absent": absent}
        if absent is not None:
            raise ValueError("absent is for a sparse X with metric='precomputed'")
        if self.condensed is not None:
            if is_whole:
                return {"distances": self.condensed}
            square = squareform(self.condensed)[np.ix_(rows, rows)]
            return {"distances": squareform(square, checks=False)}
        if not is_whole:  # so that an error names a row by its place in all of X
            with ThreadPool(self.n_jobs) as pool:
                self.pairs(pool)
        return {"X": self.points(None if is_whole else rows), "metric": self.metric}
