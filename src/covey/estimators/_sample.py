"""Sample: the rows given to the linkage estimator, as points or as their distances."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.metrics import pairwise_distances

from covey._core.arrays import Floats, Indices, Names, Table
from covey._core.names import by_row_and_column, column_names, row_names
from covey._core.points import Points, as_floats
from covey._core.team import Team
from covey._dendrogram.observations import CENTRE_METHODS
from covey._proximity.matrices import as_matrix
from covey._proximity.measure import fit_measure
from covey._proximity.metric import as_metric
from covey._proximity.pairs import Pairs, SubsetPairs
from covey._proximity.registry import CANONICAL_NAMES
from covey._proximity.selection import scan_nearest
from covey.estimators._inputs import require_precomputed


def _takes_a_table(metric: Any) -> bool:
    """scikit-learn calls a function once, on the table. One that needs more is of two rows."""
    try:
        signature = inspect.signature(metric)
        first = next(iter(signature.bind(None).arguments))
    except (TypeError, ValueError):
        return False
    return signature.parameters[first].kind != inspect.Parameter.VAR_POSITIONAL


def _measured_by_others(X: Floats, metric: Any, linkage: Any) -> Floats | None:
    """The square of distances, unless covey can measure them itself."""
    is_foreign_name = isinstance(metric, str) and metric.lower() not in CANONICAL_NAMES
    if not (is_foreign_name or _takes_a_table(metric)):
        return None
    if linkage in CENTRE_METHODS:
        raise ValueError(f"{linkage} linkage needs a Euclidean metric, not {metric!r}")
    square = pairwise_distances(X, metric=metric) if is_foreign_name else metric(X)
    if np.shape(square) != (len(X), len(X)):
        raise ValueError(
            f"metric takes one argument, so it is called on X and must return shape "
            f"{(len(X), len(X))}, not {np.shape(square)}"
        )
    return as_floats(square, "metric's result")


@dataclass(frozen=True)
class Sample:
    X: Floats
    names: Names | None
    columns: Names | None
    metric: Any
    # scikit-learn reads a matrix above its diagonal alone, and lets values be negative.
    condensed: Floats | None

    @classmethod
    def of(cls, X: Floats, given: Table, metric: Any, linkage: Any) -> "Sample":
        """`X` is the array that scikit-learn made of `given`."""
        square: Floats | None
        if metric == "precomputed":
            require_precomputed(X, "metric", np.inf)
            square, names = by_row_and_column(X, given, None, "X")
            X = square
        else:
            square, names = _measured_by_others(X, metric, linkage), row_names(given)
        condensed = None if square is None else squareform(square, checks=False)
        return cls(X, names, column_names(given), metric, condensed)

    def pairs(self, team: Team) -> Pairs:
        if self.condensed is not None:
            return as_matrix(self.condensed, "distances", team).pairs(symmetric=True)
        points, _, measure = fit_measure(Points(self.X, None, self.columns), as_metric(self.metric))
        return measure.space(points, team).pairs()

    def source(self, rows: Indices) -> dict[str, Any]:
        """These rows alone, as arguments of `agglomerate`."""
        is_whole = len(rows) == len(self.X)
        if self.condensed is not None:
            if is_whole:
                return {"distances": self.condensed}
            square = squareform(self.condensed)[np.ix_(rows, rows)]
            return {"distances": squareform(square, checks=False)}
        if not is_whole:
            with Team() as team:  # so that an error names a row by its place in all of X
                self.pairs(team)
        points = Points(self.X if is_whole else self.X[rows], None, self.columns)
        return {"X": points, "metric": self.metric}


def nearest_among(
    pairs: Pairs, rows: Indices, columns: Indices, team: Team
) -> tuple[Indices, Floats]:
    """For each row, the place of its nearest among the columns (-1 if none), and its distance."""
    places, distances = scan_nearest(SubsetPairs(pairs, rows, columns), 1, team, False)
    return places[:, 0], distances[:, 0]
