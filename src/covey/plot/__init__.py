"""Pictures of trees and clusters, on matplotlib. Each function draws on an Axes and returns it."""

from covey._core.extras import needs_extra

with needs_extra("plot", "covey.plot"):
    from covey.plot._clusters import clusters
    from covey.plot._dendrogram import dendrogram
    from covey.plot._heatmap import heatmap

__all__ = ["clusters", "dendrogram", "heatmap"]
