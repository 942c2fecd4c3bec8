"""The picture of a table, ordered by trees."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from covey._clusters.clustering import Clustering
from covey._display.heat_map import Margin
from covey._display.table import HeatTable, cells_of
from covey._inputs.labelled import labelled
from covey._tree.dendrogram import Dendrogram
from covey._utils.arrays import Table
from covey.plot._bands import band_names, band_starts
from covey.plot._colouring import centred
from covey.plot._dendrogram import dendrogram
from covey.plot._style import PartLocator, new_axes
from covey.plot._text import name_ticks, room_for

_TREE_SHARE = 0.2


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

    A side's clustering colours the branches of its tree, if it has one.

    The trees and the colour bar are the returned axes' ``child_axes``. Values of both signs get a
    diverging colour map around 0, and gaps stay blank. ``image_options``, such as ``cmap``,
    ``vmin`` and ``vmax``, go to ``imshow``; a diverging ``cmap`` stays around 0. Each column of a
    mixed frame is scaled to run from 0 to 1, and each unordered category has a colour of its own;
    `clustermap` adds their legends.

    >>> X = np.array([[0, 1, 9], [8, 8, 0], [1, 0, 8], [9, 7, 1]])
    >>> ax = covey.plot.heatmap(X, rows=covey.agglomerate(X), columns=covey.agglomerate(X.T))
    """
    table = HeatTable.of(labelled(X))
    points, categories = table.scaled, table.categories
    height, width = points.values.shape
    down = Margin.of("rows", height, points.names, rows)
    across = Margin.of("columns", width, points.columns, columns)
    grid = (down.order, across.order), (band_starts(height), band_starts(width))
    cells = cells_of(points, *grid)
    finite = cells[~np.isnan(cells)]
    defaults: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest"}
    options = defaults | centred(finite, image_options)

    row_names, column_names = band_names(down), band_names(across)
    if ax is None:
        ax = new_axes(7 + room_for(row_names, height, 5), 6.5 + room_for(column_names, width, 5))
    is_upward = (options.get("origin") or rcParams["image.origin"]) == "lower"
    bottom, top = (-0.5, height - 0.5) if is_upward else (height - 0.5, -0.5)
    image = ax.imshow(cells, extent=(-0.5, width - 0.5, bottom, top), **options)
    if len(categories.columns):
        placing = {name: options[name] for name in ("aspect", "origin") if name in options}
        colours = categories.painted(*grid)
        ax.imshow(colours, extent=image.get_extent(), interpolation="nearest", **placing)
    ax.yaxis.tick_right()
    ax.spines[:].set_visible(False)
    name_ticks(ax.yaxis, row_names, height, share=1 - _TREE_SHARE)
    name_ticks(ax.xaxis, column_names, width, share=1 - _TREE_SHARE)

    shares = 1 / (1 + 1.1 * _TREE_SHARE), 1 / (1 + 0.8 * _TREE_SHARE)
    ax.set_axes_locator(locator := PartLocator(ax, *shares))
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
    extend = "both" if np.any((finite < low) | (finite > high)) else "neither"
    ax.figure.colorbar(image, cax=key, orientation="horizontal", extend=extend)
    if isinstance(ticks := key.xaxis.get_major_locator(), MaxNLocator):  # as the bar is short
        ticks.set_params(nbins=3, steps=[1, 2, 5, 10])
    key.tick_params(labelsize=8)
    return ax
