"""Graphs, linkage, density and BIRCH on Dask arrays and frames.

Work runs on Dask's current scheduler: its threads by default, or a cluster once there is a
``distributed.Client``. Tasks never change their inputs, so any of them can be run again.
"""

from covey._utils.extras import needs_extra

with needs_extra("dask", "covey.distributed"):
    from covey.distributed._birch import LazyClustering, _label, birch
    from covey.distributed._exact import agglomerate, dbscan, hdbscan, proximity_graph

__all__ = ["agglomerate", "birch", "dbscan", "hdbscan", "proximity_graph"]

# Pickles name `LazyClustering` here, and those up to format 6 also name `_label`.
LazyClustering.__module__ = _label.__module__ = __name__
