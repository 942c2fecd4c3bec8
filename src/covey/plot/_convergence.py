"""The picture of affinity propagation's iterations."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from covey._affinity.result import ExemplarClustering
from covey._utils.colours import DISTINCT
from covey.plot._style import DASHED, new_axes, stacked_panels


def convergence(result: ExemplarClustering, *, ax: Axes | None = None) -> Axes:
    """Draw the net similarity and the number of exemplars after each iteration.

    The result must be of ``affinity_propagation(..., history=True)``. A dashed line is its own
    value. The returned axes hold the net similarity, and their ``child_axes`` the number.

    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> ax = covey.plot.convergence(covey.affinity_propagation(X, history=True))
    """
    if (history := getattr(result, "history", None)) is None:
        raise ValueError("result has no history; call affinity_propagation(X, history=True)")
    ax = new_axes(6, 4.5) if ax is None else ax
    panels = stacked_panels(ax, ["net similarity", "exemplars"], "iteration")
    iterations = np.arange(1, len(history.n_clusters) + 1)
    courses = (
        (history.net_similarity, result.net_similarity),
        (history.n_clusters, result.n_clusters),
    )
    for panel, (values, last) in zip(panels, courses, strict=True):
        panel.plot(iterations, values, color=DISTINCT[0], drawstyle="steps-mid")
        panel.axhline(last, zorder=1, **DASHED)
    panels[1].yaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    return ax
