from covey._core.arrays import Floats
from covey._core.graph import Graph
from covey._core.team import Team
from covey._hierarchy.methods import Update
from covey._hierarchy.stores.clusters import Clusters

BYTES_AN_EDGE: int
BYTES_A_NODE: int

class Adjacent(Clusters):
    def __init__(
        self, update: Update, sizes: Floats, team: Team, graph: Graph, ceiling: float = ...
    ) -> None: ...
