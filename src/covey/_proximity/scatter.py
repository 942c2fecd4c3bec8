"""Scatter matrices: how the spread of the data divides within and between clusters."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._clusters.clustering import Clustering, labels_by_row
from covey._inputs.labelled import by_row, labelled
from covey._inputs.lookalikes import as_measurements
from covey._inputs.weights import as_weights
from covey._utils.arguments import as_real
from covey._utils.arrays import (
    Floats,
    Indices,
    Names,
    Table,
    group_rows,
    index_full,
    index_zeros,
    ones_for_none,
)
from covey._utils.memory import Budget, format_bytes
from covey._utils.origin import exact_origin
from covey._utils.products import column_products
from covey._utils.saving import Saved, State
from covey._utils.vectors import group_moments, outer_products


def _as_array(labels: Table) -> NDArray[Any]:
    """NumPy would make text of a -1 or a NaN beside any text."""
    cells: NDArray[Any] = np.asanyarray(labels)
    is_text = cells.dtype.kind in "SU" and isinstance(labels, list | tuple)
    if is_text and not all(isinstance(cell, str | bytes) for cell in labels):
        return np.array(labels, object)
    return cells


def _as_groups(labels: Any, n: int) -> tuple[NDArray[Any], Indices]:
    """The distinct labels, ascending, and each row's place among them; -1 stays -1."""
    given = np.asarray(labels)
    if given.shape != (n,):
        raise ValueError(f"labels must have one value a row, shape ({n},), not {given.shape}")
    try:
        missing = np.ma.getmaskarray(labels) if np.ma.isMA(labels) else given != given
        used = given != -1
        distinct, places = np.unique(given[used], return_inverse=True)
    except TypeError as error:
        raise TypeError("labels must be all numbers or all text, with none missing") from error
    if missing.any():
        raise ValueError(f"labels is missing at row {missing.argmax()}; -1 leaves a row out")
    if not len(distinct):
        raise ValueError("labels leaves every row out: all are -1")
    groups = index_full(n, fill=-1)
    groups[used] = places
    return distinct, groups


class Scatter(Saved):
    """Sums of squares and products of deviations, with ``total = within + between``.

    Attributes
    ----------
    total, within, between
        d x d matrices of the deviations of rows from the overall mean, of rows from their cluster's
        mean, and of the clusters' means from the overall mean.
    per_cluster
        The k x d x d parts of ``within``; computed when first read.
    total_trace, within_trace, between_trace
        The sums of squares.
    labels, sizes, means
        Each cluster's label (ascending), weight and mean.
    columns
        The columns' names, or None.

    Examples
    --------
    >>> covey.scatter([[0], [2], [10], [12]], [0, 0, 1, 1])
    Scatter(2 clusters, total_trace=104, within_trace=4, between_trace=100)
    """

    def __init__(self, values: Floats, labels: Any, weights: Floats, columns: Names | None) -> None:
        self.labels, groups = _as_groups(labels, len(values))
        self.columns = columns
        members, self._starts = group_rows(groups, len(self.labels))
        rows, groups, weights = values[members], groups[members], weights[members]
        origin = exact_origin(rows)
        rows -= origin
        self.sizes, means, _ = group_moments(rows, groups, len(self.labels), weights)
        overall = group_moments(means, index_zeros(len(means)), 1, self.sizes)[1]
        self.means = means + origin
        self._deviations = (rows - means[groups]) * np.sqrt(weights)[:, None]
        self.within = column_products(self._deviations)
        self.between = _products(means - overall, self.sizes)
        self.total = _products(rows - overall, weights)
        self.total_trace, self.within_trace, self.between_trace = (
            float(np.trace(matrix)) for matrix in (self.total, self.within, self.between)
        )

    @cached_property
    def per_cluster(self) -> Floats:
        need = self.within.nbytes * len(self.labels)
        if not Budget.of(None).fits(need):
            raise MemoryError(f"per_cluster needs {format_bytes(need)}; use fewer clusters")
        return outer_products(self._deviations, self._starts)

    def __getstate__(self) -> State:
        """The deviations would give the rows back. Each cluster's triangular factor has the same
        products, and says no more than those."""
        state = super().__getstate__()
        factors = [
            np.linalg.qr(part, "r") for part in np.split(self._deviations, self._starts[1:-1])
        ]
        starts = np.cumsum([0, *map(len, factors)], dtype=np.intp)
        state["attributes"] |= {"_deviations": np.vstack(factors), "_starts": starts}
        return state

    def covariance(self, ddof: float = 1) -> Floats:
        """The covariance of the rows: ``total`` over their weight less ``ddof``.

        >>> covey.scatter([[0], [2]]).covariance()
        array([[2.]])
        """
        weight = float(self.sizes.sum())
        return self.total / (weight - as_real(ddof, "ddof", least=0, below=weight))

    def __repr__(self) -> str:
        return (
            f"Scatter({len(self.labels)} clusters, total_trace={self.total_trace:.6g}, "
            f"within_trace={self.within_trace:.6g}, between_trace={self.between_trace:.6g})"
        )


def _products(deviations: Floats, weights: Floats) -> Floats:
    deviations *= np.sqrt(weights)[:, None]
    return column_products(deviations)


def scatter(X: Table, labels: Table | None = None, *, weights: Table | None = None) -> Scatter:
    """The total, within-cluster and between-cluster scatter of the rows.

    Parameters
    ----------
    X
        A table with a row for each point.
    labels
        A `Clustering`, or a number or text for each row; rows labelled -1 are left out. By default
        all rows form one cluster.
    weights
        A positive weight for each row; an integer equals repeating it.

    Examples
    --------
    >>> covey.scatter([[0, 0], [2, 4]]).total
    array([[2., 4.],
           [4., 8.]])
    """
    points = as_measurements(X)
    n = len(points)
    weights = ones_for_none(as_weights(weights, n, points.names), n)
    if labels is None:
        labels = index_zeros(n)
    elif isinstance(labels, Clustering):
        labels = labels_by_row(labels, n, points.names, "labels")[0]
    else:
        given = labelled(labels)
        labels = by_row(_as_array(given.native), given, points.names, "labels")
    with np.errstate(over="ignore", invalid="ignore"):
        result = Scatter(points.floats, labels, weights, points.columns)
    if not np.isfinite(result.total).all():
        raise ValueError("the squares of X overflow float64; rescale it")
    return result
