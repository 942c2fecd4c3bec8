"""The picture of two trees of the same leaves, face to face."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from covey._clusters.clustering import Clustering
from covey._display.heat_map import labels_for
from covey._tree.cuts import Cut
from covey._tree.dendrogram import Dendrogram
from covey._tree.shape import Shape
from covey._tree.walks import flat_labels, shared_merges, subtree_max
from covey._utils.arrays import Indices, index_range
from covey._utils.colours import palette
from covey.plot._branches import draw_tree, mark_heights, require_tree
from covey.plot._style import INK, new_axes
from covey.plot._text import LITERAL, LONGEST_NAME, fitted

_ROUNDS = 4
# More would only fill the space between the trees.
_MAX_LINES = 1500
# A common subtree with under one of this many leaves could not be seen.
_MAX_COLOURED = 200
# In inches, what the titles and the axes of height take from the width and the height.
_BORDERS = 0.1, 0.8
# Of the width, what the names of one tree may take; and of the rest, one tree.
_NAMES_SHARE, _TREE_SHARE = 0.33, 0.35


def _following(shape: Shape, places: Indices) -> Shape:
    """Each merge puts first the child whose leaves have the lower mean of these places."""
    totals = np.append(0, np.cumsum(places[shape.leaves]))
    starts, counts = shape.starts[shape.children], shape.counts[shape.children]
    means = (totals[starts + counts] - totals[starts]) / counts
    is_flipped = means[:, :1] > means[:, 1:]
    return Shape(np.where(is_flipped, shape.children[:, ::-1], shape.children), shape.heights)


def _untangled(ours: Shape, theirs: Shape, order: Indices) -> tuple[Shape, Shape]:
    """Each follows the other in turn, as in the barycentre method (Sugiyama and others, 1981)."""
    tried, back = [(ours, theirs)], np.argsort(order)
    for _ in range(_ROUNDS):
        theirs = _following(theirs, ours.starts[back])
        ours = _following(ours, theirs.starts[order])
        tried.append((ours, theirs))
    return min(
        tried, key=lambda pair: np.abs(pair[0].starts[: len(order)] - pair[1].starts[order]).sum()
    )


def _common_subtrees(ours: Shape, theirs: Shape, order: Indices) -> Cut:
    is_shared = shared_merges(ours, ours.starts[np.argsort(order)], theirs.made)
    is_whole = subtree_max(ours.children, np.where(is_shared, 0.0, 1.0)) == 0
    cut = Cut(*flat_labels(ours.children, is_whole))
    return cut.without_small(max(2, ours.n // _MAX_COLOURED)).by_falling_size()


def tanglegram(
    tree: Dendrogram,
    other: Dendrogram,
    clustering: Clustering | None = None,
    *,
    ax: Axes | None = None,
    untangle: bool = True,
) -> Axes:
    """Draw two trees face to face, with a line between the two places of each leaf.

    The trees are the returned axes' ``child_axes``. Leaves are matched by name.

    Parameters
    ----------
    clustering
        Colours the leaves. By default the subtrees that both trees have are coloured.
    untangle
        Flip branches so that fewer lines cross.

    Examples
    --------
    >>> X = [[0], [2], [5], [9]]
    >>> ax = covey.plot.tanglegram(covey.agglomerate(X, "single"), covey.agglomerate(X, "ward"))
    """
    order, n = require_tree(tree)._places_in(other), tree.n_leaves
    ours, theirs = tree._shape, other._shape
    if untangle:
        ours, theirs = _untangled(ours, theirs, order)
    names = tree._names if tree._names is not None or other._names is None else other._names[order]
    if clustering is None:
        labels, count, _ = _common_subtrees(ours, theirs, order)
    else:
        labels, count = labels_for(clustering, n, names)[0], clustering.n_clusters
    colours, names = palette(count), index_range(n) if names is None else names
    if ax is None:
        height = min(max(1.2 + 0.13 * n, 3.5), 12) if n <= 100 else 7
        ax = new_axes(7 + 2 * fitted(names, height - 1, LONGEST_NAME).inches, height)

    ax.set(xlim=(0, 1), ylim=(n - 0.5, -0.5), xticks=[], yticks=[], frame_on=False)
    ax.figure.canvas.figure.draw_without_rendering()  # for its layout
    width, height = np.divide(ax.get_window_extent().size, ax.figure.dpi) - _BORDERS
    texts, font, inches = fitted(names, height, _NAMES_SHARE * width)
    names_share = inches and (inches + 0.1) / width
    share = _TREE_SHARE * (1 - 2 * names_share)
    inked = np.vstack([colours[:-1], to_rgb(INK)])
    for shape, leaves, source, side in (
        (ours, ours.leaves, tree, "left"),
        (theirs, np.argsort(order)[theirs.leaves], other, "right"),
    ):
        panel = ax.inset_axes((0 if side == "left" else 1 - share, 0, share, 1))
        draw_tree(panel, shape, side, labels[leaves], inked)
        mark_heights(panel, shape, is_upright=False)
        panel.set_title(source.method or "", fontsize="medium", **LITERAL)
        panel.yaxis.set_ticks_position("right" if side == "left" else "left")
        panel.set_yticks([])
        if texts:
            paper = {"facecolor": "white", "linewidth": 0, "pad": 0}
            ticks = [texts[leaf] for leaf in leaves]
            panel.set_yticks(range(n), ticks, size=font, bbox=paper, **LITERAL)
        panel.tick_params(axis="y", length=0, pad=3)

    drawn = np.random.default_rng(0).permutation(n)[:_MAX_LINES]
    drawn = drawn[np.argsort(labels[drawn] >= 0, kind="stable")]
    ends = np.zeros((len(drawn), 2, 2))
    ends[:, :, 0] = share + names_share + 0.005, 1 - share - names_share - 0.005
    ends[:, 0, 1], ends[:, 1, 1] = ours.starts[drawn], theirs.starts[order[drawn]]
    thickness = float(np.clip(9 / len(drawn) ** 0.5, 0.25, 1.5))
    lines = LineCollection(list(ends), colors=colours[labels[drawn]], linewidths=thickness)
    ax.add_collection(lines)
    for start in (share, 1 - share - names_share) if texts else ():  # from a name to its line
        ax.hlines(range(n), start, start + names_share, colours[-1], "dotted", linewidth=0.6)
    notes = ["colour: common subtrees"] * (clustering is None)
    notes += [f"{len(drawn):,} of {n:,} lines"] * (len(drawn) < n)
    ax.set_xlabel("\n".join(notes), fontsize=8, labelpad=22)
    return ax
