"""What the pictures share: colours, new axes and literal text."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import hsv_to_rgb, to_rgb

from covey._clustering.clustering import Clustering, checked_labels, labels_by_row
from covey._core.arrays import Floats, Indices, Names

INK = "#404040"
UNASSIGNED = "#c4c4c4"
# Users' text is never markup.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_LARGEST_FONT, _SMALLEST_FONT = 9, 4.5
_GOLDEN = (5**0.5 - 1) / 2


def palette(n_clusters: int) -> Floats:
    """An RGB row for each cluster, the same in every picture, and last the one for label -1."""
    familiar = np.delete(colormaps["tab10"](np.arange(10))[:, :3], 7, axis=0)  # without its grey
    step = np.arange(max(n_clusters - len(familiar), 0))
    hsv = np.column_stack([step * _GOLDEN % 1, 0.75 - 0.3 * (step % 2), 0.55 + 0.17 * (step % 3)])
    colours = np.vstack([familiar, hsv_to_rgb(hsv)])[:n_clusters]
    return np.vstack([colours, to_rgb(UNASSIGNED)])


def labels_for(clustering: Clustering, n: int, names: Names | None) -> tuple[Indices, Indices]:
    """The labels of the n rows that are drawn, and the clustering's own place for each."""
    if not isinstance(clustering, Clustering):
        raise TypeError("clustering must be a result of covey, such as tree.cut(n_clusters=3)")
    labels, places = labels_by_row(clustering, n, names, "clustering")
    return checked_labels(labels, clustering.n_clusters, "clustering"), places


def new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot  # which picks a backend, so only when a figure is needed

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def name_ticks(axis: Axis, names: Iterable[Any], count: int, share: float = 1) -> None:
    """Name the places 0, 1, ... along an axis, if that many can be read."""
    is_horizontal = axis.axis_name == "x"  # type: ignore[attr-defined]
    box, dpi = axis.axes.get_window_extent(), axis.axes.figure.dpi
    room = share * 72 * (box.width if is_horizontal else box.height) / dpi / count
    if room < _SMALLEST_FONT:
        axis.set_ticks([])
        return
    texts, size = [str(name) for name in names], min(_LARGEST_FONT, 0.9 * room)
    is_crowded = is_horizontal and 0.7 * size * max(map(len, texts)) > room
    axis.set_ticks(range(count), texts, fontsize=size, rotation=90 * is_crowded, **LITERAL)
    axis.set_tick_params(length=0)
