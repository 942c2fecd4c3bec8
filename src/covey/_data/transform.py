"""What a named metric does to a table of numbers before its formula, however that is stored."""

from dataclasses import dataclass, replace
from typing import NoReturn, Self

import numpy as np

from covey._data.dataset import Dataset
from covey._data.fitted_metric import FittedMetric
from covey._distance.metrics.metric import Metric
from covey._distance.metrics.table import ANGLE, METRICS, SQUARED
from covey._inputs.compact import CompactPoints
from covey._inputs.layout import Layout
from covey._inputs.points import PointSet
from covey._utils.arguments import require
from covey._utils.arrays import Floats, Indices, index_range
from covey._utils.memory import Budget
from covey._utils.thread_pool import ThreadPool

# The copies of a table that are made at once, to whiten it or to measure around its gaps.
_DENSE_COPIES = 4


@dataclass
class Transform(FittedMetric):
    """Rows are selected, recoded, shifted, divided, projected and normalised, in that order."""

    columns: Indices | None = None
    feature_weights: Floats | None = None
    origin: Floats | None = None
    divisors: Floats | None = None
    axes: Floats | None = None

    def __post_init__(self) -> None:
        self.definition, params = METRICS[str(self.metric.name)], self.metric.params
        if params.get("center"):
            self.definition = replace(self.definition, centre=True)
        self.formula = self.definition.formula_for(params)
        if self.definition.is_mean:
            count = self.layout.count if self.columns is None else len(self.columns)
            self.formula = self.formula._replace(factor=1 / count)
        self.keeps_flat = params.get("zero") == "far"

    def _check(self) -> None:
        count = self.layout.count
        if self.columns is not None:
            count = len(self.layout.chosen(self.columns, "the metric's columns"))
        for values in (self.feature_weights, self.origin, self.divisors):
            is_sound = values is None or (values.shape == (count,) and np.isfinite(values).all())
            require(is_sound, "the metric's parameters do not match its columns")
        for values in (self.feature_weights, self.divisors):
            require(values is None or values.min() > 0, "the metric's scales are not positive")
        if (axes := self.axes) is not None:
            is_sound = axes.shape[1:] == (count,) and len(axes) > 0 and np.isfinite(axes).all()
            require(is_sound, "the metric's axes are damaged")

    @classmethod
    def fitted(
        cls, metric: Metric, points: PointSet, weights: Floats | None, budget: Budget
    ) -> Self:
        layout, params = points.layout, metric.params
        self = cls(
            metric, layout, layout.chosen(params["dims"], "dims") if "dims" in params else None
        )
        if isinstance(points, CompactPoints) and (points.has_gaps or self.definition.mixes_columns):
            purpose = "skipping its gaps" if points.has_gaps else str(metric.name)
            points.require_dense(budget, purpose, _DENSE_COPIES)
        if self.definition.scaling is not None:
            self.divisors, self.axes = self.definition.scaling(points, weights, params)
        if "w" in params:
            w, power = self.layout.feature_weights(params["w"]), self.formula.power
            self.columns = np.flatnonzero(w)
            self.feature_weights = w[self.columns]
            if power and not self.definition.normalise:
                with np.errstate(over="ignore"):
                    self.divisors = self.feature_weights ** (-1 / power)
        if self.divisors is not None:
            if not np.all((self.divisors > 0) & (self.divisors < np.inf)):
                cause = "w ** (1 / p)" if "w" in params else f"the spread of {points.argument}"
                raise ValueError(f"{cause} is beyond the range of float64; rescale it")
            self.origin = self.selected(points).origin()
        return self

    @classmethod
    def is_fitted_to_values(cls, metric: Metric) -> bool:
        return METRICS[str(metric.name)].scaling is not None or "w" in metric.params

    @property
    def is_euclidean(self) -> bool:
        return self.formula.root and self.formula.power == 2

    @property
    def is_square(self) -> bool:
        return self.definition.is_square

    @property
    def square_gain(self) -> float:
        return self.formula.square_gain

    @property
    def keeps_coordinates(self) -> bool:
        is_scaled = self.divisors is not None or self.axes is not None or self.definition.normalise
        return self.columns is None and not is_scaled

    @property
    def is_spherical(self) -> bool:
        return self.definition.normalise

    @property
    def has_centres(self) -> bool:
        return self.formula.term in (SQUARED, ANGLE)

    @property
    def keeps_zeros(self) -> bool:
        return self.axes is None and not self.definition.centre

    def distances_at(self, squares: Floats) -> Floats:
        return self.formula.of_squares(squares)

    def points_at(self, coordinates: Floats) -> Floats | None:
        is_whole = self.columns is None or len(self.columns) == self.layout.count
        if not is_whole or self.axes is not None or self.definition.is_ranked:
            return None
        if self.origin is not None and self.divisors is not None:
            return self.origin + coordinates * self.divisors
        rows = coordinates[:, : self.layout.count]
        return rows if self.feature_weights is None else rows / np.sqrt(self.feature_weights)

    @property
    def reads_bits(self) -> bool:
        return self.formula.term.suits_bits

    def counted_columns(self) -> Indices:
        return index_range(self.layout.count) if self.columns is None else self.columns

    def drawn_columns(self) -> Indices:
        if self.axes is not None:
            raise ValueError(
                f"{self.metric.name} mixes the columns, and has no meaning once some repeat; "
                "whiten the table first, or use a cut's stability()"
            )
        return self.counted_columns()

    def resampled(self, points: PointSet, draws: Indices, pool: ThreadPool) -> Dataset:
        """A row may have no direction in the columns that are drawn, though it has in all."""
        metric, columns = self.metric, self.drawn_columns()[draws]
        if "zero" in self.definition.parameters:
            metric = Metric(metric.name, **metric.params | {"zero": "far"})
        by_column = self.feature_weights, self.origin, self.divisors
        drawn = (None if values is None else values[draws] for values in by_column)
        measure = type(self)(metric, Layout(len(draws), None), None, *drawn)
        return measure.dataset(points.with_columns(columns), pool)

    def first_copies(self, points: PointSet) -> Indices:
        return points.first_copies() if self.formula.term.is_reflexive else index_range(len(points))

    def selected(self, points: PointSet) -> PointSet:
        if self.definition.needs_counts and (points.stored < 0).any():
            row, column = points.place_of(points.stored < 0)
            raise ValueError(
                f"{points.argument} is negative at {points.row_name(row)}, "
                f"{points.column_name(column)}, but {self.metric.name} needs shares or counts"
            )
        return points if self.columns is None else points.with_columns(self.columns)

    def refuse_overflow(self, points: PointSet) -> NoReturn:
        raise ValueError(f"{points.argument} overflows when the metric scales it; rescale")

    def refuse_flat(self, points: PointSet, row: int) -> NoReturn:
        name = self.metric.name
        far = f"use Metric({name!r}, zero='far'), " if "zero" in self.definition.parameters else ""
        raise ValueError(
            f"{points.row_name(row)} of {points.argument} is "
            f"{'constant' if self.definition.centre else 'zero'}, so its {name} distance is "
            f"undefined; {far}drop it or use another metric"
        )
