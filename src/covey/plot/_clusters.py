"""The picture of clustered points."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PathCollection
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D

from covey._birch.result import CentroidClustering
from covey._clusters.clustering import Clustering
from covey._display.heat_map import labels_for
from covey._display.plane import Plane, plane_of
from covey._inputs.labelled import by_row, labelled
from covey._inputs.points import PointSet
from covey._utils.arrays import Floats, Indices, Table, index_range
from covey._utils.colours import palette
from covey._utils.vectors import group_moments
from covey.plot._style import legend_text, new_axes
from covey.plot._text import LITERAL

_MAX_IN_LEGEND = 12
_MAX_AS_VECTORS = 5000
_PER_POINT = ("s", "sizes", "alpha", "linewidth", "linestyle", "edgecolor", "facecolor", "urls")


def _centres(clustering: CentroidClustering, plane: Plane, labels: Indices) -> Floats:
    """Its own if these may be the columns that it was fitted on, and else the clusters' means."""
    fitted, layout = clustering._centres.layout, plane.points.layout
    is_named = fitted.names is not None and layout.names is not None
    is_same = layout.count == fitted.count and not (
        is_named and np.any(fitted.names != layout.names)
    )
    if is_same and plane.projection is not None and clustering._centres.measure is None:
        origin, axes = plane.projection
        return np.asarray((np.asarray(clustering._present_centres.means) - origin) @ axes)
    sizes, means, _ = group_moments(plane.xy, labels, clustering.n_clusters, np.ones(len(labels)))
    return means[sizes > 0]


def _is_one_for_all(name: str, value: Any) -> bool:
    if name not in _PER_POINT or isinstance(value, str) or not np.iterable(value):
        return True
    if name == "linestyle":
        return isinstance(value, tuple)
    return name.endswith("color") and is_color_like(value)


def _in_order(name: str, value: Any, order: Indices, points: PointSet) -> Any:
    """An option of ``scatter``, for points that are drawn in this order."""
    if _is_one_for_all(name, value):
        return value
    cells = np.ma.ravel(value) if name == "s" else list(value)
    if len(cells) != len(points):
        return value
    rows = by_row(index_range(len(cells)), labelled(value), points.names, name)[order]
    return [cells[row] for row in rows] if isinstance(cells, list) else cells[rows]


def clusters(X: Table, clustering: Clustering, *, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw points in their clusters' colours, and mark the exemplars or centres if there are any.

    More than two columns are projected on their first two principal components. Places are drawn
    as a map. Mixed frames and objects are placed by the clustering's metric, on its principal
    coordinates. A gap counts as its column's mean. Unassigned points are grey. ``options``, such as
    ``s`` and ``alpha``, go to ``scatter``; each may have a value for each row.

    >>> X = [[0, 0], [1, 0], [0, 1], [9, 9], [9, 8], [8, 9]]
    >>> ax = covey.plot.clusters(X, covey.affinity_propagation(X))
    """
    points, xy, titles, *_ = plane = plane_of(X, clustering)
    n = len(points)
    labels, places = labels_for(clustering, n, points.names)
    colours = palette(clustering.n_clusters)
    ax = new_axes(6.5, 5) if ax is None else ax

    # In a fixed random order, so that no cluster hides another; unassigned points lie beneath.
    order = np.random.default_rng(0).permutation(n)
    order = order[np.argsort(labels[order] >= 0, kind="stable")]
    style: dict[str, Any] = {
        "s": np.clip(300 / n**0.5, 0.6, 36),
        "linewidth": 0,
        "rasterized": n > _MAX_AS_VECTORS,
    }
    for name, value in normalize_kwargs(options, PathCollection).items():
        style[name] = _in_order(name, value, order, points)
    ax.scatter(xy[order, 0], xy[order, 1], c=colours[labels[order]], **style)

    keys: list[Artist] = []
    marks = None
    mark: dict[str, Any] = {"marker": "D", "label": "exemplar"}
    if hasattr(clustering, "exemplars"):
        marks = xy[np.argsort(places)[clustering.exemplars]]
    elif isinstance(clustering, CentroidClustering):
        marks = _centres(clustering, plane, labels)
        mark = {"marker": "X", "label": "centre"}
    if marks is not None:
        size = np.clip(300 / len(marks) ** 0.5, 12, 70)
        mark |= {"c": "black", "edgecolors": "white", "linewidths": 0.8}
        keys.append(ax.scatter(marks[:, 0], marks[:, 1], s=size, **mark))
    if clustering.n_clusters <= _MAX_IN_LEGEND:
        dots = [
            Line2D([], [], color=colours[label], marker="o", ls="", label=legend_text(label, count))
            for label, count in zip(*np.unique(labels, return_counts=True), strict=True)
        ]
        beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        ax.legend(handles=[*dots, *keys], title="cluster (rows)", frameon=False, **beside)

    ax.set_xlabel(titles[0], **LITERAL)
    ax.set_ylabel(titles[1], **LITERAL)
    if plane.aspect is not None:
        ax.set_aspect(plane.aspect)
    if not titles[1]:
        ax.set_yticks([])
    ax.spines[["top", "right"]].set_visible(False)
    return ax
