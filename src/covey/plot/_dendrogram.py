"""The picture of a tree."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from covey._clusters.clustering import Clustering
from covey._tree.dendrogram import Dendrogram
from covey._tree.shape import Shape
from covey._tree.support import Support, by_merge
from covey._tree.walks import midpoints
from covey._utils.arguments import as_choice, as_count
from covey._utils.arrays import Floats, Indices, Table, index_full
from covey.plot._style import INK, labels_for, new_axes, palette
from covey.plot._text import name_ticks, room_for, thin_out

_MAX_NAMED, _MAX_UNFOLDED = 100, 1000
_FOLDED_SHARE = 0.01
# Shapes that coincide on a grid this fine are drawn once.
_RESOLUTION = 1500
# The strip of cluster colours, as a share of the tree's height.
_STRIP = 0.03
_MAX_NOTES, _SURE = 300, 0.95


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


def _usual_fold(n: int) -> int:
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
    places, fold = np.arange(float(n)) if places is None else places, fold or _usual_fold(n)
    x, y = midpoints(shape.children, places[starts[:n]]), shape.node_heights(shape.stand_in_height)
    is_upright, top = orientation in ("top", "bottom"), float(y.max()) or 1.0
    canvas = _Canvas(ax, is_upright, n, top)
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


def _draw_clusters(ax: Axes, along: Indices, colours: Floats, is_upright: bool) -> None:
    """A strip beyond the leaves."""
    limits = np.array(ax.get_ylim() if is_upright else ax.get_xlim())
    is_first, depth = np.diff(along, prepend=-2) != 0, -_STRIP * limits.max()
    left = np.flatnonzero(is_first) - 0.5
    right, low = np.append(left[1:], len(along) - 0.5), np.full(len(left), depth)
    _Canvas(ax, is_upright, len(along), limits.max()).areas(
        [left, left, right, right], [low, low / 4, low / 4, low], colours[along[is_first]], 1
    )
    limits[limits.argmin()] = depth
    if is_upright:
        ax.set_ylim(*limits)
    else:
        ax.set_xlim(*limits)


def _draw_support(ax: Axes, shape: Shape, support: Table, orientation: str, fold: int) -> None:
    """The largest merges are written first, and the others where there is room."""
    n, values, is_upright = shape.n, by_merge(support, shape), orientation in ("top", "bottom")
    is_shown = (shape.counts[n:] > fold) & (shape.counts[n:] < n) & ~np.isnan(values)
    merges = np.flatnonzero(is_shown)
    merges = merges[np.argsort(-shape.counts[n + merges], kind="stable")]
    x, y = midpoints(shape.children, shape.starts[:n]), shape.node_heights(shape.stand_in_height)
    spots = np.column_stack([x, y] if is_upright else [y, x])[n + merges]
    written = merges[:_MAX_NOTES]
    notes = [f"{value:.3g}" for value in values[written]]
    if isinstance(support, Support):
        au = by_merge(support.au, shape)
        notes = [f"{100 * au[merge]:.0f}/{100 * values[merge]:.0f}" for merge in written]
        ax.plot(*spots[au[merges] >= _SURE].T, "o", color="black", markersize=3)
        ax.set_title(f"au/share in %; a dot is au \u2265 {_SURE:.0%}", loc="right", fontsize=8)
    right, up = -1 if orientation == "left" else 1, -1 if orientation == "bottom" else 1
    style: dict[str, Any] = {
        "ha": "left" if right > 0 else "right",
        "va": "bottom" if up > 0 else "top",
        "path_effects": [withStroke(linewidth=3, foreground="white")],
    }
    ax.figure.canvas.figure.draw_without_rendering()
    texts = [
        ax.annotate(note, spot, (1.5 * right, up), textcoords="offset points", size=7, **style)
        for note, spot in zip(notes, spots, strict=False)
    ]
    thin_out(texts, ax.bbox)


def require_tree(tree: object) -> Dendrogram:
    if not isinstance(tree, Dendrogram):
        raise TypeError("tree must be a Dendrogram; wrap a matrix with Dendrogram.from_linkage")
    return tree


def dendrogram(
    tree: Dendrogram,
    clustering: Clustering | None = None,
    *,
    ax: Axes | None = None,
    orientation: str = "top",
    names: bool = True,
    fold: int | None = None,
    support: Support | Table | None = None,
) -> Axes:
    """Draw a tree, with leaf i of ``tree.leaves`` at place i.

    Merges at height inf are drawn at 1.1 times the greatest finite height, and marked so.

    Parameters
    ----------
    clustering
        Colours the branches and a strip along the leaves, and adds the line of the cut.
    orientation
        Where the root is: "top", "bottom", "left" or "right".
    names
        Write the leaves' names or numbers, if they fit.
    fold
        Subtrees with at most this many leaves are drawn as triangles. By default none are up to
        1,000 leaves, and beyond that those with up to 1% of them.
    support
        A `Support`, or a number for each merge, to write at the merges where there is room.

    Examples
    --------
    >>> tree = covey.agglomerate([[0], [1], [5], [7]])
    >>> ax = covey.plot.dendrogram(tree, tree.cut(n_clusters=2), orientation="left")
    """
    as_choice(orientation, "orientation", ("top", "bottom", "left", "right"))
    shape, is_upright = require_tree(tree)._shape, orientation in ("top", "bottom")
    n, leaves = shape.n, shape.leaves if tree._names is None else tree._names[shape.leaves]
    fold = _usual_fold(n) if fold is None else as_count(fold, "fold")
    along = None if clustering is None else labels_for(clustering, n, tree._names)[0][shape.leaves]
    colours = palette(0 if clustering is None else clustering.n_clusters)
    if ax is None:
        length = 8 if n > _MAX_NAMED else max(8, n / (8 if support is None else 5))
        room = room_for(leaves if names else None, n, length)
        ax = new_axes(length, 4 + room) if is_upright else new_axes(5 + room, length - 1)

    draw_tree(ax, shape, orientation, along, colours, fold=fold)
    mark_heights(ax, shape, is_upright)
    if along is not None:
        _draw_clusters(ax, along, colours, is_upright)
    if (level := getattr(clustering, "height", None)) is not None:
        rule = ax.axhline if is_upright else ax.axvline
        rule(level, color=INK, linestyle=(0, (4, 3)), linewidth=0.8)

    leaf_axis = ax.xaxis if is_upright else ax.yaxis
    leaf_side = {"top": "bottom", "bottom": "top", "left": "right", "right": "left"}[orientation]
    leaf_axis.set_ticks_position(leaf_side)  # type: ignore[arg-type]
    leaf_axis.set_label_position(leaf_side)  # type: ignore[arg-type]
    leaf_axis.set_ticks([])
    if names:
        name_ticks(leaf_axis, leaves, n)
    if not len(leaf_axis.get_ticklocs()):
        note = f"; a triangle holds up to {fold:,}" * (fold > 1)
        leaf_axis.set_label_text(f"{n:,} leaves{note}")
    if support is not None:
        _draw_support(ax, shape, support, orientation, fold)
    return ax
