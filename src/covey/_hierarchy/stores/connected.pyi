from covey._core.graph import Graph
from covey._hierarchy.stores.adjacent import Adjacent
from covey._hierarchy.stores.clusters import Clusters

class Connected(Adjacent):
    def __init__(self, inner: Clusters, graph: Graph, ceiling: float = ...) -> None: ...
