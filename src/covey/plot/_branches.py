"""A tree's branches, as several pictures draw them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from covey._tree.dendrogram import Dendrogram
from covey._tree.shape import Shape
from covey._tree.walks import midpoints
from covey._utils.arrays import Floats, Indices, index_full
from covey.plot._style import INK

_MAX_UNFOLDED, _FOLDED_SHARE = 1000, 0.01
# Shapes that coincide on a grid this fine are drawn once.
_RESOLUTION = 1500


def require_tree(tree: object) -> Dendrogram:
    if not isinstance(tree, Dendrogram):
        raise TypeError("tree must be a Dendrogram; wrap a matrix with Dendrogram.from_linkage")
    return tree


class Canvas:
    """Draws in (place, height) coordinates, whichever way the tree points."""

    def __init__(self, ax: Axes, is_upright: bool, n: int, top: float) -> None:
        self.ax, self.is_upright, self.extent = ax, is_upright, np.array([n, top])

    def _shapes(self, xs: list[Floats], ys: list[Floats], colours: Floats) -> tuple[Floats, Floats]:
        corners = np.stack([np.stack(xs, axis=1), np.stack(ys, axis=1)], axis=2)
        if len(corners) > 4 * _RESOLUTION:
            cells = (corners / self.extent * _RESOLUTION).astype(np.int64).reshape(len(corners), -1)
            mixers = np.random.default_rng(0).integers(2**50, size=cells.shape[1])
            distinct = np.unique(cells @ mixers, return_index=True)[1]
            corners, colours = corners[distinct], colours[distinct]
        return (corners if self.is_upright else corners[:, :, ::-1]), colours

    def lines(self, xs: list[Floats], ys: list[Floats], colours: Floats, width: float) -> None:
        corners, colours = self._shapes(xs, ys, colours)
        lines = LineCollection(list(corners), colors=colours, linewidths=width)
        lines.set_capstyle("projecting")
        self.ax.add_collection(lines, autolim=False)

    def areas(self, xs: list[Floats], ys: list[Floats], colours: Floats, alpha: float) -> None:
        corners, colours = self._shapes(xs, ys, colours)
        areas = PolyCollection(list(corners), facecolors=colours, linewidths=0, alpha=alpha)
        self.ax.add_collection(areas, autolim=False)


def usual_fold(n: int) -> int:
    return 1 if n <= _MAX_UNFOLDED else int(n * _FOLDED_SHARE)


def draw_tree(
    ax: Axes,
    shape: Shape,
    orientation: str,
    along: Indices | None,
    colours: Floats,
    *,
    places: Floats | None = None,
    fold: int | None = None,
) -> None:
    """Its branches alone. `along` and `places` give a label and a place to each leaf in order."""
    n, starts, counts = shape.n, shape.starts, shape.counts
    places, fold = np.arange(float(n)) if places is None else places, fold or usual_fold(n)
    x, y = midpoints(shape.children, places[starts[:n]]), shape.node_heights(shape.stand_in_height)
    is_upright, top = orientation in ("top", "bottom"), float(y.max()) or 1.0
    canvas = Canvas(ax, is_upright, n, top)
    colours = np.insert(colours, -1, to_rgb(INK), axis=0)  # as the tone -2
    tones = np.full(2 * n - 1, -2)
    if along is not None:
        runs = np.cumsum(np.diff(along, prepend=-2) != 0)
        tones = np.where(runs[starts] == runs[starts + counts - 1], along[starts], -2)

    # Each drawn node has an elbow up to its parent; a folded one is a triangle besides.
    merges = np.flatnonzero(counts[n:] > fold)
    nodes, parents = shape.children[merges].ravel(), np.repeat(merges + n, 2)
    width = float(np.clip(12 / len(nodes) ** 0.5, 0.5, 1.3)) if len(nodes) else 1.0
    is_inside = (tones[parents] != -2) | (counts[nodes] == 1)
    elbows = [x[nodes], x[nodes], x[parents]], [y[nodes], y[parents], y[parents]]
    canvas.lines(*elbows, colours[np.where(is_inside, tones[nodes], -2)], width)
    folded = nodes if len(nodes) else index_full(1, fill=2 * n - 2)
    folded = folded[(counts[folded] > 1) & (counts[folded] <= fold)]
    left, right = places[starts[folded]] - 0.5, places[(starts + counts - 1)[folded]] + 0.5
    floor = np.zeros(len(folded))
    canvas.areas([left, x[folded], right], [floor, y[folded], floor], colours[tones[folded]], 0.75)

    span, ends = (0, 1.03 * top)[:: 1 if orientation in ("top", "right") else -1], (-0.5, n - 0.5)
    ax.set(xlim=ends if is_upright else span, ylim=span if is_upright else ends[::-1])


def mark_heights(ax: Axes, shape: Shape, is_upright: bool) -> None:
    axis = ax.yaxis if is_upright else ax.xaxis
    axis.set_label_text("height")
    if shape.fewest_clusters > 1:
        top = shape.stand_in_height
        ticks = [t for t in MaxNLocator(5).tick_values(0, top) if 0 <= t <= top / 1.1]
        axis.set_ticks([*ticks, top], [*(f"{tick:g}" for tick in ticks), "never"])
    for side, spine in ax.spines.items():
        spine.set_visible(side == ("left" if is_upright else "bottom"))
