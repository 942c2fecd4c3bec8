"""Linear maps that make the standardised and the Mahalanobis distance Euclidean."""

from typing import Any, NamedTuple

import numpy as np

from covey._inputs.compact import CompactPoints
from covey._inputs.layout import Layout
from covey._inputs.points import PointSet
from covey._inputs.rounding import rounding
from covey._utils.arguments import as_choice, as_real
from covey._utils.arrays import Floats, ones_for_none
from covey._utils.compact import SparseRows
from covey._utils.origin import exact_origin
from covey._utils.products import column_products

_EPSILON = np.finfo(np.float64).eps
_WELL_CONDITIONED = 1e-3


class Scaling(NamedTuple):
    """The columns are divided, and then projected on any axes, which are rows."""

    divisors: Floats
    axes: Floats | None


def _ddof(params: dict[str, Any], total: float) -> float:
    ddof = as_real(params.get("ddof", 1), "ddof", least=0)
    if total <= ddof * (1 + 1e-9):
        raise ValueError(
            f"metric cannot estimate a variance from {total:g} row(s), counted by any "
            f"weights, with ddof={ddof:g}; give more rows, ddof=0, or the metric's parameters"
        )
    return ddof


def _sparse_deviations(rows: SparseRows, weights: Floats | None, params: dict[str, Any]) -> Floats:
    """Each column's standard deviation. Its zeros count as one more entry, of their weight."""
    weights, dims = ones_for_none(weights, len(rows)), rows.n_columns
    total, counts = float(weights.sum()), weights[rows.rows]
    is_full = np.bincount(rows.columns, minlength=dims) == len(rows)
    of_zeros = np.where(is_full, 0, np.maximum(total - np.bincount(rows.columns, counts, dims), 0))
    unit = np.full(dims, np.finfo(np.float64).tiny)
    np.maximum.at(unit, rows.columns, np.abs(rows.values))
    values = rows.values / unit[rows.columns]
    totals = np.bincount(rows.columns, counts, dims) + of_zeros
    means = np.bincount(rows.columns, counts * values, dims) / totals
    squares = np.bincount(rows.columns, counts * (values - means[rows.columns]) ** 2, dims)
    with np.errstate(over="ignore"):
        return np.sqrt((squares + of_zeros * means**2) / (total - _ddof(params, total))) * unit


def _deviations(
    values: Floats, weights: Floats | None, params: dict[str, Any]
) -> tuple[Floats, Floats]:
    """Columns of unit length whose products are the correlations, and the standard deviations."""
    present = ~np.isnan(values)
    counts = present * (1.0 if weights is None else weights[:, None])
    totals = counts.sum(axis=0)
    ddof = _ddof(params, totals.min())
    size = np.fmax.reduce(np.abs(values))
    unit = np.ldexp(1.0, np.frexp(size)[1] - 1)
    with np.errstate(over="ignore"):  # which NumPy 1 imagines for a subnormal unit
        centred = np.where(present, (values - exact_origin(values)) / unit, 0.0)
    centred -= (centred * counts).sum(axis=0) / totals
    centred *= np.sqrt(counts)
    lengths = np.sqrt((centred**2).sum(axis=0))
    with np.errstate(over="ignore"):  # the fitted metric refuses an infinite divisor
        deviations = lengths / np.sqrt(totals - ddof) * unit
    return centred / np.where(lengths > 0, lengths, 1), deviations


def standardising(points: PointSet, weights: Floats | None, params: dict[str, Any]) -> Scaling:
    dims = points.values.shape[1]
    if "V" in params:
        variances = points.layout.by_column(params["V"], "V")
        if variances.shape != (dims,) or not np.all((variances > 0) & (variances < np.inf)):
            raise ValueError(f"V must hold a positive, finite variance for each of {dims} columns")
        return Scaling(np.sqrt(variances), None)
    if isinstance(points, CompactPoints) and not (points.is_small or points.has_gaps):
        deviations = _sparse_deviations(SparseRows.of(points.values), weights, params)
    else:
        deviations = _deviations(points.floats, weights, params)[1]
    if not deviations.all():
        raise ValueError(
            f"{points.column_name(int(deviations.argmin()))} of {points.argument} is constant, "
            "so seuclidean cannot scale it; drop it, or give V"
        )
    return Scaling(deviations, None)


