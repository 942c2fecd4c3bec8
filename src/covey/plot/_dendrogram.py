"""The picture of a tree."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from covey._clustering.clustering import Clustering
from covey._core.arguments import as_choice, as_count
from covey._core.arrays import Floats, Indices, index_full
from covey._dendrogram.dendrogram import Dendrogram
from covey._dendrogram.shape import Shape
from covey._dendrogram.walks import midpoints
from covey.plot._style import INK, labels_for, name_ticks, new_axes, palette

_MOST_UNFOLDED = 1000
_FOLDED_SHARE = 0.01
# Shapes that coincide on a grid this fine are drawn once.
_RESOLUTION = 1500
# The strip of cluster colours, as a share of the tree's height.
_STRIP = 0.03


class _Canvas:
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


def _paint(
    canvas: _Canvas, shape: Shape, y: Floats, along: Indices | None, colours: Floats, fold: int
) -> None:
    n, starts, counts = shape.n, shape.starts, shape.counts
    x = midpoints(shape.children, starts[:n])
    tones = np.full(2 * n - 1, -2)  # into `colours`, where -2 is ink
    if along is not None:
        is_first = np.diff(along, prepend=-2) != 0
        runs = np.cumsum(is_first)
        tones = np.where(runs[starts] == runs[starts + counts - 1], along[starts], -2)
        left = np.flatnonzero(is_first) - 0.5
        right, low = np.append(left[1:], n - 0.5), np.full(len(left), -_STRIP * canvas.extent[1])
        canvas.areas(
            [left, left, right, right], [low, low / 4, low / 4, low], colours[along[is_first]], 1
        )

    # Each drawn node has an elbow up to its parent; a folded one is a triangle besides.
    merges = np.flatnonzero(counts[n:] > fold)
    nodes, parents = shape.children[merges].ravel(), np.repeat(merges + n, 2)
    width = float(np.clip(12 / len(nodes) ** 0.5, 0.5, 1.3)) if len(nodes) else 1.0
    is_inside = (tones[parents] != -2) | (counts[nodes] == 1)
    elbows = [x[nodes], x[nodes], x[parents]], [y[nodes], y[parents], y[parents]]
    canvas.lines(*elbows, colours[np.where(is_inside, tones[nodes], -2)], width)
    folded = nodes if len(nodes) else index_full(1, fill=2 * n - 2)
    folded = folded[(counts[folded] > 1) & (counts[folded] <= fold)]
    left, floor = starts[folded] - 0.5, np.zeros(len(folded))
    canvas.areas(
        [left, x[folded], left + counts[folded]],
        [floor, y[folded], floor],
        colours[tones[folded]],
        0.75,
    )


def dendrogram(
    tree: Dendrogram,
    clustering: Clustering | None = None,
    *,
    ax: Axes | None = None,
    orientation: str = "top",
    names: bool = True,
    fold: int | None = None,
) -> Axes:
    """Draw a tree, with leaf i of ``tree.leaves`` at place i.

    Parameters
    ----------
    clustering : colours the branches and a strip along the leaves, and adds the line of the cut.
    orientation : where the root is: "top", "bottom", "left" or "right".
    names : write the leaves' names or numbers, if they fit.
    fold : subtrees with at most this many leaves are drawn as triangles. By default none are up to
        1,000 leaves, and beyond that those with up to 1% of them.

    Merges at height inf are drawn at 1.1 times the greatest finite height, and marked so.

    Examples
    --------
    >>> tree = covey.agglomerate([[0], [1], [5], [7]])
    >>> ax = covey.plot.dendrogram(tree, tree.cut(n_clusters=2), orientation="left")
    """
    if not isinstance(tree, Dendrogram):
        raise TypeError("tree must be a Dendrogram; wrap a matrix with Dendrogram.from_linkage")
    as_choice(orientation, "orientation", ("top", "bottom", "left", "right"))
    shape, n, is_upright = tree._shape, tree.n_leaves, orientation in ("top", "bottom")
    if fold is None:
        fold = 1 if n <= _MOST_UNFOLDED else int(n * _FOLDED_SHARE)
    fold = as_count(fold, "fold")
    along = None if clustering is None else labels_for(clustering, n, tree._names)[0][shape.leaves]
    colours = palette(0 if clustering is None else clustering.n_clusters)
    if ax is None:
        ax = new_axes(8, 4) if is_upright else new_axes(5.5, 7)

    y = shape.node_heights(shape.stand_in_height)
    top = float(y.max()) or 1.0
    _paint(
        _Canvas(ax, is_upright, n, top),
        shape,
        y,
        along,
        np.insert(colours, -1, to_rgb(INK), axis=0),
        fold,
    )
    if (level := getattr(clustering, "height", None)) is not None:
        rule = ax.axhline if is_upright else ax.axvline
        rule(level, color=INK, linestyle=(0, (4, 3)), linewidth=0.8)

    span = (0 if along is None else -_STRIP * top, 1.03 * top)
    span = span if orientation in ("top", "right") else span[::-1]
    if is_upright:
        ax.set(xlim=(-0.5, n - 0.5), ylim=span, ylabel="height")
    else:
        ax.set(ylim=(n - 0.5, -0.5), xlim=span, xlabel="height")
    leaf_axis, height_axis = (ax.xaxis, ax.yaxis) if is_upright else (ax.yaxis, ax.xaxis)
    leaf_side = {"top": "bottom", "bottom": "top", "left": "right", "right": "left"}[orientation]
    leaf_axis.set_ticks_position(leaf_side)  # type: ignore[arg-type]
    leaf_axis.set_label_position(leaf_side)  # type: ignore[arg-type]
    leaf_axis.set_ticks([])
    if names:
        name_ticks(leaf_axis, shape.leaves if tree._names is None else tree._names[shape.leaves], n)
    if not len(leaf_axis.get_ticklocs()):
        note = f"; a triangle holds up to {fold:,}" * (fold > 1)
        leaf_axis.set_label_text(f"{n:,} leaves{note}")
    if shape.fewest_clusters > 1:
        ticks = [t for t in MaxNLocator(5).tick_values(0, top) if 0 <= t <= top / 1.1]
        height_axis.set_ticks([*ticks, top], [*(f"{tick:g}" for tick in ticks), "never"])
    for side, spine in ax.spines.items():
        spine.set_visible(side == ("left" if is_upright else "bottom"))
    return ax
