"""Pictures of trees and clusters, on matplotlib. All but `clustermap` draw on an Axes."""

from covey._utils.extras import needs_extra

with needs_extra("plot", "covey.plot"):
    from covey.plot._clustermap import ClusterMap, clustermap
    from covey.plot._clusters import clusters
    from covey.plot._condensed import condensed_tree
    from covey.plot._convergence import convergence
    from covey.plot._dendrogram import dendrogram
    from covey.plot._heatmap import heatmap
    from covey.plot._scores import scores
    from covey.plot._tanglegram import tanglegram

__all__ = [
    "ClusterMap",
    "clustermap",
    "clusters",
    "condensed_tree",
    "convergence",
    "dendrogram",
    "heatmap",
    "scores",
    "tanglegram",
]
