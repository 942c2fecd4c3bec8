"""Measure: a metric fitted to a table's columns, which prepares rows for the tiles."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from covey._core.arguments import as_real
from covey._core.arrays import Floats, Indices, Table
from covey._core.points import Layout, Points, as_points, as_weights
from covey._core.team import Team
from covey._proximity.fill import fill
from covey._proximity.formula import Formula, Term
from covey._proximity.metric import Metric
from covey._proximity.registry import (
    METRICS,
    SCIPYS_BINARY_METRICS,
    Definition,
    minkowski_formula,
    scipys_name,
)
from covey._proximity.space import Space
from covey._proximity.tiles import TilePairs
from covey._proximity.unit_rows import unit_rows
from covey._proximity.whitening import exact_origin, standard_deviations, whitening


def _feature_weights(w: Any, layout: Layout) -> Floats:
    weights, dims = layout.by_column(w, "w").copy(), layout.count
    if weights.shape != (dims,):
        raise ValueError(f"w must have a weight for each of {dims} columns, not {weights.shape}")
    if not (np.all((weights >= 0) & (weights < np.inf)) and weights.any()):
        raise ValueError("w must be finite and not negative, and not all 0")
    return weights


def _chosen_columns(dims: Any, points: Points) -> Indices:
    count = points.values.shape[1]
    chosen = np.atleast_1d(list(dims) if isinstance(dims, set | frozenset) else dims)
    if chosen.dtype.kind in "UO" and points.columns is not None:
        position = {name: at for at, name in enumerate(points.columns)}
        chosen = np.array([position.get(name, count) for name in chosen])
    if chosen.dtype.kind == "b" and chosen.shape == (count,):
        chosen = np.flatnonzero(chosen)
    if not (
        chosen.ndim == 1
        and chosen.size
        and chosen.dtype.kind in "iu"
        and -count <= chosen.min() <= chosen.max() < count
        and len(np.unique(chosen % count)) == len(chosen)
    ):
        raise ValueError(f"dims must list distinct columns among the {count} there, not {dims!r}")
    return np.asarray(chosen % count, np.intp)


class Measure:
    """Rows are selected, shifted, divided, whitened and normalised, as far as the metric asks.

    Holds plain arrays only, so a result can keep it for `predict` and still pickle.
    """

    def __init__(self, metric: Metric, points: Points, weights: Floats | None = None) -> None:
        self.metric = metric
        self.layout = points.layout
        self.function: Callable[..., float] | None = None
        self.columns: Indices | None = None
        self.origin: Floats | None = None
        self.divisors: Floats | None = None
        self.axes: Floats | None = None
        self.feature_weights = np.ones(self.layout.count)
        params = {key: value for key, value in metric.params.items() if key != "missing"}
        if callable(metric.name):
            self.function = functools.partial(metric.name, **params)
            is_binary = scipys_name(metric.name) in SCIPYS_BINARY_METRICS
            self.definition = Definition(Formula(Term.UNEQUAL), binary=is_binary)
        else:
            self.definition = METRICS[metric.name]
            self._fit(params, points, weights)

    @property
    def formula(self) -> Formula:
        return self.definition.formula

    def _fit(self, params: dict[str, Any], points: Points, weights: Floats | None) -> None:
        name, formula = self.metric.name, self.formula
        if name == "minkowski":
            formula = minkowski_formula(as_real(params.get("p", 2), "p", above=0, infinite=True))
        elif name == "segmental":
            self.columns = _chosen_columns(params.get("dims", range(self.layout.count)), points)
            self.feature_weights = np.ones(len(self.columns))
            formula = formula._replace(factor=1 / len(self.columns))
        elif name == "seuclidean":
            self.divisors = standard_deviations(points, weights, params)
        elif name == "mahalanobis":
            self.divisors, self.axes = whitening(points, weights, params)
        self.definition = replace(self.definition, formula=formula)

        if "w" in params:
            w = _feature_weights(params["w"], self.layout)
            self.columns = np.flatnonzero(w)
            self.feature_weights = w[self.columns]
            if self._exponent and not self.definition.normalise:
                with np.errstate(over="ignore"):
                    self.divisors = self.feature_weights ** (-1 / self._exponent)
        if self.divisors is not None:
            if not np.all((self.divisors > 0) & (self.divisors < np.inf)):
                cause = "w ** (1 / p)" if "w" in params else f"the spread of {points.argument}"
                raise ValueError(f"{cause} is beyond the range of float64; rescale it")
            self.origin = exact_origin(self._selected(points))

    @property
    def _exponent(self) -> float:
        """p, for the metrics that sum |x - y|^p over the columns; else 0."""
        exponents = {Term.SQUARED: 2, Term.ABSOLUTE: 1}
        exponents_of_p = dict.fromkeys((Term.POWER, Term.WHOLE_POWER), self.formula.p)
        return (exponents | exponents_of_p).get(self.formula.term, 0)

    def require_euclidean(self, method: str) -> None:
        if not self.formula.root:
            raise ValueError(
                f"{method} linkage needs a metric that is Euclidean after a transform (euclidean, "
                f"seuclidean, mahalanobis or chord), not {self.metric.name!r}; use one of those, "
                "or average linkage"
            )

    def _selected(self, points: Points) -> Floats:
        return points.values if self.columns is None else points.values.take(self.columns, axis=1)

    def admit(self, X: Table, name: str = "X_new", allow_empty: bool = True) -> Points:
        """Check more points, and put their columns in the fitted order."""
        gaps = self.metric.allows_gaps
        return self.layout.align(as_points(X, name, allow_gaps=gaps, allow_empty=allow_empty))

    def _prepare(self, points: Points, gaps: bool, team: Team) -> Floats:
        rows = self._selected(points)
        if self.definition.binary:
            rows = np.abs(np.sign(rows))
        if self.origin is not None and self.divisors is not None:
            with np.errstate(over="ignore"):
                rows = rows - self.origin
                rows /= self.divisors
        if self.axes is not None:
            if gaps:
                raise ValueError("mahalanobis cannot skip gaps; fill them in")
            # By the tile rather than BLAS, whose rounding of a row depends on its position.
            products = TilePairs(Formula(Term.PRODUCT), rows, self.axes, self.feature_weights)
            rows = fill(products, np.empty((len(rows), len(self.axes))), team)
        if self.divisors is not None and (np.isinf(rows) if gaps else ~np.isfinite(rows)).any():
            raise ValueError(f"{points.argument} overflows when the metric scales it; rescale")
        if self.definition.normalise and not gaps:
            rows, flat = unit_rows(rows, self.feature_weights, self.definition.centre)
            if flat >= 0:
                raise ValueError(
                    f"{points.row_name(flat)} of {points.argument} is "
                    f"{'constant' if self.definition.centre else 'zero'}, so its "
                    f"{self.metric.name} distance is undefined; drop it or use another metric"
                )
        return rows

    def _gap_rescale(self) -> float:
        """With gaps, a distance is multiplied by (all columns / shared columns) to this power."""
        if self.formula.term in (Term.UNEQUAL, Term.CANBERRA):
            return 1
        if self.definition.normalise or not self._exponent:
            return 0
        is_norm = self.formula.root or self.formula.term != Term.SQUARED
        return 1 / self._exponent if is_norm else 1

    def space(self, points: Points, team: Team, queries: Points | None = None) -> Space:
        """The points, ready to be measured among themselves or from `queries`."""
        gaps = points.has_gaps or (queries is not None and queries.has_gaps)
        return Space(
            self.definition,
            self._prepare(points, gaps, team),
            None if queries is None else self._prepare(queries, gaps, team),
            self.feature_weights,
            self._gap_rescale() if gaps else None,
            self.function,
        ).within_range()


def fit_measure(
    X: Table, metric: Metric, weights: Table | None = None
) -> tuple[Points, Floats | None, Measure]:
    """Check points and their weights, and fit the metric to them."""
    points = as_points(X, allow_gaps=metric.allows_gaps)
    checked = as_weights(weights, len(points), points.names)
    return points, checked, Measure(metric, points, checked)


def fit_to_both(
    X: Table, Y: Table, metric: Metric, names: str = "XY"
) -> tuple[Points, Points, Measure]:
    """Check two tables, match their columns, and fit the metric to them together."""
    first = as_points(X, names[0], allow_gaps=metric.allows_gaps)
    second = first.layout.align(as_points(Y, names[1], allow_gaps=metric.allows_gaps))
    both = replace(
        first,
        values=np.concatenate([first.values, second.values]),
        has_gaps=first.has_gaps or second.has_gaps,
    )
    return first, second, Measure(metric, both)
