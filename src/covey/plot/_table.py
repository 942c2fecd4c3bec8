"""A table as the cells of a picture: in the order of its trees, averaged if large, and coloured."""

from typing import Any

import numpy as np
from matplotlib import colormaps

from covey._inputs.compact import CompactPoints, as_numeric_points
from covey._inputs.labelled import is_frame, labelled
from covey._inputs.mixed import as_mixed_points
from covey._inputs.names import name_order, shown
from covey._inputs.points import PointSet
from covey._tree.dendrogram import Dendrogram
from covey._utils.arrays import Floats, Indices, Names, Table, index_range
from covey._utils.compact import SparseRows
from covey.plot._categories import Categories
from covey.plot._style import LUMA

# Beyond this, neighboring rows or columns are averaged: no page has more lines than that.
_MAX_CELLS = 1500


def leaf_order(tree: Dendrogram | None, count: int, names: Names | None, argument: str) -> Indices:
    if tree is None:
        return index_range(count)
    if not isinstance(tree, Dendrogram):
        raise TypeError(f"{argument} must be a Dendrogram, not {type(tree).__name__}")
    leaves = tree.leaves
    if len(leaves) != count:
        raise ValueError(f"X has {count} {argument}, but their tree has {len(leaves)} leaves")
    order = name_order(tree._names_for(names), names, "X", argument, "any")
    return leaves if order is None else order[leaves]


def names_along(order: Indices, names: Names | None, tree: Dendrogram | None) -> Names | None:
    """The table's own, or else its tree's, or else the positions. A mean has none."""
    if len(order) > _MAX_CELLS:
        return None
    names = tree._names if shown(names) is None and tree is not None else names
    return order if names is None else names[order]


def as_table(X: Table) -> tuple[PointSet, Categories]:
    """Its numbers, and its unordered categories, whose columns are gaps among those.

    The columns of a mixed frame have no unit in common, so each runs from 0 to 1.
    """
    given = labelled(X)
    if not (is_frame(given.values) and given.values.has_categories()):
        try:
            return as_numeric_points(
                given, "X", allow_gaps=True, allow_empty=False
            ), Categories.none()
        except TypeError:
            if not (is_frame(given.values) or np.asarray(given.values).dtype.kind in "OSUT"):
                raise
    points = as_mixed_points(given, "X", allow_gaps=True, allow_empty=False)
    categories = Categories.of(points)
    values = points.values - np.fmin.reduce(points.values)
    highs = np.fmax.reduce(values)
    values /= np.where(highs > 0, highs, 1)
    values[:, categories.columns] = np.nan
    return PointSet(values, points.names, points.columns, has_gaps=points.has_gaps), categories


def band_starts(count: int) -> Indices:
    return index_range(min(count, _MAX_CELLS)) * count // min(count, _MAX_CELLS)


def cells_of(
    points: PointSet, orders: tuple[Indices, Indices], bands: tuple[Indices, Indices]
) -> Floats:
    """In these orders of the rows and the columns, the means of the bands that start there.

    A large sparse table is averaged from its entries.
    """
    if not isinstance(points, CompactPoints) or points.is_small or points.has_gaps:
        values = points.floats[orders[0]][:, orders[1]]
        return _averaged(_averaged(values, bands[0]).T, bands[1]).T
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


def _is_diverging(cmap: Any) -> bool:
    """Whether its middle is near grey, and lighter or darker than both its ends."""
    colours = colormaps.get_cmap(cmap)([0.0, 0.5, 1.0])[:, :3]
    low, middle, high = colours @ LUMA
    return bool(np.ptp(colours[1]) < 0.3 and (middle - low) * (middle - high) > 0)


def centred(values: Floats, options: dict[str, Any], center: float | None = None) -> dict[str, Any]:
    """The options, with the centre in the middle of a diverging colour map.

    By default that is 0, if the values have both signs.
    """
    given = {name: value for name, value in options.items() if value is not None}
    cmap = given.get("cmap", "RdBu_r")
    if center is None:
        has_both_signs = values.size and values.min() < 0 < values.max()
        if "norm" in given or not (has_both_signs and _is_diverging(cmap)):
            return options
        center = 0.0
    gaps = np.abs(values - center) if values.size else np.ones(1)
    reach = np.quantile(gaps, 0.99) or gaps.max() or 1.0
    return options | {"cmap": cmap, "vmin": center - reach, "vmax": center + reach} | given
