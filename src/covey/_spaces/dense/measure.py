"""The measure of a named metric, which prepares rows for the tiles as its definition says."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey._core.arrays import Floats, Indices
from covey._core.origin import exact_origin
from covey._core.saving import saved_as
from covey._core.table_rows import magnitudes
from covey._core.team import Team
from covey._core.vectors import Rows, ShiftedVectors, as_vectors, widened
from covey._inputs.points import Layout, Points
from covey._metrics.formula import Formula
from covey._metrics.metric import Metric
from covey._metrics.table import METRICS, PRODUCT, SQUARED
from covey._metrics.unit_rows import unit_rows
from covey._neighbors.choice import is_bulky
from covey._pairs.fill import fill
from covey._spaces.dense.ranges import within_range
from covey._spaces.dense.space import DenseSpace, GappedSpace
from covey._spaces.dense.tiles import TilePairs
from covey._spaces.measure import Measure
from covey._spaces.space import Space

# Rows are recoded this many cells at a time, which bounds the scratch and the wait for Ctrl-C.
_RECODED_CELLS = 1 << 18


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


@saved_as("dense_measure")
@dataclass
class DenseMeasure(Measure):
    """Rows are selected, recoded, shifted, divided, projected and normalised, in that order."""

    columns: Indices | None = None
    feature_weights: Floats | None = None
    origin: Floats | None = None
    divisors: Floats | None = None
    axes: Floats | None = None

    def __post_init__(self) -> None:
        self.definition = METRICS[str(self.metric.name)]
        formula = self.definition.formula
        self.formula = formula(self.metric.params) if callable(formula) else formula

    @classmethod
    def fitted(cls, metric: Metric, points: Points, weights: Floats | None) -> "DenseMeasure":
        self, params = cls(metric, points.layout), metric.params
        if "dims" in params:
            self.columns = _chosen_columns(params["dims"], points)
        if self.definition.scaling is not None:
            self.divisors, self.axes = self.definition.scaling(points, weights, params)
        if "w" in params:
            w, power = _feature_weights(params["w"], self.layout), self.formula.power
            self.columns = np.flatnonzero(w)
            self.feature_weights = w[self.columns]
            if power and not self.definition.normalise:
                with np.errstate(over="ignore"):
                    self.divisors = self.feature_weights ** (-1 / power)
        if self.divisors is not None:
            if not np.all((self.divisors > 0) & (self.divisors < np.inf)):
                cause = "w ** (1 / p)" if "w" in params else f"the spread of {points.argument}"
                raise ValueError(f"{cause} is beyond the range of float64; rescale it")
            self.origin = exact_origin(self._selected(points))
        return self

    @property
    def is_euclidean(self) -> bool:
        return self.formula.root

    @property
    def is_square(self) -> bool:
        return self.definition.is_square

    def _selected(self, points: Points) -> NDArray[Any]:
        return points.values if self.columns is None else points.values.take(self.columns, axis=1)

    def _recoded(self, points: Points) -> NDArray[Any]:
        given, recode = self._selected(points), self.definition.recode
        if recode is None:
            return given
        # Recoded values are whole numbers or halves, so float32 holds them.
        rows = np.empty(given.shape, np.promote_types(given.dtype, np.float32))
        step = _RECODED_CELLS // rows.shape[1] + 1
        for start in range(0, len(rows), step):
            rows[start : start + step] = recode(widened(given[start : start + step]))
        return rows

    def _prepared(self, points: Points, gaps: bool, team: Team) -> Rows:
        table, definition = self._recoded(points), self.definition
        is_narrow = table.dtype != np.float64
        is_lazy = is_narrow and is_bulky(table.shape) and not gaps and self.axes is None
        rows = as_vectors(table) if is_lazy else widened(table)
        if self.origin is not None and self.divisors is not None:
            shifted = ShiftedVectors(rows, self.origin, self.divisors)
            rows = shifted if is_lazy else widened(shifted)
        if self.axes is not None:
            if gaps:
                raise ValueError(f"{self.metric.name} cannot skip gaps; fill them in")
            # By the tile rather than BLAS, whose rounding of a row depends on its position.
            products = TilePairs(Formula(PRODUCT), widened(rows), self.axes)
            rows = fill(products, np.empty((len(rows), len(self.axes))), team)
        if self.divisors is not None and len(rows):
            _, largest, has_nan = magnitudes(rows)
            if largest == np.inf or (has_nan and not gaps):
                raise ValueError(f"{points.argument} overflows when the metric scales it; rescale")
        if definition.normalise and not gaps:
            rows, flat = unit_rows(rows, self.feature_weights, definition.centre)
            if flat >= 0:
                raise ValueError(
                    f"{points.row_name(flat)} of {points.argument} is "
                    f"{'constant' if definition.centre else 'zero'}, so its "
                    f"{self.metric.name} distance is undefined; drop it or use another metric"
                )
        return rows

    def _gap_rescale(self) -> float:
        """With gaps, a distance is multiplied by (all columns / shared columns) to this power."""
        formula = self.formula
        if formula.term.adds_parts:
            return 1
        if self.definition.normalise or not formula.power:
            return 0
        return 1 if formula.term is SQUARED and not formula.root else 1 / formula.power

    def space(self, points: Points, team: Team, queries: Points | None = None) -> Space:
        gaps = points.has_gaps or (queries is not None and queries.has_gaps)
        rows = self._prepared(points, gaps, team)
        sources = None if queries is None else self._prepared(queries, gaps, team)
        formula, magnitude = self.formula, 1.0
        if self.definition.is_mean:
            formula = formula._replace(factor=1 / rows.shape[1])
        if not (gaps and self.definition.normalise):  # where each pair finds its own scale
            rows, sources, formula, magnitude = within_range(rows, sources, formula)
        common = rows, sources, formula, magnitude, self.feature_weights
        if gaps:
            return GappedSpace(*common, self.definition, self._gap_rescale())
        return DenseSpace(*common)
