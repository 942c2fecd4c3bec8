"""The picture of a table, ordered by trees."""

from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from covey._clustering.clustering import Clustering
from covey._core.arrays import Floats, Indices, Names, Table, index_range
from covey._core.compact import SparseRows
from covey._dendrogram.dendrogram import Dendrogram
from covey._inputs.compact import CompactPoints, as_numeric_points
from covey._inputs.mixed import as_mixed_points
from covey._inputs.names import name_order
from covey._inputs.points import Points
from covey._inputs.tables import is_frame
from covey.plot._dendrogram import dendrogram
from covey.plot._style import name_ticks, new_axes

# Beyond this, neighbouring rows or columns are averaged: no page has more lines than that.
_MOST_CELLS = 1500
_TREE_SHARE = 0.2
_LUMA = (0.299, 0.587, 0.114)


def _order(tree: Dendrogram | None, count: int, names: Names | None, argument: str) -> Indices:
    if tree is None:
        return index_range(count)
    if not isinstance(tree, Dendrogram):
        raise TypeError(f"{argument} must be a Dendrogram or None")
    leaves = tree.leaves
    if len(leaves) != count:
        raise ValueError(f"X has {count} {argument}, but their tree has {len(leaves)} leaves")
    order = name_order(tree._names, names, "X", argument, "any")
    return leaves if order is None else order[leaves]


def _table(X: Table) -> Points:
    """The columns of a mixed frame have no unit in common, so each runs from 0 to 1."""
    try:
        return as_numeric_points(X, "X", allow_gaps=True, allow_empty=False)
    except TypeError:
        if not is_frame(X):
            raise
    points = as_mixed_points(X, "X", allow_gaps=True, allow_empty=False)
    values = points.values - np.fmin.reduce(points.values)
    highs = np.fmax.reduce(values)
    return Points(values / np.where(highs > 0, highs, 1), points.names, points.columns)


def _band_starts(count: int) -> Indices:
    return index_range(min(count, _MOST_CELLS)) * count // min(count, _MOST_CELLS)


def _cells(points: Points, row_order: Indices, column_order: Indices) -> Floats:
    """In these orders. A large sparse table is averaged from its entries."""
    if not isinstance(points, CompactPoints) or points.is_small or points.has_gaps:
        return _averaged(_averaged(points.floats[row_order][:, column_order]).T).T
    entries, bands, sizes = SparseRows.of(points.values), [], []
    for order, places in ((row_order, entries.rows), (column_order, entries.columns)):
        starts = _band_starts(len(order))
        bands.append(starts.searchsorted(np.argsort(order)[places], "right") - 1)
        sizes.append(np.diff(starts, append=len(order)))
    areas = np.outer(*sizes)
    sums = np.bincount(bands[0] * len(sizes[1]) + bands[1], entries.values, areas.size)
    return sums.reshape(areas.shape) / areas


def _averaged(values: Floats) -> Floats:
    if len(values) <= _MOST_CELLS:
        return values
    starts, present = _band_starts(len(values)), ~np.isnan(values)
    counts = np.add.reduceat(present, starts, dtype=np.float64)
    return np.add.reduceat(np.where(present, values, 0), starts) / np.where(counts, counts, np.nan)


def _is_diverging(cmap: Any) -> bool:
    """Whether its middle is near grey, and lighter or darker than both its ends."""
    colours = colormaps.get_cmap(cmap)([0.0, 0.5, 1.0])[:, :3]
    low, middle, high = colours @ _LUMA
    return bool(np.ptp(colours[1]) < 0.3 and (middle - low) * (middle - high) > 0)


def _centred(values: Floats, options: dict[str, Any]) -> dict[str, Any]:
    """The options, with 0 in the middle of a diverging colour map if the values have both signs."""
    given = {name: value for name, value in options.items() if value is not None}
    cmap = given.get("cmap", "RdBu_r")
    has_both_signs = values.size and values.min() < 0 < values.max()
    if "norm" in given or not (has_both_signs and _is_diverging(cmap)):
        return options
    reach = np.quantile(np.abs(values), 0.99) or np.abs(values).max()
    return options | {"cmap": cmap, "vmin": -reach, "vmax": reach} | given


