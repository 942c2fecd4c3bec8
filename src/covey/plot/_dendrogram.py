"""The picture of a tree."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from covey._clusters.clustering import Clustering
from covey._display.heat_map import labels_for
from covey._inputs.names import on_one_line
from covey._tree.dendrogram import Dendrogram
from covey._tree.shape import Shape
from covey._tree.support import Support, by_merge
from covey._tree.walks import midpoints
from covey._utils.arguments import as_choice, as_count
from covey._utils.arrays import Floats, Indices, Table
from covey._utils.colours import palette
from covey.plot._branches import Canvas, draw_tree, mark_heights, require_tree, usual_fold
from covey.plot._style import DASHED, new_axes
from covey.plot._text import LITERAL, name_ticks, room_for, thin_out

_MAX_NAMED = 100
# A strip of cluster colours, as a share of the tree's height.
_STRIP, _TITLED_STRIP = 0.03, 0.06
_MAX_NOTES, _SURE = 300, 0.95

Cuts: TypeAlias = Clustering | Sequence[Clustering] | Mapping[Any, Clustering] | None


class _Strip(NamedTuple):
    title: str
    # The label of each leaf in order.
    along: Indices
    colours: Floats


def _draw_strips(ax: Axes, strips: list[_Strip], is_upright: bool) -> None:
    """Beyond the leaves. Several have their titles beside them."""
    limits = np.array(ax.get_ylim() if is_upright else ax.get_xlim())
    depth = -limits.max() * (_TITLED_STRIP if strips[0].title else _STRIP)
    for at, (title, along, colours) in enumerate(strips):
        is_first = np.diff(along, prepend=-2) != 0
        left = np.flatnonzero(is_first) - 0.5
        right = np.append(left[1:], len(along) - 0.5)
        far, near = (np.full(len(left), depth * (at + share)) for share in (1, 0.25))
        Canvas(ax, is_upright, len(along), limits.max()).areas(
            [left, left, right, right], [far, near, near, far], colours[along[is_first]], 1
        )
        if title:
            spot, side = (len(along) - 0.5, depth * (at + 0.625)), (4, 0)
            style: dict[str, Any] = {"ha": "left", "va": "center_baseline"}
            if not is_upright:
                spot, side = spot[::-1], (0, -4)
                style = {"ha": "center", "va": "top", "rotation": 90}
            style |= {"textcoords": "offset points", "size": 8, "annotation_clip": False}
            ax.annotate(on_one_line(title), spot, side, **style, **LITERAL)
    limits[limits.argmin()] = depth * len(strips)
    height_axis = ax.yaxis if is_upright else ax.xaxis
    if len(strips) > 1 and isinstance(height_axis.get_major_locator(), MaxNLocator):
        ticks = MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10]).tick_values(0, limits.max())
        height_axis.set_ticks([tick for tick in ticks if tick >= 0])
    (ax.set_ylim if is_upright else ax.set_xlim)(*limits)


def _titled(cuts: Cuts) -> list[tuple[Any, Clustering]]:
    if isinstance(cuts, Mapping):
        return list(cuts.items())
    if isinstance(cuts, list | tuple) and all(isinstance(cut, Clustering) for cut in cuts):
        return [(f"{cut.n_clusters} cluster{'s' * (cut.n_clusters != 1)}", cut) for cut in cuts]
    return [] if cuts is None else [("", cast(Clustering, cuts))]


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


def dendrogram(
    tree: Dendrogram,
    clustering: Cuts = None,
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
        Colours the branches and a strip along the leaves, and adds the line of the cut. A list of
        several, or a dict by their titles, gives a strip to each, and the first colours the tree.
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
    fold = usual_fold(n) if fold is None else as_count(fold, "fold")
    cuts, strips = _titled(clustering), []
    for title, cut in cuts:
        labels = labels_for(cut, n, tree._names)[0]
        strips.append(_Strip(str(title), labels[shape.leaves], palette(cut.n_clusters)))
    along, colours = strips[0][1:] if strips else (None, palette(0))
    if ax is None:
        length = 8 if n > _MAX_NAMED else max(8, n / (8 if support is None else 5))
        room = room_for(leaves if names else None, n, length)
        ax = new_axes(length, 4 + room) if is_upright else new_axes(5 + room, length - 1)

    draw_tree(ax, shape, orientation, along, colours, fold=fold)
    mark_heights(ax, shape, is_upright)
    if strips:
        _draw_strips(ax, strips, is_upright)
    for _, cut in cuts:
        if (level := getattr(cut, "height", None)) is not None:
            rule = ax.axhline if is_upright else ax.axvline
            rule(level, **DASHED)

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
