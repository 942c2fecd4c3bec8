"""What the pictures share: colours, and the places of axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb, to_rgb
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from covey._clusters.clustering import Clustering, checked_labels, labels_by_row
from covey._utils.arrays import Floats, Indices, Names

INK = "#404040"
UNASSIGNED = "#c4c4c4"
LUMA = (0.299, 0.587, 0.114)
# Six of Okabe and Ito (2008). Each later one is the farthest from the greys and all before it,
# under normal sight and the three kinds of colour blindness (Machado and others, 2009).
DISTINCT = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#663300", "#eecc77"),
    *("#4433aa", "#880077", "#9988ff", "#aa9955", "#99cc99", "#995544", "#885577", "#99ddff"),
    *("#aa4411", "#004422", "#ff4477", "#005588"),
)
_GOLDEN = (5**0.5 - 1) / 2


def palette(n_clusters: int) -> Floats:
    """An RGB row for each cluster, the same in every picture, and last the one for label -1."""
    step = np.arange(max(n_clusters - len(DISTINCT), 0))
    hsv = np.column_stack([step * _GOLDEN % 1, 0.75 - 0.3 * (step % 2), 0.55 + 0.17 * (step % 3)])
    colours = np.vstack([*map(to_rgb, DISTINCT), hsv_to_rgb(hsv)])[:n_clusters]
    return np.vstack([colours, to_rgb(UNASSIGNED)])


def legend_text(label: int | np.intp, size: int | np.intp) -> str:
    return f"{label if label >= 0 else 'unassigned'} ({size:,})"


def labels_for(clustering: Clustering, n: int, names: Names | None) -> tuple[Indices, Indices]:
    """The labels of the n rows that are drawn, and the clustering's own place for each."""
    if not isinstance(clustering, Clustering):
        raise TypeError("clustering must be a result of covey, such as tree.cut(n_clusters=3)")
    labels, places = labels_by_row(clustering, n, names, "clustering")
    return checked_labels(labels, clustering.n_clusters, "clustering"), places


def new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot  # which picks a backend, so only when a figure is needed

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def box_in(
    figure: Figure, left: float, top: float, width: float, height: float
) -> tuple[float, float, float, float]:
    """From inches, counted from the top left corner, to shares of the figure."""
    across, down = figure.get_size_inches()
    return left / across, 1 - (top + height) / down, width / across, height / down


def add_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    return figure.add_axes(box_in(figure, left, top, width, height))


class PartLocator:
    """Gives axes the lower right part of their place, and leaves the rest to their children."""

    def __init__(self, ax: Axes, width_share: float, height_share: float) -> None:
        self.outer: Any = ax.get_axes_locator()
        self.shares = np.array([width_share, height_share])
        # tight_layout asks this of a locator.
        self.get_subplotspec = getattr(self.outer, "get_subplotspec", ax.get_subplotspec)

    def __call__(self, ax: Any, renderer: object) -> Bbox:
        box = ax.get_position(original=True) if self.outer is None else self.outer(ax, renderer)
        width, height = box.size * self.shares
        return Bbox.from_bounds(box.x1 - width, box.y0, width, height)
