from covey._affinity.messages import Messages
from covey._core.arrays import Floats
from covey._core.graph import Graph
from covey._core.team import Team
from covey._neighbors.index import NeighborIndex

class ImplicitMessages(Messages):
    def __init__(
        self,
        index: NeighborIndex | None,
        weights: Floats,
        team: Team,
        most_bytes: float,
        most_awake: float,
    ) -> None: ...
    def store(self, graph: Graph) -> None: ...
    def matrices(self, distances: Floats) -> tuple[Floats, Floats]: ...
