from covey._core.graph import Graph
from covey._hierarchy.stores.centres import Centres
from covey._hierarchy.stores.connected import Connected

class ConnectedCentres(Connected):
    def __init__(self, centres: Centres, graph: Graph, ceiling: float = ...) -> None: ...