class _TableLocator:
    """Gives the table a part of its axes' place, and leaves the rest to what stands beside it."""

    def __init__(self, ax: Axes) -> None:
        self.outer: Any = ax.get_axes_locator()
        # tight_layout asks this of a locator.
        self.get_subplotspec = getattr(self.outer, "get_subplotspec", ax.get_subplotspec)

    def __call__(self, ax: Any, renderer: object) -> Bbox:
        box = ax.get_position(original=True) if self.outer is None else self.outer(ax, renderer)
        width, height = box.width / (1 + 1.1 * _TREE_SHARE), box.height / (1 + 0.8 * _TREE_SHARE)
        return Bbox.from_bounds(box.x1 - width, box.y0, width, height)


def heatmap(
    X: Table,
    rows: Dendrogram | None = None,
    columns: Dendrogram | None = None,
    *,
    row_clustering: Clustering | None = None,
    column_clustering: Clustering | None = None,
    ax: Axes | None = None,
    **image_options: Any,
) -> Axes:
    """Draw a table with its rows and columns in the order of their trees, and the trees beside it.

    The trees and the colour bar are the returned axes' ``child_axes``. Values of both signs get a
    diverging colour map around 0, and gaps stay blank. ``image_options``, such as ``cmap``,
    ``vmin`` and ``vmax``, go to ``imshow``; a diverging ``cmap`` stays around 0. Each column of a
    mixed frame is scaled to run from 0 to 1.

    >>> X = np.array([[0, 1, 9], [8, 8, 0], [1, 0, 8], [9, 7, 1]])
    >>> ax = covey.plot.heatmap(X, rows=covey.agglomerate(X), columns=covey.agglomerate(X.T))
    """
    points = _table(X)
    height, width = points.values.shape
    row_order = _order(rows, height, points.names, "rows")
    column_order = _order(columns, width, points.columns, "columns")
    cells = _cells(points, row_order, column_order)
    finite = cells[~np.isnan(cells)]
    defaults: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest"}
    options = defaults | _centred(finite, image_options)

    ax = new_axes(7.5, 7) if ax is None else ax
    is_upward = (options.get("origin") or rcParams["image.origin"]) == "lower"
    bottom, top = (-0.5, height - 0.5) if is_upward else (height - 0.5, -0.5)
    image = ax.imshow(cells, extent=(-0.5, width - 0.5, bottom, top), **options)
    ax.yaxis.tick_right()
    ax.spines[:].set_visible(False)
    for axis, order, names, tree in (
        (ax.yaxis, row_order, points.names, rows),
        (ax.xaxis, column_order, points.columns, columns),
    ):
        labels = order if names is None else names[order]
        if names is None and tree is not None and tree._names is not None:
            labels = tree._names[order]
        name_ticks(axis, labels, len(order), share=1 - _TREE_SHARE)

    ax.set_axes_locator(locator := _TableLocator(ax))
    ax.apply_aspect(locator(ax, None))
    for tree, clustering, orientation, box in (
        (rows, row_clustering, "left", (-_TREE_SHARE - 0.005, 0, _TREE_SHARE, 1)),
        (columns, column_clustering, "top", (0, 1.005, 1, 0.75 * _TREE_SHARE)),
    ):
        if tree is not None:
            margin = ax.inset_axes(box)
            dendrogram(tree, clustering, ax=margin, orientation=orientation, names=False)
            margin.set(xticks=[], yticks=[], xlabel="", ylabel="")
            margin.set_axis_off()
            if orientation == "left":
                margin.set_ylim(bottom, top)
    key = ax.inset_axes((-_TREE_SHARE, 1.08, 0.8 * _TREE_SHARE, 0.02))
    low, high = image.get_clim()
    is_clipped = ((finite < low) | (finite > high)).any()
    ax.figure.colorbar(
        image, cax=key, orientation="horizontal", extend="both" if is_clipped else "neither"
    )
    key.tick_params(labelsize=8)
    return ax
