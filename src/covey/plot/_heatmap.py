"""The picture of a table, ordered by trees."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from covey._core.arrays import Floats, Indices, Names, Table, identity
from covey._core.clustering import Clustering
from covey._core.points import as_points
from covey._dendrogram.dendrogram import Dendrogram
from covey.plot._dendrogram import dendrogram
from covey.plot._style import name_ticks, new_axes

# Beyond this, neighbouring rows or columns are averaged: no page has more lines than that.
_MOST_CELLS = 1500
_TREE_SHARE = 0.2


def _order(tree: Dendrogram | None, count: int, names: Names | None, argument: str) -> Indices:
    if tree is None:
        return identity(count)
    if not isinstance(tree, Dendrogram):
        raise TypeError(f"{argument} must be a Dendrogram or None")
    if tree.n_leaves != count:
        raise ValueError(f"X has {count} {argument}, but their tree has {tree.n_leaves} leaves")
    position = {} if names is None else {name: at for at, name in enumerate(names)}
    if tree.names is not None and len(position) == count and position.keys() == set(tree.names):
        return np.array([position[name] for name in tree.names[tree.leaves]])
    return tree.leaves


def _averaged(values: Floats) -> Floats:
    if len(values) <= _MOST_CELLS:
        return values
    starts, present = identity(_MOST_CELLS) * len(values) // _MOST_CELLS, ~np.isnan(values)
    counts = np.add.reduceat(present, starts, dtype=np.float64)
    return np.add.reduceat(np.where(present, values, 0), starts) / np.where(counts, counts, np.nan)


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
    ``vmin`` and ``vmax``, go to ``imshow``.

    >>> X = np.array([[0, 1, 9], [8, 8, 0], [1, 0, 8], [9, 7, 1]])
    >>> ax = covey.plot.heatmap(X, rows=covey.agglomerate(X), columns=covey.agglomerate(X.T))
    """
    points = as_points(X, allow_gaps=True)
    height, width = points.values.shape
    row_order = _order(rows, height, points.names, "rows")
    column_order = _order(columns, width, points.columns, "columns")
    cells = _averaged(_averaged(points.values[row_order][:, column_order]).T).T
    finite = cells[~np.isnan(cells)]
    if (
        finite.size
        and finite.min() < 0 < finite.max()
        and not image_options.keys() & {"cmap", "norm"}
    ):
        reach = np.quantile(np.abs(finite), 0.99) or np.abs(finite).max()
        image_options = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach} | image_options

    ax = new_axes(7.5, 7) if ax is None else ax
    defaults: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest"}
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    image = ax.imshow(cells, extent=extent, **(defaults | image_options))
    ax.yaxis.tick_right()
    ax.spines[:].set_visible(False)
    for axis, order, names, tree in (
        (ax.yaxis, row_order, points.names, rows),
        (ax.xaxis, column_order, points.columns, columns),
    ):
        labels = order if names is None else names[order]
        if names is None and tree is not None and tree.names is not None:
            labels = tree.names[order]
        name_ticks(axis, labels, len(order), share=1 - _TREE_SHARE)

    for tree, clustering, orientation, box in (
        (rows, row_clustering, "left", (-_TREE_SHARE - 0.005, 0, _TREE_SHARE, 1)),
        (columns, column_clustering, "top", (0, 1.005, 1, 0.75 * _TREE_SHARE)),
    ):
        if tree is not None:
            margin = ax.inset_axes(box)
            dendrogram(tree, clustering, ax=margin, orientation=orientation, names=False)
            margin.set(xticks=[], yticks=[], xlabel="", ylabel="")
            margin.set_axis_off()
    key = ax.inset_axes((-_TREE_SHARE, 1.08, 0.8 * _TREE_SHARE, 0.02))
    low, high = image.get_clim()
    is_clipped = ((finite < low) | (finite > high)).any()
    ax.figure.colorbar(
        image, cax=key, orientation="horizontal", extend="both" if is_clipped else "neither"
    )
    key.tick_params(labelsize=8)
    return ax
