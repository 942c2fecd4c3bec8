"""The picture of a condensed tree."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from covey._tree.condensed import CondensedTree
from covey._tree.dendrogram import TreeClustering
from covey._utils.arrays import Floats, Indices, group_totals, index_full, index_range, renumbered
from covey._utils.colours import palette
from covey.plot._style import INK, new_axes
from covey.plot._text import thin_out

# Heights are rounded to so many levels, and on a log axis if they span more than that factor.
_LEVELS, _MAX_LINEAR = 1000, 20
# Shares of that span: below the lowest height, and above the highest.
_BELOW, _ABOVE = 0.04, 0.15
# A cluster's place is this much wider than its rows.
_ROOM = 1.3
_MAX_NAMED = 40


def _middles(tree: CondensedTree) -> Floats:
    """Children share their parent's place by their weights, so each has room for its rows."""
    of_children = group_totals(tree.parents[1:], tree.totals[1:])
    lefts, used = np.zeros((2, len(tree)))
    widths = np.full(len(tree), _ROOM * tree.totals[0])
    for cluster, parent in enumerate(tree.parents.tolist()[1:], 1):
        widths[cluster] = widths[parent] * tree.totals[cluster] / of_children[parent]
        lefts[cluster] = lefts[parent] + used[parent]
        used[parent] += widths[cluster]
    return np.asarray(lefts + widths / 2)


def _levels(tree: CondensedTree) -> tuple[Floats, bool]:
    """Rising, to a little above the first split if there is one; and whether by ratios."""
    exits, births = (h[(h > 0) & (h < np.inf)] for h in (tree.exits, tree.births))
    high = float((births if len(births) else exits).max(initial=0)) or 1.0
    low = float(exits.min(initial=births.min(initial=high)))
    if high / _MAX_LINEAR > low:
        span = np.log(high) - np.log(low)
        ends = low / np.exp(_BELOW * span), high * np.exp(_ABOVE * span)
        return np.geomspace(*ends, _LEVELS), True
    bottom = low - _BELOW * (high - low) if low < high and tree.exits.all() else 0
    return np.linspace(max(bottom, 0), high + _ABOVE * (high - bottom), _LEVELS), False


def _outlines(tree: CondensedTree, x: Floats, levels: Floats, births: Indices) -> list[Floats]:
    """Each cluster narrows in steps, from its birth down, by the weight that leaves at a level."""
    owners, ends, weights = tree.departures
    steps = levels[:-1].searchsorted(ends)
    cells, places = np.unique(owners * _LEVELS + steps, return_inverse=True)
    losses, outlines = group_totals(places, weights), []
    starts = cells.searchsorted(index_range(len(tree) + 1) * _LEVELS)
    for cluster, (start, stop) in enumerate(pairwise(starts)):
        halves = np.repeat(losses[start:stop].cumsum() / 2, 2)
        ys = levels[np.repeat(np.append(cells[start:stop] % _LEVELS, births[cluster]), 2)[1:-1]]
        xs = x[cluster] + np.append(halves, -halves[::-1])
        outlines.append(np.column_stack([xs, np.append(ys, ys[::-1])]))
    return outlines


def _name(ax: Axes, spots: Floats, sizes: Floats) -> None:
    """The largest clusters first, and the others where there is room."""
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.85}
    ax.figure.canvas.figure.draw_without_rendering()
    texts = [
        ax.annotate(str(label), spots[label], size=7, ha="center", va="center", bbox=box)
        for label in np.argsort(-sizes, kind="stable")[:_MAX_NAMED]
    ]
    thin_out(texts, ax.bbox)


def condensed_tree(result: TreeClustering, *, ax: Axes | None = None) -> Axes:
    """Draw how the clusters of `covey.hdbscan` or ``cut_persistent`` shrink and split.

    Each branch is as wide as the rows that it has at that height. The chosen ones have their
    clusters' colours and labels. Heights of 0 and inf are drawn at the ends of the axis.

    >>> ax = covey.plot.condensed_tree(covey.hdbscan([[0], [1], [3], [20], [21], [99]], 2))
    """
    if not isinstance(result, TreeClustering):
        raise TypeError("result must be that of covey.hdbscan, or of a tree's cut_persistent")
    tree, chosen = result._choice[:2]
    ax = new_axes(8, 5) if ax is None else ax
    (levels, is_log), x = _levels(tree), _middles(tree)
    births, deaths = (levels[:-1].searchsorted(heights) for heights in (tree.births, tree.deaths))
    labels = index_full(len(tree), fill=-1)
    labels[chosen] = index_range(len(chosen))
    colours = palette(len(chosen))[renumbered(tree.topmost(labels >= 0), labels)]
    width = float(np.clip(8 / len(tree) ** 0.5, 0.2, 0.8))
    areas = PolyCollection(_outlines(tree, x, levels, births), color=colours, linewidths=width)
    splits = np.column_stack([x[tree.parents], levels[births], x, levels[births]])[1:]
    lines = LineCollection(list(splits.reshape(-1, 2, 2)), colors=INK, linewidths=width)
    for shapes in (areas, lines):
        ax.add_collection(shapes, autolim=False)
    ax.set(yscale="log" if is_log else "linear", ylim=levels[[0, -1]], ylabel="height")
    ax.set(xlim=(0, _ROOM * tree.totals[0]), xlabel="width in rows")
    ax.spines[["top", "right"]].set_visible(False)
    _name(ax, np.column_stack([x, levels[(births + deaths) // 2]])[chosen], tree.totals[chosen])
    return ax
