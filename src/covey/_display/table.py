"""A table as the cells of a heat map: scaled, put in order, and averaged if it is large."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from covey._display.categories import Categories
from covey._inputs import lookalikes
from covey._inputs.compact import CompactPoints, as_numeric_points
from covey._inputs.labelled import Labelled, is_frame
from covey._inputs.mixed import as_mixed_points
from covey._inputs.points import PointSet
from covey._utils.arguments import as_choice, require
from covey._utils.arrays import Floats, Indices
from covey._utils.compact import SparseRows

_CELLS_AT_ONCE = 1 << 22


class Scaling(NamedTuple):
    """A cell's colour goes by (value - origin) / unit, with those of its row or of its column."""

    by_row: bool
    origins: Floats
    units: Floats


@dataclass
class HeatTable:
    given: PointSet
    # What the colours go by. Columns of unordered categories are gaps in it.
    scaled: PointSet
    categories: Categories
    scaling: Scaling | None = None

    @classmethod
    def of(cls, X: Labelled, scale: str | None = None) -> "HeatTable":
        table = cls._unscaled(X)
        if scale is None:
            return table
        by_row = as_choice(scale, "scale", ("rows", "columns")) == "rows"
        has_categories = len(table.categories.columns)
        require(not has_categories, "scale is for numbers, but X has categories; leave it out")
        if not X.is_declared:
            lookalikes.refuse_ids(table.scaled, table.scaled.numeric_columns())
        table.scaled, table.scaling = _z_scores(table.given, by_row)
        return table

    @classmethod
    def _unscaled(cls, X: Labelled) -> "HeatTable":
        """But the columns of a mixed frame have no unit in common, so each runs from 0 to 1."""
        if not (is_frame(X.values) and X.values.has_categories()):
            try:
                numbers = as_numeric_points(X, "X", allow_gaps=True, allow_empty=False)
                return cls(numbers, numbers, Categories.none())
            except TypeError:
                if not (is_frame(X.values) or np.asarray(X.values).dtype.kind in "OSUT"):
                    raise
        points = as_mixed_points(X.in_local_time(), "X", allow_gaps=True, allow_empty=False)
        categories, lows = Categories.of(points), np.fmin.reduce(points.values)
        spans = np.fmax.reduce(points.values) - lows
        scaling = Scaling(False, lows, np.where(spans > 0, spans, 1))
        values = (points.values - lows) / scaling.units
        values[:, categories.columns] = np.nan
        scaled = PointSet(values, points.names, points.columns, has_gaps=points.has_gaps)
        return cls(points, scaled, categories, scaling)

    def copy(self) -> "HeatTable":
        """One that shares nothing with the user."""
        given = self.given.copy()
        return replace(self, given=given, scaled=self.scaled if self.scaling else given)


def _z_scores(points: PointSet, by_row: bool) -> tuple[PointSet, Scaling]:
    """By the sample's deviation. Gaps are skipped, and what is constant becomes 0."""
    values, axis = points.floats, int(by_row)
    counts = np.sum(~np.isnan(values), axis, keepdims=True)
    lows = np.fmin.reduce(values, axis, keepdims=True) / 2
    gaps = values / 2 - lows
    widths = np.fmax.reduce(gaps, axis, keepdims=True)
    gaps /= np.where(widths > 0, widths, 1)
    means = np.nansum(gaps, axis, keepdims=True) / np.maximum(counts, 1)
    gaps -= means
    spreads = np.sqrt(np.nansum(gaps**2, axis, keepdims=True) / np.maximum(counts - 1, 1))
    scores = gaps / np.where(spreads > 0, spreads, 1)
    origins, units = 2 * (lows + means * widths), np.where(spreads > 0, 2 * spreads * widths, 1)
    scaled = PointSet(scores, points.names, points.columns, has_gaps=points.has_gaps)
    return scaled, Scaling(by_row, origins.ravel(), units.ravel())


def cells_of(
    points: PointSet, orders: tuple[Indices, Indices], bands: tuple[Indices, Indices]
) -> Floats:
    """In these orders of the rows and the columns, the means of the bands that start there.

    A large sparse table is averaged from its entries.
    """
    if not isinstance(points, CompactPoints) or points.is_small or points.has_gaps:
        points, edges, parts = points.unchanged(), np.append(bands[0], len(points)), []
        step = len(bands[0]) * _CELLS_AT_ONCE // (len(points) * points.layout.count) + 1
        for first in range(0, len(bands[0]), step):
            starts = edges[first : first + step + 1]
            values = points.take(orders[0][starts[0] : starts[-1]]).floats[:, orders[1]]
            parts.append(_averaged(_averaged(values, starts[:-1] - starts[0]).T, bands[1]).T)
        return np.vstack(parts)
    entries, owners, sizes = SparseRows.of(points.values), [], []
    for order, starts, places in zip(orders, bands, (entries.rows, entries.columns), strict=True):
        owners.append(starts.searchsorted(np.argsort(order)[places], "right") - 1)
        sizes.append(np.diff(starts, append=len(order)))
    areas = np.outer(*sizes)
    sums = np.bincount(owners[0] * len(sizes[1]) + owners[1], entries.values, areas.size)
    return sums.reshape(areas.shape) / areas


def _averaged(values: Floats, starts: Indices) -> Floats:
    if len(values) == len(starts):
        return values
    present = ~np.isnan(values)
    counts = np.add.reduceat(present, starts, dtype=np.float64)
    return np.add.reduceat(np.where(present, values, 0), starts) / np.where(counts, counts, np.nan)


def has_both_signs(values: Floats) -> bool:
    return bool(values.size and values.min() < 0 < values.max())


def reach_around(values: Floats, center: float) -> float:
    """How far the colours go to either side. The farthest 1% of the values are clipped."""
    gaps = np.abs(values - center) if values.size else np.ones(1)
    return float(np.quantile(gaps, 0.99) or gaps.max() or 1.0)