def _given_spectrum(matrix: Any, name: str, layout: Layout) -> tuple[Floats, Floats, Floats]:
    """matrix = D V diag(values) V' D, with D diagonal, so that the columns' units drop out."""
    matrix, dims = np.atleast_2d(layout.by_column(matrix, name)), layout.count
    if matrix.shape != (dims, dims) or not np.isfinite(matrix).all():
        raise ValueError(f"{name} must be a finite matrix of shape {(dims, dims)}")
    sizes = np.sqrt(np.abs(np.diag(matrix)))
    sizes[sizes == 0] = 1
    with np.errstate(over="ignore"):  # a cell beyond 1 is refused, however far beyond
        scaled = np.clip(matrix / sizes / sizes[:, None], -1e100, 1e100)
    if name == "cov" and np.abs(scaled - scaled.T).max() > 2 * rounding(1):
        raise ValueError("cov must be symmetric, as a covariance is")
    values, vectors = np.linalg.eigh((scaled + scaled.T) / 2)
    if values[0] < -rounding(0) * abs(values[-1]):
        raise ValueError(f"{name} must be positive semi-definite, as a covariance is")
    return sizes, values, vectors


def _singular_values(columns: Floats) -> tuple[Floats, Floats]:
    """Falling, with their axes as rows."""
    squares, vectors = np.linalg.eigh(column_products(columns))
    if squares[0] > _WELL_CONDITIONED * squares[-1]:
        return np.sqrt(squares[::-1]), vectors.T[::-1]
    # The products square the condition, so other data takes the slower way.
    return np.linalg.svd(np.linalg.qr(columns, mode="r"), full_matrices=False)[1:]


def whitening(points: PointSet, weights: Floats | None, params: dict[str, Any]) -> Scaling:
    singular = as_choice(params.get("singular", "raise"), "singular", ("raise", "subspace"))
    if points.has_gaps:
        raise ValueError("mahalanobis mixes the columns, so it cannot skip gaps; fill them in")
    if "cov" in params and "VI" in params:
        raise ValueError("give mahalanobis cov or VI, not both")
    dims = points.values.shape[1]
    name = "VI" if "VI" in params else "cov"
    if name in params:
        sizes, values, vectors = _given_spectrum(params[name], name, points.layout)
        # A value below 0 is rounding, and shows how large that is.
        kept = values > 8 * max(dims * _EPSILON * values[-1], -values[0])
        spreads, axes = np.sqrt(values[kept]), vectors.T[kept]
    else:
        unit_columns, sizes = _deviations(points.floats, weights, params)
        largest = np.abs(points.floats).max(axis=0)
        # Scaled up, a column of mere rounding would mix into every axis.
        is_constant = sizes <= 4 * _EPSILON * largest
        unit_columns[:, is_constant], sizes[is_constant] = 0, np.maximum(largest[is_constant], 1)
        values, axes = _singular_values(unit_columns)
        coarseness = largest / sizes * ~is_constant
        noise = np.abs(axes) @ coarseness + 8 * max(unit_columns.shape) * values[0]
        kept = values > _EPSILON * noise
        spreads, axes = values[kept], axes[kept]
    if name == "VI":  # any semi-definite form is a distance, so its rank is no obstacle
        sizes, spreads = 1 / sizes, 1 / spreads
    elif len(spreads) < dims and singular == "raise":
        raise ValueError(
            f"the covariance is singular, of rank {len(spreads)} for {dims} columns; drop the "
            "dependent columns, or use singular='subspace' to measure within the data's span"
        )
    return Scaling(sizes, axes / spreads[:, None] if len(spreads) else np.zeros((1, dims)))
