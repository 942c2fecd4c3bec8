"""The picture of the scores of a tree's cuts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from covey._utils.arrays import Table
from covey.plot._style import DISTINCT, PartLocator, new_axes

_TITLES = {
    "silhouette": "silhouette",
    "calinski_harabasz": "Calinski-\nHarabasz",
    "height_gap": "gap in height",
}
# Of a panel's height.
_BETWEEN = 0.15


def scores(table: Table, *, ax: Axes | None = None) -> Axes:
    """Draw the result of `Dendrogram.score_cuts`, with a ring on each score's best count.

    The returned axes hold the silhouette, and their ``child_axes`` the other two scores.

    >>> tree = covey.agglomerate([[0], [1], [10], [11], [20], [21]])
    >>> ax = covey.plot.scores(tree.score_cuts())
    """
    try:
        counts, *columns = (np.asarray(table[name]) for name in ("n_clusters", *_TITLES))
    except (TypeError, LookupError, ValueError) as error:
        raise TypeError("table must be the result of a tree's score_cuts()") from error
    ax, order = new_axes(6, 5.5) if ax is None else ax, np.argsort(counts)
    ax.set_axes_locator(locator := PartLocator(ax, 1, 1 / (3 + 2 * _BETWEEN)))
    ax.apply_aspect(locator(ax, None))
    panels = [ax, *(ax.inset_axes((0, k * (1 + _BETWEEN), 1, 1), sharex=ax) for k in (1, 2))]
    for panel, title, values in zip(panels, _TITLES.values(), columns, strict=True):
        finite = np.where(np.isfinite(values), values, np.nan)
        panel.plot(counts[order], finite[order], "o-", color=DISTINCT[0], markersize=3.5)
        if np.isfinite(finite).any():
            best = np.nanargmax(finite)
            panel.plot(counts[best], finite[best], "o", ms=10, mfc="none", mec=DISTINCT[5], mew=1.5)
        panel.margins(y=0.15)
        panel.set_ylabel(title)
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelbottom=panel is ax)
        panel.yaxis.set_major_formatter("{x:.6g}")
        panel.grid(axis="x", linewidth=0.4, alpha=0.5)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set_xlabel("clusters")
    return ax
