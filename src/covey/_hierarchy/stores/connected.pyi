from covey._core.graph import Graph
from covey._hierarchy.stores.clusters import Clusters

class Connected(Clusters):
    def __init__(self, inner: Clusters, graph: Graph) -> None: ...
