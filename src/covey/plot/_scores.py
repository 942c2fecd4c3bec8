"""The picture of the scores of a tree's cuts."""

import numpy as np
from matplotlib.axes import Axes

from covey._utils.arrays import Table
from covey._utils.colours import DISTINCT
from covey.plot._style import new_axes, stacked_panels

_TITLES = {
    "silhouette": "silhouette",
    "calinski_harabasz": "Calinski-\nHarabasz",
    "height_gap": "gap in height",
}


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
    panels = stacked_panels(ax, _TITLES.values(), "clusters")
    for panel, values in zip(panels, columns, strict=True):
        finite = np.where(np.isfinite(values), values, np.nan)
        panel.plot(counts[order], finite[order], "o-", color=DISTINCT[0], markersize=3.5)
        if np.isfinite(finite).any():
            best = np.nanargmax(finite)
            panel.plot(counts[best], finite[best], "o", ms=10, mfc="none", mec=DISTINCT[5], mew=1.5)
    return ax
