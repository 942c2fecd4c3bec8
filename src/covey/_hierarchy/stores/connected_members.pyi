from covey._core.graph import Graph
from covey._hierarchy.stores.adjacent import Adjacent
from covey._hierarchy.stores.exits import Exits
from covey._hierarchy.stores.members import Members

class ConnectedMembers(Adjacent):
    def __init__(
        self, members: Members, graph: Graph, ceiling: float = ..., exits: Exits | None = None
    ) -> None: ...
