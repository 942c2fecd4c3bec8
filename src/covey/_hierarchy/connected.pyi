from covey._core.arrays import Indices
from covey._hierarchy.clusters import Clusters

class Connected(Clusters):
    def __init__(self, inner: Clusters, edges: Indices) -> None: ...
